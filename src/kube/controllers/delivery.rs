//! What a rollout means for each workload, and the slow controllers that act once the others rest.

use super::{argo, flagger};

use crate::kube::state::{Cluster, Progress, WorkloadId};
use crate::meta::ObjectName;

/// All that can be rolled out, under the name that an event takes. A Canary counts once, and a
/// Deployment that a `workloadRef` names counts as the Rollout unless it has pods of its own.
pub fn rollout_subjects(cluster: &Cluster) -> Vec<(ObjectName, WorkloadId)> {
    let subject = |id| {
        let state = cluster.workload(id);
        let name = match cluster.pair(id) {
            Some(pair) if pair.primary == id => return None,
            Some(pair) => pair.release.canary.meta.name.clone(),
            None if state.replicas == 0 && !argo::referrers(cluster, id).is_empty() => return None,
            None => state.name().clone(),
        };
        state.spec.rolls_by_itself().then_some((name, id))
    };
    cluster.workload_ids().filter_map(subject).collect()
}

/// Whether its rollout is its own controller's doing, and touches no other workload.
pub fn rolls_plainly(cluster: &Cluster, id: WorkloadId) -> bool {
    cluster.workload(id).spec.argo().is_none()
        && cluster.pair(id).is_none()
        && argo::referrers(cluster, id).is_empty()
}

/// The workloads that get a new template when this one is rolled out.
pub fn rolled_with(cluster: &Cluster, id: WorkloadId) -> Vec<WorkloadId> {
    let lead = release_lead(cluster, id);
    [lead].into_iter().chain(argo::referrers(cluster, lead)).collect()
}

/// The target, for either workload of a Canary.
pub fn release_lead(cluster: &Cluster, id: WorkloadId) -> WorkloadId {
    cluster.pair(id).map_or(id, |pair| pair.target)
}

/// Has Flagger or Argo look at this workload once the cluster is at rest.
pub(super) fn watch(cluster: &mut Cluster, id: WorkloadId) {
    match cluster.workload(id).progress {
        Progress::Plain => {}
        Progress::Argo(update) if !update.taking_over && !cluster.workload(id).dormant => {}
        _ => drop(cluster.work_queue.releases.insert(id)),
    }
}

/// Retries what admission refused, or else moves releases on. False if there is nothing to do.
pub(super) fn resume(cluster: &mut Cluster) -> bool {
    if !cluster.work_queue.refused.is_empty() {
        for (id, class) in std::mem::take(&mut cluster.work_queue.refused) {
            if !cluster.admits(class) {
                cluster.work_queue.refused.insert((id, class));
            } else {
                cluster.work_queue.workloads.insert(id);
            }
        }
        if !cluster.work_queue.workloads.is_empty() {
            return true;
        }
    }
    for id in std::mem::take(&mut cluster.work_queue.releases) {
        if let Progress::Argo(update) = cluster.workload(id).progress {
            if update.taking_over || cluster.workload(id).dormant {
                argo::take_over(cluster, id);
            }
        } else if let Some(pair) = cluster.pair(id) {
            // What it has just changed must settle before it looks again.
            if ![pair.target, pair.primary]
                .iter()
                .any(|id| cluster.work_queue.workloads.contains(id))
            {
                flagger::advance(cluster, &pair);
            }
        }
    }
    !cluster.work_queue.workloads.is_empty()
}
