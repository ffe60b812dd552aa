//! Node pools as they stand: how many nodes each has, and the dormant slots that it can grow into.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Class, ClassId, Cluster, NodeId, TemplateId, Undo};
use crate::kube::model::{NodeTemplate, POOL, Pool, Resources, ZONE};
use crate::meta::{ObjectName, Requirement, Text};
use crate::source::{Result, limits};

/// The slots that a template has to spare, so that most scenarios need make none.
pub const SPARE_SLOTS: usize = 3;
/// Nodes and dormant slots together.
pub const MOST_SLOTS: usize = 3 * limits::NODES;

#[derive(Clone, Debug)]
pub struct PoolState {
    pub spec: Arc<Pool>,
    /// Those that count toward its maximum. A dead node does not, if it is removed.
    pub nodes: u32,
    /// The same by zone, if each zone has a maximum.
    pub by_zone: BTreeMap<Text, u32>,
    /// What counts toward its limits: the capacity of the nodes that the input lists, and the
    /// requests on the others, whose capacity is unknown and at least that.
    pub used: Resources,
}

impl PoolState {
    /// How many nodes an autoscaler may still add.
    pub fn room(&self) -> u32 {
        self.spec.max.map_or(0, |max| max.saturating_sub(self.nodes))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct PoolIndex {
    pools: Vec<PoolState>,
    by_name: FxHashMap<Text, usize>,
    /// By node; empty without pools.
    of_node: Vec<Option<usize>>,
    /// By template.
    dormant: Vec<BTreeSet<NodeId>>,
    /// Each class with its preferences as hard rules.
    hardened: FxHashMap<ClassId, ClassId>,
}

/// For each pool, the workloads that it has grown for, in this cluster or in any copy of it.
#[derive(Clone, Debug, Default)]
pub struct GrowthLog(Arc<Mutex<BTreeMap<Text, BTreeSet<ObjectName>>>>);

impl GrowthLog {
    pub fn record(&self, pool: &Text, workload: ObjectName) {
        let mut log = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        log.entry(pool.clone()).or_default().insert(workload);
    }

    pub fn read(&self) -> BTreeMap<Text, BTreeSet<ObjectName>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Cluster {
    pub fn pools(&self) -> &[PoolState] {
        &self.index.pools.pools
    }

    pub fn pool_named(&self, name: &str) -> Option<&PoolState> {
        Some(&self.pools()[*self.index.pools.by_name.get(name)?])
    }

    pub fn pool_of(&self, node: NodeId) -> Option<&PoolState> {
        Some(&self.pools()[(*self.index.pools.of_node.get(node.index())?)?])
    }

    /// Whether the maximums of its pool let an autoscaler add this node.
    pub fn is_below_max(&self, slot: NodeId) -> bool {
        self.pool_of(slot).is_some_and(|pool| {
            let in_zone = |most| {
                let nodes =
                    self.nodes[slot].spec.labels.get(ZONE).and_then(|it| pool.by_zone.get(it));
                nodes.is_none_or(|&nodes| nodes < most)
            };
            pool.room() > 0 && pool.spec.max_per_zone.is_none_or(in_zone)
        })
    }

    /// The node's pool, if its pods count toward that pool's limits.
    pub fn limiting_pool(&self, node: NodeId) -> Option<&PoolState> {
        self.pool_of(node)
            .filter(|it| it.spec.limits().is_some() && self.nodes[node].spec.span.is_none())
    }

    pub fn template(&self, id: TemplateId) -> &NodeTemplate {
        &self.templates[id.index()]
    }

    /// Those of the pools that were not deleted.
    pub fn template_ids(&self) -> impl Iterator<Item = TemplateId> {
        let ids = (0..self.templates.len()).map(TemplateId::at);
        ids.filter(|&id| self.pool_named(&self.template(id).pool.name).is_some())
    }

    /// The slot that the template's next node gets. A pool that can grow always has one, below the
    /// limit on nodes.
    pub fn next_slot(&self, template: TemplateId) -> Option<NodeId> {
        self.index.pools.dormant[template.index()].first().copied()
    }

    /// The next node of each template that an autoscaler can use, whether or not its pool is full.
    pub fn model_nodes(&self) -> impl Iterator<Item = NodeId> {
        let growing = self.template_ids().filter(|&id| self.template(id).pool.can_grow());
        growing.filter_map(|id| self.next_slot(id))
    }

    /// The nodes that were added to pools, and still exist.
    pub fn added_nodes(&self) -> impl Iterator<Item = NodeId> {
        let slots = if self.templates.is_empty() { 0 } else { self.nodes.len() };
        let is_added = |&id: &NodeId| self.nodes[id].template.is_some() && self.nodes[id].exists();
        (0..slots).map(NodeId::at).filter(is_added)
    }

    /// Refuses a pool of so many nodes, if the cluster would be past the limit with it.
    pub fn check_pool_size(&self, pool: &str, nodes: usize) -> Result<()> {
        let own = self.pool_named(pool).map_or(0, |pool| pool.nodes as usize);
        match (self.node_ids().count() - own).saturating_add(nodes) > limits::NODES {
            true => Err(limits::passed("the number of nodes", limits::NODES)),
            false => Ok(()),
        }
    }

    /// Adds a node of the template. `None` at the limit on nodes.
    pub fn grow(&mut self, template: TemplateId) -> Option<NodeId> {
        self.keep_spare_slot(template);
        let slot = self.next_slot(template)?;
        self.wake_node(slot);
        Some(slot)
    }

    /// Sees that the template still has a dormant slot after its next node.
    pub fn keep_spare_slot(&mut self, template: TemplateId) {
        if self.index.pools.dormant[template.index()].len() < 2 {
            // Doubling keeps the number of rebuilds small, however far the pool grows.
            let made = self.nodes.iter().filter(|it| it.template == Some(template)).count();
            self.reserve_for(&[(template, made.max(SPARE_SLOTS) + 1)]);
        }
    }

    /// Sees that each template has so many dormant slots.
    pub fn reserve_for(&mut self, wanted: &[(TemplateId, usize)]) {
        let slots = wanted.iter().flat_map(|&(id, count)| {
            let missing = count.saturating_sub(self.index.pools.dormant[id.index()].len());
            let names = self.template(id).names().filter(|name| self.node_named(name).is_none());
            let model = &self.template(id).node;
            names.take(missing).map(move |name| (model.copy_named(name), Some(id)))
        });
        let room = MOST_SLOTS.saturating_sub(self.nodes.len());
        let slots = slots.take(room).collect_vec();
        self.reserve_slots(slots.into_iter());
    }

    pub(super) fn reserve_first_slots(&mut self) {
        let growing = self.template_ids().filter(|&id| self.template(id).pool.can_grow());
        self.reserve_for(&growing.map(|id| (id, SPARE_SLOTS)).collect_vec());
    }

    /// Slots of a template that is no more are never woken.
    pub(super) fn replace_templates(&mut self, new: Vec<NodeTemplate>) {
        let same = |old: &NodeTemplate| new.iter().position(|it| it.makes_same_nodes(old));
        let ids = self.templates.iter().map(|old| same(old).map(TemplateId::at)).collect_vec();
        for node in &mut self.nodes {
            node.template = node.template.and_then(|old| ids[old.index()]);
        }
        self.templates = new.into();
    }

    /// Whether the node would be in a zone, or other domain, that has failed as a whole.
    pub fn is_in_outage(&self, node: NodeId) -> bool {
        let labels = &self.nodes[node].spec.labels;
        self.outages.iter().any(|rule| rule.matches(labels))
    }

    pub fn update_outages(&mut self, change: impl FnOnce(&mut Vec<Requirement>)) {
        let old = self.outages.clone();
        change(&mut self.outages);
        if old != self.outages {
            self.history.record(|| Undo::Outages(old));
        }
    }

    /// The class with its preferred anti-affinity and its soft spread constraints as hard rules.
    /// `None` if it has neither. It lasts until slots are next made.
    pub fn hardened_class(&mut self, id: ClassId) -> Option<ClassId> {
        if let Some(&known) = self.index.pools.hardened.get(&id) {
            return Some(known);
        }
        let mut class = Class::clone(&self.classes[id]);
        let soft =
            std::mem::take(&mut class.soft_spread).into_iter().filter(|_| !class.default_spread);
        let avoided =
            class.preferred.iter().filter(|(weight, _)| *weight < 0).map(|&(_, term)| term);
        let (soft, avoided) = (soft.collect_vec(), avoided.collect_vec());
        if soft.is_empty() && avoided.is_empty() {
            return None;
        }
        class.hard_spread.extend(soft);
        class.anti_affinity.extend(avoided);
        // No pod ever has this class, so it carries no term that another could meet.
        let pod = &class.admitted_pod;
        self.pod_index.add_class(&pod.namespace, &pod.labels, Vec::new());
        let hardened = ClassId::at(self.classes.len());
        self.classes.push(Arc::new(class));
        self.index.pools.hardened.insert(id, hardened);
        Some(hardened)
    }

    pub(super) fn index_pools(&mut self) {
        if self.objects.pools.is_empty() {
            return;
        }
        let empty = |spec: &Arc<Pool>| PoolState {
            spec: spec.clone(),
            nodes: 0,
            by_zone: BTreeMap::new(),
            used: Resources::default(),
        };
        let index = &mut self.index.pools;
        index.pools = self.objects.pools.iter().map(empty).collect();
        index.by_name =
            self.objects.pools.iter().map(|it| it.name.value.clone()).zip(0..).collect();
        let pools =
            self.nodes.iter().map(|node| index.by_name.get(node.spec.labels.get(POOL)?).copied());
        index.of_node = pools.collect();
        index.dormant = vec![BTreeSet::new(); self.templates.len()];
        (0..self.nodes.len()).for_each(|at| self.count_in_pool(NodeId::at(at), 1));
    }

    /// Enters a node in its pool's counts (`sign` 1) or takes it out (-1).
    pub(super) fn count_in_pool(&mut self, id: NodeId, sign: i32) {
        let Some(&Some(pool)) = self.index.pools.of_node.get(id.index()) else { return };
        let node = &self.nodes[id];
        let counts = node.exists() && (!node.conditions.failed || self.dead_node_stays(id));
        let index = &mut self.index.pools;
        if let Some(template) = node.template.filter(|_| node.conditions.dormant) {
            let slots = &mut index.dormant[template.index()];
            _ = if sign > 0 { slots.insert(id) } else { slots.remove(&id) };
        }
        if counts {
            let pool = &mut index.pools[pool];
            pool.nodes = pool.nodes.saturating_add_signed(sign);
            if let Some(zone) = pool.spec.max_per_zone.and_then(|_| node.spec.labels.get(ZONE)) {
                let nodes = pool.by_zone.entry(zone.clone()).or_default();
                *nodes = nodes.saturating_add_signed(sign);
            }
            if node.spec.span.is_some() && node.spec.room_span.is_some() {
                pool.used.add(&node.spec.allocatable.resources, sign);
            }
        }
    }

    /// Counts the requests of a pod on this node toward the limits of its pool.
    pub(super) fn charge_pool(&mut self, node: NodeId, class: ClassId, sign: i32) {
        if self.limiting_pool(node).is_some()
            && let Some(pool) = self.index.pools.of_node[node.index()]
        {
            self.index.pools.pools[pool].used.add(&self.classes[class].usage.requests, sign);
        }
    }
}
