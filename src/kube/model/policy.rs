//! The smaller objects that bear on placement: PDBs, autoscalers, classes and Services.

use super::{IntOrPercent, Resources};
use crate::meta::{Located, Metadata, Object, ObjectName, Requirement, Selector, Text, Toleration};

#[derive(Clone, Debug)]
pub struct Namespace {
    pub meta: Metadata,
}

/// A PodDisruptionBudget.
#[derive(Clone, Debug)]
pub struct Pdb {
    pub meta: Metadata,
    /// `None` selects no pod.
    pub selector: Option<Located<Selector>>,
    pub limit: Option<Located<PdbLimit>>,
    /// `status.disruptionsAllowed`, as a dump reports it.
    pub reported_allowance: Option<u32>,
    /// `unhealthyPodEvictionPolicy: AlwaysAllow`
    pub always_evicts_unready: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PdbLimit {
    MinAvailable(IntOrPercent),
    MaxUnavailable(IntOrPercent),
}

impl PdbLimit {
    /// How many pods must stay healthy, of the number that their workloads want.
    pub fn needed(self, expected: u32) -> u32 {
        match self {
            Self::MinAvailable(pods) => pods.rounded_up(expected),
            Self::MaxUnavailable(pods) => expected.saturating_sub(pods.rounded_up(expected)),
        }
    }
}

impl std::fmt::Display for PdbLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::MinAvailable(pods) => write!(f, "minAvailable: {pods}"),
            Self::MaxUnavailable(pods) => write!(f, "maxUnavailable: {pods}"),
        }
    }
}

/// A HorizontalPodAutoscaler, or the one that KEDA makes of a ScaledObject.
#[derive(Clone, Debug)]
pub struct Autoscaler {
    pub meta: Metadata,
    pub target: Located<ObjectName>,
    /// Located at the autoscaler's name when left out.
    pub min: Located<u32>,
    pub max: Located<u32>,
}

impl Autoscaler {
    /// What its manifest calls `min` and `max`.
    pub fn fields(&self) -> (&'static str, &'static str) {
        match &*self.meta.name.kind {
            "scaledobject" => ("minReplicaCount", "maxReplicaCount"),
            _ => ("minReplicas", "maxReplicas"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct PriorityClass {
    pub meta: Metadata,
    pub value: i32,
    pub global_default: bool,
    pub preempts: bool,
}

#[derive(Clone, Debug)]
pub struct RuntimeClass {
    pub meta: Metadata,
    pub overhead: Option<Resources>,
    pub node_selector: Vec<Located<Requirement>>,
    pub tolerations: Vec<Located<Toleration>>,
}

#[derive(Clone, Debug)]
pub struct Service {
    pub meta: Metadata,
    /// `None` if it has none, or is an `ExternalName`.
    pub selector: Option<Located<Selector>>,
}

/// A class of devices for dynamic resource allocation.
#[derive(Clone, Debug)]
pub struct DeviceClass {
    /// `extendedResourceName`
    pub resource: Option<Text>,
}

impl Object for DeviceClass {}
impl Object for Pdb {}
impl Object for Autoscaler {}
impl Object for PriorityClass {}
impl Object for RuntimeClass {}
impl Object for Service {}

impl Object for Namespace {
    fn applied_over(mut self, live: &Self) -> Self {
        if live.meta.live {
            self.meta.labels = live.meta.labels.merged(&self.meta.labels);
            self.meta.live = true;
        }
        self
    }
}
