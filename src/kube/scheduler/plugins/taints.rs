//! `NodeUnschedulable` and `TaintToleration`.

use std::sync::LazyLock;

use super::{MAX, normalized};
use crate::kube::model::UNSCHEDULABLE;
use crate::kube::scheduler::{CycleState, Rejection, Sample};
use crate::kube::state::NodeId;
use crate::meta::{Effect, Taint};

static CORDON: LazyLock<Taint> = LazyLock::new(|| Taint::new(UNSCHEDULABLE, Effect::NoSchedule));

pub fn filter(cycle_state: &CycleState, node: NodeId) -> Result<(), Rejection> {
    let (conditions, rules) =
        (&cycle_state.cluster.node(node).conditions, &cycle_state.class.nodes);
    if conditions.cordoned && !rules.tolerates(&CORDON) {
        return Err(Rejection::Cordoned);
    }
    // A pod that tolerates everything may be sent to a lost node, but it never runs there.
    if conditions.failed || rules.untolerated(&conditions.taints).is_some() {
        Err(Rejection::Taint)
    } else {
        Ok(())
    }
}

pub fn score(cycle_state: &CycleState, fitting: &[Sample]) -> Option<Vec<i64>> {
    let objections = |sample: &Sample| {
        let taints = cycle_state.cluster.node(sample.node).conditions.taints.iter();
        taints
            .filter(|taint| {
                taint.effect == Effect::PreferNoSchedule
                    && !cycle_state.class.nodes.tolerates(taint)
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
