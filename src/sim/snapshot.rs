//! A settled cluster, as output needs it.

use std::sync::Arc;

use itertools::Itertools;

use super::SharedList;

/// Lists are in the order to show them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub nodes: SharedList<NodeState>,
    /// Proxmox resources and Kubernetes pods.
    pub units: SharedList<UnitState>,
    pub workloads: SharedList<WorkloadState>,
    pub placements: SharedList<PlacementState>,
    /// For each Proxmox node that is up and whose size is known.
    pub memory: Vec<NodeMemory>,
}

/// In bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeMemory {
    pub node: String,
    /// The configured memory of the guests that run there, under HA or not.
    pub used: u64,
    pub total: u64,
}

impl Snapshot {
    /// Lets a long run keep each step's state at little more than the cost of what changed.
    pub(super) fn share_with(&mut self, earlier: &Self) {
        self.nodes.share_with(&earlier.nodes, |node| &node.name);
        self.units.share_with(&earlier.units, |unit| &unit.id);
        self.workloads.share_with(&earlier.workloads, |workload| &workload.id);
        self.placements.share_with(&earlier.placements, |placement| &placement.id);
    }

    /// Whether everything that should be placed is.
    pub fn is_all_placed(&self) -> bool {
        !self.units.iter().any(|unit| unit.unplaced)
            && self.workloads.iter().all(|workload| workload.running >= workload.desired)
            && self.placements.iter().all(|placement| placement.satisfied)
    }
}

/// A node, or a member cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeState {
    pub name: String,
    pub zone: Option<String>,
    pub guest: Option<Guest>,
    pub status: NodeStatus,
    /// `None` if the node's size is unknown.
    pub load: Option<Load>,
}

/// The Proxmox guest that a Kubernetes Node is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guest {
    pub id: String,
    pub host: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeStatus {
    Up,
    /// It takes no new pods, but a drain has not emptied it.
    Cordoned,
    /// Cordoned and empty, or in maintenance.
    Drained,
    Failed,
}

impl NodeStatus {
    pub fn name(self) -> &'static str {
        match self {
            NodeStatus::Up => "up",
            NodeStatus::Cordoned => "cordoned",
            NodeStatus::Drained => "drained",
            NodeStatus::Failed => "failed",
        }
    }
}

/// Shares of a node that are taken, where 1 is full.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Load {
    pub cpu: f64,
    pub memory: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnitState {
    pub id: String,
    /// The platform's own word: `started`, `recovery`, `running`, `pending`...
    pub state: &'static str,
    pub node: Option<String>,
    /// It should run, and does not.
    pub unplaced: bool,
    pub workload: Option<String>,
    pub nominated: Option<String>,
    /// Why it is unplaced.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkloadState {
    pub id: String,
    pub desired: u32,
    pub running: u32,
    pub pending: u32,
    /// Why pods are missing that are not even pending.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlacementState {
    pub id: String,
    /// Sorted.
    pub clusters: Arc<[String]>,
    pub satisfied: bool,
    /// Why it is not satisfied.
    pub reason: Option<String>,
}

impl PlacementState {
    /// Its clusters that are not among the `others`, which are sorted too.
    pub fn clusters_beyond<'a>(&'a self, others: &[String]) -> impl Iterator<Item = &'a String> {
        self.clusters.iter().merge_join_by(others, |a, b| a.cmp(b)).filter_map(|it| it.just_left())
    }
}
