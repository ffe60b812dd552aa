//! The manager's rounds: one transition for each resource in turn, until nothing changes.

use std::borrow::Cow;

use fixedbitset::FixedBitSet;

use super::select::{Mode, Selector};
use super::usage::Usage;
use super::{Cause, Move, NodeState, Service, State, Verb};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::Request;
use crate::proxmox::ids::{NodeId, ResourceId};

/// Rules can send resources round in circles. Most circles are noticed as soon as they close.
const MAX_ROUNDS: usize = 256;

pub struct Rounds<'a> {
    cluster: &'a Cluster,
    nodes: &'a Vec<NodeState>,
    services: &'a mut Vec<Service>,
    usage: Usage,
    pub moves: Vec<Move>,
    /// Whether failed nodes have been gone long enough to be fenced.
    fencing: bool,
    awaits_fencing: bool,
    /// The nodes fenced so far, for the sake of a resource on them.
    fenced: FixedBitSet,
    /// The changes of state so far, which serve as a clock.
    changes: usize,
    /// For each set of related resources, when one of them last changed.
    stirred_at: Vec<usize>,
    /// For each resource, when it last chose a node. Only a related one can change that choice.
    chose_at: Vec<Option<usize>>,
}

impl<'a> Rounds<'a> {
    pub fn new(
        cluster: &'a Cluster,
        nodes: &'a Vec<NodeState>,
        services: &'a mut Vec<Service>,
    ) -> Self {
        Self {
            usage: Usage::new(cluster, nodes, services),
            moves: Vec::new(),
            fencing: false,
            awaits_fencing: false,
            fenced: FixedBitSet::with_capacity(nodes.len()),
            changes: 0,
            stirred_at: vec![0; services.len()],
            chose_at: vec![None; services.len()],
            cluster,
            nodes,
            services,
        }
    }

    /// Runs until nothing changes, and tells whether it came to that. The survivors of a failure
    /// react first, since fencing takes about two minutes.
    pub fn settle(&mut self) -> bool {
        self.fencing = false;
        let settled = self.run();
        self.fencing = self.awaits_fencing;
        if self.fencing { self.run() } else { settled }
    }

    fn run(&mut self) -> bool {
        let mut earlier = Vec::new();
        for round in 1..=MAX_ROUNDS {
            if !self.round() {
                return true;
            }
            if earlier == *self.services {
                break;
            }
            if round.is_power_of_two() {
                earlier.clone_from(self.services);
            }
        }
        false
    }

    /// Moves and stops finish between rounds, so only the first pass sees them end.
    fn round(&mut self) -> bool {
        let changed = self.pass(true);
        while changed && self.pass(false) {}
        changed
    }

    fn pass(&mut self, is_first: bool) -> bool {
        let before = self.changes;
        for resource in self.cluster.resource_ids() {
            self.step(resource, is_first);
        }
        for service in self.services.iter_mut().filter(|it| it.state == State::Fence) {
            service.state = State::Recovery;
            self.changes += 1;
        }
        self.changes != before
    }

    fn step(&mut self, resource: ResourceId, is_first_pass: bool) {
        let service = self.services[resource];
        let disabled = service.request == Some(Request::Disabled);
        let node = match (service.state, service.node) {
            (State::Recovery, _) => return self.recover(resource),
            (State::Error, _) if disabled => return self.enter(resource, State::Stopped),
            (State::Unmanaged { .. } | State::Fence | State::Error, _) | (_, None) => return,
            (_, Some(node)) => node,
        };
        match service.state {
            State::RequestStart => self.start(resource, node),
            State::Stopped if let Some(target) = service.queued => {
                self.migrate(resource, target, Cause::Requested);
            }
            State::Stopped if disabled => {}
            State::Stopped if self.is_left_in_maintenance(node) && !service.should_run() => {}
            State::Freeze if !self.nodes[node].up => {}
            _ if !self.nodes[node].up && self.fencing => {
                self.fenced.insert(node.index());
                self.enter(resource, State::Fence);
            }
            _ if !self.nodes[node].up => self.awaits_fencing = true,
            State::Started => self.keep_running(resource, node),
            State::Stopped if service.should_run() => self.enter(resource, State::RequestStart),
            State::Freeze => self.arrive(resource, node),
            State::RequestStop if is_first_pass => self.enter(resource, State::Stopped),
            State::Migrate { target } | State::RequestStartBalance { target } if is_first_pass => {
                self.arrive(resource, if self.nodes[target].up { target } else { node });
            }
            _ => {}
        }
    }

    /// A node that goes down in maintenance, as for a reboot, is not fenced for what is stopped there.
    fn is_left_in_maintenance(&self, node: NodeId) -> bool {
        self.nodes[node].maintenance && !self.fenced.contains(node.index())
    }

    fn keep_running(&mut self, resource: ResourceId, node: NodeId) {
        if self.nodes[node].maintenance {
            self.services[resource].maintenance_node = Some(node);
        }
        let service = self.services[resource];
        if !service.should_run() {
            self.record(resource, Verb::Stop, None, Cause::Requested);
            return self.enter(resource, State::RequestStop);
        }
        if let Some(target) = service.queued {
            return self.migrate(resource, target, Cause::Requested);
        }
        if self.chose_at[resource] >= Some(self.stirred_at[self.cluster.related().set_of(resource)])
        {
            return;
        }
        self.chose_at[resource] = Some(self.changes);
        let left_for_maintenance = service.maintenance_node == Some(node);
        match self.selector().select(resource, Mode::Stay) {
            Some((target, decided)) if target != node => {
                let cause = self.selector().cause_to_leave(resource, node, decided);
                if !left_for_maintenance {
                    self.services[resource].maintenance_node = None;
                }
                self.migrate(resource, target, cause);
            }
            _ if left_for_maintenance && self.usage.is_online(node) => {
                self.services[resource].maintenance_node = None;
            }
            // With no node to go to it stays, even against the rules.
            _ => {}
        }
    }

    fn start(&mut self, resource: ResourceId, node: NodeId) {
        let rebalance = self.cluster.declared.scheduling.rebalance_on_start;
        match rebalance.then(|| self.selector().select(resource, Mode::Best)).flatten() {
            Some((target, decided)) if target != node => {
                let cause = self.selector().cause_to_arrive(resource, decided);
                self.record(resource, Verb::Start, Some(target), cause);
                self.enter(resource, State::RequestStartBalance { target });
            }
            _ => {
                self.record(resource, Verb::Start, Some(node), Cause::Requested);
                self.enter(resource, State::Started);
            }
        }
    }

    fn recover(&mut self, resource: ResourceId) {
        let service = self.services[resource];
        let gives_up = match service.node {
            Some(_) => service.request == Some(Request::Disabled),
            None => !service.should_run(),
        };
        if !self.place(resource) && gives_up {
            self.enter(resource, State::Stopped);
        }
    }

    /// Puts a resource on the best node at once, if there is one.
    pub fn place(&mut self, resource: ResourceId) -> bool {
        let Some((target, decided)) = self.selector().select(resource, Mode::Best) else {
            return false;
        };
        self.place_on(resource, target, self.selector().cause_to_arrive(resource, decided));
        true
    }

    pub fn place_on(&mut self, resource: ResourceId, target: NodeId, cause: Cause) {
        let verb = if self.services[resource].node.is_some() { Verb::Recover } else { Verb::Place };
        self.record(resource, verb, Some(target), cause);
        self.arrive(resource, target);
    }

    fn migrate(&mut self, resource: ResourceId, target: NodeId, cause: Cause) {
        self.record(resource, Verb::Migrate, Some(target), cause);
        self.enter(resource, State::Migrate { target });
    }

    fn arrive(&mut self, resource: ResourceId, node: NodeId) {
        let service = self.services[resource];
        let state = if service.should_run() { State::Started } else { State::RequestStop };
        self.replace(resource, Service { state, node: Some(node), ..service });
    }

    pub fn enter(&mut self, resource: ResourceId, state: State) {
        self.replace(resource, Service { state, ..self.services[resource] });
    }

    /// Any change of state loses a queued command.
    fn replace(&mut self, resource: ResourceId, service: Service) {
        self.usage.count(self.cluster, resource, &self.services[resource], -1);
        self.usage.count(self.cluster, resource, &service, 1);
        self.services[resource] = Service { queued: None, ..service };
        self.changes += 1;
        self.stirred_at[self.cluster.related().set_of(resource)] = self.changes;
    }

    fn record(&mut self, resource: ResourceId, verb: Verb, to: Option<NodeId>, cause: Cause) {
        self.moves.push(Move { resource, verb, from: self.services[resource].node, to, cause });
    }

    pub fn selector(&self) -> Selector<'_> {
        Selector {
            cluster: self.cluster,
            services: self.services,
            usage: Cow::Borrowed(&self.usage),
        }
    }
}
