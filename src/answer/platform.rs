//! Which platform an answer is about.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PlatformKind {
    Proxmox,
    Kubernetes,
    /// Kubernetes services, against what happens to the Proxmox nodes under them.
    KubernetesOnProxmox,
    KubeFleet,
}

impl PlatformKind {
    /// What it places things on.
    pub fn node_noun(self) -> &'static str {
        match self {
            PlatformKind::Proxmox | PlatformKind::Kubernetes => "node",
            PlatformKind::KubernetesOnProxmox => "host",
            PlatformKind::KubeFleet => "member cluster",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            PlatformKind::Proxmox => "Proxmox",
            PlatformKind::Kubernetes => "Kubernetes",
            PlatformKind::KubernetesOnProxmox => "Kubernetes on Proxmox",
            PlatformKind::KubeFleet => "KubeFleet",
        }
    }
}

impl fmt::Display for PlatformKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
