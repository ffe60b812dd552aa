//! Of the pods that may be anywhere, only some can be on a given few nodes: their own rules keep
//! them apart or spread them, and scores draw others away.

use itertools::Itertools;

use super::MOST_STEPS;
use super::demand::{Demand, Weight, outweighs};
use super::fit::FitProof;
use super::groups::GroupId;
use super::limits::Candidate;
use super::state::ProofState;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Constraint, KeyId, NodeId};

/// Every floating group is looked at anew for each pod, which pays only up to these sizes.
const MOST_CANDIDATES: usize = 24;
const MOST_GROUPS: usize = 500;
const MOST_CLASSES: usize = 16;

impl FitProof<'_, '_> {
    /// Whether the pods that can get to the candidates weigh less than the cost of shutting them.
    pub fn too_few_come(&self, candidates: &[Candidate], cost: Weight) -> bool {
        let (state, all) = (self.state, &self.state.groups.all);
        let is_worth_it = outweighs(cost, Weight::default())
            && state.unknown_nodes() == 0
            && candidates.len() <= MOST_CANDIDATES
            && state.groups.loose.len() <= MOST_GROUPS
            && state.steps.get() < MOST_STEPS;
        if !is_worth_it {
            return false;
        }
        let nodes = candidates.iter().map(|candidate| candidate.node).collect_vec();
        let floating = state.floating_groups().take(MOST_GROUPS + 1);
        let floating = floating.map(|(at, pods)| (at, pods - u32::from(at == self.pod.group)));
        let floating = floating.collect_vec();
        if floating.len() > MOST_GROUPS {
            return false;
        }
        let capped = floating.iter().map(|&(at, pods)| (at, state.most_on(at, &nodes, pods)));
        let mut coming = capped.filter(|&(_, pods)| pods > 0).collect_vec();
        let is_too_light = |coming: &[(GroupId, u32)]| {
            let mut demand = Demand::default();
            coming.iter().for_each(|&(at, pods)| demand.add(&all[at].demand, pods.into()));
            outweighs(cost, demand.weight())
        };
        if is_too_light(&coming) {
            return true;
        }
        let Some(scores) = self.score_argument(&nodes, cost, &floating) else { return false };
        coming.retain(|&(at, _)| !(state.is_orderly(at) && scores.draws_away(at)));
        is_too_light(&coming)
    }
}

impl ProofState<'_> {
    /// Whether each of its floating pods is of a lasting class, and is placed by that one's rules.
    fn is_orderly(&self, at: GroupId) -> bool {
        self.is_steady(at) && (1..=MOST_CLASSES).contains(&self.group(at).lasting.len())
    }

    /// Whether it never has more pods than its size, and loses none but on the nodes that go.
    pub fn is_steady(&self, at: GroupId) -> bool {
        let group = self.group(at);
        !(group.is_shrinking
            || self.is_rolled(at)
            || self.groups.daemons_preempt && group.loose > 0)
    }

    /// How many of that many floating pods of the group can be on these nodes at one time.
    fn most_on(&self, at: GroupId, nodes: &[NodeId], pods: u32) -> u32 {
        if pods == 0 || !self.is_orderly(at) {
            return pods;
        }
        let group = self.group(at);
        self.spend(4 * group.lasting.len());
        // The rules of whichever pod came last bound them all.
        let by_class = group.lasting.iter().map(|&class| {
            if !nodes.iter().any(|&node| self.groups.suitable.suits(class, node)) {
                return 0;
            }
            let cycle_state = CycleState::new(&self.groups.cluster, PodInfo::new(class));
            let spreads = cycle_state.class.hard_spread.iter().zip(cycle_state.spread_domains());
            let caps = spreads.filter_map(|(constraint, domains)| {
                let key = constraint.term.key;
                // Another class may come last in another domain, or be where this one does not look.
                let is_binding = group.lasting.len() == 1
                    || self.domains_among(key, nodes)? == 1
                        && nodes.iter().all(|&node| cycle_state.is_eligible(constraint, node));
                let each = self.most_in_a_domain(at, &cycle_state, constraint, domains)?;
                is_binding.then_some(each.saturating_mul(self.domains_among(key, nodes)?))
            });
            caps.fold(pods, u32::min)
        });
        let apart = self.self_repelling_keys(group).filter_map(|it| self.domains_among(it, nodes));
        apart.chain(by_class.max()).fold(pods, u32::min)
    }

    /// When a pod enters a domain, every other has at most `maxSkew` fewer than that one then has.
    fn most_in_a_domain(
        &self,
        at: GroupId,
        cycle_state: &CycleState,
        constraint: &Constraint,
        mut domains: usize,
    ) -> Option<u32> {
        let (groups, query) = (self.groups, constraint.term.query);
        let counted = groups.matched(query);
        self.spend(counted.len());
        if !constraint.counts_pods
            || !groups.matches_all(query, &self.group(at).lasting)
            || !counted.iter().all(|&it| self.is_steady(it))
        {
            return None;
        }
        if constraint.honors_taints && !self.outage().is_empty() {
            self.spend(groups.nodes.len());
            let stays =
                |&node: &NodeId| !self.is_out(node) && cycle_state.is_eligible(constraint, node);
            let staying = groups.nodes.iter().copied().filter(stays).collect_vec();
            domains = self.domains_among(constraint.term.key, &staying)? as usize;
        }
        let pods: u64 = counted.iter().map(|&it| u64::from(self.group(it).size)).sum();
        let others = (domains as u64).checked_sub(1)?;
        u32::try_from((pods + others * u64::from(constraint.max_skew)) / (others + 1)).ok()
    }

    /// `None` if a node lacks the key.
    pub fn domains_among(&self, key: KeyId, nodes: &[NodeId]) -> Option<u32> {
        let key = self.groups.cluster.topology().key(key);
        let domains: Option<Vec<_>> = nodes.iter().map(|&node| key.domain(node)).collect();
        Some(domains?.into_iter().unique().count() as u32)
    }
}
