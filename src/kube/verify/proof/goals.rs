//! What else a flock needs, beside nodes for its new pods: budgets that let it go, a pod that
//! stays up, and webhooks that answer.

use itertools::Itertools;

use super::flock::FlockId;
use super::scene::{Plot, Scene};
use crate::kube::model::PodRequest;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, FailClosedWebhook, PdbId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Goal {
    Recovery,
    Uptime,
    Eviction,
}

impl Scene<'_> {
    /// It may lean on the other flocks meeting the same goal.
    pub fn meets(&self, goal: Goal, at: FlockId) -> bool {
        match goal {
            Goal::Recovery => self.places(at),
            Goal::Uptime => self.stays_up(at),
            Goal::Eviction => {
                self.can_be_evicted(at)
                    && (!self.flocks.may_preempt(self.arrivals(at)) || self.places(at))
            }
        }
    }

    fn stays_up(&self, at: FlockId) -> bool {
        let flock = self.flock(at);
        let is_exempt = flock.workload.is_none() || flock.is_pinned || flock.size < 2;
        is_exempt || self.has_survivor(at) || self.is_spread_wider(at)
    }

    /// Were all its pods on the nodes that go, a domain elsewhere would be empty, and then a
    /// spread constraint that counts only them lets no other domain have more than `maxSkew`.
    fn is_spread_wider(&self, at: FlockId) -> bool {
        let (flock, cluster) = (self.flock(at), &self.flocks.cluster);
        let [class] = flock.lasting[..] else { return false };
        if flock.is_restless || flock.loose < flock.size {
            return false;
        }
        let cycle_state = CycleState::new(cluster, PodInfo::new(class));
        let mut constraints =
            cycle_state.class.hard_spread.iter().zip(cycle_state.spread_domains());
        constraints.any(|(constraint, domains)| {
            let query = constraint.term.query;
            constraint.counts_pods
                && self.flocks.matched(query) == [at]
                && self.flocks.matches_all(query, &[class])
                && self.domains_struck(constraint.term.key).is_some_and(|struck| {
                    (struck as usize) < domains
                        && struck.saturating_mul(constraint.max_skew) < flock.size
                })
        })
    }

    fn can_be_evicted(&self, at: FlockId) -> bool {
        let (flock, cluster) = (self.flock(at), &self.flocks.cluster);
        if flock.is_pinned && flock.workload.is_some() || self.most_struck(at) == 0 {
            return true;
        }
        let pdbs = flock.lasting.iter().map(|&class| cluster.pdbs_of(class)).unique();
        pdbs.into_iter().all(|pdbs| match pdbs[..] {
            [] => true,
            [pdb] => self.lets_all_go(pdb),
            _ => false,
        })
    }

    /// Either it allows them all at once, or it allows some and each is replaced.
    fn lets_all_go(&self, pdb: PdbId) -> bool {
        let cluster = &self.flocks.cluster;
        let (allowed, query) = (cluster.pdb_status(pdb).allowed(), cluster.pdb(pdb).query);
        let mut guarded = self.flocks.matched(query);
        self.spend(guarded.len());
        // Which pods the first settling removes is a tie, which must not change the count.
        let is_counted_alike =
            |&at: &FlockId| self.flocks.matches_all(query, &self.flock(at).lasting);
        if !guarded.iter().all(|at| !self.flock(*at).is_restless || is_counted_alike(at)) {
            return false;
        }
        guarded.retain(|&at| self.most_struck(at) > 0);
        let is_renewed = |at: &FlockId| {
            self.flock(*at).is_replaced() && is_counted_alike(at) && self.places(*at)
        };
        guarded.iter().map(|&at| self.most_struck(at)).sum::<u32>() <= allowed
            || allowed > 0 && guarded.iter().all(is_renewed)
    }

    /// Whether each webhook that guards a pod keeps a backend, or after a failure gets one back.
    pub fn webhooks_answer(&self) -> bool {
        let cluster = &self.flocks.cluster;
        let is_unguarded = |classes: &[ClassId]| {
            let guards =
                |gate| classes.iter().any(|&it| cluster.guards(gate, PodRequest::Create, it));
            !cluster.gates().iter().any(guards)
        };
        let serves = |gate: &FailClosedWebhook, at: FlockId| {
            let flock = self.flock(at);
            self.flocks.matches_all(gate.backends, &flock.lasting)
                && (self.has_survivor(at)
                    || matches!(self.plot, Plot::Failure(_))
                        && flock.is_replaced()
                        && is_unguarded(&flock.replacements)
                        && !self.flocks.have_affinity(&flock.replacements))
        };
        self.flocks
            .biting_gates
            .iter()
            .all(|gate| self.flocks.matched(gate.backends).into_iter().any(|at| serves(gate, at)))
    }
}
