//! How `verify` and `lint` have the scheduler depart from the real one.

use std::hash::Hash;
use std::sync::Arc;

use super::{Cluster, NodeId, PodId};
use crate::stable_hash;

#[derive(Clone, Debug, Default)]
pub struct SchedulerMode {
    pub scheduling: Scheduling,
    /// By node, equal for those that a search may take for one another. Empty outside a search.
    pub likeness: Arc<[usize]>,
    /// Pending pods up to this one are not tried again.
    pub no_retries_up_to: Option<PodId>,
    /// A search may take pods for one another whenever they started.
    pub ignores_age: bool,
}

impl Cluster {
    /// Equal for nodes that a search may take for one another. Past the end of its list, those are
    /// the nodes that a pool makes from one template.
    pub fn likeness(&self, node: NodeId) -> usize {
        let listed = self.scheduler_mode.likeness.get(node.index()).copied();
        let by_template = || Some(usize::MAX - self.node(node).template?.index());
        listed.or_else(by_template).unwrap_or(node.index())
    }

    /// From now on a search takes the node only for others with an equal mark. No rollback undoes it.
    pub fn tell_apart(&mut self, node: NodeId, mark: impl Hash) {
        let listed = self.scheduler_mode.likeness.len();
        if listed > 0 {
            let slots = (0..listed.max(node.index() + 1)).map(NodeId::at);
            let mark = stable_hash::digest(mark) as usize;
            let marked = slots.map(|it| if it == node { mark } else { self.likeness(it) });
            self.scheduler_mode.likeness = marked.collect();
        }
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
