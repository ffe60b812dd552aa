//! How far Flagger and Argo Rollouts have come with a workload, and where the input leaves them.

use std::sync::Arc;

use itertools::Itertools;

use super::{Cluster, WorkloadId};
use crate::kube::model::{Controller, Release, ReportedPhase};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Progress {
    /// Neither has a hand in it.
    #[default]
    Plain,
    Target(Phase),
    Primary,
    Argo(Update),
}

/// What Flagger is doing with a Canary. The numbers are those of the target's revisions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// The target runs until the primary is ready with this revision.
    Initializing(u32),
    /// The primary serves this revision.
    Idle(u32),
    /// The target has a template that the primary lacks.
    Due,
    /// The target runs beside the primary.
    Progressing,
    /// The primary is being updated to this revision.
    Promoting(u32),
}

/// An update of a Rollout from one revision to another. It is over when they are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Update {
    pub stable: u32,
    pub new: u32,
    /// The position, among the strategy's splits, of the one to reach next.
    pub step: usize,
    /// It has yet to scale down the Deployment whose template it borrows.
    pub taking_over: bool,
}

/// The two workloads of a Canary.
#[derive(Clone, Debug)]
pub struct Pair {
    pub release: Arc<Release>,
    pub target: WorkloadId,
    pub primary: WorkloadId,
}

impl Cluster {
    /// The pair that this workload is one of.
    pub fn pair(&self, id: WorkloadId) -> Option<Pair> {
        let release = self.objects.release_of(self.workloads[id].name())?.clone();
        let target = self.workload_named(&release.canary.target)?;
        Some(Pair { target, primary: self.workload_named(&release.primary)?, release })
    }

    /// The workload whose template this Rollout borrows.
    pub fn lender(&self, id: WorkloadId) -> Option<WorkloadId> {
        self.workload_named(self.workloads[id].spec.argo()?.lender()?)
    }

    /// Hands the Canaries and Rollouts that are new to their controllers.
    pub(super) fn begin_delivery(&mut self) {
        let objects = self.objects.clone();
        for release in objects.all_releases() {
            if let Some(pair) = self.workload_named(&release.primary).and_then(|id| self.pair(id))
                && self.workloads[pair.primary].progress == Progress::Plain
            {
                self.begin_canary(&pair);
            }
        }
        let rollouts = objects.rollouts.names().filter_map(|name| self.workload_named(name));
        for id in rollouts.collect_vec() {
            if self.workloads[id].progress == Progress::Plain {
                self.begin_rollout(id);
            }
        }
    }

    fn begin_canary(&mut self, &Pair { ref release, target, primary }: &Pair) {
        let has_pods = |id| self.headcount(id).total() > 0;
        let is_made = self.objects.is_made_primary(&release.primary);
        let is_new = is_made && !has_pods(primary);
        // The input has only its pods, and those are not of the template that the target now has.
        let lags = is_made
            && !is_new
            && self.revision_headcount(primary, &self.workloads[primary].current).total() == 0;
        let state = &self.workloads[target];
        let changed = (state.spec.live.as_ref())
            .is_some_and(|live| !live.template.same_revision(&state.spec.template));
        let revision = state.current.number;
        let phase = match release.canary.phase {
            _ if is_new => Phase::Initializing(revision),
            _ if changed || lags => Phase::Due,
            ReportedPhase::Progressing => Phase::Due,
            ReportedPhase::Promoting => Phase::Promoting(revision),
            ReportedPhase::Other if has_pods(target) => Phase::Initializing(revision),
            ReportedPhase::Other => Phase::Idle(revision),
        };
        self.update_workload(primary, |state| {
            (state.progress, state.dormant) = (Progress::Primary, is_new);
            if let Some(running) = state.old.pop_if(|_| lags) {
                state.current = running;
            }
        });
        self.update_workload(target, |state| {
            state.progress = Progress::Target(phase);
            if let Phase::Idle(_) = phase {
                state.scale_to_zero();
            }
        });
    }

    fn begin_rollout(&mut self, id: WorkloadId) {
        let state = &self.workloads[id];
        let Controller::Rollout(rollout) = &state.spec.controller else { return };
        let reported = rollout.live.as_ref().unwrap_or(rollout).stable_hash.as_ref();
        let running = |revision| self.revision_headcount(id, revision).running;
        let busiest =
            state.old.iter().filter(|old| running(old) > 0).max_by_key(|old| running(old));
        let stable = state.revisions().find(|revision| Some(&revision.hash) == reported);
        let stable = stable.or(busiest).unwrap_or(&state.current).number;
        let splits = rollout.strategy.splits(state.replicas);
        let update = Update {
            stable,
            new: state.current.number,
            step: splits.iter().position(|split| split.new >= state.current.size).unwrap_or(0),
            taking_over: state.old.is_empty() && self.lender(id).is_some(),
        };
        // The Deployment was there first, so its pods are placed first.
        let dormant = update.taking_over && self.headcount(id).total() == 0;
        self.update_workload(id, |state| {
            (state.progress, state.dormant) = (Progress::Argo(update), dormant);
        });
    }
}
