//! What a settling did, as a step of the output.

use itertools::Itertools;

use super::{Moment, ProxmoxSimulation};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::commands::Phase;
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::{Cause, Manager, Move, Outage, Settling, State, Verb};
use crate::proxmox::{assumptions, describe};
use crate::sim::{Action, Outcome, Step};

/// How many resources that block a drain get a sentence of their own.
const MOST_EXPLAINED: usize = 10;

impl ProxmoxSimulation<'_> {
    /// `asked` is the resource that a migrate command named.
    pub(super) fn settle_after(&mut self, asked: Option<ResourceId>) -> Step {
        let settling = self.manager.settle();
        let mut step = Step::default();
        self.history.iter_mut().for_each(|it| it.push(Moment::new(&self.manager, None, &settling)));
        add_moves(&mut step, &self.manager, &settling, asked);
        self.conclude(&mut step);
        step
    }

    /// Adds what is wrong once the event is over.
    pub(super) fn conclude(&mut self, step: &mut Step) {
        let (manager, cluster) = (&self.manager, self.manager.cluster());
        self.keeps_moving = step.outcome == Outcome::Stuck;
        if self.is_only_judged {
            return;
        }
        if !manager.has_quorum() {
            assumptions::for_quorum(cluster, &mut self.notes);
        }
        if !manager.has_quorum() && manager.disarmed().is_none() {
            return step.details.push(format!(
                "There is {}. Nothing is recovered, and every node with an active resource resets \
                 itself after 60 seconds.",
                describe::lost_quorum(manager)
            ));
        }
        step.details
            .extend(memory_shortages(manager).map(|it| format!("Too little memory: {it}.")));
        let lost = cluster.resource_names(manager.lost());
        step.details.extend((!lost.is_empty()).then(|| format!("Left down: {lost}.")));
    }

    pub(super) fn explain_blocked(&mut self, step: &mut Step, nodes: &[NodeId]) {
        if nodes.is_empty() {
            return;
        }
        step.outcome = step.outcome.max(Outcome::Blocked);
        self.blocked.extend(nodes);
        let (cluster, selector) = (self.manager.cluster(), self.manager.selector());
        let mut staying =
            nodes.iter().flat_map(|&node| self.manager.running_on(node).map(move |it| (it, node)));
        for (resource, node) in staying.by_ref().take(MOST_EXPLAINED) {
            let why = describe::staying(&selector, resource);
            let (resource, node) = (cluster.titled(resource), cluster.node_name(node));
            step.details.push(format!("{resource} keeps running on {node}: {why}."));
        }
        let others = cluster.resource_names(staying.map(|(resource, _)| resource));
        step.details.extend((!others.is_empty()).then(|| format!("Also staying: {others}.")));
    }
}

pub fn add_moves(
    step: &mut Step,
    manager: &Manager,
    settling: &Settling,
    asked: Option<ResourceId>,
) {
    let cluster = manager.cluster();
    step.actions.extend(settling.moves.iter().map(|it| action(cluster, it, asked)));
    if settling.endless {
        let moving = manager.resources_where(|it| matches!(it.state, State::Migrate { .. }));
        let moving = cluster.resource_names(moving);
        step.outcome = Outcome::Stuck;
        step.details.push(format!("The manager never comes to rest: it keeps moving {moving}."));
    }
}

/// A clause for each node that has too little memory for the guests that came to it.
pub fn memory_shortages(manager: &Manager) -> impl Iterator<Item = String> {
    let health = manager.health();
    let overfull = health.lost().filter_map(|(_, outage)| match outage {
        Outage::NoMemory(node) => Some(node),
        _ => None,
    });
    overfull.sorted().dedup().map(move |node| describe::overfull(&health, node))
}

/// Who is down in the middle of a reboot or an upgrade.
pub fn while_away(manager: &Manager, phase: Phase, nodes: &[NodeId]) -> Vec<String> {
    let cluster = manager.cluster();
    let names = cluster.node_names(nodes.iter().copied());
    let are = if nodes.len() == 1 { "is" } else { "are" };
    let mut details = Vec::new();
    match phase {
        Phase::Drained => details.extend(
            memory_shortages(manager)
                .map(|it| format!("While {names} {are} in maintenance, {it}.")),
        ),
        Phase::Frozen | Phase::Down => {
            let (health, selector) = (manager.health(), manager.selector());
            let lost = health.lost().filter(|(_, outage)| match outage {
                Outage::Frozen => false,
                Outage::NoMemory(_) => !manager.node(nodes[0]).maintenance,
                _ => true,
            });
            let why =
                lost.map(|(it, outage)| (describe::outage(&selector, &health, it, outage), it));
            for (why, lost) in why.into_group_map().into_iter().sorted() {
                let lost = cluster.resource_names(lost);
                details.push(format!("Down while {names} {are} off: {lost}. Cause: {why}."));
            }
        }
        Phase::Back | Phase::Undrained => {}
    }
    details
}

/// The surprise of the default shutdown policy.
pub fn frozen(manager: &Manager, nodes: &[NodeId]) -> Option<String> {
    let is_there = |node: Option<NodeId>| node.is_some_and(|node| nodes.contains(&node));
    let frozen = manager
        .resources_where(|it| it.should_run() && it.state == State::Freeze && is_there(it.node));
    let frozen = manager.cluster().resource_names(frozen);
    (!frozen.is_empty()).then(|| {
        format!(
            "HA moves nothing. Down until the node is back: {frozen}. To move guests first, drain \
             the node, or set `ha: shutdown_policy=migrate` in datacenter.cfg."
        )
    })
}

fn action(cluster: &Cluster, step: &Move, asked: Option<ResourceId>) -> Action {
    let name = |node: Option<NodeId>| node.map(|node| cluster.node_name(node).to_owned());
    let id = cluster.resource_name(step.resource).to_owned();
    let verb = match step.verb {
        Verb::Place => "place",
        Verb::Start => "start",
        Verb::Stop => "stop",
        Verb::Recover => "recover",
        // A container cannot move while it runs.
        Verb::Migrate if !cluster.is_container(step.resource) => "migrate",
        Verb::Migrate | Verb::Relocate => "relocate",
        Verb::FailStart => "fail",
        Verb::FailMigration => "stay",
    };
    let leader = asked.filter(|&it| it != step.resource && step.cause == Cause::Requested);
    let reason = match leader {
        Some(leader) => format!("it is kept with {}", cluster.resource_name(leader)),
        None => describe::reason(cluster, step),
    };
    let from = step.from.filter(|_| step.verb != Verb::Start || step.from != step.to);
    let to = step.to.filter(|_| step.verb != Verb::FailMigration);
    Action { verb, id, workload: None, from: name(from), to: name(to), reason }
}
