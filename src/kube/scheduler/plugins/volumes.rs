//! `VolumeRestrictions`, `VolumeBinding` and `VolumeZone`, for claims that are already bound.

use crate::kube::scheduler::cycle_state::Shift;
use crate::kube::scheduler::{CycleState, Rejection};
use crate::kube::state::{Class, NodeId};

/// A `ReadWriteOncePod` claim serves one pod of the whole cluster.
pub fn filter_by_use(cycle_state: &CycleState, shift: &Shift) -> Result<(), Rejection> {
    let mut users =
        cycle_state.class.sole_claims.iter().map(|claim| cycle_state.cluster.claim_users(claim));
    if users.clone().sum::<i32>() + shift.claim_users <= 0 {
        return Ok(());
    }
    Err(Rejection::ClaimInUse(users.position(|users| users > 0).unwrap_or(0)))
}

pub fn shared_claims(one: &Class, other: &Class) -> i32 {
    itertools::iproduct!(&one.sole_claims, &other.sole_claims)
        .filter(|(mine, theirs)| mine == theirs)
        .count() as i32
}

pub fn filter(cycle_state: &CycleState, node: NodeId) -> Result<(), Rejection> {
    let (rules, node) = (&cycle_state.class.nodes, &cycle_state.cluster.node(node).spec);
    if let Some(at) = rules.volumes.iter().position(|(_, affinity)| !affinity.matches(node)) {
        return Err(Rejection::VolumeAffinity(at));
    }
    let elsewhere = rules
        .volume_zones
        .iter()
        .position(|(_, zone)| node.labels.get(&zone.key).is_some() && !zone.matches(&node.labels));
    elsewhere.map_or(Ok(()), |at| Err(Rejection::VolumeZone(at)))
}
