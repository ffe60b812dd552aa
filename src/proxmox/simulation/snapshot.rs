//! The manager's state, for output.

use crate::proxmox::declared::Request;
use crate::proxmox::describe;
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::{Health, Manager, Outage, Selector, Service, State};
use crate::sim::{Load, NodeMemory, NodeState, NodeStatus, Snapshot, UnitState};

pub fn snapshot(manager: &Manager) -> Snapshot {
    let selector = manager.selector();
    let health = manager.health();
    let resources = manager.resources_where(|service| service.request.is_some());
    Snapshot {
        nodes: manager.cluster().node_ids().map(|it| node(manager, &selector, it)).collect(),
        units: resources.map(|it| unit(&selector, &health, it)).collect(),
        memory: manager.cluster().node_ids().filter_map(|it| memory(&health, it)).collect(),
        ..Snapshot::default()
    }
}

fn memory(health: &Health, id: NodeId) -> Option<NodeMemory> {
    let node = &health.manager().cluster().nodes[id];
    (health.manager().node(id).up && node.size.is_known()).then(|| NodeMemory {
        node: node.name.clone(),
        used: health.memory_used(id) as u64,
        total: node.size.bytes as u64,
    })
}

fn node(manager: &Manager, selector: &Selector, id: NodeId) -> NodeState {
    let (node, state) = (&manager.cluster().nodes[id], manager.node(id));
    let status = match (state.up, state.maintenance) {
        (false, _) => NodeStatus::Failed,
        (true, true) => NodeStatus::Drained,
        (true, false) => NodeStatus::Up,
    };
    let (used, has) = (selector.usage.loads[id].size, node.size);
    let load = (has.is_known() && state.is_online())
        .then(|| Load { cpu: used.millicores / has.millicores, memory: used.bytes / has.bytes });
    NodeState { name: node.name.clone(), zone: node.zone.clone(), guest: None, status, load }
}

fn unit(selector: &Selector, health: &Health, resource: ResourceId) -> UnitState {
    let (cluster, service) = (selector.cluster, &selector.services[resource]);
    let outage = health.outage(resource).filter(|_| service.should_run());
    let reason = outage.map(|outage| describe::outage(selector, health, resource, outage));
    // Without quorum the manager's status stays as it was, and would still say `started`.
    let is_reset = matches!(outage, Some(Outage::NoQuorum)) && service.state != State::Freeze;
    UnitState {
        id: cluster.resource_name(resource).to_owned(),
        state: if is_reset { "down" } else { state_name(service) },
        node: service.node.map(|node| cluster.node_name(node).to_owned()),
        unplaced: reason.is_some(),
        workload: None,
        nominated: None,
        reason,
    }
}

/// As `ha-manager status` shows it.
fn state_name(service: &Service) -> &'static str {
    match service.state {
        State::Unmanaged { .. } => "ignored",
        State::RequestStart => "request_start",
        State::RequestStartBalance { .. } => "request_start_balance",
        State::Started => "started",
        State::Migrate { .. } => "migrate",
        State::RequestStop => "request_stop",
        State::Stopped if service.request == Some(Request::Disabled) => "disabled",
        State::Stopped => "stopped",
        State::Fence => "fence",
        State::Recovery => "recovery",
        State::Freeze => "freeze",
        State::Error => "error",
    }
}
