//! Everything that was read for KubeFleet: the input, and the files that `apply` events bring.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::cluster::{Cluster, Seconds};
use super::disruption::{DisruptionBudget, Eviction};
use super::placement::{Decision, Placement};
use crate::meta::{Definitions, Labels, ObjectName, Text};
use crate::source::{Result, limits};

/// Each placement judges, and may hold, every cluster.
const MOST_PAIRS: usize = 10_000_000;

/// A cluster's place among all cluster names in sorted order, so ids compare as names do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId(u32);

impl ClusterId {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The clusters of a set of their indexes.
    pub fn all_in(set: &FixedBitSet) -> impl Iterator<Item = Self> {
        set.ones().map(|index| Self(index as u32))
    }
}

/// The objects of the input, or of one applied file.
#[derive(Default)]
pub struct Batch {
    pub clusters: Definitions<Cluster>,
    pub placements: Definitions<Placement>,
    pub disruption_budgets: Definitions<DisruptionBudget>,
    pub evictions: Definitions<Eviction>,
    /// What the bindings say, by their placement.
    pub decisions: FxHashMap<ObjectName, Vec<Decision>>,
    /// The hub's Namespace objects, which a placement may select by label.
    pub namespace_labels: FxHashMap<Text, Labels>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.clusters.is_empty()
            && self.placements.is_empty()
            && self.disruption_budgets.is_empty()
            && self.evictions.is_empty()
    }

    pub fn newest_heartbeat(&self) -> Option<Seconds> {
        self.clusters.iter().filter_map(|cluster| cluster.heartbeat()).max()
    }
}

pub struct Fleet {
    pub input: Batch,
    pub changes: IndexMap<String, Batch>,
    /// Sorted: every name that a MemberCluster has or an earlier decision gives.
    cluster_names: Vec<Text>,
}

impl Fleet {
    pub fn new(input: Batch, changes: IndexMap<String, Batch>) -> Result<Self> {
        let mut fleet = Self { input, changes, cluster_names: Vec::new() };
        let defined = fleet.batches().flat_map(|batch| batch.clusters.names()).map(|id| &id.name);
        let in_status = fleet.input.placements.iter().flat_map(|one| &one.on_hub().decisions);
        let decided = in_status.chain(fleet.input.decisions.values().flatten());
        let mut names: Vec<Text> =
            defined.chain(decided.map(|one| &one.cluster)).cloned().collect();
        names.sort_unstable();
        names.dedup();
        if names.len() > limits::NODES {
            return Err(limits::passed("the number of member clusters", limits::NODES));
        }
        let placements: usize = fleet.batches().map(|batch| batch.placements.len()).sum();
        if placements.saturating_mul(names.len()) > MOST_PAIRS {
            return Err(limits::passed(
                "the number of placements times member clusters",
                MOST_PAIRS,
            ));
        }
        fleet.cluster_names = names;
        Ok(fleet)
    }

    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        std::iter::once(&self.input).chain(self.changes.values())
    }

    pub fn cluster_ids(&self) -> impl ExactSizeIterator<Item = ClusterId> + Clone + use<> {
        (0..self.cluster_names.len() as u32).map(ClusterId)
    }

    pub fn cluster_id(&self, name: &str) -> Option<ClusterId> {
        let index = self.cluster_names.binary_search_by(|known| (**known).cmp(name)).ok()?;
        Some(ClusterId(index as u32))
    }

    pub fn cluster_name(&self, id: ClusterId) -> &str {
        &self.cluster_names[id.index()]
    }

    /// Whether there is anything to schedule on.
    pub fn has_clusters(&self) -> bool {
        self.batches().any(|batch| !batch.clusters.is_empty())
    }

    /// Whether some MemberCluster has this name, rather than only a decision.
    pub fn defines(&self, cluster: &Text) -> bool {
        let name = ObjectName::cluster_scoped("membercluster", cluster.clone());
        self.batches().any(|batch| batch.clusters.get(&name).is_some())
    }
}
