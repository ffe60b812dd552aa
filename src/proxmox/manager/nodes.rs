//! What happens to nodes, the QDevice and the HA stack as a whole.

use super::Manager;
use super::service::State;
use crate::proxmox::ids::NodeId;
use crate::sim::DisarmMode;

impl Manager {
    /// Nodes in maintenance vote, and a QDevice votes for whichever nodes are left.
    pub fn votes_present(&self) -> u64 {
        let up = self.cluster.node_ids().filter(|&node| self.nodes[node].up);
        let own: u64 = up.map(|node| u64::from(self.cluster.nodes[node].votes)).sum();
        let device = if self.qdevice_up { self.cluster.qdevice_votes() } else { 0 };
        if own == 0 { 0 } else { own + u64::from(device) }
    }

    pub fn has_quorum(&self) -> bool {
        self.disregards_quorum || self.votes_present() >= self.cluster.votes().needed
    }

    /// Whether the cluster has quorum, and would not without this node's votes.
    pub fn needs_for_quorum(&self, node: NodeId) -> bool {
        let (present, needed) = (self.votes_present(), self.cluster.votes().needed);
        let own = u64::from(self.cluster.nodes[node].votes) * u64::from(self.nodes[node].up);
        present >= needed && present - own < needed
    }

    pub fn disregard_quorum(&mut self) {
        self.disregards_quorum = true;
    }

    pub fn set_qdevice_up(&mut self, up: bool) {
        self.qdevice_up = up;
    }

    pub fn is_up(&self) -> impl Fn(NodeId) -> bool {
        |node| self.nodes[node].up
    }

    /// A node fails or comes back. Guests outside HA go down with it, and come back with it only
    /// if they start at boot.
    pub fn set_up(&mut self, node: NodeId, up: bool) {
        let state = &mut self.nodes[node];
        if std::mem::replace(&mut state.up, up) == up {
            return;
        }
        if up && std::mem::take(&mut state.ends_maintenance_at_boot) {
            state.maintenance = false;
        }
        let guests = self.cluster.resources.iter().zip(&mut self.services);
        for (resource, service) in guests.filter(|(_, it)| it.node == Some(node)) {
            service.runs_while_disarmed = false;
            if !service.is_managed() {
                service.state = State::Unmanaged { running: up && resource.starts_at_boot };
            }
        }
    }

    /// The manager learns from the node itself that maintenance is over.
    pub fn set_maintenance(&mut self, node: NodeId, maintenance: bool) {
        let state = &mut self.nodes[node];
        state.ends_maintenance_at_boot = !maintenance && !state.up;
        if !state.ends_maintenance_at_boot {
            state.maintenance = maintenance;
        }
    }

    /// The node's resources are left to wait for it, however long it is away.
    pub fn freeze(&mut self, node: NodeId) {
        self.services.iter_mut().filter(|it| it.node == Some(node)).for_each(|it| it.freeze());
    }

    pub fn disarmed(&self) -> Option<DisarmMode> {
        self.disarmed
    }

    pub fn disarm(&mut self, mode: DisarmMode) {
        for service in &mut self.services {
            service.runs_while_disarmed = service.is_running();
        }
        self.disarmed = Some(mode);
    }

    pub fn arm(&mut self) {
        self.services.iter_mut().for_each(|service| service.runs_while_disarmed = false);
        self.disarmed = None;
    }
}
