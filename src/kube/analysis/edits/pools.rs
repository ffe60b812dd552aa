//! Remedies that change a node pool: a higher maximum, one more node, or one more zone.

use std::sync::Arc;

use itertools::Itertools;

use crate::kube::analysis::{Changes, apply, growth, start};
use crate::kube::model::{Objects, Pool, PoolFormat, ZONE};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, PoolState, WorkloadId};
use crate::meta::{ObjectName, Operator, Text};
use crate::sim::{Event, Seeded};
use crate::verify::fresh_name;

/// For how many pools changes are proposed.
const MOST_POOLS: usize = 2;

#[derive(Clone)]
pub struct PoolChange {
    pub pool: Arc<Pool>,
    pub change: PoolEdit,
}

#[derive(Clone, PartialEq, Eq)]
pub enum PoolEdit {
    /// For each zone, if that is how the pool has it.
    Max(u32),
    Count(u32),
    NoLimits,
    /// `None` for a zone that no pool has yet.
    AddZone(Option<Text>),
}

/// What `verify` found, as far as it bears on pools.
pub struct Losses<'a> {
    /// The first workload that is lost.
    pub needy: Option<WorkloadId>,
    pub scenarios: Vec<&'a [Event]>,
    /// Whether whole zones fail.
    pub is_by_zone: bool,
}

impl PoolChange {
    /// For the pools that the workload can use, in the cluster as given.
    pub fn candidates(cluster: &Cluster, losses: &Losses) -> Vec<Self> {
        let class = losses.needy.map(|id| cluster.current_class(id));
        let cycle_state = class.map(|class| CycleState::new(cluster, PodInfo::new(class)));
        let usable = growth::nodes_and_possible(cluster)
            .filter(|&node| cycle_state.as_ref().is_none_or(|it| it.filter_alone(node).is_ok()));
        let pools = usable.filter_map(|node| cluster.pool_of(node)).unique_by(|it| &it.spec.name);
        let mut keys = cycle_state.iter().flat_map(|it| it.class.spec().topology_keys());
        let wants_zone = losses.is_by_zone || keys.any(|key| &*key.value == ZONE);
        let mut all = Vec::new();
        for state in pools.take(MOST_POOLS) {
            let pool = &state.spec;
            let may_scale = pool.max.is_some() || pool.format == PoolFormat::NodePools;
            let peak =
                may_scale.then(|| peak(cluster.objects(), pool, &losses.scenarios)).flatten();
            let written = pool.max_per_zone.or(pool.max.map(|max| max.value));
            let max = peak.filter(|&peak| written.is_none_or(|max| peak > max));
            let is_made = cluster.objects().nodes_of(pool).all(|node| node.span.is_none());
            let edits = [
                wants_zone.then(|| missing_zone(cluster.objects(), pool)).flatten(),
                max.map(|max| PoolEdit::Max(max.max(counted(state)))),
                pool.limits().map(|_| PoolEdit::NoLimits),
                (is_made && pool.max.is_none()).then_some(PoolEdit::Count(state.nodes + 1)),
            ];
            all.extend(
                edits.into_iter().flatten().map(|change| Self { pool: pool.clone(), change }),
            );
        }
        all
    }

    pub fn make(&self, objects: &mut Objects) -> Option<()> {
        let id = self.pool.id();
        let new_zone = fresh_name(|name| zones(objects).any(|zone| &*zone == name));
        let pool = objects.pools.get_mut(&id)?;
        match &self.change {
            PoolEdit::Max(max) => pool.set_max(*max),
            PoolEdit::Count(count) => return objects.resize_pool(&id, *count).ok(),
            PoolEdit::NoLimits => pool.karpenter.as_mut()?.limits = None,
            PoolEdit::AddZone(zone) => {
                add_zone(pool, zone.clone().unwrap_or(new_zone.into()));
                return deal_again(objects, &id);
            }
        }
        objects.find_unknown_labels();
        Some(())
    }
}

/// The nodes that its maximum must allow: all, or those of its largest zone.
fn counted(pool: &PoolState) -> u32 {
    pool.by_zone.values().copied().max().unwrap_or(pool.nodes)
}

/// The most nodes that the pool has in any of the scenarios, if nothing limits it.
fn peak(objects: &Objects, pool: &Arc<Pool>, scenarios: &[&[Event]]) -> Option<u32> {
    let mut objects = objects.clone();
    PoolChange { pool: pool.clone(), change: PoolEdit::Max(Pool::NO_MAX) }.make(&mut objects)?;
    let cluster = &mut Cluster::new(Arc::new(objects)).ok()?;
    start::settle(cluster);
    let size = |events: &&[Event]| {
        cluster.try_out(|cluster| {
            let mut play = |event| apply(cluster, &Changes::new(), event, &mut Seeded::default());
            events.iter().for_each(|event| _ = play(event));
            cluster.pool_named(&pool.name).map_or(0, counted)
        })
    };
    scenarios.iter().map(size).max()
}

fn zones(objects: &Objects) -> impl Iterator<Item = Text> {
    let listed = objects.pools.iter().flat_map(|pool| pool.listed_values(ZONE)).flatten();
    listed.chain(objects.nodes.iter().filter_map(|node| node.labels.get(ZONE).cloned()))
}

/// A zone of the cluster that the pool lacks, or else a new one. `None` unless it lists its zones.
fn missing_zone(objects: &Objects, pool: &Pool) -> Option<PoolEdit> {
    let own = pool.listed_values(ZONE).filter(|_| pool.labels.get(ZONE).is_none())?;
    Some(PoolEdit::AddZone(zones(objects).find(|zone| !own.contains(zone))))
}

fn add_zone(pool: &mut Pool, zone: Text) {
    pool.max = pool.max.map(|max| max.with(max.saturating_add(pool.max_per_zone.unwrap_or(0))));
    pool.zones.iter_mut().for_each(|zones| zones.value.push(zone.clone()));
    let rules = pool.karpenter.iter_mut().flat_map(|it| &mut it.requirements);
    for rule in rules.filter(|rule| &*rule.key == ZONE && rule.operator == Operator::In) {
        rule.values.push(zone.clone());
        rule.values.sort();
    }
}

/// Spreads the nodes that the pool starts with over its zones as they are now.
fn deal_again(objects: &mut Objects, id: &ObjectName) -> Option<()> {
    let pool = objects.pools.get(id)?.clone();
    let count = objects.nodes_of(&pool).count() as u32;
    let listed = objects.nodes_of(&pool).filter(|node| node.span.is_some()).count() as u32;
    objects.resize_pool(id, listed).ok()?;
    objects.resize_pool(id, count).ok()
}
