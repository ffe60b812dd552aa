//! What every check gets: the cluster as given, and once it has settled.

use std::sync::Arc;

use crate::kube::model::Objects;
use crate::kube::state::Cluster;
use crate::sim::Seeded;

/// The ids of nodes, workloads, budgets and the input's pods mean the same in both clusters.
pub struct Context {
    pub objects: Arc<Objects>,
    /// Workloads have only the pods that the input lists.
    pub given: Cluster,
    /// As `simulate` leaves it with no events. Without nodes, every new pod is pending.
    pub settled: Cluster,
}

impl Context {
    pub fn new(given: Cluster) -> Self {
        let mut settled = given.clone();
        settled.start(&mut Seeded::default());
        Self { objects: given.objects().clone(), given, settled }
    }

    pub fn has_nodes(&self) -> bool {
        !self.objects.nodes.is_empty()
    }
}
