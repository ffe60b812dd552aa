//! Keeps the tree of each document and list item by its text, for the commands that read nearly
//! the same input many times. Reading it again then parses only what changed.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::cut::Syntax;
use super::span::range_in;
use super::{Document, Node, RepeatedKey, Result, Span, Value};

/// Trees take about four times their text. What does not fit is parsed each time.
const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct ParseCache {
    pieces: Mutex<FxHashMap<Box<str>, Arc<Piece>>>,
    bytes: AtomicUsize,
}

struct Piece {
    syntax: Syntax,
    /// Where it was in the file that it was parsed in.
    start: usize,
    /// A borrowed string is empty here, and stands for the text at its span.
    documents: Vec<Document<'static>>,
}

impl ParseCache {
    /// The documents at `place` in `file`, which is the whole text.
    pub fn get_or_parse<'a>(
        &self,
        file: &'a str,
        place: Span,
        syntax: Syntax,
        parse: impl FnOnce() -> Result<Vec<Document<'a>>>,
    ) -> Result<Vec<Document<'a>>> {
        let pieces = || self.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        let (text, start) = (&file[place.range()], place.range().start);
        let known = pieces().get(text).cloned();
        if let Some(piece) = known.filter(|piece| piece.syntax == syntax) {
            return Ok(piece.placed(file, place));
        }
        let parsed = parse()?;
        let bytes = text.len() + parsed.iter().map(|it| size(&it.root)).sum::<usize>();
        if self.bytes.fetch_add(bytes, Relaxed).saturating_add(bytes) <= MOST_BYTES {
            let detach = |text: &Cow<str>, span: Span| match range_in(file, text) {
                Some(own) if own == span.range() => Cow::Borrowed(""),
                _ => Cow::Owned(text.to_string()),
            };
            let documents = parsed.iter().map(|it| copy(it, &|span| span, &detach)).collect();
            pieces().insert(text.into(), Arc::new(Piece { syntax, start, documents }));
        }
        Ok(parsed)
    }
}

impl Piece {
    /// As parsing the same text at `place` in `file` would give them.
    fn placed<'a>(&self, file: &'a str, place: Span) -> Vec<Document<'a>> {
        let start = place.range().start;
        let moved = |span: Span| {
            let range = span.range();
            Span::new(place.file, range.start + start - self.start..range.end + start - self.start)
        };
        let attach = |text: &Cow<str>, span: Span| match text {
            Cow::Borrowed(_) => Cow::Borrowed(&file[span.range()]),
            Cow::Owned(text) => Cow::Owned(text.clone()),
        };
        self.documents.iter().map(|document| copy(document, &moved, &attach)).collect()
    }
}

fn size(node: &Node) -> usize {
    let inner = match &node.value {
        Value::List(members) | Value::Map(members) => members.iter().map(size).sum(),
        Value::Text(Cow::Owned(text)) => text.len(),
        _ => 0,
    };
    size_of::<Node>() + node.key.len() + inner
}

/// `string` is given each key and text with its new span.
fn copy<'a>(
    document: &Document,
    span: &impl Fn(Span) -> Span,
    string: &impl Fn(&Cow<str>, Span) -> Cow<'a, str>,
) -> Document<'a> {
    let repeated = |RepeatedKey { key, first, second }: &RepeatedKey| RepeatedKey {
        key: key.clone(),
        first: span(*first),
        second: span(*second),
    };
    Document {
        root: copy_node(&document.root, span, string),
        extent: span(document.extent),
        repeated_keys: document.repeated_keys.iter().map(repeated).collect(),
    }
}

fn copy_node<'a>(
    node: &Node,
    span: &impl Fn(Span) -> Span,
    string: &impl Fn(&Cow<str>, Span) -> Cow<'a, str>,
) -> Node<'a> {
    let (key_span, value_span) = (node.key_span.map(span), span(node.value_span));
    let members = |all: &[Node]| all.iter().map(|it| copy_node(it, span, string)).collect();
    let value = match &node.value {
        Value::Null => Value::Null,
        Value::Bool(value) => Value::Bool(*value),
        Value::Int(value) => Value::Int(*value),
        Value::Float(value) => Value::Float(*value),
        Value::Text(text) => Value::Text(string(text, value_span)),
        Value::List(items) => Value::List(members(items)),
        Value::Map(entries) => Value::Map(members(entries)),
    };
    Node { key: string(&node.key, key_span.unwrap_or(value_span)), key_span, value_span, value }
}
