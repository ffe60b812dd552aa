//! Runs the scheduler and then the rollout controller for placements, until they have settled.

use itertools::Itertools;

use super::{Cause, Hub, Move, propagation, rollout};
use crate::fleet::model::ClusterId;
use crate::fleet::state::HubPlacement;
use crate::meta::{ObjectName, Text};

impl Hub<'_> {
    pub fn schedule_all(&mut self) -> Vec<Move> {
        self.schedule(self.placements.keys().cloned().collect())
    }

    /// The cluster-scoped ones go first. Then come those whose namespace they have moved.
    pub fn schedule(&mut self, names: Vec<ObjectName>) -> Vec<Move> {
        let (cluster_scoped, mut namespaced): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|name| name.namespace.is_none());
        let mut moves =
            cluster_scoped.iter().flat_map(|name| self.schedule_one(name)).collect_vec();
        let moved = self.propagate_namespaces();
        let is_moved = |namespace| moved.binary_search(namespace).is_ok();
        let follow =
            self.placements.keys().filter(|name| name.namespace.as_ref().is_some_and(is_moved));
        namespaced.extend(follow.cloned());
        moves.extend(namespaced.iter().sorted().dedup().flat_map(|name| self.schedule_one(name)));
        moves
    }

    /// Returns the namespaces that are now on other clusters than before, sorted.
    fn propagate_namespaces(&mut self) -> Vec<Text> {
        let placements = self.placements.values().chain(&self.abandoned);
        let mut found = propagation::find_all(placements, &self.namespace_labels);
        let mut moved = Vec::new();
        for (namespace, now) in &mut found {
            let before = self.propagations.remove(namespace).unwrap_or_default();
            if before.clusters.ones().ne(now.clusters.ones()) {
                moved.push(namespace.clone());
            }
            now.removed_from = &before.removed_from | &before.clusters;
            now.removed_from.difference_with(&now.clusters);
        }
        self.propagations = found;
        moved
    }

    fn schedule_one(&mut self, name: &ObjectName) -> Vec<Move> {
        let Some(mut placement) = self.placements.remove(name) else { return Vec::new() };
        let mut changes =
            vec![(Cause::ClusterLeft, placement.release(|id| !self.members.remains(id)))];
        let left = ClusterId::all_in(&placement.rolled_out).filter(|&id| !self.members.remains(id));
        left.collect_vec().into_iter().for_each(|id| placement.rolled_out.remove(id));
        if placement.spec.errors.is_empty() {
            let (mut waiting, mut leaving) = (placement.to_add(), placement.to_remove());
            changes.extend(self.pick(&mut placement));
            let removed = rollout::roll_out(&mut placement, &self.members);
            self.withdraw_namespaces(&placement.spec, &removed);
            waiting.retain(|&id| placement.is_on(id));
            leaving.retain(|&id| !placement.is_on(id));
            changes.extend([(Cause::RolledOut, waiting), (Cause::Removed, leaving)]);
        }
        self.placements.insert(name.clone(), placement);
        changes.retain(|(_, clusters)| !clusters.is_empty());
        let to_move = |(cause, clusters)| Move { placement: name.clone(), cause, clusters };
        changes.into_iter().map(to_move).collect()
    }

    fn pick(&self, placement: &mut HubPlacement) -> Vec<(Cause, Vec<ClusterId>)> {
        let mut changes = vec![(Cause::NumberFell, placement.release_surplus())];
        let picks = self.cycle(placement).pick();
        placement.cycle_error = picks.as_ref().err().cloned();
        if let Ok(picks) = picks {
            let picked = picks.iter().map(|&(cluster, _)| cluster);
            let gained =
                picked.filter(|id| placement.obsolete.binary_search(id).is_err()).collect();
            changes.push((Cause::PolicyChanged, placement.bind(&picks)));
            changes.push((Cause::Picked(placement.kind()), gained));
        }
        changes
    }
}
