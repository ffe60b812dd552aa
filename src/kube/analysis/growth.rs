//! What autoscalers could add to a cluster, as upper bounds: no finding is certain if that would fix it.

use itertools::Itertools;

use crate::kube::model::{Amount, Pool, UNLIMITED};
use crate::kube::state::{Cluster, NodeId, PoolState};
use crate::meta::Text;

/// The nodes that the autoscaler has added to the pool, which it might have made differently.
pub fn added_to<'a>(cluster: &'a Cluster, pool: &'a Pool) -> impl Iterator<Item = NodeId> {
    let is_own = |&node: &NodeId| cluster.pool_of(node).is_some_and(|it| it.spec.name == pool.name);
    cluster.added_nodes().filter(is_own)
}

/// A node of each kind that an autoscaler can still add, or could have added in place of another.
pub fn possible_nodes(cluster: &Cluster) -> Vec<NodeId> {
    let is_open = |pool: &&PoolState| {
        pool.spec.can_grow() && (pool.room() > 0 || added_to(cluster, &pool.spec).next().is_some())
    };
    let open = cluster.pools().iter().filter(is_open).map(|pool| &pool.spec.name).collect_vec();
    let is_possible = |&node: &NodeId| {
        cluster.pool_of(node).is_some_and(|pool| open.contains(&&pool.spec.name))
            && !cluster.is_in_outage(node)
    };
    cluster.model_nodes().filter(is_possible).collect()
}

/// The nodes that exist, and then the possible ones.
pub fn nodes_and_possible(cluster: &Cluster) -> impl Iterator<Item = NodeId> + Clone {
    cluster.node_ids().chain(possible_nodes(cluster))
}

/// Whether a pool that can grow may have more values of the label than the input shows.
pub fn may_add_domains(cluster: &Cluster, key: &str) -> bool {
    let mut pools = possible_nodes(cluster).into_iter().filter_map(|node| cluster.pool_of(node));
    pools.any(|pool| pool.spec.leaves_open(key))
}

/// How much of a resource is free on all nodes, and on those that autoscalers can still add.
pub fn free_capacity(cluster: &Cluster, name: &str) -> Amount {
    let sized = cluster.node_ids().filter(|&node| cluster.limiting_pool(node).is_none());
    let free = sized
        .map(|id| cluster.node(id))
        .map(|it| it.spec.allocatable.get(name) - it.usage.get(name));
    free.map(|free| free.max(0)).sum::<Amount>() + spare_capacity(cluster, name)
}

/// The same, with what pods use.
pub fn capacity(cluster: &Cluster, name: &str) -> Amount {
    let size = |id| match cluster.limiting_pool(id) {
        Some(_) => cluster.node(id).usage.get(name),
        None => cluster.node(id).spec.allocatable.get(name),
    };
    cluster.node_ids().map(size).sum::<Amount>() + spare_capacity(cluster, name)
}

fn spare_capacity(cluster: &Cluster, name: &str) -> Amount {
    let spare = |pool: &PoolState| match pool.spec.limits() {
        Some(limits) => (limits.get(name) - pool.used.get(name)).max(0),
        None => {
            let templates = cluster.template_ids().map(|id| cluster.template(id));
            let own = templates.filter(|it| it.pool.name == pool.spec.name);
            let size = own.map(|it| it.node.allocatable.get(name).min(UNLIMITED)).max();
            size.unwrap_or(0) * Amount::from(pool.room())
        }
    };
    cluster.pools().iter().map(spare).sum()
}

/// A node's name, or what to call one that does not exist yet.
pub fn node_title(cluster: &Cluster, node: NodeId) -> Text {
    match cluster.pool_of(node).filter(|_| cluster.node(node).conditions.dormant) {
        Some(pool) => format!("a new node of {}", pool.spec.id()).into(),
        None => cluster.node(node).name().clone(),
    }
}
