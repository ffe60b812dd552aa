//! A controller that the input shows only through its pods. It is taken to restore each as it was.

use super::pods;
use crate::kube::state::{Cluster, Membership, WorkloadId};

pub fn sync(cluster: &mut Cluster, workload: WorkloadId) {
    let state = cluster.workload(workload);
    let revision = state.current.number;
    for &(slot, class) in state.restores.clone().iter() {
        if cluster.pods_in_slot(workload, slot).next().is_none() {
            pods::create(cluster, class, Membership { workload, revision, slot }, pods::Slot::Any);
        }
    }
}
