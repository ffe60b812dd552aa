//! Notes about what `lint` and `why` could not tell of a Kubernetes cluster.

use crate::finding::diagnosis::{Doubt, Topology};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KubeLintNote {
    NoNodes,
    /// How many domains the rules ask for.
    DomainsNeeded {
        topology: Topology,
        to_run: usize,
        to_roll_out: usize,
        to_survive: usize,
    },
    /// The same as a lower bound, for more than `most_pods`.
    DomainsCounted {
        most_pods: u32,
        nodes: usize,
        zones: usize,
    },
    MoreDomainsDoNotHelp,
    LargeCluster {
        most_pods: u32,
    },
    MaximumNotSimulated,
    /// Pods are pending, but no error is certain.
    Pending(Doubt),
    PdbSelectsNoPod,
    PdbOwnedByOperator,
    WebhookMayGuardItself,
    /// `why` was asked about a pod that only a controller would create.
    PodNotInInput,
}
