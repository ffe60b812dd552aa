//! The words for notes about what `lint` and `why` could not tell of a Kubernetes cluster.

use crate::finding::{Doubt, KubeLintNote};
use crate::words::count;

pub fn note(note: &KubeLintNote) -> String {
    let fixed = match note {
        KubeLintNote::NoNodes => {
            "The input lists no nodes, so scheduling, rollouts, drains and node failures are not checked. Add a dump of the nodes, or use `--nodes 3`"
        }
        KubeLintNote::DomainsNeeded { topology, to_run, to_roll_out, to_survive } => {
            return format!(
                "Ignoring CPU and memory, you need {} to run, {to_roll_out} for a rolling update, and {to_survive} to survive a {topology} failure",
                count(to_run, &topology.to_string())
            );
        }
        KubeLintNote::DomainsCounted { most_pods, nodes, zones } => {
            return format!(
                "You need at least {} in {} to run, and one more of each to survive a failure or for a rolling update with a surge. With more than {most_pods} pods, each workload is counted alone, so you may need more",
                count(nodes, "node"),
                count(zones, "zone")
            );
        }
        KubeLintNote::MoreDomainsDoNotHelp => {
            "Those numbers leave out these workloads, because more nodes or zones do not help them"
        }
        KubeLintNote::LargeCluster { most_pods } => {
            return format!(
                "With more than {most_pods} pods, failures, drains and rollouts are simulated only for workloads that have almost no spare node. `ha-rules verify` checks them all"
            );
        }
        KubeLintNote::MaximumNotSimulated => {
            "The autoscaler's maximum is too large to simulate, so only anti-affinity, host ports and `minDomains` are checked at that size for"
        }
        KubeLintNote::Pending(doubt) => pending(*doubt),
        KubeLintNote::PdbSelectsNoPod => {
            "These PodDisruptionBudgets select no pod of the input, so they are not checked"
        }
        KubeLintNote::PdbOwnedByOperator => {
            "These PodDisruptionBudgets block a drain now, but their operators may change them when a drain starts"
        }
        KubeLintNote::WebhookMayGuardItself => {
            "A webhook may block its own pods. That depends on its matchConditions, or on the labels of a namespace that is not in the input"
        }
        KubeLintNote::PodNotInInput => {
            "The input does not list this pod, so it is checked after all other pods are scheduled, as in `simulate`"
        }
    };
    fixed.to_owned()
}

fn pending(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::AffinityCycle => {
            "Each of these has required affinity to another of them, so none can start first on an empty cluster"
        }
        Doubt::PlacementExists => {
            "The scheduler leaves pods of these pending, though a placement exists (`ha-rules why` shows it)"
        }
        Doubt::SearchLimit => {
            "The scheduler leaves pods of these pending, and the search for a placement reached its limit"
        }
        Doubt::DifferentNodeLabels => {
            "These pods do not fit together on the nodes from `--nodes`, but their node selectors may send them to different real nodes"
        }
        Doubt::DependsOnAutoscaler => {
            "Pods of these stay pending here, but might not if the autoscaler added other nodes"
        }
        Doubt::MissingPartner => {
            "These have required affinity to pods that are not in the input, so it is not checked whether they can be scheduled"
        }
        Doubt::NotDefaultScheduler => {
            "These have another scheduler or a scheduling gate, so it is not checked whether they can be scheduled"
        }
        Doubt::MayWait => {
            "These pods have no workload or a negative priority, and are pending until capacity is free"
        }
    }
}
