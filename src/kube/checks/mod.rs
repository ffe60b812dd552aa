//! The Kubernetes checks, one a file. Each reads the [`Analysis`], and none knows of another.

mod budget_breaks_quorum;
mod budget_selects_nothing;
mod budgets_overlap;
mod canary_affinity_not_rewritten;
mod canary_selectors_collide;
mod drain_blocked;
mod misplaced_field;
mod no_failover;
mod node_never_replaced;
mod pod_refused;
mod positive_negative_conflict;
mod quorum_at_risk;
mod replicas_not_spread;
mod rollout_deadlock;
mod rollout_skews_spread;
mod rule_violated;
mod selector_misses_own_pods;
mod single_writer_rollout;
mod stale_nomination;
mod tolerates_cordon;
mod too_few_nodes;
mod unsatisfiable;
mod unschedulable;
mod volume_driver_missing;
mod webhook_blocks_cluster;
mod webhook_blocks_itself;
mod webhook_single_point;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::analysis::Analysis;
use super::analysis::edits::written_name;
use super::operators::OperatedObjects;
use crate::finding::{Check, CheckDoc, Finding, Notes};

type Run = fn(&Analysis, &mut Notes) -> Vec<Finding>;

inventory::collect!(Check<Run>);

pub fn docs() -> Vec<&'static CheckDoc> {
    Check::<Run>::docs()
}

pub fn run(analysis: &Analysis, notes: &mut Notes) -> Vec<Finding> {
    let findings =
        Check::<Run>::in_turn().flat_map(|check| (check.run)(analysis, notes)).collect_vec();
    analysis.note_limits(notes);
    // A Canary's target and primary are written once, so one finding on those lines is enough.
    let names = analysis.objects.workloads.names();
    let copies = names.map(|name| (name, written_name(&analysis.objects, name)));
    let originals: FxHashMap<_, _> =
        copies.filter(|(a, b)| a != b).map(|(a, b)| (a.to_string(), b.to_string())).collect();
    let identity = |finding: &Finding| {
        let subject = finding.subjects.first().map(|id| originals.get(id).unwrap_or(id).clone());
        (finding.code, subject, finding.labels.iter().map(|label| label.span).collect_vec())
    };
    let operated = OperatedObjects::new(&analysis.objects);
    findings.into_iter().unique_by(identity).map(|finding| operated.aim(finding)).collect()
}
