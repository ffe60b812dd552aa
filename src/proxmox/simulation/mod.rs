//! Plays events on the manager, and tells what it did.

mod changes;
mod snapshot;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cluster::Cluster;
use super::declared::{Declared, Request};
use super::describe::{self, Obstacles};
use super::ids::{NodeId, ResourceId};
use super::manager::{Cause, Manager, Move, Refusal, State, Verb};
use super::{assumptions, lookup};
use crate::finding::Notes;
use crate::platform::PlatformKind;
use crate::sim::{Action, Chooser, Event, LookupError, Outcome, Simulation, Snapshot, Step};
use crate::source::InputError;

/// How many resources that block a drain get a sentence of their own.
const MOST_EXPLAINED: usize = 10;

pub struct ProxmoxSimulation<'a> {
    manager: Manager,
    changes: &'a BTreeMap<String, Declared>,
    notes: Notes,
    /// The nodes whose drain was blocked.
    blocked: Vec<NodeId>,
    keeps_moving: bool,
}

/// An event with its names looked up.
enum Command<'a> {
    SetUp(Vec<NodeId>, bool),
    SetMaintenance(Vec<NodeId>, bool),
    Migrate(ResourceId, NodeId),
    Request(ResourceId, Request),
    Delete(ResourceId),
    Apply(&'a Declared),
}

/// `Err` holds why Proxmox would refuse.
type Attempt = Result<Step, String>;

impl<'a> ProxmoxSimulation<'a> {
    pub fn new(cluster: &Arc<Cluster>, changes: &'a BTreeMap<String, Declared>) -> Self {
        let mut notes = Notes::default();
        assumptions::of_simulation(cluster, &mut notes);
        let manager = Manager::new(cluster.clone());
        Self { manager, changes, notes, blocked: Vec::new(), keeps_moving: false }
    }

    fn command(&self, event: &Event) -> Result<Command<'a>, LookupError> {
        let cluster = self.manager.cluster();
        let resource = |id| lookup::resource(cluster, id);
        Ok(match event {
            Event::Fail(nodes) => Command::SetUp(lookup::nodes(cluster, nodes)?, false),
            Event::Recover(nodes) => Command::SetUp(lookup::nodes(cluster, nodes)?, true),
            Event::Drain(nodes) => Command::SetMaintenance(lookup::nodes(cluster, nodes)?, true),
            Event::Undrain(nodes) => Command::SetMaintenance(lookup::nodes(cluster, nodes)?, false),
            Event::Migrate { id, node } => {
                Command::Migrate(resource(id)?, lookup::node(cluster, node)?)
            }
            Event::Start(id) => Command::Request(resource(id)?, Request::Started),
            Event::Stop(id) => Command::Request(resource(id)?, Request::Stopped),
            Event::Delete(id) => Command::Delete(resource(id)?),
            Event::Apply(name) => {
                let change = self.changes.get(name).filter(|change| change.has_ha_entries());
                let nothing = || InputError::new("the file holds no Proxmox rules or resources");
                Command::Apply(change.ok_or_else(|| LookupError::Unknown(nothing()))?)
            }
            _ => {
                return Err(LookupError::unsupported(event, PlatformKind::Proxmox));
            }
        })
    }

    fn run(&mut self, command: Command) -> Attempt {
        if let Command::Migrate(resource, _)
        | Command::Request(resource, _)
        | Command::Delete(resource) = command
            && self.manager.service(resource).request.is_none()
        {
            return Err(format!(
                "{} is no HA resource",
                self.manager.cluster().resource_name(resource)
            ));
        }
        match command {
            Command::SetUp(nodes, up) => Ok(self.set_up(&nodes, up)),
            _ if !self.manager.has_quorum() => {
                Err(format!("there is {}", describe::lost_quorum(&self.manager)))
            }
            Command::SetMaintenance(nodes, maintenance) => {
                if maintenance {
                    self.refuse_if_down(&nodes)?;
                }
                Ok(self.set_maintenance(&nodes, maintenance))
            }
            Command::Migrate(resource, target) => self.migrate(resource, target),
            Command::Request(resource, request) => {
                self.refuse_in_error(resource)?;
                self.manager.request(resource, request);
                Ok(self.settle_after(None))
            }
            Command::Delete(resource) => Ok(self.delete(resource)),
            Command::Apply(change) => self.apply_change(change),
        }
    }

    /// `asked` is the resource that a migrate command named.
    fn settle_after(&mut self, asked: Option<ResourceId>) -> Step {
        let settling = self.manager.settle();
        let cluster = self.manager.cluster();
        let actions = settling.moves.iter().map(|step| action(cluster, step, asked)).collect();
        let mut step = Step { actions, ..Step::default() };
        if !self.manager.has_quorum() {
            assumptions::of_quorum(cluster, &mut self.notes);
            step.details.push(format!(
                "There is {}. Nothing is recovered, and every node with an active resource resets \
                 itself after 60 seconds.",
                describe::lost_quorum(&self.manager)
            ));
        } else if self.manager.lost().next().is_some() {
            step.details
                .push(format!("Left down: {}.", cluster.resource_names(self.manager.lost())));
        }
        self.keeps_moving = settling.endless;
        if settling.endless {
            let moving =
                self.manager.resources_where(|it| matches!(it.state, State::Migrate { .. }));
            let moving = cluster.resource_names(moving);
            step.outcome = Outcome::Stuck;
            step.details
                .push(format!("The manager never settles: the rules keep moving {moving}."));
        }
        step
    }

    fn set_up(&mut self, nodes: &[NodeId], up: bool) -> Step {
        let had_quorum = self.manager.has_quorum();
        nodes.iter().for_each(|&node| self.manager.set_up(node, up));
        let mut step = self.settle_after(None);
        if !had_quorum && self.manager.has_quorum() {
            step.details.insert(0, "Quorum is back, and the resources start again.".to_owned());
        }
        step
    }

    fn set_maintenance(&mut self, nodes: &[NodeId], maintenance: bool) -> Step {
        nodes.iter().for_each(|&node| self.manager.set_maintenance(node, maintenance));
        let mut step = self.settle_after(None);
        let (cluster, selector) = (self.manager.cluster(), self.manager.selector());
        let drained = nodes.iter().filter(|_| maintenance);
        let staying =
            drained.flat_map(|&node| self.manager.running_on(node).map(move |it| (it, node)));
        let mut staying = staying.peekable();
        if staying.peek().is_some() {
            step.outcome = step.outcome.max(Outcome::Blocked);
            self.blocked.extend(nodes);
        }
        for (resource, node) in staying.by_ref().take(MOST_EXPLAINED) {
            let obstacles = Obstacles::new(&selector, resource).describe(cluster);
            let (resource, node) = (cluster.resource_name(resource), cluster.node_name(node));
            step.details.push(format!("{resource} keeps running on {node}: {obstacles}."));
        }
        let others = cluster.resource_names(staying.map(|(resource, _)| resource));
        step.details.extend((!others.is_empty()).then(|| format!("Also staying: {others}.")));
        step
    }

    fn refuse_if_down(&self, nodes: &[NodeId]) -> Result<(), String> {
        let is_down = |node| !self.manager.node(node).up && !self.manager.node(node).maintenance;
        match nodes.iter().copied().find(|&node| is_down(node)) {
            Some(node) => Err(format!("{} is down", self.manager.cluster().node_name(node))),
            None => Ok(()),
        }
    }

    fn refuse_in_error(&self, resource: ResourceId) -> Result<(), String> {
        if self.manager.service(resource).state != State::Error {
            return Ok(());
        }
        let name = self.manager.cluster().resource_name(resource);
        Err(format!("{name} is in the error state, and must be disabled first"))
    }

    fn migrate(&mut self, resource: ResourceId, target: NodeId) -> Attempt {
        self.refuse_in_error(resource)?;
        let cluster = self.manager.cluster().clone();
        let (name, node) = (cluster.resource_name(resource), cluster.node_name(target));
        self.manager.migrate(resource, target).map_err(|refusal| match refusal {
            Refusal::NotManaged => format!("HA ignores {name}"),
            Refusal::NotOnline if self.manager.node(target).up => {
                format!("{node} is in maintenance")
            }
            Refusal::NotOnline => format!("{node} is down"),
            Refusal::NegativePartner { rule, partner } => {
                let (rule, partner) =
                    (cluster.rules.enabled.name(rule), cluster.resource_name(partner));
                format!("{rule} keeps {name} from {partner}, which is on {node}")
            }
        })?;
        let mut step = self.settle_after(Some(resource));
        if self.manager.service(resource).node != Some(target) {
            step.details
                .push(format!("Proxmox accepts the command, but {name} does not end on {node}."));
        }
        Ok(step)
    }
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
        Verb::Migrate if id.starts_with("ct:") => "relocate",
        Verb::Migrate => "migrate",
    };
    let leader = asked.filter(|&it| it != step.resource && step.cause == Cause::Requested);
    let reason = match leader {
        Some(leader) => format!("it is kept with {}", cluster.resource_name(leader)),
        None => describe::reason(cluster, step),
    };
    let from = step.from.filter(|_| step.verb != Verb::Start || step.from != step.to);
    Action { verb, id, workload: None, from: name(from), to: name(step.to), reason }
}

impl Simulation for ProxmoxSimulation<'_> {
    fn settle(&mut self, _: &mut dyn Chooser) -> Step {
        self.settle_after(None)
    }

    fn apply(&mut self, event: &Event, _: &mut dyn Chooser) -> Result<Step, LookupError> {
        let command = self.command(event)?;
        Ok(self.run(command).unwrap_or_else(|why| Step {
            outcome: Outcome::Refused,
            actions: Vec::new(),
            details: vec![format!("Proxmox refuses: {why}.")],
        }))
    }

    fn snapshot(&self) -> Snapshot {
        snapshot::of(&self.manager)
    }

    fn is_held_up(&self) -> bool {
        let manager = &self.manager;
        let is_blocked = |&node: &NodeId| {
            manager.node(node).maintenance && manager.running_on(node).next().is_some()
        };
        self.keeps_moving || self.blocked.iter().any(is_blocked)
    }

    fn notes(&self, notes: &mut Notes) {
        notes.extend(&self.notes);
    }
}
