//! Finds the best nodes without judging all of them.
//!
//! Most nodes differ from the rest of their group in free capacity alone, and the exceptions for a pod
//! fall into a few classes of which the same is true. So each group and class sends just its emptiest node
//! to the filters and scores, and the resource scores for each size of pod are kept from one pod to the next.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::node_classes::NodeClasses;
use super::plugins::{node_affinity, node_resources, taints};
use super::{CycleState, Sample};
use crate::kube::state::{NodeId, ResourceScores};

/// The nodes of one group that are exceptions in the same way, and have capacity.
struct NodeClass {
    emptiest: Sample,
    score: u8,
    wins: bool,
}

impl NodeClass {
    fn add(&mut self, node: NodeId, score: u8) {
        self.emptiest.stands_for += 1;
        if score > self.score {
            (self.emptiest.node, self.score) = (node, score);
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
        let scores = cache.up_to_date(
            self.cluster,
            &open,
            &self.class.usage,
            node_resources::combined_score,
        );
        let mut hidden = Vec::with_capacity(node_classes.count());
        let most_classes = hidden.capacity().min(topology.groups().len());
        let mut classes = Vec::<NodeClass>::with_capacity(most_classes);
        let mut class_ids = FxHashMap::with_capacity_and_hasher(most_classes, FxBuildHasher);
        for (node, kind) in node_classes.iter() {
            let score = std::mem::take(&mut scores[topology.position(node)]);
            if score > 0 {
                let at = *class_ids.entry((topology.group_of(node), kind)).or_insert_with(|| {
                    classes.push(NodeClass {
                        emptiest: Sample { node, stands_for: 0 },
                        score,
                        wins: false,
                    });
                    classes.len() - 1
                });
                classes[at].add(node, score);
                hidden.push((node, score, at));
            }
        }
        let emptiest = open.ones().map(|at| &topology.groups()[at]).filter_map(|group| {
            let (top, with_room) = top_and_count(&scores[group.clone()]);
            let position = memchr::memchr(top, &scores[group.clone()]).filter(|_| top > 0)?;
            Some(Sample { node: topology.order()[group.start + position], stands_for: with_room })
        });
        let samples = classes.iter().map(|class| class.emptiest).chain(emptiest);
        let mut ordinary = Vec::new();
        for Sample { node, .. } in self.winners(self.fitting(samples)) {
            let group = topology.group_of(node);
            if let Some(&at) = class_ids.get(&(group, node_classes.kind(node))) {
                classes[at].wins = true;
            } else {
                let (top, group) =
                    (scores[topology.position(node)], topology.groups()[group].clone());
                let members = &topology.order()[group.clone()];
                add_those_scoring(top, &scores[group], members, &mut ordinary);
            }
        }
        hidden.iter().for_each(|&(node, score, _)| scores[topology.position(node)] = score);
        hidden.retain(|&(_, score, at)| classes[at].wins && classes[at].score == score);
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

/// The highest score, and how many are not zero. Short runs of bytes let the compiler use vector instructions.
fn top_and_count(scores: &[u8]) -> (u8, usize) {
    let top = scores.iter().fold(0, |top, &score| top.max(score));
    let count = |run: &[u8]| {
        usize::from(run.iter().fold(0_u8, |count, &score| count + u8::from(score > 0)))
    };
    (top, scores.chunks(224).map(count).sum())
}

/// One node may tie or thousands, so runs without any are skipped and the others read plainly.
fn add_those_scoring(top: u8, scores: &[u8], members: &[NodeId], found: &mut Vec<NodeId>) {
    const RUN: usize = 32;
    for (run, members) in scores.chunks(RUN).zip(members.chunks(RUN)) {
        if run.iter().fold(false, |any, &score| any | (score == top)) {
            let scored = members.iter().zip(run);
            found.extend(scored.filter(|&(_, &score)| score == top).map(|(&node, _)| node));
        }
    }
}
