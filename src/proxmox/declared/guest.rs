//! Guests, their sizes, and the disks and devices that they need.

use std::collections::BTreeSet;
use std::ops::{Add, Mul};

use super::Text;

/// Whole numbers held as floats: sums stay exact and cannot overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub millicores: f64,
    pub bytes: f64,
}

impl Size {
    pub const MIB: f64 = 1024.0 * 1024.0;
    /// What Proxmox gives a guest whose configuration names no size.
    pub const DEFAULT_GUEST: Self = Self { millicores: 1000.0, bytes: 512.0 * Self::MIB };

    pub fn new(cores: f64, bytes: f64) -> Self {
        let whole = |value: f64| if value > 0.0 { value.min(1e18).round() } else { 0.0 };
        Self { millicores: whole(cores * 1000.0), bytes: whole(bytes) }
    }

    /// Whether it will do as the size of a node.
    pub fn is_known(self) -> bool {
        self.millicores > 0.0 && self.bytes > 0.0
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { millicores: self.millicores + other.millicores, bytes: self.bytes + other.bytes }
    }
}

impl Mul<f64> for Size {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { millicores: self.millicores * factor, bytes: self.bytes * factor }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Guest {
    pub name: Option<String>,
    pub node: Option<Text>,
    /// `None` if the input does not say.
    pub running: Option<bool>,
    pub starts_at_boot: bool,
    /// In lower case.
    pub tags: BTreeSet<String>,
    pub is_template: bool,
    /// Of `smbios1`, in lower case.
    pub uuid: Option<String>,
    pub size: Option<Size>,
    /// What it was using when the input was taken.
    pub measured: Option<Size>,
    /// `None` if the input lacks its configuration.
    pub attachments: Option<Vec<Attachment>>,
}

impl Guest {
    /// Adds the tags of a list as Proxmox writes it.
    pub fn add_tags(&mut self, list: &str) {
        let tags = list.split([';', ',', ' ']).filter(|tag| !tag.is_empty());
        self.tags.extend(tags.map(str::to_lowercase));
    }
}

/// A line of a guest's configuration that may hold it to one node.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// The key, such as `scsi0`; the span is that of the whole line.
    pub key: Text,
    pub kind: AttachmentKind,
}

#[derive(Clone, Debug)]
pub enum AttachmentKind {
    Volume {
        storage: String,
        replicated: bool,
    },
    /// An ISO image in a CD drive.
    DiscImage {
        storage: String,
    },
    /// A hook script or a custom cloud-init file.
    Snippet {
        storage: String,
    },
    HostPath,
    /// Passed through by its address on the host.
    Device,
    Mapped(MappingId),
    Lock,
}

impl Attachment {
    pub fn storage(&self) -> Option<&str> {
        match &self.kind {
            AttachmentKind::Volume { storage, .. }
            | AttachmentKind::DiscImage { storage }
            | AttachmentKind::Snippet { storage } => Some(storage),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Storage {
    /// Known to be a separate store on each node.
    pub local: bool,
    /// Of a type that replication jobs can copy.
    pub replicable: bool,
    /// On the Ceph that the cluster's own nodes run.
    pub on_ceph: bool,
    /// The only nodes that have it, if it is restricted.
    pub nodes: Option<Vec<String>>,
}

impl Storage {
    pub fn is_on(&self, node: &str) -> bool {
        self.nodes.as_ref().is_none_or(|nodes| nodes.iter().any(|it| it == node))
    }
}

/// Each kind has its own file in `mapping/`, and its own names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MappingKind {
    Pci,
    Usb,
    Directory,
}

pub type MappingId = (MappingKind, String);

/// A resource mapping: one name for a device that several nodes have.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    pub nodes: BTreeSet<String>,
    /// A running guest can migrate with it.
    pub migrates_live: bool,
}
