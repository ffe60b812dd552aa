//! Builds the tree from what a serde parser reports.
//!
//! serde has no spans, but a borrowed string's address gives its offset. Other scalars are found
//! by looking at the text that follows the last placed one.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess};

use super::bad_text::invisible_character;
use super::cut::Syntax;
use super::span::range_in;
use super::token::next_token;
use super::{InputError, Node, RepeatedKey, SourceFile, Span, Value, limits, scalar};

/// Up to this many entries, comparing keys pairwise beats hashing them.
const SMALL_MAP: usize = 24;
/// The most bytes searched for an unplaced scalar, and the most underlined of it.
const LOOK_AHEAD: usize = 2048;

pub(super) struct Builder<'a> {
    file: &'a SourceFile,
    syntax: Syntax,
    /// The end of the last scalar that was placed.
    cursor: usize,
    /// Of the piece. No span lies outside it.
    end: usize,
    values_left: usize,
    bytes_left: usize,
    pub repeated: Vec<RepeatedKey>,
    /// Our own reason for stopping the parser, which it would only pass on as text.
    pub refusal: Option<InputError>,
}

impl<'a> Builder<'a> {
    pub fn new(file: &'a SourceFile, piece: &Range<usize>, syntax: Syntax) -> Self {
        Self {
            file,
            syntax,
            cursor: piece.start,
            end: piece.end,
            values_left: piece.len().min(2 * limits::DOCUMENT_VALUES) + limits::ALIAS_VALUES,
            bytes_left: 2 * piece.len() + limits::ALIAS_BYTES,
            repeated: Vec::new(),
            refusal: None,
        }
    }

    fn refuse<E: de::Error>(&mut self, error: InputError) -> E {
        self.refusal = Some(error.or_at(self.file.span(self.cursor..self.cursor)));
        E::custom("refused")
    }

    fn node<E: de::Error>(&mut self, value: Value<'a>, value_span: Span) -> Result<Node<'a>, E> {
        let bytes = if let Value::Text(text) = &value { text.len() } else { 0 };
        if self.values_left == 0 || self.bytes_left < bytes {
            let limit = format!("{} values or 64 MiB", limits::ALIAS_VALUES);
            return Err(self.refuse(limits::passed("what aliases add to this document", limit)));
        }
        self.values_left -= 1;
        self.bytes_left -= bytes;
        Ok(Node { key: Cow::Borrowed(""), key_span: None, value_span, value })
    }

    fn placed<E: de::Error>(&mut self, value: Value<'a>, at: Range<usize>) -> Result<Node<'a>, E> {
        self.cursor = at.end;
        self.node(value, self.file.span(at))
    }

    fn unplaced<E: de::Error>(&mut self, value: Value<'a>) -> Result<Node<'a>, E> {
        let text = self.file.text();
        let end = text.floor_char_boundary(self.cursor + LOOK_AHEAD).min(self.end);
        let token = next_token(&text[self.cursor..end], matches!(value, Value::Text(_)));
        self.placed(value, range_in(text, token).unwrap_or(self.cursor..self.cursor))
    }

    fn container<E: de::Error>(
        &mut self,
        members: Vec<Node<'a>>,
        kind: fn(Vec<Node<'a>>) -> Value<'a>,
    ) -> Result<Node<'a>, E> {
        let here = self.file.span(self.cursor..self.cursor);
        let first = members.first().map_or(here, Node::span);
        self.node(kind(members), first)
    }

    fn is_plain(&self, at: &Range<usize>) -> bool {
        let before = &self.file.text()[..at.start];
        self.syntax == Syntax::Yaml && !before.ends_with(['"', '\'']) && !before.ends_with("!!str ")
    }

    fn key_text<E: de::Error>(&mut self, key: Value<'a>) -> Result<Cow<'a, str>, E> {
        match key {
            Value::Text(text) => Ok(text),
            Value::Null => Ok("null".into()),
            Value::Bool(value) => Ok(value.to_string().into()),
            Value::Int(value) => Ok(value.to_string().into()),
            Value::Float(value) => Ok(value.to_string().into()),
            Value::List(_) | Value::Map(_) => {
                Err(self.refuse(InputError::new("a key must be text, not a list or mapping")))
            }
        }
    }

    /// Keeps the last value of each key. `merged` marks entries that came through `<<`.
    fn keep_last(&mut self, entries: &mut Vec<Node<'a>>, merged: &[Range<usize>]) {
        let differ = |(index, entry): (usize, &Node)| {
            entries[..index].iter().all(|earlier| earlier.key != entry.key)
        };
        if entries.len() <= SMALL_MAP && entries.iter().enumerate().all(differ) {
            return;
        }
        let written = |index: usize| {
            let next = merged.partition_point(|range| range.end <= index);
            !merged.get(next).is_some_and(|range| range.contains(&index))
        };
        let mut latest = FxHashMap::default();
        let mut kept = vec![true; entries.len()];
        for (index, entry) in entries.iter().enumerate() {
            let Some(earlier) = latest.insert(entry.key(), index) else { continue };
            kept[earlier] = false;
            if written(earlier) && written(index) {
                let (first, second) = (entries[earlier].key_span(), entry.key_span());
                self.repeated.push(RepeatedKey { key: entry.key().to_owned(), first, second });
            }
        }
        let mut kept = kept.into_iter();
        entries.retain(|_| kept.next() == Some(true));
    }
}

/// The entries that `<<` brings. Of several mappings the first wins, so it comes last.
fn merged_entries(value: Value<'_>) -> Vec<Node<'_>> {
    match value {
        Value::Map(entries) => entries,
        Value::List(maps) => maps.into_iter().rev().flat_map(|m| merged_entries(m.value)).collect(),
        _ => Vec::new(),
    }
}

impl<'a> DeserializeSeed<'a> for &mut Builder<'a> {
    type Value = Node<'a>;

    fn deserialize<D: de::Deserializer<'a>>(self, parser: D) -> Result<Node<'a>, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> de::Visitor<'a> for &mut Builder<'a> {
    type Value = Node<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node<'a>, E> {
        self.placed(Value::Null, self.cursor..self.cursor)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node<'a>, E> {
        self.visit_unit()
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Node<'a>, E> {
        self.unplaced(Value::Bool(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Node<'a>, E> {
        self.unplaced(Value::Int(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Node<'a>, E> {
        self.visit_i128(value.into())
    }

    fn visit_i128<E: de::Error>(self, value: i128) -> Result<Node<'a>, E> {
        self.unplaced(i64::try_from(value).map_or(Value::Float(value as f64), Value::Int))
    }

    fn visit_u128<E: de::Error>(self, value: u128) -> Result<Node<'a>, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Node<'a>, E> {
        self.unplaced(Value::Float(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node<'a>, E> {
        self.unplaced(Value::Text(text.to_owned().into()))
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'a str) -> Result<Node<'a>, E> {
        let Some(at) = range_in(self.file.text(), text) else { return self.visit_str(text) };
        let resolved = self.is_plain(&at).then(|| scalar::resolve_plain(text)).flatten();
        self.placed(resolved.unwrap_or(Value::Text(text.into())), at)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Node<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(&mut *self)? {
            items.push(item);
        }
        self.container(items, Value::List)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Node<'a>, A::Error> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        while let Some(key) = map.next_key_seed(&mut *self)? {
            let key_span = Some(key.value_span);
            let key = self.key_text(key.value)?;
            // Indentation that only looks like spaces becomes part of the key.
            if key.starts_with(|c: char| c.is_whitespace() && !c.is_ascii())
                && let Some(error) = invisible_character(self.file, &key)
            {
                return Err(self.refuse(error));
            }
            let mut entry = map.next_value_seed(&mut *self)?;
            if key == "<<" && self.syntax == Syntax::Yaml {
                let start = entries.len();
                entries.extend(merged_entries(entry.value));
                merged.push(start..entries.len());
                continue;
            }
            if let (Value::List(items), Cow::Borrowed(key)) = (&mut entry.value, &key) {
                items.iter_mut().for_each(|item| item.key = Cow::Borrowed(key));
            }
            entries.push(Node { key, key_span, ..entry });
        }
        self.keep_last(&mut entries, &merged);
        self.container(entries, Value::Map)
    }

    /// A custom tag, such as `!Ref`, is passed over and its value kept.
    fn visit_enum<A: EnumAccess<'a>>(self, tagged: A) -> Result<Node<'a>, A::Error> {
        let (de::IgnoredAny, value) = tagged.variant()?;
        value.newtype_variant_seed(self)
    }
}
