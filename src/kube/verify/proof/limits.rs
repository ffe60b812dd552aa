//! The rules by which other pods can shut a pod out of a node, or out of all nodes of a domain.

use indexmap::IndexMap;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::demand::Weight;
use super::groups::GroupId;
use super::state::ProofState;
use crate::kube::model::Amount;
use crate::kube::scheduler::{CycleState, ports_clash, shared_claims};
use crate::kube::state::{Class, ClassId, Constraint, Domain, Key, KeyId, NodeId, Pull, QueryId};

/// A node that would take the pod, were it not for the pods that may be anywhere.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub node: NodeId,
    /// Of the pods that it takes to fill it.
    pub cost: Weight,
}

/// A domain is closed to the pod once it has `threshold` pods of certain groups.
pub struct Limit<'a> {
    /// `None` if each node is a domain.
    key: Option<&'a Key>,
    threshold: u32,
    staying: FxHashMap<Domain, u32>,
    /// How many of those pods may be anywhere, by group.
    floating: Vec<(GroupId, u32)>,
    /// The position of the spread constraint that it stands for.
    pub spread: Option<usize>,
}

/// In the domain in question there are at most `pods` that match the query.
#[derive(Clone, Copy)]
pub struct Ceiling {
    pub query: QueryId,
    pub pods: u32,
}

impl Limit<'_> {
    fn domain(&self, node: NodeId) -> Option<Domain> {
        self.key.map_or(Some(Domain(node)), |key| key.domain(node))
    }

    /// How many more pods close the domain.
    fn slack(&self, domain: Domain) -> u32 {
        self.threshold.saturating_sub(self.staying.get(&domain).copied().unwrap_or(0))
    }

    pub fn bars(&self, node: NodeId) -> bool {
        self.domain(node).is_some_and(|domain| self.slack(domain) == 0)
    }

    /// All the pods that it counts, wherever they are.
    pub fn pods(&self) -> u32 {
        self.staying.values().sum::<u32>() + self.floating.iter().map(|it| it.1).sum::<u32>()
    }

    pub fn is_by_node(&self) -> bool {
        self.key.is_none_or(|key| key.unique)
    }

    /// The most domains among those of the candidates that the floating pods can close.
    pub fn most_closed(
        &self,
        state: &ProofState,
        candidates: &[Candidate],
        ceiling: Option<Ceiling>,
    ) -> usize {
        let ceiling = ceiling.filter(|_| self.is_by_node());
        let (mut capped, mut pods) = (0, 0);
        for &(at, count) in &self.floating {
            let is_capped =
                |it: Ceiling| state.groups.matches_all(it.query, &state.group(at).classes);
            *(if ceiling.is_some_and(is_capped) { &mut capped } else { &mut pods }) += count;
        }
        pods += ceiling.map_or(0, |ceiling| capped.min(ceiling.pods));
        if self.threshold == 1 {
            return pods as usize;
        }
        let domains =
            candidates.iter().filter_map(|candidate| self.domain(candidate.node)).unique();
        let mut close = |slack: &u32| pods.checked_sub(*slack).map(|left| pods = left).is_some();
        domains.map(|domain| self.slack(domain)).sorted().take_while(&mut close).count()
    }

    /// The cost of the candidates of each domain together.
    pub fn by_domain(&self, costs: impl Iterator<Item = (NodeId, Amount)>) -> Vec<Amount> {
        let mut sums = IndexMap::<Domain, Amount, rustc_hash::FxBuildHasher>::default();
        for (domain, cost) in costs.filter_map(|(node, cost)| Some((self.domain(node)?, cost))) {
            *sums.entry(domain).or_default() += cost;
        }
        sums.into_values().collect()
    }
}

/// The pod to be placed.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub group: GroupId,
    pub class: ClassId,
}

impl<'a> ProofState<'a> {
    /// `None` if another pod may hold a volume that only one pod can mount.
    pub fn limits(&self, pod: Arrival, cycle_state: &CycleState) -> Option<Vec<Limit<'a>>> {
        let (groups, cluster) = (self.groups, &self.groups.cluster);
        let class = cluster.class(pod.class);
        let mut rivals = IndexMap::<Option<KeyId>, Vec<GroupId>>::new();
        let mut add = |key: Option<KeyId>, mut groups: Vec<GroupId>| {
            if key.is_some_and(|key| self.stays_apart(pod.group, key)) {
                groups.retain(|&at| at != pod.group);
            }
            let shared = key.filter(|&key| !cluster.topology().key(key).unique);
            rivals.entry(shared).or_default().extend(groups);
        };
        class.anti_affinity.iter().for_each(|term| add(Some(term.key), groups.matched(term.query)));
        let queries = cluster.pod_index().members(pod.class).queries.iter();
        for id in queries.flat_map(|&query| &cluster.pod_index().query(query).carried) {
            let term = cluster.pod_index().carried(*id);
            if let Some(carriers) = groups.by_term.get(id).filter(|_| term.pull == Pull::Repel) {
                add(Some(term.key), carriers.clone());
            }
        }
        if !class.spec().host_ports.is_empty() {
            add(None, self.exclusive_rivals(class, ports_clash).collect());
        }
        if !class.sole_claims.is_empty() && self.shares_a_claim(pod) {
            return None;
        }
        let apart = rivals
            .into_iter()
            .map(|(key, rivals)| self.limit(pod, key, 1, rivals.into_iter().sorted().dedup()));
        let spread = class.hard_spread.iter().enumerate();
        let spread = spread.filter(|&(at, _)| !self.stays_spread(pod.group, cycle_state, at));
        let spread = spread.map(|(at, constraint)| Limit {
            spread: Some(at),
            ..self.spread_limit(pod, constraint)
        });
        Some(apart.chain(spread).collect())
    }

    /// As if some other domain stayed empty.
    fn spread_limit(&self, pod: Arrival, constraint: &Constraint) -> Limit<'a> {
        let query = constraint.term.query;
        let counts_itself = self.groups.matches_all(query, &[pod.class]);
        let threshold = constraint.max_skew.saturating_add(u32::from(!counts_itself));
        self.limit(
            pod,
            Some(constraint.term.key),
            threshold,
            self.groups.matched(query).into_iter(),
        )
    }

    fn limit(
        &self,
        pod: Arrival,
        key: Option<KeyId>,
        threshold: u32,
        rivals: impl Iterator<Item = GroupId>,
    ) -> Limit<'a> {
        let key = key.map(|key| self.groups.cluster.topology().key(key));
        let (staying, floating) = Default::default();
        let mut limit = Limit { key, threshold, staying, floating, spread: None };
        for at in rivals {
            self.spend(1);
            let is_own = at == pod.group;
            if is_own && limit.is_by_node() && self.is_alone_on_its_node(at) {
                continue;
            }
            for node in self.hosts(at) {
                if let Some(domain) = limit.domain(node) {
                    *limit.staying.entry(domain).or_default() += 1;
                }
            }
            limit.floating.push((at, self.floating(at).saturating_sub(is_own.into())));
        }
        limit
    }

    /// Whether a pinned pod that arrives finds no other of its group on its node.
    pub fn is_alone_on_its_node(&self, at: GroupId) -> bool {
        let group = self.group(at);
        group.is_pinned
            && group.workload.is_some()
            && self.new_pods(at).is_some_and(|it| !it.surges)
    }

    fn exclusive_rivals(
        &self,
        class: &'a Class,
        clash: impl Fn(&Class, &Class) -> bool,
    ) -> impl Iterator<Item = GroupId> {
        self.spend(self.groups.exclusive.len() / 4);
        self.groups.exclusive.iter().copied().filter(move |&at| {
            self.group(at).classes.iter().any(|&it| clash(class, self.groups.cluster.class(it)))
        })
    }

    fn shares_a_claim(&self, pod: Arrival) -> bool {
        let class = self.groups.cluster.class(pod.class);
        let mut sharers = self.exclusive_rivals(class, |one, other| shared_claims(one, other) > 0);
        sharers.any(|at| {
            let is_only_pod = self.hosts(at).count() as u32 + self.floating(at) <= 1;
            at != pod.group || !(is_only_pod || self.has_claims_by_ordinal(pod))
        })
    }

    /// A StatefulSet has one pod for each ordinal, so nothing shares a claim made for one.
    fn has_claims_by_ordinal(&self, pod: Arrival) -> bool {
        let class = self.groups.cluster.class(pod.class);
        !iproduct!(&class.sole_claims, &class.spec().claims).any(|(it, all)| it.name == all.value)
    }
}
