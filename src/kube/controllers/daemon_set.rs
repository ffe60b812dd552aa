//! The DaemonSet controller: one pod on each node that suits it.

use itertools::Itertools;

use super::pods;
use super::pods::Slot;
use super::status::{desired, may_stay, should_run};
use crate::kube::model::{Controller, Rolling, Strategy};
use crate::kube::scheduler::ties;
use crate::kube::state::{Class, Cluster, NodeId, PodId, Removal, WorkloadId};
use crate::sim::Chooser;

pub fn sync(cluster: &mut Cluster, id: WorkloadId, strategy: &Strategy, chooser: &mut dyn Chooser) {
    let class = cluster.class(cluster.current_class(id)).clone();
    for node in cluster.node_ids().collect_vec() {
        reconcile(cluster, id, &class, node);
    }
    update(cluster, id, strategy, chooser);
}

/// Looks at one node. An update goes on once no other node waits for a look.
pub fn sync_node(cluster: &mut Cluster, id: WorkloadId, node: NodeId, chooser: &mut dyn Chooser) {
    if cluster.workload(id).deleted {
        return;
    }
    reconcile(cluster, id, &cluster.class(cluster.current_class(id)).clone(), node);
    let is_last = cluster.work_queue.daemon_nodes.first().is_none_or(|&(next, _)| next != id)
        && !cluster.work_queue.workloads.contains(&id);
    if is_last && let Controller::DaemonSet { strategy } = &cluster.workload(id).spec.controller {
        update(cluster, id, &strategy.value.clone(), chooser);
    }
}

fn update(cluster: &mut Cluster, id: WorkloadId, strategy: &Strategy, chooser: &mut dyn Chooser) {
    if let Strategy::Rolling(rolling) = strategy
        && !cluster.workload(id).old.is_empty()
    {
        roll(cluster, id, rolling, chooser);
    }
    pods::prune_revisions(cluster, id);
}

fn pods_for(cluster: &Cluster, id: WorkloadId, node: NodeId) -> impl Iterator<Item = PodId> {
    cluster.pods_in_slot(id, node.index() as u32)
}

fn reconcile(cluster: &mut Cluster, id: WorkloadId, class: &Class, node: NodeId) {
    if !may_stay(cluster, class, node) {
        pods_for(cluster, id, node)
            .collect_vec()
            .into_iter()
            .for_each(|pod| cluster.remove_pod(pod, Removal::Unwanted));
    } else if pods_for(cluster, id, node).next().is_none() && should_run(cluster, class, node) {
        create(cluster, id, node);
    }
}

fn create(cluster: &mut Cluster, id: WorkloadId, node: NodeId) {
    pods::create_pod(cluster, id, &cluster.workload(id).current.clone(), Slot::Node(node));
}

/// In order, the nodes that may have anything else than one ready pod, or none by right.
fn worth_a_look(cluster: &Cluster, id: WorkloadId) -> Vec<NodeId> {
    let work = &cluster.work_queue;
    if work.refused.iter().any(|&(refused, _)| refused == id) {
        return (0..cluster.node_slots()).map(NodeId::at).collect();
    }
    let queued = work.daemon_nodes.range((id, NodeId::at(0))..).take_while(|it| it.0 == id);
    cluster.daemon_nodes(id).in_motion().merge(queued.map(|it| it.1)).dedup().collect()
}

/// Replaces old pods: those that do not run at once, the others as the limits allow.
fn roll(cluster: &mut Cluster, id: WorkloadId, rolling: &Rolling, chooser: &mut dyn Chooser) {
    let limits =
        rolling.daemon_set_limits(if rolling.is_relative() { desired(cluster, id) } else { 0 });
    let surges = limits.surge > 0;
    let (mut superseded, mut due, mut under_way) = (Vec::new(), Vec::new(), 0);
    let mut waiting = cluster.daemon_nodes(id).outdated(cluster.workload(id).current.number);
    let runs = |pod: PodId| cluster.pod(pod).is_ready();

    let class = cluster.class(cluster.current_class(id));
    for node in worth_a_look(cluster, id) {
        let (mut old, mut new) = (None, None);
        for pod in pods_for(cluster, id, node) {
            (if cluster.is_outdated(pod) { &mut old } else { &mut new }).get_or_insert(pod);
        }
        match (old, new) {
            (Some(old), Some(new)) if runs(new) || !runs(old) || !surges => superseded.push(old),
            (Some(_), Some(_)) => under_way += 1,
            (Some(old), None) if runs(old) => waiting.grow_and_insert(node.index()),
            (Some(old), None) => {
                due.push(old);
                under_way += u32::from(!surges);
            }
            (None, Some(new)) => under_way += u32::from(!surges && !runs(new)),
            // A webhook has turned the node's new pod away.
            (None, None) => under_way += u32::from(!surges && should_run(cluster, class, node)),
        }
    }
    let allowed = if surges { limits.surge } else { limits.unavailable }.saturating_sub(under_way);
    if allowed > 0 {
        let name = cluster.workload(id).name().to_string();
        let old_pod = |node| pods_for(cluster, id, node).find(|&pod| cluster.is_outdated(pod));
        due.extend(ties::some_by_node(cluster, &name, waiting, old_pod, allowed as usize, chooser));
    }
    superseded.into_iter().for_each(|old| cluster.remove_pod(old, Removal::Replaced));
    for old in due {
        match cluster.pod(old).pinned {
            Some(node) if surges => create(cluster, id, node),
            _ => cluster.remove_pod(old, Removal::Replaced),
        }
    }
}
