//! Applies edits to one section of a Proxmox file such as `rules.cfg`.

use std::ops::Range;

use super::change::{Edit, Operation};
use super::path::Step;
use super::refusal::Refusal;
use super::replacement::{Replacement, line_end, remove_lines};
use super::value::Value;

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

/// From the header of the section at `offset` to the end of its last line.
pub(super) fn section_around(text: &str, offset: usize) -> Option<Range<usize>> {
    let mut section: Option<Range<usize>> = None;
    for (range, line) in lines(text) {
        let is_header = first_word(line).contains(':');
        if is_header && range.start > offset {
            break;
        }
        let start = if is_header { Some(range.start) } else { section.map(|it| it.start) };
        section = start.map(|start| start..line_end(text, range.end));
    }
    section
}

/// The change to `section`, which is the text of one.
pub(super) fn change(section: &str, edit: &Edit, line_break: &str) -> Result<Replacement, Refusal> {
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
        Operation::AddObject(_) | Operation::AddSection { .. } => return Err(Refusal::Unsupported),
    })
}

/// The section's lines and the empty line after them.
pub(super) fn with_separator(text: &str, section: Range<usize>) -> Range<usize> {
    let lines = remove_lines(text, section).range;
    let next = text[lines.end..].split_inclusive('\n').next().filter(|it| it.trim().is_empty());
    lines.start..lines.end + next.map_or(0, str::len)
}

/// A new section, to follow `neighbour` and be indented like it.
pub(super) fn new_section(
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
    let indent = last.and_then(|(line, _)| super::replacement::indentation(section, line.start));
    let indent = indent.filter(|it| !it.is_empty()).unwrap_or("\t");
    Ok(format!("{line_break}{indent}{}", one_line(format!("{key} {}", value.property_text()))?))
}

/// The format has no way to escape a line break.
fn one_line(text: String) -> Result<String, Refusal> {
    if text.contains(char::is_control) { Err(Refusal::Unsupported) } else { Ok(text) }
}
