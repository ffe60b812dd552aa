//! The nodes that differ from their group, for one pod, in more than free capacity.

use std::hash::Hash;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::plugins::{node_volume_limits, volumes};
use super::{CycleState, Sample};
use crate::kube::state::NodeId;

/// Two nodes of one group and one kind get the same verdict and scores, capacity aside.
pub(super) struct NodeClasses {
    nodes: FixedBitSet,
    /// By node; 0 if it is no exception.
    kinds: Vec<u32>,
    last_kind: u32,
}

impl NodeClasses {
    pub fn kind(&self, node: NodeId) -> u32 {
        self.kinds[node.index()]
    }

    /// How many nodes are exceptions.
    pub fn count(&self) -> usize {
        self.nodes.count_ones(..)
    }

    /// In the order of the nodes.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, u32)> {
        self.nodes.ones().map(|at| (NodeId::at(at), self.kinds[at]))
    }

    /// Parts these nodes from all others, and from one another where their traits differ.
    fn split<T: Copy + Eq + Hash>(&mut self, traits: impl Iterator<Item = (NodeId, T)>) {
        let (mut kinds, mut latest) = (FxHashMap::default(), None);
        for (node, its_trait) in traits {
            let key = (self.kind(node), its_trait);
            let kind = match latest {
                Some((same, kind)) if same == key => kind,
                _ => *kinds.entry(key).or_insert_with(|| {
                    self.last_kind += 1;
                    self.last_kind
                }),
            };
            latest = Some((key, kind));
            self.kinds[node.index()] = kind;
            self.nodes.insert(node.index());
        }
    }
}

impl CycleState<'_> {
    /// Samples that cover every node, as far as labels and taints go.
    pub fn survey(&self) -> Vec<Sample> {
        let topology = self.cluster.topology();
        let node_classes = self.classes_when_empty(self.cluster.changed_nodes_by_kind());
        let mut ordinary = topology.groups().iter().map(ExactSizeIterator::len).collect_vec();
        let (mut samples, mut positions) = (Vec::new(), FxHashMap::default());
        for (node, kind) in node_classes.iter() {
            ordinary[topology.group_of(node)] -= 1;
            if self.cluster.node(node).exists() {
                let at = *positions.entry((topology.group_of(node), kind)).or_insert_with(|| {
                    samples.push(Sample { node, stands_for: 0 });
                    samples.len() - 1
                });
                samples[at].stands_for += 1;
            }
        }
        for (group, stands_for) in topology.groups().iter().zip(ordinary) {
            let members = &topology.order()[group.clone()][..];
            let node = members.iter().find(|&&node| node_classes.kind(node) == 0);
            samples.extend(node.map(|&node| Sample { node, stands_for }));
        }
        samples
    }

    /// The nodes that may not get the verdict of their group from [`Self::filter_alone`], size aside.
    pub fn exceptions(&self) -> FixedBitSet {
        self.classes_when_empty(self.cluster.changed_nodes_by_kind()).nodes
    }

    /// By their labels, their name, or what events did to them.
    fn classes_when_empty(&self, changed: impl Iterator<Item = (NodeId, usize)>) -> NodeClasses {
        let slots = self.cluster.node_slots();
        let nodes = FixedBitSet::with_capacity(slots);
        let mut node_classes = NodeClasses { nodes, kinds: vec![0; slots], last_kind: 0 };
        let named =
            self.class.nodes.singled_out.iter().chain(self.named_nodes().unwrap_or_default());
        node_classes.split(named.map(|&node| (node, node)));
        node_classes.split(volumes::tied_nodes(self).map(|node| (node, node)));
        node_classes.split(node_volume_limits::nearly_full(self).map(|node| (node, node)));
        node_classes.split(changed);
        node_classes
    }

    /// By those, or by what they host.
    pub(super) fn node_classes(&self) -> NodeClasses {
        let (cluster, class) = (self.cluster, self.class);
        let (pod_index, topology) = (cluster.pod_index(), cluster.topology());
        let preferred = class.preferred.iter().map(|(_, term)| term);
        let spread =
            class.hard_spread.iter().chain(&class.soft_spread).map(|constraint| &constraint.term);
        let others = class.affinity.iter().chain(preferred).chain(spread).map(|it| (it, false));
        let own = class.anti_affinity.iter().map(|term| (term, true)).chain(others);
        let own = own.map(|(term, repels)| (term.key, &pod_index.query(term.query).bound, repels));
        let aimed = pod_index.aimed_at(self.subject.class);
        // A failed node counts as one without capacity.
        let changed = cluster.changed_nodes_by_kind();
        let mut node_classes =
            self.classes_when_empty(changed.filter(|it| !cluster.node(it.0).conditions.failed));
        // These are alike, however many pods close them and by whichever term.
        let mut closed = FixedBitSet::new();
        for (key, hosts, repels) in own.chain(aimed.map(|it| (it.key, &it.bound, it.repels()))) {
            let key = topology.key(key);
            if repels && key.domain_count() == cluster.node_slots() {
                closed.grow(cluster.node_slots());
                hosts.nodes().for_each(|node| closed.insert(node.index()));
            } else if key.unique || key.is_hostname {
                node_classes.split(hosts.iter());
            }
        }
        node_classes.split(closed.ones().map(|at| (NodeId::at(at), ())));
        for image in class.spec().images.iter().filter_map(|name| topology.image(name)) {
            node_classes.split(image.nodes.iter().map(|&node| (node, ())));
        }
        for users in class.spec().host_ports.iter().filter_map(|port| cluster.port_users(port)) {
            node_classes.split(users.nodes().map(|node| (node, node)));
        }
        node_classes.split(cluster.nominees().map(|(node, _)| (node, node)));
        node_classes
    }
}
