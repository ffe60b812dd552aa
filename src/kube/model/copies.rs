//! Adds copies of nodes to the input, and leaves nodes out of it.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    Component, ControlPlaneMember, NOT_READY, Node, Objects, Pod, UNREACHABLE, UNSCHEDULABLE,
};
use crate::meta::{ObjectName, Text};

impl Node {
    /// A copy that is neither cordoned nor down, whatever this node is.
    pub fn ready_copy(&self, name: Text) -> Self {
        let mut copy = Self { cordon: None, ..self.copy_named(name) };
        copy.taints.retain(|taint| !matches!(&*taint.key, UNSCHEDULABLE | UNREACHABLE | NOT_READY));
        copy
    }
}

impl Pod {
    pub fn is_static(&self) -> bool {
        self.meta.owner.as_ref().is_some_and(|owner| &*owner.kind == "node")
    }

    /// The same pod on the copy of its node. A kubelet names a static pod after its node.
    pub fn moved(&self, old: &Text, new: &Text) -> Self {
        let mut pod = Self { ready: true, unready: false, started: None, ..self.clone() };
        let stem = self.meta.name.name.trim_end_matches(&**old).trim_end_matches('-');
        pod.meta.name = self.meta.name.sibling("pod", Text::from(format!("{stem}-{new}")));
        if self.is_static() {
            pod.meta.owner = Some(ObjectName::cluster_scoped("node", new.clone()));
        }
        pod.node = pod.node.map(|name| name.with(new.clone()));
        pod.pinned = pod.pinned.map(|_| new.clone());
        pod
    }
}

impl Objects {
    /// The pod's DaemonSet, if the input lacks it.
    pub fn unlisted_daemon_set<'a>(&self, pod: &'a Pod) -> Option<&'a ObjectName> {
        let owner = pod.meta.owner.as_ref().filter(|it| &*it.kind == "daemonset")?;
        (self.workloads.get(owner).is_none() && !pod.finished && !pod.meta.terminating)
            .then_some(owner)
    }

    /// Whether a copy of its node would run it too, and no controller of the input sees to that.
    pub fn comes_with_node(&self, pod: &Pod) -> bool {
        pod.is_static() && !pod.finished || self.unlisted_daemon_set(pod).is_some()
    }

    /// Gives each copy the pods that come with its original, but none of the control plane.
    pub fn copy_node_pods(&mut self, copies: &[(Text, Text)]) {
        let pods = self
            .pods
            .iter()
            .filter(|pod| self.comes_with_node(pod) && Component::run_by(pod).is_none());
        let by_node = pods.filter_map(|pod| Some((pod.node.as_deref()?.clone(), pod.clone())));
        let by_node = by_node.into_group_map();
        for (original, copy) in copies {
            for pod in
                by_node.get(original).into_iter().flatten().map(|it| it.moved(original, copy))
            {
                self.pods.insert(pod.meta.name.clone(), pod.meta.live, pod);
            }
        }
    }

    pub fn add_copy(&mut self, original: &Text, name: Text) {
        let id = |name: &Text| ObjectName::cluster_scoped("node", name.clone());
        if let Some(copy) = self.nodes.get(&id(original)).map(|it| it.ready_copy(name.clone())) {
            self.nodes.insert(id(&name), true, copy);
            self.copy_csi_node(original, &name);
        }
    }

    /// Gives the copy of a node the same attach limits.
    pub fn copy_csi_node(&mut self, original: &Text, copy: &Text) {
        let id = |name: &Text| ObjectName::cluster_scoped("csinode", name.clone());
        if let Some(mut limits) = self.csi_nodes.get(&id(original)).map(|it| (**it).clone()) {
            limits.meta.name = id(copy);
            self.csi_nodes.insert(id(copy), true, limits);
        }
    }

    pub fn copy_control_plane_members(&mut self, original: &Text, copy: &Text) {
        let own = self.control_plane.iter().filter(|member| member.node == *original).cloned();
        let copies =
            own.map(|it| ControlPlaneMember { node: copy.clone(), is_unready: false, ..it });
        self.control_plane = self.control_plane.iter().cloned().chain(copies).collect();
    }

    /// The pods that belong to these nodes go with them, and their other pods are pending.
    pub fn leave_out_nodes(&mut self, names: &FxHashSet<Text>) {
        self.nodes.retain(|node| !names.contains(&node.name));
        let is_there = |pod: &Pod| {
            pod.node.as_deref().or(pod.pinned.as_ref()).is_some_and(|node| names.contains(node))
        };
        let goes_too = |pod: &Pod| {
            let is_daemon = pod.meta.owner.as_ref().is_some_and(|it| &*it.kind == "daemonset");
            is_daemon || pod.is_static() || pod.finished || pod.meta.terminating
        };
        let (gone, moved): (Vec<_>, Vec<_>) =
            self.pods.iter().filter(|pod| is_there(pod)).cloned().partition(|pod| goes_too(pod));
        let gone: FxHashSet<_> = gone.iter().map(|pod| &pod.meta.name).collect();
        self.pods.retain(|name| !gone.contains(name));
        for name in moved.iter().map(|pod| &pod.meta.name).collect_vec() {
            if let Some(pod) = self.pods.get_mut(name) {
                (pod.node, pod.started, pod.waiting) = (None, None, None);
                (pod.ready, pod.unready, pod.starting) = (false, false, false);
            }
        }
    }
}
