//! Which losses are certain where the input does not give every guest's node. A guess is never a
//! counterexample.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::timeline::{Timeline, renumber};
use crate::proxmox::assumptions::lacks_place;
use crate::proxmox::describe::migration_blocker;
use crate::proxmox::ids::ResourceId;
use crate::proxmox::manager::{Manager, Outage, Service};
use crate::proxmox::placement::problem_on;
use crate::solve::{Answer, DEFAULT_STEPS};

/// The solver is asked for each scenario and each set of related resources.
const STEPS: u64 = DEFAULT_STEPS / 10;

/// Whether the manager would accept some placement, on the online nodes, of a related set.
fn is_placeable(manager: &Manager, set: &[ResourceId]) -> Option<bool> {
    let wanted = set.iter().copied().filter(|&it| manager.service(it).should_run()).collect_vec();
    match problem_on(manager.cluster(), &wanted, &manager.online()).solve(STEPS) {
        Answer::Yes(_) => Some(true),
        Answer::No => Some(false),
        Answer::Unknown => None,
    }
}

/// The lost or blocking resources that another valid start might have spared.
pub fn uncertain(timeline: &Timeline) -> FixedBitSet {
    let (start, cluster) = (timeline.start, timeline.start.cluster());
    let mut uncertain = FixedBitSet::with_capacity(cluster.resources.len());
    if !cluster.resource_ids().any(|it| lacks_place(cluster, it)) {
        return uncertain;
    }
    let down = timeline.lost().filter_map(|it| Some((it, timeline.down_in(it)?)));
    let blocking = timeline.blocking.ones().map(ResourceId::new);
    let blocking = blocking
        .filter_map(|it| Some((it, (timeline.end(), renumber(start, timeline.end(), it)?))));
    let by_state = down.chain(blocking).chunk_by(|(_, (manager, _))| std::ptr::from_ref(*manager));
    for (_, losses) in &by_state {
        let losses = losses.collect_vec();
        let (_, (manager, _)) = losses[0];
        let (health, selector, now) = (manager.health(), manager.selector(), manager.cluster());
        let mut by_set = FxHashMap::default();
        let mut has_no_node = |resource| {
            *by_set.entry(now.related().set_of(resource)).or_insert_with(|| {
                let set = &now.related().around([resource])[0];
                !set.iter().any(|&it| lacks_place(now, it))
                    || is_placeable(manager, set) == Some(false)
            })
        };
        let never_fits = exceeds_all_memory(manager);
        for (id, (_, resource)) in losses {
            let is_certain = match health.outage(resource) {
                Some(Outage::NoQuorum | Outage::NoCeph) => true,
                Some(Outage::NoMemory(_)) => never_fits,
                Some(Outage::NoNode) => has_no_node(resource),
                None if migration_blocker(&selector, resource).is_none() => has_no_node(resource),
                _ => !lacks_place(now, resource),
            };
            uncertain.set(id.index(), !is_certain);
        }
    }
    uncertain
}

/// Whether the online nodes together are too small for what should run.
fn exceeds_all_memory(manager: &Manager) -> bool {
    let cluster = manager.cluster();
    let needed: f64 =
        manager.resources_where(Service::should_run).map(|it| cluster.resources[it].memory).sum();
    let online = cluster.node_ids().filter(|&node| manager.node(node).is_online());
    online
        .map(|node| cluster.memory_limit(node))
        .sum::<Option<f64>>()
        .is_some_and(|all| needed > all)
}
