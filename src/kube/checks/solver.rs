//! Asks the solver about pods that the scheduler leaves pending, within one allowance for a check.

use crate::kube::possible::{self, Possibility};
use crate::kube::scheduler::Subject;
use crate::kube::state::{Cluster, PodId};

const STEPS: u64 = 50_000;
/// A search costs as much as the cluster is large, so a check gets from 100 down to a handful.
const PODS_IN_ALL_SEARCHES: usize = 1_000_000;
const LEAST_COST: usize = 10_000;

pub struct Solver {
    searches_left: usize,
}

impl Solver {
    pub fn new(cluster: &Cluster) -> Self {
        let cost = (cluster.pod_ids().count() + cluster.node_slots()).max(LEAST_COST);
        Self { searches_left: (PODS_IN_ALL_SEARCHES / cost).max(1) }
    }

    pub fn ask(&mut self, cluster: &Cluster, pod: PodId) -> Possibility {
        let Some(left) = self.searches_left.checked_sub(1) else { return Possibility::Unknown };
        self.searches_left = left;
        possible::of(cluster, Subject::of(cluster, pod), STEPS)
    }
}
