//! The nodes that pools start with, and the labels that they leave unknown.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::pool::is_zone_alias;
use super::{HOSTNAME, KARPENTER_POOL, Node, Objects, POOL, Pool, PoolFormat, REGION, ZONE};
use crate::meta::{ObjectName, Operator, Requirement, Text};
use crate::source::{InputError, Result, limits};

impl Objects {
    pub fn add_pool(&mut self, mut pool: Pool, live: bool) {
        let is_another = |old: &&Arc<Pool>| match (old.format, pool.format) {
            (PoolFormat::Karpenter, PoolFormat::Karpenter) => false,
            (PoolFormat::NodePools, _) => true,
            (old_format, format) => {
                old_format != format || old.name.span.file == pool.name.span.file
            }
        };
        pool.has_namesake = self.pools.get(&pool.id()).filter(is_another).is_some();
        self.pools.insert(pool.id(), live, pool);
    }

    /// Whether there is a node, or an autoscaler that can add one.
    pub fn has_nodes(&self) -> bool {
        !self.nodes.is_empty() || self.has_autoscaler()
    }

    pub fn has_autoscaler(&self) -> bool {
        self.pools.iter().any(|pool| pool.can_grow())
    }

    pub fn pool_of(&self, node: &Node) -> Option<&Arc<Pool>> {
        self.pools.get(&Pool::id_of(node.labels.get(POOL).filter(|_| !self.pools.is_empty())?))
    }

    pub fn nodes_of<'a>(&'a self, pool: &'a Pool) -> impl Iterator<Item = &'a Arc<Node>> {
        self.nodes.iter().filter(|node| node.labels.get(POOL) == Some(&pool.name.value))
    }

    /// Nodes that the input lists are the whole cluster, or of another than kind's. Gives the pools
    /// that are left out.
    pub fn drop_kind_cluster(&mut self) -> Vec<ObjectName> {
        let unused = self.pools.iter().filter(|it| it.format == PoolFormat::Kind);
        let unused = unused.filter(|_| !self.nodes.is_empty()).map(|it| it.id()).collect_vec();
        self.pools.retain(|id| !unused.contains(id));
        unused
    }

    /// Gives each pool its nodes: those of the input that it selects, or else new ones.
    pub fn fill_pools(&mut self) -> Result<()> {
        if let Some(pool) = self.pools.iter().find(|pool| pool.has_namesake) {
            return Err(pool.named_twice());
        }
        self.join_pools();
        for pool in self.pools.iter().cloned().collect_vec() {
            let listed = self.nodes_of(&pool).count();
            let is_ours = pool.format == PoolFormat::NodePools;
            if let Some(max) = pool.max.filter(|max| is_ours && (max.value as usize) < listed) {
                let message = format!("`max` is below the {listed} nodes that the pool selects");
                return Err(InputError::at(max.span, message));
            }
            // A dump shows what has become of the size that a cloud's pool was given.
            if let Some(count) = pool.count.filter(|_| is_ours || listed == 0) {
                self.make_nodes(&pool, count.value).map_err(|error| error.or_at(count.span))?;
            }
        }
        Ok(())
    }

    /// Labels the nodes that the input lists with the first pool that selects them.
    pub fn join_pools(&mut self) {
        let pool_for = |node: &Node| {
            let selects = |pool: &&Arc<Pool>| {
                !pool.select.is_empty() && pool.select.iter().all(|it| it.matches(&node.labels))
            };
            let is_free = node.span.is_some() && node.labels.get(POOL).is_none();
            Some(self.pools.iter().find(selects).filter(|_| is_free)?.name.value.clone())
        };
        let named = self.nodes.names().zip(self.nodes.iter());
        let joining = named.filter_map(|(name, node)| Some((pool_for(node)?, name.clone())));
        for (pool, name) in joining.collect_vec() {
            if let Some(node) = self.nodes.get_mut(&name) {
                node.labels = node.labels.with(POOL, pool);
            }
        }
    }

    /// As if the pool's `count` were written so. The last nodes go first, and `max` is raised if
    /// it is below the count.
    pub fn resize_pool(&mut self, id: &ObjectName, count: u32) -> Result<()> {
        let Some(pool) = self.pools.get_mut(id) else { return Ok(()) };
        pool.count = Some(pool.count.unwrap_or(pool.name.with(0)).with(count));
        if pool.max.is_some_and(|max| max.value < count) {
            pool.set_max(count.div_ceil(pool.limited_zones()));
        }
        let pool = pool.clone();
        let surplus: BTreeSet<_> =
            self.nodes_of(&pool).skip(count as usize).map(|node| node.name.clone()).collect();
        self.nodes.retain(|node| !surplus.contains(&node.name));
        self.make_nodes(&pool, count)?;
        self.find_unknown_labels();
        Ok(())
    }

    /// Adds nodes until the pool has `count`, each in the zone that has the fewest.
    fn make_nodes(&mut self, pool: &Pool, count: u32) -> Result<()> {
        let missing = (count as usize).saturating_sub(self.nodes_of(pool).count());
        if self.nodes.len() + missing > limits::NODES {
            return Err(limits::passed("the number of nodes", limits::NODES));
        }
        let models = self.zone_models(pool);
        let by_zone = self.nodes_of(pool).counts_by(|node| node.labels.get(ZONE).cloned());
        let size = |model: &Node| by_zone.get(&model.labels.get(ZONE).cloned()).copied();
        let mut sizes = models.iter().map(|model| size(model).unwrap_or(0)).collect_vec();
        let id = |name: &Text| ObjectName::cluster_scoped("node", name.clone());
        let mut names = (1..).map(|number| pool.node_name(number));
        for _ in 0..missing {
            let Some(at) = sizes.iter().position_min() else { break };
            let Some(name) = names.find(|name| self.nodes.get(&id(name)).is_none()) else { break };
            let mut node = models[at].copy_named(name);
            if let Some(own) = pool.named_nodes.iter().find(|it| it.name == node.name) {
                node.labels = node.labels.merged(&own.labels);
                node.taints.clone_from(&own.taints);
            }
            self.nodes.insert(id(&node.name), true, node);
            sizes[at] += 1;
        }
        Ok(())
    }

    /// A pool's open labels are unknown unless listed nodes show them, or its nodes are all yet to
    /// be made and so can have what pods ask for.
    pub fn find_unknown_labels(&mut self) {
        let lists_nodes = self.nodes.iter().any(|node| node.span.is_some());
        let is_unseen = |pool: &&Arc<Pool>| match self.nodes_of(pool).next() {
            Some(first) => first.span.is_none(),
            None => pool.count.is_some_and(|it| it.value > 0) || !lists_nodes && pool.can_grow(),
        };
        self.unseen_pools = self.pools.iter().filter(is_unseen).cloned().collect();
        if !self.unseen_pools.is_empty() {
            let keys = self.pod_specs().flat_map(|spec| spec.topology_keys());
            self.topology_keys = keys.map(|key| key.value.clone()).collect();
        }
    }

    /// Whether nodes of some pool may or may not have the label.
    pub fn pools_leave_unknown(&self, key: &str) -> bool {
        // Karpenter makes a node with the value that a pod asks for, but its domains stay unknown.
        let has_domains = || matches!(key, ZONE | REGION) || self.topology_keys.contains(key);
        let is_unknown =
            |pool: &Arc<Pool>| pool.leaves_open(key) && (pool.karpenter.is_none() || has_domains());
        key != HOSTNAME && self.unseen_pools.iter().any(is_unknown)
            || key != ZONE && is_zone_alias(key) && self.pools_leave_unknown(ZONE)
    }

    /// A plan may give Azure's zones by their numbers alone, without the region that labels have.
    pub(super) fn may_misname_zone(&self, rule: &Requirement) -> bool {
        let is_numbered = |pool: &Arc<Pool>| {
            let mut zones = pool.zones.iter().flat_map(|zones| &zones.value);
            pool.format == PoolFormat::Terraform && zones.any(|zone| zone.len() == 1)
        };
        &*rule.key == ZONE && self.unseen_pools.iter().any(is_numbered)
    }

    /// Karpenter itself runs on other nodes than its own, and this input shows none of those.
    pub fn has_only_karpenter(&self) -> bool {
        !self.unseen_pools.is_empty()
            && self.pools.iter().all(|pool| pool.karpenter.is_some())
            && self.nodes.iter().all(|node| node.span.is_none() && self.pool_of(node).is_some())
    }

    pub(super) fn asks_for_unlisted_nodes(&self, rule: &Requirement) -> bool {
        let is_elsewhere = || match rule.operator {
            Operator::DoesNotExist => &*rule.key == KARPENTER_POOL,
            _ => rule.key.contains("nodegroup"),
        };
        !self.unseen_pools.is_empty() && is_elsewhere() && self.has_only_karpenter()
    }
}

impl Pool {
    pub fn named_twice(&self) -> InputError {
        let message = format!("there are two pools named `{}`", self.name.value);
        InputError::at(self.name.span, message).help("rename or remove one")
    }

    /// Counted from 1.
    pub fn node_name(&self, number: usize) -> Text {
        match self.named_nodes.get(number - 1) {
            Some(node) => node.name.clone(),
            None => format!("{}-{number}", self.name.value).into(),
        }
    }
}
