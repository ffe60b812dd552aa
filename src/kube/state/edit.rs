//! Adds, replaces and deletes whole objects. Each of these costs as much as the cluster is large.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

use super::{AdmittedPod, Cluster, NodeConditions, NodeState, Removal, WorkloadState, owners};
use crate::kube::model::{Controller, Node, Objects, Workload};
use crate::meta::ObjectName;

impl Cluster {
    /// Creates or updates the objects of `change`. Nothing settles yet.
    pub fn apply_objects(&mut self, change: &Objects) {
        self.save_everything();
        self.note_new_webhooks(change);
        Arc::make_mut(&mut self.objects).apply(change);
        Arc::make_mut(&mut self.objects).join_pools();
        Arc::make_mut(&mut self.objects).find_unknown_labels();
        let objects = self.objects.clone();
        // A pool that is new may select nodes that are not.
        let existing = self.node_ids().filter(|_| !change.pools.is_empty());
        let existing =
            existing.map(|id| ObjectName::cluster_scoped("node", self.nodes[id].name().clone()));
        for name in existing.chain(change.nodes.names().cloned()).collect_vec() {
            objects.nodes.get(&name).into_iter().for_each(|node| self.put_node(node.clone()));
        }
        if let Ok(templates) = objects.node_templates() {
            self.replace_templates(templates);
        }
        for spec in change.workloads.names().filter_map(|name| objects.workloads.get(name)) {
            if !owners::belongs_to_deployment(spec, &objects) {
                self.put_workload(spec.clone());
            }
        }
        for target in change.autoscalers.iter().map(|scaler| &scaler.target) {
            if let Some(id) = self.workload_named(target) {
                let state = &mut self.workloads[id];
                state.replicas = objects.autoscaled(&state.spec, state.replicas);
            }
        }
        self.derive_and_reindex(|name| {
            change.rollouts.get(name).is_some() || change.workloads.get(name).is_some()
        });
        if change.pods.is_empty() {
            return;
        }
        let existing: FxHashMap<_, _> = self.pod_ids().map(|id| (self.pod_name(id), id)).collect();
        for pod in change.pods.iter().filter(|pod| !pod.finished) {
            if let Some(&id) = existing.get(&pod.meta.name) {
                let old = &self.class_of(id).admitted_pod;
                let class = self.add_class(AdmittedPod {
                    labels: old.labels.merged(&pod.meta.labels),
                    ..old.clone()
                });
                self.update_pod(id, |pod| pod.class = class);
            } else {
                let class = self.input_class(pod, None);
                self.add_input_pod(pod, class, None);
            }
        }
    }

    fn put_node(&mut self, spec: Arc<Node>) {
        let Some(id) = self.node_named(&spec.name) else {
            return self.nodes.push(NodeState::new(spec));
        };
        let node = &mut self.nodes[id];
        let mut conditions = NodeConditions::as_given(&spec);
        if node.exists() {
            // What events did to the node stays.
            let before = NodeConditions::as_given(&node.spec);
            let added = node.conditions.taints.iter().filter(|taint| {
                !before.taints.contains(taint) && !conditions.taints.contains(taint)
            });
            conditions.taints.extend(added.cloned().collect_vec());
            conditions.cordoned |= node.conditions.cordoned && !before.cordoned;
            conditions.failed = node.conditions.failed;
            conditions.finished_pods_gone = node.conditions.finished_pods_gone;
        }
        (node.spec, node.conditions) = (spec, conditions);
    }

    fn put_workload(&mut self, spec: Arc<Workload>) {
        let default = self.objects.replicas(&spec);
        // A Deployment that is created paused makes no ReplicaSet.
        let is_paused = matches!(spec.controller, Controller::Deployment { paused: Some(_), .. });
        let Some(id) = self.workload_named(&spec.meta.name) else {
            return self
                .workloads
                .push(WorkloadState { dormant: is_paused, ..WorkloadState::new(spec, default) });
        };
        let state = &mut self.workloads[id];
        // kubectl resets a field that the last manifest had and this one lacks.
        let replicas = match spec.written_replicas().or(state.spec.written_replicas()) {
            None if !spec.meta.live => state.replicas,
            _ => default,
        };
        if !is_paused
            && matches!(state.spec.controller, Controller::Deployment { paused: Some(_), .. })
        {
            state.dormant = false;
        }
        state.adopt_spec(spec);
        (state.replicas, state.inferred) = (replicas, false);
    }

    /// Deletes the objects that are `doomed`, and the pods that they own or host. Nothing settles yet.
    pub fn delete_objects(&mut self, doomed: impl Fn(&ObjectName) -> bool) {
        self.save_everything();
        self.note_deleted_services(&doomed);
        self.bindings.forget(&doomed);
        for node in &mut self.nodes {
            node.conditions.deleted |=
                doomed(&ObjectName::cluster_scoped("node", node.name().clone()));
        }
        for state in &mut self.workloads {
            state.deleted |= doomed(state.name());
        }
        for id in self.pod_ids().collect_vec() {
            let pod = &self.pods[id];
            let owner = pod.input().and_then(|given| given.meta.owner.as_ref());
            if pod.node().or(pod.pinned).is_some_and(|node| !self.nodes[node].exists()) {
                self.remove_pod(id, Removal::Lost);
            } else if pod.workload().is_some_and(|workload| self.workloads[workload].deleted)
                || owner.is_some_and(&doomed)
                || doomed(&self.pod_name(id))
            {
                self.remove_pod(id, Removal::Deleted);
            }
        }
        for set in self.objects.clone().workloads.iter().filter(|spec| doomed(&spec.meta.name)) {
            if let Some(id) = set.meta.owner.as_ref().and_then(|owner| self.workload_named(owner)) {
                let hash = owners::hash_of(set);
                let revisions = self.workloads[id].revisions_mut();
                revisions.filter(|it| it.hash == hash).for_each(|revision| revision.size = 0);
            }
        }
        let owned = self.objects.workloads.iter().filter(|spec| {
            spec.meta.owner.as_ref().is_some_and(&doomed)
                && owners::belongs_to_deployment(spec, &self.objects)
        });
        let owned: FxHashSet<_> = owned.map(|spec| spec.meta.name.clone()).collect();
        Arc::make_mut(&mut self.objects).retain(|name| !doomed(name) && !owned.contains(name));
        self.derive_and_reindex(|_| false);
    }

    /// Brings primaries, and the Rollouts that are `changed`, into line with the objects.
    fn derive_and_reindex(&mut self, changed: impl Fn(&ObjectName) -> bool) {
        for name in Arc::make_mut(&mut self.objects).derive_workloads(changed) {
            if let Some(spec) = self.objects.workloads.get(&name) {
                self.put_workload(spec.clone());
            }
        }
        owners::tell_names_apart(&mut self.workloads);
        self.reindex();
        self.reserve_first_slots();
        self.begin_delivery();
    }
}
