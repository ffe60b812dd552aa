//! Streams the objects of a YAML or JSON file: each document, or each item of a `List`.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::bad_text::writer_failure;
use super::cut::{Cut, Header, Syntax, cut, cut_json};
use super::marks::begins_as_json;
use super::parse::{json_error, parse};
use super::{Document, InputError, Node, RepeatedKey, Result, SourceFile, Value, limits};
use crate::progress::Task;
use crate::words;

/// Text parsed before any of it is handed on. A smaller file is read whole or not at all.
const BATCH_BYTES: usize = 512 << 10;
/// Below this, starting threads costs more than they save.
const PARALLEL_BYTES: usize = 256 << 10;
/// A larger file shows progress of its own.
const LARGE_BYTES: usize = 4 << 20;

/// A whole document, or one item of it.
struct Piece<'c> {
    cut: &'c Cut,
    item: Option<usize>,
}

impl Piece<'_> {
    fn range(&self) -> Range<usize> {
        self.item.map_or(&self.cut.whole, |item| &self.cut.items[item]).clone()
    }
}

/// Calls `visit` on each object in order, until it fails. Empty documents are left out.
pub fn for_each_document<'a>(
    file: &'a SourceFile,
    mut visit: impl FnMut(Document<'a>) -> Result<()>,
) -> Result<()> {
    if let Some(error) = writer_failure(file) {
        return Err(error);
    }
    let text = file.text();
    let (syntax, cuts) = if file.cache.is_some() { file.cuts() } else { &cut(text) };
    stream(file, cuts, *syntax, &mut visit).map_err(|error| {
        let inside = text.trim_start_matches(['{', '[', ' ', '\t', '\r', '\n']);
        let is_meant_as_json = begins_as_json(text) && inside.starts_with(['"', '/']);
        let as_json = is_meant_as_json.then(|| cut_json(text).err()).flatten();
        as_json.map_or(error, |error| json_error(file, &(0..text.len()), &error))
    })
}

/// The one document of a file of our own, such as a scenario, or `None` if it is empty.
pub fn single_document(file: &SourceFile) -> Result<Option<Node<'_>>> {
    let mut only = None;
    for_each_document(file, |Document { root, repeated_keys, .. }| {
        if let Some(RepeatedKey { key, second, .. }) = repeated_keys.first() {
            let message = format!("the key `{}` is given twice", words::excerpt(key));
            return Err(InputError::at(*second, message).help("join the two into one"));
        }
        let second = InputError::at(root.span(), "this file must hold one document");
        only.replace(root).map_or(Ok(()), |_| Err(second))
    })?;
    Ok(only)
}

fn stream<'a>(
    file: &'a SourceFile,
    cuts: &[Cut],
    syntax: Syntax,
    visit: &mut impl FnMut(Document<'a>) -> Result<()>,
) -> Result<()> {
    if syntax == Syntax::Yaml && file.text().len() > limits::YAML_FILE_BYTES {
        let error = limits::passed(&format!("the size of the YAML in {}", file.name()), "640 MiB");
        return Err(error.help("split it into several files"));
    }
    let pieces: Vec<Piece> = cuts.iter().flat_map(pieces_of).collect();
    let mut rest = &pieces[..];
    let task = (file.text().len() > LARGE_BYTES).then(|| Task::new("Reading objects"));
    while !rest.is_empty() {
        if let Some(task) = &task {
            task.say(format_args!(
                "Reading objects: {} of {}",
                pieces.len() - rest.len(),
                pieces.len()
            ));
        }
        let batch = next_batch(rest);
        let read = |piece| read_piece(file, piece, syntax);
        let parsed: Vec<_> = if file.text().len() < PARALLEL_BYTES {
            batch.iter().map(read).collect()
        } else {
            batch.par_iter().map(read).collect()
        };
        let mut documents = Vec::new();
        for (piece, result) in batch.iter().zip(parsed) {
            rest = &rest[1..];
            match (result, piece.item) {
                (Ok(found), _) => documents.extend(found),
                (Err(_), Some(item)) if may_be_miscut(piece.cut, syntax) => {
                    let whole = read_piece(file, &Piece { cut: piece.cut, item: None }, syntax)?;
                    let start = piece.range().start;
                    let unread = |document: &Document| document.extent.range().start >= start;
                    documents.extend(whole.into_iter().filter(unread));
                    rest = &rest[piece.cut.items.len() - item - 1..];
                    break;
                }
                (Err(error), _) => return Err(error),
            }
        }
        documents.into_iter().try_for_each(&mut *visit)?;
    }
    Ok(())
}

fn pieces_of(cut: &Cut) -> Vec<Piece<'_>> {
    if cut.is_list() {
        (0..cut.items.len()).map(|item| Piece { cut, item: Some(item) }).collect()
    } else {
        vec![Piece { cut, item: None }]
    }
}

fn next_batch<'p, 'c>(pieces: &'p [Piece<'c>]) -> &'p [Piece<'c>] {
    let start = pieces[0].range().start;
    &pieces[..pieces.partition_point(|piece| piece.range().start < start + BATCH_BYTES)]
}

fn may_be_miscut(cut: &Cut, syntax: Syntax) -> bool {
    syntax == Syntax::Yaml && cut.whole.len() <= limits::DOCUMENT_BYTES
}

fn read_piece<'a>(
    file: &'a SourceFile,
    piece: &Piece,
    syntax: Syntax,
) -> Result<Vec<Document<'a>>> {
    objects_in(file, piece.range(), piece.item.map(|_| &piece.cut.header), syntax)
}

/// The objects in `range`, which is an item of `list` or else a whole document.
pub(super) fn objects_in<'a>(
    file: &'a SourceFile,
    range: Range<usize>,
    list: Option<&Header>,
    syntax: Syntax,
) -> Result<Vec<Document<'a>>> {
    let mut objects = Vec::new();
    for mut document in parse(file, range, syntax)? {
        if let Some(list) = list {
            // A YAML item is parsed with its dash, as a list of one.
            if let (Syntax::Yaml, Value::List(items)) = (syntax, &mut document.root.value) {
                if items.len() > 1 {
                    // A line break that the cutter does not know. The caller reads the whole list.
                    let error =
                        InputError::at(items[1].span(), "a stray line break precedes this item");
                    return Err(error.help("save the file with one kind of line end"));
                }
                let Some(item) = items.pop() else { continue };
                document.root = item;
            }
            inherit_kind(&mut document.root, list);
        }
        flatten(file, document, &mut objects);
    }
    Ok(objects)
}

/// Adds the document to `objects`, or its items if it is a list that was not cut.
fn flatten<'a>(file: &SourceFile, document: Document<'a>, objects: &mut Vec<Document<'a>>) {
    let Document { root, extent, mut repeated_keys } = document;
    let word = |key| root.get(key).and_then(Node::as_str).unwrap_or_default();
    let items = root.get("items").and_then(|items| items.items().ok());
    let Some(items) = items.filter(|_| word("kind").ends_with("List")) else {
        if !matches!(root.value, Value::Null) {
            objects.push(Document { root, extent, repeated_keys });
        }
        return;
    };
    let header = Header { kind: word("kind").into(), api_version: word("apiVersion").into() };
    // An item's own first key; those before it came through an alias.
    let mut start = extent.range().start;
    let mut starts = Vec::new();
    for item in items {
        let keys = item.entries().unwrap_or_default().iter().map(|e| e.key_span().range().start);
        let own_start = keys.filter(|&key| key >= start).min().unwrap_or(start);
        starts.push(own_start);
        start = item.extent().range().end.max(own_start);
    }
    starts.push(extent.range().end);
    repeated_keys.sort_by_key(|key| std::cmp::Reverse(key.second));
    for (item, bounds) in items.iter().zip(starts.windows(2)) {
        let own = repeated_keys.partition_point(|key| key.second.range().start >= bounds[1]);
        let mut root = Node { key: Cow::Borrowed(""), ..item.clone() };
        inherit_kind(&mut root, &header);
        let extent = file.span(bounds[0]..bounds[1]);
        let repeated_keys = repeated_keys.split_off(own);
        flatten(file, Document { root, extent, repeated_keys }, objects);
    }
}

/// The API server leaves `kind` out of the items of a `PodList` and its like.
fn inherit_kind(item: &mut Node, list: &Header) {
    let kind = list.kind.strip_suffix("List").unwrap_or_default();
    if kind.is_empty() || item.get("kind").is_some() {
        return;
    }
    let value_span = item.value_span;
    if let Value::Map(entries) = &mut item.value {
        for (key, text) in [("kind", kind), ("apiVersion", &list.api_version)] {
            let value = Value::Text(text.to_owned().into());
            entries.push(Node { key: key.into(), key_span: None, value_span, value });
        }
    }
}

#[cfg(test)]
mod tests;
