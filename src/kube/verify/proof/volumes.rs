//! What a pod's claims leave of its choice of nodes, wherever their volumes end up.

use itertools::Itertools;

use super::groups::GroupId;
use super::state::{Disruption, ProofState};
use crate::kube::scheduler::CycleState;
use crate::kube::state::{Domain, KeyId, MountedClaim, Tie};

pub enum VolumeBound {
    /// Its volumes are where the cluster shows them, or will be made where it goes.
    None,
    /// They may be in any one of these.
    Domains(KeyId, Vec<Domain>),
    /// Counting cannot tell that it will run.
    Unknown,
}

impl ProofState<'_> {
    pub fn volume_bound(&self, at: GroupId, pod: &CycleState) -> VolumeBound {
        let (group, cluster, class) = (self.group(at), pod.cluster, pod.class);
        if class.claims.is_empty() {
            return VolumeBound::None;
        }
        let is_settling = matches!(self.disruption, Disruption::Settling);
        let surges = self
            .new_pods(at)
            .is_some_and(|new| new.surges || !is_settling && new.pods > group.size);
        let has_ordinals =
            group.workload.is_some_and(|id| cluster.workload(id).spec.is_stateful_set());
        let is_shared = |claim: &MountedClaim| {
            self.groups.shared_claims.contains(&claim.name.value)
                || !has_ordinals && (surges || is_settling && group.is_shrinking)
        };
        if class.claims.iter().any(|claim| claim.one_node && is_shared(claim)) {
            return VolumeBound::Unknown;
        }
        let mut bound = VolumeBound::None;
        for (claim, unbound) in cluster.unbound_claims(class) {
            let follows_pod = !(unbound.is_immediate || is_shared(claim) || group.is_shrinking);
            let key = match unbound.tie.filter(|_| unbound.free_volumes.is_none()) {
                Some(Tie::Nothing) => continue,
                // A pod that a DaemonSet preempts must go back to where its volume was made.
                Some(_) if follows_pod && is_settling && !self.groups.daemons_preempt => continue,
                Some(Tie::Domain(key) | Tie::TwoDomains(key)) => key,
                Some(Tie::Node) | None => return VolumeBound::Unknown,
            };
            // Volumes that do not follow one pod may end up in different domains.
            match &bound {
                VolumeBound::Domains(same, _) if *same == key && follows_pod => continue,
                VolumeBound::None if follows_pod || class.claims.len() == 1 => {}
                _ => return VolumeBound::Unknown,
            }
            self.spend(cluster.node_slots() / 8);
            let hosts = cluster.node_ids().filter(|&node| match follows_pod {
                true => self.groups.suitable.suits(pod.subject.class, node),
                false => cluster.may_provision(unbound, node),
            });
            let domains = hosts.filter_map(|node| cluster.topology().key(key).domain(node));
            bound = match domains.unique().collect_vec() {
                domains if domains.is_empty() => return VolumeBound::Unknown,
                domains => VolumeBound::Domains(key, domains),
            };
        }
        bound
    }
}
