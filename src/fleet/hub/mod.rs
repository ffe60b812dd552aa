//! The hub: its clusters and placements, and what moves and what stays as they change.

mod eviction;
mod propagation;
mod rollout;
mod scheduling;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

pub use eviction::{Blocked, Blocker, Evicted};
use propagation::NamespaceLabels;
pub use propagation::NamespacePropagation;

use super::model::{
    Batch, ClusterId, DisruptionBudget, Fleet, NamespaceSelector, Placement, PlacementType,
};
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
    /// Under the names of their placements.
    pub disruption_budgets: BTreeMap<ObjectName, Arc<DisruptionBudget>>,
    /// The placements that a drain has left on its cluster.
    pub blocked_drains: Vec<Blocked>,
    /// Deleted placements that left their namespaces behind.
    abandoned: Vec<HubPlacement>,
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
    Abandoned,
    Evicted,
    /// A rollout that was stuck has brought the resources to a cluster, or taken them away.
    RolledOut,
    Removed,
}

impl<'f> Hub<'f> {
    /// The input as given: earlier decisions stand, manifests are applied, nothing is scheduled.
    pub fn new(fleet: &'f Fleet) -> Self {
        let mut hub = Self {
            members: Members::none_yet(fleet),
            placements: BTreeMap::new(),
            refused_changes: Vec::new(),
            propagations: BTreeMap::new(),
            disruption_budgets: BTreeMap::new(),
            blocked_drains: Vec::new(),
            abandoned: Vec::new(),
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
        let valid = fleet.input.disruption_budgets.iter().filter(|one| one.errors.is_empty());
        hub.disruption_budgets = valid.map(|budget| (budget.placement(), budget.clone())).collect();
        hub
    }

    /// A copy that has only some of the placements.
    pub fn with_only(&self, keep: impl Fn(&HubPlacement) -> bool) -> Self {
        let kept = self.placements.iter().filter(|(_, placement)| keep(placement));
        Self {
            members: self.members.clone(),
            placements: kept.map(|(name, placement)| (name.clone(), placement.clone())).collect(),
            refused_changes: Vec::new(),
            propagations: self.propagations.clone(),
            disruption_budgets: self.disruption_budgets.clone(),
            blocked_drains: self.blocked_drains.clone(),
            abandoned: self.abandoned.clone(),
            namespace_labels: self.namespace_labels.clone(),
        }
    }

    /// Whether it may select the namespace of some ResourcePlacement.
    pub fn brings_needed_namespace(&self, placement: &HubPlacement) -> bool {
        placement.spec.namespaces.iter().any(|selector| match &selector.value {
            NamespaceSelector::Named(name) => self.propagations.contains_key(name),
            NamespaceSelector::Labelled(_) => !self.propagations.is_empty(),
        })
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

    /// Creates or updates a disruption budget, unless the hub refuses it.
    pub fn put_disruption_budget(
        &mut self,
        budget: &Arc<DisruptionBudget>,
    ) -> Result<(), InputError> {
        match self.disruption_budget_errors(budget).next() {
            Some(error) => return Err(error),
            None => self.disruption_budgets.insert(budget.placement(), budget.clone()),
        };
        Ok(())
    }

    pub fn disruption_budget_errors<'b>(
        &self,
        budget: &'b DisruptionBudget,
    ) -> impl Iterator<Item = InputError> + use<'b> {
        let kind = self.placements.get(&budget.placement()).map(HubPlacement::kind);
        let unsuited =
            budget.error_with_pick_all().filter(|_| kind == Some(PlacementType::PickAll));
        budget.errors.iter().cloned().chain(unsuited)
    }

    pub fn remove_placement(&mut self, name: &ObjectName) -> Option<Move> {
        let placement = self.placements.remove(name)?;
        let clusters = ClusterId::all_in(&placement.rolled_out).collect_vec();
        let cause = if placement.spec.strategy.abandons {
            self.abandoned.push(placement);
            Cause::Abandoned
        } else {
            self.withdraw_namespaces(&placement.spec, &clusters);
            Cause::PlacementDeleted
        };
        Some(Move { placement: name.clone(), cause, clusters })
    }

    /// What an eviction does.
    pub fn delete_binding(&mut self, name: &ObjectName, cluster: ClusterId) -> Option<Move> {
        let placement = self.placements.get_mut(name)?;
        placement.release(|id| id == cluster);
        placement.rolled_out.remove(cluster);
        placement.deleting.extend((!self.members.is_up(cluster)).then_some(cluster));
        let spec = placement.spec.clone();
        self.withdraw_namespaces(&spec, &[cluster]);
        Some(Move { placement: name.clone(), cause: Cause::Evicted, clusters: vec![cluster] })
    }

    /// Whether its resources are on the cluster. Those of a ResourcePlacement go with its namespace.
    pub fn has_resources(&self, placement: &HubPlacement, cluster: ClusterId) -> bool {
        let namespace = || self.propagation(placement);
        placement.is_on(cluster)
            && namespace().is_none_or(|it| !it.removed_from.contains(cluster.index()))
    }

    /// The healthy clusters that have its resources.
    pub fn running_on(&self, placement: &HubPlacement) -> impl Iterator<Item = ClusterId> {
        ClusterId::all_in(&placement.rolled_out)
            .filter(|&id| self.members.is_up(id) && self.has_resources(placement, id))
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

    /// A placement takes its namespaces off the clusters that it leaves.
    fn withdraw_namespaces(&mut self, placement: &Placement, clusters: &[ClusterId]) {
        let is_selected =
            |name: &Text| propagation::selects_namespace(placement, name, &self.namespace_labels);
        clusters.iter().for_each(|&id| self.members.withdraw_namespaces(id, is_selected));
    }

    pub fn cluster_list(&self, clusters: impl IntoIterator<Item = ClusterId>) -> String {
        words::list(clusters.into_iter().map(|id| self.fleet().cluster_name(id)))
    }
}
