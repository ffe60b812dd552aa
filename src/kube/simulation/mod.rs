//! Plays events as users write them, and words what happened.

mod actions;
mod releases;
mod snapshot;
pub mod waiting;

use itertools::Itertools;

use super::analysis::{self, Applied, Changes, refusals};
use super::assumptions;
use super::state::{Change, Cluster, NodeId, PodId, WorkloadId};
use crate::finding::Notes;
use crate::kube::controllers::{self, events};
use crate::sim::{Chooser, Event, LookupError, Simulation, Snapshot, Step};
use crate::words;

pub struct Simulator<'a> {
    cluster: Cluster,
    changes: &'a Changes,
    notes: Notes,
    /// The pods that a drain could not evict.
    unevicted: Vec<PodId>,
    /// The workloads whose rollout was stuck.
    stuck: Vec<WorkloadId>,
}

impl<'a> Simulator<'a> {
    pub fn new(cluster: Cluster, changes: &'a Changes) -> Self {
        let mut notes = Notes::default();
        assumptions::of_placement(&cluster, &mut notes);
        assumptions::of_settling(&cluster, &mut notes);
        refusals::of_proposal(cluster.objects()).for_each(|note| notes.add(note));
        Self { cluster, changes, notes, unevicted: Vec::new(), stuck: Vec::new() }
    }

    fn note_assumptions(&mut self, event: &Event, applied: &Applied) {
        let objects = self.cluster.objects();
        let scaled = applied.scaled.map(|id| self.cluster.workload(id).name());
        if let Some((name, scaler)) = scaled.and_then(|it| Some((it, objects.autoscaler(it)?))) {
            self.notes.add(format!(
                "{} would go on to scale {name} by its load, which is not modelled.",
                scaler.meta.name
            ));
        }
        if let Some(change) = &applied.objects {
            assumptions::of_objects(change, objects, &mut self.notes);
        }
        if matches!(event, Event::Delete(_)) && applied.refusals.is_empty() {
            assumptions::of_references(objects, objects, &mut self.notes);
        }
    }

    /// A sentence on the replacements that came back to the drained nodes, if any did.
    fn came_back(&self, drained: &[NodeId]) -> Option<String> {
        let cluster = &self.cluster;
        let is_back = |&&(pod, change): &&(_, Change)| {
            matches!(change, Change::Bound(node, _) if drained.binary_search(&node).is_ok())
                && !cluster.pod(pod).is_daemon(cluster)
        };
        let back = cluster.journal().iter().filter(is_back);
        let back = words::list(back.map(|&(pod, _)| cluster.pod_name(pod)));
        (!back.is_empty()).then(|| {
            format!(
                "The cordon does not keep off {back}: a toleration lets a replacement come back."
            )
        })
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

    fn step(&mut self, applied: Applied) -> Step {
        let (cluster, outcome) = (&self.cluster, applied.outcome());
        assumptions::of_event(cluster, &mut self.notes);
        let mut details = applied.refusals;
        details.extend(waiting::of_drain(cluster, &applied.unevicted));
        details.extend(self.came_back(&applied.drained));
        details.extend(applied.stuck.iter().flat_map(|&id| waiting::of_rollout(cluster, id)));
        details.extend(releases::of_admission(cluster));
        self.unevicted.extend(applied.unevicted);
        self.stuck.extend(applied.stuck);
        Step { outcome, actions: actions::of_journal(cluster), details }
    }
}

impl Simulation for Simulator<'_> {
    fn settle(&mut self, chooser: &mut dyn Chooser) -> Step {
        let rolling = self.in_mid_rollout().collect_vec();
        events::start(&mut self.cluster, chooser);
        self.step(analysis::stuck_among(&self.cluster, rolling))
    }

    fn apply(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<Step, LookupError> {
        let applied = analysis::apply(&mut self.cluster, self.changes, event, chooser)?;
        self.note_assumptions(event, &applied);
        Ok(self.step(applied))
    }

    fn snapshot(&self) -> Snapshot {
        snapshot::of(&self.cluster)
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
    }
}
