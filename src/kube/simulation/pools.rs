//! The nodes that pools have gained, in words.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::kube::state::{Cluster, NodeId};
use crate::words;

/// A sentence for each pool that has nodes beyond the `known` ones, to which those are added.
pub fn new_nodes(cluster: &Cluster, known: &mut BTreeSet<NodeId>) -> Vec<String> {
    let new = cluster.added_nodes().filter(|&node| known.insert(node)).collect_vec();
    let each = cluster.pools().iter().filter_map(|pool| {
        let is_own =
            |it: &&NodeId| cluster.pool_of(**it).is_some_and(|it| it.spec.name == pool.spec.name);
        let names = new.iter().filter(is_own).map(|&node| cluster.node(node).name());
        let names = names.sorted_by_key(|name| (name.len(), *name)).collect_vec();
        let (id, count) = (pool.spec.id(), words::count(names.len(), "node"));
        (!names.is_empty()).then(|| format!("{id} gains {count}: {}.", words::list(names)))
    });
    each.collect()
}
