//! The Deployment controller: sizes one ReplicaSet for each revision.

use std::cmp::Reverse;

use itertools::Itertools;

use super::replica_set;
use crate::kube::limits::REPLICAS;
use crate::kube::model::{RolloutLimits, Strategy};
use crate::kube::state::{Cluster, Revision, WorkloadId, WorkloadState};
use crate::sim::Chooser;

/// In a list of them the oldest is first, and the new one last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplicaSet {
    pub size: i64,
    pub available: i64,
}

impl ReplicaSet {
    pub fn all_of(cluster: &Cluster, id: WorkloadId) -> Vec<Self> {
        let set = |revision: &Revision| Self {
            size: revision.size.into(),
            available: cluster.revision_headcount(id, revision).ready.into(),
        };
        cluster.workload(id).revisions().map(set).collect()
    }

    pub fn resize(state: &mut WorkloadState, sets: &[Self]) {
        for (revision, set) in state.revisions_mut().zip(sets) {
            revision.size = u32::try_from(set.size).unwrap_or(0);
        }
    }
}

pub fn sync(
    cluster: &mut Cluster,
    id: WorkloadId,
    strategy: &Strategy,
    paused: bool,
    chooser: &mut dyn Chooser,
) {
    replica_set::sync_revisions(cluster, id, chooser);
    let state = cluster.workload(id);
    let (replicas, sized_for) = (state.replicas, state.sized_for);
    let before = ReplicaSet::all_of(cluster, id);
    let mut sets = before.clone();
    let rolling = if let Strategy::Rolling(rolling) = strategy { Some(rolling) } else { None };
    match rolling {
        _ if paused || replicas != sized_for => {
            let limits =
                rolling.map(|it| [sized_for, replicas].map(|size| it.deployment_limits(size)));
            scale(&mut sets, sized_for, replicas, limits);
        }
        Some(rolling) => roll(&mut sets, replicas.into(), rolling.deployment_limits(replicas)),
        None => recreate(&mut sets, replicas.into()),
    }
    if sets != before || replicas != sized_for {
        cluster.update_workload(id, |state| {
            state.sized_for = replicas;
            ReplicaSet::resize(state, &sets);
        });
    }
}

pub fn total(sets: &[ReplicaSet]) -> i64 {
    sets.iter().map(|set| set.size).sum()
}

fn recreate(sets: &mut [ReplicaSet], replicas: i64) {
    let Some((new, old)) = sets.split_last_mut() else { return };
    if total(old) == 0 {
        new.size = replicas;
    }
    old.iter_mut().for_each(|set| set.size = 0);
}

/// One step of a rolling update: the new set grows if it may, or else the old ones shrink.
fn roll(sets: &mut [ReplicaSet], replicas: i64, limits: RolloutLimits) {
    let (total, available) = (total(sets), sets.iter().map(|set| set.available).sum::<i64>());
    let Some((new, old)) = sets.split_last_mut() else { return };
    let growth = (replicas + i64::from(limits.surge) - total).min(replicas - new.size);
    if growth > 0 || new.size > replicas {
        new.size = (new.size + growth.max(0)).min(replicas);
        return;
    }
    let floor = replicas - i64::from(limits.unavailable);
    let removable = total - floor - (new.size - new.available);
    if removable > 0 {
        take(old, removable, |set| set.size - set.available);
        take(old, available - floor, |set| set.size);
    }
}

/// Shrinks the sets by up to `most` in all, oldest first, and each by up to its `limit`.
pub fn take(sets: &mut [ReplicaSet], mut most: i64, limit: impl Fn(&ReplicaSet) -> i64) {
    for set in sets {
        let taken = limit(set).min(most).max(0);
        set.size -= taken;
        most -= taken;
    }
}

/// Follows a change of `replicas`. In mid-rollout, the sets share it in proportion to their sizes.
/// `limits` are those of a rolling update, before and after.
fn scale(sets: &mut [ReplicaSet], before: u32, replicas: u32, limits: Option<[RolloutLimits; 2]>) {
    let mut active = (0..sets.len()).filter(|&at| sets[at].size > 0).collect_vec();
    if active.len() < 2 {
        let only = active.first().copied().unwrap_or(sets.len() - 1);
        sets[only].size = replicas.into();
        return;
    }
    let Some([old_limits, limits]) = limits else { return };
    // The sets really grow by all of `maxSurge` here, however large, so it is held to the limit.
    let most = |replicas: u32, limits: RolloutLimits| {
        if replicas == 0 { 0 } else { i64::from(replicas + limits.surge.min(REPLICAS)) }
    };
    let (old_most, most) = (most(before, old_limits), most(replicas, limits));
    let change = most - total(sets);
    // Among sets of one size, the newer gains first and the older loses first.
    active
        .sort_by_key(|&at| (Reverse(sets[at].size), if change > 0 { sets.len() - at } else { at }));
    let mut left = change;
    for &at in &active {
        let fair =
            ((sets[at].size * most) as f64 / old_most.max(1) as f64).round() as i64 - sets[at].size;
        let share = if left == 0 {
            0
        } else if change > 0 {
            fair.min(left)
        } else {
            fair.max(left)
        };
        sets[at].size += share;
        left -= share;
    }
    sets[active[0]].size = (sets[active[0]].size + left).max(0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_in_mid_rollout_holds_a_vast_surge_to_the_limit() {
        let limits = RolloutLimits { surge: 2_000_000_000, unavailable: 0 };
        let mut sets = [ReplicaSet { size: 2, available: 2 }, ReplicaSet { size: 2, available: 0 }];
        scale(&mut sets, 2, 3, Some([limits; 2]));
        assert_eq!(total(&sets), i64::from(3 + REPLICAS));
    }
}
