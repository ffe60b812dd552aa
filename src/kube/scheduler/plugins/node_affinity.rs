//! `NodeAffinity`: `nodeSelector`, and required and preferred node affinity.

use super::normalized;
use crate::kube::scheduler::{CycleState, Rejection, Sample};
use crate::kube::state::NodeId;

pub fn filter_by_name(cycle_state: &CycleState, node: NodeId) -> Result<(), Rejection> {
    match cycle_state.named_nodes() {
        Some(named) if named.binary_search(&node).is_err() => Err(Rejection::NotNamed),
        _ => Ok(()),
    }
}

pub fn filter(cycle_state: &CycleState, node: NodeId) -> Result<(), Rejection> {
    let elsewhere = cycle_state.subject.pinned.is_some_and(|pinned| pinned != node);
    let unmet = cycle_state.class.nodes.unmet(&cycle_state.cluster.node(node).spec);
    if elsewhere || unmet.is_some() { Err(Rejection::NodeAffinity) } else { Ok(()) }
}

pub fn score(cycle_state: &CycleState, fitting: &[Sample]) -> Option<Vec<i64>> {
    let preferred = &cycle_state.class.nodes.preferred;
    let liking = |sample: &Sample| {
        let met = preferred.iter().filter(|preference| {
            preference.term.matches(&cycle_state.cluster.node(sample.node).spec)
        });
        met.map(|preference| i64::from(preference.weight)).sum()
    };
    (!preferred.is_empty()).then(|| normalized(fitting.iter().map(liking).collect()))
}
