//! `placement-selects-nothing`: a PickAll placement picks no cluster.

use super::{Run, demand, example, scheduled, target};
use crate::edit::{Fix, KeyPath, Safety};
use crate::finding::{Check, CheckDoc, Finding, Severity};
use crate::fleet::hub::Hub;
use crate::fleet::model::PlacementType;
use crate::fleet::shortfall::{self, explain_rejections};
use crate::fleet::state::HubPlacement;
use crate::meta::Operator;
use crate::words;

const TERMS: &str = "spec.policy.affinity.clusterAffinity.\
    requiredDuringSchedulingIgnoredDuringExecution.clusterSelectorTerms";

macro_rules! requiring_env {
    ($value:literal) => {
        example!(
            "  policy:
    affinity:
      clusterAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          clusterSelectorTerms:
          - labelSelector: {matchLabels: {env: ",
            $value,
            "}}\n"
        )
    };
}

static DOC: CheckDoc = CheckDoc {
    code: "placement-selects-nothing",
    severity: Severity::Warning,
    summary: "A PickAll placement picks no cluster",
    explanation: "\
PickAll takes every cluster that passes its filters, and the hub reports success even if none does. So \
a mistake in a label shows nowhere, and the resources run nowhere. It is only a warning, because the \
placement may be waiting for a cluster that has yet to join.",
    bad: requiring_env!("Prod"),
    good: requiring_env!("prod"),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(hub: &Hub) -> Vec<Finding> {
    let empty = scheduled(hub).filter(|placement| {
        let cycle = hub.cycle(placement);
        placement.kind() == PlacementType::PickAll
            && placement.held.is_empty()
            // Otherwise it is `namespace-not-on-cluster`, or the input cannot tell.
            && shortfall::picks_with_namespace_everywhere(hub, placement).is_empty()
            && !hub.members.iter().any(|one| cycle.depends_on_unknown_property(&one.spec))
    });
    empty.map(|placement| report(hub, placement)).collect()
}

fn report(hub: &Hub, placement: &HubPlacement) -> Finding {
    let (name, (span, asks)) = (&placement.spec.meta.name, demand(placement));
    let message = format!("{name} picks no cluster: {}", shortfall::causes(hub, placement));
    let finding = Finding::new(&DOC, message).subject(name.to_string()).label(span, asks);
    let (finding, remedies) = explain_rejections(finding, &hub.cycle(placement));
    match near_label(hub, placement) {
        Some((label, fix)) => finding.help(words::did_you_mean(label)).with_fix(fix),
        None => finding.help(remedies.join(", or ")),
    }
}

/// A label of some cluster that is nearly one which the affinity asks for, and no cluster has.
fn near_label(hub: &Hub, placement: &HubPlacement) -> Option<(String, Option<Fix>)> {
    let terms = placement.spec.policy.required.iter().enumerate();
    let mut rules = terms.flat_map(|(at, term)| {
        let (selector, rules) = (&term.labels, term.labels.requirements.iter().enumerate());
        rules.map(move |(place, rule)| (at, place.checked_sub(selector.match_labels), rule))
    });
    rules.find_map(|(term, expression, rule)| {
        let values = hub.members.iter().filter_map(|member| member.spec.meta.labels.get(&rule.key));
        let meant = words::closest(rule.values.first()?, values)?;
        let selector = KeyPath::from(TERMS).index(term).key("labelSelector");
        let path = match expression {
            None => selector.key("matchLabels").key(&*rule.key),
            Some(at) => selector.key("matchExpressions").index(at).key("values").index(0),
        };
        let edit = target(&placement.spec.meta).set(path, &**meant);
        let is_plain = rule.operator == Operator::In && rule.values.len() == 1;
        let fix = is_plain.then(|| Fix::new(Safety::Unsafe, [edit]));
        (!rule.values.contains(meant)).then(|| (format!("{}: {meant}", rule.key), fix))
    })
}
