//! Settings that change what the input means.

use std::collections::BTreeSet;

use crate::source::Span;
use crate::verify::Need;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What the user's own operators make of their custom resources, as written.
    pub operator_mappings: Vec<crate::source::Tree>,
    /// The list of Kubernetes node pools in the configuration, as written.
    pub pools: Option<crate::source::Tree>,
    /// Stands in on each platform whose input lists no nodes.
    pub stand_in: Option<StandIn>,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// Flagger's `-selector-labels`; empty for its default.
    pub flagger_selector_labels: Vec<String>,
    /// `None` leaves it to each node's `providerID`.
    pub dead_nodes: Option<DeadNodes>,
    /// `None` assumes a zone, and says so.
    pub volumes: Option<VolumeScope>,
    /// How many times a Proxmox node's memory its guests may take. `None` is 1.
    pub overcommit: Option<f64>,
    pub services: Vec<GuestService>,
}

/// An item of `services` in the configuration: Proxmox guests that serve together.
#[derive(Clone, Debug)]
pub struct GuestService {
    pub name: String,
    pub span: Span,
    pub guests: GuestSelector,
    pub need: Need,
    pub depends_on: Vec<(String, Span)>,
}

#[derive(Clone, Debug)]
pub enum GuestSelector {
    Tag(String),
    Pool(String),
    /// Each by its id, its VMID or its name.
    Members(Vec<(String, Span)>),
}

/// What becomes of a Kubernetes Node object once its machine has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeadNodes {
    Removed,
    Stay,
}

impl DeadNodes {
    pub const NAMES: &[(&str, Self)] = &[("removed", Self::Removed), ("stay", Self::Stay)];
}

/// The nodes of `--nodes`, `--zones` and `--node-size`.
#[derive(Clone, Debug, Default)]
pub struct StandIn {
    /// At least one, all different.
    pub names: Vec<String>,
    /// At least one, and no more than there are nodes.
    pub zones: Option<usize>,
    /// Resource names and their amounts as Kubernetes quantities, rounded up to thousandths.
    pub size: Vec<(String, i128)>,
}

impl StandIn {
    /// The first so many, with `node4` and so on after the last.
    pub fn resized(&self, count: usize) -> Self {
        let given: BTreeSet<&String> = self.names.iter().collect();
        let more = (self.names.len() + 1..).map(|number| format!("node{number}"));
        let names = self.names.iter().cloned().chain(more.filter(|name| !given.contains(name)));
        let zones = self.zones.map(|zones| zones.min(count));
        Self { names: names.take(count).collect(), zones, size: self.size.clone() }
    }

    /// The zone that the node at `index` is dealt to: `zone1`, `zone2`...
    pub fn zone(&self, index: usize) -> Option<String> {
        self.zones.map(|zones| format!("zone{}", index % zones + 1))
    }
}

/// What a Kubernetes volume of an unknown StorageClass is tied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VolumeScope {
    Zone,
    Node,
    Shared,
}

impl VolumeScope {
    pub const NAMES: &[(&str, Self)] =
        &[("zone", Self::Zone), ("node", Self::Node), ("shared", Self::Shared)];
}
