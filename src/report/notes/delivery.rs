//! The words for notes about Flagger, Argo Rollouts and admission webhooks.

use super::Wording;
use crate::finding::{DeliveryNote, DeliveryReason};
use crate::words;

pub fn note(note: &DeliveryNote) -> String {
    match note {
        DeliveryNote::AnalysisPasses => {
            "Every analysis is assumed to pass, and every pause to be promoted"
        }
        DeliveryNote::WrongHashKey => {
            "A Rollout's pods have no `pod-template-hash`, so that key in `matchLabelKeys` does \
             nothing. Write `rollouts-pod-template-hash`"
        }
        DeliveryNote::Suspended => {
            "Flagger creates, scales and releases nothing for a suspended Canary, so its workloads \
             are judged as they are"
        }
        DeliveryNote::TargetKeepsPods => {
            "A change of `replicas` alone starts no release, so the target runs these pods beside \
             the primary until the next one. Remove `replicas` from the manifest to avoid that"
        }
        DeliveryNote::PromotionResetsReplicas => {
            "Without `autoscalerRef`, each promotion resets the primary to the target's replicas, \
             until its own autoscaler corrects that"
        }
        DeliveryNote::AutoscalerOnReferencedWorkload => {
            "An autoscaler still targets the Deployment that a Rollout took over, so it does not \
             scale the Rollout. Point its `scaleTargetRef` at the Rollout"
        }
        DeliveryNote::ReferencedWorkloadStays => {
            "`workloadRef.scaleDown` acts only on a Rollout's first revision, so this Deployment \
             runs beside the Rollout. Set its `replicas` to 0"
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
        DeliveryReason::AutoscalerNotInInput => wording(
            "The autoscaler of a Canary is not in the input, so the target's replicas are assumed",
            "add the object that `autoscalerRef` names",
        ),
        DeliveryReason::UnknownField(key) => wording(
            &format!(
                "The field `{}` is unknown, and may change how many pods a release runs",
                words::excerpt(key)
            ),
            "correct the field, or use a newer ha-rules",
        ),
        DeliveryReason::StepPlugin => wording(
            "A step plugin can do anything, and is assumed to pass and to start no pod",
            "look at what the plugin does",
        ),
        DeliveryReason::Aborted => wording(
            "An update was aborted, and is assumed to be tried again",
            "take the dump after the Rollout is retried or rolled back",
        ),
        DeliveryReason::RollbackWindow => wording(
            "An update is assumed to run every step, though `rollbackWindow` skips them for a recent revision",
            "if this is no rollback, accept it with `--allow unchecked`",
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
