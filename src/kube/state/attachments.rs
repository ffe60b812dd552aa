//! A `ReadWriteOnce` volume is attached to one node at a time, which the scheduler does not know.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Change, Class, Cluster, Grounds, MountedClaim, NodeId, PodId, PodState};
use crate::meta::ObjectName;

/// The bound pods of each such claim.
#[derive(Clone, Debug, Default)]
pub(super) struct Attachments(FxHashMap<ObjectName, Users>);

#[derive(Clone, Debug, Default)]
struct Users {
    holding: BTreeSet<PodId>,
    waiting: BTreeSet<PodId>,
}

impl Attachments {
    pub(super) fn count(&mut self, id: PodId, pod: &PodState, class: &Class, sign: i32) {
        for claim in class.claims.iter().filter(|claim| claim.one_node) {
            let users = self.0.entry(claim.name.value.clone()).or_default();
            let pods = if pod.awaits_volume { &mut users.waiting } else { &mut users.holding };
            if sign > 0 {
                pods.insert(id)
            } else {
                pods.remove(&id)
            };
        }
    }
}

impl Cluster {
    /// A claim of the class whose volume is attached to another node, and a pod that has it there.
    pub fn volume_holder<'c>(
        &self,
        class: &'c Class,
        node: NodeId,
    ) -> Option<(&'c MountedClaim, PodId)> {
        class.claims.iter().filter(|claim| claim.one_node).find_map(|claim| {
            let holding = &self.index.attachments.0.get(&claim.name.value)?.holding;
            let (first, last) = (*holding.first()?, *holding.last()?);
            let host = self.pods[first].node();
            // A dump that shows it in use on two nodes proves that it needs no attaching.
            (host != Some(node) && host == self.pods[last].node()).then_some((claim, first))
        })
    }

    /// Scheduled, and yet `Pending`. In no order, and once for each such claim of a pod.
    pub fn pods_awaiting_volumes(&self) -> impl Iterator<Item = PodId> {
        let waiting = self.index.attachments.0.values().flat_map(|users| &users.waiting);
        waiting.copied().filter(|&id| !self.pods[id].node_down)
    }

    /// Starts the pods that waited for a volume of this one, which is gone.
    pub(super) fn start_pods_waiting_for(&mut self, gone: PodId) {
        let users = self
            .class_of(gone)
            .claims
            .iter()
            .filter_map(|it| self.index.attachments.0.get(&it.name.value));
        let waiting =
            users.filter(|users| users.holding.is_empty()).flat_map(|users| &users.waiting);
        for id in waiting.copied().sorted().dedup().collect_vec() {
            if let Some(node) = self.pods[id].node()
                && !self.pods[id].node_down
                && self.volume_holder(self.class_of(id), node).is_none()
            {
                self.update_pod(id, |pod| pod.awaits_volume = false);
                self.journal.push((id, Change::Bound(node, Grounds::VolumeFreed)));
            }
        }
    }
}
