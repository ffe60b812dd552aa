//! What occupies each online node, kept up to date at every change of state so that choosing a
//! node is a look-up.

use fixedbitset::FixedBitSet;

use super::service::{NodeState, Service, State};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{Scheduler, Size};
use crate::proxmox::ids::{NodeId, ResourceId};

/// A count for each of a few nodes.
#[derive(Clone, Debug, Default)]
pub struct Tally(Vec<(NodeId, i32)>);

impl Tally {
    fn add(&mut self, node: NodeId, change: i32) {
        match self.0.iter_mut().find(|(known, _)| *known == node) {
            Some((_, count)) => *count += change,
            None => self.0.push((node, change)),
        }
    }

    pub fn counts(&self) -> impl Iterator<Item = (NodeId, i32)> {
        self.0.iter().copied().filter(|&(_, count)| count > 0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct GroupUsage {
    /// Each member once, where it is heading.
    pub heading: Tally,
    /// Each member on both ends of a move.
    pub occupied: Tally,
    /// The resources that a negative rule names along with any member.
    pub kept_apart: Tally,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub guests: i32,
    /// The configured sizes.
    pub size: Size,
    /// For the dynamic scheduler: what the node used when the round began.
    pub measured: Size,
    /// For the dynamic scheduler: the configured sizes of what is starting there.
    pub starting: Size,
}

#[derive(Clone, Debug)]
pub struct Usage {
    pub scheduler: Scheduler,
    pub online: FixedBitSet,
    pub loads: Vec<Load>,
    pub groups: Vec<GroupUsage>,
}

impl Usage {
    pub fn new(cluster: &Cluster, nodes: &[NodeState], services: &[Service]) -> Self {
        let online = online(nodes);
        let has_sizes = online.ones().all(|node| cluster.nodes[node].size.is_known());
        let mut usage = Self {
            scheduler: if has_sizes { cluster.scheduler } else { Scheduler::Basic },
            online,
            loads: vec![Load::default(); nodes.len()],
            groups: vec![GroupUsage::default(); cluster.rules.groups.len()],
        };
        for (resource, service) in cluster.resource_ids().zip(services) {
            usage.count(cluster, resource, service, 1);
        }
        usage.measure(cluster, services);
        usage
    }

    /// Reads the nodes' use, between two rounds. A guest takes its own use along when it moves.
    pub fn measure(&mut self, cluster: &Cluster, services: &[Service]) {
        if self.scheduler != Scheduler::Dynamic {
            return;
        }
        self.loads
            .iter_mut()
            .zip(&cluster.nodes)
            .for_each(|(it, node)| it.measured = node.overhead);
        for (resource, service) in cluster.resources.iter().zip(services) {
            let node = match service.state {
                State::Migrate { target } => Some(target),
                _ => service.node.filter(|_| service.is_running()),
            };
            if let Some(node) = node {
                self.loads[node].measured = self.loads[node].measured + resource.measured;
            }
        }
    }

    pub fn is_online(&self, node: NodeId) -> bool {
        self.online.contains(node.index())
    }

    /// The online nodes that a service occupies; the last is where it is heading.
    pub fn occupied(&self, service: &Service) -> impl Iterator<Item = NodeId> + Clone + use<> {
        service.occupied().map(|node| node.filter(|&it| self.is_online(it))).into_iter().flatten()
    }

    /// Adds a service (`change` 1) or takes it away (-1).
    pub fn count(&mut self, cluster: &Cluster, id: ResourceId, service: &Service, change: i32) {
        let occupied = self.occupied(service);
        let is_starting = match service.state {
            State::Started => service.starting,
            State::RequestStartBalance { .. } => true,
            State::Migrate { .. } => service.node.is_none_or(|source| !self.is_online(source)),
            _ => false,
        };
        for node in occupied.clone() {
            let size = size_on(cluster, id, node) * f64::from(change);
            let load = &mut self.loads[node];
            load.guests += change;
            load.size = load.size + size;
            if is_starting {
                load.starting = load.starting + size;
            }
        }
        let rules = &cluster.rules;
        let Some(heading) = occupied.clone().last().filter(|_| service.is_managed()) else {
            return;
        };
        if let Some(group) = rules.bindings[id].group {
            self.groups[group].heading.add(heading, change);
            occupied.clone().for_each(|node| self.groups[group].occupied.add(node, change));
        }
        for group in rules.named_apart(id).filter_map(|(_, other)| rules.bindings[other].group) {
            occupied.clone().for_each(|node| self.groups[group].kept_apart.add(node, change));
        }
    }
}

pub fn online(nodes: &[NodeState]) -> FixedBitSet {
    let mut online = FixedBitSet::with_capacity(nodes.len());
    online.extend((0..nodes.len()).filter(|&node| nodes[node].is_online()));
    online
}

/// A guest without a CPU limit counts as using all that the node has.
pub fn size_on(cluster: &Cluster, resource: ResourceId, node: NodeId) -> Size {
    let size = cluster.resources[resource].size;
    if size.millicores > 0.0 {
        return size;
    }
    Size { millicores: cluster.nodes[node].size.millicores, ..size }
}
