//! What a rollout means for each workload, and the slow controllers that act once the others rest.

use super::{argo, flagger};
use crate::kube::model::PodRequest;
use crate::kube::state::{Cluster, Progress, WorkloadId};
use crate::meta::ObjectName;

impl Cluster {
    /// All that can be rolled out, under the name that an event takes. A Canary counts once, and a
    /// Deployment that lends its template counts as the Rollout unless it has pods of its own.
    pub fn rollout_subjects(&self) -> Vec<(ObjectName, WorkloadId)> {
        let subject = |id| {
            let state = self.workload(id);
            let name = match self.pair(id) {
                Some(pair) if pair.primary == id => return None,
                Some(pair) => pair.release.canary.meta.name.clone(),
                None if state.replicas == 0 && !self.borrowers(id).is_empty() => return None,
                None => state.name().clone(),
            };
            state.spec.rolls_by_itself().then_some((name, id))
        };
        self.workload_ids().filter_map(subject).collect()
    }

    /// Whether its rollout is its own controller's doing, and touches no other workload.
    pub fn rolls_plainly(&self, id: WorkloadId) -> bool {
        self.workload(id).spec.argo().is_none()
            && self.pair(id).is_none()
            && self.borrowers(id).is_empty()
    }

    /// The workloads that get a new template when this one is rolled out.
    pub fn rolled_with(&self, id: WorkloadId) -> Vec<WorkloadId> {
        let lead = self.release_lead(id);
        [lead].into_iter().chain(self.borrowers(lead)).collect()
    }

    /// The target, for either workload of a Canary.
    pub fn release_lead(&self, id: WorkloadId) -> WorkloadId {
        self.pair(id).map_or(id, |pair| pair.target)
    }

    /// Has Flagger or Argo look at this workload once the cluster is at rest.
    pub(super) fn watch(&mut self, id: WorkloadId) {
        match self.workload(id).progress {
            Progress::Plain => {}
            Progress::Argo(update) if !update.taking_over => {}
            _ => drop(self.work_queue.releases.insert(id)),
        }
    }

    /// Retries what a webhook refused, or else moves releases on. False if there is nothing to do.
    pub(super) fn resume(&mut self) -> bool {
        if !self.work_queue.refused.is_empty() {
            for (id, class) in std::mem::take(&mut self.work_queue.refused) {
                if self.refusing(PodRequest::Create, class).is_some() {
                    self.work_queue.refused.insert((id, class));
                } else {
                    self.work_queue.workloads.insert(id);
                }
            }
            if !self.work_queue.workloads.is_empty() {
                return true;
            }
        }
        for id in std::mem::take(&mut self.work_queue.releases) {
            if let Progress::Argo(update) = self.workload(id).progress {
                argo::take_over(self, id, update);
            } else if let Some(pair) = self.pair(id) {
                // What it has just changed must settle before it looks again.
                if ![pair.target, pair.primary]
                    .iter()
                    .any(|id| self.work_queue.workloads.contains(id))
                {
                    flagger::advance(self, &pair);
                }
            }
        }
        !self.work_queue.workloads.is_empty()
    }
}
