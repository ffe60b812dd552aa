//! `NodeVolumeLimits`: a node takes only as many volumes of a driver as its CSINode says.

use crate::kube::scheduler::rejection::VolumeRejection;
use itertools::Itertools;

use crate::kube::scheduler::cycle_state::Shift;
use crate::kube::scheduler::{CycleState, Rejection};
use crate::kube::state::{Class, MountedClaim, NodeId, PodId};

pub fn filter(cycle_state: &CycleState, node: NodeId, shift: &Shift) -> Result<(), Rejection> {
    let hosted = &cycle_state.cluster.node(node).pods;
    check(cycle_state, node, hosted, &shift.moved)
}

pub fn filter_empty(cycle_state: &CycleState, node: NodeId) -> Result<(), Rejection> {
    check(cycle_state, node, &[], &[])
}

fn claims_of(class: &Class, driver: usize) -> impl Iterator<Item = &MountedClaim> {
    class.claims.iter().filter(move |claim| claim.limited_driver == Some(driver))
}

fn check(
    cycle_state: &CycleState,
    node: NodeId,
    hosted: &[PodId],
    moved: &[(PodId, i32)],
) -> Result<(), Rejection> {
    let (cluster, class) = (cycle_state.cluster, cycle_state.class);
    let is_over = |driver: usize| {
        let (limits, own) = (&cluster.attach_limits()[driver], claims_of(class, driver).count());
        if moved.is_empty() && limits.has_capacity(node, own) {
            return false;
        }
        let changes = hosted.iter().map(|&pod| (pod, 1)).chain(moved.iter().copied());
        let present = changes.into_grouping_map().sum().into_iter().filter(|(_, count)| *count > 0);
        let claims = present.flat_map(|(pod, _)| claims_of(cluster.class_of(pod), driver));
        let attached: rustc_hash::FxHashSet<_> = claims.map(|claim| &claim.name).collect();
        let new = claims_of(class, driver).filter(|claim| !attached.contains(&claim.name)).count();
        new > 0
            && limits.limits[node.index()]
                .is_some_and(|it| attached.len() + new > it.value as usize)
    };
    let over = class.claims.iter().position(|claim| claim.limited_driver.is_some_and(is_over));
    over.map_or(Ok(()), |at| Err(Rejection::VolumeAffinity(VolumeRejection::Limit(at))))
}

/// The nodes that may be too full for the pod.
pub fn nearly_full<'a>(cycle_state: &'a CycleState) -> impl Iterator<Item = NodeId> + 'a {
    let (cluster, class) = (cycle_state.cluster, cycle_state.class);
    class.claims.iter().filter_map(|claim| claim.limited_driver).dedup().flat_map(move |driver| {
        let (limits, own) = (&cluster.attach_limits()[driver], claims_of(class, driver).count());
        (0..cluster.node_slots())
            .map(NodeId::at)
            .filter(move |&node| !limits.has_capacity(node, own))
    })
}
