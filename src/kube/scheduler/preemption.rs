//! `DefaultPreemption`: which pods of lower priority make way, and on which node.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cycle_state::Shift;
use super::ties;
use super::{CycleState, SAMPLING_FROM};
use crate::kube::state::{NodeId, PdbId, PodId};
use crate::sim::{Chooser, Seeded};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Preempt {
    /// The pod never preempts, or waits for its last victims to go. It keeps any nomination.
    NotTried,
    /// No node can be freed. The pod loses any nomination.
    Useless,
    On {
        node: NodeId,
        victims: Vec<PodId>,
    },
}

struct Candidate {
    node: NodeId,
    victims: Vec<PodId>,
    /// How many of the victims a disruption budget would have kept.
    violations: usize,
}

impl CycleState<'_> {
    /// What preemption does for a pod that no node fits.
    pub fn preempt(&self, chooser: &mut dyn Chooser) -> Preempt {
        let cluster = self.cluster;
        if cluster.node_ids().next().is_none() {
            return Preempt::Useless;
        }
        if !self.class.admitted_pod.admitted.preempts || self.awaited_victim().is_some() {
            return Preempt::NotTried;
        }
        if cluster.lowest_bound_priority().is_none_or(|lowest| lowest >= self.class.priority) {
            return Preempt::Useless;
        }
        let mut candidates =
            self.candidates(chooser).into_iter().min_set_by_key(|candidate| self.cost(candidate));
        let nodes = candidates.iter().map(|candidate| candidate.node).collect_vec();
        let chosen = ties::node(cluster, self.subject, &nodes, None, chooser);
        candidates.retain(|candidate| Some(candidate.node) == chosen);
        candidates.pop().map_or(Preempt::Useless, |Candidate { node, victims, .. }| Preempt::On {
            node,
            victims,
        })
    }

    /// Whether preempting could make room on this node, whichever the scheduler would prefer.
    pub fn could_preempt_on(&self, node: NodeId) -> bool {
        self.class.admitted_pod.admitted.preempts
            && self.victims_on(node, &mut FxHashMap::default(), &mut Seeded::default()).is_some()
    }

    /// A pod that was preempted on the subject's nominated node and has not gone yet.
    pub fn awaited_victim(&self) -> Option<PodId> {
        let node = self.cluster.pod(self.subject.pod?).nominated?;
        if self.filter(node).is_err_and(|rejection| !rejection.eviction_may_help()) {
            return None;
        }
        self.outranked(node)
            .find(|&pod| self.cluster.pod(pod).input().is_some_and(|given| given.preempted))
    }

    fn outranked(&self, node: NodeId) -> impl Iterator<Item = PodId> {
        let pods = self.cluster.node(node).pods.iter().copied();
        pods.filter(|&pod| self.cluster.class_of(pod).priority < self.class.priority)
    }

    /// In a large cluster the search starts anywhere, and stops at a tenth of the nodes.
    fn candidates(&self, chooser: &mut dyn Chooser) -> Vec<Candidate> {
        let mut nodes =
            self.named_nodes().map_or_else(|| self.cluster.node_ids().collect(), <[_]>::to_vec);
        nodes.retain(|&node| {
            self.cluster.node(node).exists()
                && self.filter(node).is_err_and(|rejection| rejection.eviction_may_help())
        });
        let enough = SAMPLING_FROM.max(nodes.len() / 10);
        if nodes.len() > enough
            && let Some(start) = ties::node(self.cluster, self.subject, &nodes, None, chooser)
        {
            let start = nodes.partition_point(|&node| node < start);
            nodes.rotate_left(start);
        }
        let (mut candidates, mut any_harmless, mut allowances) =
            (Vec::new(), false, FxHashMap::default());
        for node in nodes {
            let Some(candidate) = self.victims_on(node, &mut allowances, chooser) else { continue };
            any_harmless |= candidate.violations == 0;
            candidates.push(candidate);
            if any_harmless && candidates.len() >= enough {
                break;
            }
        }
        candidates
    }

    /// Takes off every pod of lower priority, and puts back as many as the subject can bear.
    fn victims_on(
        &self,
        node: NodeId,
        allowances: &mut FxHashMap<PdbId, u32>,
        chooser: &mut dyn Chooser,
    ) -> Option<Candidate> {
        let cluster = self.cluster;
        let mut shift = Shift::default();
        let mut outranked = self.outranked(node).collect_vec();
        outranked.iter().for_each(|&pod| self.shift(&mut shift, pod, node, -1));
        if outranked.is_empty() || self.filter_with(node, &shift).is_err() {
            return None;
        }
        let importance =
            |pod: &PodId| (Reverse(cluster.class_of(*pod).priority), cluster.pod(*pod).started);
        outranked.sort_by_key(importance);
        let mut ordered = Vec::new();
        for tied in outranked.chunk_by(|a, b| importance(a) == importance(b)) {
            ordered.extend(ties::in_turn(
                cluster,
                &format!("node/{}", cluster.node(node).name()),
                tied,
                tied.len(),
                chooser,
            ));
        }
        let mut spent = FxHashMap::<PdbId, u32>::default();
        let (violating, others): (Vec<_>, Vec<_>) = ordered.into_iter().partition(|&pod| {
            self.steering_budgets(pod).fold(false, |violates, pdb| {
                let spent = spent.entry(pdb).or_default();
                *spent += 1;
                violates
                    | (*spent
                        > *allowances
                            .entry(pdb)
                            .or_insert_with(|| cluster.disruptions_allowed(pdb)))
            })
        });
        let mut must_go = |&pod: &PodId| {
            self.shift(&mut shift, pod, node, 1);
            let in_the_way = self.filter_with(node, &shift).is_err();
            if in_the_way {
                self.shift(&mut shift, pod, node, -1);
            }
            in_the_way
        };
        let mut victims = violating.into_iter().filter(&mut must_go).collect_vec();
        let violations = victims.len();
        victims.extend(others.into_iter().filter(must_go));
        victims.sort_by_key(importance);
        Some(Candidate { node, victims, violations })
    }

    /// Unlike eviction, preemption takes an empty selector to match nothing, and skips pods without labels.
    fn steering_budgets(&self, pod: PodId) -> impl Iterator<Item = PdbId> {
        let labelled = !self.cluster.class_of(pod).admitted_pod.labels.is_empty();
        self.cluster.pdbs_of(self.cluster.pod(pod).class).into_iter().filter(move |&pdb| {
            labelled
                && self
                    .cluster
                    .pdb(pdb)
                    .spec
                    .selector
                    .as_ref()
                    .is_some_and(|selector| !selector.requirements.is_empty())
        })
    }

    /// The node with the least wins.
    fn cost(&self, candidate: &Candidate) -> impl Ord + use<> {
        let priority = |pod: &PodId| i64::from(self.cluster.class_of(*pod).priority);
        let top = candidate.victims.first();
        let sum: i64 = candidate.victims.iter().map(|pod| priority(pod) + (1 << 31)).sum();
        (
            candidate.violations,
            top.map(priority),
            sum,
            candidate.victims.len(),
            Reverse(top.map(|&pod| self.cluster.pod(pod).started)),
        )
    }
}
