//! What else a group needs, beside nodes for its new pods: PDBs that let it go, a pod that
//! stays up, and webhooks that answer.

use itertools::Itertools;

use super::groups::GroupId;
use super::state::{Disruption, ProofState};
use crate::kube::analysis;
use crate::kube::model::{
    Controller, Operated, PodRequest, QuorumMembership, Strategy, UNSCHEDULABLE,
};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, FailClosedWebhook, PdbId};
use crate::meta::{Effect, Taint};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Goal {
    Recovery,
    Available,
    Uptime,
    Drain { with_uptime: bool },
}

impl ProofState<'_> {
    /// It may lean on the other groups meeting the same goal.
    pub fn meets(&self, goal: Goal, at: GroupId) -> bool {
        let is_ordered = |id| self.groups.cluster.workload(id).spec.is_stateful_set();
        let needs_ready_pods =
            goal != Goal::Recovery || self.group(at).workload.is_some_and(is_ordered);
        match goal {
            _ if needs_ready_pods && !self.group(at).is_pinned && self.has_unready_pod(at) => false,
            _ if self.may_not_be_replaced(at) => false,
            Goal::Drain { .. } if self.may_not_migrate(at) => false,
            Goal::Recovery => self.places(at),
            Goal::Uptime => self.stays_up(at),
            Goal::Available => self.is_available(at),
            Goal::Drain { with_uptime } => {
                self.can_be_evicted(at)
                    && !self.may_return(at)
                    && self.is_available(at)
                    && (!with_uptime || self.stays_up(at) || self.is_protected(at))
            }
        }
    }

    /// Whether it may lose the majority that its operator needs to replace a member.
    fn may_not_be_replaced(&self, at: GroupId) -> bool {
        let service =
            self.group(at).workload.and_then(|id| analysis::service_need(&self.groups.cluster, id));
        service.is_some_and(|it| it.membership == QuorumMembership::ReplacedByMajority)
            && !self.keeps_its_need(at)
    }

    fn operated(&self, at: GroupId) -> Option<&Operated> {
        let cluster = &self.groups.cluster;
        cluster
            .objects()
            .operated
            .get(cluster.workload(self.group(at).workload?).name())
            .map(|it| &**it)
    }

    /// Whether the pod that a migration starts may be kept out by the one that still runs.
    fn may_not_migrate(&self, at: GroupId) -> bool {
        let has_rules = |&class| {
            let class = self.groups.cluster.class(class);
            !(class.anti_affinity.is_empty()
                && class.hard_spread.is_empty()
                && class.sole_claims.is_empty())
        };
        self.operated(at).is_some_and(|it| it.migrates.is_some())
            && self.group(at).classes.iter().any(has_rules)
    }

    /// Whether its operator rolls it by eviction, and a PDB or a webhook may not let a pod go.
    pub fn may_wait_for_eviction(&self, at: GroupId) -> bool {
        let cluster = &self.groups.cluster;
        let lets_one_go = |&class| match cluster.pdbs_of(class)[..] {
            _ if cluster.refusing(PodRequest::Evict, class).is_some() => false,
            [] => true,
            [pdb] => cluster.pdb_status(pdb).allowed() > 0,
            _ => false,
        };
        self.operated(at).is_some_and(|it| it.rolls_by_eviction)
            && !self.group(at).classes.iter().all(lets_one_go)
    }

    /// Whether its service has several pods, so that it is expected to stay up.
    fn is_redundant(&self, at: GroupId) -> bool {
        let group = self.group(at);
        group.workload.is_some_and(|id| {
            group.size > 1 || analysis::service_members(&self.groups.cluster, id).len() > 1
        })
    }

    /// The counts here are of pods that are all ready.
    pub fn has_unready_pod(&self, at: GroupId) -> bool {
        let members = |&class| self.groups.cluster.pod_index().members(class);
        self.group(at).classes.iter().map(members).any(|it| it.healthy < it.existing)
    }

    /// Whether a replacement may be scheduled on the node that is drained.
    fn may_return(&self, at: GroupId) -> bool {
        let cordon = Taint::new(UNSCHEDULABLE, Effect::NoSchedule);
        let tolerates = |&class| self.groups.cluster.class(class).nodes.tolerates(&cordon);
        self.group(at).replacements.iter().any(tolerates)
    }

    fn stays_up(&self, at: GroupId) -> bool {
        let group = self.group(at);
        let is_exempt = group.is_pinned || !self.is_redundant(at);
        is_exempt || self.keeps_its_need(at) || self.needed(at) == 1 && self.is_spread_wider(at)
    }

    /// How many pods it needs in order to serve. None for pods that go with their nodes.
    fn needed(&self, at: GroupId) -> u32 {
        let group = self.group(at);
        let workload = group.workload.filter(|_| !group.is_pinned);
        workload.map_or(0, |id| analysis::need(&self.groups.cluster, id).members(group.size))
    }

    fn keeps_its_need(&self, at: GroupId) -> bool {
        self.group(at).size.saturating_sub(self.most_struck(at)) >= self.needed(at)
    }

    /// Whether it ends with the pods that it needs, and takes no other's.
    fn is_available(&self, at: GroupId) -> bool {
        self.keeps_its_need(at) && !self.groups.may_preempt(self.arrivals(at)) || self.places(at)
    }

    /// Whether a PDB of its own allows no eviction that would take it below its need.
    fn is_protected(&self, at: GroupId) -> bool {
        let (group, cluster) = (self.group(at), &self.groups.cluster);
        group.lasting.iter().take(1).flat_map(|&class| cluster.pdbs_of(class)).any(|pdb| {
            let query = cluster.pdb(pdb).query;
            self.groups.matched(query) == [at]
                && self.groups.matches_all(query, &group.lasting)
                && cluster.pdb_status(pdb).needed >= self.needed(at)
        })
    }

    /// Whether its controller leaves it the pods that it needs at every step of a rollout.
    pub fn serves_while_rolled(&self, at: GroupId) -> bool {
        let group = self.group(at);
        let Some(id) = group.workload.filter(|_| self.is_redundant(at)) else { return true };
        let most_unavailable = match &self.groups.cluster.workload(id).spec.controller {
            Controller::Deployment { strategy, .. } => match &strategy.value {
                Strategy::Rolling(rolling) => rolling.deployment_limits(group.size).unavailable,
                Strategy::Recreate | Strategy::OnDelete => group.size,
            },
            Controller::StatefulSet(_) => 1,
            Controller::DaemonSet { .. } | Controller::ReplicaSet => 0,
            Controller::Rollout(_) => group.size,
        };
        group.size.saturating_sub(most_unavailable) >= self.needed(at)
    }

    /// Were all its pods on the nodes that go, a domain elsewhere would be empty, and then a
    /// spread constraint that counts only them lets no other domain have more than `maxSkew`.
    fn is_spread_wider(&self, at: GroupId) -> bool {
        let (group, cluster) = (self.group(at), &self.groups.cluster);
        let [class] = group.lasting[..] else { return false };
        if !self.is_steady(at) || group.loose < group.size {
            return false;
        }
        let cycle_state = CycleState::new(cluster, PodInfo::new(class));
        let mut constraints =
            cycle_state.class.hard_spread.iter().zip(cycle_state.spread_domains());
        constraints.any(|(constraint, domains)| {
            let query = constraint.term.query;
            constraint.counts_pods
                && self.groups.matched(query) == [at]
                && self.groups.matches_all(query, &[class])
                && self.domains_struck(constraint.term.key).is_some_and(|struck| {
                    (struck as usize) < domains
                        && struck.saturating_mul(constraint.max_skew) < group.size
                })
        })
    }

    fn can_be_evicted(&self, at: GroupId) -> bool {
        let (group, cluster) = (self.group(at), &self.groups.cluster);
        if group.is_pinned && group.workload.is_some() || self.most_struck(at) == 0 {
            return true;
        }
        let pdbs = group.lasting.iter().map(|&class| cluster.pdbs_of(class)).unique();
        pdbs.into_iter().all(|pdbs| match pdbs[..] {
            [] => true,
            [pdb] => self.lets_all_go(pdb),
            _ => false,
        })
    }

    /// Either it allows them all at once, or it allows some and each is replaced.
    fn lets_all_go(&self, pdb: PdbId) -> bool {
        let cluster = &self.groups.cluster;
        let (allowed, query) = (cluster.pdb_status(pdb).allowed(), cluster.pdb(pdb).query);
        let mut guarded = self.groups.matched(query);
        self.spend(guarded.len());
        // Which pods the first settling removes is a tie, which must not change the count.
        let is_counted_alike =
            |&at: &GroupId| self.groups.matches_all(query, &self.group(at).lasting);
        if !guarded.iter().all(|at| !self.group(*at).is_shrinking || is_counted_alike(at)) {
            return false;
        }
        guarded.retain(|&at| self.most_struck(at) > 0);
        let is_renewed = |at: &GroupId| {
            self.group(*at).is_replaced() && is_counted_alike(at) && self.places(*at)
        };
        guarded.iter().map(|&at| self.most_struck(at)).sum::<u32>() <= allowed
            || allowed > 0 && guarded.iter().all(is_renewed)
    }

    /// Whether each webhook that guards a pod keeps a backend, or after a failure gets one back.
    pub fn webhooks_answer(&self) -> bool {
        let cluster = &self.groups.cluster;
        let is_unguarded = |classes: &[ClassId]| {
            let guards = |webhook| classes.iter().any(|&it| cluster.guards_new_pod(webhook, it));
            !cluster.webhooks().iter().any(guards)
        };
        let serves = |webhook: &FailClosedWebhook, at: GroupId| {
            let group = self.group(at);
            self.groups.matches_all(webhook.backends, &group.lasting)
                && !self.has_unready_pod(at)
                && (self.has_survivor(at)
                    || matches!(self.disruption, Disruption::Failure(_))
                        && group.is_replaced()
                        && is_unguarded(&group.replacements)
                        && !self.groups.have_affinity(&group.replacements))
        };
        self.groups.active_webhooks.iter().all(|webhook| {
            self.groups.matched(webhook.backends).into_iter().any(|at| serves(webhook, at))
        })
    }
}
