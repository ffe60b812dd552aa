//! The static etcd and API server pods of a dump.

use itertools::Itertools;

use super::{Objects, Pod};
use crate::meta::Text;
use crate::source::Span;
use crate::verify::Need;

/// The id of the service.
pub const CONTROL_PLANE: &str = "control-plane";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    Etcd,
    ApiServer,
}

impl Component {
    pub const ALL: [Self; 2] = [Self::Etcd, Self::ApiServer];

    pub fn need(self) -> Need {
        if self == Self::Etcd { Need::Majority } else { Need::One }
    }

    /// kubeadm, RKE2 and Talos label these pods, and the kubelet ends their names with the node's.
    pub fn run_by(pod: &Pod) -> Option<Self> {
        pod.meta.owner.as_ref().filter(|owner| &*owner.kind == "node" && !pod.finished)?;
        let manifest = pod.meta.name.name.strip_suffix(&*pod.node.as_ref()?.value);
        let labels =
            ["component", "k8s-app"].into_iter().filter_map(|key| pod.meta.labels.get(key));
        let mut names = labels.map(|it| &**it).chain(manifest.and_then(|it| it.strip_suffix('-')));
        let component = names.find_map(|name| match name {
            "etcd" | "etcd-manager-main" => Some(Self::Etcd),
            "kube-apiserver" => Some(Self::ApiServer),
            _ => None,
        });
        component.filter(|_| pod.meta.name.namespace.as_deref() == Some("kube-system"))
    }
}

/// One component on one node.
#[derive(Clone, Debug)]
pub struct ControlPlaneMember {
    pub component: Component,
    pub node: Text,
    pub is_unready: bool,
    /// The name of its pod.
    pub span: Span,
}

impl Objects {
    pub fn find_control_plane(&self) -> Vec<ControlPlaneMember> {
        let members = self.pods.iter().filter_map(|pod| {
            Some(ControlPlaneMember {
                component: Component::run_by(pod)?,
                node: pod.node.as_ref()?.value.clone(),
                is_unready: pod.unready,
                span: pod.meta.span,
            })
        });
        members.unique_by(|it| (it.component, it.node.clone())).collect()
    }
}
