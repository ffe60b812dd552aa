//! `selector-misses-own-pods`: an anti-affinity term or spread constraint that matches no pod at all.

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::{self, PodTemplate};
use crate::kube::analysis::selectors::{self, Miss};
use crate::kube::analysis::{Aim, Analysis, PodRule, SetId, misplaced};
use crate::kube::state::AdmittedPod;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "selector-misses-own-pods",
    severity: Severity::Warning,
    summary: "An anti-affinity or spread selector matches no pod of the input, not even the workload's own",
    explanation: "\
        Kubernetes accepts such a rule and it does nothing, so the replicas look spread and are not. \
        Often the label is on the workload but not on its pod template, or the `labelSelector` is \
        left out.\n\n\
        This check looks only at the input. If the rule is aimed at pods that are installed from \
        elsewhere, lint those manifests together with these, or ignore the finding.",
    bad: example!("", deployment!("web", 2, pod: [required!(podAntiAffinity: "web-server")])),
    good: example!("", deployment!("web", 2, pod: [required!(podAntiAffinity: "web")])),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let objects = &analysis.objects;
    let written = analysis.sets.iter().filter(|(_, set)| !objects.is_made_primary(&set.name));
    let findings = written.filter_map(|(id, set)| {
        finding(analysis, id, &selectors::misses(analysis, id))
            .filter(|_| !misplaced::has_mistake(objects, set))
    });
    findings.collect()
}

fn cause(own: &AdmittedPod, miss: &Miss) -> String {
    match miss {
        Miss::NoSelector => "it has no labelSelector".to_owned(),
        Miss::EmptySelector => "an empty selector counts no pod here".to_owned(),
        Miss::OtherNamespace => format!("it does not look in the namespace {}", own.namespace),
        Miss::Label(unmet) => match (&unmet.key, own.labels.get(&unmet.key)) {
            (key, Some(value)) => {
                format!("it asks for `{}`, and its pods have `{key}={value}`", unmet.value)
            }
            (key, None) => format!("its pods have no label `{key}`"),
        },
    }
}

fn finding(analysis: &Analysis, id: SetId, misses: &[(&PodRule, Miss)]) -> Option<Finding> {
    let (cluster, set, (first, miss)) = (&analysis.settled, &analysis.sets[id], misses.first()?);
    let what =
        if first.aim == Aim::Spread { "a spread constraint" } else { "an anti-affinity term" };
    let cause = cause(&cluster.class(set.class).admitted_pod, miss);
    let message = format!("{what} of {} matches no pod, not even its own: {cause}", set.name);
    let mut finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .detail("Only the input was searched: pods that are installed from elsewhere may match.")
        .help("if it is meant for these pods, select them by labels that their template has")
        .with_fix(fix(analysis, id, misses));
    for (rule, miss) in misses {
        let span = match miss {
            Miss::NoSelector | Miss::OtherNamespace => rule.term.span,
            Miss::EmptySelector => rule.selector_span(),
            Miss::Label(unmet) => unmet.span,
        };
        finding = finding.label(span, "matches no pod");
    }
    Some(match set.workload.filter(|_| !matches!(miss, Miss::OtherNamespace)) {
        Some(it) => {
            finding.label(cluster.workload(it).spec.template.labels.span, "the labels of its pods")
        }
        None => finding,
    })
}

/// Aims each rule at the workload's own pods.
fn fix(analysis: &Analysis, id: SetId, misses: &[(&PodRule, Miss)]) -> Option<Fix> {
    let (cluster, set) = (&analysis.settled, &analysis.sets[id]);
    let (template, workload) =
        (PodTemplate::for_set(cluster, set)?, cluster.workload(set.workload?));
    let mut all = Vec::new();
    for (rule, miss) in misses {
        let term = &rule.term;
        // Beside a rule that works, this one is surely meant for other pods.
        let mut others = set.rules.iter().filter(|other| other.term.span != term.span);
        if others.any(|other| other.key() == rule.key() && other.selects(id)) {
            return None;
        }
        if !matches!(miss, Miss::OtherNamespace) {
            all.push(template.set(
                term.span,
                "labelSelector",
                edits::selector(&workload.spec.selector),
            )?);
        }
        let scopes = [
            ("namespaces", !term.namespaces.is_empty()),
            ("namespaceSelector", term.namespace_selector.is_some()),
        ];
        for (key, _) in scopes.into_iter().filter(|&(_, is_written)| is_written) {
            all.push(template.target.remove(template.rule(term.span)?.key(key)));
        }
    }
    let own = &cluster.class(set.class).admitted_pod;
    let is_safe = misses.iter().all(|(rule, miss)| is_meant_for(own, &set.name.name, rule, miss));
    Some(Fix::new(if is_safe { Safety::Safe } else { Safety::Unsafe }, all))
}

/// Any other rule may be at work, against pods that the input lacks.
fn is_meant_for(own: &AdmittedPod, name: &str, rule: &PodRule, miss: &Miss) -> bool {
    let is_near = |key: &str, value: &str| {
        let same_key = own.labels.get(key).map(|it| &**it);
        let values = own.labels.iter().map(|(_, value)| &**value).chain([name]);
        same_key.is_some_and(|it| it.starts_with(value) || value.starts_with(it))
            || words::closest(value, values).is_some()
    };
    let is_scoped = !rule.term.namespaces.is_empty() || rule.term.namespace_selector.is_some();
    !is_scoped
        && match miss {
            Miss::Label(unmet) if rule.aim != Aim::Spread => {
                unmet.values.iter().any(|value| is_near(&unmet.key, value))
            }
            _ => true,
        }
}
