//! The copies of nodes that an upgrade with a surge adds.

use std::sync::Arc;

use itertools::Itertools;

use super::{Cluster, NodeId};
use crate::meta::Text;

/// How a search tells the slots of copies from nodes.
#[derive(Hash)]
struct Reserved;

impl Cluster {
    /// Adds `NAME-new`, unless an upgrade that hung at this node has done so. Nothing settles yet.
    pub fn add_copy(&mut self, node: NodeId) -> NodeId {
        let copy = loop {
            match self.node_named(&self.copy_name(node)) {
                Some(copy) => break copy,
                None => self.reserve_copies(),
            }
        };
        if !self.nodes[copy].exists() {
            self.wake_node(copy);
            self.copy_node_pods(node, copy);
        }
        copy
    }

    /// Gives every node's copy its slot, which costs no more than giving one.
    pub fn reserve_copies(&mut self) {
        let names = self.node_ids().map(|node| (node, self.copy_name(node)));
        let missing = names.filter(|(_, name)| self.node_named(name).is_none());
        let missing = missing.unique_by(|(_, name)| name.clone()).collect_vec();
        let is_described =
            !(self.objects.csi_nodes.is_empty() && self.objects.control_plane.is_empty());
        if is_described && !missing.is_empty() {
            self.save_everything();
            let objects = Arc::make_mut(&mut self.objects);
            for (node, name) in &missing {
                objects.copy_csi_node(self.nodes[*node].name(), name);
                objects.copy_control_plane_members(self.nodes[*node].name(), name);
            }
        }
        let first = self.nodes.len();
        let copies = missing.into_iter().map(|(it, name)| self.nodes[it].spec.ready_copy(name));
        self.reserve_nodes(copies.collect_vec());
        (first..self.nodes.len()).for_each(|at| self.tell_apart(NodeId::at(at), Reserved));
    }

    fn copy_name(&self, node: NodeId) -> Text {
        let original = &self.nodes[node];
        let is_taken = |other: NodeId| {
            let other = &self.nodes[other];
            !(other.conditions.dormant || other.exists() && original.conditions.cordoned)
        };
        let mut name = format!("{}-new", original.name());
        while self.node_named(&name).is_some_and(is_taken) {
            name.push_str("-new");
        }
        name.into()
    }

    fn copy_node_pods(&mut self, node: NodeId, copy: NodeId) {
        let (old, new) = (self.nodes[node].name().clone(), self.nodes[copy].name().clone());
        for id in self.nodes[node].pods.clone() {
            if let Some(given) = self.pods[id].input().filter(|it| self.objects.comes_with_node(it))
            {
                self.add_input_pod(&Arc::new(given.moved(&old, &new)), self.pods[id].class, None);
            }
        }
    }
}
