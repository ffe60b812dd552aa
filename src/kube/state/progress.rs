//! How far Flagger and Argo Rollouts have come with a workload, and where the input leaves them.

use std::sync::Arc;

use itertools::Itertools;

use super::{AdmittedPod, Cluster, PodId, WorkloadId};
use crate::kube::model::{Controller, Release, ReportedPhase};
use crate::meta::Labels;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Progress {
    /// Neither controls it.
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
    /// It has a `workloadRef` and is at its first revision, the only one in which `scaleDown` acts.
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

    /// The workload that this Rollout's `workloadRef` names.
    pub fn referenced(&self, id: WorkloadId) -> Option<WorkloadId> {
        self.workload_named(self.workloads[id].spec.argo()?.referenced()?)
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
        // Flagger scales the target down once, after a release. Whoever sets replicas later keeps them.
        let keeps_replicas = release.canary.phase == ReportedPhase::Idle
            && !state.spec.is_daemon_set()
            && (state.spec.meta.live
                || state.spec.live.is_some()
                || state.spec.written_replicas().is_some());
        let phase = match release.canary.phase {
            _ if is_new => Phase::Initializing(revision),
            _ if changed || lags => Phase::Due,
            ReportedPhase::Progressing => Phase::Due,
            ReportedPhase::Promoting => Phase::Promoting(revision),
            ReportedPhase::Other if has_pods(target) => Phase::Initializing(revision),
            ReportedPhase::Other | ReportedPhase::Idle => Phase::Idle(revision),
        };
        self.update_workload(primary, |state| {
            (state.progress, state.dormant) = (Progress::Primary, is_new);
            if let Some(running) = state.old.pop_if(|_| lags) {
                state.current = running;
            }
        });
        self.update_workload(target, |state| {
            state.progress = Progress::Target(phase);
            if matches!(phase, Phase::Idle(_)) && !keeps_replicas {
                state.scale_to_zero();
            }
        });
    }

    fn begin_rollout(&mut self, id: WorkloadId) {
        let state = &self.workloads[id];
        let Controller::Rollout(rollout) = &state.spec.controller else { return };
        let reported = rollout.running().stable_hash.as_ref();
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
            taking_over: state.old.is_empty()
                && self.referenced(id).is_some()
                && rollout.running().revision.is_none_or(|revision| revision <= 1),
        };
        // The Deployment was there first, so its pods are placed first.
        let dormant = update.taking_over && self.headcount(id).total() == 0;
        self.update_workload(id, |state| {
            (state.progress, state.dormant) = (Progress::Argo(update), dormant);
        });
        self.label_by_role(id);
    }

    /// Gives the revisions of a Rollout, and the pods that they have, the labels of their roles.
    pub fn label_by_role(&mut self, id: WorkloadId) {
        let state = &self.workloads[id];
        let (Some(rollout), Progress::Argo(update)) = (state.spec.argo(), state.progress) else {
            return;
        };
        let changes = state.revisions().filter(|it| !it.is_experiment).filter_map(|revision| {
            let labels = match revision.number {
                number if number == update.stable => rollout.role_labels.stable.clone(),
                number if number == state.current.number => rollout.role_labels.new.clone(),
                _ => Labels::default(),
            };
            (labels != revision.role_labels).then(|| (revision.clone(), labels))
        });
        for (before, labels) in changes.collect_vec() {
            self.update_workload(id, |state| {
                let same = state.revisions_mut().filter(|it| it.number == before.number);
                same.for_each(|revision| revision.role_labels = labels.clone());
            });
            let is_member =
                |pod: &PodId| self.pods[*pod].member.is_some_and(|it| it.revision == before.number);
            for pod in self.pods_of(id).filter(is_member).collect_vec() {
                let old = &self.class_of(pod).admitted_pod;
                let bare = before
                    .role_labels
                    .iter()
                    .fold(old.labels.clone(), |all, (key, _)| all.without(key));
                let class =
                    self.add_class(AdmittedPod { labels: bare.merged(&labels), ..old.clone() });
                self.update_pod(pod, |pod| pod.class = class);
            }
            // Other labels may let a pending pod in.
            self.work_queue.freed = true;
        }
    }
}
