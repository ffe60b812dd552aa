//! `webhook-single-point`: one node failure can take down every backend of a fail-closed webhook.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::backends::{self, Hook, Served};
use super::fix::{self, Patch};
use super::{Context, Run, separation};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::controllers;
use crate::kube::model::PodRequest;
use crate::kube::state::{Cluster, WorkloadId};
use crate::meta::{Located, Text};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "webhook-single-point",
    severity: Severity::Error,
    summary: "One node failure can take down every backend of a fail-closed admission webhook",
    explanation: "\
        While a webhook with `failurePolicy: Fail`, the default, has no ready backend, the API server \
        refuses every request that it would be sent. If it guards the creation of pods, the pods that \
        a failed node took with it cannot be replaced until the webhook is back, and the finding is \
        an error. Otherwise it is a warning.\n\n\
        It fires for one backend, for backends that a dump shows on one node, and for pods yet to be \
        placed that no hard rule keeps on two nodes. Required anti-affinity, a `DoNotSchedule` spread \
        constraint and a host port are hard rules; preferences are not. An autoscaled backend is \
        judged at its minimum.",
    bad: example!(
        "--nodes 3",
        deployment!("gate", 2),
        webhook!("objectSelector: {matchLabels: {checked: always}}")
    ),
    good: example!(
        "--nodes 4",
        deployment!("gate", 2, pod: [required!(podAntiAffinity: "gate")]),
        webhook!("objectSelector: {matchLabels: {checked: always}}")
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

enum Weakness {
    OnePod,
    OneNode(Located<Text>),
    NoRule,
}

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let cluster = &context.settled;
    let all = backends::all(&context.objects, cluster);
    all.iter()
        .filter_map(|served| Some(finding(cluster, served, weakness(cluster, served)?)))
        .collect()
}

/// The fewest pods that the workload is ever meant to have, and where that is written.
fn fewest(cluster: &Cluster, id: WorkloadId) -> Located<u32> {
    let state = cluster.workload(id);
    let span = state.spec.replicas.map_or(state.spec.meta.span, |written| written.span);
    let scaler = cluster.objects().autoscaler(state.name());
    scaler.map_or(Located::new(controllers::desired(cluster, id), span), |scaler| {
        scaler.min.with(scaler.min.value.max(1))
    })
}

fn backend_count(cluster: &Cluster, served: &Served) -> usize {
    let made = served.workloads.iter().map(|&id| fewest(cluster, id).value as usize);
    made.sum::<usize>() + served.pods.len()
}

fn weakness(cluster: &Cluster, served: &Served) -> Option<Weakness> {
    // Without nodes there is no telling how many pods a DaemonSet has.
    let is_counted =
        |&id| !cluster.objects().nodes.is_empty() || !cluster.workload(id).spec.is_daemon_set();
    if backend_count(cluster, served) == 1 && served.workloads.iter().all(is_counted) {
        return Some(Weakness::OnePod);
    }
    if served.workloads.iter().any(|&id| cluster.workload(id).spec.is_daemon_set()) {
        return None;
    }
    let made = served.workloads.iter().flat_map(|&id| cluster.pods_of(id));
    let pods = made.chain(served.pods.iter().copied()).collect_vec();
    let hosts =
        pods.iter().filter_map(|&pod| cluster.pod(pod).input()?.node.as_ref()).collect_vec();
    let classes =
        served.workloads.iter().map(|&id| (cluster.current_class(id), fewest(cluster, id).value));
    let classes = classes.chain(served.pods.iter().map(|&pod| (cluster.pod(pod).class, 1)));
    match hosts[..] {
        _ if !hosts.iter().all_equal() => None,
        [host, _, ..] if hosts.len() == pods.len() => Some(Weakness::OneNode(host.clone())),
        _ if separation::is_forced(cluster, &classes.collect_vec()) => None,
        _ => Some(Weakness::NoRule),
    }
}

fn finding(cluster: &Cluster, served: &Served, weakness: Weakness) -> Finding {
    let (names, count) = (served.names(cluster), backend_count(cluster, served));
    let (webhooks, backends) = (backends::named(&served.hooks), words::list(&names));
    let (message, fault) = match &weakness {
        Weakness::OnePod => {
            (format!("one pod, of {backends}, is all that serves {webhooks}"), "one pod")
        }
        Weakness::OneNode(node) => (
            format!("all the pods of {backends}, which serve {webhooks}, run on {}", node.value),
            "all on one node",
        ),
        Weakness::NoRule => (
            format!(
                "no hard rule keeps the {count} pods of {backends}, which serve {webhooks}, off one node"
            ),
            "all may share a node",
        ),
    };
    let guards_pods = |hook: &&Hook| hook.hook.rule_for(PodRequest::Create).is_some();
    let on_pods = served.hooks.iter().find(guards_pods);
    let mut finding = Finding::new(&DOC, message).subjects(
        backends::configurations(&served.hooks).into_iter().chain(&names).map(ToString::to_string),
    );
    for &id in &served.workloads {
        finding = finding.label(fewest(cluster, id).span, fault);
    }
    for pod in served.pods.iter().filter_map(|&pod| cluster.pod(pod).input()).take(2) {
        finding = finding.label(pod.meta.span, fault);
    }
    if let Weakness::OneNode(node) = &weakness {
        finding = finding.label(node.span, "this one");
    }
    let shown = on_pods.unwrap_or(&served.hooks[0]);
    let policy = shown.hook.fails_closed.span;
    let by_default = if policy == shown.hook.name.span { " by default" } else { "" };
    finding = finding
        .label(shown.selector.span, "the webhook's Service picks only these")
        .label(policy, format!("the webhook fails closed{by_default}"));
    finding = match on_pods.and_then(|hook| hook.hook.rule_for(PodRequest::Create)) {
        Some(rule) => finding.label(rule, "and guards the creation of pods").detail(
            "When that node fails, no pod that it guards can be created until a backend is ready again, not even to replace those that were lost.",
        ),
        None => {
            let resources: BTreeSet<_> = served.hooks.iter().flat_map(|hook| &hook.hook.resources).collect();
            let resources = resources.into_iter().map(|name| format!("`{name}`"));
            finding.severity(Severity::Warning).detail(format!(
                "When that node fails, the guarded requests on {} are refused until a backend is ready again.",
                words::list(resources)
            ))
        }
    };
    mended(cluster, served, &weakness, finding)
}

/// Offers a spread constraint, which unlike anti-affinity leaves room for a surge pod on any two nodes.
fn mended(cluster: &Cluster, served: &Served, weakness: &Weakness, finding: Finding) -> Finding {
    let finding =
        finding.help("run at least two backends, with a hard rule that keeps them on two nodes");
    let ([id], []) = (&served.workloads[..], &served.pods[..]) else { return finding };
    let (state, objects) = (cluster.workload(*id), cluster.objects());
    let borrowed = state.spec.argo().is_some_and(|rollout| rollout.lender().is_some());
    if state.inferred || state.spec.is_daemon_set() || borrowed || cluster.pair(*id).is_some() {
        return finding;
    }
    let apart = separation::is_forced(cluster, &[(cluster.current_class(*id), 2)]);
    let more = matches!(weakness, Weakness::OnePod);
    match objects.autoscaler(state.name()).filter(|_| more) {
        Some(scaler) if apart && scaler.max.value > 1 => {
            return finding.patch(&scaler.meta.name, "spec", &format!("{}: 2", scaler.fields().0));
        }
        Some(scaler) => {
            return finding.help(format!(
                "raise the minimum of {} to 2, with a hard rule that keeps the pods on two nodes",
                scaler.meta.name
            ));
        }
        None if apart && !more => {
            return finding.help("its rules already keep new pods apart, so delete one of these");
        }
        None => {}
    }
    let constraint =
        fix::spread_by_host(state, "whenUnsatisfiable: DoNotSchedule\nnodeTaintsPolicy: Honor");
    let parts = [
        more.then(|| "replicas: 2".to_owned()),
        (!apart).then(|| fix::under("template.spec.topologySpreadConstraints", &constraint)),
    ];
    finding.patch(state.name(), "spec", &parts.into_iter().flatten().join("\n"))
}
