//! Applies edits to a file, or to a copy of one object so that they can be tried.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use itertools::Itertools;

use super::change::{Edit, Format, Operation, Target};
use super::document::Draft;
use super::refusal::Refusal;
use super::replacement::{Replacement, line_break};
use super::sections;
use super::value::Value;
use crate::source::{self, Node, ObjectText, SavedAs, SourceFile, Sources, begins_as_json};
use crate::words::quoted;

/// What those of `edits` that are in `file` do to its text, in order and without overlap.
pub fn replacements(file: &SourceFile, edits: &[Edit]) -> Result<Vec<Replacement>, Refusal> {
    let edits = edits.iter().filter(|edit| edit.target.span.file == file.id());
    let (in_documents, in_sections): (Vec<_>, Vec<_>) =
        edits.partition(|edit| edit.target.format == Format::Document);
    let mut all = document_replacements(file, &in_documents)?;
    all.extend(section_replacements(file.text(), &in_sections)?);
    all.retain(|it| !it.range.is_empty() || !it.text.is_empty());
    all.sort_by_key(|it| (it.range.start, it.range.end));
    let overlap = all.iter().tuple_windows().any(|(a, b)| a.range.end > b.range.start);
    if overlap { Err(Refusal::Unsupported) } else { Ok(all) }
}

/// The file's text after `edits`.
pub fn edited_text(file: &SourceFile, edits: &[Edit]) -> Result<String, Refusal> {
    let (mut text, mut end) = (String::new(), 0);
    for replacement in replacements(file, edits)? {
        text.extend([&file.text()[end..replacement.range.start], &replacement.text]);
        end = replacement.range.end;
    }
    Ok(text + &file.text()[end..])
}

/// What to save in place of the file.
#[allow(dead_code, reason = "only tests write fixes to files")]
pub fn edited_bytes(file: &SourceFile, edits: &[Edit]) -> Result<Vec<u8>, Refusal> {
    let mark = match file.saved_as() {
        _ if file.text().contains(char::REPLACEMENT_CHARACTER) => return Err(Refusal::NotUtf8),
        SavedAs::Utf16 => return Err(Refusal::NotUtf8),
        SavedAs::Utf8WithBom => "\u{feff}",
        SavedAs::Utf8 => "",
    };
    Ok(format!("{mark}{}", edited_text(file, edits)?).into_bytes())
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
            let mut draft = Draft::new(file, object_text(file, target)?)?;
            if changes.iter().try_for_each(|edit| draft.apply(edit)).is_ok() {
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

fn object_text<'a>(file: &'a SourceFile, target: &Target) -> Result<ObjectText<'a>, Refusal> {
    ObjectText::around(file, target.span.range().start).ok_or(Refusal::NotFound)
}

fn document_replacements(file: &SourceFile, edits: &[&Edit]) -> Result<Vec<Replacement>, Refusal> {
    let (mut drafts, mut added) = (BTreeMap::new(), Vec::new());
    for edit in edits {
        let original = object_text(file, &edit.target)?;
        if let Operation::AddObject(object) = &edit.operation {
            added.push(new_document(file.text(), &original, object));
            continue;
        }
        match drafts.entry((original.range.start, original.range.end)) {
            Entry::Occupied(draft) => draft.into_mut(),
            Entry::Vacant(place) => place.insert(Draft::new(file, original)?),
        }
        .apply(edit)?;
    }
    let changed = drafts.values().map(|draft: &Draft| {
        Replacement::between(draft.original.range.start, draft.original.text(), &draft.text)
    });
    Ok(changed.chain(added).collect())
}

fn new_document(text: &str, neighbour: &ObjectText, object: &Value) -> Replacement {
    let (end, line_break) = (neighbour.document().end, line_break(text));
    let lines = match neighbour.is_json() {
        true => object.one_line(quoted),
        false => format!("---{line_break}{}", object.yaml_lines(2).join(line_break)),
    };
    let (before, after) =
        if text[..end].ends_with('\n') { ("", line_break) } else { (line_break, "") };
    Replacement::insert(end, format!("{before}{lines}{after}"))
}

fn section_replacements(text: &str, edits: &[&Edit]) -> Result<Vec<Replacement>, Refusal> {
    let (mut drafts, mut others) = (BTreeMap::new(), Vec::new());
    for edit in edits {
        let range = sections::section_around(text, edit.target.span.range().start);
        let range = range.filter(|_| !begins_as_json(text)).ok_or(Refusal::NotFound)?;
        let old = &text[range.clone()];
        match &edit.operation {
            Operation::AddSection { kind, name, properties } => {
                let header = format!("{kind}: {name}");
                let new = sections::new_section(old, header, properties, line_break(text))?;
                others.push(Replacement::insert(range.end, new));
            }
            Operation::Remove if edit.path.steps().is_empty() => {
                others.push(Replacement::new(sections::with_separator(text, range), ""));
            }
            _ => {
                let (_, new) = drafts.entry(range.start).or_insert_with(|| (old, old.to_owned()));
                sections::change(new, edit, line_break(text))?.apply(new);
            }
        }
    }
    let changed = drafts.iter().map(|(start, (old, new))| Replacement::between(*start, old, new));
    Ok(changed.chain(others).collect())
}
