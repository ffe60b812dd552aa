//! Plays a scenario on the hub, and counts the healthy clusters of each placement that it touches.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use crate::fleet::hub::{Blocker, Hub};
use crate::fleet::model::{ClusterId, PlacementType};
use crate::fleet::state::{HubPlacement, cordon_taint};
use crate::meta::ObjectName;
use crate::sim::{Chooser, Event, LookupError, Scenario, Simulation};
use crate::verify::ServiceResult;

const FEW_DOWN: usize = 32;

#[derive(Default)]
pub struct Played {
    pub results: BTreeMap<ObjectName, ServiceResult<()>>,
    /// Why each placement that blocks a drain stays.
    pub blockers: BTreeMap<ObjectName, Blocker>,
    pub steps: u64,
}

pub fn play(
    hub: &Hub,
    scenario: &Scenario,
    chooser: &mut dyn Chooser,
) -> Result<Played, LookupError> {
    match &scenario.events[..] {
        [] => Ok(unplaced(hub)),
        [Event::Fail(clusters)] => Ok(fail(hub, &hub.select(clusters)?)),
        events @ [Event::Drain(clusters)] if let [cluster] = hub.select(clusters)?[..] => {
            drain(hub, cluster, events, chooser)
        }
        events => simulate(hub.clone(), events, chooser),
    }
}

/// Counts the clusters that run a placement.
pub struct Counter<'h> {
    hub: &'h Hub<'h>,
    up: FixedBitSet,
    /// The other clusters, if they are few enough to be looked at one by one.
    down: Option<Vec<ClusterId>>,
}

impl<'h> Counter<'h> {
    pub fn new(hub: &'h Hub<'h>) -> Self {
        let up = hub.members.iter().filter(|member| member.ineligible().is_none());
        let down = hub.fleet().cluster_ids().filter(|&id| !hub.members.is_up(id));
        let down = Some(down.collect_vec()).filter(|down| down.len() <= FEW_DOWN);
        Self { hub, up: up.map(|member| member.id.index()).collect(), down }
    }

    pub fn running(&self, placement: &HubPlacement) -> FixedBitSet {
        let mut running = FixedBitSet::clone(&placement.rolled_out);
        running.intersect_with(&self.up);
        if let Some(namespace) = self.hub.propagation(placement) {
            running.difference_with(&namespace.removed_from);
        }
        running
    }

    pub fn result(&self, placement: &HubPlacement) -> ServiceResult<()> {
        let wanted = placement.held.len() + placement.obsolete.len() + placement.missing();
        let running = match self.down.as_ref().filter(|_| self.hub.propagation(placement).is_none())
        {
            Some(down) => {
                placement.rolled_out.count()
                    - down.iter().filter(|&&id| placement.is_on(id)).count()
            }
            None => self.running(placement).count_ones(..),
        };
        ServiceResult::untouched((), running as u32, wanted as u32)
    }
}

/// The placements that are not satisfied, are stuck, or have no healthy cluster.
fn unplaced(hub: &Hub) -> Played {
    let counter = Counter::new(hub);
    let results = hub.placements.iter().filter_map(|(name, placement)| {
        let result = counter.result(placement);
        let is_wrong = !placement.is_satisfied() || placement.is_stuck();
        let blocks = is_wrong && result.end >= result.wanted;
        (is_wrong || result.end < result.needed())
            .then(|| (name.clone(), ServiceResult { blocks, ..result }))
    });
    Played { results: results.collect(), steps: hub.placements.len() as u64, ..Played::default() }
}

pub fn services(hub: &Hub) -> Vec<ServiceResult> {
    let (counter, placements) = (Counter::new(hub), hub.placements.iter());
    placements.map(|(name, it)| counter.result(it).with_id(name.to_string())).collect()
}

/// Nothing moves, so the hub is not copied.
fn fail(hub: &Hub, failed: &[ClusterId]) -> Played {
    let counter = Counter::new(hub);
    let up = failed.iter().copied().unique().filter(|&id| hub.members.is_up(id)).collect_vec();
    let hit = hub.placements.iter().filter(|(_, it)| failed.iter().any(|&id| it.is_on(id)));
    let results = hit.map(|(name, placement)| {
        let before = counter.result(placement);
        let left =
            before.end - up.iter().filter(|&&id| hub.has_resources(placement, id)).count() as u32;
        (name.clone(), ServiceResult { at_failure: left, worst: left, end: left, ..before })
    });
    let steps = (hub.members.iter().count() + hub.placements.len()) as u64;
    Played { results: results.collect(), steps, ..Played::default() }
}

/// Whether a drain just takes the cluster from the placement, with no effect on any other.
pub fn leaves_plainly(hub: &Hub, placement: &HubPlacement, cluster: ClusterId) -> bool {
    let tolerations = &placement.spec.policy.tolerations;
    hub.eviction_blocker(placement, cluster).is_none()
        && !hub.brings_needed_namespace(placement)
        && !tolerations.iter().any(|toleration| toleration.tolerates(&cordon_taint()))
}

/// Only the placements that may pick another cluster, or stay, are simulated.
fn drain(
    hub: &Hub,
    cluster: ClusterId,
    events: &[Event],
    chooser: &mut dyn Chooser,
) -> Result<Played, LookupError> {
    let is_there = |placement: &HubPlacement| placement.is_on(cluster) || placement.holds(cluster);
    let only_shrinks = |placement: &HubPlacement| {
        placement.kind() == PlacementType::PickAll
            && placement.holds(cluster)
            && placement.rolled_out.count() == placement.held.len()
            && placement.held.len() > 1
            && leaves_plainly(hub, placement, cluster)
    };
    let part = hub.with_only(|placement| {
        placement.spec.namespace().is_some()
            || hub.brings_needed_namespace(placement)
            || is_there(placement) && !only_shrinks(placement)
    });
    let (mut played, counter) = (simulate(part, events, chooser)?, Counter::new(hub));
    let shrinking = hub.placements.iter().filter(|(_, placement)| only_shrinks(placement));
    let shrunk = shrinking.filter(|_| hub.members.is_up(cluster)).map(|(name, placement)| {
        let before = counter.result(placement);
        let end = before.end - 1;
        (name.clone(), ServiceResult { wanted: before.wanted - 1, worst: end, end, ..before })
    });
    played.results.append(&mut shrunk.collect());
    played.steps += hub.placements.len() as u64;
    Ok(played)
}

fn simulate(
    mut hub: Hub,
    events: &[Event],
    chooser: &mut dyn Chooser,
) -> Result<Played, LookupError> {
    let counter = Counter::new(&hub);
    let before = hub.placements.iter().map(|(name, it)| (name.clone(), counter.result(it)));
    let mut played = Played { results: before.collect(), ..Played::default() };
    for event in events {
        // An eviction removes the resources before another cluster gets them.
        let drained =
            if let Event::Drain(clusters) = event { hub.select(clusters)? } else { Vec::new() };
        let counter = Counter::new(&hub);
        let during =
            hub.placements.iter().filter(|_| !drained.is_empty()).map(|(name, placement)| {
                let running = counter.running(placement);
                let leaving = drained.iter().filter(|id| running.contains(id.index())).count();
                (name.clone(), (running.count_ones(..) - leaving) as u32)
            });
        let during: BTreeMap<_, _> = during.collect();
        hub.apply(event, chooser)?;
        played.blockers =
            hub.blocked_drains.iter().map(|it| (it.placement.clone(), it.blocker)).collect();
        let counter = Counter::new(&hub);
        for (name, result) in &mut played.results {
            let placement = hub.placements.get(name);
            let (end, wanted) =
                placement.map(|it| counter.result(it)).map_or((0, 0), |it| (it.end, it.wanted));
            // A PickAll that is drained off its last cluster still ought to run somewhere.
            let least = u32::from(placement.is_some() && !drained.is_empty() && result.end > 0);
            result.blocks =
                played.blockers.contains_key(name) || placement.is_some_and(HubPlacement::is_stuck);
            let during = during.get(name).copied().filter(|_| !result.blocks);
            (result.end, result.wanted) = (end, wanted.max(least));
            result.worst = result.worst.min(end).min(during.unwrap_or(end));
            if let Event::Fail(_) = event {
                result.at_failure = result.at_failure.min(end);
            }
        }
        let held = hub.placements.values().map(|placement| 1 + placement.held.len());
        played.steps += held.chain([hub.members.iter().count()]).sum::<usize>() as u64;
    }
    played.results.retain(|_, it| it.worst < it.before || it.blocks);
    Ok(played)
}
