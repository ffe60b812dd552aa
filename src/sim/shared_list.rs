//! A list of a snapshot, which can share its unchanged entries with the step before.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Debug, PartialEq)]
pub struct SharedList<T>(Vec<Arc<T>>);

impl<T> SharedList<T> {
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The entries that it does not share with `other`: at least all those that differ.
    pub fn not_shared_with<'a>(&'a self, other: &Self) -> impl Iterator<Item = &'a T> + use<'a, T> {
        let shared: FxHashSet<_> = other.0.iter().map(Arc::as_ptr).collect();
        self.iter().filter(move |&entry| !shared.contains(&std::ptr::from_ref(entry)))
    }

    pub(super) fn share_with(&mut self, earlier: &Self, id: impl Fn(&T) -> &str)
    where
        T: PartialEq,
    {
        let earlier: FxHashMap<_, _> = earlier.0.iter().map(|entry| (id(entry), entry)).collect();
        for entry in &mut self.0 {
            if let Some(&same) = earlier.get(id(entry)).filter(|&&other| other == entry) {
                *entry = same.clone();
            }
        }
    }
}

impl<T> Default for SharedList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> FromIterator<T> for SharedList<T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        Self(entries.into_iter().map(Arc::new).collect())
    }
}

impl<'a, T> IntoIterator for &'a SharedList<T> {
    type Item = &'a T;
    type IntoIter = std::iter::Map<std::slice::Iter<'a, Arc<T>>, fn(&'a Arc<T>) -> &'a T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().map(Arc::as_ref)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_changed_is_not_shared() {
        let before = SharedList::from_iter([("a", 1), ("b", 1), ("c", 1)]);
        let mut now = SharedList::from_iter([("b", 1), ("c", 2), ("d", 1)]);
        now.share_with(&before, |entry| entry.0);
        assert!(now.not_shared_with(&before).eq(&[("c", 2), ("d", 1)]));
        assert!(before.not_shared_with(&now).eq(&[("a", 1), ("c", 1)]));
    }
}
