//! Simulates events as users write them, and describes what happened.

mod actions;
mod disruption;
pub mod pools;
mod releases;
mod snapshot;
mod upgrade;
pub mod waiting;

use std::collections::BTreeSet;

use itertools::Itertools;

use super::analysis::{self, Applied, Changes, refusals};
use super::assumptions;
use super::state::{Cluster, NodeId, PodId, WorkloadId};
use crate::finding::{KubeNote, Notes};
use crate::kube::controllers::{self, events};
use crate::sim::{Chooser, Event, LookupError, Simulation, Snapshot, Step};

pub struct Simulator<'a> {
    cluster: Cluster,
    changes: &'a Changes,
    notes: Notes,
    /// The pods that a drain could not evict.
    unevicted: Vec<PodId>,
    /// The workloads whose rollout was stuck.
    stuck: Vec<WorkloadId>,
    /// Those that pools have gained so far.
    added_nodes: BTreeSet<NodeId>,
}

impl<'a> Simulator<'a> {
    pub fn new(cluster: Cluster, changes: &'a Changes) -> Self {
        let mut notes = Notes::default();
        assumptions::for_placement(&cluster, &mut notes);
        assumptions::for_settling(&cluster, &mut notes);
        for (name, field) in refusals::immutable_changes(cluster.objects()) {
            notes.about(KubeNote::ImmutableFieldChanged(field), [name]);
        }
        Self {
            cluster,
            changes,
            notes,
            unevicted: Vec::new(),
            stuck: Vec::new(),
            added_nodes: BTreeSet::new(),
        }
    }

    fn note_assumptions(&mut self, event: &Event, applied: &Applied) {
        let objects = self.cluster.objects();
        let scaled = applied.scaled.map(|id| self.cluster.workload(id).name());
        self.notes
            .about(KubeNote::AutoscalerLoad, scaled.filter(|it| objects.autoscaler(it).is_some()));
        if let Some(change) = &applied.objects {
            assumptions::not_modelled(change, objects, &mut self.notes);
        }
        if matches!(event, Event::Delete(_)) && applied.refusals.is_empty() {
            assumptions::note_references(objects, objects, &mut self.notes);
        }
    }

    /// The workloads that have pods of an earlier template, and replace them by themselves.
    fn in_mid_rollout(&self) -> impl Iterator<Item = WorkloadId> {
        let cluster = &self.cluster;
        cluster.workload_ids().filter(|&id| {
            let state = cluster.workload(id);
            state.spec.rolls_by_itself()
                && (controllers::is_releasing(cluster, id)
                    || state.old.iter().any(|old| cluster.revision_headcount(id, old).total() > 0))
        })
    }

    fn step(&mut self, applied: Applied, pending_before: &[PodId]) -> Step {
        let (cluster, outcome) = (&self.cluster, applied.outcome());
        assumptions::after_event(cluster, &mut self.notes);
        let mut details = applied.refusals;
        details.extend(pools::new_nodes(cluster, &mut self.added_nodes));
        details.extend(pools::left_pending(cluster, pending_before));
        details.extend(waiting::explain_drain(cluster, &applied.unevicted));

        details.extend(applied.stuck.iter().flat_map(|&id| waiting::explain_rollout(cluster, id)));
        details.extend(releases::explain_admission(cluster));
        details.extend(disruption::details(cluster, pending_before));
        self.unevicted.extend(applied.unevicted);
        self.stuck.extend(applied.stuck);
        Step { outcome, actions: actions::from_journal(cluster), details }
    }
}

impl Simulation for Simulator<'_> {
    fn settle(&mut self, chooser: &mut dyn Chooser) -> Step {
        let rolling = self.in_mid_rollout().collect_vec();
        events::start(&mut self.cluster, chooser);
        self.step(analysis::stuck_among(&self.cluster, rolling), &[])
    }

    fn apply(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<Step, LookupError> {
        let pending = self.cluster.pending_pods().collect_vec();
        let applied = analysis::apply(&mut self.cluster, self.changes, event, chooser)?;
        self.note_assumptions(event, &applied);
        let about_upgrade = upgrade::details(&self.cluster, event, &applied);
        let mut step = self.step(applied, &pending);
        step.details.extend(about_upgrade);
        Ok(step)
    }

    fn snapshot(&self) -> Snapshot {
        snapshot::take(&self.cluster)
    }

    fn is_held_up(&self) -> bool {
        let cluster = &self.cluster;
        let mut hosts = self.unevicted.iter().filter_map(|&pod| cluster.pod(pod).node());
        let is_stuck = |&id: &WorkloadId| {
            !cluster.workload(id).deleted && !controllers::is_rolled_out(cluster, id)
        };
        hosts.any(|node| cluster.node(node).conditions.cordoned) || self.stuck.iter().any(is_stuck)
    }

    fn notes(&self, notes: &mut Notes) {
        notes.extend(&self.notes);
        assumptions::after_growth(self.cluster.objects(), &self.cluster.growth_log, notes);
    }
}
