//! What can happen to a cluster. Each event runs until the cluster settles, at a cost in proportion to what it touches.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::delivery;
use super::manager;
use super::status;
use crate::kube::model::{NOT_READY, Objects, PodRequest, UNREACHABLE, UNSCHEDULABLE};
use crate::kube::scheduler::ties;
use crate::kube::state::{Cluster, NodeConditions, NodeId, PdbId, PodId, Removal, WorkloadId};
use crate::meta::{Effect, ObjectName, Taint};
use crate::sim::Chooser;

/// The first settling: pods that are terminating go, those that are bound become ready, and workloads get their pods.
pub fn start(cluster: &mut Cluster, chooser: &mut dyn Chooser) {
    cluster.begin_event();
    for id in cluster.pod_ids().collect_vec() {
        let pod = cluster.pod(id);
        if pod.terminating {
            cluster.remove_pod(id, Removal::Deleted);
        } else if pod.is_running() && !pod.ready {
            cluster.update_pod(id, |pod| pod.ready = true);
        }
    }
    evict_for_taints(cluster);
    manager::settle(cluster, chooser);
}

/// The nodes are lost with all their pods, but stay in the cluster as unreachable.
pub fn fail(cluster: &mut Cluster, nodes: &[NodeId], chooser: &mut dyn Chooser) {
    cluster.begin_event();
    for &node in nodes {
        cluster.mark_node(node, |conditions| {
            conditions.failed = true;
            set_taints(conditions, UNREACHABLE, &[Effect::NoSchedule, Effect::NoExecute]);
        });
        cluster
            .node(node)
            .pods
            .clone()
            .into_iter()
            .for_each(|pod| cluster.remove_pod(pod, Removal::Lost));
    }
    manager::settle(cluster, chooser);
}

pub fn recover(cluster: &mut Cluster, nodes: &[NodeId], chooser: &mut dyn Chooser) {
    mark_nodes(cluster, nodes, |conditions| {
        conditions.failed = false;
        set_taints(conditions, UNREACHABLE, &[]);
        set_taints(conditions, NOT_READY, &[]);
    });
    manager::settle(cluster, chooser);
}

/// Cordons the nodes and evicts their pods as budgets allow. Gives the pods that it could not evict.
///
/// Like `kubectl drain` it lists the pods once, so a replacement that tolerates the cordon may come back.
pub fn drain(cluster: &mut Cluster, nodes: &[NodeId], chooser: &mut dyn Chooser) -> Vec<PodId> {
    mark_nodes(cluster, nodes, |conditions| {
        conditions.cordoned = true;
        set_taints(conditions, UNSCHEDULABLE, &[Effect::NoSchedule]);
    });
    let hosted = nodes.iter().flat_map(|&node| &cluster.node(node).pods).copied();
    let mut left = hosted.filter(|&pod| !cluster.pod(pod).is_daemon(cluster)).collect_vec();
    loop {
        let before = left.len();
        evict(cluster, &left, chooser);
        manager::settle(cluster, chooser);
        left.retain(|&pod| cluster.pod(pod).is_running());
        if left.is_empty() || left.len() == before {
            return left;
        }
    }
}

pub fn undrain(cluster: &mut Cluster, nodes: &[NodeId], chooser: &mut dyn Chooser) {
    mark_nodes(cluster, nodes, |conditions| {
        conditions.cordoned = false;
        set_taints(conditions, UNSCHEDULABLE, &[]);
    });
    manager::settle(cluster, chooser);
}

pub fn scale(cluster: &mut Cluster, id: WorkloadId, replicas: u32, chooser: &mut dyn Chooser) {
    cluster.begin_event();
    cluster.update_workload(id, |state| state.replicas = replicas);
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
    if !change.nodes.is_empty() {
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
    cluster.delete_objects(|other| {
        other == name
            || Some(other) == primary.as_ref()
            || namespace.is_some() && other.namespace.as_ref() == namespace
    });
    manager::settle(cluster, chooser);
}

fn mark_nodes(cluster: &mut Cluster, nodes: &[NodeId], change: impl Fn(&mut NodeConditions)) {
    cluster.begin_event();
    nodes.iter().for_each(|&node| cluster.mark_node(node, &change));
}

/// Evicts as many of the pods as their budgets allow right now. A pod under two budgets is never evicted.
fn evict(cluster: &mut Cluster, pods: &[PodId], chooser: &mut dyn Chooser) {
    let mut going = Vec::new();
    let mut guarded: BTreeMap<PdbId, Vec<PodId>> = BTreeMap::new();
    for &pod in pods {
        match cluster.pdbs_of(cluster.pod(pod).class)[..] {
            _ if cluster.refusing(PodRequest::Evict, cluster.pod(pod).class).is_some() => {}
            [] => going.push(pod),
            [pdb] => guarded.entry(pdb).or_default().push(pod),
            _ => {}
        }
    }
    for (pdb, pods) in guarded {
        let subject = cluster.pdb(pdb).spec.meta.name.to_string();
        going.extend(ties::some(
            cluster,
            &subject,
            &pods,
            cluster.disruptions_allowed(pdb) as usize,
            chooser,
        ));
    }
    going.into_iter().for_each(|pod| cluster.remove_pod(pod, Removal::Evicted));
}

/// Throws out the pods that do not tolerate, for good, a `NoExecute` taint of their node. Budgets have no say.
fn evict_for_taints(cluster: &mut Cluster) {
    let hosted = cluster
        .node_ids()
        .flat_map(|node| cluster.node(node).pods.iter().map(move |&pod| (node, pod)));
    let thrown = hosted.filter(|&(node, pod)| {
        cluster.class_of(pod).nodes.evicted_by(&cluster.node(node).conditions.taints)
    });
    thrown.collect_vec().into_iter().for_each(|(_, pod)| cluster.remove_pod(pod, Removal::Tainted));
}

/// Leaves the node with just these effects of the taint.
fn set_taints(conditions: &mut NodeConditions, key: &str, effects: &[Effect]) {
    conditions.taints.retain(|taint| &*taint.key != key);
    conditions.taints.extend(effects.iter().map(|&effect| Taint::new(key, effect)));
}
