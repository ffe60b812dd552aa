//! Why a settled placement has fewer clusters than it asks for.

mod explain;

use std::collections::BTreeMap;

use itertools::Itertools;

pub use explain::explain_rejections;

use super::hub::Hub;
use super::model::{ClusterId, PlacementType};
use super::scheduler::{Cycle, Filter, Namespace, Rejection, Spreads};
use super::state::{HubPlacement, Member};
use crate::meta::{Located, Text};
use crate::words;

/// The clusters that one filter refuses, and its refusal of the first of them.
pub struct Refused<'a> {
    pub clusters: Vec<ClusterId>,
    pub first: &'a Member,
    pub refusal: Rejection<'a>,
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
    for member in cycle.members.iter().filter(|member| !cycle.placement.holds(member.id)) {
        let filtered = cycle.filter(member).ok().flatten();
        if let Some(refusal) =
            filtered.or_else(|| spreads.score(member.id).err().map(Rejection::Spread))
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
    placement: &'a HubPlacement,
) -> Vec<(&'a Located<Text>, Option<&'a Member>)> {
    (placement.spec.policy.cluster_names.iter())
        .map(|name| (name, hub.members.named(name)))
        .filter(|(_, member)| !member.is_some_and(|member| placement.holds(member.id)))
        .collect()
}

/// The clusters that the placement would take next if every cluster had its namespace.
pub fn picks_with_namespace_everywhere(hub: &Hub, placement: &HubPlacement) -> Vec<ClusterId> {
    let picks = Cycle { namespace: Namespace::Everywhere, ..hub.cycle(placement) }.pick();
    picks.into_iter().flatten().map(|(cluster, _)| cluster).sorted().collect()
}

/// One clause on why the placement is not satisfied, or `None` if it is.
pub fn summary(hub: &Hub, placement: &HubPlacement) -> Option<String> {
    if placement.is_satisfied() {
        return stuck(hub, placement).map(|clause| format!("its rollout is stuck: {clause}"));
    }
    if let Some(error) = placement.spec.errors.first() {
        return Some(format!("the hub refuses it: {}", error.message));
    }
    if let Some(cycle_error) = &placement.cycle_error {
        return Some(format!("its scheduling fails: {}", cycle_error.message()));
    }
    Some(format!("it {}", describe(hub, placement)))
}

/// `it is still on a, and not yet on c`, or `None` if its rollout has finished.
pub fn stuck(hub: &Hub, placement: &HubPlacement) -> Option<String> {
    let sides = [("still on", placement.to_remove()), ("not yet on", placement.to_add())];
    let sides = sides.into_iter().filter(|(_, clusters)| !clusters.is_empty());
    let sides = sides.map(|(state, clusters)| format!("{state} {}", hub.cluster_list(clusters)));
    let sides = sides.collect_vec();
    (!sides.is_empty()).then(|| format!("it is {}", sides.join(", and ")))
}

/// `it must stay on 2 clusters (maxUnavailable) and may be on 2 at most (maxSurge)`
pub fn rollout_limits(placement: &HubPlacement) -> String {
    let (target, strategy) = (placement.rollout_target(), &placement.spec.strategy);
    let least = words::count(target.saturating_sub(strategy.unavailable(target)), "cluster");
    let most = target + strategy.surge(target);
    format!("it must stay on {least} (`maxUnavailable`), and may be on at most {most} (`maxSurge`)")
}

/// `gets 1 of 2 clusters: west is tainted`
pub fn describe(hub: &Hub, placement: &HubPlacement) -> String {
    format!("{}: {}", share(placement), causes(hub, placement))
}

/// `west is tainted`
pub fn causes(hub: &Hub, placement: &HubPlacement) -> String {
    let causes = match placement.kind() {
        PlacementType::PickFixed => {
            words::list(unmet_names(hub, placement).iter().map(|(name, member)| {
                let state = if member.is_some() { "is not eligible" } else { "does not exist" };
                format!("{} {state}", name.value)
            }))
        }
        _ => refusals(&hub.cycle(placement)).iter().map(|refused| refused.clause(hub)).join("; "),
    };
    if causes.is_empty() { "the fleet has no more".to_owned() } else { causes }
}

/// `gets 1 of 2 clusters`
pub fn share(placement: &HubPlacement) -> String {
    format!("gets {} of {}", placement.held.len(), words::count(placement.wanted(), "cluster"))
}
