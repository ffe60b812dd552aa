//! How `verify` has the scheduler depart from the real one.

use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct SchedulerMode {
    pub scheduling: Scheduling,
    /// By node, equal for those that a search may take for one another. Empty outside a search.
    pub likeness: Arc<[usize]>,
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
