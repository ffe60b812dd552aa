//! The words for notes about KubeFleet.

use super::Wording;
use crate::finding::{FleetNote, FleetReason};
use crate::words;

const ADD_CLUSTERS: &str = "add the output of `kubectl get \
    memberclusters.v1beta1.cluster.kubernetes-fleet.io -o yaml` from the hub";

pub fn note(note: &FleetNote) -> String {
    match note {
        FleetNote::NoStatus => {
            "A MemberCluster without a status is assumed to be joined and healthy"
        }
        FleetNote::NamespacesNotCollected => {
            "A cluster that does not report its namespaces passes the namespace filter, and a \
             ResourcePlacement fails there if its namespace is missing"
        }
        FleetNote::BeingDeleted => "A placement that is being deleted is left out",
        FleetNote::BindingWithoutPlacement => {
            "A binding without the label `kubernetes-fleet.io/parent-CRP` belongs to no placement, \
             and was skipped"
        }
        FleetNote::NoFailover => {
            "KubeFleet does not fail over: a placement keeps a cluster that is down, and still \
             counts it. Deleting the MemberCluster makes PickN choose another"
        }
        FleetNote::JudgedByUptime => {
            "KubeFleet does not fail over, so its placements are judged by uptime"
        }
        FleetNote::NoUpdateInPlace => {
            "With `maxUnavailable: 0` a placement can move to other clusters, but a change to its \
             resources never reaches the clusters that it is on"
        }
        FleetNote::OnOneCluster => {
            "A placement on one cluster goes down with it, and is not counted as lost"
        }
    }
    .to_owned()
}

pub fn reason(reason: &FleetReason) -> Wording {
    let (reason, help) = match reason {
        FleetReason::NoMemberClusters => {
            ("The input has no MemberCluster, so placements were not scheduled", ADD_CLUSTERS)
        }
        FleetReason::ClusterNotInInput => (
            "A placement is on a cluster that is not in the input. That cluster is assumed to have \
             left the fleet",
            ADD_CLUSTERS,
        ),
        FleetReason::NoProperties => (
            "A placement selects or sorts by properties, and a MemberCluster without a status is \
             assumed to have none",
            ADD_CLUSTERS,
        ),
        FleetReason::NamespacesHidden => (
            "The `v1` API does not show a MemberCluster's namespaces, so each cluster is assumed \
             to have the namespace of these placements",
            ADD_CLUSTERS,
        ),
        FleetReason::NamespacePlacementUnchecked => (
            "The placement that selects the namespace of these placements was not checked, and is \
             assumed to bring it to all its clusters",
            "make that placement one that is checked",
        ),
        FleetReason::ExternalStrategy => (
            "With the strategy External, clusters get the resources only from an update run, and \
             those are not modelled",
            "look at the status of its update run on the hub",
        ),
        FleetReason::ReportDiff => (
            "With the apply strategy ReportDiff, a placement applies nothing to its clusters",
            "look at what runs on those clusters",
        ),
        FleetReason::OverrideDeletes => (
            "An override deletes resources on some clusters, and overrides are not modelled",
            "leave those clusters out in the placement's affinity instead",
        ),
        FleetReason::NewerApi => (
            "The API `placement.kubefleet.dev` is not modelled",
            "look at the object's status on the hub",
        ),
        FleetReason::UnknownField(key) => {
            let key = words::excerpt(key);
            return Wording {
                reason: format!(
                    "The field `{key}` is unknown, and may change a placement's clusters"
                ),
                help: "correct the field, or use a newer ha-rules".to_owned(),
            };
        }
        FleetReason::NamespaceLabelsUnknown => (
            "A ClusterResourcePlacement selects namespaces by label, and is assumed not to select \
             the namespace of these placements",
            "add the Namespace object",
        ),
    };
    Wording { reason: reason.to_owned(), help: help.to_owned() }
}
