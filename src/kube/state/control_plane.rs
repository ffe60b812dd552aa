//! How much of the control plane runs. A static pod runs whenever its node does.

use super::{Cluster, Grounds, NodeId, Place, PodId};
use crate::kube::model::{Component, ControlPlaneMember};

impl Cluster {
    /// The members of a component, each with its node if the input lists that. One whose Node was
    /// deleted has left.
    pub fn control_plane(
        &self,
        component: Component,
    ) -> impl Iterator<Item = (&ControlPlaneMember, Option<NodeId>)> + Clone {
        let members = self.objects.control_plane.iter().filter(move |it| it.component == component);
        let placed = members.map(|member| (member, self.node_named(&member.node)));
        placed.filter(|(_, node)| node.is_none_or(|node| self.nodes[node].exists()))
    }

    /// The node of each member that serves.
    pub fn serving(&self, component: Component) -> impl Iterator<Item = Option<NodeId>> {
        let serves = |member: &ControlPlaneMember, node: Option<NodeId>| match node {
            // Where the dump shows the node as down, that is why it shows the pod as unready.
            Some(node) if self.nodes[node].is_down() => false,
            Some(node) if self.nodes[node].is_given_down() => true,
            _ => !member.is_unready,
        };
        self.control_plane(component).filter(move |&(it, node)| serves(it, node)).map(|it| it.1)
    }

    /// How many more members it can lose. `None` if it is below its need already.
    pub fn spare_members(&self, component: Component) -> Option<usize> {
        match self.control_plane(component).count() as u32 {
            0 => Some(usize::MAX),
            all => {
                self.serving(component).count().checked_sub(component.need().members(all) as usize)
            }
        }
    }

    /// Whether a failure has taken it down. It served the dump, so it is up until then.
    pub fn is_control_plane_down(&self) -> bool {
        Component::ALL.into_iter().any(|component| {
            let mut nodes = self.control_plane(component).filter_map(|(_, node)| node);
            nodes.any(|node| self.nodes[node].conditions.failed)
                && self.spare_members(component).is_none()
        })
    }

    /// The kubelets of these nodes, which are back, start the control plane's pods again.
    pub fn restart_control_plane(&mut self, nodes: &[NodeId]) {
        if self.objects.control_plane.is_empty() {
            return;
        }
        for id in (0..self.pods.len()).map(PodId::at) {
            let given = self.pods[id].input().filter(|_| self.pods[id].place == Place::Gone);
            let member = given.filter(|pod| Component::run_by(pod).is_some());
            let node = member.and_then(|pod| self.node_named(pod.node.as_ref()?));
            if let Some(node) = node.filter(|node| nodes.contains(node)) {
                self.bind(id, node, Grounds::Pinned);
            }
        }
    }
}
