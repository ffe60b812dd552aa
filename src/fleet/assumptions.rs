//! The notes: what each answer assumed or left out.

use super::hub::Hub;
use super::state::{HubPlacement, Member};
use crate::finding::{FleetNote, FleetReason, Notes};
use crate::meta::{IntOrPercent, Located, Text};

impl Hub<'_> {
    pub fn note_assumptions(&self, notes: &mut Notes) {
        for placement in self.placements.values() {
            if let Some(reason) = self.guess_about(placement) {
                notes.guess(&placement.spec.meta.name, Some(placement.spec.meta.span), reason);
            }
        }
        let clusters = |is_meant: fn(&Member) -> bool| {
            self.members.iter().filter(move |one| is_meant(one)).map(|one| one.spec.name())
        };
        notes.about(FleetNote::NoStatus, clusters(|member| member.spec.status.is_none()));
        if self.placements.values().any(|placement| placement.spec.namespace().is_some()) {
            let silent = clusters(|member| {
                member.spec.namespaces().is_none() && !member.spec.hides_namespaces()
            });
            notes.about(FleetNote::NamespacesNotCollected, silent);
        }
        let frozen = self.placements.values().filter(|placement| {
            let is_zero =
                |limit: Option<Located<IntOrPercent>>| limit.is_some_and(|it| it.is_zero());
            is_zero(placement.spec.strategy.max_unavailable)
                && !is_zero(placement.spec.strategy.max_surge)
        });
        notes.about(FleetNote::NoUpdateInPlace, frozen.map(|placement| &placement.spec.meta.name));
        let deleted =
            self.fleet().input.placements.iter().filter(|one| one.on_hub().meta.terminating);
        notes.about(FleetNote::BeingDeleted, deleted.map(|placement| &placement.meta.name));
    }

    /// What the input does not show, of all that decides the placement's clusters.
    fn guess_about(&self, placement: &HubPlacement) -> Option<FleetReason> {
        let (fleet, spec) = (self.fleet(), &placement.spec);
        let bindings = fleet.input.decisions.get(&spec.meta.name).into_iter().flatten();
        let mut decided = spec.on_hub().decisions.iter().chain(bindings);
        if !fleet.has_clusters() {
            Some(FleetReason::NoMemberClusters)
        } else if decided.any(|decision| {
            self.members.named(&decision.cluster).is_none() && !fleet.defines(&decision.cluster)
        }) {
            Some(FleetReason::ClusterNotInInput)
        } else if spec.policy.reads_properties()
            && self.members.iter().any(|member| member.spec.status.is_none())
        {
            Some(FleetReason::NoProperties)
        } else {
            self.guess_about_namespace(spec.namespace()?)
        }
    }

    fn guess_about_namespace(&self, namespace: &Text) -> Option<FleetReason> {
        if self.members.iter().any(|member| member.spec.hides_namespaces()) {
            return Some(FleetReason::NamespacesHidden);
        }
        let propagation = self.propagations.get(namespace)?;
        let placed_by = propagation.placed_by.as_ref().and_then(|name| self.placements.get(name));
        if placed_by.is_some_and(|placement| placement.spec.unchecked().is_some()) {
            return Some(FleetReason::NamespacePlacementUnchecked);
        }
        propagation.maybe_placed_by.as_ref().map(|_| FleetReason::NamespaceLabelsUnknown)
    }
}
