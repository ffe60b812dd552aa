//! The eviction API, as a drain uses it.

use std::collections::BTreeMap;

use super::node_lifecycle;
use crate::kube::model::PodRequest;
use crate::kube::scheduler::{CycleState, PodInfo, ties};
use crate::kube::state::{Cluster, PdbId, PodId, Removal};
use crate::sim::Chooser;

enum Permission {
    Granted,
    /// It takes one of the disruptions that this PDB allows.
    Within(PdbId),
    Refused,
}

/// Evicts as many of the pods as may go right now.
pub fn evict(cluster: &mut Cluster, pods: &[PodId], chooser: &mut dyn Chooser) {
    let (machines, pods): (Vec<_>, Vec<_>) = pods.iter().partition(|&&pod| migrates(cluster, pod));
    let movable =
        machines.into_iter().filter(|&pod| has_second_node(cluster, pod)).collect::<Vec<_>>();
    if !movable.is_empty() {
        // One at a time, so that no other pod takes the node that was found.
        let first = ties::some(cluster, "migration", &movable, 1, chooser);
        return first
            .into_iter()
            .for_each(|pod| node_lifecycle::delete(cluster, pod, Removal::Evicted));
    }
    let mut going = Vec::new();
    let mut guarded: BTreeMap<PdbId, Vec<PodId>> = BTreeMap::new();
    for pod in pods {
        match permission(cluster, pod) {
            Permission::Granted => going.push(pod),
            Permission::Within(pdb) => guarded.entry(pdb).or_default().push(pod),
            Permission::Refused => {}
        }
    }
    for (pdb, pods) in guarded {
        let subject = cluster.pdb(pdb).spec.meta.name.to_string();
        let allowed = cluster.disruptions_allowed(pdb) as usize;
        going.extend(ties::some(cluster, &subject, &pods, allowed, chooser));
    }
    going.into_iter().for_each(|pod| node_lifecycle::delete(cluster, pod, Removal::Evicted));
}

/// Whether it is a virtual machine that its operator moves without stopping it.
pub fn migrates(cluster: &Cluster, pod: PodId) -> bool {
    let operated = cluster
        .pod(pod)
        .workload()
        .and_then(|id| cluster.objects().operated.get(cluster.workload(id).name()));
    operated.is_some_and(|it| it.migrates.is_some())
}

/// Whether another node can take a copy of the pod while it still runs.
fn has_second_node(cluster: &Cluster, pod: PodId) -> bool {
    let (pod, copy) =
        (cluster.pod(pod), CycleState::new(cluster, PodInfo::new(cluster.pod(pod).class)));
    !pod.terminating
        && cluster.node_ids().any(|node| Some(node) != pod.node() && copy.filter(node).is_ok())
}

pub fn is_allowed(cluster: &Cluster, pod: PodId) -> bool {
    match permission(cluster, pod) {
        Permission::Granted => true,
        Permission::Within(pdb) => cluster.disruptions_allowed(pdb) > 0,
        Permission::Refused => false,
    }
}

fn permission(cluster: &Cluster, id: PodId) -> Permission {
    let pod = cluster.pod(id);
    if pod.terminating || cluster.refusing(PodRequest::Evict, pod.class).is_some() {
        return Permission::Refused;
    }
    if !pod.ready && pod.input().is_some_and(|given| given.starting) {
        return Permission::Granted;
    }
    match cluster.pdbs_of(pod.class)[..] {
        [] => Permission::Granted,
        [pdb] if !pod.ready && cluster.lets_unready_pods_go(pdb) => Permission::Granted,
        [pdb] => Permission::Within(pdb),
        _ => Permission::Refused,
    }
}
