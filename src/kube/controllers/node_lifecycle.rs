//! The node lifecycle and taint eviction controllers, with default flags and every wait over.

use itertools::Itertools;

use crate::kube::model::UNREACHABLE;
use crate::kube::state::{ClassId, Cluster, NodeId, PodId, Removal};
use crate::meta::{Effect, Taint};

/// Gives or takes the `NoExecute` taint of each failed node, and deals with its pods.
pub fn sync(cluster: &mut Cluster) {
    let down = cluster.down_nodes().collect_vec();
    let zones = cluster.zones().clone();
    let stopped = zones.stopped_evictions(&down);
    let is_running = !cluster.is_control_plane_down();
    let no_execute = Taint::new(UNREACHABLE, Effect::NoExecute);
    for node in down {
        let conditions = &cluster.node(node).conditions;
        if !conditions.failed {
            continue;
        }
        let tainted = conditions.taints.contains(&no_execute);
        // The pods of a Node that is deleted go with it, whatever the node controller does.
        let is_deleted = cluster.pool_of(node).is_some_and(|pool| pool.spec.max.is_some())
            && !cluster.dead_node_stays(node);
        if tainted && stopped.everywhere && !is_deleted {
            cluster.mark_node(node, |it| it.taints.retain(|taint| *taint != no_execute));
        } else if !tainted && (is_deleted || !stopped.covers(node)) && is_running {
            let finished_pods_gone = cluster.has_finished_job_pods(node);
            cluster.mark_node(node, |conditions| {
                conditions.taints.push(no_execute.clone());
                conditions.finished_pods_gone |= finished_pods_gone;
            });
        }
        evict_for_taints(cluster, node);
    }
}

/// Evicts the pods that do not tolerate a `NoExecute` taint of the node for good. PDBs have no say.
/// On a dead node, the others stop running.
pub fn evict_for_taints(cluster: &mut Cluster, node: NodeId) {
    for id in cluster.node(node).pods.clone() {
        let (pod, state) = (cluster.pod(id), cluster.node(node));
        let (failed, is_daemon) = (state.conditions.failed, pod.is_daemon(cluster));
        let evicted = cluster.class_of(id).nodes.evicted_by(&state.conditions.taints);
        if failed && is_daemon {
            cluster.remove_pod(id, Removal::Lost);
        } else if evicted || pod.terminating {
            delete(cluster, id, if failed { Removal::Lost } else { Removal::Tainted });
        } else if failed || state.is_down() && !is_daemon && pod.is_given_unready() {
            cluster.strand(id, false);
        }
    }
}

/// Deletes a pod. On a dead node that nobody removes, no kubelet confirms that, so it stays Terminating.
pub fn delete(cluster: &mut Cluster, id: PodId, why: Removal) {
    let pod = cluster.pod(id);
    let node_stays = |node| cluster.node(node).is_down() && cluster.dead_node_stays(node);
    if pod.node().is_some_and(node_stays) && blocks_while_terminating(cluster, pod.class) {
        cluster.strand(id, true);
    } else {
        cluster.remove_pod(id, why);
    }
}

/// The node is back: its kubelet ends the Terminating pods, and the others run again.
pub fn restart_pods(cluster: &mut Cluster, node: NodeId) {
    for id in cluster.node(node).pods.clone() {
        match cluster.pod(id) {
            pod if pod.terminating => cluster.remove_pod(id, Removal::Deleted),
            pod if pod.node_down => cluster.restart(id),
            _ => {}
        }
    }
}

/// Whether such a pod keeps its replacement from running until it is gone: by its name, by its
/// disk, or by anti-affinity that reaches beyond its node.
fn blocks_while_terminating(cluster: &Cluster, id: ClassId) -> bool {
    let class = cluster.class(id);
    let repelling = cluster.pod_index().aimed_at(id).filter(|term| term.repels());
    let mut keys = class.anti_affinity.iter().map(|it| it.key).chain(repelling.map(|it| it.key));
    holds_name_or_disk(cluster, id)
        || !class.admitted_pod.daemon && keys.any(|key| !cluster.topology().key(key).unique)
}

/// Whether such a pod belongs to a StatefulSet, or has a disk that only one node or pod can use.
pub fn holds_name_or_disk(cluster: &Cluster, id: ClassId) -> bool {
    let class = cluster.class(id);
    let pod = &class.admitted_pod;
    !pod.daemon
        && (pod.workload.is_some_and(|id| cluster.workload(id).spec.is_stateful_set())
            || class.claims.iter().any(|claim| claim.one_node)
            || !class.sole_claims.is_empty())
}

/// Whether some pod may stay on a node that fails, even while the node controller evicts.
pub fn may_keep_pods(cluster: &Cluster) -> bool {
    let no_execute = [Taint::new(UNREACHABLE, Effect::NoExecute)];
    let some_node_stays = cluster.node_ids().any(|node| cluster.dead_node_stays(node));
    let mut pods = cluster.pod_ids().map(|id| cluster.pod(id));
    pods.any(|pod| {
        !pod.is_daemon(cluster)
            && (!cluster.class(pod.class).nodes.evicted_by(&no_execute)
                || some_node_stays && blocks_while_terminating(cluster, pod.class))
    })
}
