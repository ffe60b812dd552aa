//! What can happen to a cluster. Each event runs until the cluster settles, at a cost in proportion to what it touches.

use itertools::Itertools;

use super::delivery;
use super::flagger;
use super::manager;
use super::status;
use super::{eviction, node_lifecycle, pool_size};
use crate::kube::model::{NOT_READY, Objects, UNREACHABLE, UNSCHEDULABLE};
use crate::kube::scheduler::unschedulable_for_unknown_cause;
use crate::kube::state::{Cluster, NodeConditions, NodeId, PodId, PodState, Removal, WorkloadId};
use crate::meta::{Effect, ObjectName, Taint, Text};
use crate::sim::Chooser;

/// The first settling: Terminating pods go, bound ones become ready unless the input says that they
/// are not, and workloads get their pods.
pub fn start(cluster: &mut Cluster, chooser: &mut dyn Chooser) {
    for id in unschedulable_for_unknown_cause(cluster) {
        cluster.update_pod(id, |pod| pod.held = true);
    }
    cluster.begin_event();
    for id in cluster.pod_ids().collect_vec() {
        let pod = cluster.pod(id);
        if pod.terminating {
            node_lifecycle::delete(cluster, id, Removal::Deleted);
        } else if pod.is_running() && !pod.ready && !pod.is_given_unready() {
            cluster.update_pod(id, |pod| pod.ready = true);
        }
    }
    evict_for_taints(cluster);
    manager::settle(cluster, chooser);
}

/// The nodes die, and stay in the cluster as unreachable. The node controller evicts their pods.
pub fn fail(cluster: &mut Cluster, nodes: &[NodeId], chooser: &mut dyn Chooser) {
    cluster.begin_event();
    power_off(cluster, nodes);
    manager::settle(cluster, chooser);
}

pub fn recover(cluster: &mut Cluster, nodes: &[NodeId], chooser: &mut dyn Chooser) {
    cluster.begin_event();
    power_on(cluster, nodes);
    manager::settle(cluster, chooser);
}

/// One moment of an event that has begun. The pods of the `restarted` nodes stop as the `failed`
/// ones die, and run again before the controllers notice.
pub fn change_machines(
    cluster: &mut Cluster,
    [restarted, failed, recovered]: [&[NodeId]; 3],
    chooser: &mut dyn Chooser,
) {
    let hosted = restarted.iter().flat_map(|&node| &cluster.node(node).pods).copied();
    // A DaemonSet's pod is no loss while its own node is away.
    let is_judged =
        |pod: &PodState| pod.is_running() && !(pod.member.is_some() && pod.is_daemon(cluster));
    let stopped = hosted.filter(|&pod| is_judged(cluster.pod(pod))).collect_vec();
    stopped.iter().for_each(|&pod| cluster.strand(pod, false));
    power_off(cluster, failed);
    stopped.iter().for_each(|&pod| cluster.restart(pod));
    if !recovered.is_empty() {
        power_on(cluster, recovered);
    }
    manager::settle(cluster, chooser);
}

fn power_off(cluster: &mut Cluster, nodes: &[NodeId]) {
    let unreachable = Taint::new(UNREACHABLE, Effect::NoSchedule);
    for &node in nodes {
        cluster.mark_node(node, |conditions| {
            conditions.failed = true;
            if !conditions.taints.contains(&unreachable) {
                conditions.taints.push(unreachable.clone());
            }
        });
    }
    node_lifecycle::sync(cluster);
}

fn power_on(cluster: &mut Cluster, nodes: &[NodeId]) {
    for &node in nodes {
        cluster.mark_node(node, |conditions| {
            conditions.failed = false;
            set_taints(conditions, UNREACHABLE, &[]);
            set_taints(conditions, NOT_READY, &[]);
        });
    }
    let labels = nodes.iter().map(|&node| cluster.node(node).spec.labels.clone()).collect_vec();
    cluster.update_outages(|all| all.retain(|it| !labels.iter().any(|back| it.matches(back))));
    nodes.iter().for_each(|&node| node_lifecycle::restart_pods(cluster, node));
    cluster.restart_control_plane(nodes);
    node_lifecycle::sync(cluster);
}

/// Cordons the nodes and evicts their pods as PDBs allow. Gives the pods that are still there.
///
/// Like `kubectl drain` it lists the pods once, so a replacement that tolerates the cordon may come back.
pub fn drain(cluster: &mut Cluster, nodes: &[NodeId], chooser: &mut dyn Chooser) -> Vec<PodId> {
    mark_nodes(cluster, nodes, |conditions| {
        conditions.cordoned = true;
        set_taints(conditions, UNSCHEDULABLE, &[Effect::NoSchedule]);
    });
    for &node in nodes {
        if cluster.has_finished_job_pods(node) {
            cluster.mark_node(node, |conditions| conditions.finished_pods_gone = true);
        }
    }
    let mut left = drainable_pods(cluster, nodes);
    loop {
        let before = left.len();
        eviction::evict(cluster, &left, chooser);
        manager::settle(cluster, chooser);
        left.retain(|&pod| cluster.pod(pod).is_bound() && !cluster.pod(pod).terminating);
        if left.is_empty() || left.len() == before {
            return drainable_pods(cluster, nodes);
        }
    }
}

/// The pods on these nodes that a drain must move: all but those of DaemonSets, and static ones.
pub fn drainable_pods(cluster: &Cluster, nodes: &[NodeId]) -> Vec<PodId> {
    let hosted = nodes.iter().flat_map(|&node| &cluster.node(node).pods).copied();
    hosted.filter(|&pod| !cluster.pod(pod).is_daemon(cluster)).collect()
}

pub fn undrain(cluster: &mut Cluster, nodes: &[NodeId], chooser: &mut dyn Chooser) {
    mark_nodes(cluster, nodes, |conditions| {
        conditions.cordoned = false;
        set_taints(conditions, UNSCHEDULABLE, &[]);
    });
    manager::settle(cluster, chooser);
}

/// An autoscaler brings `replicas` back into its range.
pub fn scale(cluster: &mut Cluster, id: WorkloadId, replicas: u32, chooser: &mut dyn Chooser) {
    cluster.begin_event();
    let replicas = cluster.objects().autoscaled(&cluster.workload(id).spec, replicas);
    cluster.update_workload(id, |state| state.replicas = replicas);
    manager::settle(cluster, chooser);
}

pub fn scale_pool(cluster: &mut Cluster, pool: &Text, nodes: usize, chooser: &mut dyn Chooser) {
    cluster.begin_event();
    pool_size::resize(cluster, pool, nodes);
    node_lifecycle::sync(cluster);
    manager::settle(cluster, chooser);
}

/// Starts a new revision of the same template. True if every pod is replaced and runs.
pub fn rollout(cluster: &mut Cluster, id: WorkloadId, chooser: &mut dyn Chooser) -> bool {
    cluster.begin_event();
    let rolled = delivery::rolled_with(cluster, id);
    for &id in &rolled {
        cluster.update_workload(id, |state| state.start_revision(state.spec.template.clone()));
    }
    manager::settle(cluster, chooser);
    rolled.into_iter().all(|id| status::is_rolled_out(cluster, id))
}

pub fn apply(cluster: &mut Cluster, change: &Objects, chooser: &mut dyn Chooser) {
    cluster.begin_event();
    cluster.apply_objects(change);
    for pool in change.pools.iter() {
        // An autoscaler keeps the nodes that it has added.
        let kept = pool_size::nodes_of(cluster, &pool.name).len() * usize::from(pool.can_grow());
        if let Some(count) = pool.count {
            pool_size::resize(cluster, &pool.name, kept.max(count.value as usize));
        }
    }
    if !(change.nodes.is_empty() && change.pools.is_empty()) {
        node_lifecycle::sync(cluster);
        evict_for_taints(cluster);
    }
    manager::settle(cluster, chooser);
}

/// Deletes an object with what it owns; a namespace with all that is in it.
pub fn delete(cluster: &mut Cluster, name: &ObjectName, chooser: &mut dyn Chooser) {
    cluster.begin_event();
    let namespace = (&*name.kind == "namespace").then_some(&name.name);
    let release =
        cluster.objects().all_releases().find(|release| release.canary.meta.name == *name);
    let primary = release.map(|release| release.primary.clone());
    if let Some(release) = release.filter(|release| release.canary.reverts).cloned() {
        flagger::revert(cluster, &release);
    }
    if cluster.objects().pools.get(name).is_some() {
        pool_size::resize(cluster, &name.name, 0);
    }
    cluster.delete_objects(|other| {
        other == name
            || Some(other) == primary.as_ref()
            || namespace.is_some() && other.namespace.as_ref() == namespace
    });
    node_lifecycle::sync(cluster);
    manager::settle(cluster, chooser);
}

fn mark_nodes(cluster: &mut Cluster, nodes: &[NodeId], change: impl Fn(&mut NodeConditions)) {
    cluster.begin_event();
    nodes.iter().for_each(|&node| cluster.mark_node(node, &change));
}

fn evict_for_taints(cluster: &mut Cluster) {
    for node in cluster.node_ids().collect_vec() {
        node_lifecycle::evict_for_taints(cluster, node);
    }
}

/// Leaves the node with just these effects of the taint.
fn set_taints(conditions: &mut NodeConditions, key: &str, effects: &[Effect]) {
    conditions.taints.retain(|taint| &*taint.key != key);
    conditions.taints.extend(effects.iter().map(|&effect| Taint::new(key, effect)));
}
