//! The objects of one type by name, with dumps and manifests reconciled.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::ObjectName;

pub trait Object: Clone {
    /// What applying this manifest to an object that exists leaves. Most are simply replaced.
    fn applied_over(self, _existing: &Self) -> Self {
        self
    }
}

/// In the order first defined. Of two definitions the later counts, except that a manifest is a
/// change to the object of a dump, whichever comes first.
#[derive(Clone, Debug)]
pub struct Definitions<T>(IndexMap<ObjectName, Versions<T>, FxBuildHasher>);

#[derive(Clone, Debug)]
struct Versions<T> {
    live: Option<Arc<T>>,
    written: Option<Arc<T>>,
    effective: Arc<T>,
}

impl<T> Default for Definitions<T> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<T: Object> Definitions<T> {
    pub fn insert(&mut self, name: ObjectName, live: bool, object: T) {
        let object = Arc::new(object);
        let fresh = || Versions { live: None, written: None, effective: object.clone() };
        let versions = self.0.entry(name).or_insert_with(fresh);
        *(if live { &mut versions.live } else { &mut versions.written }) = Some(object.clone());
        versions.effective = match (&versions.written, &versions.live) {
            (Some(written), Some(live)) => Arc::new(T::clone(written).applied_over(live)),
            _ => object,
        };
    }

    /// Creates or updates each object of `change`.
    pub fn apply(&mut self, change: &Self) {
        for (name, new) in &change.0 {
            let mut new = new.clone();
            if let Some(existing) = self.get(name) {
                new.effective = Arc::new(T::clone(&new.effective).applied_over(existing));
            }
            self.0.insert(name.clone(), new);
        }
    }

    pub fn remove(&mut self, name: &ObjectName) {
        self.0.shift_remove(name);
    }

    pub fn retain(&mut self, keep: impl Fn(&ObjectName) -> bool) {
        self.0.retain(|name, _| keep(name));
    }

    pub fn get(&self, name: &ObjectName) -> Option<&Arc<T>> {
        self.0.get(name).map(|versions| &versions.effective)
    }

    pub fn get_mut(&mut self, name: &ObjectName) -> Option<&mut T> {
        self.0.get_mut(name).map(|versions| Arc::make_mut(&mut versions.effective))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Arc<T>> + Clone {
        self.0.values().map(|versions| &versions.effective)
    }

    pub fn names(&self) -> impl Iterator<Item = &ObjectName> {
        self.0.keys()
    }

    /// Whether a dump lists objects of this kind, and so lists all of them.
    pub fn has_live(&self) -> bool {
        self.0.values().any(|versions| versions.live.is_some())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
