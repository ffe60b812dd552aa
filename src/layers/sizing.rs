//! What `size` needs: another number of Nodes, of which those that stay keep their guests.

use std::any::Any;

use super::KubernetesOnProxmox;
use crate::finding::{LayersNote, LayersReason, Notes};
use crate::kube::Kubernetes;
use crate::platform::{NodeDifference, NodeRange, Resized, SizedNodes, Sizing};
use crate::sim::Simulation;
use crate::source::Result;

pub struct Resizer {
    pub given: KubernetesOnProxmox,
    pub kube: Box<dyn Sizing>,
}

impl Resizer {
    /// What the claim about the hosts rests on with this many Nodes.
    fn notes(&self, count: usize) -> Notes {
        let mut notes = Notes::default();
        notes.add(LayersNote::SizedOnHosts);
        self.given.proxmox.world().simulation.notes(&mut notes);
        let is_guest = |node: &String| self.given.guests.by_node.contains_key(node.as_str());
        if self.difference(count).copied.iter().any(is_guest) {
            let id = match &self.range().nodes {
                SizedNodes::Pool(name) => format!("pool/{name}"),
                _ => "nodes".to_owned(),
            };
            notes.not_checked(id, None, LayersReason::HostsOfNewNodes);
        }
        notes
    }
}

impl Sizing for Resizer {
    fn range(&self) -> &NodeRange {
        self.kube.range()
    }

    fn with(&self, count: usize) -> Result<Resized> {
        let resized = self.kube.with(count)?;
        let Resized::Cluster(platform) = &resized else { return Ok(resized) };
        let Some(kube) = (&**platform as &dyn Any).downcast_ref::<Kubernetes>() else {
            return Ok(resized);
        };
        Ok(Resized::Cluster(Box::new(KubernetesOnProxmox {
            kube: kube.clone(),
            proxmox: self.given.proxmox.clone(),
            guests: self.given.guests.of_nodes_in(kube),
            dependencies: self.given.dependencies.clone(),
            host_notes: self.notes(count),
        })))
    }

    fn difference(&self, count: usize) -> NodeDifference {
        self.kube.difference(count)
    }
}
