//! Where Karpenter judges a node differently from the scheduler.

use super::CycleState;
use crate::kube::model::Resources;
use crate::kube::state::NodeId;
use crate::source::Span;

impl CycleState<'_> {
    /// Says so, if it is the limits of the node's pool that leave too little of the resource.
    pub(super) fn past_limits(&self, node: NodeId, name: &str) -> Option<(String, Option<Span>)> {
        let pool = self.cluster.limiting_pool(node)?;
        let (limits, wanted) = (pool.spec.limits()?, self.class.usage.get(name));
        let left = (limits.get(name) - pool.used.get(name)).max(0);
        let [needs, rest] = [wanted, left].map(|amount| Resources::format(name, amount));
        let detail = format!("needs {needs}, and the limits of {} leave {rest}", pool.spec.id());
        (wanted > left).then_some((detail, Some(limits.span)))
    }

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
