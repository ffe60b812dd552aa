//! Where the real scheduler, as a dump records it, disagrees with this one.

use rustc_hash::FxHashMap;

use super::{CycleState, PodInfo};
use crate::kube::state::{Cluster, PodId};

/// The pods that a dump shows as `Unschedulable`, though they fit on a node of the cluster as given.
pub fn unschedulable_for_unknown_cause(cluster: &Cluster) -> Vec<PodId> {
    let mut fits = FxHashMap::default();
    let is_unexplained = |&id: &PodId| {
        let pod = cluster.pod(id);
        pod.input().is_some_and(|given| given.unschedulable.is_some())
            && !pod.terminating
            && pod.nominated.is_none()
            && *fits.entry((pod.class, pod.pinned)).or_insert_with(|| {
                let cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, id));
                cluster.node_ids().any(|node| cycle_state.filter(node).is_ok())
            })
    };
    cluster.pending_pods().filter(is_unexplained).collect()
}
