//! Why a settled placement has fewer clusters than it asks for.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::hub::{Hub, Member, Slot};
use super::input::ClusterId;
use super::policy::PlacementType;
use super::scheduler::{Cycle, Filter, Namespace, Refusal, Spreads};
use crate::meta::{Located, Text};
use crate::words;

/// The clusters that one filter refuses, and its refusal of the first of them.
pub struct Refused<'a> {
    pub clusters: Vec<ClusterId>,
    pub first: &'a Member,
    pub refusal: Refusal<'a>,
}

impl Refused<'_> {
    /// `east and west are tainted`
    fn clause(&self, hub: &Hub) -> String {
        let state = match self.refusal.filter() {
            Filter::Affinity => "outside its cluster affinity",
            Filter::Eligibility => "not eligible",
            Filter::Namespace => "without its namespace",
            Filter::Taints => "tainted",
            Filter::SamePlacement => "already chosen",
            Filter::Spread => "held back by its spread",
        };
        let verb = if self.clusters.len() == 1 { "is" } else { "are" };
        format!("{} {verb} {state}", hub.cluster_list(self.clusters.iter().copied()))
    }
}

/// The clusters that a PickN placement cannot take next, filter by filter.
pub fn refusals<'a>(cycle: &Cycle<'a>) -> Vec<Refused<'a>> {
    let spreads = Spreads::new(cycle);
    let mut by_filter: BTreeMap<Filter, Refused> = BTreeMap::new();
    for member in cycle.members.iter().filter(|member| !cycle.slot.holds(member.id)) {
        let filtered = cycle.filter(member).ok().flatten();
        if let Some(refusal) =
            filtered.or_else(|| spreads.score(member.id).err().map(Refusal::Spread))
        {
            let filter = refusal.filter();
            let refused = Refused { clusters: Vec::new(), first: member, refusal };
            by_filter.entry(filter).or_insert(refused).clusters.push(member.id);
        }
    }
    by_filter.into_values().collect()
}

/// The names of a PickFixed placement that it does not hold, each with its cluster if there is one.
pub fn unmet_names<'a>(
    hub: &'a Hub,
    slot: &'a Slot,
) -> Vec<(&'a Located<Text>, Option<&'a Member>)> {
    (slot.spec.policy.cluster_names.iter())
        .map(|name| (name, hub.members.named(name)))
        .filter(|(_, member)| !member.is_some_and(|member| slot.holds(member.id)))
        .collect()
}

/// The clusters that the placement would take next if every cluster had its namespace.
pub fn picks_with_namespace_everywhere(hub: &Hub, slot: &Slot) -> Vec<ClusterId> {
    let picks = Cycle { namespace: Namespace::Everywhere, ..hub.cycle(slot) }.pick();
    picks.into_iter().flatten().map(|(cluster, _)| cluster).sorted().collect()
}

/// One clause on why the placement is not satisfied, or `None` if it is.
pub fn summary(hub: &Hub, slot: &Slot) -> Option<String> {
    if slot.is_satisfied() {
        return None;
    }
    if let Some(fault) = slot.spec.faults.first() {
        return Some(format!("the hub refuses it: {}", fault.message));
    }
    if let Some(abort) = &slot.abort {
        return Some(format!("its scheduling fails: {}", abort.message()));
    }
    Some(format!("it {}", lack(hub, slot)))
}

/// `gets 1 of 2 clusters: west is tainted`
pub fn lack(hub: &Hub, slot: &Slot) -> String {
    let causes = match slot.kind() {
        PlacementType::Fixed => words::list(unmet_names(hub, slot).iter().map(|(name, member)| {
            let state = if member.is_some() { "is not eligible" } else { "does not exist" };
            format!("{} {state}", name.value)
        })),
        _ => refusals(&hub.cycle(slot)).iter().map(|refused| refused.clause(hub)).join("; "),
    };
    let causes = if causes.is_empty() { "the fleet has no more" } else { &causes };
    format!("{}: {causes}", share(slot))
}

/// `gets 1 of 2 clusters`
pub fn share(slot: &Slot) -> String {
    format!("gets {} of {}", slot.held.len(), words::count(slot.wanted(), "cluster"))
}
