//! The domains of each node label in use, and the groups of nodes that those labels cannot tell apart.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{KeyId, NodeId, NodeState};
use crate::kube::model::{Amount, HOSTNAME, POOL};
use crate::meta::Text;

/// One value of a topology key, named by the first node that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Domain(pub NodeId);

/// A node label that some rule uses.
#[derive(Clone, Debug)]
pub struct Key {
    pub name: Text,
    /// Whether no two nodes share a value, as with the hostname.
    pub unique: bool,
    pub is_hostname: bool,
    /// By node; empty if no node has the label.
    domains: Vec<Option<Domain>>,
    by_value: FxHashMap<Text, Domain>,
}

impl Key {
    pub fn domain(&self, node: NodeId) -> Option<Domain> {
        self.domains.get(node.index()).copied().flatten()
    }

    pub fn domain_count(&self) -> usize {
        self.by_value.len()
    }

    pub fn domain_named(&self, value: &str) -> Option<Domain> {
        self.by_value.get(value).copied()
    }
}

/// An image that some nodes already have.
#[derive(Clone, Debug)]
pub struct Image {
    pub size: Amount,
    /// Sorted.
    pub nodes: Vec<NodeId>,
}

/// Nodes of one group have the same taints as given, and agree on every key in use, except that of a
/// unique key they only agree on having it. So one node can be judged for its whole group.
#[derive(Clone, Debug, Default)]
pub struct Topology {
    keys: Vec<Key>,
    key_ids: FxHashMap<Text, KeyId>,
    images: FxHashMap<Text, Image>,
    group_of: Vec<usize>,
    /// All nodes, group by group.
    order: Vec<NodeId>,
    /// Each node's position in `order`.
    positions: Vec<usize>,
    groups: Vec<Range<usize>>,
}

impl Topology {
    pub(super) fn new(nodes: &[NodeState]) -> Self {
        let mut topology = Self { group_of: vec![0; nodes.len()], ..Self::default() };
        topology.split_groups(|node| {
            let spec = &nodes[node.index()].spec;
            // The limits of a pool hold for the nodes that it makes.
            (
                spec.cordon.is_some(),
                &spec.taints,
                spec.labels.get(POOL).filter(|_| spec.span.is_none()),
            )
        });
        for (at, node) in nodes.iter().enumerate().filter(|(_, node)| node.exists()) {
            for (name, size) in &node.spec.images {
                let image = topology
                    .images
                    .entry(name.clone())
                    .or_insert(Image { size: *size, nodes: Vec::new() });
                if image.nodes.last() != Some(&NodeId::at(at)) {
                    image.nodes.push(NodeId::at(at));
                }
            }
        }
        topology
    }

    pub fn key(&self, id: KeyId) -> &Key {
        &self.keys[id]
    }

    pub fn key_named(&self, name: &str) -> Option<&Key> {
        Some(self.key(*self.key_ids.get(name)?))
    }

    pub fn image(&self, name: &str) -> Option<&Image> {
        self.images.get(name)
    }

    /// Each group's stretch of [`Self::order`]. Groups are only ever split, so their number tells layouts apart.
    pub fn groups(&self) -> &[Range<usize>] {
        &self.groups
    }

    pub fn group_of(&self, node: NodeId) -> usize {
        self.group_of[node.index()]
    }

    pub fn order(&self) -> &[NodeId] {
        &self.order
    }

    pub fn position(&self, node: NodeId) -> usize {
        self.positions[node.index()]
    }

    pub(super) fn intern_key(&mut self, name: &Text, nodes: &[NodeState]) -> KeyId {
        if let Some(&id) = self.key_ids.get(name) {
            return id;
        }
        let mut by_value = FxHashMap::default();
        let mut domains: Vec<_> = (nodes.iter().enumerate())
            .map(|(at, node)| {
                let value = node.spec.labels.get(name)?;
                Some(*by_value.entry(value.clone()).or_insert(Domain(NodeId::at(at))))
            })
            .collect();
        let unique = domains.iter().flatten().count() == by_value.len();
        if by_value.is_empty() {
            domains = Vec::new();
        } else {
            self.split_groups(|node| {
                domains[node.index()].map(|domain| (!unique).then_some(domain))
            });
        }
        let id = KeyId::at(self.keys.len());
        self.keys.push(Key {
            name: name.clone(),
            unique,
            is_hostname: &**name == HOSTNAME,
            domains,
            by_value,
        });
        self.key_ids.insert(name.clone(), id);
        id
    }

    fn split_groups<T: Eq + Hash>(&mut self, trait_of: impl Fn(NodeId) -> T) {
        let mut ids = FxHashMap::default();
        for (at, group) in self.group_of.iter_mut().enumerate() {
            let next = ids.len();
            *group = *ids.entry((*group, trait_of(NodeId::at(at)))).or_insert(next);
        }
        self.order = (0..self.group_of.len()).map(NodeId::at).collect();
        self.order.sort_by_key(|node| self.group_of[node.index()]);
        self.positions = vec![0; self.order.len()];
        self.groups.clear();
        for (position, node) in self.order.iter().enumerate() {
            self.positions[node.index()] = position;
            match self.groups.get_mut(self.group_of[node.index()]) {
                Some(group) => group.end = position + 1,
                None => self.groups.push(position..position + 1),
            }
        }
    }
}
