//! Which guests run at each moment of a scenario.

use fixedbitset::FixedBitSet;

use super::services::Subject;
use crate::proxmox::ids::ResourceId;
use crate::proxmox::manager::Manager;
use crate::proxmox::simulation::{Moment, ProxmoxSimulation};
use crate::sim::{Chooser, Event, LookupError};
use crate::verify::{Role, ServiceResult};

/// A state that counts as an end: the last, and each that an upgrade passes through, since an
/// upgrade is judged while each node is still out.
struct End {
    manager: Manager,
    running: FixedBitSet,
}

/// Guests are numbered as at the start.
pub struct Timeline<'a> {
    pub start: &'a Manager,
    is_empty: bool,
    before: FixedBitSet,
    /// At each instant at which nodes went down.
    at_failure: Vec<FixedBitSet>,
    /// At every other step.
    passing: Vec<FixedBitSet>,
    ends: Vec<End>,
    /// They keep a drain from finishing, or never stop moving.
    pub blocking: FixedBitSet,
}

impl<'a> Timeline<'a> {
    pub fn play(
        settled: &'a ProxmoxSimulation,
        events: &[Event],
        chooser: &mut dyn Chooser,
    ) -> Result<Self, LookupError> {
        let (start, mut simulation) = (settled.manager(), settled.clone());
        let before = select(start, start, start.health().running());
        let (mut at_failure, mut passing, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        let mut running = before.clone();
        simulation.forget_blocked();
        for event in events {
            for Moment { manager, lost_with_nodes, restarted } in
                simulation.moments(event, chooser)?
            {
                let without = |down: Vec<ResourceId>| {
                    let mut left = running.clone();
                    left.difference_with(&select(start, &manager, down.into_iter()));
                    left
                };
                at_failure.extend(lost_with_nodes.map(without));
                passing.push(without(restarted));
                running = select(start, &manager, manager.health().running());
                passing.push(running.clone());
                if matches!(event, Event::Upgrade { .. }) {
                    ends.push(End { manager, running: running.clone() });
                }
            }
        }
        let end = simulation.manager().clone();
        let blocking = select(start, &end, simulation.blocking());
        ends.push(End { manager: end, running });
        Ok(Self { start, is_empty: events.is_empty(), before, at_failure, passing, ends, blocking })
    }

    /// Whether nothing happened.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    pub fn end(&self) -> &Manager {
        self.ends.last().map_or(self.start, |end| &end.manager)
    }

    /// The HA resources that should run and are down at an end. After any event, those that ran.
    pub fn lost(&self) -> impl Iterator<Item = ResourceId> {
        let wanted = self.start.resources_where(|it| it.should_run());
        wanted.filter(|&it| {
            (self.is_empty() || self.before[it.index()]) && self.down_in(it).is_some()
        })
    }

    /// The first end at which the guest is down, with its number there.
    pub fn down_in(&self, resource: ResourceId) -> Option<(&Manager, ResourceId)> {
        let end = self.ends.iter().find(|end| !end.running[resource.index()])?;
        Some((&end.manager, renumber(self.start, &end.manager, resource)?))
    }

    /// The guests that block, or that at some moment stop or start to run.
    pub fn affected(&self) -> FixedBitSet {
        let ends = self.ends.iter().map(|end| &end.running);
        let mut affected = self.blocking.clone();
        for running in self.at_failure.iter().chain(&self.passing).chain(ends) {
            affected.union_with(&(running ^ &self.before));
        }
        affected
    }

    pub fn count(&self, service: ServiceResult<Subject>) -> ServiceResult<Subject> {
        let members = service.id.members();
        let count =
            |running: &FixedBitSet| members.iter().filter(|it| running[it.index()]).count() as u32;
        let before = count(&self.before);
        let at_failure = self.at_failure.iter().map(count).fold(before, u32::min);
        let worst = self.passing.iter().map(count).fold(at_failure, u32::min);
        let end = self.ends.iter().map(|end| count(&end.running)).min().unwrap_or(before);
        let blocks =
            service.role == Role::Service && members.iter().any(|it| self.blocking[it.index()]);
        ServiceResult { before, at_failure, worst, end, blocks, ..service }
    }
}

/// `apply` and `delete` number the guests anew.
pub fn renumber(from: &Manager, to: &Manager, resource: ResourceId) -> Option<ResourceId> {
    match std::sync::Arc::ptr_eq(from.cluster(), to.cluster()) {
        true => Some(resource),
        false => to.cluster().find_resource(from.cluster().resource_name(resource)),
    }
}

/// Guests of `manager` as a set in the numbering of `start`.
fn select(
    start: &Manager,
    manager: &Manager,
    guests: impl Iterator<Item = ResourceId>,
) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(start.cluster().resources.len());
    set.extend(guests.filter_map(|it| renumber(manager, start, it)).map(ResourceId::index));
    set
}
