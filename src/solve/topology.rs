//! Ways to divide the nodes into domains, such as zones.

use std::hash::Hash;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;

/// Names a division of the nodes that a `Problem` knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Topology(pub(super) usize);

impl Topology {
    /// Every node is a domain of its own.
    pub const NODE: Topology = Topology(0);
}

/// A division of the nodes. Domains are numbered by their first node, so equal divisions are equal.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Domains {
    by_node: Vec<Option<usize>>,
    members: Vec<Vec<usize>>,
}

impl Domains {
    pub fn new<K: Hash + Eq>(keys: impl Iterator<Item = Option<K>>) -> Self {
        let mut seen = IndexSet::new();
        let by_node: Vec<_> = keys.map(|key| Some(seen.insert_full(key?).0)).collect();
        let mut members = vec![Vec::new(); seen.len()];
        for (node, domain) in by_node.iter().enumerate() {
            if let Some(domain) = *domain {
                members[domain].push(node);
            }
        }
        Self { by_node, members }
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// The node's domain, unless it lacks the key.
    pub fn containing(&self, node: usize) -> Option<usize> {
        self.by_node.get(node).copied().flatten()
    }

    pub fn nodes_in(&self, domain: usize) -> &[usize] {
        &self.members[domain]
    }

    /// The domains in which any of these nodes lie.
    pub fn touched_by(&self, nodes: &FixedBitSet) -> FixedBitSet {
        let mut touched = FixedBitSet::with_capacity(self.count());
        touched.extend(nodes.ones().filter_map(|node| self.containing(node)));
        touched
    }

    /// The nodes that lie in any of these domains.
    pub fn covered_by(&self, domains: &FixedBitSet) -> FixedBitSet {
        let mut covered = FixedBitSet::with_capacity(self.by_node.len());
        covered.extend(domains.ones().flat_map(|domain| self.nodes_in(domain)).copied());
        covered
    }
}
