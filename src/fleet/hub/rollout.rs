//! The rollout controller, after `pkg/controllers/rollout`: it moves a placement's resources to
//! the chosen clusters, within `maxSurge` and `maxUnavailable`.

use crate::fleet::model::ClusterId;
use crate::fleet::state::{HubPlacement, Members};

/// Goes as far as the limits allow. Returns the clusters that the resources were removed from.
///
/// A cluster that is down reports nothing, so the hub still counts its binding as ready.
pub fn roll_out(placement: &mut HubPlacement, members: &Members) -> Vec<ClusterId> {
    placement.deleting.retain(|&id| members.remains(id) && !members.is_up(id));
    let (mut to_add, mut to_remove) = (placement.to_add(), placement.to_remove());
    to_add.retain(|&id| members.is_up(id));
    // The hub takes them in no fixed order. Removing from a live cluster first makes room soonest.
    to_remove.sort_by_key(|&id| !members.is_up(id));
    let (target, strategy) = (placement.rollout_target(), &placement.spec.strategy);
    let (least, most) = match strategy.external {
        Some(_) => (0, usize::MAX),
        None => {
            (target.saturating_sub(strategy.unavailable(target)), target + strategy.surge(target))
        }
    };
    let (mut to_add, mut to_remove) = (to_add.into_iter(), to_remove.into_iter());
    let (mut ready, mut removed) = (placement.rolled_out.count(), Vec::new());
    loop {
        if ready + placement.deleting.len() < most
            && let Some(cluster) = to_add.next()
        {
            placement.rolled_out.insert(cluster);
            ready += 1;
        } else if ready > least
            && let Some(cluster) = to_remove.next()
        {
            placement.rolled_out.remove(cluster);
            placement.deleting.extend((!members.is_up(cluster)).then_some(cluster));
            removed.push(cluster);
            ready -= 1;
        } else {
            return removed;
        }
    }
}
