//! What was assumed, skipped or not modelled.

use indexmap::IndexSet;

/// Whole sentences, each kept once, in the order first said. Sum up alike cases in one note.
#[derive(Clone, Debug, Default)]
pub struct Notes(IndexSet<String>);

impl Notes {
    pub fn add(&mut self, sentence: impl Into<String>) {
        self.0.insert(sentence.into());
    }

    pub fn extend(&mut self, other: &Notes) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}
