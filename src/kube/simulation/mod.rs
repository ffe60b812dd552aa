//! Plays events as users write them, and words what happened.

mod actions;
mod lookup;
mod refusals;
mod releases;
mod snapshot;
pub mod waiting;

use itertools::Itertools;

use super::model::{Controller, Objects};
use super::state::{Change, Cluster, NodeId, PodId, WorkloadId};
use super::{assumptions, limits};
use crate::finding::Notes;
use crate::kube::controllers::{self, events};

use crate::platform::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, Outcome, Simulation, Snapshot, Step};
use crate::source::InputError;
use crate::words;

/// What each `apply FILE` brings, by the file's name.
pub type Changes = Vec<(String, Objects)>;

pub struct Simulator<'a> {
    cluster: Cluster,
    changes: &'a Changes,
    notes: Notes,
    /// The pods that a drain could not evict.
    unevicted: Vec<PodId>,
    /// The workloads whose rollout was stuck.
    stuck: Vec<WorkloadId>,
}

type Verdict = (Outcome, Vec<String>);

const DONE: Verdict = (Outcome::Done, Vec::new());

fn refused(why: String) -> Verdict {
    (Outcome::Refused, vec![why])
}

impl<'a> Simulator<'a> {
    pub fn new(cluster: Cluster, changes: &'a Changes) -> Self {
        let mut notes = Notes::default();
        assumptions::of_placement(&cluster, &mut notes);
        assumptions::of_settling(&cluster, &mut notes);
        refusals::of_proposal(cluster.objects()).for_each(|note| notes.add(note));
        Self { cluster, changes, notes, unevicted: Vec::new(), stuck: Vec::new() }
    }

    fn play(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<Verdict, LookupError> {
        let nodes = |which| lookup::nodes(&self.cluster, which);
        match event {
            Event::Fail(which) => {
                let nodes = nodes(which)?;
                events::fail(&mut self.cluster, &nodes, chooser)
            }
            Event::Recover(which) => {
                let nodes = nodes(which)?;
                events::recover(&mut self.cluster, &nodes, chooser)
            }
            Event::Drain(which) => return Ok(self.drain(&nodes(which)?, chooser)),
            Event::Undrain(which) => {
                let nodes = nodes(which)?;
                events::undrain(&mut self.cluster, &nodes, chooser)
            }
            Event::Scale { id, count } => {
                return self.scale(lookup::workload(&self.cluster, id)?, *count, chooser);
            }
            Event::Rollout(id) => {
                return Ok(self.rollout(lookup::releasable(&self.cluster, id)?, chooser));
            }
            Event::Delete(id) => return self.delete(id, chooser),
            Event::Apply(file) => return self.apply_file(file, chooser),
            _ => {
                return Err(LookupError::unsupported(event, PlatformKind::Kubernetes));
            }
        }
        Ok(DONE)
    }

    fn drain(&mut self, nodes: &[NodeId], chooser: &mut dyn Chooser) -> Verdict {
        let left = events::drain(&mut self.cluster, nodes, chooser);
        self.unevicted.extend(&left);
        let cluster = &self.cluster;
        let mut details = waiting::of_drain(cluster, &left);
        let is_back = |&&(pod, change): &&(_, Change)| {
            matches!(change, Change::Bound(node, _) if nodes.binary_search(&node).is_ok())
                && !cluster.pod(pod).is_daemon(cluster)
        };
        let back = cluster
            .journal()
            .iter()
            .filter(is_back)
            .map(|&(pod, _)| cluster.pod_name(pod))
            .collect_vec();
        if !back.is_empty() {
            details.push(format!(
                "The cordon does not keep off {}: a toleration lets a replacement come back.",
                words::list(back)
            ));
        }
        (if left.is_empty() { Outcome::Done } else { Outcome::Blocked }, details)
    }

    fn scale(
        &mut self,
        id: WorkloadId,
        count: u64,
        chooser: &mut dyn Chooser,
    ) -> Result<Verdict, LookupError> {
        let state = self.cluster.workload(id);
        if state.spec.is_daemon_set() {
            self.cluster.begin_event();
            return Ok(refused(
                "A DaemonSet has no replicas to scale: it runs one pod on each node.".to_owned(),
            ));
        }
        let replicas = u32::try_from(count)
            .ok()
            .filter(|&count| count <= limits::REPLICAS)
            .ok_or_else(|| limits::too_many_replicas(count))?;
        limits::check_effort(&state.spec, replicas, self.cluster.node_slots())?;
        self.cluster
            .check_size(&Objects::default(), replicas.saturating_sub(state.replicas).into())?;
        if let Some(scaler) = self.cluster.objects().autoscaler(state.name()) {
            self.notes.add(format!(
                "{} would go on to scale {} by its load, which is not modelled.",
                scaler.meta.name,
                state.name()
            ));
        }
        events::scale(&mut self.cluster, id, replicas, chooser);
        Ok(DONE)
    }

    fn rollout(&mut self, id: WorkloadId, chooser: &mut dyn Chooser) -> Verdict {
        let refusal = match self.cluster.workload(id).spec.controller {
            Controller::ReplicaSet => {
                "A ReplicaSet has no rollouts: it keeps its pods when its template changes."
            }
            Controller::Deployment { paused: Some(_), .. } => "The Deployment is paused.",
            Controller::Rollout(ref rollout) if rollout.paused.is_some() => {
                "The Rollout is paused."
            }
            _ => {
                events::rollout(&mut self.cluster, id, chooser);
                return self.of_rollouts(&controllers::rolled_with(&self.cluster, id));
            }
        };
        self.cluster.begin_event();
        refused(refusal.to_owned())
    }

    fn of_rollouts(&mut self, workloads: &[WorkloadId]) -> Verdict {
        let stuck = workloads
            .iter()
            .map(|&id| controllers::release_lead(&self.cluster, id))
            .unique()
            .filter(|&id| !controllers::is_rolled_out(&self.cluster, id))
            .collect_vec();
        let details = stuck.iter().flat_map(|&id| waiting::of_rollout(&self.cluster, id));
        let details = details.collect_vec();
        self.stuck.extend(stuck);
        (if details.is_empty() { Outcome::Done } else { Outcome::Stuck }, details)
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

    fn delete(&mut self, typed: &str, chooser: &mut dyn Chooser) -> Result<Verdict, LookupError> {
        let name = lookup::object(&self.cluster, typed)?;
        if let Some(why) = refusals::of_deletion(&name) {
            self.cluster.begin_event();
            return Ok(refused(why));
        }
        events::delete(&mut self.cluster, &name, chooser);
        assumptions::of_references(self.cluster.objects(), self.cluster.objects(), &mut self.notes);
        Ok(DONE)
    }

    fn apply_file(
        &mut self,
        file: &str,
        chooser: &mut dyn Chooser,
    ) -> Result<Verdict, LookupError> {
        let change = self.changes.iter().find(|(name, change)| name == file && !change.is_empty());
        let Some((_, change)) = change else {
            return Err(LookupError::Unsupported(InputError::new(format!(
                "`{file}` holds no Kubernetes object"
            ))));
        };
        self.cluster.check_size(change, 0)?;
        let refusals = refusals::of_change(&self.cluster, change);
        let mut change = change.clone();
        change.retain(|name| !refusals.contains_key(name));
        // Lifting a pause starts the rollout of a template that was changed earlier.
        let revision = |cluster: &Cluster, id| {
            let state = cluster.workload(id);
            (state.current.number, state.spec.rolls_by_itself() || state.old.is_empty())
        };
        let before =
            self.cluster.workload_ids().map(|id| (id, revision(&self.cluster, id))).collect_vec();
        events::apply(&mut self.cluster, &change, chooser);
        assumptions::of_objects(&change, self.cluster.objects(), &mut self.notes);
        let rolling = before.into_iter().filter(|&(id, was)| {
            revision(&self.cluster, id) != was && self.cluster.workload(id).spec.rolls_by_itself()
        });
        let (outcome, details) = self.of_rollouts(&rolling.map(|(id, _)| id).collect_vec());
        let outcome = if refusals.is_empty() { outcome } else { outcome.max(Outcome::Refused) };
        Ok((outcome, refusals.into_values().chain(details).collect()))
    }

    fn step(&mut self, (outcome, details): Verdict) -> Step {
        assumptions::of_event(&self.cluster, &mut self.notes);
        let details = [details, releases::of_admission(&self.cluster)].concat();
        Step { outcome, actions: actions::of_journal(&self.cluster), details }
    }
}

impl Simulation for Simulator<'_> {
    fn settle(&mut self, chooser: &mut dyn Chooser) -> Step {
        let rolling = self.in_mid_rollout().collect_vec();
        events::start(&mut self.cluster, chooser);
        let verdict = self.of_rollouts(&rolling);
        self.step(verdict)
    }

    fn apply(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<Step, LookupError> {
        let verdict = self.play(event, chooser)?;
        Ok(self.step(verdict))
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
