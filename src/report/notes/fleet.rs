//! The words for notes about KubeFleet.

use super::Wording;
use crate::finding::{FleetNote, FleetReason};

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
        FleetReason::NamespaceLabelsUnknown => (
            "A ClusterResourcePlacement selects namespaces by label, and is assumed not to select \
             the namespace of these placements",
            "add the Namespace object",
        ),
    };
    Wording { reason: reason.to_owned(), help: help.to_owned() }
}
