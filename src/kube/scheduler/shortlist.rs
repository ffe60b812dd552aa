//! Finds the best nodes without judging all of them.
//!
//! Most nodes differ from the rest of their group in free capacity alone, and those that stand out for a pod
//! fall into a few packs of which the same is true. So each group and pack sends just its roomiest node
//! to the filters and scores, and what capacity is worth to each size of pod is kept from one pod to the next.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::node_classes::NodeClasses;
use super::plugins::{node_affinity, node_resources, taints};
use super::{CycleState, Sample};
use crate::kube::state::{NodeId, ResourceScores};

/// The nodes of one group that stand out in the same way, and have capacity.
struct NodeClass {
    roomiest: Sample,
    worth: u8,
    wins: bool,
}

impl NodeClass {
    fn add(&mut self, node: NodeId, worth: u8) {
        self.roomiest.stands_for += 1;
        if worth > self.worth {
            (self.roomiest.node, self.worth) = (node, worth);
        }
    }
}

impl CycleState<'_> {
    /// The nodes that fit and share the top score, in an order that the state alone fixes.
    pub fn best_nodes(&self, cache: &mut ResourceScores) -> Vec<NodeId> {
        if let Some(named) = self.named_nodes() {
            let fitting = self.fitting(named.iter().copied().map(Sample::alone));
            return self.winners(fitting).into_iter().map(|sample| sample.node).collect();
        }
        if self.is_shut_out() {
            return Vec::new();
        }
        let (topology, node_classes) = (self.cluster.topology(), self.node_classes());
        let open = self.open_groups(&node_classes);
        let seats = cache.up_to_date(self.cluster, &open, &self.class.usage, node_resources::worth);
        let mut hidden = Vec::with_capacity(node_classes.count());
        let most_packs = hidden.capacity().min(topology.groups().len());
        let mut packs = Vec::<NodeClass>::with_capacity(most_packs);
        let mut pack_ids = FxHashMap::with_capacity_and_hasher(most_packs, FxBuildHasher);
        for (node, kind) in node_classes.iter() {
            let worth = std::mem::take(&mut seats[topology.seat(node)]);
            if worth > 0 {
                let at = *pack_ids.entry((topology.group_of(node), kind)).or_insert_with(|| {
                    packs.push(NodeClass {
                        roomiest: Sample { node, stands_for: 0 },
                        worth,
                        wins: false,
                    });
                    packs.len() - 1
                });
                packs[at].add(node, worth);
                hidden.push((node, worth, at));
            }
        }
        let roomiest = open.ones().map(|at| &topology.groups()[at]).filter_map(|group| {
            let (top, with_room) = top_and_count(&seats[group.clone()]);
            let seat = memchr::memchr(top, &seats[group.clone()]).filter(|_| top > 0)?;
            Some(Sample { node: topology.order()[group.start + seat], stands_for: with_room })
        });
        let samples = packs.iter().map(|pack| pack.roomiest).chain(roomiest);
        let mut ordinary = Vec::new();
        for Sample { node, .. } in self.winners(self.fitting(samples)) {
            let group = topology.group_of(node);
            if let Some(&at) = pack_ids.get(&(group, node_classes.kind(node))) {
                packs[at].wins = true;
            } else {
                let (top, group) = (seats[topology.seat(node)], topology.groups()[group].clone());
                let members = &topology.order()[group.clone()];
                add_those_worth(top, &seats[group], members, &mut ordinary);
            }
        }
        hidden.iter().for_each(|&(node, worth, _)| seats[topology.seat(node)] = worth);
        hidden.retain(|&(_, worth, at)| packs[at].wins && packs[at].worth == worth);
        hidden.into_iter().map(|(node, ..)| node).chain(ordinary).collect()
    }

    /// The groups but for those that have failed, or whose taints or labels keep the pod out.
    fn open_groups(&self, node_classes: &NodeClasses) -> FixedBitSet {
        let topology = self.cluster.topology();
        let mut open = FixedBitSet::with_capacity(topology.groups().len());
        node_classes.iter().for_each(|(node, _)| open.insert(topology.group_of(node)));
        for (at, group) in topology.groups().iter().enumerate() {
            let mut nodes = topology.order()[group.clone()].iter();
            let takes_pod = |&node: &NodeId| {
                taints::filter(self, node).is_ok() && node_affinity::filter(self, node).is_ok()
            };
            let is_up = |node: &&NodeId| !self.cluster.node(**node).conditions.failed;
            open.set(at, open[at] || nodes.find(is_up).is_some_and(takes_pod));
        }
        open
    }

    /// Whether its anti-affinity closes most nodes, and none of the rest takes it.
    fn is_shut_out(&self) -> bool {
        let mut avoided = self.affinity.avoided.iter();
        let widest = avoided.find(|tally| 2 * tally.hosts() > self.cluster.node_slots());
        widest.is_some_and(|tally| {
            let is_closed = |node| tally.around(node) > Some(0) || self.filter(node).is_err();
            self.cluster.node_ids().all(is_closed)
        })
    }

    fn fitting(&self, samples: impl Iterator<Item = Sample>) -> Vec<Sample> {
        let mut fitting = Vec::with_capacity(samples.size_hint().1.unwrap_or(0));
        let samples = samples.filter(|sample| self.cluster.node(sample.node).exists());
        fitting.extend(samples.filter(|sample| self.filter(sample.node).is_ok()));
        fitting
    }

    fn winners(&self, fitting: Vec<Sample>) -> Vec<Sample> {
        if fitting.len() < 2 {
            fitting
        } else {
            self.score(&fitting).best().map(|at| fitting[at]).collect()
        }
    }
}

/// The highest worth, and how many are not zero. Short runs of bytes let the compiler use vector instructions.
fn top_and_count(seats: &[u8]) -> (u8, usize) {
    let top = seats.iter().fold(0, |top, &worth| top.max(worth));
    let count = |run: &[u8]| {
        usize::from(run.iter().fold(0_u8, |count, &worth| count + u8::from(worth > 0)))
    };
    (top, seats.chunks(224).map(count).sum())
}

/// One node may tie or thousands, so runs without any are skipped and the others read plainly.
fn add_those_worth(top: u8, seats: &[u8], members: &[NodeId], found: &mut Vec<NodeId>) {
    const RUN: usize = 32;
    for (run, members) in seats.chunks(RUN).zip(members.chunks(RUN)) {
        if run.iter().fold(false, |any, &worth| any | (worth == top)) {
            let seated = members.iter().zip(run);
            found.extend(seated.filter(|&(_, &worth)| worth == top).map(|(&node, _)| node));
        }
    }
}
