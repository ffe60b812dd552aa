//! What an answer takes for granted about node pools.

use itertools::Itertools;

use crate::finding::{KubeNote, KubeReason, Notes};
use crate::kube::model::{Objects, Pool, PoolFormat, ZONE};
use crate::kube::state::{Cluster, GrowthLog};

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

/// Pods that every NodePool's taints keep off are meant for the nodes that Karpenter runs on.
pub fn outside_karpenter(cluster: &Cluster, notes: &mut Notes) {
    if !cluster.objects().has_only_karpenter() {
        return;
    }
    let nodes = cluster.node_ids().chain(cluster.model_nodes());
    let taints = nodes.map(|id| &cluster.node(id).conditions.taints).unique().collect_vec();
    let is_kept_off = |class| {
        let class = cluster.class(class);
        !taints.is_empty()
            && !class.spec().needs_karpenter()
            && taints.iter().all(|it| class.nodes.untolerated(it).is_some())
    };
    for id in cluster.workload_ids() {
        let state = cluster.workload(id);
        if state.replicas > 0
            && !state.spec.is_daemon_set()
            && is_kept_off(cluster.current_class(id))
        {
            notes.not_checked(
                state.name(),
                Some(state.spec.meta.span),
                KubeReason::NodesOutsideKarpenter,
            );
        }
    }
    for id in cluster.pending_pods() {
        let pod = cluster.pod(id);
        if pod.member.is_none() && is_kept_off(pod.class) {
            let span = pod.input().map(|it| it.meta.span);
            notes.not_checked(cluster.pod_name(id), span, KubeReason::NodesOutsideKarpenter);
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
