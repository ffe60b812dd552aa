//! A first node for resources whose place the input does not give.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::{Cause, Manager, Move, Service, State};
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::placement::problem_on;
use crate::solve::{Answer, Constraint, DEFAULT_STEPS};

impl Manager {
    /// Places them as the manager would in recovery. Where that greedy way leaves one without a
    /// node although the rules can be met, the solver's placement is taken: an administrator would
    /// have found it too.
    pub(super) fn assume_places(&mut self) -> Vec<Move> {
        let lacks_place = |it: &Service| it.node.is_none() && it.state == State::Stopped;
        let unplaced = self.resources_where(lacks_place).collect_vec();
        if unplaced.is_empty() {
            return Vec::new();
        }
        let mut trial = self.clone();
        trial.place_all(&unplaced, &[]);
        let left_over = trial.resources_where(|it| it.node.is_none() && it.should_run());
        let sets = self.cluster.related().around(left_over);
        let online = self.online();
        let solved =
            sets.into_iter().flat_map(|set| self.solved_places(set, &online)).collect_vec();
        self.place_all(&unplaced, &solved)
    }

    fn place_all(&mut self, unplaced: &[ResourceId], solved: &[(ResourceId, NodeId)]) -> Vec<Move> {
        let mut rounds = self.rounds();
        for &(resource, node) in solved {
            rounds.place_on(resource, node, Cause::Solved);
        }
        let selector = rounds.selector();
        let rest = unplaced.iter().copied().filter(|&it| selector.services[it].node.is_none());
        let tightest_first = rest.sorted_by_cached_key(|&it| {
            (!selector.services[it].should_run(), selector.preferred(it).count_ones(..))
        });
        for resource in tightest_first {
            if !rounds.place(resource) && rounds.selector().services[resource].should_run() {
                rounds.enter(resource, State::Recovery);
            }
        }
        rounds.moves
    }

    /// Nodes for the unplaced resources of one related set, with the others left where they are.
    fn solved_places(
        &self,
        mut set: Vec<ResourceId>,
        online: &FixedBitSet,
    ) -> Vec<(ResourceId, NodeId)> {
        set.retain(|&resource| self.services[resource].should_run());
        let mut problem = problem_on(&self.cluster, &set, online);
        for (unit, &resource) in set.iter().enumerate() {
            if let Some(node) = self.services[resource].node {
                let mut nodes = FixedBitSet::with_capacity(self.nodes.len());
                nodes.insert(node.index());
                problem.require(usize::MAX, Constraint::Allowed { units: vec![unit], nodes });
            }
        }
        let Answer::Yes(nodes) = problem.solve(DEFAULT_STEPS) else { return Vec::new() };
        let places = set.into_iter().zip(nodes.into_iter().flatten().map(NodeId::new));
        places.filter(|&(resource, _)| self.services[resource].node.is_none()).collect()
    }
}
