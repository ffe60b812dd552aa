//! The HA manager's decisions (pve-ha-manager 5.2.5), on numbered nodes and resources.
//!
//! A [`Manager`] is two flat lists and a shared cluster, so a clone is the checkpoint. Commands
//! only change what is asked for; [`Manager::settle`] then acts on it. Nothing is left to chance.

mod assume;
mod nodes;
mod outage;
mod rebalance;
mod round;
mod score;
mod select;
mod service;
mod usage;

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
pub use outage::{Health, Outage};
pub use select::{Decided, Mode, Refusal, Selector};
pub use service::{Cause, Move, NodeState, Service, State, Verb};

use self::round::Rounds;
use self::usage::Usage;
use super::cluster::Cluster;
use super::declared::Request;
use super::ids::{NodeId, ResourceId};
use crate::sim::DisarmMode;

#[derive(Clone, Debug)]
pub struct Manager {
    cluster: Arc<Cluster>,
    nodes: Vec<NodeState>,
    services: Vec<Service>,
    qdevice_up: bool,
    disregards_quorum: bool,
    disarmed: Option<DisarmMode>,
}

#[derive(Debug, Default)]
pub struct Settling {
    pub moves: Vec<Move>,
    /// The rules send some resources round in circles.
    pub endless: bool,
}

impl Manager {
    /// The cluster as the input gives it, not yet settled.
    pub fn new(cluster: Arc<Cluster>) -> Self {
        let state = |node| {
            let facts = cluster.declared.nodes.get(cluster.node_name(node));
            let (down, maintenance) = facts.map_or((false, false), |it| (it.down, it.maintenance));
            NodeState { up: !down, maintenance, ..NodeState::default() }
        };
        let nodes: Vec<NodeState> = cluster.node_ids().map(state).collect();
        let disarmed = cluster.declared.disarmed;
        let given = |resource| {
            let service = Service::given(&cluster, resource);
            let runs = service.first_node.is_some_and(|node| nodes[node].up);
            Service { runs_while_disarmed: runs && disarmed.is_some(), ..service }
        };
        let services = cluster.resource_ids().map(given).collect();
        Self { cluster, nodes, services, qdevice_up: true, disregards_quorum: false, disarmed }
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

    /// Equal for equal states of one cluster.
    pub fn identity(&self) -> u128 {
        let state = (&self.nodes, &self.services, self.qdevice_up, self.disarmed);
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let [high, low] = [0_u8, 1].map(|half| u128::from(hasher.hash_one((half, state))));
        high << 64 | low
    }

    pub fn online(&self) -> FixedBitSet {
        usage::online(&self.nodes)
    }

    /// The choice of nodes in the present state. Making one counts every resource.
    pub fn selector(&self) -> Selector<'_> {
        let usage = Cow::Owned(Usage::new(&self.cluster, &self.nodes, &self.services));
        Selector { cluster: &self.cluster, services: &self.services, usage }
    }

    /// Whether it fences, recovers and moves anything.
    pub fn is_active(&self) -> bool {
        self.has_quorum() && self.disarmed.is_none()
    }

    /// The resources that should run and do not.
    pub fn lost(&self) -> impl Iterator<Item = ResourceId> + use<> {
        let lost: Vec<ResourceId> = self.health().lost().map(|(resource, _)| resource).collect();
        lost.into_iter()
    }

    /// The HA resources that still run on a node.
    pub fn running_on(&self, node: NodeId) -> impl Iterator<Item = ResourceId> {
        self.resources_where(move |it| it.state == State::Started && it.node == Some(node))
    }

    /// Whether the node is in maintenance, and an HA resource cannot leave it.
    pub fn is_blocked(&self, node: NodeId) -> bool {
        let NodeState { up, maintenance, .. } = self.nodes[node];
        up && maintenance && self.is_active() && self.running_on(node).next().is_some()
    }

    pub fn request(&mut self, resource: ResourceId, request: Request) {
        self.services[resource].set_request(Some(request));
    }

    /// Queues a move for the resource and its positive partners.
    pub fn migrate(&mut self, resource: ResourceId, target: NodeId) -> Result<(), Refusal> {
        for mover in self.selector().movers(resource, target)? {
            self.services[mover].queued = Some(target);
        }
        Ok(())
    }

    /// Takes on another configuration. Nodes and guests that it shares keep their state.
    pub fn reconfigure(&mut self, cluster: Cluster) {
        let old = std::mem::replace(self, Self::new(Arc::new(cluster)));
        (self.qdevice_up, self.disarmed) = (old.qdevice_up, old.disarmed);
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
        let mut settling = Settling::default();
        if !self.has_quorum() {
            return settling;
        }
        self.take_back_fenced_nodes(&mut settling);
        self.run_rounds(&mut settling);
        let placed = self.assume_places();
        if !placed.is_empty() {
            settling.moves.extend(placed);
            self.run_rounds(&mut settling);
        }
        let is_at_rest = !self.services.iter().any(Service::is_in_transit);
        if self.disarmed == Some(DisarmMode::Freeze) && is_at_rest {
            self.services.iter_mut().for_each(Service::freeze);
        }
        settling
    }

    /// A node that was fenced in maintenance counts as online for one round when it returns.
    fn take_back_fenced_nodes(&mut self, settling: &mut Settling) {
        let is_back = |node: &NodeState| node.up && node.fenced;
        if self.nodes.iter().any(|node| is_back(node) && node.maintenance) {
            let mut seen = self.nodes.clone();
            seen.iter_mut().filter(|node| is_back(node)).for_each(|node| node.maintenance = false);
            let is_armed = self.disarmed.is_none();
            let mut rounds = Rounds::new(&self.cluster, &mut seen, &mut self.services, is_armed);
            rounds.round();
            settling.moves.append(&mut rounds.moves);
        }
        self.nodes.iter_mut().for_each(|node| node.fenced &= !node.up);
    }

    fn rounds(&mut self) -> Rounds<'_> {
        Rounds::new(&self.cluster, &mut self.nodes, &mut self.services, self.disarmed.is_none())
    }

    fn run_rounds(&mut self, settling: &mut Settling) {
        let mut rounds = self.rounds();
        settling.endless = !rounds.settle();
        settling.moves.append(&mut rounds.moves);
    }
}
