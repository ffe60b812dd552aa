//! What a workload should have, and whether it has it.

use std::borrow::Cow;

use crate::kube::model::IntOrPercent;
use crate::kube::state::{Class, Cluster, NodeId, NodeRules, Pair, Phase, Progress, WorkloadId};

/// The pods that a workload should have.
pub fn desired(cluster: &Cluster, id: WorkloadId) -> u32 {
    let state = cluster.workload(id);
    if state.spec.is_daemon_set() { daemon_nodes(cluster, id) } else { state.replicas }
}

/// Whether the workload has exactly the pods that it should, all new and all running.
/// For either workload of a Canary, whether the release is over.
pub fn is_rolled_out(cluster: &Cluster, id: WorkloadId) -> bool {
    if let Some(pair) = cluster.pair(id) {
        return is_released(cluster, &pair);
    }
    let (all, new) =
        (cluster.headcount(id), cluster.revision_headcount(id, &cluster.workload(id).current));
    all == new && new.total() == new.running && new.running == desired(cluster, id)
}

fn daemon_nodes(cluster: &Cluster, id: WorkloadId) -> u32 {
    let class = cluster.class(cluster.current_class(id));
    cluster.node_ids().filter(|&node| should_run(cluster, class, node)).count() as u32
}

/// The DaemonSet controller sees only the template, and not what a RuntimeClass adds to a pod.
fn template_rules<'a>(cluster: &Cluster, class: &'a Class) -> Cow<'a, NodeRules> {
    let mut rules = Cow::Borrowed(&class.nodes);
    if let Some(runtime) = cluster.objects().runtime_class(class.spec()) {
        let NodeRules { selector, tolerations, .. } = rules.to_mut();
        selector.retain(|rule| runtime.node_selector.iter().all(|added| added.span != rule.span));
        tolerations.retain(|own| runtime.tolerations.iter().all(|added| added.span != own.span));
    }
    rules
}

/// Whether a DaemonSet keeps the pod that it has on this node.
pub fn may_stay(cluster: &Cluster, class: &Class, node: NodeId) -> bool {
    let (state, rules) = (cluster.node(node), template_rules(cluster, class));
    state.exists()
        && !class.admitted_pod.workload.is_some_and(|id| cluster.workload(id).dormant)
        && !state.conditions.failed
        && class.nodes.only.as_ref().is_none_or(|named| named.contains(&node))
        && rules.unmet(&state.spec).is_none()
        && !rules.evicted_by(&state.conditions.taints)
}

/// Whether a DaemonSet makes a pod for this node.
pub fn should_run(cluster: &Cluster, class: &Class, node: NodeId) -> bool {
    may_stay(cluster, class, node)
        && template_rules(cluster, class)
            .untolerated(&cluster.node(node).conditions.taints)
            .is_none()
}

/// The workload of the pair that Flagger is waiting for, as it is not ready.
pub fn awaited(cluster: &Cluster, pair: &Pair) -> Option<WorkloadId> {
    let canary = &pair.release.canary;
    let progressing =
        cluster.workload(pair.target).progress == Progress::Target(Phase::Progressing);
    if !canary.skips_analysis && !is_ready(cluster, pair.primary, canary.primary_threshold) {
        Some(pair.primary)
    } else {
        (progressing && !is_ready(cluster, pair.target, canary.canary_threshold))
            .then_some(pair.target)
    }
}

/// Whether this is the target of a Canary that is setting up its primary or running a release.
pub fn is_releasing(cluster: &Cluster, id: WorkloadId) -> bool {
    matches!(cluster.workload(id).progress, Progress::Target(phase) if !matches!(phase, Phase::Idle(_)))
}

/// Whether the target's latest revision has been through a whole release.
fn is_released(cluster: &Cluster, pair: &Pair) -> bool {
    let target = cluster.workload(pair.target);
    target.progress == Progress::Target(Phase::Idle(target.current.number))
        && is_ready(cluster, pair.primary, pair.release.canary.primary_threshold)
}

/// All its pods exist and are new, and this percentage of them runs.
fn is_ready(cluster: &Cluster, id: WorkloadId, threshold: u32) -> bool {
    let new = cluster.revision_headcount(id, &cluster.workload(id).current);
    new == cluster.headcount(id)
        && new.total() >= desired(cluster, id)
        && new.ready >= IntOrPercent::Percent(threshold).rounded_down(new.total())
}
