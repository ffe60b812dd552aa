//! Checkpoints that cost nothing to take, and a rollback that costs as much as what changed since.

use super::{Cluster, PodId, Undo, WorkQueue};

#[derive(Clone, Debug, Default)]
pub(super) struct History {
    log: Vec<Undo>,
    /// False until the first checkpoint, and while the latest entry restores everything anyway.
    recording: bool,
}

impl History {
    pub(super) fn record(&mut self, undo: impl FnOnce() -> Undo) {
        if self.recording {
            self.log.push(undo());
        }
    }
}

/// A state to come back to, any number of times, until the cluster is rolled back past it.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    log: usize,
    work_queue: WorkQueue,
    clock: u64,
    usage: usize,
}

impl Cluster {
    pub fn checkpoint(&mut self) -> Checkpoint {
        self.history.recording = true;
        Checkpoint {
            log: self.history.log.len(),
            work_queue: self.work_queue.clone(),
            clock: self.clock,
            usage: self.index.usage_log.now(),
        }
    }

    pub fn rollback(&mut self, to: &Checkpoint) {
        let mut history = std::mem::take(&mut self.history);
        for undo in history.log.drain(to.log.min(history.log.len())..).rev() {
            match undo {
                Undo::AddedPod => {
                    self.index_pod(PodId::at(self.pods.len() - 1), -1);
                    self.pods.pop();
                }
                Undo::Pod(id, old) => drop(self.set_pod(id, old)),
                Undo::NodeConditions(id, old) => drop(self.set_conditions(id, old)),
                Undo::Workload(id, old) => self.workloads[id] = *old,
                Undo::PodsMade(id, old) => self.workloads[id].pods_made = old,
                Undo::BoundClaim(claim) => self.bindings.remove(&claim),
                Undo::Outages(old) => self.outages = old,
                Undo::Everything(old) => *self = *old,
            }
        }
        self.history = History { recording: true, ..history };
        self.work_queue.clone_from(&to.work_queue);
        self.clock = to.clock;
        self.index.usage_log.return_to(to.usage);
        self.journal.clear();
    }

    /// Undoes what `look` does. Unlike a rollback it may be part of an event, whose journal stays.
    pub fn try_out<R>(&mut self, look: impl FnOnce(&mut Self) -> R) -> R {
        let (journal, recording) = (std::mem::take(&mut self.journal), self.history.recording);
        let before = self.checkpoint();
        let seen = look(self);
        self.rollback(&before);
        (self.journal, self.history.recording) = (journal, recording);
        seen
    }

    /// To be called before any change that has no entry of its own in the log.
    pub(super) fn save_everything(&mut self) {
        let mut history = std::mem::take(&mut self.history);
        history.record(|| Undo::Everything(Box::new(self.clone())));
        self.history = History { recording: false, ..history };
    }
}
