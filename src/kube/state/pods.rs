//! A pod as it stands, and the one way to change it, which keeps every index and the undo log true.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use super::Undo;
use super::pod_index::Count;
use super::{ClassId, Cluster, NodeId, PodId, WorkloadId, attach_limits};
use crate::kube::model::Pod;
use crate::meta::ObjectName;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Pending,
    On(NodeId),
    /// Running on a node that the input does not list.
    Elsewhere,
    Gone,
}

/// A pod's standing in its workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Membership {
    pub workload: WorkloadId,
    /// The [`super::Revision::number`] that it was made from.
    pub revision: u32,
    /// A StatefulSet's ordinal, the index of a DaemonSet's node, or else 0.
    pub slot: u32,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Input(Arc<Pod>),
    /// Made by its workload, with this number at the end of its name.
    Made(u32),
}

#[derive(Clone, Debug)]
pub struct PodState {
    pub origin: Origin,
    pub class: ClassId,
    pub member: Option<Membership>,
    pub place: Place,
    pub pinned: Option<NodeId>,
    pub nominated: Option<NodeId>,
    pub ready: bool,
    pub terminating: bool,
    /// It is still bound to a dead node, where it does not run.
    pub node_down: bool,
    /// It is bound, but cannot start while another node has its `ReadWriteOnce` volume.
    pub awaits_volume: bool,
    /// The dump shows it as `Unschedulable` for a cause that is not modelled, so it stays pending.
    pub held: bool,
    /// Sorts like `status.startTime`. Pods bound during one event start together.
    pub started: u64,
}

impl PodState {
    pub fn node(&self) -> Option<NodeId> {
        match self.place {
            Place::On(node) => Some(node),
            _ => None,
        }
    }

    pub fn is_bound(&self) -> bool {
        matches!(self.place, Place::On(_) | Place::Elsewhere)
    }

    /// Ready or not.
    pub fn is_running(&self) -> bool {
        self.is_bound() && !self.node_down && !self.awaits_volume
    }

    pub fn is_ready(&self) -> bool {
        self.is_running() && self.ready
    }

    pub fn is_given_unready(&self) -> bool {
        self.input().is_some_and(|given| given.unready)
    }

    pub fn workload(&self) -> Option<WorkloadId> {
        self.member.map(|member| member.workload)
    }

    pub fn input(&self) -> Option<&Pod> {
        match &self.origin {
            Origin::Input(pod) => Some(pod),
            Origin::Made(_) => None,
        }
    }

    pub fn is_of_job(&self) -> bool {
        self.input().is_some_and(Pod::is_of_job)
    }

    /// Whether it belongs to its node, as a DaemonSet's pod or a static pod does: drains leave it be.
    pub fn is_daemon(&self, cluster: &Cluster) -> bool {
        let owner = self.input().and_then(|pod| pod.meta.owner.as_ref());
        owner.is_some_and(|owner| matches!(&*owner.kind, "daemonset" | "node"))
            || self
                .workload()
                .is_some_and(|workload| cluster.workload(workload).spec.is_daemon_set())
    }
}

/// Why a pod stopped running, or was taken away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// Its node failed or was deleted.
    Lost,
    /// Its node is dead, but the pod still exists there.
    Stranded,
    /// By a `NoExecute` taint.
    Tainted,
    /// By a drain.
    Evicted,
    PreemptedBy(PodId),
    /// By its controller, in a rollout.
    Replaced,
    /// By its controller, for any other reason.
    Unwanted,
    /// By the user, or it was terminating already.
    Deleted,
}

/// Why a pod went to its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grounds {
    /// This many nodes share the top score.
    Best(u32),
    /// It belongs to that node.
    Pinned,
    Nominated,
    Preempted,
    /// It stayed there while the node was dead.
    Restarted,
    /// It waited there until its volume was free.
    VolumeFreed,
}

/// One thing that happened to a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Created,
    Bound(NodeId, Grounds),
    /// It was bound, and waits for a volume. `Bound` follows if it starts.
    AwaitsVolume(NodeId),
    /// With the place that it had; `Gone` for one that was stranded before.
    Removed(Removal, Place),
    NominationCleared(NodeId),
}

impl Cluster {
    pub fn pod_name(&self, id: PodId) -> ObjectName {
        let pod = &self.pods[id];
        match (&pod.origin, pod.workload()) {
            (Origin::Input(given), _) => given.meta.name.clone(),
            (Origin::Made(number), Some(workload)) => self.workloads[workload].pod_name(*number),
            (Origin::Made(_), None) => unreachable!("only workloads make pods"),
        }
    }

    /// What the pod's own name starts with. It costs far less than the name.
    pub fn pod_name_start(&self, id: PodId) -> &str {
        let pod = &self.pods[id];
        match (&pod.origin, pod.workload()) {
            (Origin::Input(given), _) => &given.meta.name.name,
            (Origin::Made(_), workload) => workload.map_or("", |it| &self.workloads[it].stem),
        }
    }

    pub fn add_pod(&mut self, pod: PodState) -> PodId {
        let id = PodId::at(self.pods.len());
        self.pods.push(pod);
        self.history.record(|| Undo::AddedPod);
        self.index_pod(id, 1);
        self.tell_owner(id);
        if self.pods[id].place == Place::Pending {
            self.work_queue.untried.insert((Reverse(self.class_of(id).priority), id));
            self.journal.push((id, Change::Created));
        }
        id
    }

    /// Binds a pending pod, which is ready at once.
    pub fn bind(&mut self, id: PodId, node: NodeId, grounds: Grounds) {
        let started = self.clock;
        let awaits_volume = self.volume_holder(self.class_of(id), node).is_some();
        self.work_queue.bound = true;
        // It may be the backend of a webhook that refused to bind other pods.
        self.work_queue.freed |= self.has_binding_webhooks();
        self.work_queue.freed |= self.pods[id].nominated.is_some_and(|held| held != node);
        self.update_pod(id, |pod| {
            (pod.place, pod.nominated, pod.ready, pod.started) =
                (Place::On(node), None, true, started);
            pod.awaits_volume = awaits_volume;
        });
        let change =
            if awaits_volume { Change::AwaitsVolume(node) } else { Change::Bound(node, grounds) };
        self.journal.push((id, change));
    }

    /// Deletes a pod, which is gone at once.
    pub fn remove_pod(&mut self, id: PodId, why: Removal) {
        let PodState { place, nominated, .. } = self.pods[id];
        self.work_queue.freed |= place != Place::Pending || nominated.is_some();
        self.update_pod(id, |pod| (pod.place, pod.nominated) = (Place::Gone, None));
        let place = if self.pods[id].node_down || self.pods[id].awaits_volume {
            Place::Gone
        } else {
            place
        };
        self.journal.push((id, Change::Removed(why, place)));
        self.start_pods_waiting_for(id);
    }

    /// Leaves a pod on its dead node, where it holds its capacity and counts for affinity.
    pub fn strand(&mut self, id: PodId, terminating: bool) {
        let PodState { place, node_down, .. } = self.pods[id];
        if !node_down && !self.pods[id].awaits_volume {
            self.journal.push((id, Change::Removed(Removal::Stranded, place)));
        }
        self.work_queue.freed = true;
        self.update_pod(id, |pod| {
            (pod.node_down, pod.ready, pod.terminating) = (true, false, terminating)
        });
    }

    /// Runs a stranded pod again.
    pub fn restart(&mut self, id: PodId) {
        let Some(node) = self.pods[id].node() else { return };
        // Where the dump shows the node as down, that is why it shows the pod as unready.
        let ready = !self.pods[id].is_given_unready() || self.nodes[node].is_given_down();
        self.update_pod(id, |pod| (pod.node_down, pod.ready) = (false, ready));
        if !self.pods[id].awaits_volume {
            self.journal.push((id, Change::Bound(node, Grounds::Restarted)));
        }
    }

    pub fn clear_nomination(&mut self, id: PodId) {
        if let Some(node) = self.pods[id].nominated {
            self.work_queue.freed = true;
            self.update_pod(id, |pod| pod.nominated = None);
            self.journal.push((id, Change::NominationCleared(node)));
        }
    }

    pub fn update_pod(&mut self, id: PodId, change: impl FnOnce(&mut PodState)) {
        let mut pod = self.pods[id].clone();
        change(&mut pod);
        let old = self.set_pod(id, pod);
        self.history.record(|| Undo::Pod(id, old));
        self.tell_owner(id);
    }

    pub(super) fn set_pod(&mut self, id: PodId, pod: PodState) -> PodState {
        self.index_pod(id, -1);
        let old = std::mem::replace(&mut self.pods[id], pod);
        self.index_pod(id, 1);
        old
    }

    fn tell_owner(&mut self, id: PodId) {
        let pod = &self.pods[id];
        let Some(Membership { workload, .. }) = pod.member else { return };
        match pod.pinned.filter(|_| self.workloads[workload].spec.is_daemon_set()) {
            Some(node) => self.work_queue.daemon_nodes.insert((workload, node)),
            None => self.work_queue.workloads.insert(workload),
        };
    }

    /// Enters a pod in every index (`sign` 1) or takes it out (-1).
    pub(super) fn index_pod(&mut self, id: PodId, sign: i32) {
        let (pod, index) = (&self.pods[id], &mut self.index);
        if pod.place == Place::Gone {
            return;
        }
        let healthy = pod.is_ready() && !pod.terminating;
        self.pod_index.count_existing(pod.class, healthy, sign);
        if !pod.terminating {
            index.quota_use.add(&self.classes[pod.class].quota_charges, sign);
        }
        // Only a StatefulSet waits for a Terminating pod to go before it replaces it.
        let is_counted = |member: &Membership| {
            !(pod.node_down && pod.terminating)
                || self.workloads[member.workload].spec.is_stateful_set()
        };
        if let Some(member) = pod.member.filter(is_counted) {
            let owned = &mut index.owned_pods[member.workload.index()];
            toggle(&mut owned.pods, (member.slot, id), sign);
            owned.count(member.revision, pod, sign);
            if self.workloads[member.workload].spec.is_daemon_set() {
                owned.note_daemon_node(member.slot, &self.pods);
            }
        }
        match pod.place {
            Place::Pending => {
                toggle(&mut index.pending, id, sign);
                if let Some(node) = pod.nominated {
                    toggle(&mut index.nominees, (node, id), sign);
                }
            }
            Place::On(node) => self.index_binding(id, node, sign),
            Place::Elsewhere | Place::Gone => {}
        }
    }

    fn index_binding(&mut self, id: PodId, node: NodeId, sign: i32) {
        self.charge_pool(node, self.pods[id].class, sign);
        let (pod, index) = (&self.pods[id], &mut self.index);
        let class = &self.classes[pod.class];
        let change = Count { all: sign, terminating: sign * i32::from(pod.terminating) };
        self.pod_index.count_bound(pod.class, node, change);
        for port in &class.spec().host_ports {
            index.ports.entry((port.port, port.protocol)).or_default().add(node, change);
        }
        index.attachments.count(id, pod, class, sign);
        attach_limits::count_mounts(&mut index.attach_limits, class, node, sign);
        for claim in &class.sole_claims {
            *index.claim_users.entry(claim.value.clone()).or_default() += sign;
        }
        match index.priorities.entry(class.priority) {
            Entry::Occupied(count) if *count.get() + sign == 0 => drop(count.remove()),
            entry => *entry.or_default() += sign,
        }
        index.usage_log.push(node, self.nodes.len());
        let state = &mut self.nodes[node];
        state.usage.add(&class.usage, sign);
        match state.pods.binary_search(&id) {
            Ok(at) => drop(state.pods.remove(at)),
            Err(at) => state.pods.insert(at, id),
        }
    }
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, item: T, sign: i32) {
    if sign > 0 {
        set.insert(item)
    } else {
        set.remove(&item)
    };
}
