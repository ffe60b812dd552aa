//! `budget-selects-nothing`: a disruption budget narrowly misses the name of its placement.

use super::{Run, target, with_budget};
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Severity};
use crate::fleet::hub::Hub;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "budget-selects-nothing",
    severity: Severity::Warning,
    summary: "A placement's disruption budget has another name than the placement, and protects nothing",
    explanation: "\
A ClusterResourcePlacementDisruptionBudget has no selector: it covers the ClusterResourcePlacement of \
exactly its own name. It is reported only if the input has a placement of a similar name that has no \
budget.",
    bad: with_budget!("shop-budget", "{minAvailable: 1}"),
    good: with_budget!("shop", "{minAvailable: 1}"),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(hub: &Hub) -> Vec<Finding> {
    let unprotected = (hub.placements.keys())
        .filter(|name| name.namespace.is_none() && !hub.disruption_budgets.contains_key(name))
        .map(|name| &*name.name);
    let unused =
        hub.disruption_budgets.iter().filter(|(name, _)| !hub.placements.contains_key(name));
    let findings = unused.filter_map(|(name, budget)| {
        let stem = name.name.rsplit_once('-').map(|(stem, _)| stem);
        let meant = (unprotected.clone().find(|name| Some(*name) == stem))
            .or_else(|| words::closest(&name.name, unprotected.clone()))?;
        let id = &budget.meta.name;
        let finding =
            Finding::new(&DOC, format!("{id} protects nothing: no placement has its name"))
                .subject(id.to_string())
                .label(budget.meta.span, "this must be the name of a ClusterResourcePlacement");
        let rename = target(&budget.meta).set("metadata.name", meant);
        Some(finding.help(words::did_you_mean(meant)).with_fix(Fix::new(Safety::Unsafe, [rename])))
    });
    findings.collect()
}
