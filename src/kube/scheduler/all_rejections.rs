//! Every filter that a node fails. The scheduler itself stops at the first.

use super::cycle_state::Shift;
use super::plugins::{node_ports, node_resources, node_volume_limits, topology_spread, volumes};
use super::{CycleState, Rejection};
use crate::kube::state::{BindingAge, NodeId, Pull, Term};

impl CycleState<'_> {
    /// For a node that would take the pod if it were empty. None if it takes it now.
    pub fn all_rejections(&self, node: NodeId) -> Vec<Rejection> {
        let Err(first) = self.filter(node) else { return Vec::new() };
        let shift = &Shift::default();
        let filters = [
            node_ports::filter(self, node, shift),
            node_resources::filter(self, node, shift),
            volumes::filter_by_use(self, shift),
            node_volume_limits::filter(self, node, shift),
            volumes::filter(self, node, BindingAge::Any),
        ];
        let mut all: Vec<_> = filters.into_iter().filter_map(Result::err).collect();
        all.extend(topology_spread::rejections(self, node, shift));
        all.extend(self.affinity.unmet(node, shift).map(Rejection::Affinity));
        let avoided = self.affinity.avoided.iter().enumerate();
        let avoided = avoided.filter(|(_, tally)| tally.around(node).unwrap_or(0) > 0);
        all.extend(avoided.map(|(at, _)| Rejection::AntiAffinity(at)));
        all.extend(self.others_term(node).map(|_| Rejection::Repelled));
        if all.is_empty() || !all.contains(&first) && first != Rejection::Repelled {
            all.push(first);
        }
        all
    }

    /// An anti-affinity term of a bound pod that keeps the pod off the node. Replicas all carry
    /// their workload's terms, so one that the pod has itself does not count a second time.
    pub fn others_term(&self, node: NodeId) -> Option<&Term> {
        let aimed = self.cluster.pod_index().aimed_at(self.subject.class);
        let mut repelling = aimed.filter(|it| it.pull == Pull::Repel).zip(&self.affinity.repelling);
        repelling.find_map(|(carried, tally)| {
            let is_it = |term: &&Term| (term.query, term.key) == (carried.query, carried.key);
            let is_own = self.class.anti_affinity.iter().any(|term| is_it(&term));
            let hosted = &self.cluster.node(tally.host_around(node).filter(|_| !is_own)?).pods;
            hosted.iter().flat_map(|&pod| &self.cluster.class_of(pod).anti_affinity).find(is_it)
        })
    }
}
