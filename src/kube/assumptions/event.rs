//! What the result of one event takes for granted.

use crate::finding::{KubeNote, Notes};
use crate::kube::controllers::node_lifecycle;
use crate::kube::state::{Change, Cluster, Place, Removal};

pub fn after_event(cluster: &Cluster, notes: &mut Notes) {
    for &(id, change) in cluster.journal() {
        let (pod, Change::Removed(why, place)) = (cluster.pod(id), change) else { continue };
        if why == Removal::Stranded || pod.is_daemon(cluster) {
            continue;
        }
        if let (Some(workload), Place::On(node)) = (pod.workload(), place)
            && cluster.node(node).is_down()
            && cluster.is_assumed_removed(node)
            && node_lifecycle::holds_name_or_disk(cluster, pod.class)
        {
            notes.about(KubeNote::DeadNodeRemoved, [cluster.workload(workload).name()]);
        }
        if pod.member.is_none() && why != Removal::Deleted {
            notes.about(KubeNote::GoneForGood, [cluster.pod_name(id)]);
            if why == Removal::Evicted && !cluster.class_of(id).admitted_pod.foreign_owner {
                notes.add(KubeNote::ForcedDrain);
            }
        }
    }
}
