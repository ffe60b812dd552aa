//! What a service needs, where that is not one pod of one workload.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{QuorumMembership, QuorumSystem};
use crate::meta::{Located, ObjectName};
use crate::verify::Need;

/// A service that needs more than one pod, or has several workloads.
#[derive(Clone, Debug)]
pub struct ServiceNeed {
    pub need: Located<Need>,
    pub basis: NeedBasis,
    pub membership: QuorumMembership,
    /// The workloads whose pods are counted together.
    pub members: Vec<ObjectName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NeedBasis {
    Annotation,
    Operator,
    System(QuorumSystem),
}

impl NeedBasis {
    /// A label for the place where the need comes from.
    pub fn describe(self) -> String {
        match self {
            Self::Annotation => "this says what it needs".to_owned(),
            Self::Operator => "its operator runs it as a quorum system".to_owned(),
            Self::System(system) => format!("this runs {} as a cluster", system.name()),
        }
    }
}

impl ServiceNeed {
    /// Whether the members vote, as opposed to there having to be enough of them for the load.
    pub fn is_quorum(&self) -> bool {
        matches!(self.need.value, Need::Majority | Need::AllBut(_))
    }
}

/// Under the name of each member.
pub type ServiceNeeds = FxHashMap<ObjectName, Arc<ServiceNeed>>;
