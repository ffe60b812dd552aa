//! `NodeUnschedulable` and `TaintToleration`.

use std::sync::LazyLock;

use super::{MAX, normalized};
use crate::kube::model::UNSCHEDULABLE;
use crate::kube::scheduler::{Attempt, Rejection, Sample};
use crate::kube::state::NodeId;
use crate::meta::{Effect, Taint};

static CORDON: LazyLock<Taint> = LazyLock::new(|| Taint::new(UNSCHEDULABLE, Effect::NoSchedule));

pub fn filter(attempt: &Attempt, node: NodeId) -> Result<(), Rejection> {
    let (marks, rules) = (&attempt.cluster.node(node).marks, &attempt.class.nodes);
    if marks.cordoned && !rules.tolerates(&CORDON) {
        return Err(Rejection::Cordoned);
    }
    // A pod that tolerates everything may be sent to a lost node, but it never runs there.
    if marks.failed || rules.untolerated(&marks.taints).is_some() {
        Err(Rejection::Taint)
    } else {
        Ok(())
    }
}

pub fn score(attempt: &Attempt, fitting: &[Sample]) -> Option<Vec<i64>> {
    let objections = |sample: &Sample| {
        let taints = attempt.cluster.node(sample.node).marks.taints.iter();
        taints
            .filter(|taint| {
                taint.effect == Effect::PreferNoSchedule && !attempt.class.nodes.tolerates(taint)
            })
            .count() as i64
    };
    Some(
        normalized(fitting.iter().map(objections).collect())
            .into_iter()
            .map(|score| MAX - score)
            .collect(),
    )
}
