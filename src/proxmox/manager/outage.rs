//! Whether a guest really runs. The manager's own state knows nothing of quorum, memory or Ceph.

use super::Manager;
use super::service::{Service, State};
use crate::proxmox::declared::Attachment;
use crate::proxmox::ids::{NodeId, ResourceId};

/// Why a guest does not run.
#[derive(Clone, Copy, Debug)]
pub enum Outage<'a> {
    NoQuorum,
    /// It waits in `recovery`.
    NoNode,
    /// It is in the `error` state; for want of this attachment, if the input shows one.
    FailedStart(Option<&'a Attachment>),
    NoCeph,
    /// It came to this node, which has too little memory for all its guests.
    NoMemory(NodeId),
    Frozen,
    Disarmed,
    /// It is stopped, or no HA resource and off.
    Off,
}

/// What the whole cluster's state means for its guests, worked out once.
pub struct Health<'a> {
    manager: &'a Manager,
    has_quorum: bool,
    has_ceph: bool,
    /// For each node, the configured bytes of the guests that run there.
    memory: Vec<f64>,
    /// For each node, whether it has an active resource and no quorum.
    resets: Vec<bool>,
}

impl Manager {
    pub fn health(&self) -> Health<'_> {
        let (has_quorum, has_ceph) = (self.has_quorum(), self.cluster.has_ceph(self.is_up()));
        let mut resets = vec![false; self.nodes.len()];
        for service in self.services.iter().filter(|it| !has_quorum && it.should_run()) {
            service.node.into_iter().for_each(|node| resets[node] = self.nodes[node].up);
        }
        let mut memory = vec![0.0; self.nodes.len()];
        for (resource, service) in self.cluster.resources.iter().zip(&self.services) {
            // A guest outside HA that went down with its node will be started there again.
            let returns = !service.is_managed() && service.first_node.is_some();
            if let Some(node) = service.node.filter(|_| returns || self.is_powered(service)) {
                memory[node] += if self.nodes[node].up { resource.memory } else { 0.0 };
            }
        }
        Health { manager: self, has_quorum, has_ceph, memory, resets }
    }

    fn is_powered(&self, service: &Service) -> bool {
        match self.disarmed {
            Some(_) if service.is_managed() => service.runs_while_disarmed,
            _ => service.is_running(),
        }
    }
}

impl<'a> Health<'a> {
    pub fn manager(&self) -> &'a Manager {
        self.manager
    }

    /// `None` if it runs.
    pub fn outage(&self, resource: ResourceId) -> Option<Outage<'a>> {
        let (manager, service) = (self.manager, self.manager.service(resource));
        let is_armed = manager.disarmed.is_none();
        // Nodes with active resources reset themselves, unless their watchdog is disarmed.
        let is_reset = service.is_running() && service.node.is_some_and(|node| self.resets[node]);
        if !self.has_quorum && is_armed && (service.should_run() || is_reset) {
            return Some(Outage::NoQuorum);
        }
        let attached = service.attached(&manager.cluster, resource);
        let lacks_ceph = !self.has_ceph && attached.is_some_and(|it| it.on_ceph().is_some());
        if lacks_ceph {
            return Some(Outage::NoCeph);
        }
        let Some(node) = service.node.filter(|_| manager.is_powered(service)) else {
            let missing = || attached?.missing_on(service.node?);
            return Some(match service.state {
                State::Recovery => Outage::NoNode,
                State::Error => Outage::FailedStart(missing()),
                _ if !service.should_run() => Outage::Off,
                _ if !is_armed => Outage::Disarmed,
                State::Freeze => Outage::Frozen,
                _ => Outage::Off,
            });
        };
        let has_arrived = service.is_managed() && service.first_node != Some(node);
        (has_arrived && self.is_overfull(node)).then_some(Outage::NoMemory(node))
    }

    /// Under HA or not.
    pub fn running(&self) -> impl Iterator<Item = ResourceId> {
        self.manager.cluster.resource_ids().filter(|&resource| self.outage(resource).is_none())
    }

    /// The HA resources that should run and do not.
    pub fn lost(&self) -> impl Iterator<Item = (ResourceId, Outage<'a>)> {
        let wanted = self.manager.resources_where(Service::should_run);
        wanted.filter_map(|resource| Some((resource, self.outage(resource)?)))
    }

    /// In bytes.
    pub fn memory_used(&self, node: NodeId) -> f64 {
        self.memory[node]
    }

    pub fn is_overfull(&self, node: NodeId) -> bool {
        self.manager.cluster.memory_limit(node).is_some_and(|limit| self.memory[node] > limit)
    }
}
