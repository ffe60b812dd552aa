//! The journal of an event, as actions to show.

use rustc_hash::FxHashMap;

use crate::kube::state::{Change, Cluster, Grounds, NodeId, Place, PodId, Removal};
use crate::sim::Action;

pub fn from_journal(cluster: &Cluster) -> Vec<Action> {
    let (mut actions, mut stranded) = (Vec::<Action>::new(), FxHashMap::default());
    for &(pod, change) in cluster.journal() {
        match (change, stranded.remove(&pod)) {
            // One that stops and comes back in one event has restarted.
            (Change::Bound(_, Grounds::Restarted), Some(at)) => {
                let stopped: &mut Action = &mut actions[at];
                (stopped.verb, stopped.to) = ("restart", stopped.from.clone());
                stopped.reason = "its node restarts".to_owned();
                continue;
            }
            (Change::Removed(Removal::Stranded, _), _) => drop(stranded.insert(pod, actions.len())),
            _ => {}
        }
        actions.extend(action(cluster, pod, change));
    }
    actions
}

fn action(cluster: &Cluster, id: PodId, change: Change) -> Option<Action> {
    let pod = cluster.pod(id);
    let name = |node: NodeId| cluster.node(node).name().to_string();
    let (verb, from, to, reason) = match change {
        // Of a pod that went on to be bound, the binding says all.
        Change::Created if pod.place != Place::Pending => return None,
        Change::Created if !cluster.class_of(id).spec().scheduling_gates.is_empty() => {
            ("wait", None, None, "it has scheduling gates".to_owned())
        }
        Change::Created if cluster.class_of(id).admitted_pod.admitted.refusal.is_some() => {
            return None;
        }
        Change::Created => ("wait", None, None, "no node can take it".to_owned()),
        Change::Bound(node, grounds) => ("bind", None, Some(name(node)), binding(grounds)),
        Change::AwaitsVolume(node) => (
            "bind",
            None,
            Some(name(node)),
            "it cannot start there while another node has its volume".to_owned(),
        ),
        Change::NominationCleared(node) => (
            "unnominate",
            Some(name(node)),
            None,
            "it cannot use the capacity that it held".to_owned(),
        ),
        Change::Removed(why, place) => {
            let host = if let Place::On(node) = place { Some(node) } else { None };
            let (verb, reason) = removal(cluster, id, host, why);
            (verb, host.map(name), None, reason)
        }
    };
    let workload = pod.workload().map(|workload| cluster.workload(workload).name().to_string());
    Some(Action { verb, id: cluster.pod_name(id).to_string(), workload, from, to, reason })
}

fn binding(grounds: Grounds) -> String {
    match grounds {
        Grounds::Best(1) => "the best node that fits".to_owned(),
        Grounds::Best(tied) => format!("one of {tied} equally good nodes"),
        Grounds::Pinned => "it belongs to this node".to_owned(),
        Grounds::Nominated => "it was nominated to this node".to_owned(),
        Grounds::Preempted => "it has preempted there".to_owned(),
        Grounds::VolumeFreed => "its volume is free now, so it starts".to_owned(),
        Grounds::Restarted => "it stayed on this node, which is back".to_owned(),
    }
}

fn removal(
    cluster: &Cluster,
    id: PodId,
    host: Option<NodeId>,
    why: Removal,
) -> (&'static str, String) {
    let (verb, reason) = match why {
        Removal::Lost if host.is_some_and(|node| cluster.node(node).exists()) => {
            ("lose", "its node failed")
        }
        Removal::Lost => ("lose", "its node was deleted"),
        Removal::Stranded => ("lose", "its node is down, and the pod stays there"),
        Removal::Tainted => ("evict", "it does not tolerate a NoExecute taint"),
        Removal::Evicted => ("evict", "its node is drained"),
        Removal::Replaced => ("delete", "a new revision replaces it"),
        Removal::Unwanted => ("delete", "its workload no longer wants it"),
        Removal::Deleted if cluster.pod(id).terminating => ("delete", "it was terminating"),
        Removal::Deleted => ("delete", "the event deletes it"),
        Removal::PreemptedBy(pod) => {
            return ("preempt", format!("to make room for {}", cluster.pod_name(pod)));
        }
    };
    (verb, reason.to_owned())
}
