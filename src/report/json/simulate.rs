//! `simulate --format json`

use indexmap::IndexMap;
use serde::Serialize;

use super::document;
use crate::finding::Notes;
use crate::sim::{self, Run, Stage};

#[derive(Serialize, Default)]
struct Body<'a> {
    steps: Vec<Step<'a>>,
    nodes: IndexMap<&'a str, Node<'a>>,
    units: IndexMap<&'a str, Unit<'a>>,
    workloads: IndexMap<&'a str, Workload<'a>>,
    placements: IndexMap<&'a str, Placement<'a>>,
    /// By Proxmox node, where its size is known.
    memory: IndexMap<&'a str, Memory>,
    /// The guests that did not end where they began, after an upgrade or several events.
    moved: Vec<Moved<'a>>,
}

#[derive(Serialize)]
struct Moved<'a> {
    id: &'a str,
    from: &'a str,
    to: &'a str,
    /// Moves it back. Run them in this order.
    command: Option<&'a String>,
    /// Why there is no command.
    obstacle: Option<&'a String>,
}

#[derive(Serialize)]
struct Step<'a> {
    event: String,
    outcome: &'a str,
    actions: Vec<Action<'a>>,
    details: &'a [String],
}

#[derive(Serialize)]
struct Action<'a> {
    action: &'a str,
    id: &'a str,
    from: Option<&'a str>,
    to: Option<&'a str>,
    reason: &'a str,
}

/// In bytes.
#[derive(Serialize)]
pub(super) struct Memory {
    used: u64,
    total: u64,
}

impl From<&sim::NodeMemory> for Memory {
    fn from(node: &sim::NodeMemory) -> Self {
        Self { used: node.used, total: node.total }
    }
}

#[derive(Serialize)]
struct Node<'a> {
    status: &'a str,
    zone: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    guest: Option<&'a str>,
}

#[derive(Serialize)]
struct Unit<'a> {
    state: &'a str,
    node: Option<&'a str>,
    nominated: Option<&'a str>,
    workload: Option<&'a str>,
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Workload<'a> {
    desired: u32,
    running: u32,
    pending: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Placement<'a> {
    clusters: &'a [String],
    satisfied: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

pub fn simulate(run: &Run, notes: &Notes) -> String {
    let mut body = Body { steps: run.stages.iter().map(step).collect(), ..Body::default() };
    body.moved.extend(run.moved.iter().map(|it| {
        let (command, obstacle) = (it.way_back.as_ref().ok(), it.way_back.as_ref().err());
        Moved { id: &it.id, from: &it.from, to: &it.to, command, obstacle }
    }));
    for snapshot in run.end_state() {
        body.nodes.extend(snapshot.nodes.iter().map(node));
        let memory = snapshot.memory.iter();
        body.memory.extend(memory.map(|it| (&it.node[..], it.into())));
        body.units.extend(snapshot.units.iter().map(unit));
        body.workloads.extend(snapshot.workloads.iter().map(workload));
        body.placements.extend(snapshot.placements.iter().map(placement));
    }
    document(body, notes)
}

fn step(stage: &Stage) -> Step<'_> {
    Step {
        event: stage.title(),
        outcome: stage.step.outcome.name(),
        actions: stage.step.actions.iter().map(action).collect(),
        details: &stage.step.details,
    }
}

fn action(action: &sim::Action) -> Action<'_> {
    Action {
        action: action.verb,
        id: &action.id,
        from: action.from.as_deref(),
        to: action.to.as_deref(),
        reason: &action.reason,
    }
}

fn node(node: &sim::NodeState) -> (&str, Node<'_>) {
    let (host, guest) = node.guest.as_ref().map(|it| (&it.host[..], &it.id[..])).unzip();
    (&node.name, Node { status: node.status.name(), zone: node.zone.as_deref(), host, guest })
}

fn unit(unit: &sim::UnitState) -> (&str, Unit<'_>) {
    let shape = Unit {
        state: unit.state,
        node: unit.node.as_deref(),
        nominated: unit.nominated.as_deref(),
        workload: unit.workload.as_deref(),
        reason: unit.reason.as_deref(),
    };
    (&unit.id, shape)
}

fn workload(workload: &sim::WorkloadState) -> (&str, Workload<'_>) {
    let sim::WorkloadState { id, desired, running, pending, reason } = workload;
    let (desired, running, pending) = (*desired, *running, *pending);
    (id, Workload { desired, running, pending, reason: reason.as_deref() })
}

fn placement(placement: &sim::PlacementState) -> (&str, Placement<'_>) {
    let sim::PlacementState { id, clusters, satisfied, reason } = placement;
    (id, Placement { clusters, satisfied: *satisfied, reason: reason.as_deref() })
}
