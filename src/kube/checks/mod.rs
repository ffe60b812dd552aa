//! The Kubernetes checks, one a file.

mod blame;
mod context;
mod crowd;
mod pdbs;
#[macro_use]
mod examples;
#[macro_use]
mod backends;
mod fix;
mod halt;
mod needs;
mod obstacles;
mod release_deadlock;
mod release_remedies;
mod separation;
mod shared;
mod skew;
mod solver;

mod budget_selects_nothing;
mod budgets_overlap;
mod canary_affinity_not_rewritten;
mod drain_blocked;
mod misplaced_field;
mod no_failover;
mod positive_negative_conflict;
mod replicas_not_spread;
mod rollout_deadlock;
mod rollout_skews_spread;
mod rule_violated;
mod selector_misses_own_pods;
mod single_writer_rollout;
mod stale_nomination;
mod too_few_nodes;
mod unsatisfiable;
mod unschedulable;
mod webhook_blocks_itself;
mod webhook_single_point;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::context::{Context, PLAYED_IN_FULL};
use super::state::Cluster;
use crate::finding::{Check, CheckDoc, Finding, Notes};

/// A check that plays events on [`Context::settled`] rolls them back before it returns.
type Run = fn(&mut Context, &mut Notes) -> Vec<Finding>;

inventory::collect!(Check<Run>);

/// These run first and in this order, each passing over the pods that an earlier one has explained.
const OF_FIT: [&str; 4] =
    ["positive-negative-conflict", "unschedulable", "too-few-nodes", "unsatisfiable"];

/// A finding of the first code is dropped if its main subject has one of the others, which is its cause.
const EFFECTS: [(&str, &[&str]); 4] = [
    (
        "replicas-not-spread",
        &["misplaced-field", "selector-misses-own-pods", "webhook-single-point"],
    ),
    ("selector-misses-own-pods", &["misplaced-field"]),
    ("budget-selects-nothing", &["misplaced-field"]),
    ("drain-blocked", &["misplaced-field"]),
];

pub fn docs() -> Vec<&'static CheckDoc> {
    Check::<Run>::docs()
}

pub fn run(given: Cluster, notes: &mut Notes) -> Vec<Finding> {
    let mut context = Context::new(given);
    let turn = |code| OF_FIT.iter().position(|first| *first == code).unwrap_or(OF_FIT.len());
    let checks = Check::<Run>::all().sorted_by_key(|check| turn(check.doc.code));
    let findings = checks.flat_map(|check| (check.run)(&mut context, notes)).collect();
    if !context.has_nodes() {
        needs::note(&context, notes);
    } else if context.is_large {
        notes.add(format!("With more than {PLAYED_IN_FULL} pods, a failure or rollout is played only for workloads that have hardly a node to spare, and an autoscaler's maximum is only counted. `ha-rules verify` covers every failure and rollout."));
    }
    one_for_each_cause(findings)
}

fn one_for_each_cause(findings: Vec<Finding>) -> Vec<Finding> {
    let causes =
        findings.iter().filter(|it| EFFECTS.iter().any(|(_, causes)| causes.contains(&it.code)));
    let causes: FxHashSet<_> = causes
        .flat_map(|it| it.subjects.iter().map(|subject| (it.code, subject.clone())))
        .collect();
    let is_effect = |finding: &Finding| {
        let codes = EFFECTS
            .iter()
            .filter(|(effect, _)| *effect == finding.code)
            .flat_map(|(_, causes)| *causes);
        codes
            .cartesian_product(finding.subjects.first())
            .any(|(code, subject)| causes.contains(&(code, subject.clone())))
    };
    // A Canary's target and primary are written once, so their findings point at the same lines.
    let lines = |finding: &Finding| {
        (finding.code, finding.labels.iter().map(|label| label.span).collect_vec())
    };
    findings.into_iter().filter(|finding| !is_effect(finding)).unique_by(lines).collect()
}
