//! What a verdict guesses about nodes that the input does not list: their domain, size and pods.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::sources::sources;
use crate::finding::{KubeReason, Notes};
use crate::kube::model::{Objects, POOL, Pod, Pool, Resources};
use crate::kube::state::{Cluster, NodeId};
use crate::meta::{Effect, ObjectName, Operator};
use crate::sim::Event;
use crate::verify::Question;

/// How the labels end by which a NodePool can bound the size of its nodes.
const SIZE_LABELS: [&str; 7] = [
    "/instance-cpu",
    "/instance-memory",
    "/instance-size",
    "/instance-type",
    "/sku-cpu",
    "/sku-memory",
    "/sku-name",
];

/// For the cluster as given, once every scenario has been simulated: only a pool that has made a
/// node bears on the answer.
pub fn after_verify(cluster: &Cluster, question: &Question, notes: &mut Notes) {
    let (objects, grown) = (cluster.objects(), cluster.growth_log.read());
    let scaled = question.events.iter().filter_map(|event| match event {
        Event::Scale { id, .. } => {
            Some(id.trim_start_matches("nodepool/").trim_start_matches("pool/").into())
        }
        _ => None,
    });
    let growing: BTreeSet<_> = grown.keys().cloned().chain(scaled).collect();
    let is_growing =
        |&id: &NodeId| cluster.pool_of(id).is_some_and(|it| growing.contains(&it.spec.name.value));
    let made = cluster.node_ids().filter(|&id| cluster.node(id).spec.span.is_none());
    let made = made.chain(cluster.model_nodes().filter(is_growing)).collect_vec();
    if let Some(label) = question.domain.as_ref().filter(|_| question.failures > 0) {
        unknown_domains(cluster, &made, label, notes);
    }
    for pool in objects.pools.iter() {
        let has_made =
            |&id: &NodeId| cluster.pool_of(id).is_some_and(|it| it.spec.name == pool.name);
        if growing.contains(&pool.name.value) || made.iter().any(has_made) {
            unlisted_daemon_sets(objects, pool, notes);
        }
        if grown.get(&pool.name.value).is_some_and(|needy| may_be_too_small(cluster, pool, needy)) {
            notes.guess(pool.id(), Some(pool.name.span), KubeReason::InstanceSizeUnknown);
        }
    }
}

/// Such a node never fails, and takes the pods of the domain that it may be in.
fn unknown_domains(cluster: &Cluster, made: &[NodeId], label: &str, notes: &mut Notes) {
    let is_used = |id| {
        let node = cluster.node(id);
        cluster.class_ids().map(|class| cluster.class(class)).any(|class| {
            !class.admitted_pod.daemon
                && class.nodes.untolerated(&node.conditions.taints).is_none()
                && class.nodes.unmet(&node.spec).is_none()
        })
    };
    let unlabelled = made
        .iter()
        .filter(|&&id| label != POOL && cluster.node(id).spec.labels.get(label).is_none());
    let pool_name = |id| cluster.pool_of(id).map(|pool| &pool.spec.name.value);
    for &id in unlabelled.unique_by(|&&id| (pool_name(id).ok_or(id), cluster.node(id).template)) {
        let reason = KubeReason::UnknownDomain(label.to_owned());
        match cluster.pool_of(id).map(|pool| &pool.spec) {
            // A listed node of the pool shows that it lacks the label.
            Some(pool)
                if !pool.leaves_open(label)
                    || cluster.objects().nodes_of(pool).any(|it| it.span.is_some()) => {}
            _ if !is_used(id) => {}
            Some(pool) => notes.guess(pool.id(), Some(pool.name.span), reason),
            None => notes.guess(format_args!("node/{}", cluster.node(id).name()), None, reason),
        }
    }
}

/// Those whose pods would use capacity or a host port on the pool's new nodes.
fn unlisted_daemon_sets(objects: &Objects, pool: &Pool, notes: &mut Notes) {
    let listed = objects.nodes_of(pool).filter(|node| node.span.is_some()).collect_vec();
    let is_sized = match pool.karpenter {
        Some(_) => pool.limits().is_some(),
        None => pool.size.is_some() || listed.iter().any(|node| node.room_span.is_some()),
    };
    let listed: BTreeSet<_> = listed.iter().map(|node| &node.name).collect();
    let would_run = |pod: &Pod| {
        let mut taints = pool.taints.iter().filter(|it| it.effect != Effect::PreferNoSchedule);
        match listed.is_empty() {
            true => taints.all(|taint| pod.spec.tolerations.iter().any(|it| it.tolerates(taint))),
            false => pod.node.as_deref().is_some_and(|node| listed.contains(node)),
        }
    };
    for pod in objects.pods.iter() {
        if let Some(set) = objects.unlisted_daemon_set(pod)
            && (is_sized || !pod.spec.host_ports.is_empty())
            && would_run(pod)
        {
            notes.guess(set, Some(pod.meta.span), KubeReason::DaemonSetNotListed);
        }
    }
}

/// Whether Karpenter may allow no instance type for these workloads. Without any sizes in the
/// input, the claim is about the rules alone.
fn may_be_too_small(cluster: &Cluster, pool: &Pool, needy: &BTreeSet<ObjectName>) -> bool {
    let objects = cluster.objects();
    let is_bounded = pool.karpenter.iter().flat_map(|it| &it.requirements).any(|rule| {
        matches!(rule.operator, Operator::In | Operator::Lt)
            && SIZE_LABELS.iter().any(|it| rule.key.ends_with(it))
    });
    if !is_bounded || objects.nodes.iter().all(|node| node.room_span.is_none()) {
        return false;
    }
    let sized = objects.nodes_of(pool).filter(|node| node.room_span.is_some());
    let sized = sized.filter_map(|node| cluster.node_named(&node.name)).collect_vec();
    let takes = |id: NodeId, name: &str, amount| {
        let node = cluster.node(id);
        let daemons = node.pods.iter().filter(|&&pod| cluster.pod(pod).is_daemon(cluster));
        let used = daemons.fold(amount, |sum, &pod| sum + cluster.class_of(pod).usage.get(name));
        used <= node.spec.allocatable.get(name)
    };
    let requests = sources(objects, objects).filter(|it| needy.contains(&it.workload));
    requests.map(|it| &it.spec.requests.total).unique().any(|requests| {
        *requests != Resources::default()
            && !sized
                .iter()
                .any(|&id| requests.iter().all(|(name, amount)| takes(id, name, amount)))
    })
}
