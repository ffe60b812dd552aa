//! Where Karpenter judges a node differently from the scheduler.

use super::CycleState;

impl CycleState<'_> {
    /// Has each hard spread constraint count the domains in which Karpenter could make a node,
    /// though they have none.
    pub fn count_karpenter_domains(&mut self) {
        let cluster = self.cluster;
        for (at, constraint) in self.class.hard_spread.iter().enumerate() {
            let key = cluster.topology().key(constraint.term.key);
            let has_empty_domain = cluster.model_nodes().any(|node| {
                cluster.pool_of(node).is_some_and(|pool| pool.spec.karpenter.is_some())
                    && self.is_eligible(constraint, node)
                    && key.domain(node).is_some_and(|it| !self.spread[at].pods.contains_key(&it))
            });
            if has_empty_domain {
                self.spread[at].lowest = [0, 0];
            }
        }
    }
}
