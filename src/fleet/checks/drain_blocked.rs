//! `drain-blocked`: a placement's disruption budget allows no eviction.

use super::{Run, demand, scheduled, target, with_budget};
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Severity};
use crate::fleet::hub::{Blocker, Hub};
use crate::fleet::model::{ClusterId, DisruptionBudget, DisruptionLimit};
use crate::fleet::state::HubPlacement;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "drain-blocked",
    severity: Severity::Warning,
    summary: "A placement's disruption budget allows no eviction, so its clusters cannot be drained",
    explanation: "\
A drain evicts each ClusterResourcePlacement from the cluster. KubeFleet removes the resources first \
and picks another cluster afterwards. So a budget that needs every cluster of the placement blocks the \
drain, even if the fleet has a spare cluster. A budget with an empty `spec` allows nothing either.",
    bad: with_budget!("shop", "{minAvailable: 2}"),
    good: with_budget!("shop", "{minAvailable: 1}"),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(hub: &Hub) -> Vec<Finding> {
    let blocked = scheduled(hub).filter_map(|placement| {
        let cluster = ClusterId::all_in(&placement.rolled_out).next()?;
        let budget = hub.disruption_budgets.get(&placement.spec.meta.name)?;
        let blocks = hub.eviction_blocker(placement, cluster) == Some(Blocker::DisruptionBudget);
        blocks.then(|| report(hub, placement, budget))
    });
    blocked.collect()
}

fn report(hub: &Hub, placement: &HubPlacement, budget: &DisruptionBudget) -> Finding {
    let name = &placement.spec.meta.name;
    let clusters = hub.cluster_list(ClusterId::all_in(&placement.rolled_out));
    let count = placement.rolled_out.count();
    let message = format!(
        "the disruption budget of {name} allows no eviction, so {clusters} cannot be drained"
    );
    let (limit, help) = match budget.limit.map(|limit| limit.value) {
        Some(DisruptionLimit::MinAvailable(least)) => (
            format!(
                "it must stay on {}",
                words::count(least.rounded_up(placement.wanted() as u32), "cluster")
            ),
            format!("lower `minAvailable` to {}, or give the placement more clusters", count - 1),
        ),
        Some(DisruptionLimit::MaxUnavailable(_)) => (
            "no further cluster may be unavailable".to_owned(),
            "raise `maxUnavailable`".to_owned(),
        ),
        None => {
            ("it has no limit, which allows nothing".to_owned(), "add `minAvailable`".to_owned())
        }
    };
    let (field, value) = match budget.limit.map(|limit| limit.value) {
        Some(DisruptionLimit::MaxUnavailable(_)) => {
            ("spec.maxUnavailable", placement.to_add().len() + 1)
        }
        _ => ("spec.minAvailable", count - 1),
    };
    Finding::new(&DOC, message)
        .subjects([budget.meta.name.to_string(), name.to_string()])
        .label(budget.limit.map_or(budget.meta.span, |limit| limit.span), limit)
        .label(demand(placement).0, format!("and it is on {}", words::count(count, "cluster")))
        .help(help)
        .with_fix(Fix::new(Safety::Unsafe, [target(&budget.meta).set(field, value)]))
}
