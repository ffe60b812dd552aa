//! The tree that YAML and JSON are read into, and typed ways into it that word their own errors.

use std::borrow::Cow;

use super::{InputError, Result, Span};
use crate::words;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// Entries in written order, each key once: merges are applied and the last value counts.
    Map(Vec<Node<'a>>),
}

/// A value and the key that it stands under. An item of a list has the list's key.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub(super) key: Cow<'a, str>,
    pub(super) key_span: Option<Span>,
    /// A scalar's own text; for a list or mapping, the span of its first member.
    pub(super) value_span: Span,
    pub(super) value: Value<'a>,
}

pub struct Document<'a> {
    pub root: Node<'a>,
    /// All of its text, comments included.
    pub extent: Span,
    pub repeated_keys: Vec<RepeatedKey>,
}

/// A key written twice in one mapping. The second counts.
#[derive(Clone, Debug)]
pub struct RepeatedKey {
    pub key: String,
    pub first: Span,
    pub second: Span,
}

impl<'a> Node<'a> {
    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn value(&self) -> &Value<'a> {
        &self.value
    }

    /// What to underline: `key: scalar`, the key of a list or mapping, or an item's first line.
    pub fn span(&self) -> Span {
        match (self.key_span, &self.value) {
            (None, _) => self.value_span,
            (Some(key), Value::List(_) | Value::Map(_) | Value::Null) => key,
            // The value of an alias lies earlier in the file.
            (Some(key), _) if self.value_span < key => key,
            (Some(key), _) => key.to(self.value_span),
        }
    }

    pub fn key_span(&self) -> Span {
        self.key_span.unwrap_or(self.value_span)
    }

    /// A scalar's text without its key or quotes.
    pub fn value_span(&self) -> Span {
        self.value_span
    }

    /// From the first to the last key or value inside.
    pub fn extent(&self) -> Span {
        match &self.value {
            Value::List(members) | Value::Map(members) => {
                members.iter().map(Node::extent).fold(self.span(), Span::to)
            }
            _ => self.span(),
        }
    }

    /// Gives the mapping under `parent` this text, unless it has some under `key`.
    pub fn set_default(&mut self, parent: &str, key: &'static str, text: &str) {
        let Value::Map(entries) = &mut self.value else { return };
        let Some(parent) = entries.iter_mut().find(|entry| entry.key == parent) else { return };
        let is_set = parent.get(key).is_some_and(|value| value.as_str() != Some(""));
        if let (false, Value::Map(entries)) = (is_set, &mut parent.value) {
            entries.retain(|entry| entry.key != key);
            let (value_span, value) = (parent.value_span, Value::Text(text.to_owned().into()));
            entries.push(Node { key: key.into(), key_span: None, value_span, value });
        }
    }

    /// Replaces every span in the tree.
    pub fn map_spans(&mut self, new: &impl Fn(Span) -> Span) {
        (self.key_span, self.value_span) = (self.key_span.map(new), new(self.value_span));
        if let Value::List(members) | Value::Map(members) = &mut self.value {
            members.iter_mut().for_each(|member| member.map_spans(new));
        }
    }

    pub fn error(&self, message: impl Into<String>) -> InputError {
        InputError::at(self.span(), message)
    }

    /// An error about a value that may have been meant for another key, and so is not shown.
    fn shape_error(&self, message: String) -> InputError {
        let span = self.key_span.unwrap_or_else(|| match &self.value {
            Value::Map(entries) if !entries.is_empty() => entries[0].key_span(),
            _ => self.value_span.start(),
        });
        InputError::at(span, message)
    }

    fn expected_collection(&self, what: &str) -> InputError {
        let found = match self.value {
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::Bool(_) | Value::Null => "a boolean",
        };
        self.shape_error(format!("{} must be {what}, not {found}", self.name()))
    }

    /// "`replicas` must be a whole number, not `lots`"
    pub fn expected(&self, what: &str) -> InputError {
        let found = match &self.value {
            Value::Null => "empty".to_owned(),
            Value::Bool(value) => format!("the boolean {value}"),
            Value::Int(value) => format!("the number {value}"),
            Value::Float(value) => format!("the number {value}"),
            Value::Text(text) => format!("the text `{}`", words::excerpt(text)),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a mapping".to_owned(),
        };
        self.error(format!("{} must be {what}, not {found}", self.name()))
    }

    fn name(&self) -> String {
        match (self.key_span, words::excerpt(&self.key)) {
            (None, key) if key.is_empty() => "the document".to_owned(),
            (None, key) => format!("an item of `{key}`"),
            (Some(_), key) => format!("`{key}`"),
        }
    }
}

/// Looking without judging, for telling kinds apart.
impl<'a> Node<'a> {
    /// The value under `key`. `None` if it is missing or null, or this is no mapping.
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let Value::Map(entries) = &self.value else { return None };
        let entry = entries.iter().find(|entry| entry.key == key)?;
        (!matches!(entry.value, Value::Null)).then_some(entry)
    }

    pub fn at(&self, path: &[&str]) -> Option<&Node<'a>> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }
}

/// Reading a value of a known type. Anything else is an error on its line.
impl<'a> Node<'a> {
    pub fn str(&self) -> Result<&str> {
        self.as_str().ok_or_else(|| match self.value {
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => {
                self.expected("text").help("put the value in quotes")
            }
            _ => self.expected("text"),
        })
    }

    /// Text, or a number written out: for quantities and ids, which may be either.
    pub fn text_or_number(&self) -> Result<Cow<'_, str>> {
        match &self.value {
            Value::Text(text) => Ok(Cow::Borrowed(text)),
            Value::Int(value) => Ok(value.to_string().into()),
            Value::Float(value) => Ok(value.to_string().into()),
            _ => Err(self.expected("text or a number")),
        }
    }

    pub fn bool(&self) -> Result<bool> {
        match self.value {
            Value::Bool(value) => Ok(value),
            _ => Err(self.expected("true or false")),
        }
    }

    /// A whole number that fits `T`.
    pub fn int<T: TryFrom<i64>>(&self) -> Result<T> {
        let value = match self.value {
            Value::Int(value) => value,
            Value::Float(value) if value.fract() == 0.0 && value.abs() < 9e18 => value as i64,
            _ => return Err(self.expected("a whole number")),
        };
        T::try_from(value).map_err(|_| {
            let fault = if value < 0 { "must not be negative" } else { "is too large" };
            self.error(format!("{} {fault}: {value}", self.name()))
        })
    }

    /// Checks the `version` of one of our own formats, of which `newest` is the latest known.
    pub fn format_version(&self, newest: u32) -> Result<()> {
        match self.int::<u32>()? {
            version if (1..=newest).contains(&version) => Ok(()),
            version => Err(self
                .error(format!("this release of ha-rules does not know version {version}"))
                .help(format!("it reads up to version {newest}; a later one needs an upgrade"))),
        }
    }

    /// The meaning of one of a fixed set of words.
    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.str()?;
        let chosen = choices.iter().find(|(name, _)| *name == word).map(|(_, meaning)| *meaning);
        chosen.ok_or_else(|| {
            self.error(format!("{} cannot be `{}`", self.name(), words::excerpt(word)))
                .help(words::suggest(word, choices.iter().map(|(name, _)| name)))
        })
    }

    /// The items of a list; null has none.
    pub fn items(&self) -> Result<&[Node<'a>]> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Null => Ok(&[]),
            _ => Err(self.expected_collection("a list")),
        }
    }

    /// The entries of a mapping, null ones included; null has none.
    pub fn entries(&self) -> Result<&[Node<'a>]> {
        match &self.value {
            Value::Map(entries) => Ok(entries),
            Value::Null => Ok(&[]),
            _ => Err(self.expected_collection("a mapping")),
        }
    }

    /// Like [`Self::get`], but it is an error if this is no mapping.
    pub fn field(&self, key: &str) -> Result<Option<&Node<'a>>> {
        self.entries()?;
        Ok(self.get(key))
    }

    pub fn require(&self, key: &str) -> Result<&Node<'a>> {
        self.field(key)?.ok_or_else(|| self.shape_error(format!("{} lacks `{key}`", self.name())))
    }

    /// Reads `key` if it is there: `spec.optional("replicas", Node::int)`.
    pub fn optional<'n, T>(
        &'n self,
        key: &str,
        read: impl FnOnce(&'n Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.field(key)?.map(read).transpose()
    }

    /// The items of the list under `key`; none if it is missing.
    pub fn items_of(&self, key: &str) -> Result<&[Node<'a>]> {
        self.field(key)?.map_or(Ok(&[]), Node::items)
    }

    /// The entries of the mapping under `key`; none if it is missing.
    pub fn entries_of(&self, key: &str) -> Result<&[Node<'a>]> {
        self.field(key)?.map_or(Ok(&[]), Node::entries)
    }

    /// Refuses any key but these, with a suggestion. For the formats that are our own.
    pub fn only_keys(&self, known: &[&str]) -> Result<()> {
        match self.entries()?.iter().find(|entry| !known.contains(&entry.key())) {
            None => Ok(()),
            Some(entry) => {
                let message = format!("unknown key `{}`", words::excerpt(entry.key()));
                let help = words::suggest(entry.key(), known);
                Err(InputError::at(entry.key_span(), message).help(help))
            }
        }
    }
}
