//! Plays one failure on a settled manager, for `verify` and the check `no-failover`.

use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::Manager;

pub struct Failure {
    /// Settled as if there were quorum, so that the rules can be judged apart from the votes.
    pub after: Manager,
    pub costs_quorum: bool,
}

impl Failure {
    pub fn play(settled: &Manager, nodes: impl IntoIterator<Item = NodeId>) -> Self {
        let mut after = settled.clone();
        nodes.into_iter().for_each(|node| after.set_up(node, false));
        after.settle_as_if_quorate();
        Self { costs_quorum: settled.has_quorum() && !after.has_quorum(), after }
    }

    /// The resources that ran `before`, should run, and do not.
    pub fn lost(&self, before: &Manager) -> Vec<ResourceId> {
        let ran = |it: &ResourceId| before.has_quorum() && before.service(*it).is_running();
        self.after.lost().filter(ran).collect()
    }
}
