//! `NodeAffinity`: `nodeSelector`, and required and preferred node affinity.

use super::normalized;
use crate::kube::scheduler::{Attempt, Rejection, Sample};
use crate::kube::state::NodeId;

pub fn filter_by_name(attempt: &Attempt, node: NodeId) -> Result<(), Rejection> {
    match attempt.named_nodes() {
        Some(named) if named.binary_search(&node).is_err() => Err(Rejection::NotNamed),
        _ => Ok(()),
    }
}

pub fn filter(attempt: &Attempt, node: NodeId) -> Result<(), Rejection> {
    let elsewhere = attempt.subject.pinned.is_some_and(|pinned| pinned != node);
    let unmet = attempt.class.nodes.unmet(&attempt.cluster.node(node).spec);
    if elsewhere || unmet.is_some() { Err(Rejection::NodeAffinity) } else { Ok(()) }
}

pub fn score(attempt: &Attempt, fitting: &[Sample]) -> Option<Vec<i64>> {
    let preferred = &attempt.class.nodes.preferred;
    let liking = |sample: &Sample| {
        let met = preferred
            .iter()
            .filter(|preference| preference.term.matches(&attempt.cluster.node(sample.node).spec));
        met.map(|preference| i64::from(preference.weight)).sum()
    };
    (!preferred.is_empty()).then(|| normalized(fitting.iter().map(liking).collect()))
}
