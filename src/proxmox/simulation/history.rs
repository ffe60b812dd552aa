//! The states that an event passes through, for judging it.

use super::ProxmoxSimulation;
use crate::proxmox::commands::Phase;
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::{Manager, Settling, State, Verb};
use crate::sim::{Chooser, Event, LookupError, Simulation, Step};

/// One settling of the manager.
#[derive(Clone)]
pub struct Moment {
    /// The state afterwards.
    pub manager: Manager,
    /// If nodes went down first, the guests that were on them.
    pub lost_with_nodes: Option<Vec<ResourceId>>,
    /// The guests that were down on the way: a container stops in order to move.
    pub restarted: Vec<ResourceId>,
}

impl Moment {
    /// `cause` is what happened to which nodes before the manager settled.
    pub(super) fn new(
        manager: &Manager,
        cause: Option<(Phase, &[NodeId])>,
        settling: &Settling,
    ) -> Self {
        let down = cause.filter(|(phase, _)| matches!(phase, Phase::Down | Phase::Frozen));
        let lost_with_nodes = down.map(|(_, nodes)| {
            let is_down = |node: Option<NodeId>| node.is_some_and(|node| nodes.contains(&node));
            let left = settling.moves.iter().filter(|it| is_down(it.from)).map(|it| it.resource);
            manager.resources_where(|it| is_down(it.node)).chain(left).collect()
        });
        let restarted = settling.moves.iter().filter(|it| match it.verb {
            Verb::Migrate => manager.cluster().is_container(it.resource),
            verb => matches!(verb, Verb::Recover | Verb::Relocate),
        });
        Self {
            manager: manager.clone(),
            lost_with_nodes,
            restarted: restarted.map(|it| it.resource).collect(),
        }
    }
}

impl ProxmoxSimulation<'_> {
    /// Runs an event, and returns each state that it passes through.
    pub fn record(
        &mut self,
        event: &Event,
        chooser: &mut dyn Chooser,
    ) -> Result<(Step, Vec<Moment>), LookupError> {
        self.history = Some(Vec::new());
        let step = self.apply(event, chooser);
        let moments = self.history.take().unwrap_or_default();
        Ok((step?, moments))
    }

    /// The same, without the step or any notes.
    pub fn moments(
        &mut self,
        event: &Event,
        chooser: &mut dyn Chooser,
    ) -> Result<Vec<Moment>, LookupError> {
        self.is_only_judged = true;
        let recorded = self.record(event, chooser);
        self.is_only_judged = false;
        Ok(recorded?.1)
    }

    /// The resources that keep a drain from finishing, or that never stop moving.
    pub fn blocking(&self) -> impl Iterator<Item = ResourceId> {
        let blocked = self.blocked.iter().filter(|&&node| self.manager.is_blocked(node));
        let moving = self
            .manager
            .resources_where(|it| self.keeps_moving && matches!(it.state, State::Migrate { .. }));
        let stuck = self.manager.resources_where(|it| {
            it.should_run() && it.node.is_some_and(|it| self.undrainable.contains(&it))
        });
        blocked.flat_map(|&node| self.manager.running_on(node)).chain(moving).chain(stuck)
    }

    /// What was blocked before a scenario is not that scenario's doing.
    pub fn forget_blocked(&mut self) {
        self.blocked.clear();
        self.undrainable.clear();
    }

    /// For judging the rules apart from the votes.
    pub fn disregard_quorum(&mut self) {
        self.manager.disregard_quorum();
    }
}
