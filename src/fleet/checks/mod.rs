//! The KubeFleet checks. Each sees the hub once it has settled, or as given if it has no cluster.

mod misplaced_field;
mod namespace_not_on_cluster;
mod placement_unsatisfied;

use super::hub::Hub;
use super::state::HubPlacement;
use crate::finding::{Check, CheckDoc, Finding};
use crate::source::Span;

type Run = fn(&Hub) -> Vec<Finding>;

inventory::collect!(Check<Run>);

pub fn docs() -> Vec<&'static CheckDoc> {
    Check::<Run>::docs()
}

pub fn run(hub: &Hub) -> Vec<Finding> {
    Check::<Run>::all().flat_map(|check| (check.run)(hub)).collect()
}

/// The placements whose cycles ran to their end.
fn scheduled<'a>(hub: &'a Hub) -> impl Iterator<Item = &'a HubPlacement> {
    let has_clusters = hub.fleet().has_clusters();
    hub.placements.values().filter(move |placement| {
        has_clusters && placement.spec.errors.is_empty() && placement.cycle_error.is_none()
    })
}

/// The line on which a placement asks for its clusters, and what it asks there.
fn demand(placement: &HubPlacement) -> (Span, String) {
    let name = &placement.spec.meta.name.name;
    match placement.spec.number_of_clusters {
        Some(number) => (number.span, format!("{name} asks for {}", *number)),
        None => {
            (placement.spec.policy.kind.span, format!("{name} asks for every cluster that passes"))
        }
    }
}
