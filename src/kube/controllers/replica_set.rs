//! The ReplicaSet controller: makes or deletes pods until there are as many as wanted.

use std::cmp::Reverse;

use itertools::Itertools;

use super::operator;
use super::pods;
use super::pods::Slot;
use crate::kube::scheduler::ties;
use crate::kube::state::{Cluster, PodId, Removal, Revision, WorkloadId};
use crate::sim::Chooser;

/// For a ReplicaSet on its own, which keeps its pods when its template changes.
pub fn sync(cluster: &mut Cluster, id: WorkloadId, chooser: &mut dyn Chooser) {
    let state = cluster.workload(id);
    if !state.restores.is_empty() {
        return operator::sync(cluster, id);
    }
    let (wanted, existing, current) =
        (state.replicas, cluster.headcount(id).total(), state.current.clone());
    (existing..wanted).for_each(|_| pods::create_pod(cluster, id, &current, Slot::Any));
    shrink(cluster, id, None, existing.saturating_sub(wanted), chooser);
}

/// For each ReplicaSet of a workload that sizes its revisions.
pub fn sync_revisions(cluster: &mut Cluster, id: WorkloadId, chooser: &mut dyn Chooser) {
    for revision in cluster.workload(id).revisions().cloned().collect_vec() {
        let existing = cluster.revision_headcount(id, &revision).total();
        (existing..revision.size).for_each(|_| pods::create_pod(cluster, id, &revision, Slot::Any));
        shrink(cluster, id, Some(&revision), existing.saturating_sub(revision.size), chooser);
    }
    pods::prune_revisions(cluster, id);
}

/// Pending pods go first, then unready ones, then those with a lower deletion cost, then those that share a node with more of the Deployment.
fn shrink(
    cluster: &mut Cluster,
    id: WorkloadId,
    revision: Option<&Revision>,
    surplus: u32,
    chooser: &mut dyn Chooser,
) {
    if surplus == 0 {
        return;
    }
    let mut pods_on = rustc_hash::FxHashMap::<_, u32>::default();
    let hosts = cluster
        .pods_of(id)
        .filter(|_| revision.is_some())
        .filter_map(|pod| cluster.pod(pod).node());
    hosts.for_each(|node| *pods_on.entry(node).or_default() += 1);
    let rank = |pod: PodId| {
        let pod = cluster.pod(pod);
        let is_starting = !pod.ready && pod.input().is_some_and(|given| given.starting);
        let colocated = pod.node().and_then(|node| pods_on.get(&node).copied());
        (
            (pod.is_bound(), !is_starting, pod.is_ready()),
            pod.input().map_or(0, |given| given.deletion_cost),
            Reverse(colocated),
        )
    };
    let in_set = |&pod: &PodId| {
        revision.is_none_or(|set| {
            cluster.pod(pod).member.is_some_and(|member| member.revision == set.number)
        })
    };
    let ranked =
        cluster.pods_of(id).filter(in_set).map(|pod| (rank(pod), pod)).sorted().collect_vec();
    let (subject, mut to_delete) = (cluster.workload(id).name().to_string(), Vec::new());
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let left = surplus as usize - to_delete.len();
        if left > 0 {
            to_delete.extend(ties::some(
                cluster,
                &subject,
                &tied.iter().map(|&(_, pod)| pod).collect_vec(),
                left,
                chooser,
            ));
        }
    }
    let is_old = revision.is_some_and(|set| set.number != cluster.workload(id).current.number);
    to_delete.into_iter().for_each(|pod| {
        cluster.remove_pod(pod, if is_old { Removal::Replaced } else { Removal::Unwanted })
    });
}
