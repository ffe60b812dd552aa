//! How `verify` and `lint` have the scheduler depart from the real one.

use std::sync::Arc;

use super::{Cluster, NodeId, PodId};

#[derive(Clone, Debug, Default)]
pub struct SchedulerMode {
    pub scheduling: Scheduling,
    /// By node, equal for those that a search may take for one another. Empty outside a search.
    pub likeness: Arc<[usize]>,
    /// Pending pods up to this one are not tried again.
    pub no_retries_up_to: Option<PodId>,
}

impl Cluster {
    /// Equal for nodes that a search may take for one another. Past the end of its list, those are
    /// the nodes that a pool makes from one template.
    pub fn likeness(&self, node: NodeId) -> usize {
        let listed = self.scheduler_mode.likeness.get(node.index()).copied();
        let by_template = || Some(usize::MAX - self.node(node).template?.index());
        listed.or_else(by_template).unwrap_or(node.index())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduling {
    #[default]
    Faithful,
    /// Every node that fits is in the tie, which takes in whatever scoring only some can pick.
    AnyFit,
    /// Every pod runs at once, on no node.
    AlwaysFits,
}
