//! The HA manager's decisions (pve-ha-manager 5.2.0), on numbered nodes and resources.
//!
//! A [`Manager`] is two flat lists and a shared cluster, so a clone is the checkpoint. Commands
//! only change what is asked for; [`Manager::settle`] then acts on it. Nothing is left to chance.

mod assume;
mod round;
mod score;
mod select;
mod service;
mod usage;

use std::borrow::Cow;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
pub use select::{Decided, Mode, Selector};
pub use service::{Cause, Move, NodeState, Service, State, Verb};

use self::round::Rounds;
use self::usage::Usage;
use super::cluster::Cluster;
use super::declared::Request;
use super::ids::{NodeId, ResourceId, RuleId};

#[derive(Clone, Debug)]
pub struct Manager {
    cluster: Arc<Cluster>,
    nodes: Vec<NodeState>,
    services: Vec<Service>,
}

#[derive(Debug, Default)]
pub struct Settling {
    pub moves: Vec<Move>,
    /// The rules send some resources round in circles.
    pub endless: bool,
}

/// Why the manager rejects a migrate command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NotManaged,
    NotOnline,
    NegativePartner { rule: RuleId, partner: ResourceId },
}

impl Manager {
    /// The cluster as the input gives it, not yet settled.
    pub fn new(cluster: Arc<Cluster>) -> Self {
        let state = |node| {
            let facts = cluster.declared.nodes.get(cluster.node_name(node));
            let (down, maintenance) = facts.map_or((false, false), |it| (it.down, it.maintenance));
            NodeState { up: !down, maintenance }
        };
        let nodes = cluster.node_ids().map(state).collect();
        let services = cluster.resource_ids().map(|it| Service::given(&cluster, it)).collect();
        Self { cluster, nodes, services }
    }

    pub fn cluster(&self) -> &Arc<Cluster> {
        &self.cluster
    }

    pub fn node(&self, node: NodeId) -> NodeState {
        self.nodes[node]
    }

    pub fn service(&self, resource: ResourceId) -> &Service {
        &self.services[resource]
    }

    pub fn resources_where(
        &self,
        wanted: impl Fn(&Service) -> bool,
    ) -> impl Iterator<Item = ResourceId> {
        self.cluster.resource_ids().filter(move |&resource| wanted(&self.services[resource]))
    }

    pub fn online(&self) -> FixedBitSet {
        usage::online(&self.nodes)
    }

    /// The choice of nodes in the present state. Making one counts every resource.
    pub fn selector(&self) -> Selector<'_> {
        let usage = Cow::Owned(Usage::new(&self.cluster, &self.nodes, &self.services));
        Selector { cluster: &self.cluster, services: &self.services, usage }
    }

    /// Nodes in maintenance vote, and a quorum device votes for whichever nodes are left.
    pub fn votes_present(&self) -> u64 {
        let up = self.cluster.node_ids().filter(|&node| self.nodes[node].up);
        let own: u64 = up.map(|node| u64::from(self.cluster.nodes[node].votes)).sum();
        let device = self.cluster.declared.voting.map_or(0, |voting| voting.device_votes);
        if own == 0 { 0 } else { own + u64::from(device) }
    }

    pub fn has_quorum(&self) -> bool {
        self.votes_present() >= self.cluster.votes().needed
    }

    /// The resources that should run and that no node takes. Without quorum that is all of them:
    /// nodes with active resources reset themselves, and nothing is recovered.
    pub fn lost(&self) -> impl Iterator<Item = ResourceId> {
        let has_quorum = self.has_quorum();
        self.resources_where(move |service| {
            service.should_run() && !(has_quorum && service.is_running())
        })
    }

    /// The HA resources that still run on a node.
    pub fn running_on(&self, node: NodeId) -> impl Iterator<Item = ResourceId> {
        self.resources_where(move |it| it.state == State::Started && it.node == Some(node))
    }

    /// A node fails or comes back. Guests outside HA go down with it, and nothing restarts them.
    pub fn set_up(&mut self, node: NodeId, up: bool) {
        self.nodes[node].up = up;
        for service in
            self.services.iter_mut().filter(|it| it.node == Some(node) && !it.is_managed())
        {
            service.state = State::Unmanaged { running: up && service.is_running() };
        }
    }

    pub fn set_maintenance(&mut self, node: NodeId, maintenance: bool) {
        self.nodes[node].maintenance = maintenance;
    }

    pub fn request(&mut self, resource: ResourceId, request: Request) {
        self.services[resource].set_request(Some(request));
    }

    /// Queues a move for the resource and its positive partners. Node rules are not consulted.
    pub fn migrate(&mut self, resource: ResourceId, target: NodeId) -> Result<(), Refusal> {
        let listed_there = |it: &Service| it.is_managed() && it.node == Some(target);
        if !self.services[resource].is_managed() {
            return Err(Refusal::NotManaged);
        }
        if !self.nodes[target].is_online() {
            return Err(Refusal::NotOnline);
        }
        if listed_there(&self.services[resource]) {
            return Ok(());
        }
        let rules = &self.cluster.rules;
        let mut partners = rules.negative_partners(resource);
        if let Some((rule, partner)) = partners.find(|it| listed_there(&self.services[it.1])) {
            return Err(Refusal::NegativePartner { rule, partner });
        }
        for &member in rules.kept_with(&resource) {
            let service = &mut self.services[member];
            if service.is_managed() && service.node.is_some_and(|node| node != target) {
                service.queued = Some(target);
            }
        }
        Ok(())
    }

    /// Takes on another configuration. Nodes and guests that it shares keep their state.
    pub fn reconfigure(&mut self, cluster: Cluster) {
        let old = std::mem::replace(self, Self::new(Arc::new(cluster)));
        let renumber = |node| self.cluster.find_node(old.cluster.node_name(node));
        for (was, now) in old.cluster.node_ids().filter_map(|it| Some((it, renumber(it)?))) {
            self.nodes[now] = old.nodes[was];
        }
        for (resource, service) in self.cluster.resource_ids().zip(&mut self.services) {
            let was = old.cluster.find_resource(self.cluster.resource_name(resource));
            let Some(was) = was else { continue };
            // A start or stop that was asked for outlasts a configuration that says nothing new.
            let is_restated = service.request != old.cluster.resources[was].request;
            let request = if is_restated { service.request } else { old.services[was].request };
            *service = old.services[was].renumbered(renumber).unwrap_or(*service);
            service.set_request(request);
        }
    }

    /// Runs the manager until nothing changes. Without quorum it does not run at all.
    pub fn settle(&mut self) -> Settling {
        if self.has_quorum() { self.settle_as_if_quorate() } else { Settling::default() }
    }

    /// What the rules alone come to, for judging them apart from the votes.
    pub fn settle_as_if_quorate(&mut self) -> Settling {
        let mut settling = Settling::default();
        self.run_rounds(&mut settling);
        let placed = self.assume_places();
        if !placed.is_empty() {
            settling.moves.extend(placed);
            self.run_rounds(&mut settling);
        }
        settling
    }

    fn run_rounds(&mut self, settling: &mut Settling) {
        let mut rounds = Rounds::new(&self.cluster, &self.nodes, &mut self.services);
        settling.endless = !rounds.settle();
        settling.moves.append(&mut rounds.moves);
    }
}
