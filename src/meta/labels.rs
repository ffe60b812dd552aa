//! An object's labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Text;

/// Sorted by key, and cheap to copy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(Arc<[(Text, Text)]>);

impl Labels {
    pub fn get(&self, key: &str) -> Option<&Text> {
        let at = self.0.binary_search_by(|(other, _)| (**other).cmp(key)).ok()?;
        Some(&self.0[at].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Text)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These labels, with one set or replaced.
    pub fn with(&self, key: impl Into<Text>, value: impl Into<Text>) -> Self {
        self.0.iter().cloned().chain([(key.into(), value.into())]).collect()
    }

    pub fn without(&self, key: &str) -> Self {
        self.0.iter().filter(|(other, _)| &**other != key).cloned().collect()
    }

    /// These labels, with those of `other` set or replaced.
    pub fn merged(&self, other: &Self) -> Self {
        self.0.iter().chain(other.0.iter()).cloned().collect()
    }
}

/// Of two values for one key, the later counts.
impl FromIterator<(Text, Text)> for Labels {
    fn from_iter<I: IntoIterator<Item = (Text, Text)>>(pairs: I) -> Self {
        let mut sorted = BTreeMap::new();
        sorted.extend(pairs);
        Self(sorted.into_iter().collect())
    }
}
