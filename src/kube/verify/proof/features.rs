//! What each feature of the model means for the proof: where it is bounded, or that the proof
//! declines. The structs are taken apart in full, so that a new field does not compile until it
//! has its answer here.

use crate::kube::analysis;
use crate::kube::model::{ArgoRollout, Controller};
use crate::kube::state::{Class, Cluster, PodState};
use crate::meta::Labels;
use crate::verify::Role;

/// False if the input, as given or as it settles, is in a state that counting knows nothing of.
pub fn can_be_counted(given: &Cluster, settled: &Cluster) -> bool {
    let is_ordinary = |cluster: &Cluster, pod: &PodState| {
        let PodState {
            // `dry_run` puts the pod in its group by these.
            origin: _,
            class: _,
            member: _,
            place: _,
            pinned: _,
            // `goals` declines where readiness matters.
            ready: _,
            // Only preemption looks at it.
            started: _,
            // It is gone before anything is scheduled, or else its node is down.
            terminating: _,
            // It holds capacity on a node that it may never get.
            nominated,
            awaits_volume,
            node_down,
            held,
        } = pod;
        let is_on_dead_node = pod.node().is_some_and(|node| cluster.node(node).is_down());
        nominated.is_none()
            && !(*awaits_volume || *node_down || *held)
            && (!is_on_dead_node || pod.is_daemon(cluster))
    };
    [given, settled].iter().all(|it| it.pod_ids().all(|id| is_ordinary(it, it.pod(id))))
        // An autoscaler acts only after an attempt has failed, but the limits of its pool can fail one.
        && settled.node_ids().all(|node| settled.limiting_pool(node).is_none())
        && dry_run_shows_all(settled)
        && settled.workload_ids().all(|id| has_bounds(settled.class(settled.current_class(id))))
}

/// Whether a service with several pods depends on one that `uptime` does not ask to stay up. In
/// all other cases a service is out only where the proof already fails for another.
pub fn depends_on_single_pod(cluster: &Cluster) -> bool {
    let is_redundant = |id| {
        analysis::untouched(cluster, id).is_some_and(|it| it.role == Role::Service && it.wanted > 1)
    };
    let mut all = cluster.objects().dependencies.iter();
    all.any(|it| is_redundant(&it.service) && !is_redundant(&it.on))
}

/// Whether the dry run shows every class of pod that the controllers make, and the most at a time.
pub fn dry_run_shows_all(cluster: &Cluster) -> bool {
    cluster.workload_ids().all(|id| match &cluster.workload(id).spec.controller {
        Controller::Deployment { .. }
        | Controller::ReplicaSet
        | Controller::StatefulSet(_)
        | Controller::DaemonSet { .. } => true,
        Controller::Rollout(rollout) => {
            let ArgoRollout {
                // A pod is scheduled with other labels than those that it ends with.
                role_labels,
                // The next step may start early, or not, by the order in which pods are bound.
                threshold,
                meta: _,
                replicas: _,
                selector: _,
                pods: _,
                strategy: _,
                anti_affinity: _,
                paused: _,
                invalid: _,
                unmodelled: _,
                revision: _,
                stable_hash: _,
                current_hash: _,
                live: _,
            } = &**rollout;
            let labels = [&role_labels.stable, &role_labels.new];
            threshold.is_none() && labels.iter().all(|it| **it == Labels::default())
        }
    })
}

fn has_bounds(class: &Class) -> bool {
    let Class {
        // Admission and ResourceQuota: `quotas`.
        admitted_pod: _,
        quota_charges: _,
        // DefaultPreemption: no attempt fails, but see `fit::can_preempt_safely`.
        priority: _,
        // NodeResourcesFit: `demand`.
        usage: _,
        // NodeName, NodeAffinity, NodeUnschedulable, TaintToleration, VolumeZone and
        // bound volumes do not depend on other pods: `suitable`.
        nodes: _,
        // VolumeBinding and NodeVolumeLimits: `volumes` and `demand`.
        claims: _,
        // VolumeRestrictions, NodePorts and required anti-affinity: `limits`.
        sole_claims: _,
        anti_affinity: _,
        repels: _,
        // Required affinity and PodTopologySpread: `domains`, `limits` and `ordinals`.
        affinity: _,
        hard_spread: _,
        // Scores, of which only `better_node` makes use.
        preferred: _,
        soft_spread: _,
        default_spread: _,
    } = class;
    // The dry run does not make the pods that replace lost ones, so it misses their gates.
    class.spec().scheduling_gates.is_empty()
}
