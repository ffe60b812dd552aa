//! Writes fixes: YAML, from an object's root down, to be merged into that object.
//!
//! Mappings are merged and `null` removes a key, but a `selector` or `labelSelector` replaces the old
//! one whole. A list item is merged into the one with the same `name` or `topologyKey`, or else added.
//! `tests/it/kube_lint/fixes.rs` does that to each check's bad example, and sees the finding go.

use itertools::Itertools;

use super::Context;
use crate::finding::{Finding, Fix};
use crate::kube::model::{HOSTNAME, PREFERRED, REQUIRED};
use crate::kube::pod_sets::{Aim, PodRule, SetId};
use crate::kube::state::WorkloadState;
use crate::meta::{ObjectName, Operator, Requirement, Selector};
use crate::words::yaml_string;

/// Where a workload's pod spec is.
pub const POD: &str = "spec.template.spec";

pub trait Patch {
    /// Offers to merge `yaml` into `target` at `path`, such as `spec.strategy`.
    fn patch(self, target: &ObjectName, path: &str, yaml: &str) -> Self;

    fn offer(self, fix: Option<Fix>) -> Self;
}

impl Patch for Finding {
    fn patch(self, target: &ObjectName, path: &str, yaml: &str) -> Self {
        self.fix(Some(target.to_string()), under(path, yaml))
    }

    fn offer(self, fix: Option<Fix>) -> Self {
        Self { fix, ..self }
    }
}

/// A change to the set's pod spec, in the manifest that has it, if the input has that.
pub fn of_pods(context: &Context, set: SetId, path: &str, yaml: &str) -> Option<Fix> {
    let set = &context.sets[set];
    let (target, spec) = match set.workload.map(|id| context.settled.workload(id)) {
        Some(state) if state.inferred => return None,
        Some(state) => {
            let target = context.objects.release_of(&set.name).map(|it| &it.canary.target.value);
            let lender = || state.spec.argo()?.lender();
            (target.or_else(lender).unwrap_or(&set.name), POD)
        }
        None => {
            (&context.objects.pods.get(&set.name).filter(|pod| !pod.meta.live)?.meta.name, "spec")
        }
    };
    Some(Fix { target: Some(target.to_string()), text: under(&format!("{spec}.{path}"), yaml) })
}

/// Sets `fields` in one term or constraint, if its key tells it from the others of its list.
pub fn of_rule(context: &Context, set: SetId, rule: &PodRule, fields: &str) -> Option<Fix> {
    let in_list = |other: &&PodRule| {
        (other.aim, other.key()) == (rule.aim, rule.key())
            && (other.hard == rule.hard || rule.aim == Aim::Spread)
    };
    context.sets[set].rules.iter().filter(in_list).exactly_one().ok()?;
    let term = format!("topologyKey: {}\n{fields}", yaml_string(rule.key()));
    let (path, item) = match (rule.aim, rule.hard) {
        (Aim::Spread, _) => ("topologySpreadConstraints".to_owned(), term),
        (_, true) => (format!("{}.{REQUIRED}", terms(rule)), term),
        (_, false) => (format!("{}.{PREFERRED}", terms(rule)), under("podAffinityTerm", &term)),
    };
    of_pods(context, set, &path, &list_item(&item))
}

/// Turns a hard rule into a preference, where a merge can say that.
pub fn loosened(context: &Context, set: SetId, rule: &PodRule) -> Option<Fix> {
    let term = &rule.term;
    if rule.aim == Aim::Spread {
        let mut constraints = context.sets[set].spec.spread.iter();
        let least = constraints.any(|it| it.span == term.span && it.min_domains.is_some());
        let least = if least { "\nminDomains: null" } else { "" };
        return of_rule(context, set, rule, &format!("whenUnsatisfiable: ScheduleAnyway{least}"));
    }
    let narrowed = [&term.namespaces, &term.pods.match_label_keys, &term.pods.mismatch_label_keys];
    let plain = narrowed.iter().all(|list| list.is_empty()) && term.namespace_selector.is_none();
    context.sets[set].required(rule.aim).exactly_one().ok().filter(|_| plain)?;
    let (key, pods) = (yaml_string(rule.key()), selector(term.pods.selector.as_ref()?));
    let term = under("podAffinityTerm", &format!("topologyKey: {key}\nlabelSelector: {pods}"));
    let preferred = under(PREFERRED, &list_item(&format!("weight: 100\n{term}")));
    of_pods(context, set, terms(rule), &format!("{REQUIRED}: null\n{preferred}"))
}

/// A list item that spreads each revision of the workload by hostname. `strength` is further fields.
pub fn spread_by_host(workload: &WorkloadState, strength: &str) -> String {
    let pods = selector(&workload.spec.selector);
    let revision = workload.revision_label().filter(|_| workload.is_sized());
    let revision = revision.map(|label| format!("\nmatchLabelKeys: [{label}]")).unwrap_or_default();
    list_item(&format!(
        "topologyKey: {HOSTNAME}\nmaxSkew: 1\n{strength}\nlabelSelector: {pods}{revision}"
    ))
}

fn terms(rule: &PodRule) -> &'static str {
    if rule.aim == Aim::Together { "affinity.podAffinity" } else { "affinity.podAntiAffinity" }
}

pub fn list_item(yaml: &str) -> String {
    format!("- {}", yaml.replace('\n', "\n  "))
}

/// `yaml` beneath the keys of `path`.
pub fn under(path: &str, yaml: &str) -> String {
    path.rsplit('.').filter(|key| !key.is_empty()).fold(yaml.to_owned(), |inner, key| {
        format!("{key}:\n{}", inner.lines().map(|line| format!("  {line}")).join("\n"))
    })
}

/// A selector, on one line.
pub fn selector(selector: &Selector) -> String {
    let (labels, expressions): (Vec<&Requirement>, Vec<_>) = (selector.requirements.iter())
        .map(|rule| &rule.value)
        .partition(|rule| rule.operator == Operator::In && rule.values.len() == 1);
    let values = |rule: &Requirement| rule.values.iter().map(|value| yaml_string(value)).join(", ");
    let label = |rule: &Requirement| format!("{}: {}", yaml_string(&rule.key), values(rule));
    let expression = |rule: &Requirement| {
        let (key, operator) = (yaml_string(&rule.key), rule.operator);
        format!("{{key: {key}, operator: {operator:?}, values: [{}]}}", values(rule))
    };
    let labels = labels.into_iter().unique().map(label).join(", ");
    let expressions = expressions.into_iter().map(expression).join(", ");
    let parts = [
        (!labels.is_empty()).then(|| format!("matchLabels: {{{labels}}}")),
        (!expressions.is_empty()).then(|| format!("matchExpressions: [{expressions}]")),
    ];
    format!("{{{}}}", parts.into_iter().flatten().join(", "))
}
