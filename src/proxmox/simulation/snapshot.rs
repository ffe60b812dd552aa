//! The manager's state, for output.

use crate::proxmox::declared::Request;
use crate::proxmox::describe::{self, Obstacles};
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::{Manager, Selector, Service, State};
use crate::sim::{Load, NodeState, NodeStatus, Snapshot, UnitState};

pub fn of(manager: &Manager) -> Snapshot {
    let selector = manager.selector();
    let no_quorum = (!manager.has_quorum()).then(|| describe::lost_quorum(manager));
    let resources = manager.resources_where(|service| service.request.is_some());
    Snapshot {
        nodes: manager.cluster().node_ids().map(|it| node(manager, &selector, it)).collect(),
        units: resources.map(|it| unit(&selector, it, no_quorum.as_deref())).collect(),
        ..Snapshot::default()
    }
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
    NodeState { name: node.name.clone(), zone: node.zone.clone(), status, load }
}

fn unit(selector: &Selector, resource: ResourceId, no_quorum: Option<&str>) -> UnitState {
    let (cluster, service) = (selector.cluster, &selector.services[resource]);
    let no_quorum = no_quorum.filter(|_| service.should_run());
    let reason = match service.state {
        _ if no_quorum.is_some() => no_quorum.map(String::from),
        _ if !service.should_run() || service.is_running() => None,
        State::Recovery => Some(Obstacles::new(selector, resource).describe(cluster)),
        State::Error => Some("it failed to start, and must be disabled and mended".to_owned()),
        _ => Some("the manager leaves it alone until its node is back".to_owned()),
    };
    UnitState {
        id: cluster.resource_name(resource).to_owned(),
        state: if no_quorum.is_some() { "down" } else { state_name(service) },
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
