//! Guests and pods in one run.

use itertools::Itertools;

use super::hosts::Hosts;
use crate::finding::Notes;
use crate::sim::{
    Chooser, Event, Guest, LookupError, MachineChange, Moved, NodeState, Simulation, Snapshot,
    Step, ambiguous,
};
use crate::words;

pub struct BothLayers<'a> {
    pub hosts: Hosts<'a>,
    pub kube: Box<dyn Simulation + 'a>,
}

impl Simulation for BothLayers<'_> {
    /// The dump shows the Nodes as they are, so nothing that Proxmox does here reaches them.
    fn settle(&mut self, chooser: &mut dyn Chooser) -> Step {
        Step::join([self.hosts.proxmox.simulation.settle(chooser), self.kube.settle(chooser)])
    }

    fn apply(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<Step, LookupError> {
        let below = LookupError::split_invalid(self.hosts.apply(event, chooser))?;
        let above = LookupError::split_invalid(self.kube.apply(event, chooser))?;
        let (mut step, changes) = match (below, &above, event.id()) {
            (Ok(_), Ok(_), Some(id)) => return Err(ambiguous(id).into()),
            (Ok(below), ..) => below,
            (Err(error @ LookupError::Unknown(_)), Err(_), _) => return Err(error),
            (Err(_), ..) => return above,
        };
        step.details.extend(changes.iter().flat_map(sentences));
        let machines =
            (!changes.is_empty()).then(|| self.kube.apply(&Event::Machines(changes), chooser));
        Ok(Step::join([step].into_iter().chain(above.ok()).chain(machines.transpose()?)))
    }

    fn snapshot(&self) -> Snapshot {
        let guest = |node: &str| {
            let id = self.hosts.guests.by_node.get(node)?.id.clone();
            Some(Guest { id, host: self.hosts.host_of(node)?.to_owned() })
        };
        let snapshot = self.kube.snapshot();
        let nodes =
            snapshot.nodes.iter().map(|it| NodeState { guest: guest(&it.name), ..it.clone() });
        Snapshot { nodes: nodes.collect(), ..snapshot }
    }

    fn snapshots(&self) -> Vec<Snapshot> {
        let proxmox = &self.hosts.proxmox.simulation;
        let mut below = proxmox.snapshot();
        let units = below.units.iter().cloned().chain(proxmox.outside_ha(&self.hosts.guests.ids()));
        below.units = units.sorted_by(|a, b| a.id.cmp(&b.id)).collect();
        vec![below, self.snapshot()]
    }

    fn moved(&self) -> Vec<Moved> {
        self.hosts.proxmox.simulation.moved()
    }

    fn is_held_up(&self) -> bool {
        self.hosts.proxmox.simulation.is_held_up() || self.kube.is_held_up()
    }

    fn notes(&self, notes: &mut Notes) {
        self.hosts.proxmox.simulation.notes(notes);
        self.kube.notes(notes);
    }
}

fn sentences(change: &MachineChange) -> impl Iterator<Item = String> {
    let all = [
        ("Nodes that restart with their guests, before any pod is evicted", &change.restarted),
        ("Nodes that go down with their guests", &change.failed),
        ("Nodes that are back with their guests", &change.recovered),
    ];
    let all = all.into_iter().filter(|(_, nodes)| !nodes.is_empty());
    all.map(|(what, nodes)| format!("{what}: {}.", words::list(nodes)))
}
