//! States the hard rules of some pods as a problem for the solver.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::kube::model::{Amount, Resources, UNLIMITED};
use crate::kube::scheduler::{CycleState, PodInfo, Rejection};
use crate::kube::state::{Class, ClassId, Cluster, KeyId, NodeId, QueryId, Term, Usage};
use crate::solve::{Constraint, Problem, Topology};
use crate::source::Span;

/// Alike pods to be placed. The solver knows it by its position in the list.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    pub class: ClassId,
    pub pods: usize,
    /// The one node that they go on, whatever their own rules say of it.
    pub tied_to: Option<NodeId>,
}

/// What a rule of the solver stands for. A number is the position of a batch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Cordons, taints, node affinity, volumes and the size of nodes.
    Nodes(usize),
    Affinity(usize, Span),
    AntiAffinity(usize, Span),
    Spread(usize, Span),
    Port(usize, Span),
    SoleClaim(usize, Span),
    /// Of the resource with this name.
    Resource(String),
}

/// The solver's nodes are the indexes of the cluster's.
pub struct Encoding {
    pub problem: Problem,
    /// By the solver's number for each.
    pub rules: Vec<Rule>,
}

/// Whether pods of the class run on the node, though their required affinity is no longer met there.
/// Kubernetes leaves them alone, so the solver must not ask for their partner.
fn has_lost_partner(cycle_state: &CycleState, node: NodeId) -> bool {
    let bound = &cycle_state.cluster.pod_index().members(cycle_state.subject.class).bound;
    !cycle_state.class.affinity.is_empty()
        && bound.get(node).all > 0
        && cycle_state.all_rejections(node).iter().any(|it| matches!(it, Rejection::Affinity(_)))
}

/// Whether a pod of the class could be scheduled again where it runs.
pub fn may_return(cycle_state: &CycleState, node: NodeId) -> bool {
    cycle_state.filter_alone(node).is_ok() && !has_lost_partner(cycle_state, node)
}

struct Builder<'a> {
    encoding: Encoding,
    cluster: &'a Cluster,
    batches: &'a [Batch],
    by_class: FxHashMap<ClassId, Vec<usize>>,
    topologies: FxHashMap<KeyId, Topology>,
}

impl Encoding {
    /// Only the batches are placed. Other pods play no part, but for the capacity that is `taken`, by node.
    pub fn new(cluster: &Cluster, batches: &[Batch], taken: &[Usage]) -> Self {
        let encoding = Self { problem: Problem::new(cluster.node_slots()), rules: Vec::new() };
        let mut builder = Builder {
            encoding,
            cluster,
            batches,
            by_class: FxHashMap::default(),
            topologies: FxHashMap::default(),
        };
        for batch in batches {
            builder
                .by_class
                .entry(batch.class)
                .or_default()
                .push(builder.encoding.problem.add_unit(batch.pods));
        }
        for class in batches.iter().map(|batch| batch.class).unique() {
            let cycle_state = CycleState::new(cluster, PodInfo::new(class));
            builder.nodes(&cycle_state);
            builder.terms(&cycle_state);
            builder.spread(&cycle_state);
        }
        builder.ports();
        builder.sole_claims();
        builder.allocatable(taken);
        builder.encoding
    }
}

impl<'a> Builder<'a> {
    fn require(&mut self, rule: Rule, constraint: Constraint) {
        self.encoding.problem.require(self.encoding.rules.len(), constraint);
        self.encoding.rules.push(rule);
    }

    fn all_nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.cluster.node_slots()).map(NodeId::at)
    }

    fn classes(&self) -> impl Iterator<Item = (usize, &'a Class)> + use<'a> {
        let cluster = self.cluster;
        self.batches.iter().map(|batch| &**cluster.class(batch.class)).enumerate()
    }

    fn matched(&self, query: QueryId) -> Vec<usize> {
        let classes = self.cluster.pod_index().query(query).classes.iter();
        classes.filter_map(|class| self.by_class.get(class)).flatten().copied().sorted().collect()
    }

    fn over(&mut self, term: &Term) -> Topology {
        let (key, nodes) = (self.cluster.topology().key(term.key), self.all_nodes());
        *self.topologies.entry(term.key).or_insert_with(|| {
            self.encoding.problem.add_topology(nodes.map(|node| key.domain(node)))
        })
    }

    fn nodes(&mut self, cycle_state: &CycleState) {
        for unit in self.by_class[&cycle_state.subject.class].clone() {
            let mut nodes = FixedBitSet::with_capacity(self.cluster.node_slots());
            match self.batches[unit].tied_to {
                Some(node) => nodes.insert(node.index()),
                None => nodes.extend(
                    self.cluster
                        .node_ids()
                        .filter(|&node| cycle_state.filter_alone(node).is_ok())
                        .map(NodeId::index),
                ),
            }
            self.require(Rule::Nodes(unit), Constraint::Allowed { units: vec![unit], nodes });
        }
    }

    fn terms(&mut self, cycle_state: &CycleState) {
        let units = self.by_class[&cycle_state.subject.class].clone();
        for term in &cycle_state.class.anti_affinity {
            let constraint = Constraint::ApartFrom {
                units: units.clone(),
                others: self.matched(term.query),
                over: self.over(term),
            };
            self.require(Rule::AntiAffinity(units[0], term.span), constraint);
        }
        let has_partner = |&unit: &usize| {
            !self.batches[unit].tied_to.is_some_and(|node| has_lost_partner(cycle_state, node))
        };
        let units = units.into_iter().filter(has_partner).collect_vec();
        for term in cycle_state.class.affinity.iter().filter(|_| !units.is_empty()) {
            let (partners, over) = (self.matched(term.query), self.over(term));
            // Where every partner has this very term, only the first pod may start a domain.
            let follows = |&unit: &usize| {
                self.cluster
                    .class(self.batches[unit].class)
                    .affinity
                    .iter()
                    .any(|own| (own.query, own.key) == (term.query, term.key))
            };
            let constraint = match partners.contains(&units[0]) && partners.iter().all(follows) {
                true => Constraint::Together { units: partners, over },
                false => Constraint::Near { units: units.clone(), partners, over },
            };
            self.require(Rule::Affinity(units[0], term.span), constraint);
        }
    }

    fn spread(&mut self, cycle_state: &CycleState) {
        let units = self.by_class[&cycle_state.subject.class].clone();
        let free = units
            .iter()
            .copied()
            .filter(|&unit| self.batches[unit].tied_to.is_none())
            .collect_vec();
        for spread in cycle_state.class.hard_spread.iter().filter(|spread| spread.counts_pods) {
            let key = self.cluster.topology().key(spread.term.key);
            let domains = self.all_nodes().map(|node| {
                key.domain(node).filter(|_| {
                    self.cluster.node(node).exists() && cycle_state.is_eligible(spread, node)
                })
            });
            let constraint = Constraint::Spread {
                over: self.encoding.problem.add_topology(domains.collect_vec()),
                units: free.clone(),
                counted: self.matched(spread.term.query),
                already: Vec::new(),
                max_skew: spread.max_skew,
                min_domains: spread.min_domains as usize,
            };
            self.require(Rule::Spread(units[0], spread.term.span), constraint);
        }
    }

    fn ports(&mut self) {
        let uses = self
            .classes()
            .flat_map(|(unit, class)| class.spec().host_ports.iter().map(move |port| (unit, port)))
            .collect_vec();
        for &(unit, port) in uses.iter().unique_by(|(_, port)| *port) {
            let users = |rival: &dyn Fn(&_) -> bool| {
                uses.iter()
                    .filter(|(_, other)| rival(&other.value))
                    .map(|&(unit, _)| unit)
                    .collect()
            };
            let (units, others) =
                (users(&|other| *other == port.value), users(&|other| port.clashes_with(other)));
            self.require(
                Rule::Port(unit, port.span),
                Constraint::ApartFrom { units, others, over: Topology::NODE },
            );
        }
    }

    fn sole_claims(&mut self) {
        let mut users = BTreeMap::<_, (Span, Vec<usize>)>::new();
        for (unit, class) in self.classes() {
            class.sole_claims.iter().for_each(|claim| {
                users.entry(&claim.value).or_insert((claim.span, Vec::new())).1.push(unit)
            });
        }
        for (span, units) in users.into_values() {
            let over = self.encoding.problem.add_topology(self.all_nodes().map(|_| Some(())));
            self.require(Rule::SoleClaim(units[0], span), Constraint::Apart { units, over });
        }
    }

    fn allocatable(&mut self, taken: &[Usage]) {
        let requested =
            self.classes().flat_map(|(_, class)| class.usage.requests.iter().map(|(name, _)| name));

        let narrow = |amount: Amount| u64::try_from(amount.max(0)).unwrap_or(u64::MAX);
        for name in requested.chain([Resources::PODS]).collect::<BTreeSet<_>>() {
            let sizes = self
                .all_nodes()
                .map(|node| self.cluster.node(node).spec.allocatable.get(name))
                .collect_vec();
            if sizes.iter().any(|&size| size != UNLIMITED) {
                let capacity = sizes
                    .iter()
                    .zip(taken)
                    .map(|(size, taken)| narrow(size - taken.get(name)))
                    .collect();
                let needs = self
                    .classes()
                    .map(|(unit, class)| (unit, narrow(class.usage.get(name))))
                    .collect();
                self.require(
                    Rule::Resource(name.to_owned()),
                    Constraint::Capacity { needs, capacity },
                );
            }
        }
    }
}
