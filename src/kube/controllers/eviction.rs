//! The eviction API, as a drain uses it.

use std::collections::BTreeMap;

use super::node_lifecycle;
use crate::kube::model::PodRequest;
use crate::kube::scheduler::ties;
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
    let mut going = Vec::new();
    let mut guarded: BTreeMap<PdbId, Vec<PodId>> = BTreeMap::new();
    for &pod in pods {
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
