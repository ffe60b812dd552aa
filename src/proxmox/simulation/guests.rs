//! What an event does to single guests, for what runs inside them.

use rustc_hash::FxHashSet;

use super::ProxmoxSimulation;
use crate::proxmox::manager::{Health, Outage};
use crate::sim::{Chooser, Event, LookupError, Step, UnitState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Power {
    /// It goes down, and HA starts it again at once.
    Restarts,
    Stops,
    Starts,
}

/// For each moment of an event, the guests that it changes, by their positions in a list.
type Moments = Vec<Vec<(usize, Power)>>;

fn runs(health: &Health, id: &str) -> bool {
    health.manager().cluster().find_resource(id).is_some_and(|it| health.outage(it).is_none())
}

impl ProxmoxSimulation<'_> {
    /// Runs an event, and tells what it does to these guests. A live migration does nothing.
    pub fn follow(
        &mut self,
        event: &Event,
        guests: &[&str],
        chooser: &mut dyn Chooser,
    ) -> Result<(Step, Moments), LookupError> {
        let health = self.manager.health();
        let mut running: Vec<_> = guests.iter().map(|id| runs(&health, id)).collect();
        let (step, moments) = self.record(event, chooser)?;
        let moments = moments.iter().map(|moment| {
            let (health, cluster) = (moment.manager.health(), moment.manager.cluster());
            let stopped = moment.lost_with_nodes.iter().flatten().chain(&moment.restarted);
            let stopped: FxHashSet<_> = stopped.map(|&it| cluster.resource_name(it)).collect();
            let changes = guests.iter().enumerate().filter_map(|(at, id)| {
                let runs = runs(&health, id);
                match (std::mem::replace(&mut running[at], runs), runs) {
                    (true, true) => stopped.contains(id).then_some((at, Power::Restarts)),
                    (true, false) => Some((at, Power::Stops)),
                    (false, true) => Some((at, Power::Starts)),
                    (false, false) => None,
                }
            });
            changes.collect()
        });
        Ok((step, moments.collect()))
    }

    pub fn host_of(&self, id: &str) -> Option<&str> {
        let cluster = self.manager.cluster();
        Some(cluster.node_name(self.manager.service(cluster.find_resource(id)?).node?))
    }

    /// For each of these guests that does not run, a clause on why, which does not name it.
    pub fn why_down(&self, guests: &[&str]) -> Vec<Option<&'static str>> {
        let health = self.manager.health();
        let why = |id: &&str| {
            let guest = self.manager.cluster().find_resource(id)?;
            Some(match health.outage(guest)? {
                Outage::NoQuorum => "Proxmox has no quorum",
                Outage::NoNode => "the HA rules leave no other host",
                Outage::FailedStart(_) => "the other hosts lack a disk or device",
                Outage::NoCeph => "Ceph has no majority of its monitors",
                Outage::NoMemory(_) => "the new host has too little memory",
                Outage::Disarmed => "HA is disarmed",
                Outage::Off if !self.manager.service(guest).is_managed() => {
                    "guests outside HA are not restarted"
                }
                Outage::Frozen | Outage::Off => "HA starts nothing",
            })
        };
        guests.iter().map(why).collect()
    }

    /// Those of these guests that a snapshot leaves out, since they are no HA resources.
    pub fn outside_ha(&self, guests: &[&str]) -> Vec<UnitState> {
        let health = self.manager.health();
        let is_outside = |id: &&&str| {
            let guest = self.manager.cluster().find_resource(id);
            guest.is_some_and(|it| self.manager.service(it).request.is_none())
        };
        let unit = |id: &&str| UnitState {
            id: id.to_string(),
            state: if runs(&health, id) { "running" } else { "down" },
            node: self.host_of(id).map(String::from),
            unplaced: false,
            workload: None,
            nominated: None,
            reason: None,
        };
        guests.iter().filter(is_outside).map(unit).collect()
    }
}
