//! Guests, their sizes, and the disks and devices that they need.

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

#[derive(Clone, Debug, Default)]
pub struct Guest {
    pub node: Option<Text>,
    pub running: bool,
    pub size: Option<Size>,
    pub attachments: Vec<Attachment>,
}

/// A line of a guest's configuration that may hold it to one node.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// The key, such as `scsi0`; the span is that of the value.
    pub key: Text,
    pub kind: AttachmentKind,
}

#[derive(Clone, Debug)]
pub enum AttachmentKind {
    Volume { storage: String, replicated: bool },
    HostPath,
    Device,
}

#[derive(Clone, Debug)]
pub struct Storage {
    /// Known to be a separate store on each node.
    pub local: bool,
    /// The only nodes that have it, if it is restricted.
    pub nodes: Option<Vec<String>>,
}
