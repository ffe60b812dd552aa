//! Which platform an answer is about.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PlatformKind {
    Proxmox,
    Kubernetes,
    KubeFleet,
}

impl PlatformKind {
    /// What it places things on.
    pub fn node_noun(self) -> &'static str {
        if self == PlatformKind::KubeFleet { "member cluster" } else { "node" }
    }

    pub fn name(self) -> &'static str {
        match self {
            PlatformKind::Proxmox => "Proxmox",
            PlatformKind::Kubernetes => "Kubernetes",
            PlatformKind::KubeFleet => "KubeFleet",
        }
    }
}

impl fmt::Display for PlatformKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
