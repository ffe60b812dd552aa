//! The Argo Rollouts controller, with every pause promoted and every analysis passing.

use itertools::Itertools;

use super::deployment::{ReplicaSet, take, total};
use super::replica_set;
use super::status;
use crate::kube::model::{
    ArgoRollout, Delivery, ExperimentTemplate, PodSource, RolloutLimits, ScaleDown, Split,
};
use crate::kube::state::{Cluster, Progress, Update, WorkloadId, WorkloadState};
use crate::sim::Chooser;

pub fn sync(
    cluster: &mut Cluster,
    id: WorkloadId,
    rollout: &ArgoRollout,
    chooser: &mut dyn Chooser,
) {
    follow_template(cluster, id, rollout);
    cluster.label_by_role(id);
    replica_set::sync_revisions(cluster, id, chooser);
    let state = cluster.workload(id);
    let Progress::Argo(update) = state.progress else { return };
    let has_stable = state.old.iter().any(|old| old.number == update.stable);
    let (wanted, is_last) = match has_stable {
        true => rollout.strategy.split_at(state.replicas, update.step),
        false => (Split::new(0, state.replicas), true),
    };
    let before = ReplicaSet::all_of(cluster, id);
    let is_paused = rollout.paused.is_some() && has_stable;
    let sets = resized(state, rollout, &before, update.stable, (!is_paused).then_some(wanted));
    let ready = cluster.revision_headcount(id, &state.current).ready;
    let is_reached = !is_paused
        && sets == before
        && match rollout.strategy.experiment_at(wanted) {
            Some(templates) => run_experiment(cluster, id, update.stable, templates),
            None => ready >= rollout.ready_needed(wanted.new) && state.current.size == wanted.new,
        };
    let next = if is_reached && !is_last {
        Update { step: update.step + 1, ..update }
    } else if is_reached || !has_stable {
        Update { stable: update.new, step: 0, ..update }
    } else {
        update
    };
    if sets != before || next != update {
        cluster.update_workload(id, |state| {
            ReplicaSet::resize(state, &sets);
            set_update(state, next);
        });
    }
}

/// The ReplicaSets after one move towards the split, or as they stay while the Rollout is paused.
fn resized(
    state: &WorkloadState,
    rollout: &ArgoRollout,
    before: &[ReplicaSet],
    stable: u32,
    wanted: Option<Split>,
) -> Vec<ReplicaSet> {
    let (replicas, mut sets) = (state.replicas, before.to_vec());
    let stable_at = state.old.iter().position(|old| old.number == stable);
    let is_abandoned = |at: &usize| Some(*at) != stable_at && !state.old[*at].is_experiment;
    let abandoned = (0..state.old.len()).filter(is_abandoned).collect_vec();
    let mut others = abandoned.iter().map(|&at| sets[at]).collect_vec();
    let (mut stable, mut new) =
        (stable_at.map(|at| sets[at]).unwrap_or_default(), sets[state.old.len()]);
    match (wanted, &rollout.strategy.value) {
        (None, _) if new.size == 0 => stable.size = replicas.into(),
        (None, _) => {}
        (Some(wanted), Delivery::Canary { rolling, .. }) => {
            let limits = rolling.deployment_limits(replicas);
            scale_within(limits, &mut stable, &mut new, &mut others, wanted, replicas.into());
        }
        (Some(wanted), Delivery::Routed { .. } | Delivery::BlueGreen { .. }) => {
            (stable.size, new.size) = (wanted.stable.into(), wanted.new.into());
            others.iter_mut().for_each(|set| set.size = 0);
        }
    }
    let changed = abandoned.into_iter().zip(others).chain(stable_at.map(|at| (at, stable)));
    changed.chain([(state.old.len(), new)]).for_each(|(at, set)| sets[at] = set);
    sets
}

/// Starts the step's experiment, if it has not yet. True once all its pods are ready.
fn run_experiment(
    cluster: &mut Cluster,
    id: WorkloadId,
    stable: u32,
    templates: &[ExperimentTemplate],
) -> bool {
    let state = cluster.workload(id);
    let mut running = state.old.iter().filter(|old| old.is_experiment && old.size > 0).peekable();
    if running.peek().is_some() || templates.iter().all(|template| template.replicas == 0) {
        return running.all(|set| cluster.revision_headcount(id, set).ready >= set.size);
    }
    cluster.update_workload(id, |state| {
        for template in templates {
            let stable = state.old.iter().find(|old| template.is_stable && old.number == stable);
            let original = stable.unwrap_or(&state.current).clone();
            state.start_experiment(&original, template);
        }
    });
    false
}

/// An experiment ends with its step.
fn set_update(state: &mut WorkloadState, next: Update) {
    if std::mem::replace(&mut state.progress, Progress::Argo(next)) != Progress::Argo(next) {
        state.old.iter_mut().filter(|old| old.is_experiment).for_each(|set| set.size = 0);
    }
}

/// A new revision starts the steps afresh, and its pods avoid the stable ones if the strategy says so.
fn follow_template(cluster: &mut Cluster, id: WorkloadId, rollout: &ArgoRollout) {
    let state = cluster.workload(id);
    let Progress::Argo(update) = state.progress else { return };
    let stable = state.old.iter().find(|old| old.number == update.stable);
    let avoids = stable.zip(rollout.anti_affinity).map(|(stable, how)| (stable.hash.clone(), how));
    let new = state.current.number;
    if new != update.new || avoids.is_some() && avoids != state.current.avoids {
        let next = if new == update.new {
            update
        } else {
            Update { new, step: 0, taking_over: false, ..update }
        };
        cluster.update_workload(id, |state| {
            set_update(state, next);
            state.current.avoids = avoids;
        });
    }
}

/// One move towards the wanted split, within `maxSurge` and `maxUnavailable`. Abandoned revisions go first.
fn scale_within(
    limits: RolloutLimits,
    stable: &mut ReplicaSet,
    new: &mut ReplicaSet,
    others: &mut [ReplicaSet],
    wanted: Split,
    replicas: i64,
) {
    let (wanted_stable, wanted_new) = (i64::from(wanted.stable), i64::from(wanted.new));
    let floor = replicas - i64::from(limits.unavailable);
    let serving = |set: &ReplicaSet| set.available.min(set.size);
    let mut headroom = replicas + i64::from(limits.surge) - stable.size - new.size - total(others);
    for (set, wanted) in [(&mut *stable, wanted_stable), (&mut *new, wanted_new)] {
        let growth = (wanted - set.size).min(headroom).max(0);
        set.size += growth;
        headroom -= growth;
    }
    if total(others) > 0 {
        let available = others.iter().chain([&*stable, &*new]).map(serving).sum::<i64>();
        take(others, i64::MAX, |set| set.size - set.available);
        take(others, available - floor, |set| set.size);
        return;
    }
    let (shrinking, wanted, other) = if new.size > wanted_new {
        (new, wanted_new, stable)
    } else {
        (stable, wanted_stable, new)
    };
    let spare = shrinking.size + serving(other) - floor;
    shrinking.size -= (shrinking.size - wanted).min(spare).max(0);
}

/// Starts a Rollout with a `workloadRef`, and scales down that workload as `scaleDown` asks.
pub fn take_over(cluster: &mut Cluster, id: WorkloadId) {
    let state = cluster.workload(id);
    if state.dormant {
        return cluster.update_workload(id, |state| state.dormant = false);
    }
    let Some(PodSource::WorkloadRef { scale_down, .. }) = state.spec.argo().map(|argo| &argo.pods)
    else {
        return;
    };
    let (healthy, running) = (status::is_rolled_out(cluster, id), cluster.headcount(id).running);
    let left = match scale_down {
        ScaleDown::OnSuccess | ScaleDown::Progressively if healthy => Some(0),
        ScaleDown::Progressively if running > 0 => Some(state.replicas.saturating_sub(running)),
        _ => None,
    };
    if let Some((referenced, left)) = cluster.referenced(id).zip(left)
        && left < cluster.workload(referenced).replicas
    {
        cluster.update_workload(referenced, |state| state.replicas = left);
    }
}

/// The Rollouts whose `workloadRef` names this workload.
pub fn referrers(cluster: &Cluster, id: WorkloadId) -> Vec<WorkloadId> {
    let rollouts = cluster.objects().referrers(cluster.workload(id).name());
    rollouts.iter().filter_map(|name| cluster.workload_named(name)).collect()
}
