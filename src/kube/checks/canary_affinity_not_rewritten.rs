//! `canary-affinity-not-rewritten`: a selector that aims at the target's own pods misses the primary's.

use itertools::Itertools;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::canaries::{self, Rule};
use crate::kube::analysis::edits::{self, PodTemplate};
use crate::kube::analysis::{Analysis, rollouts};
use crate::kube::model::Release;
use crate::meta::{Selector, Text};
use crate::words;

macro_rules! canary {
    () => {
        "apiVersion: flagger.app/v1beta1\nkind: Canary\nmetadata: {name: web}\nspec:\n  \
         targetRef: {apiVersion: apps/v1, kind: Deployment, name: web-main}\n  \
         service: {port: 80}\n  analysis: {interval: 1m, threshold: 3, iterations: 5}\n"
    };
}

macro_rules! target {
    ($app:literal) => {
        concat!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web-main}\nspec:\n  replicas: 2\n",
            "  selector: {matchLabels: {app: ", $app, "}}\n",
            "  template:\n    metadata: {labels: {app: ", $app, "}}\n",
            "    spec:\n      containers: [{name: web, image: example.org/web}]\n      ",
            required!(podAntiAffinity: $app), "\n"
        )
    };
}

static DOC: CheckDoc = CheckDoc {
    code: "canary-affinity-not-rewritten",
    severity: Severity::Warning,
    summary: "Flagger will not rewrite, for the primary, a selector that aims at the target's own pods",
    explanation: "\
        Flagger copies a Canary's target as `NAME-primary`, and adds `-primary` to one label of its \
        pods. It does the same to a value in an anti-affinity term or spread constraint only if that \
        value is the name of the target Deployment, and never in `podAffinity`. Any other rule on that \
        label goes on matching the canary's pods. So the primary, which serves between releases, is \
        not kept apart from itself, and it shuts the next canary out of each node that it is on.\n\n\
        Use one string for the Deployment's name, its selector label and the value in the rule. A \
        selector cannot be changed in place, so the fix that is offered uses `matchLabelKeys` instead, \
        which has each pod match those with its own value. For affinity terms that needs Kubernetes \
        1.31.",
    bad: example!("--nodes 5", target!("web"), canary!()),
    good: example!("--nodes 5", target!("web-main"), canary!()),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    analysis.objects.all_releases().filter_map(|release| finding(analysis, release)).collect()
}

fn finding(analysis: &Analysis, release: &Release) -> Option<Finding> {
    let objects = &analysis.objects;
    let missed = canaries::not_rewritten(objects, release);
    let (rule, copy) = missed.first()?;
    let target = objects.workloads.get(&release.canary.target)?;
    let (name, chosen) = (&target.meta.name, objects.flagger.chosen_label(target)?);
    let (own, primary) = (&target.template.labels, &release.promoted.template.labels);
    let unmet = |rule: &Rule| {
        let mut requirements =
            rule.pods.selector.iter().flat_map(|selector| &selector.requirements);
        requirements.find(|requirement| !requirement.matches(primary)).cloned()
    };
    let asked = unmet(copy)?;
    let message = match (copy.selects(primary, own), rule.attracts) {
        (true, false) => {
            format!("the primary of {name} will avoid the canary's pods but not its own")
        }
        (true, true) => {
            format!("the primary of {name} will seek out the canary's pods and not its own")
        }
        (false, _) => format!("a rule of {name} will match no pod in its primary"),
    };
    let has = match primary.get(&asked.key) {
        Some(value) => format!("have `{}={value}`", asked.key),
        None => format!("lack `{}`", asked.key),
    };
    let cause = match () {
        _ if rule.attracts => "Flagger never rewrites podAffinity".to_owned(),
        _ if rule.pods != copy.pods => format!(
            "Flagger rewrites the Deployment's name under any of its selector labels, but changes only `{}` on the pods",
            chosen.key
        ),
        _ => {
            format!("Flagger rewrites a value only if it is the Deployment's name, `{}`", name.name)
        }
    };
    let mut finding = Finding::new(&DOC, message)
        .subjects([release.canary.meta.name.to_string(), name.to_string()])
        .detail(format!(
            "The primary's rule asks for `{}`, and its pods {has}: {cause}.",
            asked.value
        ));
    for requirement in missed.iter().filter_map(|(_, copy)| unmet(copy)) {
        finding = finding.label(requirement.span, "this will miss the primary's pods");
    }
    let help = if rule.attracts {
        "match each pod's own value".to_owned()
    } else {
        format!(
            "match each pod's own value, or use `{}` for the label `{}` and in the rule",
            name.name, chosen.key
        )
    };
    finding = finding
        .label(chosen.span, "Flagger adds `-primary` to this label")
        .label(target.meta.span, "in rules it rewrites only this name")
        .label(release.canary.target.span, "the Canary's target")
        .help(help);
    let Some(id) = analysis.settled.workload_named(name) else { return Some(finding) };
    if rollouts::is_stuck(analysis, id) {
        let event = words::shell_word(&format!("rollout {}", release.canary.meta.name));
        finding = finding.detail(format!(
            "On these nodes the next release is stuck: see `ha-rules simulate PATH... --event {event}`."
        ));
    }
    // A rule that lists other values too would lose them.
    let loses_nothing =
        missed.iter().filter_map(|(_, copy)| unmet(copy)).all(|it| it.values.len() == 1);
    let template = PodTemplate::for_workload(&analysis.settled, id).filter(|_| loses_nothing);
    Some(finding.with_fix(template.and_then(|it| by_own_value(&it, &missed, &chosen.key))))
}

/// Puts `matchLabelKeys` in place of what Flagger gets wrong.
fn by_own_value(template: &PodTemplate, missed: &[(Rule, Rule)], chosen: &Text) -> Option<Fix> {
    let requirements = |rule: &Rule| {
        rule.pods.selector.iter().flat_map(|it| it.requirements.clone()).collect_vec()
    };
    let mut all = Vec::new();
    for (rule, copy) in missed {
        let kept = requirements(rule).into_iter().zip(requirements(copy));
        let kept = kept.filter(|(own, copy)| own == copy && own.key != *chosen).map(|(own, _)| own);
        let selector = edits::selector(&Selector::new(kept.collect()));
        all.push(template.set(rule.span, "labelSelector", selector)?);
        all.push(template.match_label_key(rule.span, &rule.pods.match_label_keys, chosen)?);
    }
    Some(Fix::new(Safety::Safe, all))
}
