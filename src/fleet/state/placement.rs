//! One placement on the hub, with the clusters that it holds.

use std::sync::Arc;

use super::cluster_set::ClusterSet;
use crate::fleet::model::{
    ClusterId, Decision, DecisionState, Fleet, Placement, PlacementType, Score,
};
use crate::meta::{Located, Text};
use crate::source::InputError;
use crate::words;

/// The clusters that a placement gains, in the order picked.
pub type Picks = Vec<(ClusterId, Score)>;

/// An error that ends a scheduling cycle before anything is picked.
#[derive(Clone, PartialEq)]
pub struct CycleError {
    /// Where the policy asks for it.
    pub property: Located<Text>,
    /// The cluster and its value that is not a quantity; `None` if the name itself is at fault.
    pub value: Option<(Text, Located<Text>)>,
}

impl CycleError {
    pub fn message(&self) -> String {
        let property = &*self.property;
        match &self.value {
            Some((cluster, value)) => {
                format!(
                    "`{property}` is `{}` on {cluster}, which is not a quantity",
                    words::excerpt(value)
                )
            }
            None => format!("`{property}` does not have exactly one hyphen after its prefix"),
        }
    }
}

#[derive(Clone)]
pub struct HubPlacement {
    pub spec: Arc<Placement>,
    /// `numberOfClusters`, which `scale` changes.
    pub number: usize,
    /// Held under the current policy, in order of name.
    pub held: Vec<Binding>,
    /// Held under an earlier policy, until a cycle has picked afresh. In order of name.
    pub obsolete: Vec<ClusterId>,
    /// The clusters that have its resources. The rollout controller makes them follow `held`.
    pub rolled_out: ClusterSet,
    /// Clusters that were down when its resources were to go. Their bindings cannot be deleted yet.
    pub deleting: Vec<ClusterId>,
    /// What ended its last cycle, if that was an error.
    pub cycle_error: Option<CycleError>,
}

/// Ordered as PickN gives clusters up: first those not rolled out, then by score, then by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Binding {
    state: DecisionState,
    /// As it was when the cluster was picked.
    score: Option<Score>,
    pub cluster: ClusterId,
}

impl HubPlacement {
    pub fn new(spec: Arc<Placement>) -> Self {
        Self {
            number: number_of(&spec),
            spec,
            held: Vec::new(),
            obsolete: Vec::new(),
            rolled_out: ClusterSet::default(),
            deleting: Vec::new(),
            cycle_error: None,
        }
    }

    /// Takes over what was decided before the input was taken. A binding outweighs the status.
    pub fn restore(&mut self, fleet: &Fleet, bindings: &[Decision]) {
        let bound = bindings.iter().map(|decision| (true, decision));
        let in_status = self.spec.decisions.iter().map(|decision| (false, decision));
        let mut decided: Vec<(bool, Binding)> = in_status
            .chain(bound)
            .filter_map(|(is_binding, &Decision { ref cluster, state, score })| {
                Some((is_binding, Binding { state, score, cluster: fleet.cluster_id(cluster)? }))
            })
            .collect();
        decided.sort_by_key(|&one| (one.1.cluster, std::cmp::Reverse(one)));
        decided.dedup_by_key(|(_, binding)| binding.cluster);
        self.held = decided.into_iter().map(|(_, binding)| binding).collect();
        let has_resources =
            |it: &&Binding| matches!(it.state, DecisionState::Bound | DecisionState::Unscheduled);
        self.rolled_out = self.held.iter().filter(has_resources).map(|it| it.cluster).collect();
        self.held.retain(|binding| binding.state >= DecisionState::Scheduled);
    }

    /// Replaces the spec, unless the hub refuses that. A new policy makes the held clusters obsolete.
    pub fn update(&mut self, spec: Arc<Placement>) -> Result<(), InputError> {
        // The hub never took an invalid placement, so there is nothing to update.
        if self.spec.errors.is_empty()
            && let Some(refusal) = spec.refusal_as_update(&self.spec)
        {
            return Err(refusal);
        }
        if spec.policy != self.spec.policy {
            self.obsolete = self.clusters();
            self.held.clear();
        }
        (self.number, self.spec) = (number_of(&spec), spec);
        Ok(())
    }

    pub fn kind(&self) -> PlacementType {
        *self.spec.policy.kind
    }

    pub fn holds(&self, cluster: ClusterId) -> bool {
        // `held` is sorted, so a cluster's position is its index, less the gaps before it.
        let (last, at) = (self.held.last().map_or(0, |it| it.cluster.index()), cluster.index());
        let gaps = (last + 1).saturating_sub(self.held.len());
        let near = self.held.get(at.saturating_sub(gaps)..self.held.len().min(at + 1));
        near.is_some_and(|near| near.binary_search_by_key(&cluster, |it| it.cluster).is_ok())
    }

    /// Every cluster that the scheduler has chosen for it, in order of name.
    pub fn clusters(&self) -> Vec<ClusterId> {
        let held = self.held.iter().map(|binding| binding.cluster);
        itertools::merge(held, self.obsolete.iter().copied()).collect()
    }

    pub fn is_on(&self, cluster: ClusterId) -> bool {
        self.rolled_out.contains(cluster.index())
    }

    /// The chosen clusters that lack its resources.
    pub fn to_add(&self) -> Vec<ClusterId> {
        self.held.iter().map(|binding| binding.cluster).filter(|&id| !self.is_on(id)).collect()
    }

    /// The clusters that have its resources and are no longer chosen.
    pub fn to_remove(&self) -> Vec<ClusterId> {
        let mut left = self.rolled_out.clone();
        let held = self.held.iter().map(|binding| &binding.cluster);
        held.chain(&self.obsolete).for_each(|&id| left.remove(id));
        ClusterId::all_in(&left).collect()
    }

    /// Once the hub has settled, whether its rollout limits keep it from following the scheduler.
    pub fn is_stuck(&self) -> bool {
        !self.to_add().is_empty() || !self.to_remove().is_empty()
    }

    /// The number of clusters that rollout limits count from.
    pub fn rollout_target(&self) -> usize {
        if self.kind() == PlacementType::PickAll { self.held.len() } else { self.wanted() }
    }

    /// How many clusters the policy asks for; PickAll asks for no number.
    pub fn wanted(&self) -> usize {
        match self.kind() {
            PlacementType::PickAll => 0,
            PlacementType::PickN => self.number,
            PlacementType::PickFixed => self.spec.policy.cluster_names.len(),
        }
    }

    pub fn missing(&self) -> usize {
        self.wanted().saturating_sub(self.held.len())
    }

    pub fn is_satisfied(&self) -> bool {
        self.spec.errors.is_empty() && self.cycle_error.is_none() && self.missing() == 0
    }

    /// Gives up the clusters that `goes` names, and returns them.
    pub fn release(&mut self, goes: impl Fn(ClusterId) -> bool) -> Vec<ClusterId> {
        let held = self.held.extract_if(.., |binding| goes(binding.cluster));
        let obsolete = self.obsolete.extract_if(.., |cluster| goes(*cluster));
        itertools::merge(held.map(|binding| binding.cluster), obsolete).collect()
    }

    /// Gives up what a PickN placement holds beyond its number.
    pub fn release_surplus(&mut self) -> Vec<ClusterId> {
        if self.kind() != PlacementType::PickN || self.held.len() <= self.number {
            return Vec::new();
        }
        self.held.sort_unstable();
        let surplus = self.held.drain(..self.held.len() - self.number);
        let released = surplus.map(|binding| binding.cluster).collect();
        self.held.sort_unstable_by_key(|binding| binding.cluster);
        released
    }

    /// Holds the picked clusters. Returns the obsolete ones not among them.
    pub fn bind(&mut self, picks: &Picks) -> Vec<ClusterId> {
        self.held.extend(picks.iter().map(|&(cluster, score)| Binding {
            state: DecisionState::Bound,
            score: Some(score),
            cluster,
        }));
        self.held.sort_by_key(|binding| binding.cluster);
        let mut released = std::mem::take(&mut self.obsolete);
        released.retain(|&cluster| !self.holds(cluster));
        released
    }
}

fn number_of(spec: &Placement) -> usize {
    spec.number_of_clusters.map_or(0, |number| number.value as usize)
}
