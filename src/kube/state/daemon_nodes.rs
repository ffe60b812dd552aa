//! Where a DaemonSet's pods are, so that a step of its update looks only at the nodes in motion.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::{NodeId, PodState};

#[derive(Clone, Debug, Default)]
pub struct DaemonNodes {
    /// By revision: the nodes with just one of its pods, which is ready.
    at_rest: BTreeMap<u32, FixedBitSet>,
    /// The other nodes that have any of its pods.
    in_motion: BTreeSet<NodeId>,
}

impl DaemonNodes {
    /// The nodes whose only pod is ready, and of another revision than `current`.
    pub fn outdated(&self, current: u32) -> FixedBitSet {
        let old = self.at_rest.iter().filter(|(revision, _)| **revision != current);
        old.fold(FixedBitSet::new(), |all, (_, nodes)| &all | nodes)
    }

    /// In order.
    pub fn in_motion(&self) -> impl Iterator<Item = NodeId> {
        self.in_motion.iter().copied()
    }

    /// Takes all the DaemonSet's pods that the node now has.
    pub(super) fn set<'a>(&mut self, node: NodeId, pods: impl Iterator<Item = &'a PodState>) {
        self.in_motion.remove(&node);
        let having = self.at_rest.values_mut().filter(|nodes| nodes.contains(node.index()));
        having.for_each(|nodes| nodes.remove(node.index()));
        match pods.at_most_one() {
            Ok(None) => {}
            Ok(Some(pod @ PodState { member: Some(member), .. })) if pod.is_ready() => {
                self.at_rest.entry(member.revision).or_default().grow_and_insert(node.index());
            }
            _ => _ = self.in_motion.insert(node),
        }
    }
}
