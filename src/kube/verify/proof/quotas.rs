//! Shows that admission refuses no pod that replaces a lost one.

use rustc_hash::FxHashMap;

use super::groups::{PodGroup, PodGroups};
use crate::kube::model::Amount;

/// The dry run covers the rest: where a group's pods are charged alike, only their number counts.
pub fn admit_replacements(groups: &PodGroups) -> bool {
    let cluster = &groups.cluster;
    let mut free = FxHashMap::<usize, Amount>::default();
    groups.all.iter().all(|group| {
        let is_refused = |&class: &_| cluster.class(class).admitted_pod.admitted.refusal.is_some();
        !group.replacements.iter().any(is_refused)
            && most_used(groups, group).into_iter().all(|(slot, (hard, used))| {
                let free = free.entry(slot).or_insert(hard);
                *free -= used;
                *free >= 0
            })
    })
}

/// For each limit that the group is charged to: the limit, and the most that its pods use of it.
fn most_used(groups: &PodGroups, group: &PodGroup) -> FxHashMap<usize, (Amount, Amount)> {
    let charges = |&class: &_| &groups.cluster.class(class).quota_charges;
    let amounts = |class| charges(class).iter().map(|it| (it.slot, it.amount));
    let are_alike = group.classes.windows(2).all(|it| amounts(&it[0]).eq(amounts(&it[1])));
    // Otherwise the order of its pods might matter, so there must be enough for any surge.
    let pods = match are_alike && !group.is_shrinking {
        true => group.size,
        false => group.settling.pods.max(2 * group.size),
    };
    let mut most = FxHashMap::default();
    for charge in group.classes.iter().flat_map(charges) {
        let (_, used) = most.entry(charge.slot).or_insert((charge.limit().hard, 0));
        *used = Amount::max(*used, charge.amount * Amount::from(pods));
    }
    most
}
