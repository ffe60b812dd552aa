//! What an answer about where pods go takes for granted.

use itertools::Itertools;

use super::sources::sources;
use super::{admission, delivery, namespaces, pools, volumes};
use crate::finding::{KubeNote, KubeReason, Notes};
use crate::kube::controllers::node_lifecycle;
use crate::kube::model::{Component, Machine, Objects, Other, PodSpec, UNLIMITED};
use crate::kube::scheduler::{SAMPLING_FROM, unschedulable_for_unknown_cause};
use crate::kube::state::{Cluster, Place, PodId, owners};
use crate::meta::{ObjectName, Text};
use crate::source::Span;
use crate::verify::Question;

/// For any answer about the cluster as given.
pub fn for_placement(cluster: &Cluster, notes: &mut Notes) {
    let objects = cluster.objects();
    admission::note_quotas(cluster, notes);
    delivery::note_rollbacks(cluster, notes);
    let hooks = objects.others.names().zip(objects.others.iter());
    let hooks = hooks.filter(|(_, other)| ***other == Other::Hook);
    notes.about(KubeNote::HookPods, hooks.map(|(name, _)| name));
    if !objects.has_nodes() {
        return;
    }
    if objects.nodes.len() >= SAMPLING_FROM {
        notes.add(KubeNote::AllNodesScored { sampling_from: SAMPLING_FROM });
    }
    for pod in unschedulable_for_unknown_cause(cluster) {
        let (name, span) = workload(cluster, pod);
        notes.not_checked(name, span, KubeReason::UnschedulableInDump);
    }
    let elsewhere = cluster.pod_ids().filter(|&pod| cluster.pod(pod).place == Place::Elsewhere);
    for (name, span) in elsewhere.map(|pod| workload(cluster, pod)) {
        notes.guess(name, span, KubeReason::NodeNotListed);
    }
    node_sizes(cluster, notes);
    pools::sizes(objects, notes);
    pools::outside_karpenter(cluster, notes);
    namespaces::note_unlisted(objects, notes);
    if objects.has_stand_in_nodes() || !objects.pools.is_empty() {
        unknown_labels(objects, notes);
    }
}

/// For any answer that lets the cluster as given settle.
pub fn for_settling(cluster: &Cluster, notes: &mut Notes) {
    delivery::note_events(cluster, notes);
    let mut components = cluster.objects().control_plane.iter().map(|it| it.component);
    if components.len() > 0 && !components.contains(&Component::Etcd) {
        notes.add(KubeNote::EtcdNotListed);
    }
    let workloads = || cluster.workload_ids().map(|id| cluster.workload(id));
    let inferred = workloads().filter(|state| state.inferred && !state.spec.is_job());
    notes.about(KubeNote::KnownByPods, inferred.map(|state| state.name()));
    let overruled = workloads().filter(|state| {
        state.spec.written_replicas().is_some_and(|written| {
            cluster.objects().autoscaled(&state.spec, written.value) != written.value
        })
    });
    notes.about(KubeNote::AutoscalerSetsReplicas, overruled.map(|state| state.name()));
    let jobs = cluster.objects().jobs.iter().filter(|job| job.wanted > 0).map(|job| &job.meta.name);
    notes.about(KubeNote::JobsTakeNoRoom, jobs.filter(|job| cluster.workload_named(job).is_none()));
    let unready = cluster.pod_ids().filter(|&id| {
        let pod = cluster.pod(id);
        pod.is_given_unready() && !pod.terminating
    });
    notes.about(KubeNote::UnreadyPods, unready.map(|pod| cluster.pod_name(pod)));
}

/// To be called before `verify` starts, since it does not judge what is not checked.
pub fn for_verify(cluster: &Cluster, question: &Question, notes: &mut Notes) {
    for_placement(cluster, notes);
    for_settling(cluster, notes);
    missing_partners(cluster, notes);
    volumes::note_unknown_labels(cluster.objects(), question, notes);
    for id in cluster.pod_ids().filter(|&id| cluster.pod(id).member.is_none()) {
        if cluster.pod(id).is_of_job() {
            let (name, span) = workload(cluster, id);
            notes.guess(name, span, KubeReason::JobNotListed);
        }
    }
    let is_assumed = |node| cluster.is_assumed_removed(node);
    if question.failures > 0 && cluster.node_ids().chain(cluster.model_nodes()).any(is_assumed) {
        let held = cluster
            .workload_ids()
            .filter(|&id| node_lifecycle::holds_name_or_disk(cluster, cluster.current_class(id)));
        notes.about(KubeNote::DeadNodeRemoved, held.map(|id| cluster.workload(id).name()));
    }
}

/// For `verify`, which can judge nothing without nodes.
pub fn without_nodes(objects: &Objects, notes: &mut Notes) {
    for source in sources(objects, objects) {
        notes.not_checked(source.workload, Some(source.span), KubeReason::NoNodes);
    }
}

/// The name under which a pod is judged, and where the input has the pod.
fn workload(cluster: &Cluster, pod: PodId) -> (ObjectName, Option<Span>) {
    match cluster.pod(pod).input() {
        Some(given) => (owners::workload_name(given, cluster.objects()), Some(given.meta.span)),
        None => (cluster.pod_name(pod), None),
    }
}

fn node_sizes(cluster: &Cluster, notes: &mut Notes) {
    let objects = cluster.objects();
    let written = objects.nodes.iter().filter(|node| node.span.is_some());
    let unlimited = written.filter(|node| node.allocatable.unlisted == UNLIMITED).collect_vec();
    if unlimited.len() == objects.nodes.len() && !unlimited.is_empty() {
        notes.add(KubeNote::NoNodeSizes);
    } else {
        // No answer rests on the size of a node whose taints keep every pod off it.
        let is_used = |id| {
            let taints = &cluster.node(id).conditions.taints;
            cluster
                .class_ids()
                .any(|class| cluster.class(class).nodes.untolerated(taints).is_none())
        };
        for node in unlimited.iter().filter(|it| cluster.node_named(&it.name).is_none_or(is_used)) {
            notes.guess(format_args!("node/{}", node.name), node.span, KubeReason::NodeSizeUnknown);
        }
    }
    let reported = objects.nodes.iter().find(|node| node.machine != Machine::Unreported);
    let is_system = |name: &ObjectName| name.namespace.as_deref() == Some("kube-system");
    if let Some(node) = reported.filter(|_| !objects.pods.names().any(is_system)) {
        notes.guess("namespace/kube-system", node.span, KubeReason::PartialDump);
    }
}

fn unknown_labels(objects: &Objects, notes: &mut Notes) {
    for source in sources(objects, objects) {
        let spec = source.spec;
        let required = unknown_required_labels(spec, objects).collect_vec();
        for &(label, span) in &required {
            notes.guess(&source.workload, Some(span), KubeReason::UnknownLabel(label.to_string()));
        }
        let wishes = spec.node_wishes().filter(|rule| !objects.can_judge(rule)).map(|it| &it.key);
        let keys = spec.topology_keys().map(|key| &key.value);
        let all = wishes.chain(keys.filter(|key| !objects.knows_node_label(key)));
        let preferred = all.filter(|key| required.iter().all(|(label, _)| label != key));
        notes.about(KubeNote::PreferredLabelsUnknown, preferred);
    }
}

fn unknown_required_labels<'a>(
    spec: &'a PodSpec,
    objects: &'a Objects,
) -> impl Iterator<Item = (&'a Text, Span)> {
    let runtime = objects.runtime_class(spec).into_iter().flat_map(|it| &it.node_selector);
    let rules = spec.node_requirements().chain(runtime).filter(|rule| !objects.can_judge(rule));
    let terms = spec.affinity.required.iter().chain(&spec.anti_affinity.required);
    let spread = spec.spread.iter().filter(|spread| spread.hard.value);
    let keys = terms.map(|term| &term.topology_key).chain(spread.map(|it| &it.topology_key));
    let keys = keys.filter(|key| !objects.knows_node_label(key));
    rules.map(|rule| (&rule.key, rule.span)).chain(keys.map(|key| (&key.value, key.span)))
}

/// Required affinity to pods that the input lacks would look like a loss.
fn missing_partners(cluster: &Cluster, notes: &mut Notes) {
    let lacks_partner = |class| {
        let term = cluster.class(class).affinity.first()?;
        cluster.pod_index().query(term.query).classes.is_empty().then_some(term.span)
    };
    for id in cluster.workload_ids() {
        let state = cluster.workload(id);
        let has_pods = state.replicas > 0 || state.spec.is_daemon_set();
        if let Some(span) = lacks_partner(cluster.current_class(id)).filter(|_| has_pods) {
            notes.not_checked(state.name(), Some(span), KubeReason::PartnerNotListed);
        }
    }
    for pod in cluster.pending_pods().filter(|&pod| cluster.pod(pod).member.is_none()) {
        if let Some(span) = lacks_partner(cluster.pod(pod).class) {
            notes.not_checked(cluster.pod_name(pod), Some(span), KubeReason::PartnerNotListed);
        }
    }
}
