//! Adds and removes single nodes without rebuilding the cluster.
//!
//! A node that may come later waits in a dormant slot: it has its id and its place in every index,
//! and does not exist. Making slots costs as much as the cluster is large, and waking one next to nothing.

use itertools::Itertools;

use super::{Cluster, NodeConditions, NodeId, NodeState, Removal, TemplateId};
use crate::kube::model::Node;

impl Cluster {
    /// Gives each of these nodes a dormant slot, unless one has its name. No id changes.
    pub fn reserve_nodes(&mut self, nodes: impl IntoIterator<Item = Node>) {
        self.reserve_slots(nodes.into_iter().map(|node| (node, None)));
    }

    pub(super) fn reserve_slots(
        &mut self,
        nodes: impl Iterator<Item = (Node, Option<TemplateId>)>,
    ) {
        let new = nodes.filter(|(node, _)| self.node_named(&node.name).is_none());
        let slots = new.map(|(node, template)| NodeState::dormant(node, template)).collect_vec();
        if slots.is_empty() {
            return;
        }
        self.save_everything();
        self.nodes.extend(slots);
        // Nothing has happened that anybody must react to.
        let (work_queue, made) = (self.work_queue.clone(), std::mem::take(&mut self.index.made));
        self.reindex_keeping(made);
        self.work_queue = work_queue;
    }

    pub fn wake_node(&mut self, id: NodeId) {
        let fresh = NodeConditions::as_given(&self.nodes[id].spec);
        self.mark_node(id, |conditions| *conditions = fresh);
    }

    /// Deletes a node, and the pods that are on it or belong to it. Nothing settles yet.
    pub fn remove_node(&mut self, id: NodeId) {
        self.mark_node(id, |conditions| conditions.deleted = true);
        let waiting = self.pending_pods().filter(|&pod| self.pods[pod].pinned == Some(id));
        for pod in waiting.chain(self.nodes[id].pods.iter().copied()).collect_vec() {
            self.remove_pod(pod, Removal::Lost);
        }
        for pod in self.nominees_on(id).collect_vec() {
            self.clear_nomination(pod);
        }
    }
}
