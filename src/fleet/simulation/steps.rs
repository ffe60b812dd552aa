//! Turns what the hub did into a step of a simulation.

use itertools::Itertools;

use crate::fleet::hub::{Blocked, Blocker, Cause, Evicted, Hub, Move};
use crate::fleet::model::PlacementType;
use crate::fleet::shortfall;
use crate::meta::ObjectName;
use crate::sim::{Action, Outcome, Step};
use crate::source::InputError;
use crate::words;

/// More clusters than this in one move are counted in one action. The end state names them all.
const MOST_ACTIONS_PER_MOVE: usize = 50;

/// The step is stuck if a placement that it moved cannot finish its rollout.
pub fn moved(hub: &Hub, moves: &[Move]) -> Step {
    let placements = moves.iter().map(|one| &one.placement).unique();
    let stuck = placements.filter_map(|name| {
        let placement = hub.placements.get(name)?;
        let (state, limits) =
            (shortfall::stuck(hub, placement)?, shortfall::rollout_limits(placement));
        Some(format!("{name} cannot finish its rollout, because {limits}. So {state}."))
    });
    let details = stuck.collect_vec();
    Step {
        outcome: if details.is_empty() { Outcome::Done } else { Outcome::Stuck },
        actions: moves.iter().flat_map(|one| actions(hub, one)).collect(),
        details,
    }
}

pub fn evicted(hub: &Hub, evicted: &Evicted) -> Step {
    let mut step = moved(hub, &evicted.moves);
    let by_cause = evicted.blocked.iter().sorted_by_key(|one| (one.cluster, one.blocker));
    for ((cluster, blocker), group) in &by_cause.chunk_by(|one| (one.cluster, one.blocker)) {
        let names = group.map(|Blocked { placement, .. }| placement).collect_vec();
        let stay = if names.len() == 1 { "stays" } else { "each stay" };
        let cluster = hub.fleet().cluster_name(cluster);
        step.details.push(format!("{} {stay} on {cluster}: {blocker}.", words::list(names)));
        let outcome =
            if blocker == Blocker::PickFixed { Outcome::Refused } else { Outcome::Blocked };
        step.outcome = step.outcome.max(outcome);
    }
    step
}

pub fn refusal(object: &ObjectName, error: &InputError) -> String {
    format!("The hub refuses {object}: {}.", error.message)
}

fn actions(hub: &Hub, Move { placement, cause, clusters }: &Move) -> Vec<Action> {
    let (verb, reason) = match cause {
        Cause::Picked(PlacementType::PickAll) => ("pick", "passes every filter"),
        Cause::Picked(PlacementType::PickN) => ("pick", "ranks highest of what is left"),
        Cause::Picked(PlacementType::PickFixed) => ("pick", "named in the policy"),
        Cause::ClusterLeft => ("drop", "no longer in the fleet"),
        Cause::NumberFell => ("drop", "ranks lowest, and fewer are wanted"),
        Cause::PolicyChanged => ("drop", "not picked under the new policy"),
        Cause::PlacementDeleted => ("drop", "the placement was deleted"),
        Cause::Abandoned => ("abandon", "the placement was deleted; its resources stay"),
        Cause::Evicted => ("evict", "no disruption budget forbids it"),
        Cause::RolledOut => ("apply", "the rollout limits now allow it"),
        Cause::Removed => ("remove", "the rollout limits now allow it"),
    };
    let action = |cluster: Option<String>, reason: String| {
        let (from, to) = match cause {
            Cause::Picked(_) | Cause::RolledOut => (None, cluster),
            _ => (cluster, None),
        };
        Action { verb, id: placement.to_string(), workload: None, from, to, reason }
    };
    if clusters.len() > MOST_ACTIONS_PER_MOVE {
        return vec![action(None, format!("{} clusters: {reason}", clusters.len()))];
    }
    let names = clusters.iter().map(|&id| hub.fleet().cluster_name(id).to_owned());
    names.map(|name| action(Some(name), reason.to_owned())).collect()
}
