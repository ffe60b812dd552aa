//! `rollout-deadlock`: a placement's rollout limits let nothing move.

use super::{Run, example, target};
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Severity};
use crate::fleet::hub::Hub;
use crate::fleet::shortfall;
use crate::fleet::state::HubPlacement;

static DOC: CheckDoc = CheckDoc {
    code: "rollout-deadlock",
    severity: Severity::Error,
    summary: "A placement's rollout limits let it neither add a cluster nor remove one",
    explanation: "\
To move to another cluster, a placement must first add one (`maxSurge`) or first remove one \
(`maxUnavailable`). To update its resources where they are, it needs `maxUnavailable`. Unlike a \
Deployment, KubeFleet accepts 0 for both, and then no change is ever rolled out.

It is also reported when a change in the input leaves a rollout stuck for another reason, such as \
a binding that cannot be deleted because its cluster is down.",
    bad: example!("  strategy:\n    rollingUpdate: {maxUnavailable: 0, maxSurge: 0}\n"),
    good: example!("  strategy:\n    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}\n"),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(hub: &Hub) -> Vec<Finding> {
    let valid = hub.placements.values().filter(|placement| placement.spec.errors.is_empty());
    valid.filter_map(|placement| check(hub, placement)).collect()
}

fn check(hub: &Hub, placement: &HubPlacement) -> Option<Finding> {
    let (name, strategy) = (&placement.spec.meta.name, &placement.spec.strategy);
    // One that lacks clusters is `placement-unsatisfied`.
    let has_settled = hub.fleet().has_clusters() && placement.is_satisfied();
    let stuck = shortfall::stuck(hub, placement).filter(|_| has_settled);
    let finding = match (strategy.max_unavailable, strategy.max_surge) {
        (Some(unavailable), Some(surge)) if unavailable.is_zero() && surge.is_zero() => {
            let message = format!(
                "{name} can never roll out a change: `maxUnavailable` and `maxSurge` are both 0"
            );
            let mut finding = Finding::new(&DOC, message)
                .label(unavailable.span, "no cluster may be removed or updated")
                .label(surge.span, "and none may be added first")
                .help("set `maxUnavailable` to 1")
                .with_fix(Fix::new(
                    Safety::Unsafe,
                    [target(&placement.spec.meta)
                        .set("spec.strategy.rollingUpdate.maxUnavailable", 1)],
                ));
            finding.details.extend(stuck.map(|state| format!("It is stuck now: {state}.")));
            finding
        }
        (_, surge) => Finding::new(&DOC, format!("{name} cannot finish its rollout: {}", stuck?))
            .label(
                surge.map_or(placement.spec.meta.span, |it| it.span),
                shortfall::rollout_limits(placement),
            )
            .help("raise `maxSurge`, or delete the member clusters that are down"),
    };
    Some(finding.subject(name.to_string()))
}
