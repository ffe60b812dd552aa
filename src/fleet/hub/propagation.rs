//! The one link between placements: a ClusterResourcePlacement that brings a namespace to a cluster.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::fleet::model::{NamespaceSelector, Placement};
use crate::fleet::state::HubPlacement;
use crate::meta::{Labels, Located, ObjectName, Text};

/// The labels of the hub's namespaces, as far as the input has them.
pub type NamespaceLabels = FxHashMap<Text, Labels>;

/// Which placements bring one namespace to which clusters.
#[derive(Clone, Default)]
pub struct NamespacePropagation {
    pub clusters: FixedBitSet,
    /// The clusters that it was brought to, and then taken from.
    pub removed_from: FixedBitSet,
    /// The first placement that selects the namespace, and where it does.
    pub placed_by: Option<Located<ObjectName>>,
    /// A placement that may select it, by labels that the input does not give.
    pub maybe_placed_by: Option<Located<ObjectName>>,
}

/// Whether the selector takes the namespace; `None` if that rests on labels that are not known.
fn selects(
    selector: &NamespaceSelector,
    namespace: &Text,
    labels: &NamespaceLabels,
) -> Option<bool> {
    match selector {
        NamespaceSelector::Named(name) => Some(name == namespace),
        NamespaceSelector::Labelled(selector) if selector.requirements.is_empty() => Some(true),
        NamespaceSelector::Labelled(selector) => Some(selector.matches(labels.get(namespace)?)),
    }
}

pub fn selects_namespace(
    placement: &Placement,
    namespace: &Text,
    labels: &NamespaceLabels,
) -> bool {
    placement.namespaces.iter().any(|selector| selects(selector, namespace, labels) == Some(true))
}

/// An entry for each namespace that a ResourcePlacement is in.
pub fn find_all<'s>(
    placements: impl Iterator<Item = &'s HubPlacement> + Clone,
    labels: &NamespaceLabels,
) -> BTreeMap<Text, NamespacePropagation> {
    let needed = placements.clone().filter_map(|placement| placement.spec.namespace());
    let mut found: BTreeMap<_, _> =
        needed.map(|name| (name.clone(), NamespacePropagation::default())).collect();
    for placement in placements.filter(|placement| !placement.spec.namespaces.is_empty()) {
        for selector in &placement.spec.namespaces {
            let candidates = match &selector.value {
                NamespaceSelector::Named(name) => found.range_mut::<Text, _>(name..=name),
                NamespaceSelector::Labelled(_) => found.range_mut::<Text, _>(..),
            };
            let this = || selector.with(placement.spec.meta.name.clone());
            for (namespace, propagation) in candidates {
                match selects(selector, namespace, labels) {
                    Some(true) => {
                        propagation.clusters.union_with(&placement.rolled_out);
                        propagation.placed_by.get_or_insert_with(this);
                    }
                    None => drop(propagation.maybe_placed_by.get_or_insert_with(this)),
                    Some(false) => {}
                }
            }
        }
    }
    found
}
