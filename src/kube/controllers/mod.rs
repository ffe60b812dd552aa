//! The workload controllers. A bound pod is ready at once, and a deleted one is gone at once.

mod argo;
mod daemon_set;
mod delivery;
mod deployment;
mod flagger;
mod replica_set;
mod stateful_set;

use super::model::{Controller, PodRequest};
use super::scheduler;
use super::state::{Cluster, Membership, NodeId, Origin, Place, PodState, Revision, WorkloadId};
use crate::sim::Chooser;

impl Cluster {
    /// Lets the controllers and the scheduler work, in turns, until neither has anything left to do.
    pub fn settle(&mut self, chooser: &mut dyn Chooser) {
        loop {
            if let Some((set, node)) = self.work_queue.daemon_nodes.pop_first() {
                daemon_set::sync_node(self, set, node, chooser);
                self.watch(set);
            } else if let Some(id) = self.work_queue.workloads.pop_first() {
                self.sync(id, chooser);
                self.watch(id);
            } else if !scheduler::schedule_round(self, chooser) && !self.resume() {
                return;
            }
        }
    }

    /// One step of a workload's controller. Whatever it changes puts the workload back on the agenda.
    fn sync(&mut self, id: WorkloadId, chooser: &mut dyn Chooser) {
        let state = self.workload(id);
        if state.deleted || state.dormant && state.is_sized() {
            return;
        }
        match &state.spec.clone().controller {
            Controller::Deployment { strategy, paused } => {
                deployment::sync(self, id, strategy, paused.is_some(), chooser)
            }
            Controller::Rollout(rollout) => argo::sync(self, id, rollout, chooser),
            Controller::ReplicaSet => replica_set::sync(self, id, chooser),
            Controller::StatefulSet(set) => stateful_set::sync(self, id, set),
            Controller::DaemonSet { strategy } => daemon_set::sync(self, id, strategy, chooser),
        }
    }

    /// The pods that a workload should have.
    pub fn desired(&self, id: WorkloadId) -> u32 {
        let state = self.workload(id);
        if state.spec.is_daemon_set() { daemon_set::desired(self, id) } else { state.replicas }
    }

    /// Whether the workload has exactly the pods that it should, all new and all running.
    /// For either workload of a Canary, whether the release is over.
    pub fn is_rolled_out(&self, id: WorkloadId) -> bool {
        if let Some(pair) = self.pair(id) {
            return self.is_released(&pair);
        }
        let (all, new) =
            (self.headcount(id), self.revision_headcount(id, &self.workload(id).current));
        all == new && new.pending == 0 && new.running == self.desired(id)
    }

    /// Every pod that a controller makes is made here.
    fn create_pod(&mut self, workload: WorkloadId, revision: &Revision, slot: Slot) {
        let (ordinal, pinned) = match slot {
            Slot::Any => (None, None),
            Slot::Ordinal(ordinal) => (Some(ordinal), None),
            Slot::Node(node) => (None, Some(node)),
        };
        let class = self.revision_class(workload, revision, ordinal);
        if self.refusing(PodRequest::Create, class).is_some() {
            self.work_queue.refused.insert((workload, class));
            return;
        }
        let slot = ordinal.or(pinned.map(|node| node.index() as u32)).unwrap_or(0);
        let number = ordinal.unwrap_or_else(|| self.next_pod_number(workload));
        self.add_pod(PodState {
            origin: Origin::Made(number),
            class,
            member: Some(Membership { workload, revision: revision.number, slot }),
            place: Place::Pending,
            pinned,
            nominated: None,
            ready: false,
            terminating: false,
            started: 0,
        });
    }

    /// Forgets the old revisions that have no pods and want none.
    fn prune_revisions(&mut self, id: WorkloadId) {
        let idle = |old: &&Revision| {
            self.revision_headcount(id, old).total() == 0
                && (old.size == 0 || !self.workload(id).is_sized())
        };
        let idle: Vec<_> =
            self.workload(id).old.iter().filter(idle).map(|old| old.number).collect();
        if !idle.is_empty() {
            self.update_workload(id, |state| state.old.retain(|old| !idle.contains(&old.number)));
        }
    }
}

/// Which of its workload's pods a new one is.
#[derive(Clone, Copy)]
enum Slot {
    Any,
    Ordinal(u32),
    Node(NodeId),
}
