//! What pools have done for pending pods, and what they cannot do, in words.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::kube::controllers::autoscaler;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId, PodId, PoolState};
use crate::words;

/// For how many pods of one event it is said why no pool grows.
const MOST_EXPLAINED: usize = 3;
/// About how many pools.
const MOST_POOLS: usize = 10;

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

/// Why the autoscaler adds no node for the pods that this event has left pending.
pub fn left_pending(cluster: &Cluster, pending_before: &[PodId]) -> Vec<String> {
    let is_new = |pod: &PodId| pending_before.binary_search(pod).is_err();
    let pods =
        cluster.pending_pods().filter(|pod| is_new(pod) && autoscaler::may_help(cluster, *pod));
    let pods = pods.unique_by(|&pod| cluster.pod(pod).workload().ok_or(pod));
    let each = pods.take(MOST_EXPLAINED).filter_map(|pod| {
        let refusals = refusals(cluster, PodInfo::for_pod(cluster, pod));
        let name = cluster.pod_name(pod);
        (!refusals.is_empty())
            .then(|| format!("No node is added for {name}. {}", refusals.join(" ")))
    });
    each.collect()
}

/// A sentence on the pool that can grow for it, if there is one.
pub fn growth(cluster: &mut Cluster, subject: PodInfo) -> Option<String> {
    let node = autoscaler::node_for(cluster, subject)?;
    let pool = cluster.pool_of(node)?.spec.id();
    Some(format!("The autoscaler can add a node to {pool} that would take it."))
}

/// A sentence for each pool, where none can grow for it.
pub fn refusals(cluster: &Cluster, subject: PodInfo) -> Vec<String> {
    let mut cycle_state = CycleState::new(cluster, subject);
    cycle_state.count_karpenter_domains();
    let sentence = |pool: &PoolState| {
        let is_own =
            |&it: &NodeId| cluster.pool_of(it).is_some_and(|it| it.spec.name == pool.spec.name);
        let each = cluster.model_nodes().filter(is_own).map(|node| {
            let reasons = cycle_state.explain(node, &cycle_state.filter(node).err()?);
            reasons.into_iter().next().map(|reason| reason.detail.unwrap_or(reason.text))
        });
        let can_come = |node| {
            cluster.is_below_max(node)
                && !cluster.is_in_outage(node)
                && cycle_state.filter(node).is_ok()
        };
        let id = pool.spec.id();
        match each.collect::<Option<Vec<_>>>() {
            Some(reasons) if reasons.is_empty() => {
                format!("{id} can make no node: its requirements exclude each other.")
            }
            Some(reasons) => {
                let reasons = reasons.into_iter().unique().take(3).join("; ");
                format!("A new node of {id} would not take it: {reasons}.")
            }
            None if pool.room() == 0 => {
                format!("{id} is at its maximum of {}.", words::count(pool.nodes, "node"))
            }
            None if pool.spec.max_per_zone.is_some()
                && !cluster.model_nodes().filter(is_own).any(can_come) =>
            {
                let nodes = words::count(pool.spec.max_per_zone.unwrap_or(0), "node");
                format!("{id} is at its maximum of {nodes} in each zone that would do.")
            }
            None => format!(
                "{id} gets no node for it: its priority is too low, or DaemonSets leave it no capacity."
            ),
        }
    };
    cluster
        .pools()
        .iter()
        .filter(|pool| pool.spec.can_grow())
        .take(MOST_POOLS)
        .map(sentence)
        .collect()
}
