//! The rollouts and releases that wait for a pod which has no node.

use super::deadlock::{Certainty, Prover};
use super::diagnosis::{diagnose, spare_nodes};
use super::play::play;
use super::scenario;
use super::{Analysis, SetId, start};
use crate::finding::Diagnosis;
use crate::kube::controllers::{self, events};
use crate::kube::state::{Change, Cluster, WorkloadId};
use crate::meta::{Located, ObjectName};
use crate::sim::Seeded;

pub struct StuckRollout<T> {
    /// The workload, or its Canary.
    pub name: ObjectName,
    pub workload: WorkloadId,
    /// The pods that serve between releases.
    pub set: SetId,
    /// The size at which it is stuck: its own, or else its autoscaler's maximum.
    pub pods: Located<u32>,
    pub diagnosis: Diagnosis,
    pub certainty: Certainty,
    /// `None` for a plain rolling update.
    pub sides: Option<Sides>,
    /// What the caller made of the stuck cluster.
    pub seen: T,
}

/// What a Canary's release or a Rollout's update must run at once.
pub struct Sides {
    pub awaited: Side,
    pub new_wanted: u32,
    pub new_running: u32,
    pub old_running: u32,
    /// The running pods of the Canary's other workload.
    pub other_running: u32,
}

#[derive(Clone, Copy)]
pub enum Side {
    Canary,
    Primary,
    Rollout,
    Experiment,
}

struct Search<'a, T> {
    analysis: &'a Analysis<'a>,
    prover: Prover<'a>,
    look: fn(&Cluster, WorkloadId) -> T,
}

/// `look` is shown the cluster in which each is stuck.
pub fn stuck<T>(analysis: &Analysis, look: fn(&Cluster, WorkloadId) -> T) -> Vec<StuckRollout<T>> {
    let cluster = &analysis.settled;
    if !analysis.has_nodes() {
        return Vec::new();
    }
    let mut search = Search { analysis, prover: Prover::new(cluster), look };
    let subjects = controllers::rollout_subjects(cluster).into_iter();
    subjects.filter_map(|(name, id)| search.find(&name, id)).collect()
}

/// Whether the next rollout of the workload does not finish.
pub fn is_stuck(analysis: &Analysis, id: WorkloadId) -> bool {
    analysis.has_nodes()
        && analysis
            .what_if(|it| roll_out(it, id, 0, |_, is_stuck| is_stuck.then_some(())))
            .is_some()
}

/// Shows `judge` the state that a rollout ends in and whether it is stuck, and then goes back.
pub fn roll_out<R>(
    cluster: &mut Cluster,
    id: WorkloadId,
    seed: u64,
    judge: impl FnOnce(&Cluster, bool) -> Option<R>,
) -> Option<R> {
    let rollout = scenario::rollout(cluster, id);
    play(cluster, &rollout, &mut Seeded(seed), |after, results| {
        judge(after, results.iter().any(|it| it.blocks))
    })
    .ok()?
}

impl<T> Search<'_, T> {
    fn find(&mut self, name: &ObjectName, id: WorkloadId) -> Option<StuckRollout<T>> {
        let (analysis, settled) = (self.analysis, &self.analysis.settled);
        let serving = settled.pair(id).map_or(id, |pair| pair.primary);
        let (own, at) = (analysis.sets.with_workload(id)?, analysis.sets.with_workload(serving)?);
        let (set, is_plain) = (&analysis.sets[at], controllers::rolls_plainly(settled, id));
        if analysis.is_excluded(own) || analysis.is_excluded(at) || is_plain && set.pods.value == 0
        {
            return None;
        }
        let is_under_way = match is_plain {
            true => !analysis.pending(at).is_empty(),
            false => controllers::is_releasing(settled, id) || !settled.workload(id).old.is_empty(),
        };
        if is_under_way {
            return analysis.what_if(|cluster| self.describe(cluster, name, id, at, set.pods));
        }
        // A plain rollout needs one more node at a time, and a release at most one for each pod.
        let enough = if is_plain { 1 } else { 2 * set.pods.value as usize + 1 };
        if analysis.is_large
            && (is_plain && set.daemon || spare_nodes(settled, set.class, enough) == enough)
        {
            return None;
        }
        let max = analysis.simulated_max(at).filter(|_| !analysis.fit.covers_at_max(at));
        [set.pods].into_iter().chain(max).find_map(|pods| {
            analysis.what_if(|cluster| {
                if pods != set.pods {
                    start::scale(cluster, serving, pods.value);
                }
                cluster.first_pending(serving).is_none().then_some(())?;
                if is_plain && finds_nodes_alone(cluster, id) {
                    return None;
                }
                events::rollout(cluster, id, &mut Seeded::default());
                if is_plain && lost_its_place(cluster) {
                    return None;
                }
                self.describe(cluster, name, id, at, pods)
            })
        })
    }

    fn describe(
        &mut self,
        cluster: &mut Cluster,
        name: &ObjectName,
        id: WorkloadId,
        set: SetId,
        pods: Located<u32>,
    ) -> Option<StuckRollout<T>> {
        let awaited =
            cluster.pair(id).map_or(Some(id), |pair| controllers::awaited(cluster, &pair))?;
        let pod = cluster.first_pending(awaited)?;
        let is_plain = controllers::rolls_plainly(cluster, id);
        let sides = if is_plain { None } else { Some(sides(cluster, id, awaited)?) };
        let diagnosis = diagnose(cluster, pod);
        let certainty = self.prover.certainty(cluster, id, pod, &diagnosis);
        let (name, seen) = (name.clone(), (self.look)(cluster, id));
        Some(StuckRollout { name, workload: id, set, pods, diagnosis, certainty, sides, seen })
    }
}

/// `None` if no pod of the release is in the way of the new ones.
fn sides(cluster: &Cluster, id: WorkloadId, awaited: WorkloadId) -> Option<Sides> {
    let experiment =
        cluster.workload(awaited).old.iter().filter(|set| set.is_experiment && set.size > 0);
    let experiment = experiment.map(|set| cluster.revision_headcount(awaited, set));
    if let Some((new_wanted, new_running)) =
        experiment.map(|it| (it.total(), it.running)).reduce(|a, b| (a.0 + b.0, a.1 + b.1))
    {
        let old_running = cluster.headcount(awaited).running - new_running;
        return Some(Sides {
            awaited: Side::Experiment,
            new_wanted,
            new_running,
            old_running,
            other_running: 0,
        });
    }
    let new = cluster.revision_headcount(awaited, &cluster.workload(awaited).current);
    let old_running = cluster.headcount(awaited).running - new.running;
    let (awaited, other) = match cluster.pair(id) {
        Some(pair) if awaited == pair.target => (Side::Canary, Some(pair.primary)),
        Some(pair) => (Side::Primary, Some(pair.target)),
        None => (Side::Rollout, None),
    };
    let other_running = other.map_or(0, |other| cluster.headcount(other).running);
    let (new_wanted, new_running) = (new.total(), new.running);
    (old_running + other_running > 0).then_some(Sides {
        awaited,
        new_wanted,
        new_running,
        old_running,
        other_running,
    })
}

/// Whether other pods are pending, and the rollout's own all get a node if those are left to wait.
/// That spares trying each of them at every step: they would change nothing, or [`lost_its_place`].
fn finds_nodes_alone(cluster: &mut Cluster, id: WorkloadId) -> bool {
    let Some(last) = cluster.pending_pods().last() else { return false };
    cluster.scheduler_mode.no_retries_up_to = Some(last);
    let finds = roll_out(cluster, id, 0, |after, _| Some(after.first_pending(id).is_none()));
    cluster.scheduler_mode.no_retries_up_to = None;
    finds == Some(true)
}

/// Whether a pod that was pending before took a place that the rollout freed. That pod is the cause.
fn lost_its_place(after: &Cluster) -> bool {
    let mut changes = after.journal().iter();
    let made = changes.clone().find(|(_, change)| *change == Change::Created).map(|&(pod, _)| pod);
    changes.any(|&(pod, change)| matches!(change, Change::Bound(..)) && Some(pod) < made)
}
