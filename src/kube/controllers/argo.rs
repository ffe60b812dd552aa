//! The Argo Rollouts controller, with every pause promoted and every analysis passing.

use itertools::Itertools;

use super::deployment::{Set, take, total};
use super::replica_set;
use super::status;
use crate::kube::model::{ArgoRollout, Delivery, PodSource, RolloutLimits, ScaleDown, Split};
use crate::kube::state::{Cluster, Progress, Update, WorkloadId};
use crate::sim::Chooser;

pub fn sync(
    cluster: &mut Cluster,
    id: WorkloadId,
    rollout: &ArgoRollout,
    chooser: &mut dyn Chooser,
) {
    follow_template(cluster, id, rollout);
    replica_set::sync_revisions(cluster, id, chooser);
    let state = cluster.workload(id);
    let Progress::Argo(update) = state.progress else { return };
    let (replicas, before) = (state.replicas, Set::all_of(cluster, id));
    let stable_at = state.old.iter().position(|old| old.number == update.stable);

    let mut others = before.clone();
    let mut new = others.pop().unwrap_or_default();
    let mut stable = stable_at.map(|at| others.remove(at)).unwrap_or_default();
    let halted = rollout.paused.is_some() && stable_at.is_some();
    let (wanted, is_last) = match stable_at {
        Some(_) => rollout.strategy.split_at(replicas, update.step),
        None => (Split { stable: 0, new: replicas }, true),
    };
    match &rollout.strategy.value {
        _ if halted && new.size == 0 => stable.size = replicas.into(),
        _ if halted => {}
        Delivery::Canary { rolling, .. } => {
            let pace = rolling.deployment_limits(replicas);
            trade(&mut stable, &mut new, &mut others, wanted, replicas.into(), pace);
        }
        Delivery::Routed { .. } | Delivery::BlueGreen { .. } => {
            (stable.size, new.size) = (wanted.stable.into(), wanted.new.into());
            others.iter_mut().for_each(|set| set.size = 0);
        }
    }
    let mut sets = others;
    stable_at.into_iter().for_each(|at| sets.insert(at, stable));
    sets.push(new);

    let reached = !halted && sets == before && new.available >= new.size;
    let next = if reached && !is_last {
        Update { step: update.step + 1, ..update }
    } else if reached && new.available >= replicas.into() || stable_at.is_none() {
        Update { stable: update.new, step: 0, ..update }
    } else {
        update
    };
    if sets != before || next != update {
        cluster.update_workload(id, |state| {
            state.progress = Progress::Argo(next);
            Set::resize(state, &sets);
        });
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
        let step = if new == update.new { update.step } else { 0 };
        cluster.update_workload(id, |state| {
            state.progress = Progress::Argo(Update { new, step, ..update });
            state.current.avoids = avoids;
        });
    }
}

/// One move towards the wanted split, within `maxSurge` and `maxUnavailable`. Abandoned revisions go first.
fn trade(
    stable: &mut Set,
    new: &mut Set,
    others: &mut [Set],
    wanted: Split,
    replicas: i64,
    pace: RolloutLimits,
) {
    let (wanted_stable, wanted_new) = (i64::from(wanted.stable), i64::from(wanted.new));
    let floor = replicas - i64::from(pace.unavailable);
    let serving = |set: &Set| set.available.min(set.size);
    let mut room = replicas + i64::from(pace.surge) - stable.size - new.size - total(others);
    for (set, wanted) in [(&mut *stable, wanted_stable), (&mut *new, wanted_new)] {
        let growth = (wanted - set.size).min(room).max(0);
        set.size += growth;
        room -= growth;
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

/// Starts a Rollout that borrows a template, and scales down the lender as `workloadRef.scaleDown` asks.
pub fn take_over(cluster: &mut Cluster, id: WorkloadId, update: Update) {
    let state = cluster.workload(id);
    if state.dormant {
        return cluster.update_workload(id, |state| state.dormant = false);
    }
    let Some(PodSource::Borrowed { scale_down, .. }) = state.spec.argo().map(|argo| &argo.pods)
    else {
        return;
    };
    let (healthy, running) = (status::is_rolled_out(cluster, id), cluster.headcount(id).running);
    let left = match scale_down {
        ScaleDown::OnSuccess | ScaleDown::Progressively if healthy => Some(0),
        ScaleDown::Progressively if running > 0 => Some(state.replicas.saturating_sub(running)),
        _ => None,
    };
    if let Some((lender, left)) = cluster.lender(id).zip(left)
        && left < cluster.workload(lender).replicas
    {
        cluster.update_workload(lender, |state| state.replicas = left);
    }
    if healthy {
        let done = Progress::Argo(Update { taking_over: false, ..update });
        cluster.update_workload(id, |state| state.progress = done);
    }
}

/// The Rollouts that borrow this workload's template.
pub fn borrowers(cluster: &Cluster, id: WorkloadId) -> Vec<WorkloadId> {
    let name = cluster.workload(id).name();
    let rollouts = cluster.objects().rollouts.iter().filter(|argo| argo.lender() == Some(name));
    rollouts.filter_map(|argo| cluster.workload_named(&argo.meta.name)).collect_vec()
}
