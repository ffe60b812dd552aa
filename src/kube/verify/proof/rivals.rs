//! Of the pods that may be anywhere, only those compete with a pod that can get to one of its
//! nodes. In a pool of its own, those are few.

use itertools::Itertools;

use super::demand::Demand;
use super::groups::GroupId;
use super::limits::Arrival;
use super::state::{Disruption, ProofState};
use super::suitable::NodeSetId;
use crate::kube::state::NodeId;

impl ProofState<'_> {
    /// Without the pod itself. `None` if every node suits it, so that all pods are its rivals.
    pub fn rival_demand(&self, pod: Arrival) -> Option<Demand> {
        let set = self.groups.suitable.set(pod.class);
        if self.groups.suitable.is_every_node(set) {
            return None;
        }
        let mut known = self.rivals.borrow_mut();
        let mut demand = known.entry(set).or_insert_with(|| self.demand_on(set)).clone();
        let is_counted = self.floating(pod.group) > 0 && self.reaches(pod.group, set);
        demand.add(&self.group(pod.group).demand, -i64::from(is_counted));
        Some(demand)
    }

    fn reaches(&self, at: GroupId, set: NodeSetId) -> bool {
        let group = self.group(at);
        // Pods that the input places may be where their rules would not let them.
        group.is_shrinking
            || self.is_rolled(at)
            || group.classes.iter().any(|&class| self.groups.suitable.overlaps(class, set))
    }

    fn demand_on(&self, set: NodeSetId) -> Demand {
        let mut demand = Demand::default();
        let Disruption::Anywhere(nodes) = self.disruption else {
            for (at, pods) in self.floating_groups().filter(|&(at, _)| self.reaches(at, set)) {
                demand.add(&self.group(at).demand, pods.into());
            }
            return demand;
        };
        let is_rival = (0..self.groups.all.len()).map(|at| self.reaches(at, set)).collect_vec();
        self.spend(is_rival.len());
        for group in self.groups.loose.iter().filter(|&&at| is_rival[at]).map(|&at| self.group(at))
        {
            demand.add(&group.demand, group.loose.into());
        }
        demand.add(&self.most_displaced(|at| is_rival[at]), nodes.into());
        demand
    }

    /// Of the pods of these groups that must be replaced if the node goes.
    pub fn displaced(&self, node: NodeId, counts: impl Fn(GroupId) -> bool) -> Demand {
        let residents = self.groups.residents[node.index()].iter().filter(|&&at| counts(at));
        let mut demand = Demand::default();
        for group in residents.map(|&at| self.group(at)).filter(|it| it.is_replaced()) {
            demand.add(&group.demand, 1);
        }
        demand
    }

    /// The same, whichever node that is.
    pub fn most_displaced(&self, counts: impl Fn(GroupId) -> bool) -> Demand {
        let mut most = Demand::default();
        for &node in &self.groups.nodes {
            self.spend(self.groups.residents[node.index()].len());
            most.raise_to(&self.displaced(node, &counts));
        }
        most
    }
}
