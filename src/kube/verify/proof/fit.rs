//! Shows that a pod finds a node wherever the others go, and without preempting.
//!
//! To shut it out, the pods that may be anywhere must close or fill every node that would take it.
//! Each pod blocks at most one topology domain, and uses only what it requests.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::demand::{Demand, Weight, outweighs};
use super::groups::{GroupId, NewPods, PodGroup};
use super::limits::{Arrival, Candidate, Ceiling, Limit};
use super::state::{Disruption, ProofState};
use super::volumes::VolumeBound;
use crate::kube::controllers;
use crate::kube::model::Amount;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{BindingAge, Domain, KeyId, NodeId};

/// How many nodes are looked at first. Each further look takes in four times as many.
const FIRST_LOOK: usize = 12;

/// One pod's search for a node.
pub struct FitProof<'s, 'a> {
    pub state: &'s ProofState<'a>,
    pub pod: Arrival,
    pub cycle_state: CycleState<'a>,
    limits: Vec<Limit<'a>>,
    needs: Vec<Amount>,
    /// Of the other pods that may be anywhere.
    pub demand: Demand,
}

/// The nodes that the pod is sent to.
pub enum Target<'t> {
    /// It may take any of these.
    Any(&'t dyn Fn(NodeId) -> bool),
    /// Other pods decide which of these domains it must go to.
    Each { key: KeyId, domains: Vec<Domain>, spread: Option<usize> },
}

impl<'a> ProofState<'a> {
    /// Whether every pod of the group that needs a node finds one.
    pub fn places(&self, group: GroupId) -> bool {
        self.arrivals(group).iter().all(|&class| {
            let proof = FitProof::new(self, Arrival { group, class });
            proof.is_some_and(|mut proof| match self.new_pods(group) {
                Some(new_pods) if self.group(group).is_pinned => proof.fits_each_site(new_pods),
                _ => proof.succeeds() || proof.count_only_rivals() && proof.succeeds(),
            })
        })
    }
}

impl<'s, 'a> FitProof<'s, 'a> {
    fn new(state: &'s ProofState<'a>, pod: Arrival) -> Option<Self> {
        let (groups, group) = (state.groups, state.group(pod.group));
        state.spend(8);
        let mut demand = state.demand.clone();
        demand.add(&group.demand, -i64::from(!group.is_pinned));
        let cycle_state = CycleState::new(&groups.cluster, PodInfo::new(pod.class));
        Some(Self {
            limits: state.limits(pod, &cycle_state)?,
            cycle_state,
            needs: groups.units.needs(&groups.cluster, pod.class),
            state,
            pod,
            demand,
        })
    }

    fn succeeds(&self) -> bool {
        let class = self.cycle_state.class;
        match self.state.volume_bound(self.pod.group, &self.cycle_state) {
            VolumeBound::None => {}
            VolumeBound::Domains(key, domains) => {
                return class.affinity.is_empty()
                    && self.reaches(&Target::Each { key, domains, spread: None });
            }
            VolumeBound::Unknown => return false,
        }
        let is_near = self.near_lasting_partners();
        let mut spreads = (0..class.hard_spread.len()).filter(|_| class.affinity.is_empty());
        self.reaches(&Target::Any(&is_near))
            || self.where_partners_may_be().is_some_and(|target| self.reaches(&target))
            || spreads.any(|at| self.emptiest_domain(at).is_some_and(|it| self.reaches(&it)))
    }

    /// False if that leaves out no pod.
    fn count_only_rivals(&mut self) -> bool {
        self.state.rival_demand(self.pod).map(|demand| self.demand = demand).is_some()
    }

    fn reaches(&self, target: &Target) -> bool {
        let spread = if let Target::Each { spread, .. } = target { *spread } else { None };
        let (waived, limits): (Vec<_>, Vec<_>) =
            self.limits.iter().partition(|limit| spread.is_some() && limit.spread == spread);
        let mut rest = self.state.groups.suitable.nodes(self.pod.class).peekable();
        let (mut candidates, mut look) = (Vec::new(), FIRST_LOOK);
        loop {
            let nodes = rest.by_ref().take(look).collect_vec();
            let is_last = rest.peek().is_none();
            look *= 4;
            self.state.spend(nodes.len());
            let wanted = nodes.iter().filter(|&&node| match target {
                Target::Any(is_wanted) => is_wanted(node),
                Target::Each { .. } => true,
            });
            candidates.extend(wanted.filter_map(|&node| self.candidate(node, &limits)));
            let one_stays_open = |candidates: &[Candidate], ceiling| {
                let cost = self.cost_to_shut(candidates, &limits, ceiling);
                outweighs(cost, self.demand.weight())
                    || is_last && self.too_few_come(candidates, cost)
            };
            let is_reached = match target {
                Target::Any(_) => one_stays_open(&candidates, None),
                Target::Each { key, domains, .. } => {
                    let ceiling = spread.zip(waived.first()).map(|(at, limit)| Ceiling {
                        query: self.cycle_state.class.hard_spread[at].term.query,
                        pods: limit.pods() / domains.len().max(1) as u32,
                    });
                    let key = self.cycle_state.cluster.topology().key(*key);
                    let mut grouped = FxHashMap::<_, Vec<Candidate>>::default();
                    candidates
                        .iter()
                        .for_each(|it| grouped.entry(key.domain(it.node)).or_default().push(*it));
                    domains.iter().all(|&domain| {
                        let candidates = grouped.get(&Some(domain));
                        candidates.is_some_and(|candidates| one_stays_open(candidates, ceiling))
                    })
                }
            };
            if is_reached || is_last {
                return is_reached;
            }
        }
    }

    fn candidate(&self, node: NodeId, limits: &[&Limit]) -> Option<Candidate> {
        let (state, groups) = (self.state, self.state.groups);
        if state.is_out(node)
            || limits.iter().any(|limit| limit.bars(node))
            || !groups.suitable.suits(self.pod.class, node)
            || groups.cluster.volume_fault(self.cycle_state.class, node, BindingAge::Any).is_some()
        {
            return None;
        }
        let mut free = Cow::from(&groups.free[node.index()][..]);
        let mut give_back = |needs: Vec<Amount>| {
            free.to_mut().iter_mut().zip(needs).for_each(|(free, need)| *free += need);
        };
        let rolled =
            if let Disruption::Rollout(changed) = state.disruption { changed } else { &[] };
        let others = rolled.iter().map(|&(at, _)| at).filter(|&at| !state.group(at).is_pinned);
        let own = state.is_alone_on_its_node(self.pod.group).then_some(self.pod.group);
        for group in others.chain(own).map(|at| state.group(at)) {
            for &(_, class) in group.anchored_on(node) {
                give_back(groups.units.needs(&groups.cluster, class));
            }
            if group.settling.sites.binary_search(&node).is_ok() {
                give_back(group.demand.totals().collect());
            }
        }
        Some(Candidate { node, cost: groups.units.cost_to_fill(&free, &self.needs, &self.demand)? })
    }

    /// The least weight that it takes to fill the candidates that no limit can close.
    fn cost_to_shut(
        &self,
        candidates: &[Candidate],
        limits: &[&Limit],
        ceiling: Option<Ceiling>,
    ) -> Weight {
        let closed =
            limits.iter().map(|it| it.most_closed(self.state, candidates, ceiling)).collect_vec();
        std::array::from_fn(|measure| {
            let weight = self.demand.weight()[measure];
            // More than all the weight is as good as any more.
            let most = weight + 1;
            let costs = || {
                candidates
                    .iter()
                    .map(|candidate| (candidate.node, candidate.cost[measure].min(most)))
            };
            let dearest =
                |costs: Vec<Amount>, count| -> Amount { costs.into_iter().k_largest(count).sum() };
            let total: Amount = costs().map(|(_, cost)| cost).sum();
            let (mut left, mut nodes) = (total, self.state.unknown_nodes() as usize);
            for (limit, &domains) in limits.iter().zip(&closed) {
                if limit.is_by_node() {
                    nodes += domains;
                } else if domains > 0 {
                    left -= dearest(limit.by_domain(costs()), domains);
                }
            }
            left -= dearest(costs().map(|(_, cost)| cost).collect(), nodes.min(candidates.len()));
            left
        })
    }

    /// Whether all that it may preempt on its nodes was counted as being anywhere, and comes back.
    fn can_preempt_safely(&self, new_pods: &NewPods) -> bool {
        let (groups, class) = (self.state.groups, self.cycle_state.class);
        let cluster = &groups.cluster;
        let is_lower = |group: &&PodGroup| {
            group.classes.iter().any(|&it| cluster.class(it).priority < class.priority)
        };
        let comes_back = |group: &PodGroup| {
            group.workload.is_some()
                && !group.is_shrinking
                && group
                    .anchored
                    .iter()
                    .all(|(node, _)| new_pods.sites.binary_search(node).is_err())
        };
        groups.daemons_preempt
            && class.admitted_pod.admitted.preempts
            && groups.active_webhooks.is_empty()
            && groups.all.iter().filter(is_lower).all(comes_back)
    }

    /// A pinned pod has no choice, so nothing may be able to take its node.
    fn fits_each_site(&mut self, new_pods: &NewPods) -> bool {
        let (state, class) = (self.state, self.cycle_state.class);
        let group = state.group(self.pod.group);
        let is_plain = group
            .workload
            .is_none_or(|id| controllers::rolls_plainly(self.cycle_state.cluster, id));
        // Two pinned groups that roll together could each take the capacity that the other frees.
        let is_only_one = !matches!(state.disruption, Disruption::Rollout([_, _, ..]));
        let is_tied =
            !matches!(state.volume_bound(self.pod.group, &self.cycle_state), VolumeBound::None);
        if is_tied || !class.affinity.is_empty() || !class.hard_spread.is_empty() || !is_only_one {
            return false;
        }
        match state.disruption {
            // Pods of lower priority may be bound before it exists. It then preempts them.
            Disruption::Settling
                if !group.is_shrinking && is_plain && self.can_preempt_safely(new_pods) =>
            {
                self.demand = Demand::default();
                state.spend(state.groups.all.len() / 4);
                for other in &state.groups.all {
                    let priority = |&it| self.cycle_state.cluster.class(it).priority;
                    if other.classes.iter().any(|it| priority(it) >= class.priority) {
                        self.demand.add(&other.demand, other.settling.pods.into());
                    }
                }
            }
            // It takes the capacity of a pod of the same template, around which the others were placed.
            Disruption::Rollout(_)
                if !new_pods.surges && group.anchored.is_empty() && !group.is_shrinking =>
            {
                self.demand = Demand::default();
            }
            _ => {}
        }
        state.spend(new_pods.sites.len());
        let limits = self.limits.iter().collect_vec();
        new_pods.sites.iter().all(|&node| {
            let cost =
                self.candidate(node, &limits).map(|it| self.cost_to_shut(&[it], &limits, None));
            cost.is_some_and(|cost| outweighs(cost, self.demand.weight()))
        })
    }
}
