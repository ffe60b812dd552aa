//! The rules by which other pods can shut a pod out of a node, or out of all nodes of a domain.

use indexmap::IndexMap;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::flock::FlockId;
use super::mass::Weight;
use super::scene::Scene;
use crate::kube::scheduler::{ports_clash, shared_claims};
use crate::kube::state::{Class, ClassId, Constraint, Domain, Key, KeyId, NodeId, Pull, QueryId};

/// A node that would take the pod, were it not for the pods that may be anywhere.
#[derive(Clone, Copy)]
pub struct Berth {
    pub node: NodeId,
    /// Of the pods that it takes to fill it.
    pub cost: Weight,
}

/// A domain is closed to the pod once it has `threshold` pods of certain flocks.
pub struct Limit<'a> {
    /// `None` if each node is a domain.
    key: Option<&'a Key>,
    threshold: u32,
    staying: FxHashMap<Domain, u32>,
    /// How many of those pods may be anywhere, by flock.
    floating: Vec<(FlockId, u32)>,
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

    /// The most domains among those of the berths that the floating pods can close.
    pub fn most_closed(&self, scene: &Scene, berths: &[Berth], ceiling: Option<Ceiling>) -> usize {
        let ceiling = ceiling.filter(|_| self.is_by_node());
        let (mut capped, mut pods) = (0, 0);
        for &(at, count) in &self.floating {
            let is_capped =
                |it: Ceiling| scene.flocks.matches_all(it.query, &scene.flock(at).classes);
            *(if ceiling.is_some_and(is_capped) { &mut capped } else { &mut pods }) += count;
        }
        pods += ceiling.map_or(0, |ceiling| capped.min(ceiling.pods));
        if self.threshold == 1 {
            return pods as usize;
        }
        let domains = berths.iter().filter_map(|berth| self.domain(berth.node)).unique();
        let mut close = |slack: &u32| pods.checked_sub(*slack).map(|left| pods = left).is_some();
        domains.map(|domain| self.slack(domain)).sorted().take_while(&mut close).count()
    }

    /// The cost of the berths of each domain together.
    pub fn by_domain(&self, costs: impl Iterator<Item = (NodeId, f64)>) -> Vec<f64> {
        let mut sums = IndexMap::<Domain, f64, rustc_hash::FxBuildHasher>::default();
        for (domain, cost) in costs.filter_map(|(node, cost)| Some((self.domain(node)?, cost))) {
            *sums.entry(domain).or_default() += cost;
        }
        sums.into_values().collect()
    }
}

/// The pod to be placed.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub flock: FlockId,
    pub class: ClassId,
}

impl<'a> Scene<'a> {
    /// `None` if another pod may hold a volume that only one pod can mount.
    pub fn limits(&self, pod: Arrival) -> Option<Vec<Limit<'a>>> {
        let (flocks, cluster) = (self.flocks, &self.flocks.cluster);
        let class = cluster.class(pod.class);
        let mut rivals = IndexMap::<Option<KeyId>, Vec<FlockId>>::new();
        let mut add = |key: Option<KeyId>, flocks: Vec<FlockId>| {
            let shared = key.filter(|&key| !cluster.topology().key(key).unique);
            rivals.entry(shared).or_default().extend(flocks);
        };
        class.anti_affinity.iter().for_each(|term| add(Some(term.key), flocks.matched(term.query)));
        let queries = cluster.pod_index().members(pod.class).queries.iter();
        for id in queries.flat_map(|&query| &cluster.pod_index().query(query).carried) {
            let term = cluster.pod_index().carried(*id);
            if let Some(carriers) = flocks.by_term.get(id).filter(|_| term.pull == Pull::Repel) {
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
        let spread = class.hard_spread.iter().enumerate().map(|(at, constraint)| Limit {
            spread: Some(at),
            ..self.spread_limit(pod, constraint)
        });
        Some(apart.chain(spread).collect())
    }

    /// As if some other domain stayed empty.
    fn spread_limit(&self, pod: Arrival, constraint: &Constraint) -> Limit<'a> {
        let query = constraint.term.query;
        let counts_itself = self.flocks.matches_all(query, &[pod.class]);
        let threshold = constraint.max_skew.saturating_add(u32::from(!counts_itself));
        self.limit(
            pod,
            Some(constraint.term.key),
            threshold,
            self.flocks.matched(query).into_iter(),
        )
    }

    fn limit(
        &self,
        pod: Arrival,
        key: Option<KeyId>,
        threshold: u32,
        rivals: impl Iterator<Item = FlockId>,
    ) -> Limit<'a> {
        let key = key.map(|key| self.flocks.cluster.topology().key(key));
        let (staying, floating) = Default::default();
        let mut limit = Limit { key, threshold, staying, floating, spread: None };
        for at in rivals {
            self.spend(1);
            let is_own = at == pod.flock;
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

    /// Whether a pinned pod that arrives finds no other of its flock on its node.
    pub fn is_alone_on_its_node(&self, at: FlockId) -> bool {
        let flock = self.flock(at);
        flock.is_pinned && flock.workload.is_some() && self.stir(at).is_some_and(|it| !it.surges)
    }

    fn exclusive_rivals(
        &self,
        class: &'a Class,
        clash: impl Fn(&Class, &Class) -> bool,
    ) -> impl Iterator<Item = FlockId> {
        self.spend(self.flocks.exclusive.len() / 4);
        self.flocks.exclusive.iter().copied().filter(move |&at| {
            self.flock(at).classes.iter().any(|&it| clash(class, self.flocks.cluster.class(it)))
        })
    }

    fn shares_a_claim(&self, pod: Arrival) -> bool {
        let class = self.flocks.cluster.class(pod.class);
        let mut sharers = self.exclusive_rivals(class, |one, other| shared_claims(one, other) > 0);
        sharers.any(|at| {
            let is_only_pod = self.hosts(at).count() as u32 + self.floating(at) <= 1;
            at != pod.flock || !(is_only_pod || self.has_claims_by_ordinal(pod))
        })
    }

    /// A StatefulSet has one pod for each ordinal, so nothing shares a claim made for one.
    fn has_claims_by_ordinal(&self, pod: Arrival) -> bool {
        let class = self.flocks.cluster.class(pod.class);
        !iproduct!(&class.sole_claims, &class.spec().claims).any(|(it, all)| it.name == all.value)
    }
}
