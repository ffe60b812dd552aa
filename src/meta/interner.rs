//! Shared strings, so that the labels of 30,000 pods are kept once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Labels, Located, Text, read_each};
use crate::source::{Node, Result, Value};

/// Hands out one copy of each string and each set of labels. Needed only while reading.
#[derive(Default)]
pub struct Interner {
    texts: FxHashSet<Text>,
    labels: FxHashSet<Labels>,
    generated: FxHashMap<Text, usize>,
}

impl Interner {
    pub fn text(&mut self, text: &str) -> Text {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let new = Text::from(text);
            self.texts.insert(new.clone());
            new
        })
    }

    /// A new name each time, as the API server makes of a `generateName`.
    pub(super) fn generate(&mut self, prefix: &Text) -> Text {
        let count = self.generated.entry(prefix.clone()).or_default();
        *count += 1;
        format!("{prefix}{count:05}").into()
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

    fn labels(&mut self, labels: Labels) -> Labels {
        self.labels.get(&labels).cloned().unwrap_or_else(|| {
            self.labels.insert(labels.clone());
            labels
        })
    }
}

impl Labels {
    /// The `labels` of a `metadata` mapping.
    pub fn read(metadata: &Node, texts: &mut Interner) -> Result<Self> {
        let pair = |entry: &Node| Ok((texts.text(entry.key()), texts.label_value(entry)?));
        let labels = metadata.entries_of("labels")?.iter().map(pair).collect::<Result<_>>()?;
        Ok(texts.labels(labels))
    }
}
