//! One scenario, or all of a kind at once: which pods stay where they are, and which may be anywhere.

use std::cell::{Cell, RefCell};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::demand::Demand;
use super::groups::{GroupId, NewPods, PodGroup, PodGroups};
use super::suitable::NodeSetId;
use crate::kube::state::{ClassId, KeyId, NodeId};

#[derive(Clone, Copy)]
pub enum Disruption<'a> {
    Settling,
    /// Sorted.
    Failure(&'a [NodeId]),
    Drain(&'a NodeId),
    /// Any this many nodes fail or are drained.
    Anywhere(u32),
    Rollout(&'a [(GroupId, NewPods)]),
}

pub struct ProofState<'a> {
    pub groups: &'a PodGroups,
    pub disruption: Disruption<'a>,
    /// Of all the pods that may be anywhere.
    pub demand: Demand,
    /// Of those that can get to a set of nodes, as far as it was asked for.
    pub rivals: RefCell<FxHashMap<NodeSetId, Demand>>,
    pub steps: Cell<u64>,
}

impl<'a> ProofState<'a> {
    /// `loose` is the demand of the pods that may be anywhere once the input has settled.
    pub fn new(groups: &'a PodGroups, disruption: Disruption<'a>, loose: &Demand) -> Self {
        let (rivals, steps) = Default::default();
        let mut state = Self { groups, disruption, demand: loose.clone(), rivals, steps };
        match disruption {
            Disruption::Settling => groups.all.iter().for_each(|group| {
                state
                    .demand
                    .add(&group.demand, i64::from(group.settling.pods) - i64::from(group.loose));
            }),
            Disruption::Failure(_) | Disruption::Drain(_) => {
                for &node in state.outage() {
                    state.demand.add(&state.displaced(node, |_| true), 1);
                }
            }
            Disruption::Anywhere(nodes) => {
                state.demand.add(&state.most_displaced(|_| true), nodes.into());
            }
            Disruption::Rollout(changed) => changed.iter().for_each(|(at, new_pods)| {
                let group = &groups.all[*at];
                state.demand.add(&group.demand, i64::from(new_pods.pods) - i64::from(group.loose));
            }),
        }
        state
    }

    pub fn group(&self, at: GroupId) -> &'a PodGroup {
        &self.groups.all[at]
    }

    pub fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps as u64);
    }

    /// The nodes that are known to go, sorted.
    pub fn outage(&self) -> &'a [NodeId] {
        match self.disruption {
            Disruption::Failure(nodes) => nodes,
            Disruption::Drain(node) => std::slice::from_ref(node),
            _ => &[],
        }
    }

    pub fn is_out(&self, node: NodeId) -> bool {
        self.outage().binary_search(&node).is_ok()
    }

    /// How many more nodes go, wherever that does most harm.
    pub fn unknown_nodes(&self) -> u32 {
        if let Disruption::Anywhere(nodes) = self.disruption { nodes } else { 0 }
    }

    pub fn new_pods(&self, at: GroupId) -> Option<&'a NewPods> {
        match self.disruption {
            Disruption::Settling => Some(&self.group(at).settling),
            Disruption::Rollout(changed) => {
                changed.iter().find(|it| it.0 == at).map(|(_, new_pods)| new_pods)
            }
            _ => None,
        }
    }

    /// Whether a rollout takes the group's pods from their nodes, in an order left to chance.
    pub fn is_rolled(&self, at: GroupId) -> bool {
        matches!(self.disruption, Disruption::Rollout(_)) && self.new_pods(at).is_some()
    }

    /// A node for each pod of the group that may stay there throughout.
    pub fn hosts(&self, at: GroupId) -> impl Iterator<Item = NodeId> {
        let group = self.group(at);
        self.spend(group.anchored.len() / 8);
        let is_moved = self.is_rolled(at) && !group.is_pinned;
        let lingers = matches!(self.disruption, Disruption::Drain(_)) && !group.is_replaced();
        let staying = group.hosts().filter(move |&it| !is_moved && (lingers || !self.is_out(it)));
        staying.chain(
            self.new_pods(at).filter(|it| it.surges).into_iter().flat_map(|it| it.sites.clone()),
        )
    }

    /// The most pods of the group that may be anywhere at one time, beside those of `hosts`.
    pub fn floating(&self, at: GroupId) -> u32 {
        let group = self.group(at);
        match self.new_pods(at) {
            Some(new_pods) => new_pods.pods,
            None if group.is_replaced() => group.loose + self.most_anchored_struck(group),
            None => group.loose,
        }
    }

    /// Each group that has such pods, with their number.
    pub fn floating_groups(&self) -> impl Iterator<Item = (GroupId, u32)> {
        let mut groups = match self.disruption {
            Disruption::Settling | Disruption::Anywhere(_) => (0..self.groups.all.len()).collect(),
            Disruption::Rollout(changed) => changed.iter().map(|&(at, _)| at).collect_vec(),
            Disruption::Failure(_) | Disruption::Drain(_) => {
                let hosts = self.outage().iter().map(|it| &self.groups.residents[it.index()]);
                hosts.flatten().copied().collect()
            }
        };
        groups.extend(&self.groups.loose);
        self.spend(groups.len());
        let groups = groups.into_iter().sorted().dedup();
        groups.map(|at| (at, self.floating(at))).filter(|&(_, pods)| pods > 0)
    }

    /// The classes of the group's pods that need a node.
    pub fn arrivals(&self, at: GroupId) -> &'a [ClassId] {
        match (self.new_pods(at), self.disruption) {
            (Some(new_pods), _) => &new_pods.classes,
            (None, Disruption::Rollout(_)) => &[],
            (None, _) if self.floating(at) > 0 => &self.group(at).replacements,
            (None, _) => &[],
        }
    }

    fn most_anchored_struck(&self, group: &PodGroup) -> u32 {
        self.spend(group.anchored.len() / 8);
        let struck = match self.disruption {
            Disruption::Anywhere(nodes) => {
                let by_node = group.hosts().sorted().dedup_with_count();
                by_node.map(|(pods, _)| pods).k_largest(nodes as usize).sum()
            }
            _ => group.hosts().filter(|&node| self.is_out(node)).count(),
        };
        struck as u32
    }

    /// The most pods that the group can have on the nodes that go.
    pub fn most_struck(&self, at: GroupId) -> u32 {
        let group = self.group(at);
        let mut loose = group.loose;
        if self.unknown_nodes() == 0 && self.outage().is_empty() {
            return 0;
        }
        // The pods of a dump need not have been placed by the rules that they carry.
        if loose > 0 && !group.is_shrinking {
            let limits = self.self_repelling_keys(group).filter_map(|key| self.domains_struck(key));
            loose = limits.fold(loose, u32::min);
        }
        self.most_anchored_struck(group) + loose
    }

    /// The keys of which no two pods of the group are given the same value.
    pub fn self_repelling_keys(&self, group: &'a PodGroup) -> impl Iterator<Item = KeyId> {
        let repelling = move |class: &ClassId| {
            let terms = self.groups.cluster.class(*class).anti_affinity.iter();
            terms
                .filter(move |it| self.groups.matches_all(it.query, &group.lasting))
                .map(|it| it.key)
        };
        self.spend(group.lasting.len().pow(2) / 8);
        let keys = group.lasting.first().into_iter().flat_map(repelling);
        keys.filter(move |key| group.lasting.iter().all(|class| repelling(class).contains(key)))
    }

    /// In how many domains of the key nodes go. `None` if one that lacks the key may.
    pub fn domains_struck(&self, key: KeyId) -> Option<u32> {
        if let Disruption::Anywhere(nodes) = self.disruption {
            let key = self.groups.cluster.topology().key(key);
            self.spend(self.groups.nodes.len() / 64);
            return self.groups.nodes.iter().all(|&it| key.domain(it).is_some()).then_some(nodes);
        }
        self.domains_among(key, self.outage())
    }

    /// Whether one of its pods runs on, untouched, from the settled input to the end.
    pub fn has_survivor(&self, at: GroupId) -> bool {
        self.new_pods(at).is_none() && self.most_struck(at) < self.group(at).size
    }
}
