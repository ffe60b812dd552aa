//! Custom resources, and what is known of the objects that their operators make.

use std::sync::Arc;

use crate::edit::KeyPath;
use crate::meta::{Located, Metadata, Object, ObjectName, Text};
use crate::source::{Span, Tree};
use crate::verify::Need;

#[derive(Clone, Debug)]
pub struct CustomResource {
    /// Its kind has the group after it: `cluster.postgresql.cnpg.io`.
    pub meta: Metadata,
    pub group: Text,
    /// As written.
    pub kind: Text,
    pub root: Arc<Tree>,
    /// The one in the dump, when this manifest is a proposed change to it.
    pub live: Option<Arc<Tree>>,
}

impl Object for CustomResource {
    fn applied_over(self, existing: &Self) -> Self {
        let live = existing.meta.live.then(|| existing.root.clone()).or(existing.live.clone());
        Self { live, ..self }
    }
}

/// A workload or PodDisruptionBudget of an operator.
#[derive(Clone, Debug)]
pub struct Operated {
    pub resource: Located<ObjectName>,
    /// Keys of the object, and the field of the custom resource that sets them. The first that
    /// fits counts. Empty if the object comes from a dump.
    pub sources: Vec<(KeyPath, KeyPath)>,
    /// What to do about a PodDisruptionBudget that blocks a drain.
    pub help: Option<String>,
    pub need: Option<OperatorNeed>,
    /// A rollout evicts each pod, and so waits for its PodDisruptionBudget.
    pub rolls_by_eviction: bool,
    /// A drain starts a second pod elsewhere before the first one stops.
    pub migrates: Option<Span>,
    /// The operator may add rules that the input does not show.
    pub hides_rules: bool,
}

impl Object for Operated {}

#[derive(Clone, Debug)]
pub struct OperatorNeed {
    pub need: Located<Need>,
    pub membership: QuorumMembership,
    /// Workloads of one namespace that have the same name here are one service.
    pub service: Option<String>,
}

/// How a quorum system's set of members changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum QuorumMembership {
    /// A member that restarts elsewhere is the same member.
    #[default]
    Fixed,
    /// A member that stops cleanly leaves the cluster, so only a crash can cost the majority.
    LeavesOnCleanStop,
    /// A lost member is replaced by a new one, which takes a majority of the others.
    ReplacedByMajority,
}

/// Why something about a custom resource is not checked.
#[derive(Clone, Debug)]
pub enum OperatorGap {
    /// The field at the span has a type or value that the mapping does not expect.
    UnexpectedShape,
    /// In the words of the mapping.
    Declared {
        reason: String,
        help: String,
    },
    ChangeNotApplied,
    /// A dump has its pods, and nothing to compare its manifest with.
    NotDumped,
    /// Of a PodDisruptionBudget.
    SelectsByRole,
}

impl Object for Located<OperatorGap> {}
