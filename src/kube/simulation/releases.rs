//! Says what Flagger, Argo Rollouts and a webhook with no backend are waiting for.

use itertools::Itertools;

use crate::kube::controllers;
use crate::kube::model::{ArgoRollout, Avoidance, Delivery, IntOrPercent, PodRequest, Rolling};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, Cluster, Pair, Phase, PodId, Progress, WorkloadId};
use crate::words;

/// Sentences on a Canary that has not finished its release.
/// `update` are those on the update of the workload that it waits for.
pub fn explain_canary(
    cluster: &Cluster,
    pair: &Pair,
    update: impl FnOnce(WorkloadId) -> Vec<String>,
) -> Vec<String> {
    let awaited = controllers::awaited(cluster, pair).unwrap_or(pair.primary);
    let Progress::Target(phase) = cluster.workload(pair.target).progress else { return Vec::new() };
    let (canary, name) = (&pair.release.canary.meta.name, cluster.workload(awaited).name());
    let mut sentences = vec![match phase {
        Phase::Initializing(_) => {
            format!("{canary} is Initializing: the target keeps its pods until {name} is ready.")
        }
        Phase::Progressing if awaited == pair.target => {
            format!("{canary} is Progressing: it promotes nothing until {name} is ready.")
        }
        Phase::Promoting(_) => {
            format!("{canary} is Promoting: the canary pods stay until {name} is updated.")
        }
        _ => format!("{canary} waits for {name} to be ready."),
    }];
    sentences.extend(update(awaited));
    let (other, side) =
        if awaited == pair.target { (pair.primary, "primary") } else { (pair.target, "canary") };
    let in_the_way = cluster.first_pending(awaited).map(|pod| obstacles(cluster, pod, other));
    if let Some(pods) = in_the_way.filter(|pods| !pods.is_empty()) {
        let names = words::list(pods.into_iter().map(|pod| cluster.pod_name(pod)));
        sentences.push(format!(
            "The {side} is in its way, and stays until this phase is over: {names}."
        ));
    }
    if phase == Phase::Progressing && awaited == pair.target {
        sentences.push("After progressDeadlineSeconds, Flagger would fail the release and scale the canary to 0.".to_owned());
    }
    sentences
}

/// The pods of the workload that shut this pod out of a node.
fn obstacles(cluster: &Cluster, pod: PodId, of: WorkloadId) -> Vec<PodId> {
    let cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, pod));
    let all = cluster
        .node_ids()
        .filter_map(|node| cycle_state.obstacle(node, &cycle_state.filter(node).err()?));
    all.filter(|&other| cluster.pod(other).workload() == Some(of)).unique().collect()
}

/// Why a Rollout keeps its stable pods.
pub fn stable_pods_stay(cluster: &Cluster, id: WorkloadId, rollout: &ArgoRollout) -> String {
    let state = cluster.workload(id);
    let wanted = words::count(state.current.size, "new pod");
    let why = match &rollout.strategy.value {
        _ if rollout.paused.is_some() => return "The Rollout is paused.".to_owned(),
        _ if state.old.iter().any(|set| set.is_experiment && set.size > 0) => {
            let pods = state.old.iter().filter(|set| set.is_experiment).map(|set| set.size);
            format!(
                "This step waits for an experiment, which needs {} beside the others.",
                words::count(pods.sum::<u32>(), "more pod")
            )
        }
        _ if let needed = rollout.ready_needed(state.current.size)
            && needed > state.current.size =>
        {
            format!(
                "replicaProgressThreshold asks for {needed} ready pods, and this step has only {wanted}."
            )
        }
        Delivery::BlueGreen { .. } => {
            format!("Blue-green keeps every old pod until it has {wanted} running.")
        }
        Delivery::Routed { dynamic: false, .. } => format!(
            "With trafficRouting, every stable pod stays to the end, and this step needs {wanted} beside them."
        ),
        Delivery::Routed { dynamic: true, .. } => format!(
            "With dynamicStableScale, stable pods go only after the traffic has moved, and that needs {wanted} running."
        ),
        Delivery::Canary { rolling, .. } => {
            let Progress::Argo(update) = state.progress else { return String::new() };
            let (split, _) = rollout.strategy.split_at(state.replicas, update.step);
            if cluster.headcount(id).total()
                - cluster.revision_headcount(id, &state.current).total()
                <= split.stable
            {
                format!(
                    "This step needs {} running beside {}.",
                    words::count(split.new, "new pod"),
                    words::count(split.stable, "stable one")
                )
            } else {
                allowance(rolling, state.replicas)
            }
        }
    };
    match rollout.anti_affinity {
        Some(how) if how.value == Avoidance::Required => {
            format!(
                "{why} The strategy's antiAffinity keeps new pods off every node that has a stable one."
            )
        }
        _ => why,
    }
}

/// Why the workload's controller cannot create pods, if admission is the cause.
pub fn explain_refused_pods(cluster: &Cluster, id: WorkloadId) -> Option<String> {
    if let Some(refusal) = cluster.workload_refusal(id) {
        return Some(format!("its pods cannot be created: {refusal}"));
    }
    let refused = cluster
        .work_queue
        .refused
        .range((id, ClassId::at(0))..)
        .take_while(|(workload, _)| *workload == id);
    let (webhook, class) = refused
        .filter_map(|&(_, class)| Some((cluster.refusing(PodRequest::Create, class)?, class)))
        .min_by_key(|(webhook, _)| {
            (&webhook.configuration.meta.name, &webhook.hook().name.value)
        })?;
    let own = if cluster.pod_index().matches(webhook.backends, class) {
        "; as these pods are its backends, that lasts until someone changes the webhook"
    } else {
        ""
    };
    Some(format!("its pods cannot be created: {webhook}{own}"))
}

/// A sentence for each workload that is short of pods because admission refuses them.
pub fn explain_admission(cluster: &Cluster) -> Vec<String> {
    let refused = cluster.work_queue.refused.iter().map(|&(id, _)| id).dedup();
    refused
        .filter_map(|id| {
            let state = cluster.workload(id);
            let short = cluster.revision_headcount(id, &state.current).total()
                < controllers::desired(cluster, id);
            let why = explain_refused_pods(cluster, id).filter(|_| short && !state.deleted)?;
            Some(format!("{} is short, as {why}.", state.name()))
        })
        .collect()
}

pub fn allowance(rolling: &Rolling, replicas: u32) -> String {
    let unavailable = rolling.deployment_limits(replicas).unavailable;
    let setting = match rolling.max_unavailable.map(|written| written.value) {
        Some(IntOrPercent::Count(count)) if count == unavailable => {
            format!("maxUnavailable is {count}")
        }
        Some(written) => format!("maxUnavailable {written} of {replicas} comes to {unavailable}"),
        None => format!("maxUnavailable, by default 25% of {replicas}, comes to {unavailable}"),
    };
    format!(
        "No {}old pod may go until a new one runs: {setting}.",
        if unavailable > 0 { "further " } else { "" }
    )
}
