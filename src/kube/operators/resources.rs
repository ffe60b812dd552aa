//! Looks up the other custom resources that an operator reads.

use itertools::Itertools;
use std::collections::HashMap;

use crate::kube::model::{CustomResource, Objects};
use crate::source::Tree;

pub struct CustomResources<'a>(HashMap<(&'a str, &'a str), Vec<&'a CustomResource>>);

impl<'a> CustomResources<'a> {
    /// Those of a `change` come before, and so stand for, those that it replaces.
    pub fn new(change: &'a Objects, existing: &'a Objects) -> Self {
        let all = change.custom_resources.iter().chain(existing.custom_resources.iter());
        let all = all.map(|it| &**it).unique_by(|it| &it.meta.name);
        Self(all.into_group_map_by(|it| (&*it.group, &*it.kind)))
    }

    pub fn with_kind(&self, group: &'a str, kind: &'a str) -> impl Iterator<Item = &'a Tree> {
        self.0.get(&(group, kind)).into_iter().flatten().map(|it| &*it.root)
    }
}
