//! Flagger 1.44, with every analysis passing. It looks once an interval, so it acts only on a cluster at rest.

use std::sync::Arc;

use super::status;
use crate::kube::model::{Release, Workload};
use crate::kube::state::{Cluster, Pair, Phase, Progress};

/// Takes the Canary into its next phase, if what this one waits for has happened.
pub fn advance(cluster: &mut Cluster, pair: &Pair) {
    if cluster.workload(pair.primary).dormant {
        return cluster.update_workload(pair.primary, |state| state.dormant = false);
    }
    let Progress::Target(phase) = cluster.workload(pair.target).progress else { return };
    // A promotion overwrites the primary's replicas, and an autoscaler of its own then corrects them.
    let primary = cluster.workload(pair.primary);
    if let Some(scaler) = cluster.objects().autoscaler(primary.name())
        && let in_range = primary.replicas.min(*scaler.max).max(*scaler.min)
        && ![0, in_range].contains(&primary.replicas)
    {
        return cluster.update_workload(pair.primary, |state| state.replicas = in_range);
    }
    if status::awaited(cluster, pair).is_some() {
        return;
    }
    let revision = cluster.workload(pair.target).current.number;
    let next = match phase {
        Phase::Idle(served) if served == revision => return,
        Phase::Idle(_) | Phase::Due => {
            wake_target(cluster, pair);
            Phase::Progressing
        }
        Phase::Progressing => {
            promote(cluster, pair);
            Phase::Promoting(revision)
        }
        Phase::Promoting(promoted) if promoted != revision => Phase::Progressing,
        Phase::Initializing(served) | Phase::Promoting(served) => {
            cluster.update_workload(pair.target, |state| state.scale_to_zero());
            Phase::Idle(served)
        }
    };
    cluster.update_workload(pair.target, |state| state.progress = Progress::Target(next));
}

/// A target at 0 gets as many pods as the primary, or with an autoscaler as its minimum.
fn wake_target(cluster: &mut Cluster, pair: &Pair) {
    let objects = cluster.objects();
    let scaler =
        pair.release.canary.autoscaler.as_ref().and_then(|name| objects.autoscalers.get(name));
    let replicas =
        scaler.map_or(cluster.workload(pair.primary).replicas, |scaler| scaler.min.value);
    cluster.update_workload(pair.target, |state| {
        state.dormant = false;
        if state.replicas == 0 {
            state.replicas = replicas.max(1);
        }
        if let Some(awake) = state.current.template.without_scale_to_zero() {
            state.current.template = Arc::new(awake);
        }
    });
}

/// The primary takes the target's template and strategy, and its replicas unless there is an `autoscalerRef`.
fn promote(cluster: &mut Cluster, pair: &Pair) {
    let promoted = &pair.release.promoted;
    let replicas = cluster.workload(pair.target).replicas;
    cluster.update_workload(pair.primary, |state| {
        state.spec = Arc::new(Workload {
            template: promoted.template.clone(),
            controller: promoted.controller.clone(),
            ..Workload::clone(&state.spec)
        });
        state.start_revision(promoted.template.clone());
        if pair.release.canary.autoscaler.is_none() {
            state.replicas = replicas;
        }
    });
}

/// `revertOnDeletion`: the target takes over the primary's replicas.
pub fn revert(cluster: &mut Cluster, release: &Release) {
    if let Some(pair) = cluster.workload_named(&release.primary).and_then(|id| cluster.pair(id)) {
        let replicas = cluster.workload(pair.primary).replicas;
        wake_target(cluster, &pair);
        cluster.update_workload(pair.target, |state| {
            (state.replicas, state.progress) = (replicas, Progress::Plain)
        });
    }
}
