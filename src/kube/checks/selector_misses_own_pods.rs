//! `selector-misses-own-pods`: an anti-affinity term or spread constraint that matches no pod at all.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::fix::{self, Patch};
use super::{Context, Run, separation};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::pod_sets::{Aim, PodRule, SetId};
use crate::meta::{Labels, Operator, Requirement};
use crate::source::Span;

static DOC: CheckDoc = CheckDoc {
    code: "selector-misses-own-pods",
    severity: Severity::Warning,
    summary: "An anti-affinity or spread selector matches no pod of the input, not even the workload's own",
    explanation: "\
        Kubernetes accepts such a rule and it does nothing, so the replicas look spread and are not. \
        Often the label is on the workload but not on its pod template, or the `labelSelector` is \
        left out.\n\n\
        This check judges the input alone. If the rule is aimed at pods that are installed from \
        elsewhere, lint those manifests together with these, or ignore the finding.",
    bad: example!("", deployment!("web", 2, pod: [required!(podAntiAffinity: "web-server")])),
    good: example!("", deployment!("web", 2, pod: [required!(podAntiAffinity: "web")])),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// Where a rule goes wrong, and how.
struct Miss<'a> {
    rule: &'a PodRule,
    span: Span,
    cause: String,
    /// Whether the workload's own selector would mend it.
    of_labels: bool,
}

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    // A template may serve twice: in a Deployment, and in the Rollout or primary made from it.
    let (mut findings, mut seen) = (Vec::new(), FxHashSet::default());
    for (id, set) in
        context.sets.iter().filter(|(_, set)| !context.objects.is_made_primary(&set.name))
    {
        let rules = set
            .rules
            .iter()
            .filter(|rule| rule.aim != Aim::Together && seen.insert(rule.term.span));
        let misses = rules.filter_map(|rule| miss(context, id, rule)).collect_vec();
        if !misses.is_empty() {
            findings.push(finding(context, id, &misses));
        }
    }
    findings
}

fn miss<'a>(context: &Context, id: SetId, rule: &'a PodRule) -> Option<Miss<'a>> {
    let (cluster, term) = (&context.settled, &rule.term);
    let own = &cluster.class(context.sets[id].class).admitted_pod;
    let found = |span, cause: &str, of_labels| {
        Some(Miss { rule, span, cause: cause.to_owned(), of_labels })
    };
    let Some(selector) = term.pods.for_pod(&own.labels) else {
        return found(term.span, "it has no labelSelector", true);
    };
    if selector.requirements.is_empty() && rule.aim == Aim::Spread {
        return found(rule.selector_span(), "an empty selector counts no pod here", true);
    }
    if !cluster.pod_index().query(rule.query).classes.is_empty()
        || context.objects.foreign_pods.iter().any(|pods| selector.matches(&pods.labels))
    {
        return None;
    }
    let unmet =
        selector.requirements.iter().filter(|rule| !rule.matches(&own.labels)).collect_vec();
    let aims_at_others = |operator| matches!(operator, Operator::NotIn | Operator::DoesNotExist);
    match unmet.first() {
        // A manifest without a namespace gets one when it is installed, and labels of a namespace may be unknown.
        None if is_movable(context, id)
            || separation::reaches(&context.objects, term, &own.namespace, &own.namespace) =>
        {
            None
        }
        None => {
            found(term.span, &format!("it does not look in the namespace {}", own.namespace), false)
        }
        _ if unmet
            .iter()
            .all(|rule| aims_at_others(rule.operator) || is_added_later(&rule.key)) =>
        {
            None
        }
        Some(first) => found(first.span, &difference(&own.labels, first), true),
    }
}

fn is_movable(context: &Context, id: SetId) -> bool {
    let (objects, name) = (&context.objects, &context.sets[id].name);
    let pod = || objects.pods.get(name).map(|pod| &pod.meta);
    objects.workloads.get(name).map(|it| &it.meta).or_else(pod).is_some_and(|meta| meta.movable)
}

/// Controllers put these labels on pods.
fn is_added_later(key: &str) -> bool {
    key.ends_with("-hash")
        || key.ends_with("kubernetes.io/pod-name")
        || key.ends_with("kubernetes.io/pod-index")
}

fn difference(labels: &Labels, unmet: &Requirement) -> String {
    let key = &unmet.key;
    match labels.get(key) {
        Some(value) => format!("it asks for `{unmet}`, and its pods have `{key}={value}`"),
        None => format!("its pods have no label `{key}`"),
    }
}

fn finding(context: &Context, id: SetId, misses: &[Miss]) -> Finding {
    let (set, first) = (&context.sets[id], &misses[0]);
    let what =
        if first.rule.aim == Aim::Spread { "a spread constraint" } else { "an anti-affinity term" };
    let message =
        format!("{what} of {} matches no pod, not even its own: {}", set.name, first.cause);
    let finding = misses.iter().fold(Finding::new(&DOC, message), |finding, miss| {
        finding.label(miss.span, "matches no pod")
    });
    let mut finding = finding
        .subject(set.name.to_string())
        .detail("Only the input was searched: pods that are installed from elsewhere may match.")
        .help("if it is meant for these pods, select them by labels that their template has");
    let Some(workload) = set.workload.map(|id| &context.settled.workload(id).spec) else {
        return finding;
    };
    if first.of_labels {
        finding = finding.label(workload.template.labels.span, "the labels of its pods");
    }
    let spreads_already = set.rules.iter().any(|rule| {
        rule.key() == first.rule.key() && rule.selects(id) && rule.term.span != first.rule.term.span
    });
    let fields = format!("labelSelector: {}", fix::selector(&workload.selector));
    let mends_all = misses.len() == 1
        && first.of_labels
        && first.rule.term.namespaces.is_empty()
        && !spreads_already;
    finding.offer(fix::of_rule(context, id, first.rule, &fields).filter(|_| mends_all))
}
