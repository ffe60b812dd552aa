//! What an answer takes for granted about node pools.

use crate::finding::{KubeNote, KubeReason, Notes};
use crate::kube::model::{Objects, Pool, PoolFormat, ZONE};
use crate::kube::state::GrowthLog;

/// To be called last, once every scenario has been simulated.
pub fn after_growth(objects: &Objects, log: &GrowthLog, notes: &mut Notes) {
    for (name, workloads) in log.read() {
        let id = Pool::id_of(&name);
        notes.about(KubeNote::PoolGrows(id.to_string()), workloads);
        let Some(pool) = objects.pools.get(&id) else { continue };
        if pool.karpenter.is_some() {
            notes.about(KubeNote::NewNodeSizeUnknown, [&id]);
        }
        if pool.leaves_open(ZONE) && objects.knows_node_label(ZONE) {
            notes.about(KubeNote::ZonesTakenFromNodes, [&id]);
        }
    }
}

/// An instance type says nothing here: that would take a catalogue.
pub fn sizes(objects: &Objects, notes: &mut Notes) {
    if objects.pools.is_empty() || objects.nodes.iter().all(|node| node.room_span.is_none()) {
        return;
    }
    let is_unsized = |pool: &Pool| {
        matches!(pool.format, PoolFormat::Eksctl | PoolFormat::Terraform)
            && objects.nodes_of(pool).all(|node| node.room_span.is_none())
            && (pool.can_grow() || objects.nodes_of(pool).next().is_some())
    };
    for pool in objects.pools.iter().filter(|pool| is_unsized(pool)) {
        notes.guess(pool.id(), Some(pool.name.span), KubeReason::PoolSizeUnknown);
    }
}
