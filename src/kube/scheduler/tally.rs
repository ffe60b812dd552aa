//! Pods summed up by topology domain.

use rustc_hash::FxHashMap;

use crate::kube::state::{Domain, Key, NodeId, PerNode};

pub struct Tally<'a> {
    pub key: &'a Key,
    pods: &'a PerNode,
    /// Left empty for a unique key, whose domains are the nodes.
    sums: FxHashMap<Domain, Sum>,
}

#[derive(Clone, Copy)]
struct Sum {
    pods: i32,
    first_host: NodeId,
}

impl<'a> Tally<'a> {
    pub fn new(pods: &'a PerNode, key: &'a Key) -> Self {
        let mut sums = FxHashMap::default();
        if !key.unique {
            for (node, count) in pods.iter() {
                let Some(domain) = key.domain(node) else { continue };
                let sum = sums.entry(domain).or_insert(Sum { pods: 0, first_host: node });
                *sum = Sum { pods: sum.pods + count.all, first_host: sum.first_host.min(node) };
            }
        }
        Self { key, pods, sums }
    }

    /// The pods in the node's domain; `None` if the node lacks the key.
    pub fn around(&self, node: NodeId) -> Option<i32> {
        let domain = self.key.domain(node)?;
        Some(if self.key.unique {
            self.pods.get(node).all
        } else {
            self.sums.get(&domain).map_or(0, |sum| sum.pods)
        })
    }

    /// How many nodes have one of the pods.
    pub fn hosts(&self) -> usize {
        self.pods.iter().len()
    }

    /// A node of the same domain that has one of the pods.
    pub fn host_around(&self, node: NodeId) -> Option<NodeId> {
        let domain = self.key.domain(node)?;
        if self.key.unique {
            (self.pods.get(node).all > 0).then_some(node)
        } else {
            self.sums.get(&domain).map(|sum| sum.first_host)
        }
    }

    /// The pods on nodes that have the key, node by node.
    pub fn counts(&self) -> impl Iterator<Item = i32> {
        self.pods
            .iter()
            .filter(|(node, _)| self.key.domain(*node).is_some())
            .map(|(_, count)| count.all)
    }
}
