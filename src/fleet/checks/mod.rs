//! The KubeFleet checks. Each sees the hub once it has settled, or as given if it has no cluster.

mod budget_selects_nothing;
mod drain_blocked;
mod misplaced_field;
mod namespace_not_on_cluster;
mod placement_selects_nothing;
mod placement_unsatisfied;
mod rollout_deadlock;

use super::hub::Hub;
use super::state::HubPlacement;
use crate::edit::Target;
use crate::finding::{Check, CheckDoc, Finding};
use crate::meta::Metadata;
use crate::source::Span;

/// Two member clusters, for the examples.
const CLUSTERS: (&str, &str) = (
    "clusters.yaml",
    "\
apiVersion: cluster.kubernetes-fleet.io/v1beta1
kind: MemberCluster
metadata: {name: east, labels: {env: prod}}
---
apiVersion: cluster.kubernetes-fleet.io/v1beta1
kind: MemberCluster
metadata: {name: west, labels: {env: prod}}
",
);

/// An example of the placement `shop` on [`CLUSTERS`], with further lines of its spec.
macro_rules! example {
    ($($rest:expr),+) => {
        $crate::finding::Example {
            flags: "",
            files: &[super::CLUSTERS, ("placement.yaml", concat!("\
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: ClusterResourcePlacement
metadata: {name: shop}
spec:
  resourceSelectors: [{group: \"\", version: v1, kind: Namespace, name: shop}]
", $($rest),+))],
        }
    };
}
use example;

/// Lines for [`example`]: the placement takes both clusters, and has a disruption budget.
macro_rules! with_budget {
    ($name:literal, $spec:literal) => {
        super::example!(
            "  policy: {placementType: PickN, numberOfClusters: 2}
---
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: ClusterResourcePlacementDisruptionBudget
metadata: {name: ",
            $name,
            "}
spec: ",
            $spec,
            "\n"
        )
    };
}
use with_budget;

type Run = fn(&Hub) -> Vec<Finding>;

inventory::collect!(Check<Run>);

pub fn docs() -> Vec<&'static CheckDoc> {
    Check::<Run>::docs()
}

pub fn run(hub: &Hub) -> Vec<Finding> {
    Check::<Run>::in_turn().flat_map(|check| (check.run)(hub)).collect()
}

fn target(meta: &Metadata) -> Target {
    Target::object(&meta.name, meta.span)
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
