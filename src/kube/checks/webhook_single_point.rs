//! `webhook-single-point`: one node failure can take down every backend of a fail-closed webhook.

use std::collections::BTreeSet;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::{self, PodTemplate, Strength};
use crate::kube::analysis::webhooks::{self, Hook, Served, Weakness, backend_count, fewest};
use crate::kube::analysis::{Analysis, separation};
use crate::kube::model::{HOSTNAME, PodRequest};
use crate::kube::state::Cluster;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "webhook-single-point",
    severity: Severity::Error,
    summary: "One node failure can take down every backend of a fail-closed admission webhook",
    explanation: "\
        While a webhook with `failurePolicy: Fail`, the default, has no ready backend, the API \
        server refuses every request that it would be sent. If it guards the creation of pods, the \
        pods of a failed node cannot be replaced until the webhook is back, and the finding is an \
        error. It is a warning if the webhook guards something else, or only pods that opt in by a \
        label and the input has no such pod.\n\n\
        It fires for one backend, for backends that a dump shows on one node, and for new pods that \
        no hard rule keeps on two nodes. Required anti-affinity, a `DoNotSchedule` spread constraint \
        and a host port are hard rules; preferences are not. An autoscaled backend is checked at its \
        minimum.",
    bad: example!(
        "--nodes 3",
        deployment!("gate", 2),
        deployment!("web", 1),
        webhook!("objectSelector: {matchLabels: {app: web}}")
    ),
    good: example!(
        "--nodes 4",
        deployment!("gate", 2, pod: [required!(podAntiAffinity: "gate")]),
        deployment!("web", 1),
        webhook!("objectSelector: {matchLabels: {app: web}}")
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let cluster = &analysis.settled;
    let all = webhooks::backends(&analysis.objects, cluster);
    all.iter()
        .filter_map(|served| Some(finding(analysis, served, webhooks::weakness(cluster, served)?)))
        .collect()
}

fn finding(analysis: &Analysis, served: &Served, weakness: Weakness) -> Finding {
    let cluster = &analysis.settled;
    let (names, count) = (served.names(cluster), backend_count(cluster, served));
    let (webhooks, backends) = (webhooks::named(&served.hooks), words::list(&names));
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
                "all {count} pods of {backends}, which serve {webhooks}, may be scheduled on the same node"
            ),
            "all may share a node",
        ),
    };
    let guards_pods = |hook: &&Hook| webhooks::guards_pods(analysis, hook.hook);
    let on_pods = served.hooks.iter().find(guards_pods);
    let mut finding = Finding::new(&DOC, message).subjects(
        webhooks::configurations(&served.hooks).into_iter().chain(&names).map(ToString::to_string),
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
    finding = match on_pods.and_then(|hook| hook.hook.rule_for_new_pods()) {
        Some(rule) if rule.value == PodRequest::Bind => finding.label(rule.span, "and guards the binding of pods").detail(
            "When that node fails, no pod that it guards can be scheduled until a backend is ready again, not even to replace those that were lost.",
        ),
        Some(rule) => finding.label(rule.span, "and guards the creation of pods").detail(
            "When that node fails, no pod that it guards can be created until a backend is ready again, not even to replace those that were lost.",
        ),
        None if served.hooks.iter().any(|it| it.hook.rule_for(PodRequest::Create).is_some()) => {
            finding.severity(Severity::Warning).detail(
                "When that node fails, pods that opt in to the webhook cannot be created until a backend is ready again. The input has no such pod.",
            )
        }
        None => {
            let resources: BTreeSet<_> = served.hooks.iter().flat_map(|hook| &hook.hook.resources).collect();
            let resources = resources.into_iter().map(|name| format!("`{name}`"));
            finding.severity(Severity::Warning).detail(format!(
                "When that node fails, the guarded requests on {} are refused until a backend is ready again.",
                words::list(resources)
            ))
        }
    };
    with_fix(cluster, served, &weakness, finding)
}

/// Offers a spread constraint, which unlike anti-affinity leaves a place for a surge pod on any two nodes.
fn with_fix(cluster: &Cluster, served: &Served, weakness: &Weakness, finding: Finding) -> Finding {
    let finding =
        finding.help("run at least two backends, with a hard rule that keeps them on two nodes");
    let ([id], []) = (&served.workloads[..], &served.pods[..]) else { return finding };
    let (state, objects) = (cluster.workload(*id), cluster.objects());
    let has_workload_ref = state.spec.argo().is_some_and(|rollout| rollout.referenced().is_some());
    if state.spec.is_daemon_set() || has_workload_ref || cluster.pair(*id).is_some() {
        return finding;
    }
    let Some(template) = PodTemplate::for_workload(cluster, *id) else { return finding };
    let apart = separation::is_forced(cluster, &[(cluster.current_class(*id), 2)]);
    let more = matches!(weakness, Weakness::OnePod);
    match objects.autoscaler(state.name()).filter(|_| more) {
        Some(scaler) if apart && scaler.max.value > 1 => {
            let edit = edits::object(&scaler.meta).set(&*format!("spec.{}", scaler.fields().0), 2);
            return finding.with_fix(Fix::new(Safety::Safe, [edit]));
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
    let edits = [
        more.then(|| template.target.set("spec.replicas", 2)),
        (!apart).then(|| template.spread(state, HOSTNAME, Strength::Required)),
    ];
    finding.with_fix(Fix::new(Safety::Safe, edits.into_iter().flatten()))
}
