//! The hub: its clusters and placements, and what moves and what stays as they change.

mod propagation;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use propagation::NamespaceLabels;
pub use propagation::NamespacePropagation;

use super::model::{Batch, ClusterId, Fleet, Placement, PlacementType};
use super::scheduler::{Cycle, Namespace};
use super::state::{HubPlacement, Members};
use crate::meta::{ObjectName, Text};
use crate::sim::LookupError;
use crate::source::InputError;
use crate::words;

#[derive(Clone)]
pub struct Hub<'f> {
    pub members: Members<'f>,
    /// ClusterResourcePlacements sort before ResourcePlacements.
    pub placements: BTreeMap<ObjectName, HubPlacement>,
    /// Manifests of the input that the hub would not take as changes to the objects of a dump.
    pub refused_changes: Vec<(ObjectName, InputError)>,
    /// By namespace, as of the last scheduling.
    pub propagations: BTreeMap<Text, NamespacePropagation>,
    namespace_labels: NamespaceLabels,
}

/// Clusters that one placement gained or gave up for one cause.
pub struct Move {
    pub placement: ObjectName,
    pub cause: Cause,
    pub clusters: Vec<ClusterId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Picked(PlacementType),
    ClusterLeft,
    NumberFell,
    PolicyChanged,
    PlacementDeleted,
}

impl<'f> Hub<'f> {
    /// The input as given: earlier decisions stand, manifests are applied, nothing is scheduled.
    pub fn new(fleet: &'f Fleet) -> Self {
        let mut hub = Self {
            members: Members::none_yet(fleet),
            placements: BTreeMap::new(),
            refused_changes: Vec::new(),
            propagations: BTreeMap::new(),
            namespace_labels: NamespaceLabels::default(),
        };
        hub.put_clusters_and_namespaces(&fleet.input);
        for placement in fleet.input.placements.iter().filter(|one| !one.on_hub().meta.terminating)
        {
            let name = &placement.meta.name;
            let mut state =
                HubPlacement::new(placement.replaces.as_ref().unwrap_or(placement).clone());
            state.restore(fleet, fleet.input.decisions.get(name).map_or(&[], Vec::as_slice));
            if placement.replaces.is_some()
                && let Err(refusal) = state.update(placement.clone())
            {
                hub.refused_changes.push((name.clone(), refusal));
            }
            hub.placements.insert(name.clone(), state);
        }
        hub
    }

    pub fn fleet(&self) -> &'f Fleet {
        self.members.fleet
    }

    /// "Now" is the newest heartbeat. That of an applied file leaves other clusters as they were.
    pub fn put_clusters_and_namespaces(&mut self, batch: &Batch) {
        let now = self.fleet().input.newest_heartbeat().max(batch.newest_heartbeat());
        for cluster in batch.clusters.iter() {
            self.members.put(cluster, now);
        }
        self.namespace_labels.extend(batch.namespace_labels.clone());
    }

    /// Creates or updates a placement, unless the hub refuses it. Its status is not applied.
    pub fn put_placement(&mut self, placement: &Arc<Placement>) -> Result<(), InputError> {
        if let Some(error) = placement.errors.first() {
            return Err(error.clone());
        }
        let new = || HubPlacement::new(placement.clone());
        self.placements
            .entry(placement.meta.name.clone())
            .or_insert_with(new)
            .update(placement.clone())
    }

    pub fn remove_placement(&mut self, name: &ObjectName) -> Vec<Move> {
        let Some(placement) = self.placements.remove(name) else { return Vec::new() };
        self.record(&placement.spec, [(Cause::PlacementDeleted, placement.clusters())])
    }

    pub fn find_placement(&self, typed: &str) -> Result<&HubPlacement, LookupError> {
        ObjectName::resolve(
            typed,
            "placement",
            self.placements.iter().map(|(id, placement)| (id.clone(), placement)),
        )
    }

    pub fn propagation(&self, placement: &HubPlacement) -> Option<&NamespacePropagation> {
        self.propagations.get(placement.spec.namespace()?)
    }

    pub fn cycle<'a>(&'a self, placement: &'a HubPlacement) -> Cycle<'a> {
        let brought = self
            .propagation(placement)
            .map(|propagation| Namespace::BroughtTo(&propagation.clusters));
        Cycle {
            members: &self.members,
            placement,
            namespace: brought.unwrap_or(Namespace::AsListed),
        }
    }

    /// Lets every placement settle: first the cluster-scoped ones, which bring the namespaces.
    pub fn schedule_all(&mut self) -> Vec<Move> {
        let (cluster_scoped, namespaced): (Vec<_>, Vec<_>) =
            self.placements.keys().cloned().partition(|name| name.namespace.is_none());
        let mut moves = cluster_scoped.iter().flat_map(|name| self.schedule(name)).collect_vec();
        self.propagations = propagation::find_all(self.placements.values(), &self.namespace_labels);
        moves.extend(namespaced.iter().flat_map(|name| self.schedule(name)));
        moves
    }

    fn schedule(&mut self, name: &ObjectName) -> Vec<Move> {
        let Some(mut placement) = self.placements.remove(name) else { return Vec::new() };
        let mut changes =
            vec![(Cause::ClusterLeft, placement.release(|id| !self.members.remains(id)))];
        if placement.spec.errors.is_empty() {
            changes.push((Cause::NumberFell, placement.release_surplus()));
            let picks = self.cycle(&placement).pick();
            placement.cycle_error = picks.as_ref().err().cloned();
            if let Ok(picks) = picks {
                let picked = picks.iter().map(|&(cluster, _)| cluster);
                let gained =
                    picked.filter(|id| placement.obsolete.binary_search(id).is_err()).collect();
                changes.push((Cause::PolicyChanged, placement.bind(&picks)));
                changes.push((Cause::Picked(placement.kind()), gained));
            }
        }
        let moves = self.record(&placement.spec, changes);
        self.placements.insert(name.clone(), placement);
        moves
    }

    /// Turns changes into moves. A placement takes its namespaces off the clusters that it leaves.
    fn record(
        &mut self,
        placement: &Placement,
        changes: impl IntoIterator<Item = (Cause, Vec<ClusterId>)>,
    ) -> Vec<Move> {
        let mut moves = Vec::new();
        for (cause, clusters) in changes.into_iter().filter(|(_, clusters)| !clusters.is_empty()) {
            if !matches!(cause, Cause::Picked(_)) && !placement.namespaces.is_empty() {
                let is_selected = |name: &Text| {
                    propagation::selects_namespace(placement, name, &self.namespace_labels)
                };
                clusters.iter().for_each(|&id| self.members.withdraw_namespaces(id, is_selected));
            }
            moves.push(Move { placement: placement.meta.name.clone(), cause, clusters });
        }
        moves
    }

    pub fn cluster_list(&self, clusters: impl IntoIterator<Item = ClusterId>) -> String {
        words::list(clusters.into_iter().map(|id| self.fleet().cluster_name(id)))
    }
}
