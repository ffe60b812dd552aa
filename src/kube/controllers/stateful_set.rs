//! The StatefulSet controller: one pod for each ordinal, replaced from the highest down.

use itertools::Itertools;

use super::node_lifecycle;
use super::pods;
use super::pods::Slot;
use crate::kube::model::StatefulSet;
use crate::kube::state::{Cluster, PodId, Removal, WorkloadId};

pub fn sync(cluster: &mut Cluster, id: WorkloadId, set: &StatefulSet) {
    let wanted = set.first_ordinal..set.first_ordinal + cluster.workload(id).replicas;
    let ordinal =
        |cluster: &Cluster, pod: PodId| cluster.pod(pod).member.map_or(0, |member| member.slot);
    let heads = cluster.headcount(id);
    // Where the pods are an unbroken run from the first ordinal and all but the last run, those need no look.
    let ends = cluster.pods_of(id).next().zip(cluster.pods_of(id).next_back());
    let unbroken = ends.is_some_and(|(first, last)| {
        ordinal(cluster, first) == wanted.start
            && ordinal(cluster, last) - wanted.start + 1 == heads.total()
            && heads.total() - heads.ready == u32::from(!cluster.pod(last).is_ready())
    });
    for next in wanted.start + if unbroken { heads.ready } else { 0 }..wanted.end {
        let existing = cluster.pods_in_slot(id, next).next();
        if existing.is_none() {
            create(cluster, id, set, next);
        }
        if !set.parallel && !existing.is_some_and(|pod| cluster.pod(pod).is_ready()) {
            return;
        }
    }
    let is_surplus = |pod: &PodId| !wanted.contains(&ordinal(cluster, *pod));
    if cluster.headcount(id).total() > wanted.end - wanted.start {
        let surplus = cluster.pods_of(id).rev().filter(is_surplus).collect_vec();
        return surplus.into_iter().for_each(|pod| delete(cluster, pod, Removal::Unwanted));
    }
    if set.on_delete.is_none() && !cluster.workload(id).old.is_empty() {
        update(cluster, id, set);
    }
}

/// The lowest ordinal that an update reaches.
fn partition(set: &StatefulSet) -> u32 {
    set.first_ordinal + set.partition.map_or(0, |partition| partition.value)
}

fn create(cluster: &mut Cluster, id: WorkloadId, set: &StatefulSet, ordinal: u32) {
    let state = cluster.workload(id);
    let revision =
        state.old.first().filter(|_| ordinal < partition(set)).unwrap_or(&state.current).clone();
    pods::create_pod(cluster, id, &revision, Slot::Ordinal(ordinal));
}

/// Deletes the highest old pod, once all above it run.
fn update(cluster: &mut Cluster, id: WorkloadId, set: &StatefulSet) {
    let current = cluster.workload(id).current.number;
    let members = cluster.pods_of(id).rev().filter_map(|pod| Some((pod, cluster.pod(pod).member?)));
    let next = members
        .take_while(|(_, member)| member.slot >= partition(set))
        .find(|&(pod, member)| member.revision != current || !cluster.pod(pod).is_ready());
    match next {
        Some((pod, member)) if member.revision != current => {
            let operated = cluster.objects().operated.get(cluster.workload(id).name());
            if !operated.is_some_and(|it| it.rolls_by_eviction)
                || super::eviction::is_allowed(cluster, pod)
            {
                delete(cluster, pod, Removal::Replaced);
            }
        }
        Some(_) => {}
        None => pods::prune_revisions(cluster, id),
    }
}

fn delete(cluster: &mut Cluster, pod: PodId, why: Removal) {
    if !cluster.pod(pod).terminating {
        node_lifecycle::delete(cluster, pod, why);
    }
}
