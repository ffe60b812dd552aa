//! Applies edits to a file, or to a copy of one object so that they can be tried.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::change::{Edit, Format, Operation, Target};
use super::document::Draft;
use super::refusal::Refusal;
use super::replacement::{Replacement, line_break, remove_lines};
use super::value::{Indent, Value};
use super::{layout, list_item, sections, template};
use crate::source::{self, Node, ObjectText, SourceFile, Sources};
use crate::words::quoted;

/// What `edits`, which are all in `file`, do to its text: in order and without overlap.
pub fn replacements<'e>(
    file: &SourceFile,
    edits: impl IntoIterator<Item = &'e Edit>,
) -> Result<Vec<Replacement>, Refusal> {
    let edits = edits.into_iter().collect_vec();
    let only = |format| edits.iter().copied().filter(|it| it.target.format == format).collect_vec();
    let mut all = document_replacements(file, &only(Format::Document))?;
    all.extend(sections::replacements(file.text(), &only(Format::Section))?);
    if let edits @ [_, ..] = &only(Format::Template)[..] {
        let found = document_replacements(&template::as_yaml(file), edits).ok();
        let fits = |all: &Vec<_>| all.iter().all(|it| template::allows(file.text(), it));
        all.extend(found.filter(fits).ok_or(Refusal::NoSourceLine)?);
    }
    all.retain(|it| file.text()[it.range.clone()] != it.text);
    all.sort_by_key(|it| (it.range.start, it.range.end));
    let overlap = all.iter().tuple_windows().any(|(a, b)| a.range.end > b.range.start);
    if overlap { Err(Refusal::Unsupported) } else { Ok(all) }
}

/// Calls `read` on each YAML or JSON object that `edits` change or add, at the cost of that object.
///
/// Spans point into the original file: unchanged text keeps its own, and new text gets the place
/// where it would go. An object whose text cannot be changed, as when an anchor shares it, is read
/// as its author would have to rewrite it, and all its spans are the target's.
pub fn read_edited(
    sources: &Sources,
    edits: &[Edit],
    mut read: impl FnMut(&Target, &Node),
) -> Result<(), Refusal> {
    for target in edits.iter().map(|edit| &edit.target).unique() {
        let (file, offset) = (sources.file(target.span.file), target.span.range().start);
        let own = edits.iter().filter(|edit| edit.target == *target);
        let (additions, changes): (Vec<_>, Vec<_>) = own.partition(|edit| edit.is_addition());
        let mut as_json = Vec::new();
        if !changes.is_empty() {
            let mut draft = Draft::new(file, object_text(file, offset)?)?;
            if draft.apply_all(&changes).is_ok() {
                read_draft(file, &draft, offset, |root| read(target, root))?;
            } else {
                as_json.push(Draft::new(file, draft.original)?.as_json(&changes, offset)?);
            }
        }
        as_json.extend(additions.iter().filter_map(|edit| match &edit.operation {
            Operation::AddObject(object) => Some(object.one_line(quoted)),
            _ => None,
        }));
        let visit = |mut object: source::Document| {
            object.root.map_spans(&|_| target.span);
            read(target, &object.root);
            Ok(())
        };
        let objects = file.with_text(as_json.join("\n"));
        source::for_each_document(&objects, visit).map_err(|_| Refusal::Unsupported)?;
    }
    Ok(())
}

fn read_draft(
    file: &SourceFile,
    draft: &Draft,
    offset: usize,
    read: impl FnOnce(&Node),
) -> Result<(), Refusal> {
    let changed = file.with_text(draft.text.clone());
    let objects = draft.original.objects(&changed).map_err(|_| Refusal::Unsupported)?;
    let begins_before =
        |it: &source::Document| draft.offset_in_file(it.extent.range().start) <= offset;
    let mut root = objects.into_iter().rfind(begins_before).ok_or(Refusal::NotFound)?.root;
    root.map_spans(&|span| {
        let range = span.range();
        let start = draft.offset_in_file(range.start);
        // Text that is added just after a span is no part of it.
        let last = (!range.is_empty()).then(|| draft.offset_in_file(range.end - 1) + 1);
        file.span(start..file.text().floor_char_boundary(last.unwrap_or(start)))
    });
    read(&root);
    Ok(())
}

/// The object at `offset`, or the YAML that it holds there as text.
pub(super) fn object_text(file: &SourceFile, offset: usize) -> Result<ObjectText<'_>, Refusal> {
    let object = ObjectText::around(file, offset).ok_or(Refusal::NotFound)?;
    let (text, start) = (object.text(), object.range.start);
    let root = text.contains('|').then(|| layout::scan(text)).flatten();
    let lines = root.and_then(|it| it.value_at(offset.saturating_sub(start)).literal_lines(text));
    Ok(match lines {
        Some(lines) => object.embedded(start + lines.start..start + lines.end),
        None => object,
    })
}

fn document_replacements(file: &SourceFile, edits: &[&Edit]) -> Result<Vec<Replacement>, Refusal> {
    let (mut objects, mut others) = (BTreeMap::new(), Vec::new());
    for &edit in edits {
        let (object, edit) = match list_item::narrowed(file, edit) {
            Some((item, edit)) if edit.path.steps().is_empty() => {
                others.push(remove_lines(file.text(), item.range));
                continue;
            }
            Some(narrowed) => narrowed,
            None => (object_text(file, edit.target.span.range().start)?, edit.clone()),
        };
        match &edit.operation {
            Operation::AddObject(new) => others.push(new_document(file.text(), &object, new)),
            _ => objects.entry(object.range.start).or_insert((object, Vec::new())).1.push(edit),
        }
    }
    let mut changed = Vec::new();
    for (object, edits) in objects.into_values() {
        let mut draft = Draft::new(file, object)?;
        draft.apply_all(&edits.iter().collect_vec())?;
        changed.extend(draft.replacements());
    }
    Ok([changed, others].concat())
}

fn new_document(text: &str, neighbour: &ObjectText, object: &Value) -> Replacement {
    let (end, line_break) = (neighbour.document().end, line_break(text));
    let lines = match neighbour.is_json() {
        true => object.one_line(quoted),
        false => format!("---{line_break}{}", object.yaml_lines(Indent::USUAL).join(line_break)),
    };
    let (before, after) =
        if text[..end].ends_with('\n') { ("", line_break) } else { (line_break, "") };
    Replacement::insert(end, format!("{before}{lines}{after}"))
}
