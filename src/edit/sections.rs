//! Applies edits to a Proxmox file such as `rules.cfg`.

use std::collections::BTreeMap;
use std::ops::Range;

use super::change::{Edit, LineChange, Operation};
use super::changed_ranges::ChangedRanges;
use super::path::Step;
use super::refusal::Refusal;
use super::replacement::{
    Replacement, indentation, line_break, line_end, line_start, remove_lines, replaced,
};
use super::value::Value;
use crate::source::begins_as_json;

pub(super) fn replacements(text: &str, edits: &[&Edit]) -> Result<Vec<Replacement>, Refusal> {
    let (mut drafts, mut others, line_break) = (BTreeMap::new(), Vec::new(), line_break(text));
    for edit in edits {
        let span = edit.target.span.range();
        if let Operation::Line(change) = &edit.operation {
            others.push(change_line(text, span, change)?);
            continue;
        }
        let range = section_around(text, span.start).filter(|_| !begins_as_json(text));
        let range = range.ok_or(Refusal::NotFound)?;
        let old = &text[range.clone()];
        match &edit.operation {
            Operation::AddSection { kind, name, properties } => {
                let new = new_section(old, format!("{kind}: {name}"), properties, line_break)?;
                others.push(Replacement::insert(range.end, new));
            }
            Operation::Remove if edit.path.steps().is_empty() => {
                others.push(remove_section(text, range));
            }
            _ => {
                let unchanged = || (old.to_owned(), ChangedRanges::default());
                let (new, changed) = drafts.entry(range.start).or_insert_with(unchanged);
                let replacement = &[change(new, edit, line_break)?];
                (*new, *changed) = (replaced(new, replacement), changed.then(replacement));
            }
        }
    }
    let changed = drafts.iter().flat_map(|(start, (new, it))| it.replacements(*start, new));
    Ok(changed.chain(others).collect())
}

/// Each line that is no comment and not blank, without the white space around it.
fn lines(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let lines = text.split_inclusive('\n').scan(0, |start, line| {
        *start += line.len();
        let begin = *start - line.trim_start().len();
        Some((begin..begin + line.trim().len(), line.trim()))
    });
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn first_word(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

fn is_header(line: &str) -> bool {
    !line.starts_with('#') && first_word(line).contains(':')
}

/// From the header of the section at `offset` to the end of its last line.
fn section_around(text: &str, offset: usize) -> Option<Range<usize>> {
    let mut start = line_start(text, offset);
    while !is_header(text[start..line_end(text, start)].trim_start()) {
        start = line_start(text, start.checked_sub(1)?);
    }
    let mut lines = lines(&text[start..]);
    let (header, _) = lines.next()?;
    let last = lines.take_while(|(_, line)| !is_header(line)).last();
    Some(start + header.start..line_end(text, start + last.map_or(header.end, |it| it.0.end)))
}

fn change_line(
    text: &str,
    span: Range<usize>,
    change: &LineChange,
) -> Result<Replacement, Refusal> {
    let start = line_start(text, span.start);
    let content = span.start - text[start..span.start].trim_start().len();
    let before = text[..start].split_inclusive('\n').rev();
    let blank: usize = before.take_while(|line| line.trim().is_empty()).map(str::len).sum();
    Ok(match change {
        LineChange::Indent => Replacement::insert(start, "\t"),
        LineChange::Unindent => Replacement::new(start..content, ""),
        LineChange::AddEmptyLineBefore => Replacement::new(start - blank..start, line_break(text)),
        LineChange::RemoveEmptyLinesBefore => Replacement::new(start - blank..start, ""),
        LineChange::Remove if is_cut_off(&text[..start]) => return Err(Refusal::Unsupported),
        LineChange::Remove => remove_lines(text, span),
        LineChange::Replace(new) => Replacement::new(span, one_line(new.clone())?),
    })
}

/// Whether an empty line follows the last header in `before`. The next line may then belong to a
/// section whose header is commented out or misspelt.
fn is_cut_off(before: &str) -> bool {
    before.lines().rev().take_while(|line| !is_header(line.trim_start())).any(str::is_empty)
}

/// The change to `section`, which is the text of one.
fn change(section: &str, edit: &Edit, line_break: &str) -> Result<Replacement, Refusal> {
    let [Step::Key(key)] = edit.path.steps() else { return Err(Refusal::NotFound) };
    let find = |key: &str| lines(section).skip(1).find(|(_, line)| first_word(line) == key);
    let Some((range, line)) = find(key) else {
        let new = match &edit.operation {
            Operation::Set(value) | Operation::Append(value) => {
                property_line(section, key, value, line_break)?
            }
            Operation::Remove => String::new(),
            _ => return Err(Refusal::NotFound),
        };
        return Ok(Replacement::insert(section.len(), new));
    };
    let old = line[key.len()..].trim_start();
    let gap = if old.is_empty() { " " } else { "" };
    Ok(match &edit.operation {
        Operation::Set(value) => {
            let new = one_line(value.property_text())?;
            Replacement::new(range.end - old.len()..range.end, format!("{gap}{new}"))
        }
        Operation::Append(item) => {
            let mark = if old.is_empty() { " " } else { "," };
            Replacement::insert(range.end, format!("{mark}{}", one_line(item.property_text())?))
        }
        Operation::Remove => remove_lines(section, range),
        Operation::MoveTo(to) => match to.steps() {
            [Step::Key(new)] if find(new).is_some() => return Err(Refusal::KeyExists),
            [Step::Key(new)] => {
                Replacement::new(range.start..range.start + key.len(), one_line(new.clone())?)
            }
            _ => return Err(Refusal::NotFound),
        },
        Operation::AddObject(_) | Operation::AddSection { .. } | Operation::Line(_) => {
            return Err(Refusal::Unsupported);
        }
    })
}

/// With the empty line after it. Lines past an empty one stay: their header may be commented out.
fn remove_section(text: &str, section: Range<usize>) -> Replacement {
    let is_blank = |line: &&str| line.trim().is_empty();
    let own = text[section.clone()].split_inclusive('\n').take_while(|line| !is_blank(line));
    let own = section.start..section.start + own.map(str::len).sum::<usize>();
    if own != section {
        return Replacement::new(line_start(text, own.start)..own.end, "");
    }
    let lines = remove_lines(text, section).range;
    let next = text[lines.end..].split_inclusive('\n').next().filter(is_blank);
    Replacement::new(lines.start..lines.end + next.map_or(0, str::len), "")
}

/// A new section, to follow `neighbour` and be indented like it.
fn new_section(
    neighbour: &str,
    header: String,
    properties: &[(String, Value)],
    line_break: &str,
) -> Result<String, Refusal> {
    let lines = properties.iter().map(|(key, it)| property_line(neighbour, key, it, line_break));
    let lines: String = lines.collect::<Result<_, _>>()?;
    Ok(format!("{line_break}{line_break}{}{lines}", one_line(header)?))
}

fn property_line(
    section: &str,
    key: &str,
    value: &Value,
    line_break: &str,
) -> Result<String, Refusal> {
    let last = lines(section).skip(1).last();
    let indent = last.and_then(|(line, _)| indentation(section, line.start));
    let indent = indent.filter(|it| !it.is_empty()).unwrap_or("\t");
    Ok(format!("{line_break}{indent}{}", one_line(format!("{key} {}", value.property_text()))?))
}

/// The format has no way to escape a line break.
fn one_line(text: String) -> Result<String, Refusal> {
    if text.contains(char::is_control) { Err(Refusal::Unsupported) } else { Ok(text) }
}
