//! `canary-affinity-not-rewritten`: a selector that aims at the target's own pods misses the primary's.

use itertools::Itertools;

use super::fix::{self, Patch};
use super::{Context, Run, separation};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::model::{Objects, PREFERRED, PodSelector, PodTerms, REQUIRED, Release, Workload};
use crate::kube::verify::{Upset, trial};
use crate::meta::{Labels, Located, Requirement, Selector, Text};
use crate::sim::Seeded;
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

/// An affinity term or spread constraint.
struct Rule<'a> {
    pods: &'a PodSelector,
    key: &'a Text,
    /// The field that it is written under.
    list: &'static str,
    weight: Option<i32>,
    hard: bool,
    attracts: bool,
}

impl Rule<'_> {
    fn selects(&self, own: &Labels, labels: &Labels) -> bool {
        self.pods.for_pod(own).is_some_and(|selector| selector.matches(labels))
    }
}

/// Those that look at the workload's own namespace, in an order that Flagger's copy keeps.
fn rules<'a>(objects: &Objects, workload: &'a Workload) -> Vec<Rule<'a>> {
    let (spec, namespace) = (&workload.template.spec, workload.meta.name.namespace());
    let mut rules = Vec::new();
    let mut add = |terms: &'a PodTerms, list, attracts| {
        let required = terms.required.iter().map(|term| (term, None));
        let preferred = terms.preferred.iter().map(|soft| (&soft.term, Some(soft.weight)));
        for (term, weight) in required.chain(preferred) {
            if separation::reaches(objects, term, &namespace, &namespace) {
                let (pods, key, hard) = (&term.pods, &term.topology_key.value, weight.is_none());
                rules.push(Rule { pods, key, list, weight, hard, attracts });
            }
        }
    };
    add(&spec.anti_affinity, "podAntiAffinity", false);
    add(&spec.affinity, "podAffinity", true);
    rules.extend(spec.spread.iter().map(|spread| Rule {
        pods: &spread.pods,
        key: &spread.topology_key.value,
        list: SPREAD,
        weight: None,
        hard: spread.hard.value,
        attracts: false,
    }));
    rules
}

const SPREAD: &str = "topologySpreadConstraints";

/// Each rule of the target that matches its own pods, with the primary's copy, which does not.
fn missed<'a>(objects: &'a Objects, release: &'a Release) -> Vec<(Rule<'a>, Rule<'a>)> {
    let target = objects.workloads.get(&release.canary.target);
    let Some(target) = target.filter(|target| !target.is_daemon_set()) else { return Vec::new() };
    let (own, primary) = (&target.template.labels, &release.promoted.template.labels);
    let working =
        rules(objects, &release.promoted).into_iter().filter(|copy| copy.selects(primary, primary));
    let working = working.collect_vec();
    let made_up_for = |rule: &Rule| {
        working.iter().any(|other| {
            (other.key, other.attracts) == (rule.key, rule.attracts) && other.hard >= rule.hard
        })
    };
    (rules(objects, target).into_iter().zip(rules(objects, &release.promoted)))
        .filter(|(rule, _)| rule.selects(own, own) && !made_up_for(rule))
        .collect()
}

/// Whether this check reports the release.
pub fn fires(objects: &Objects, release: &Release) -> bool {
    !missed(objects, release).is_empty()
}

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let objects = context.objects.clone();
    let mut findings = Vec::new();
    for release in objects.all_releases() {
        let Some(finding) = finding(&objects, release) else { continue };
        let target = context.settled.workload_named(&release.canary.target);
        let stuck = target.filter(|_| context.has_nodes()).is_some_and(|id| {
            trial(&mut context.settled, Upset::Rollout(id), &mut Seeded::default(), |_, lost| {
                !lost.is_empty()
            })
        });
        let event = words::shell_word(&format!("rollout {}", release.canary.meta.name));
        let seen = format!(
            "On these nodes the next release is stuck: see `ha-rules simulate PATH... --event {event}`."
        );
        findings.push(if stuck { finding.detail(seen) } else { finding });
    }
    findings
}

fn finding(objects: &Objects, release: &Release) -> Option<Finding> {
    let missed = missed(objects, release);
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
    // A rule that lists other values too would lose them, and a merge tells rules apart by their key.
    let place = |rule: &Rule| (rule.list, rule.weight.is_some(), rule.key.clone());
    let places = rules(objects, target).iter().counts_by(place);
    let told_apart = missed.iter().all(|(rule, _)| places[&place(rule)] == 1);
    let mut unmet = missed.iter().filter_map(|(_, copy)| unmet(copy));
    Some(if told_apart && unmet.all(|requirement| requirement.values.len() == 1) {
        finding.patch(name, fix::POD, &by_own_value(&missed, &chosen.key))
    } else {
        finding
    })
}

/// The rules again, with `matchLabelKeys` in place of what Flagger gets wrong.
fn by_own_value(missed: &[(Rule, Rule)], chosen: &Text) -> String {
    let item = |(rule, copy): &(Rule, Rule)| {
        let requirements = |rule: &Rule| -> Vec<Located<Requirement>> {
            rule.pods.selector.iter().flat_map(|selector| selector.requirements.clone()).collect()
        };
        let kept = requirements(rule).into_iter().zip(requirements(copy));
        let kept = kept.filter(|(own, copy)| own == copy && own.key != *chosen).map(|(own, _)| own);
        let keys = rule.pods.match_label_keys.iter().chain([chosen]).unique();
        let term = format!(
            "topologyKey: {}\nlabelSelector: {}\nmatchLabelKeys: [{}]",
            words::yaml_string(rule.key),
            fix::selector(&Selector::of(kept.collect())),
            keys.map(|key| words::yaml_string(key)).join(", ")
        );
        let term = match rule.weight {
            Some(weight) => format!("weight: {weight}\n{}", fix::under("podAffinityTerm", &term)),
            None => term,
        };
        fix::list_item(&term)
    };
    let list = |name: &str, key: &str, preferred: bool| {
        let rules = missed
            .iter()
            .filter(|(rule, _)| rule.list == name && rule.weight.is_some() == preferred);
        nested(key, [Some(rules.map(item).join("\n"))])
    };
    let terms = |name: &str| {
        let lists = [list(name, REQUIRED, false), list(name, PREFERRED, true)];
        nested(name, lists)
    };
    let affinity = nested("affinity", [terms("podAffinity"), terms("podAntiAffinity")]);
    [affinity, list(SPREAD, SPREAD, false)].into_iter().flatten().join("\n")
}

/// The parts beneath `key`, unless they are empty.
fn nested<const N: usize>(key: &str, parts: [Option<String>; N]) -> Option<String> {
    let yaml = parts.into_iter().flatten().join("\n");
    (!yaml.is_empty()).then(|| fix::under(key, &yaml))
}
