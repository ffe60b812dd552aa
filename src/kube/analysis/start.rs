//! The state that every scenario starts from.

use crate::kube::controllers::events;
use crate::kube::state::{Cluster, WorkloadId};
use crate::sim::Seeded;

/// Schedules the input as `simulate` does.
pub fn settle(cluster: &mut Cluster) {
    events::start(cluster, &mut Seeded::default());
}

pub fn scale(cluster: &mut Cluster, id: WorkloadId, replicas: u32) {
    events::scale(cluster, id, replicas, &mut Seeded::default());
}
