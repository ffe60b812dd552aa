//! Notes on what is assumed about Canaries, Rollouts and admission webhooks.

use super::model::{Objects, PodRequest, Truth, Webhook};
use super::state::Cluster;
use crate::finding::{DeliveryNote, DeliveryReason, Notes};

/// For any answer: the Canaries and Rollouts of `objects` that make no pods here.
pub fn of_objects(objects: &Objects, all: &Objects, notes: &mut Notes) {
    let idle = objects.canaries.iter().filter(|canary| all.release_of(&canary.target).is_none());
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
}

/// For any answer that simulates events.
pub fn of_events(cluster: &Cluster, notes: &mut Notes) {
    let objects = cluster.objects();
    let canaries = objects.all_releases().map(|release| &release.canary.meta.name);
    let rollouts = objects.rollouts.names().filter(|name| objects.workloads.get(name).is_some());
    notes.about(DeliveryNote::AnalysisPasses, canaries.chain(rollouts));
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
    let has_backends = cluster.gates().iter().any(|gate| {
        std::ptr::eq(gate.hook(), hook)
            && !cluster.pod_index().query(gate.backends).classes.is_empty()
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
