//! Notes on what is taken for granted about Canaries, Rollouts and admission webhooks.

use super::model::{Canary, Objects, PodRequest, Truth, Webhook};
use super::state::Cluster;
use crate::finding::Notes;
use crate::words;

/// For any answer: the Canaries and Rollouts of `objects` that make no pods here.
pub fn of_objects(objects: &Objects, all: &Objects, notes: &mut Notes) {
    let idle = || objects.canaries.iter().filter(|canary| all.release_of(&canary.target).is_none());
    let unlabelled = |canary: &Canary| {
        let target = all.workloads.get(&canary.target);
        target.is_some_and(|target| all.flagger.chosen_label(target).is_none())
    };
    notes.about(format!(
            "Flagger never initialises a Canary whose target's matchLabels have none of its selector labels ({}; see `--flagger-selector-labels`)",
            words::list(&all.flagger.selector_labels)
        ),
        idle().filter(|canary| unlabelled(canary)).map(|canary| &canary.meta.name),
    );
    notes.about(
        "Canaries whose target is no Deployment or DaemonSet of the input are left out",
        idle().filter(|canary| !unlabelled(canary)).map(|canary| &canary.meta.name),
    );
    notes.about(
        "Rollouts whose workloadRef the input lacks are left out",
        objects.rollouts.names().filter(|name| all.workloads.get(name).is_none()),
    );
}

/// For any answer that plays events.
pub fn of_events(cluster: &Cluster, notes: &mut Notes) {
    let objects = cluster.objects();
    let canaries = objects.all_releases().map(|release| &release.canary.meta.name);
    let rollouts = objects.rollouts.names().filter(|name| objects.workloads.get(name).is_some());
    notes.about(
        "Every analysis is taken to pass, and every pause to be promoted",
        canaries.chain(rollouts),
    );
    let closed = objects.fail_closed_webhooks().filter(|(_, hook)| !hook.pod_requests.is_empty());
    let served = |hook: &Webhook| {
        cluster.gates().iter().any(|gate| {
            std::ptr::eq(gate.hook(), hook)
                && !cluster.pod_index().query(gate.backends).classes.is_empty()
        })
    };
    notes.about(
        "Webhooks whose backends the input lacks are taken to answer always",
        closed.filter(|(_, hook)| !served(hook)).map(|(_, hook)| &hook.name.value),
    );
    let hooks = cluster.gates().iter().map(|gate| gate.hook()).filter(|hook| served(hook));
    let unsure = hooks.filter(|hook| {
        cluster.workload_ids().any(|id| {
            let pod = &cluster.class(cluster.current_class(id)).admitted_pod;
            hook.guards(PodRequest::Create, &pod.namespace, &pod.labels, objects) == Truth::Maybe
        })
    });
    notes.about(
        "Where it depends on matchConditions, or on the labels of a namespace that the input lacks, pods are taken to pass by these webhooks",
        unsure.map(|hook| &hook.name.value),
    );
}
