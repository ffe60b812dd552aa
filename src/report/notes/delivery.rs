//! The words for notes about Flagger, Argo Rollouts and admission webhooks.

use super::Wording;
use crate::finding::{DeliveryNote, DeliveryReason};
use crate::words;

pub fn note(note: &DeliveryNote) -> String {
    match note {
        DeliveryNote::AnalysisPasses => {
            "Every analysis is assumed to pass, and every pause to be promoted"
        }
        DeliveryNote::WebhookByUrl => "A webhook that is called by URL is assumed to always answer",
    }
    .to_owned()
}

pub fn reason(reason: &DeliveryReason) -> Wording {
    let wording = |reason: &str, help: &str| Wording { reason: reason.into(), help: help.into() };
    match reason {
        DeliveryReason::NoSelectorLabel(labels) => wording(
            &format!(
                "Flagger never initialises a Canary whose target's matchLabels have none of its \
                 selector labels ({})",
                words::list(labels)
            ),
            "add one of them, or give your own with `--flagger-selector-labels`",
        ),
        DeliveryReason::TargetNotInInput => wording(
            "The target of a Canary is not a Deployment or DaemonSet of the input",
            "add the workload that `targetRef` names",
        ),
        DeliveryReason::WorkloadRefNotInInput => wording(
            "A Rollout takes its pod template from a workload that is not in the input",
            "add the workload that `workloadRef` names",
        ),
        DeliveryReason::BackendsNotInInput => wording(
            "The pods of a fail-closed webhook are not in the input, so it is assumed to always answer",
            "add its Service and the workload behind it",
        ),
        DeliveryReason::MatchConditions => wording(
            "A webhook's `matchConditions` are not evaluated, so pods are assumed to be admitted \
             while it is down",
            "use `namespaceSelector` or `objectSelector` to leave pods out",
        ),
        DeliveryReason::NamespaceLabelsUnknown => wording(
            "A webhook selects namespaces by labels that the input does not show, so their pods \
             are assumed to be admitted while it is down",
            "add the Namespace objects",
        ),
    }
}
