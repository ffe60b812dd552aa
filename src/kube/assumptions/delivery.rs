//! Notes on what is assumed about Canaries, Rollouts and admission webhooks.

use crate::finding::{DeliveryNote, DeliveryReason, Notes};
use crate::kube::model::{
    ArgoRollout, Canary, Objects, PodRequest, PodSource, ScaleDown, Truth, Webhook,
};
use crate::kube::state::{Cluster, Phase, Progress};
use crate::meta::Located;

/// For any answer: the Canaries and Rollouts of `objects` that make no pods here.
pub fn note_objects(objects: &Objects, all: &Objects, notes: &mut Notes) {
    let idle = objects
        .canaries
        .iter()
        .filter(|canary| !canary.suspended && all.release_of(&canary.target).is_none());
    // A Canary of a Service only shifts traffic.
    for canary in idle.filter(|canary| &*canary.target.kind != "service") {
        let reason = match all.workloads.get(&canary.target) {
            Some(target) if all.flagger.chosen_label(target).is_none() => {
                let labels = all.flagger.selector_labels.iter().map(ToString::to_string);
                DeliveryReason::NoSelectorLabel(labels.collect())
            }
            _ => DeliveryReason::TargetNotInInput,
        };
        notes.not_checked(&canary.meta.name, Some(canary.target.span), reason);
    }
    for rollout in objects.rollouts.iter().filter(|one| all.workloads.get(&one.meta.name).is_none())
    {
        let reason = DeliveryReason::WorkloadRefNotInInput;
        notes.not_checked(&rollout.meta.name, Some(rollout.meta.span), reason);
    }
    objects.canaries.iter().for_each(|canary| note_canary(canary, all, notes));
    let is_change = !std::ptr::eq(objects, all);
    objects.rollouts.iter().for_each(|rollout| note_rollout(rollout, is_change, all, notes));
}

fn note_canary(canary: &Canary, all: &Objects, notes: &mut Notes) {
    let name = &canary.meta.name;
    if canary.suspended {
        return notes.about(DeliveryNote::Suspended, [name]);
    }
    if let Some(reason) = canary.unmodelled.clone() {
        notes.not_checked(name, Some(reason.span), reason.value);
    }
    match &canary.autoscaler {
        Some(scaler) if all.autoscalers.get(scaler).is_none() => {
            notes.guess(name, Some(canary.meta.span), DeliveryReason::AutoscalerNotInInput);
        }
        Some(_) => {}
        None => notes.about(
            DeliveryNote::PromotionResetsReplicas,
            all.autoscaler(&canary.primary()).map(|_| name),
        ),
    }
}

fn note_rollout(rollout: &ArgoRollout, is_change: bool, all: &Objects, notes: &mut Notes) {
    let name = &rollout.meta.name;
    let mut unmodelled =
        [rollout, rollout.running()].into_iter().filter_map(|it| it.unmodelled.clone());
    match unmodelled
        .find(|it| is_change || it.value != DeliveryReason::RollbackWindow)
        .filter(|_| rollout.invalid.is_none())
    {
        Some(Located { value: reason @ DeliveryReason::UnknownField(_), span }) => {
            notes.not_checked(name, Some(span), reason)
        }
        Some(reason) => notes.guess(name, Some(reason.span), reason.value),
        None => {}
    }
    let hash_key = all.workloads.get(name).and_then(|workload| workload.ineffective_hash_key());
    notes.about(DeliveryNote::WrongHashKey, hash_key.map(|_| name));
    let scaler = rollout.referenced().and_then(|workload| all.autoscaler(workload));
    notes.about(DeliveryNote::AutoscalerOnReferencedWorkload, scaler.map(|it| &it.meta.name));
}

/// For a cluster as given: the updates under way, which may be rollbacks. A `rollout` event never is.
pub fn note_rollbacks(cluster: &Cluster, notes: &mut Notes) {
    for id in cluster.workload_ids() {
        let state = cluster.workload(id);
        if let Some(window) = state.spec.argo().and_then(|it| it.unmodelled.as_ref())
            && window.value == DeliveryReason::RollbackWindow
            && state.old.iter().any(|old| cluster.revision_headcount(id, old).total() > 0)
        {
            notes.guess(state.name(), Some(window.span), DeliveryReason::RollbackWindow);
        }
    }
}

/// The workloads that run although a release controller is meant to keep them at 0.
fn note_extra_pods(cluster: &Cluster, notes: &mut Notes) {
    for id in cluster.workload_ids() {
        let state = cluster.workload(id);
        match (state.progress, state.spec.argo().map(|rollout| &rollout.pods)) {
            (Progress::Target(Phase::Idle(_)), _)
                if state.replicas > 0 && cluster.pair(id).is_some() =>
            {
                notes.about(DeliveryNote::TargetKeepsPods, [state.name()]);
            }
            (Progress::Argo(update), Some(PodSource::WorkloadRef { from, scale_down }))
                if !update.taking_over
                    && *scale_down != ScaleDown::Never
                    && cluster
                        .referenced(id)
                        .is_some_and(|it| cluster.workload(it).replicas > 0) =>
            {
                notes.about(DeliveryNote::ReferencedWorkloadStays, [&from.value]);
            }
            _ => {}
        }
    }
}

/// For any answer that simulates events.
pub fn note_events(cluster: &Cluster, notes: &mut Notes) {
    let objects = cluster.objects();
    let canaries = objects.all_releases().map(|release| &release.canary.meta.name);
    let rollouts = objects.rollouts.names().filter(|name| objects.workloads.get(name).is_some());
    notes.about(DeliveryNote::AnalysisPasses, canaries.chain(rollouts));
    note_extra_pods(cluster, notes);
    let closed = objects.fail_closed_webhooks().filter(|(_, hook)| !hook.pod_requests.is_empty());
    for (configuration, hook) in closed {
        if hook.service.is_none() {
            notes.about(DeliveryNote::WebhookByUrl, [&hook.name.value]);
        } else if let Some(reason) = guess_about(cluster, hook) {
            notes.guess(&configuration.meta.name, Some(hook.name.span), reason);
        }
    }
}

fn guess_about(cluster: &Cluster, hook: &Webhook) -> Option<DeliveryReason> {
    let has_backends = cluster.webhooks().iter().any(|webhook| {
        std::ptr::eq(webhook.hook(), hook)
            && !cluster.pod_index().query(webhook.backends).classes.is_empty()
    });
    if !has_backends {
        return Some(DeliveryReason::BackendsNotInInput);
    }
    let may_be_sent = |id| {
        let pod = &cluster.class(cluster.current_class(id)).admitted_pod;
        let is_open = |request: PodRequest| {
            hook.guards(request, &pod.namespace, &pod.labels, cluster.objects()) == Truth::Maybe
        };
        hook.pod_requests.iter().any(|request| is_open(request.value))
    };
    cluster.workload_ids().any(may_be_sent).then_some(match hook.conditions {
        Some(_) => DeliveryReason::MatchConditions,
        None => DeliveryReason::NamespaceLabelsUnknown,
    })
}
