//! Sets the number of a pool's nodes, as a cloud's console does.

use itertools::Itertools;

use super::autoscaler;
use crate::kube::model::{POOL, ZONE};
use crate::kube::state::{Cluster, NodeId};
use crate::meta::Text;

pub fn nodes_of(cluster: &Cluster, pool: &Text) -> Vec<NodeId> {
    cluster.node_ids().filter(|&id| cluster.node(id).spec.labels.get(POOL) == Some(pool)).collect()
}

/// A node is added in the zone that has the fewest. Dead nodes go first, then the newest of the
/// zone that has the most. No PDB has a say. Nothing settles yet.
pub fn resize(cluster: &mut Cluster, pool: &Text, count: usize) {
    let mut nodes = nodes_of(cluster, pool);
    let zone = |cluster: &Cluster, id| cluster.node(id).spec.labels.get(ZONE).cloned();
    let mut sizes = nodes.iter().counts_by(|&id| zone(cluster, id));
    while nodes.len() > count {
        let rank = |id: NodeId| (cluster.node(id).is_down(), sizes[&zone(cluster, id)]);
        let Some(at) = nodes.iter().copied().position_max_by_key(rank) else { return };
        let node = nodes.remove(at);
        *sizes.entry(zone(cluster, node)).or_default() -= 1;
        cluster.remove_node(node);
    }
    let own = cluster.template_ids().filter(|&id| cluster.template(id).pool.name.value == *pool);
    let zoned = own.map(|id| (id, cluster.template(id).node.labels.get(ZONE).cloned()));
    let templates = zoned.unique_by(|(_, zone)| zone.clone()).collect_vec();
    for _ in nodes.len()..count {
        let smallest = templates.iter().min_by_key(|(_, zone)| sizes.get(zone));
        let Some((template, zone)) = smallest else { return };
        *sizes.entry(zone.clone()).or_default() += 1;
        autoscaler::add_node(cluster, *template);
    }
}
