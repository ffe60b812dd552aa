//! The manager's rounds: one transition for each resource in turn, until nothing changes.

mod failures;
mod rebalancing;

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::select::{Mode, Selector};
use super::service::{Cause, Move, NodeState, Service, State, Verb};
use super::usage::Usage;
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{Request, Scheduler};
use crate::proxmox::ids::{NodeId, ResourceId};

/// Rules can send resources round in circles. Most circles are noticed as soon as they close.
const MAX_ROUNDS: usize = 256;

pub struct Rounds<'a> {
    cluster: &'a Cluster,
    nodes: &'a mut Vec<NodeState>,
    services: &'a mut Vec<Service>,
    usage: Usage,
    pub moves: Vec<Move>,
    /// Whether failed nodes have been gone long enough to be fenced.
    fencing: bool,
    awaits_fencing: bool,
    /// While HA is disarmed, only what was already under way goes on.
    is_armed: bool,
    /// For each resource, the nodes on which its start has failed since it last ran.
    failed_nodes: FxHashMap<ResourceId, Vec<NodeId>>,
    failed_migrations: FxHashSet<ResourceId>,
    rebalancing: rebalancing::Progress,
    /// The changes of state so far, which serve as a clock.
    changes: usize,
    /// For each set of related resources, when one of them last changed.
    related_changed_at: Vec<usize>,
    /// For each resource, when it last chose a node. Only a related one can change that choice.
    chose_at: Vec<Option<usize>>,
}

impl<'a> Rounds<'a> {
    pub fn new(
        cluster: &'a Cluster,
        nodes: &'a mut Vec<NodeState>,
        services: &'a mut Vec<Service>,
        is_armed: bool,
    ) -> Self {
        Self {
            usage: Usage::new(cluster, nodes, services),
            moves: Vec::new(),
            fencing: false,
            awaits_fencing: false,
            is_armed,
            failed_nodes: FxHashMap::default(),
            failed_migrations: FxHashSet::default(),
            rebalancing: rebalancing::Progress::default(),
            changes: 0,
            related_changed_at: vec![0; services.len()],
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
        for round in 1..=MAX_ROUNDS + self.rebalancing_rounds() {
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
    pub fn round(&mut self) -> bool {
        self.usage.measure(self.cluster, self.services);
        self.rebalance(1);
        let changed = self.pass(true);
        while changed && self.pass(false) {}
        changed || self.rebalance_when_idle()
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
        if !self.is_armed && !service.is_in_transit() {
            return;
        }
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
                self.nodes[node].fenced = true;
                self.enter(resource, State::Fence);
            }
            _ if !self.nodes[node].up => self.awaits_fencing = true,
            State::Started if service.starting && is_first_pass => {
                self.confirm_start(resource, node)
            }
            State::Started => self.keep_running(resource, node),
            State::Stopped if service.should_run() => self.enter(resource, State::RequestStart),
            State::Freeze => self.arrive(resource, node),
            State::RequestStop if is_first_pass => self.enter(resource, State::Stopped),
            State::Migrate { target } | State::RequestStartBalance { target } if is_first_pass => {
                let arrived_on = if self.nodes[target].up { target } else { node };
                // A migration takes the local disks along. After a failed start there are none to take.
                if service.disks_on == Some(node) {
                    self.services[resource].disks_on = Some(arrived_on);
                }
                self.arrive(resource, arrived_on);
            }
            _ => {}
        }
    }

    /// A node that goes down in maintenance, as for a reboot, is not fenced for what is stopped there.
    fn is_left_in_maintenance(&self, node: NodeId) -> bool {
        self.nodes[node].maintenance && !self.nodes[node].fenced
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
        if self.chose_at[resource]
            >= Some(self.related_changed_at[self.cluster.related().set_of(resource)])
        {
            return;
        }
        self.chose_at[resource] = Some(self.changes);
        if self.selector().is_at_rest(resource, node) {
            return;
        }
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
            Some((target, decided)) if target != node && self.try_migration(resource, target) => {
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
        let service = &mut self.services[resource];
        service.runs_while_disarmed = !self.is_armed && service.should_run();
        if verb == Verb::Place {
            service.disks_on = Some(target);
            service.first_node = service.should_run().then_some(target);
        }
        self.arrive(resource, target);
    }

    fn migrate(&mut self, resource: ResourceId, target: NodeId, cause: Cause) {
        let queued = self.services[resource].queued.take();
        if !self.try_migration(resource, target) {
            self.changes += usize::from(queued.is_some());
            return;
        }
        let cause = if self.rebalancing.moved.remove(&resource) { Cause::Rebalance } else { cause };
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
        // Waiting for the node's report costs a round, so it is done only where it can matter.
        let start_matters = self.usage.scheduler == Scheduler::Dynamic
            || !self.cluster.resources[resource].attachments.is_empty();
        let starting = start_matters && service.state == State::Started;
        self.set(resource, Service { queued: None, starting, ..service });
        self.related_changed_at[self.cluster.related().set_of(resource)] = self.changes;
    }

    fn set(&mut self, resource: ResourceId, service: Service) {
        self.usage.count(self.cluster, resource, &self.services[resource], -1);
        self.usage.count(self.cluster, resource, &service, 1);
        self.services[resource] = service;
        self.changes += 1;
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
