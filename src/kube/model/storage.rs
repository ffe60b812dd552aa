//! PersistentVolumes, their claims and classes, and the objects that describe CSI drivers.

use super::node::NodeSelector;
use super::resources::Amount;
use crate::meta::{Located, Metadata, Object, ObjectName, Requirement, Selector, Text};

/// A PersistentVolume.
#[derive(Clone, Debug)]
pub struct Volume {
    pub meta: Metadata,
    pub node_affinity: Option<Located<NodeSelector>>,
    /// What its zone and region labels ask of a node.
    pub zones: Vec<Located<Requirement>>,
    /// Empty if it has none.
    pub class: Text,
    pub capacity: Amount,
    pub access_modes: Vec<Located<AccessMode>>,
    pub is_block: bool,
    /// `claimRef`: the only claim that may have it.
    pub reserved_for: Option<ObjectName>,
    /// Its phase is `Released` or `Failed`, so no claim can bind to it.
    pub is_released: bool,
    pub source: VolumeSource,
}

#[derive(Clone, Debug)]
pub enum VolumeSource {
    /// A CSI driver, also one that has taken over an in-tree kind of disk.
    Csi(Text),
    /// Another block device, which is attached to a node.
    Disk,
    /// A local path or a network file system.
    Mount,
}

impl Volume {
    pub fn is_multi_node(&self) -> bool {
        any_multi_node(&self.access_modes)
    }

    /// Whether it has the size, modes and labels that the claim asks for.
    pub fn satisfies(&self, claim: &ClaimSpec) -> bool {
        !self.is_released
            && self.capacity >= claim.size
            && self.is_block == claim.is_block
            && claim.access_modes.iter().all(|mode| self.access_modes.contains(mode))
            && claim.selector.as_ref().is_none_or(|selector| selector.matches(&self.meta.labels))
    }
}

/// A PersistentVolumeClaim.
#[derive(Clone, Debug)]
pub struct Pvc {
    pub meta: Metadata,
    pub volume: Option<Text>,
    pub spec: ClaimSpec,
}

/// One of a StatefulSet's `volumeClaimTemplates`.
#[derive(Clone, Debug)]
pub struct ClaimTemplate {
    pub name: Located<Text>,
    pub spec: ClaimSpec,
}

/// Of a template in a dump, the rest may have been filled in.
impl PartialEq for ClaimTemplate {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl ClaimTemplate {
    /// The name of the claim that it gives one pod of a StatefulSet.
    pub fn claim(&self, set: &str, ordinal: u32) -> Located<Text> {
        self.name.with(format!("{}-{set}-{ordinal}", self.name.value).into())
    }

    /// For a template of which only the name is known.
    pub fn read_write_once(name: Located<Text>) -> Self {
        let access_modes = vec![name.with(AccessMode::OneNode)];
        Self { name, spec: ClaimSpec { access_modes, ..ClaimSpec::default() } }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ClaimSpec {
    /// `None` takes the default class, and an empty name asks for a volume without a class.
    pub class: Option<Located<Text>>,
    pub access_modes: Vec<Located<AccessMode>>,
    pub size: Amount,
    pub is_block: bool,
    pub selector: Option<Located<Selector>>,
}

impl ClaimSpec {
    /// Whether pods on several nodes can use it at once.
    pub fn is_multi_node(&self) -> bool {
        any_multi_node(&self.access_modes)
    }
}

fn any_multi_node(modes: &[Located<AccessMode>]) -> bool {
    modes.iter().any(|mode| matches!(mode.value, AccessMode::ManyReaders | AccessMode::ManyWriters))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessMode {
    OneNode,
    OnePod,
    ManyReaders,
    ManyWriters,
}

#[derive(Clone, Debug)]
pub struct StorageClass {
    pub meta: Metadata,
    pub provisioner: Located<Text>,
    pub is_default: bool,
    /// `volumeBindingMode: WaitForFirstConsumer`.
    pub waits_for_pod: bool,
    pub allowed_topologies: Option<Located<NodeSelector>>,
    /// Only those that bear on where a volume can be used, with keys in lower case.
    pub parameters: Vec<(Text, Located<Text>)>,
}

#[derive(Clone, Debug)]
pub struct CsiDriver {
    pub attach_required: bool,
}

#[derive(Clone, Debug)]
pub struct CsiNode {
    pub meta: Metadata,
    /// How many volumes of each driver the node can have.
    pub limits: Vec<(Text, Located<u32>)>,
}

impl Object for Volume {}
impl Object for StorageClass {}
impl Object for CsiDriver {}
impl Object for CsiNode {}

impl Object for Pvc {
    fn applied_over(mut self, live: &Self) -> Self {
        self.volume = self.volume.or_else(|| live.volume.clone());
        self.spec.class = self.spec.class.or_else(|| live.spec.class.clone());
        self
    }
}
