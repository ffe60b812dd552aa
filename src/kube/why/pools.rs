//! What each pool that has an autoscaler can do for a pod that no node takes.

use itertools::Itertools;

use crate::kube::controllers::autoscaler;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId, PoolState};
use crate::words;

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
            None => format!(
                "{id} gets no node for it: its priority is too low, or DaemonSets leave it no room."
            ),
        }
    };
    cluster.pools().iter().filter(|pool| pool.spec.can_grow()).map(sentence).collect()
}
