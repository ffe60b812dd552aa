//! The one link between placements: a ClusterResourcePlacement that brings a namespace to a cluster.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Slot;
use crate::fleet::placement::{NamespaceSelector, Placement};
use crate::meta::{Labels, Located, ObjectName, Text};

/// The labels of the hub's namespaces, as far as the input has them.
pub type NamespaceLabels = FxHashMap<Text, Labels>;

/// Who brings one namespace where.
#[derive(Clone, Default)]
pub struct Carriage {
    pub clusters: FixedBitSet,
    /// The first placement that selects the namespace, and where it does.
    pub carrier: Option<Located<ObjectName>>,
    /// A placement that may select it, by labels that the input does not give.
    pub possible_carrier: Option<Located<ObjectName>>,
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

pub fn carries(placement: &Placement, namespace: &Text, labels: &NamespaceLabels) -> bool {
    placement.carries.iter().any(|selector| selects(selector, namespace, labels) == Some(true))
}

/// An entry for each namespace that a ResourcePlacement is in.
pub fn survey<'s>(
    slots: impl Iterator<Item = &'s Slot> + Clone,
    labels: &NamespaceLabels,
) -> BTreeMap<Text, Carriage> {
    let needed = slots.clone().filter_map(|slot| slot.spec.namespace());
    let mut found: BTreeMap<_, _> =
        needed.map(|name| (name.clone(), Carriage::default())).collect();
    for slot in slots.filter(|slot| !slot.spec.carries.is_empty()) {
        let clusters: FixedBitSet = slot.clusters().into_iter().map(|id| id.index()).collect();
        for selector in &slot.spec.carries {
            let candidates = match &selector.value {
                NamespaceSelector::Named(name) => found.range_mut::<Text, _>(name..=name),
                NamespaceSelector::Labelled(_) => found.range_mut::<Text, _>(..),
            };
            let this = || selector.with(slot.spec.meta.name.clone());
            for (namespace, carriage) in candidates {
                match selects(selector, namespace, labels) {
                    Some(true) => {
                        carriage.clusters.union_with(&clusters);
                        carriage.carrier.get_or_insert_with(this);
                    }
                    None => drop(carriage.possible_carrier.get_or_insert_with(this)),
                    Some(false) => {}
                }
            }
        }
    }
    found
}
