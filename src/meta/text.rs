//! Shared strings, so that the labels of 30,000 pods are kept once.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Labels, Located, read_each};
use crate::source::{Node, Result, Value};

/// A string that is cheap to copy.
pub type Text = Arc<str>;

/// Hands out one copy of each string and each set of labels. Needed only while reading.
#[derive(Default)]
pub struct Interner {
    texts: FxHashSet<Text>,
    labels: FxHashSet<Labels>,
}

impl Interner {
    pub fn text(&mut self, text: &str) -> Text {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let new = Text::from(text);
            self.texts.insert(new.clone());
            new
        })
    }

    pub fn read(&mut self, node: &Node) -> Result<Located<Text>> {
        Ok(Located::new(self.text(node.str()?), node.span()))
    }

    /// The text under `key`. As for the API server, an empty one is none.
    pub fn optional(&mut self, parent: &Node, key: &str) -> Result<Option<Located<Text>>> {
        Ok(parent.optional(key, |node| self.read(node))?.filter(|text| !text.is_empty()))
    }

    pub fn required(&mut self, parent: &Node, key: &str) -> Result<Located<Text>> {
        let node = parent.require(key)?;
        let text = self.read(node)?;
        if text.is_empty() {
            Err(node.error(format!("`{key}` must not be empty")))
        } else {
            Ok(text)
        }
    }

    /// The list of texts under `key`.
    pub fn list(&mut self, parent: &Node, key: &str) -> Result<Vec<Text>> {
        read_each(parent.items_of(key)?, |item| self.label_value(item))
    }

    /// Text where the API server takes null for the empty string.
    pub(super) fn label_value(&mut self, node: &Node) -> Result<Text> {
        match node.value() {
            Value::Null => Ok(self.text("")),
            _ => Ok(self.text(node.str()?)),
        }
    }

    pub(super) fn labels(&mut self, labels: Labels) -> Labels {
        self.labels.get(&labels).cloned().unwrap_or_else(|| {
            self.labels.insert(labels.clone());
            labels
        })
    }
}
