//! The Proxmox cluster under the Nodes, which turns its own events into one for Kubernetes.

use itertools::Itertools;

use super::guests::Guests;
use crate::proxmox::{Power, ProxmoxWorld};
use crate::sim::{Chooser, Event, LookupError, MachineChange, NodeSelection, Step};
use crate::words;

#[derive(Clone)]
pub struct Hosts<'a> {
    pub proxmox: ProxmoxWorld<'a>,
    pub guests: &'a Guests,
}

/// Those that a scenario of `verify` or `impact` happens to.
pub fn named_nodes(event: &Event) -> Option<&NodeSelection> {
    match event {
        Event::Fail(nodes) | Event::Drain(nodes) | Event::Upgrade { nodes, .. } => Some(nodes),
        _ => None,
    }
}

impl Hosts<'_> {
    /// Whether the event is such a scenario, and names Proxmox nodes.
    pub fn are_named_by(&self, event: &Event) -> bool {
        named_nodes(event).is_some_and(|nodes| self.proxmox.has_nodes(nodes))
    }

    /// Runs an event on Proxmox, and gives the moments at which it does anything to the Nodes.
    pub fn apply(
        &mut self,
        event: &Event,
        chooser: &mut dyn Chooser,
    ) -> Result<(Step, Vec<MachineChange>), LookupError> {
        let (step, moments) = self.proxmox.simulation.follow(event, &self.guests.ids(), chooser)?;
        let changes = moments.iter().filter(|moment| !moment.is_empty()).map(|moment| {
            let nodes = |wanted| {
                let changed = moment.iter().filter(|(_, power)| *power == wanted);
                let nodes = changed.filter_map(|&(at, _)| self.guests.by_node.get_index(at));
                nodes.map(|(name, _)| name.to_string()).collect()
            };
            MachineChange {
                restarted: nodes(Power::Restarts),
                failed: nodes(Power::Stops),
                recovered: nodes(Power::Starts),
            }
        });
        Ok((step, changes.collect()))
    }

    /// `None` for a Node that is no guest.
    pub fn host_of(&self, node: &str) -> Option<&str> {
        self.proxmox.simulation.host_of(&self.guests.by_node.get(node)?.id)
    }

    /// A clause on those of these Nodes that are down with their guests. `None` if none is.
    pub fn why_down(&self, nodes: &[&str]) -> Option<String> {
        let guests =
            nodes.iter().filter_map(|&node| Some((node, &self.guests.by_node.get(node)?.id[..])));
        let (nodes, guests): (Vec<_>, Vec<_>) = guests.unzip();
        let reasons = self.proxmox.simulation.why_down(&guests);
        let down = reasons.into_iter().zip(nodes).filter_map(|(why, node)| Some((why?, node)));
        let clauses = down.into_group_map().into_iter().sorted().map(|(why, nodes)| {
            let stay = if nodes.len() == 1 { "stays" } else { "stay" };
            format!("{} {stay} down because {why}", words::list(nodes))
        });
        Some(clauses.format(", ").to_string()).filter(|text| !text.is_empty())
    }
}
