//! What can happen to a cluster. Each event runs until the cluster settles, at a cost in proportion to what it touches.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::model::{NOT_READY, Objects, PodRequest, UNREACHABLE, UNSCHEDULABLE};
use super::state::{Cluster, NodeConditions, NodeId, PdbId, PodId, Removal, WorkloadId};
use super::ties;
use crate::meta::{Effect, ObjectName, Taint};
use crate::sim::Chooser;

impl Cluster {
    /// The first settling: pods that are terminating go, those that are bound become ready, and workloads get their pods.
    pub fn start(&mut self, chooser: &mut dyn Chooser) {
        self.begin_event();
        for id in self.pod_ids().collect_vec() {
            let pod = self.pod(id);
            if pod.terminating {
                self.remove_pod(id, Removal::Deleted);
            } else if pod.is_running() && !pod.ready {
                self.update_pod(id, |pod| pod.ready = true);
            }
        }
        self.evict_for_taints();
        self.settle(chooser);
    }

    /// The nodes are lost with all their pods, but stay in the cluster as unreachable.
    pub fn fail(&mut self, nodes: &[NodeId], chooser: &mut dyn Chooser) {
        self.begin_event();
        for &node in nodes {
            self.mark_node(node, |conditions| {
                conditions.failed = true;
                set_taints(conditions, UNREACHABLE, &[Effect::NoSchedule, Effect::NoExecute]);
            });
            self.node(node)
                .pods
                .clone()
                .into_iter()
                .for_each(|pod| self.remove_pod(pod, Removal::Lost));
        }
        self.settle(chooser);
    }

    pub fn recover(&mut self, nodes: &[NodeId], chooser: &mut dyn Chooser) {
        self.mark_nodes(nodes, |conditions| {
            conditions.failed = false;
            set_taints(conditions, UNREACHABLE, &[]);
            set_taints(conditions, NOT_READY, &[]);
        });
        self.settle(chooser);
    }

    /// Cordons the nodes and evicts their pods as budgets allow. Gives the pods that it could not evict.
    ///
    /// Like `kubectl drain` it lists the pods once, so a replacement that tolerates the cordon may come back.
    pub fn drain(&mut self, nodes: &[NodeId], chooser: &mut dyn Chooser) -> Vec<PodId> {
        self.mark_nodes(nodes, |conditions| {
            conditions.cordoned = true;
            set_taints(conditions, UNSCHEDULABLE, &[Effect::NoSchedule]);
        });
        let hosted = nodes.iter().flat_map(|&node| &self.node(node).pods).copied();
        let mut left = hosted.filter(|&pod| !self.pod(pod).is_daemon(self)).collect_vec();
        loop {
            let before = left.len();
            self.evict(&left, chooser);
            self.settle(chooser);
            left.retain(|&pod| self.pod(pod).is_running());
            if left.is_empty() || left.len() == before {
                return left;
            }
        }
    }

    pub fn undrain(&mut self, nodes: &[NodeId], chooser: &mut dyn Chooser) {
        self.mark_nodes(nodes, |conditions| {
            conditions.cordoned = false;
            set_taints(conditions, UNSCHEDULABLE, &[]);
        });
        self.settle(chooser);
    }

    pub fn scale(&mut self, id: WorkloadId, replicas: u32, chooser: &mut dyn Chooser) {
        self.begin_event();
        self.update_workload(id, |state| state.replicas = replicas);
        self.settle(chooser);
    }

    /// Starts a new revision of the same template. True if every pod is replaced and runs.
    pub fn rollout(&mut self, id: WorkloadId, chooser: &mut dyn Chooser) -> bool {
        self.begin_event();
        let rolled = self.rolled_with(id);
        for &id in &rolled {
            self.update_workload(id, |state| state.start_revision(state.spec.template.clone()));
        }
        self.settle(chooser);
        rolled.into_iter().all(|id| self.is_rolled_out(id))
    }

    pub fn apply(&mut self, change: &Objects, chooser: &mut dyn Chooser) {
        self.begin_event();
        self.apply_objects(change);
        if !change.nodes.is_empty() {
            self.evict_for_taints();
        }
        self.settle(chooser);
    }

    /// Deletes an object with what it owns; a namespace with all that is in it.
    pub fn delete(&mut self, name: &ObjectName, chooser: &mut dyn Chooser) {
        self.begin_event();
        let namespace = (&*name.kind == "namespace").then_some(&name.name);
        let release =
            self.objects().all_releases().find(|release| release.canary.meta.name == *name);
        let primary = release.map(|release| release.primary.clone());
        self.delete_objects(|other| {
            other == name
                || Some(other) == primary.as_ref()
                || namespace.is_some() && other.namespace.as_ref() == namespace
        });
        self.settle(chooser);
    }

    fn mark_nodes(&mut self, nodes: &[NodeId], change: impl Fn(&mut NodeConditions)) {
        self.begin_event();
        nodes.iter().for_each(|&node| self.mark_node(node, &change));
    }

    /// Evicts as many of the pods as their budgets allow right now. A pod under two budgets is never evicted.
    fn evict(&mut self, pods: &[PodId], chooser: &mut dyn Chooser) {
        let mut going = Vec::new();
        let mut guarded: BTreeMap<PdbId, Vec<PodId>> = BTreeMap::new();
        for &pod in pods {
            match self.pdbs_of(self.pod(pod).class)[..] {
                _ if self.refusing(PodRequest::Evict, self.pod(pod).class).is_some() => {}
                [] => going.push(pod),
                [pdb] => guarded.entry(pdb).or_default().push(pod),
                _ => {}
            }
        }
        for (pdb, pods) in guarded {
            let subject = self.pdb(pdb).spec.meta.name.to_string();
            going.extend(ties::some(
                self,
                &subject,
                &pods,
                self.disruptions_allowed(pdb) as usize,
                chooser,
            ));
        }
        going.into_iter().for_each(|pod| self.remove_pod(pod, Removal::Evicted));
    }

    /// Throws out the pods that do not tolerate, for good, a `NoExecute` taint of their node. Budgets have no say.
    fn evict_for_taints(&mut self) {
        let hosted = self
            .node_ids()
            .flat_map(|node| self.node(node).pods.iter().map(move |&pod| (node, pod)));
        let thrown = hosted.filter(|&(node, pod)| {
            self.class_of(pod).nodes.evicted_by(&self.node(node).conditions.taints)
        });
        thrown
            .collect_vec()
            .into_iter()
            .for_each(|(_, pod)| self.remove_pod(pod, Removal::Tainted));
    }
}

/// Leaves the node with just these effects of the taint.
fn set_taints(conditions: &mut NodeConditions, key: &str, effects: &[Effect]) {
    conditions.taints.retain(|taint| &*taint.key != key);
    conditions.taints.extend(effects.iter().map(|&effect| Taint::new(key, effect)));
}
