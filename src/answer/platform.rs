//! Which platform an answer is about.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PlatformKind {
    Proxmox,
    Kubernetes,
    KubeFleet,
}

impl PlatformKind {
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
