//! Runs events on the manager, and tells what it did.

mod changes;
mod guests;
mod history;
mod moved;
mod nodes;
mod resources;
mod snapshot;
mod steps;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::guests::Power;
pub use self::history::Moment;
use super::cluster::Cluster;
use super::declared::{Declared, Request};
use super::ids::NodeId;
use super::manager::Manager;
use super::{assumptions, describe, lookup};
use crate::finding::Notes;
use crate::platform::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, Moved, Outcome, Simulation, Snapshot, Step};
use crate::source::InputError;

#[derive(Clone)]
pub struct ProxmoxSimulation<'a> {
    manager: Manager,
    changes: &'a BTreeMap<String, Declared>,
    notes: Notes,
    /// The nodes whose drain was blocked.
    blocked: Vec<NodeId>,
    /// The nodes whose drain was refused, since HA was disarmed.
    undrainable: Vec<NodeId>,
    keeps_moving: bool,
    /// An upgrade or reboot passed through a state in which a node had too little memory.
    ran_out_of_memory: bool,
    /// The settled input.
    start: Option<Arc<Manager>>,
    /// Kept only while an event is being recorded.
    history: Option<Vec<Moment>>,
    /// Nobody will read the event's step, so it need not be worded.
    is_only_judged: bool,
}

/// `Err` holds why Proxmox would refuse.
type Attempt = Result<Step, String>;

impl<'a> ProxmoxSimulation<'a> {
    pub fn new(cluster: &Arc<Cluster>, changes: &'a BTreeMap<String, Declared>) -> Self {
        Self {
            manager: Manager::new(cluster.clone()),
            changes,
            notes: Notes::default(),
            blocked: Vec::new(),
            undrainable: Vec::new(),
            keeps_moving: false,
            ran_out_of_memory: false,
            start: None,
            history: None,
            is_only_judged: false,
        }
    }

    pub fn manager(&self) -> &Manager {
        &self.manager
    }

    fn attempt(
        &mut self,
        event: &Event,
        chooser: &mut dyn Chooser,
    ) -> Result<Attempt, LookupError> {
        let cluster = &self.manager.cluster().clone();
        let resource = |id| lookup::resource(cluster, id);
        let nodes = |selection| lookup::nodes(cluster, selection);
        Ok(match event {
            Event::Fail(voters) => Ok(self.set_up(lookup::voters(cluster, voters)?, false)),
            Event::Recover(voters) => Ok(self.set_up(lookup::voters(cluster, voters)?, true)),
            Event::Drain(selection) => self.drain(&nodes(selection)?),
            Event::Undrain(selection) => self.undrain(&nodes(selection)?),
            Event::Reboot(selection) => self.power_off(&nodes(selection)?, true),
            Event::Shutdown(selection) => self.power_off(&nodes(selection)?, false),
            Event::Upgrade { nodes: selection, surge: 0 } => {
                self.upgrade(nodes(selection)?, chooser)
            }
            Event::Upgrade { .. } => {
                let error = InputError::new("a Proxmox upgrade adds no nodes");
                return Err(LookupError::Unsupported(error.help("leave out `surge`")));
            }
            Event::Disarm(mode) => self.disarm(*mode),
            Event::Arm => self.arm(),
            Event::Migrate { id, node } => {
                self.migrate(resource(id)?, lookup::node(cluster, node)?)
            }
            Event::Start(id) => self.request(resource(id)?, Request::Started),
            Event::Stop(id) => self.request(resource(id)?, Request::Stopped),
            Event::Delete(id) if cluster.declared.rules.contains_key(id) => self.delete_rule(id),
            Event::Delete(id) => self.delete_resource(lookup::resource_to_delete(cluster, id)?),
            Event::Apply(name) => {
                let change = self.changes.get(name).filter(|change| change.has_ha_entries());
                let nothing = || InputError::new("the file holds no Proxmox rules or resources");
                self.apply_change(change.ok_or_else(|| LookupError::Unknown(nothing()))?)
            }
            Event::Scale { .. } | Event::Rollout(_) | Event::Machines(_) => {
                return Err(LookupError::unsupported(event, PlatformKind::Proxmox));
            }
        })
    }

    fn require_quorum(&self) -> Result<(), String> {
        if self.manager.has_quorum() {
            return Ok(());
        }
        Err(format!("there is {}", describe::lost_quorum(&self.manager)))
    }

    fn require_active(&self) -> Result<(), String> {
        self.require_quorum()?;
        self.manager.disarmed().map_or(Ok(()), |_| Err("HA is disarmed".to_owned()))
    }
}

fn refuse(step: &mut Step, why: &str) {
    step.outcome = step.outcome.max(Outcome::Refused);
    step.details.insert(0, format!("Proxmox refuses: {why}."));
}

impl Simulation for ProxmoxSimulation<'_> {
    fn settle(&mut self, _: &mut dyn Chooser) -> Step {
        let step = self.settle_after(None);
        self.start = Some(Arc::new(self.manager.clone()));
        step
    }

    fn apply(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<Step, LookupError> {
        Ok(self.attempt(event, chooser)?.unwrap_or_else(|why| {
            let mut step = Step::default();
            refuse(&mut step, &why);
            step
        }))
    }

    fn snapshot(&self) -> Snapshot {
        snapshot::snapshot(&self.manager)
    }

    fn moved(&self) -> Vec<Moved> {
        self.start.as_ref().map_or(Vec::new(), |start| self.moved_since(start))
    }

    fn is_held_up(&self) -> bool {
        let is_blocked = self.blocked.iter().any(|&node| self.manager.is_blocked(node));
        self.keeps_moving || self.ran_out_of_memory || is_blocked
    }

    fn notes(&self, notes: &mut Notes) {
        let input = self.start.as_deref().unwrap_or(&self.manager);
        assumptions::for_simulation(input.cluster(), notes);
        notes.extend(&self.notes);
    }
}
