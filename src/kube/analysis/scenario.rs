//! The scenarios of one event, for callers that have ids and not names.

use crate::kube::state::{Cluster, NodeId, WorkloadId};
use crate::sim::{Event, NodeSelection, Scenario};

pub fn failure(cluster: &Cluster, nodes: &[NodeId]) -> Scenario {
    Scenario::from_iter([Event::Fail(named(cluster, nodes))])
}

pub fn drain(cluster: &Cluster, node: NodeId) -> Scenario {
    Scenario::from_iter([Event::Drain(named(cluster, &[node]))])
}

pub fn rollout(cluster: &Cluster, id: WorkloadId) -> Scenario {
    Scenario::from_iter([Event::Rollout(cluster.workload(id).name().to_string())])
}

fn named(cluster: &Cluster, nodes: &[NodeId]) -> NodeSelection {
    NodeSelection::Named(nodes.iter().map(|&node| cluster.node(node).name().to_string()).collect())
}
