//! The events on nodes, as steps of the manager. `simulate`, `verify` and `lint` all run these.

use itertools::Itertools;

use super::declared::ShutdownPolicy;
use super::ids::NodeId;
use super::manager::{Manager, Settling};

/// What happened to some nodes before the manager settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Drained,
    /// They are off, and their resources wait for them.
    Frozen,
    /// They are off, and their resources are recovered elsewhere.
    Down,
    Back,
    Undrained,
}

/// Told of each state that an event passes through.
pub type Observer<'a> = dyn FnMut(&Manager, Phase, &[NodeId], Settling) + 'a;

/// Each event returns the nodes that are blocked: in maintenance, with a resource still running.
pub struct Commands<'a, 'o> {
    pub manager: &'a mut Manager,
    pub observer: &'a mut Observer<'o>,
}

impl Commands<'_, '_> {
    pub fn fail(&mut self, nodes: &[NodeId]) {
        self.run(Phase::Down, nodes);
    }

    pub fn recover(&mut self, nodes: &[NodeId]) {
        self.run(Phase::Back, nodes);
    }

    pub fn drain(&mut self, nodes: &[NodeId]) -> Vec<NodeId> {
        self.run(Phase::Drained, nodes);
        nodes.iter().copied().filter(|&node| self.manager.is_blocked(node)).collect()
    }

    pub fn undrain(&mut self, nodes: &[NodeId]) {
        self.run(Phase::Undrained, nodes);
    }

    pub fn shutdown(&mut self, nodes: &[NodeId]) -> Vec<NodeId> {
        self.power_off(nodes, ShutdownPolicy::Failover)
    }

    /// The nodes stay off for longer than fencing takes.
    pub fn reboot(&mut self, nodes: &[NodeId]) -> Vec<NodeId> {
        let blocked = self.power_off(nodes, ShutdownPolicy::Freeze);
        self.recover(&nodes.iter().copied().filter(|it| !blocked.contains(it)).collect_vec());
        blocked
    }

    pub fn upgrade(&mut self, node: NodeId) -> Vec<NodeId> {
        let blocked = self.drain(&[node]);
        if blocked.is_empty() {
            self.reboot(&[node]);
            self.undrain(&[node]);
        }
        blocked
    }

    /// `conditional` is what that policy comes to for this event.
    fn power_off(&mut self, nodes: &[NodeId], conditional: ShutdownPolicy) -> Vec<NodeId> {
        let policy = match self.manager.cluster().declared.shutdown_policy {
            // The manager does not run, so no policy applies.
            _ if !self.manager.is_active() => ShutdownPolicy::Failover,
            ShutdownPolicy::Conditional => conditional,
            policy => policy,
        };
        let in_use = nodes.iter().copied().filter(|&it| !self.manager.node(it).maintenance);
        let in_use = in_use.collect_vec();
        if policy == ShutdownPolicy::Migrate {
            self.drain(&in_use);
        }
        let (blocked, free): (Vec<_>, Vec<_>) =
            nodes.iter().partition(|&&node| self.manager.is_blocked(node));
        let freezes = policy == ShutdownPolicy::Freeze && !in_use.is_empty();
        if freezes {
            in_use.iter().for_each(|&node| self.manager.freeze(node));
        }
        self.run(if freezes { Phase::Frozen } else { Phase::Down }, &free);
        for &node in in_use.iter().filter(|it| free.contains(it)) {
            self.manager.set_maintenance(node, false);
        }
        blocked
    }

    fn run(&mut self, phase: Phase, nodes: &[NodeId]) {
        if nodes.is_empty() {
            return;
        }
        for &node in nodes {
            match phase {
                Phase::Drained => self.manager.set_maintenance(node, true),
                Phase::Undrained => self.manager.set_maintenance(node, false),
                Phase::Frozen | Phase::Down => self.manager.set_up(node, false),
                Phase::Back => self.manager.set_up(node, true),
            }
        }
        let settling = self.manager.settle();
        (self.observer)(self.manager, phase, nodes, settling);
    }
}
