//! `VolumeRestrictions`, `VolumeBinding` and `VolumeZone`.

use crate::kube::scheduler::cycle_state::Shift;
use crate::kube::scheduler::rejection::VolumeRejection;
use crate::kube::scheduler::{CycleState, Rejection};
use crate::kube::state::{BindingAge, Class, NodeId};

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

pub fn filter(cycle_state: &CycleState, id: NodeId, age: BindingAge) -> Result<(), Rejection> {
    let (rules, node) = (&cycle_state.class.nodes, &cycle_state.cluster.node(id).spec);
    if let Some(at) = rules.volumes.iter().position(|(_, affinity)| !affinity.matches(node)) {
        return Err(Rejection::VolumeAffinity(VolumeRejection::Bound(at)));
    }
    if let Some((at, fault)) = cycle_state.cluster.volume_fault(cycle_state.class, id, age) {
        return Err(Rejection::VolumeAffinity(VolumeRejection::Claim(at, fault)));
    }
    let elsewhere = rules
        .volume_zones
        .iter()
        .position(|(_, zone)| node.labels.get(&zone.key).is_some() && !zone.matches(&node.labels));
    elsewhere.map_or(Ok(()), |at| Err(Rejection::VolumeZone(at)))
}

/// The nodes that a claim's volume tells from the rest of their group.
pub fn tied_nodes<'a>(cycle_state: &'a CycleState) -> impl Iterator<Item = NodeId> + 'a {
    let (cluster, claims) = (cycle_state.cluster, &cycle_state.class.claims);
    claims.iter().flat_map(move |claim| cluster.nodes_singled_out_by(claim))
}
