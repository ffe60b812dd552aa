//! Where the pods that each rule is about run, kept up to date as pods come and go.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::matcher::{Matcher, PodFilter};
use super::{CarriedId, ClassId, KeyId, NodeId, PdbId, QueryId};
use crate::meta::{Labels, Text};

/// Pods on one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Count {
    pub all: i32,
    pub terminating: i32,
}

/// Counts for the nodes that have any. Its order means nothing.
#[derive(Clone, Debug, Default)]
pub struct PerNode(FxHashMap<NodeId, Count>);

impl PerNode {
    pub fn get(&self, node: NodeId) -> Count {
        self.0.get(&node).copied().unwrap_or_default()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (NodeId, Count)> {
        self.0.iter().map(|(node, count)| (*node, *count))
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.0.keys().copied()
    }

    pub(super) fn add(&mut self, node: NodeId, change: Count) {
        match self.0.entry(node) {
            Entry::Occupied(count) if count.get().all + change.all == 0 => drop(count.remove()),
            entry => {
                let count = entry.or_default();
                count.all += change.all;
                count.terminating += change.terminating;
            }
        }
    }
}

/// The pods that pass one filter. Rules with equal filters share it.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub classes: Vec<ClassId>,
    pub bound: PerNode,
    /// The terms about these pods that other pods carry.
    pub carried: Vec<CarriedId>,
    pub pdbs: Vec<PdbId>,
}

/// What a term of a bound pod does to a new pod that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pull {
    /// Required anti-affinity: it keeps the pod out of the domain.
    Repel,
    /// It adds to the domain's score, or takes from it.
    Weight(i32),
}

/// One affinity term, and where the pods that carry it run.
#[derive(Clone, Debug)]
pub struct Carried {
    pub query: QueryId,
    pub key: KeyId,
    pub pull: Pull,
    pub bound: PerNode,
}

impl Carried {
    /// Whether it is required anti-affinity.
    pub fn repels(&self) -> bool {
        self.pull == Pull::Repel
    }
}

/// The pods of one class.
#[derive(Clone, Debug, Default)]
pub struct Members {
    /// The queries that match them, sorted.
    pub queries: Vec<QueryId>,
    pub carries: Vec<CarriedId>,
    pub bound: PerNode,
    pub existing: i32,
    /// Bound, ready and not terminating.
    pub healthy: i32,
}

#[derive(Clone, Debug, Default)]
pub struct PodIndex {
    matcher: Matcher,
    queries: Vec<Query>,
    query_ids: FxHashMap<PodFilter, QueryId>,
    carried: Vec<Carried>,
    carried_ids: FxHashMap<(QueryId, KeyId, Pull), CarriedId>,
    members: Vec<Members>,
}

impl PodIndex {
    pub fn query(&self, id: QueryId) -> &Query {
        &self.queries[id]
    }

    pub fn carried(&self, id: CarriedId) -> &Carried {
        &self.carried[id]
    }

    pub fn members(&self, class: ClassId) -> &Members {
        &self.members[class.index()]
    }

    pub fn matches(&self, query: QueryId, class: ClassId) -> bool {
        self.members(class).queries.binary_search(&query).is_ok()
    }

    /// The terms, carried by any pod, that match pods of this class.
    pub fn aimed_at(&self, class: ClassId) -> impl Iterator<Item = &Carried> {
        let terms =
            self.members(class).queries.iter().flat_map(|&query| &self.queries[query].carried);
        terms.map(|&term| &self.carried[term])
    }

    pub(super) fn intern_query(&mut self, filter: PodFilter) -> QueryId {
        if let Some(&id) = self.query_ids.get(&filter) {
            return id;
        }
        let id = QueryId::at(self.queries.len());
        let mut query = Query::default();
        for class in self.matcher.add_filter(filter.clone()) {
            let members = &mut self.members[class];
            members.queries.push(id);
            members.bound.iter().for_each(|(node, count)| query.bound.add(node, count));
            query.classes.push(ClassId::at(class));
        }
        self.queries.push(query);
        self.query_ids.insert(filter, id);
        id
    }

    pub(super) fn intern_carried(&mut self, query: QueryId, key: KeyId, pull: Pull) -> CarriedId {
        *self.carried_ids.entry((query, key, pull)).or_insert_with(|| {
            let id = CarriedId::at(self.carried.len());
            self.carried.push(Carried { query, key, pull, bound: PerNode::default() });
            self.queries[query].carried.push(id);
            id
        })
    }

    pub(super) fn add_pdb(&mut self, query: QueryId, pdb: PdbId) {
        self.queries[query].pdbs.push(pdb);
    }

    pub(super) fn add_class(&mut self, namespace: &Text, labels: &Labels, carries: Vec<CarriedId>) {
        let class = ClassId::at(self.members.len());
        let matching = self.matcher.filters_matching(namespace, labels);
        let queries: Vec<_> = matching.into_iter().map(QueryId::at).collect();
        queries.iter().for_each(|&query| self.queries[query].classes.push(class));
        self.matcher.add_labels(namespace, labels);
        self.members.push(Members { queries, carries, ..Members::default() });
    }

    pub(super) fn count_existing(&mut self, class: ClassId, healthy: bool, sign: i32) {
        let members = &mut self.members[class.index()];
        members.existing += sign;
        members.healthy += sign * i32::from(healthy);
    }

    pub(super) fn count_bound(&mut self, class: ClassId, node: NodeId, change: Count) {
        let members = &mut self.members[class.index()];
        members.bound.add(node, change);
        members.queries.iter().for_each(|&query| self.queries[query].bound.add(node, change));
        members.carries.iter().for_each(|&term| self.carried[term].bound.add(node, change));
    }
}
