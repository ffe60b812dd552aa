//! Builds trees in memory, for objects that are made from parts of written ones.
//!
//! A copied node keeps its spans, so a finding about the new object points at what the user wrote.

use std::borrow::Cow;

use super::{Node, Span, Value};

/// A tree that outlives the text that it was read from.
pub type Tree = Node<'static>;

impl Node<'_> {
    pub fn to_tree(&self) -> Tree {
        let members = |members: &[Node]| members.iter().map(Node::to_tree).collect();
        let value = match &self.value {
            Value::Null => Value::Null,
            Value::Bool(value) => Value::Bool(*value),
            Value::Int(value) => Value::Int(*value),
            Value::Float(value) => Value::Float(*value),
            Value::Text(text) => Value::Text(Cow::Owned(text.to_string())),
            Value::List(items) => Value::List(members(items)),
            Value::Map(entries) => Value::Map(members(entries)),
        };
        let key = Cow::Owned(self.key.to_string());
        Node { key, key_span: self.key_span, value_span: self.value_span, value }
    }
}

impl Tree {
    /// A value that nobody wrote, shown at `span`.
    pub fn new(value: Value<'static>, span: Span) -> Self {
        Node { key: Cow::Borrowed(""), key_span: None, value_span: span, value }
    }

    pub fn text(text: impl Into<String>, span: Span) -> Self {
        Self::new(Value::Text(Cow::Owned(text.into())), span)
    }

    pub fn list(items: impl IntoIterator<Item = Tree>, span: Span) -> Self {
        Self::new(Value::List(items.into_iter().collect()), span)
    }

    pub fn map<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, Tree)>, span: Span) -> Self {
        let mut map = Self::new(Value::Map(Vec::new()), span);
        entries.into_iter().for_each(|(key, value)| map.set(&[key.as_ref()], value));
        map
    }

    /// The members of a list or mapping, to change them.
    pub fn members_mut(&mut self) -> &mut [Tree] {
        match &mut self.value {
            Value::List(members) | Value::Map(members) => members,
            _ => &mut [],
        }
    }

    pub fn at_mut(&mut self, path: &[&str]) -> Option<&mut Tree> {
        path.iter().try_fold(self, |node, key| match &mut node.value {
            Value::Map(entries) => entries.iter_mut().find(|entry| entry.key == *key),
            _ => None,
        })
    }

    /// Puts `value` at `path`. Whatever is on the way and is no mapping becomes one.
    pub fn set(&mut self, path: &[&str], mut value: Tree) {
        let Some((key, rest)) = path.split_first() else {
            value.key = std::mem::take(&mut self.key);
            return *self = value;
        };
        if !matches!(self.value, Value::Map(_)) {
            self.value = Value::Map(Vec::new());
        }
        let Value::Map(entries) = &mut self.value else { return };
        let at = entries.iter().position(|entry| entry.key == *key).unwrap_or_else(|| {
            let key = Cow::Owned((*key).to_owned());
            entries.push(Node { key, ..Self::new(Value::Null, value.span()) });
            entries.len() - 1
        });
        entries[at].set(rest, value);
    }

    /// Adds an item to the list at `path`, which is made if it is missing.
    pub fn push(&mut self, path: &[&str], item: Tree) {
        match self.at_mut(path).map(|node| &mut node.value) {
            Some(Value::List(items)) => items.push(item),
            _ => {
                let span = item.span();
                self.set(path, Self::list([item], span));
            }
        }
    }
}
