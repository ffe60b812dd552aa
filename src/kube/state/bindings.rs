//! The volumes that claims get during a simulation. A claim keeps its volume when its pod goes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Undo;
use super::{Class, Cluster, FreeVolume, MountedClaim, NodeId, Tie, UnboundClaim};
use crate::meta::{ObjectName, Text};

/// Where a claim's volume can be used.
#[derive(Clone, Debug)]
pub enum VolumePlace {
    Node(NodeId),
    /// On nodes whose label has one of the values.
    Domains {
        key: Text,
        values: Vec<Text>,
    },
    Existing(Arc<FreeVolume>),
    Anywhere,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub place: VolumePlace,
    /// The event that made it.
    pub(super) since: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Bindings {
    by_claim: FxHashMap<ObjectName, Binding>,
    /// The volumes of the input that are no longer free, with the event that took each.
    taken: FxHashMap<ObjectName, u64>,
}

impl Bindings {
    fn insert(&mut self, claim: ObjectName, binding: Binding) {
        if let VolumePlace::Existing(volume) = &binding.place {
            self.taken.insert(volume.spec.meta.name.clone(), binding.since);
        }
        self.by_claim.insert(claim, binding);
    }

    pub(super) fn remove(&mut self, claim: &ObjectName) {
        if let Some(Binding { place: VolumePlace::Existing(volume), .. }) =
            self.by_claim.remove(claim)
        {
            self.taken.remove(&volume.spec.meta.name);
        }
    }

    /// A volume whose claim is deleted is released, and does not become free.
    pub(super) fn forget(&mut self, doomed: impl Fn(&ObjectName) -> bool) {
        self.by_claim.retain(|claim, _| !doomed(claim));
    }
}

/// Which bindings count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingAge {
    Any,
    /// Those of the latest event could have fallen another way.
    Earlier,
}

/// Why a node cannot give a pod one of its volumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum VolumeFault {
    /// The claim has its volume, somewhere else.
    Elsewhere,
    NoneToBind,
    /// No volume can be bound for any node, and the class binds before scheduling.
    UnboundImmediate,
}

impl Cluster {
    pub fn binding(&self, claim: &ObjectName) -> Option<&Binding> {
        self.bindings.by_claim.get(claim)
    }

    /// In no fixed order.
    pub fn bindings(&self) -> impl Iterator<Item = (&ObjectName, &VolumePlace)> {
        self.bindings.by_claim.iter().map(|(claim, binding)| (claim, &binding.place))
    }

    pub fn bind_claim(&mut self, claim: &ObjectName, place: VolumePlace) {
        self.history.record(|| Undo::BoundClaim(claim.clone()));
        self.bindings.insert(claim.clone(), Binding { place, since: self.clock });
    }

    /// Gives the claims of a pod that the input shows on a node the volumes that they must have.
    pub(super) fn bind_given_claims(&mut self, class: &Class, node: NodeId) {
        for (claim, unbound) in self.unbound_claims(class).collect::<Vec<_>>() {
            let existing = self.free_volume_for(unbound, node, &[], BindingAge::Any);
            let place =
                existing.map_or_else(|| self.new_volume(unbound, node), VolumePlace::Existing);
            // A guess counts as made in the first settling, so that no certain finding rests on it.
            let since = if unbound.is_assumed { super::START + 1 } else { 0 };
            self.bindings.insert(claim.name.value.clone(), Binding { place, since });
        }
    }

    /// The claims of the class that have no volume yet.
    pub fn unbound_claims<'c>(
        &self,
        class: &'c Class,
    ) -> impl Iterator<Item = (&'c MountedClaim, &'c UnboundClaim)> {
        let all = class.claims.iter().filter_map(|it| Some((it, it.unbound.as_ref()?)));
        all.filter(|(claim, unbound)| unbound.restricts() && self.binding(&claim.name).is_none())
    }

    /// The place of a volume that is provisioned for this node. A regional disk gets only its first zone.
    pub fn new_volume(&self, claim: &UnboundClaim, node: NodeId) -> VolumePlace {
        match claim.tie {
            Some(Tie::Domain(key) | Tie::TwoDomains(key)) => {
                let key = self.topology.key(key).name.clone();
                match self.nodes[node].spec.labels.get(&key) {
                    Some(value) => VolumePlace::Domains { values: vec![value.clone()], key },
                    None => VolumePlace::Anywhere,
                }
            }
            Some(Tie::Nothing) => VolumePlace::Anywhere,
            Some(Tie::Node) | None => VolumePlace::Node(node),
        }
    }

    pub fn reaches(&self, place: &VolumePlace, node: NodeId) -> bool {
        let spec = &self.nodes[node].spec;
        match place {
            VolumePlace::Node(home) => *home == node,
            VolumePlace::Domains { key, values } => {
                spec.labels.get(key).is_some_and(|it| values.contains(it))
            }
            VolumePlace::Existing(volume) => volume.reaches(spec),
            VolumePlace::Anywhere => true,
        }
    }

    /// The nodes that the claim's provisioned volume tells from the rest of their group.
    pub fn nodes_singled_out_by(&self, claim: &MountedClaim) -> Vec<NodeId> {
        let tie = claim.unbound.as_ref().and_then(|unbound| unbound.tie);
        match (self.binding(&claim.name).map(|binding| &binding.place), tie) {
            (Some(VolumePlace::Node(node)), _) => vec![*node],
            (
                Some(VolumePlace::Domains { values, .. }),
                Some(Tie::Domain(key) | Tie::TwoDomains(key)),
            ) if self.topology.key(key).unique => values
                .iter()
                .filter_map(|value| Some(self.topology.key(key).domain_named(value)?.0))
                .collect(),
            (Some(VolumePlace::Existing(volume)), _) => volume.singled_out.clone(),
            _ => Vec::new(),
        }
    }

    fn counts(&self, since: u64, age: BindingAge) -> bool {
        age == BindingAge::Any || since < self.clock
    }

    fn suits(&self, volume: &FreeVolume, claim: &UnboundClaim, age: BindingAge) -> bool {
        let taken = self.bindings.taken.get(&volume.spec.meta.name);
        volume.spec.satisfies(&claim.spec) && !taken.is_some_and(|&since| self.counts(since, age))
    }

    /// The volumes that the claim could bind to, smallest first.
    pub fn free_volumes<'c>(
        &self,
        claim: &'c UnboundClaim,
        age: BindingAge,
    ) -> impl Iterator<Item = &'c Arc<FreeVolume>> {
        let all = claim.free_volumes.iter().flat_map(|pool| &pool.all);
        all.filter(move |volume| self.suits(volume, claim, age))
    }

    /// The smallest of those that the node can reach, apart from the `planned` ones.
    pub fn free_volume_for(
        &self,
        claim: &UnboundClaim,
        node: NodeId,
        planned: &[Arc<FreeVolume>],
        age: BindingAge,
    ) -> Option<Arc<FreeVolume>> {
        let mut near = claim.free_volumes.as_ref()?.near(node, &self.nodes[node].spec);
        near.find(|it| {
            self.suits(it, claim, age) && !planned.iter().any(|other| Arc::ptr_eq(it, other))
        })
        .cloned()
    }

    /// The first claim of the class that keeps its pods off the node, of those without a volume in the input.
    pub fn volume_fault(
        &self,
        class: &Class,
        node: NodeId,
        age: BindingAge,
    ) -> Option<(usize, VolumeFault)> {
        let mut planned = Vec::new();
        class.claims.iter().enumerate().find_map(|(at, claim)| {
            let unbound = claim.unbound.as_ref()?;
            if let Some(binding) = self.binding(&claim.name).filter(|it| self.counts(it.since, age))
            {
                return (!self.reaches(&binding.place, node))
                    .then_some((at, VolumeFault::Elsewhere));
            }
            if let Some(volume) = self.free_volume_for(unbound, node, &planned, age) {
                planned.push(volume);
                return None;
            }
            // Without a class to say otherwise, the claim takes a free volume wherever that is.
            let binds_first = unbound.is_immediate || unbound.class.is_none();
            let fault = match unbound.tie {
                _ if binds_first
                    && self.free_volumes(unbound, age).nth(planned.len()).is_some() =>
                {
                    VolumeFault::Elsewhere
                }
                None if unbound.is_immediate => VolumeFault::UnboundImmediate,
                Some(_) if self.may_provision(unbound, node) => return None,
                _ => VolumeFault::NoneToBind,
            };
            Some((at, fault))
        })
    }

    pub fn may_provision(&self, claim: &UnboundClaim, node: NodeId) -> bool {
        claim.allowed_topologies.as_ref().is_none_or(|it| it.matches(&self.nodes[node].spec))
    }
}
