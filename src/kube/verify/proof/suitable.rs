//! The nodes that would take a pod if no other pod ran. Most classes share a few such sets.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::demand::Units;
use crate::kube::model::Amount;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, Cluster, NodeId};
use crate::stable_hash;

/// Equal for classes that the same nodes suit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeSetId(usize);

pub struct SuitableNodes {
    /// Shuffled, so that the first few of a set are a fair sample.
    order: Vec<NodeId>,
    /// By node, its position in `order`.
    positions: Vec<usize>,
    /// Of positions.
    sets: IndexSet<FixedBitSet, FxBuildHasher>,
    by_class: FxHashMap<ClassId, NodeSetId>,
}

/// Whether each group of the topology suits a class, and the nodes of which the opposite is true.
#[derive(PartialEq, Eq, Hash)]
struct Verdicts {
    groups: Vec<bool>,
    exceptions: Vec<NodeId>,
}

impl SuitableNodes {
    pub fn new(cluster: &Cluster, units: &Units, classes: impl Iterator<Item = ClassId>) -> Self {
        let shuffle = |node: &NodeId| stable_hash::hash((node.index() as u64).to_le_bytes());
        let order = cluster.node_ids().sorted_by_cached_key(shuffle).collect_vec();
        let mut positions = vec![usize::MAX; cluster.node_slots()];
        order.iter().enumerate().for_each(|(at, node)| positions[node.index()] = at);
        let smallest = smallest_nodes(cluster, units);
        let (mut sets, mut known) = (IndexSet::default(), FxHashMap::default());
        let by_class = classes.map(|class| {
            let verdicts = Verdicts::new(cluster, class, &units.needs(cluster, class), &smallest);
            let set = *known.entry(verdicts).or_insert_with_key(|verdicts: &Verdicts| {
                let mut set = FixedBitSet::with_capacity(order.len());
                set.extend(order.iter().positions(|&node| verdicts.suits(cluster, node)));
                NodeSetId(sets.insert_full(set).0)
            });
            (class, set)
        });
        let by_class = by_class.collect();
        let suitable = Self { order, positions, sets, by_class };
        #[cfg(test)]
        suitable.assert_exact(cluster);
        suitable
    }

    /// For a class of some group.
    pub fn set(&self, class: ClassId) -> NodeSetId {
        self.by_class[&class]
    }

    pub fn nodes(&self, class: ClassId) -> impl Iterator<Item = NodeId> {
        self.sets[self.set(class).0].ones().map(|at| self.order[at])
    }

    pub fn suits(&self, class: ClassId, node: NodeId) -> bool {
        self.sets[self.set(class).0].contains(self.positions[node.index()])
    }

    pub fn is_every_node(&self, set: NodeSetId) -> bool {
        self.sets[set.0].is_full()
    }

    pub fn overlaps(&self, class: ClassId, set: NodeSetId) -> bool {
        !self.sets[self.set(class).0].is_disjoint(&self.sets[set.0])
    }

    #[cfg(test)]
    fn assert_exact(&self, cluster: &Cluster) {
        for &class in self.by_class.keys() {
            let cycle_state = CycleState::new(cluster, PodInfo::new(class));
            for node in cluster.node_ids() {
                assert_eq!(self.suits(class, node), cycle_state.filter_alone(node).is_ok());
            }
        }
    }
}

/// By group of the topology, the least that its nodes have of each resource.
fn smallest_nodes(cluster: &Cluster, units: &Units) -> Vec<Vec<Amount>> {
    let topology = cluster.topology();
    let least = |one: Vec<Amount>, other: Vec<Amount>| {
        one.into_iter().zip(other).map(|(one, other)| one.min(other)).collect()
    };
    let sure_capacity = |node| match cluster.limiting_pool(node) {
        Some(_) => vec![0],
        None => units.allocatable(cluster, node),
    };
    let smallest = topology.groups().iter().map(|group| {
        let nodes = topology.order()[group.clone()].iter();
        nodes.map(|&node| sure_capacity(node)).reduce(least).unwrap_or_default()
    });
    smallest.collect()
}

impl Verdicts {
    /// One node answers for its group, unless the pod is too large for some of them.
    fn new(cluster: &Cluster, class: ClassId, needs: &[Amount], smallest: &[Vec<Amount>]) -> Self {
        let (topology, pod) = (cluster.topology(), CycleState::new(cluster, PodInfo::new(class)));
        let (suits, mut unusual) = (|node| pod.filter_alone(node).is_ok(), pod.exceptions());
        let groups = topology.groups().iter().zip(smallest).map(|(group, smallest)| {
            let nodes = &topology.order()[group.clone()];
            if needs.iter().zip(smallest).any(|(need, least)| need > least) {
                unusual.extend(nodes.iter().map(|node| node.index()));
            }
            nodes.iter().find(|node| !unusual[node.index()]).is_some_and(|&node| suits(node))
        });
        let groups = groups.collect_vec();
        let exceptions = unusual.ones().map(NodeId::at);
        let exceptions = exceptions.filter(|&it| suits(it) != groups[topology.group_of(it)]);
        Self { exceptions: exceptions.collect(), groups }
    }

    fn suits(&self, cluster: &Cluster, node: NodeId) -> bool {
        self.groups[cluster.topology().group_of(node)]
            != self.exceptions.binary_search(&node).is_ok()
    }
}
