//! What the API server refuses: changing a field that is fixed for life, and deleting what is built in.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::kube::model::{Controller, Objects, Pod, PodRequest, PodSpec, Workload};
use crate::kube::state::Cluster;
use crate::meta::{ObjectName, Selector};

/// Each object of the change that is refused, with a sentence on why.
pub fn refused_objects(cluster: &Cluster, change: &Objects) -> BTreeMap<ObjectName, String> {
    let objects = cluster.objects();
    let workloads = change.workloads.iter().filter_map(|new| {
        Some((&new.meta, immutable_field(objects.workloads.get(&new.meta.name)?, new)?))
    });
    let classes = change.priority_classes.iter().filter_map(|new| {
        let old = objects.priority_classes.get(&new.meta.name)?;
        first_changed([
            ("`value`", old.value != new.value),
            ("`preemptionPolicy`", old.preempts != new.preempts),
        ])
        .map(|field| (&new.meta, field))
    });
    let existing = cluster
        .pod_ids()
        .filter(|_| !change.pods.is_empty())
        .filter_map(|id| Some((id, change.pods.get(&cluster.pod_name(id))?)));
    let pods = existing
        .filter(|(id, new)| moves_pod(cluster.class_of(*id).spec(), cluster.pod(*id).input(), new))
        .map(|(_, new)| (&new.meta, "placement and requests"));
    (workloads.chain(classes).chain(pods))
        .map(|(meta, field)| {
            (
                meta.name.clone(),
                format!(
                    "{} stays as it was: its {field} cannot be changed once it exists.",
                    meta.name
                ),
            )
        })
        .chain(unadmitted(cluster, change))
        .collect()
}

/// The new pods that a webhook with no backend turns away.
fn unadmitted(cluster: &Cluster, change: &Objects) -> Vec<(ObjectName, String)> {
    let refusal = |pod: &Arc<Pod>| {
        let name = &pod.meta.name;
        let webhook =
            cluster.refusing_labels(PodRequest::Create, &name.namespace(), &pod.meta.labels)?;
        let is_new = cluster.pod_ids().all(|id| cluster.pod_name(id) != *name);
        is_new.then(|| (name.clone(), format!("{name} is not created: {webhook}.")))
    };
    change.pods.iter().filter_map(refusal).collect()
}

/// The manifests that could not be applied to the dump that comes with them, each with the field at fault.
pub fn immutable_changes(objects: &Objects) -> impl Iterator<Item = (&ObjectName, &'static str)> {
    objects
        .workloads
        .iter()
        .filter_map(|new| Some((&new.meta.name, immutable_field(new.live.as_ref()?, new)?)))
}

pub fn refused_deletion(name: &ObjectName) -> Option<String> {
    let protected = match &*name.kind {
        "namespace" => matches!(&*name.name, "default" | "kube-system" | "kube-public"),
        "priorityclass" => name.name.starts_with("system-"),
        _ => false,
    };
    protected.then(|| format!("{name} is built in, and cannot be deleted."))
}

fn first_changed<const N: usize>(fields: [(&'static str, bool); N]) -> Option<&'static str> {
    fields.into_iter().find(|(_, changed)| *changed).map(|(field, _)| field)
}

fn immutable_field(old: &Workload, new: &Workload) -> Option<&'static str> {
    let rules = |selector: &Selector| {
        selector.requirements.iter().map(|rule| rule.value.clone()).sorted().collect_vec()
    };
    let (policy, claims) = match (&old.controller, &new.controller) {
        (Controller::StatefulSet(old), Controller::StatefulSet(new)) => {
            (old.parallel != new.parallel, old.claim_templates != new.claim_templates)
        }
        _ => (false, false),
    };
    first_changed([
        ("`selector`", rules(&old.selector) != rules(&new.selector)),
        ("`podManagementPolicy`", policy),
        ("`volumeClaimTemplates`", claims),
    ])
}

/// Of a pod's spec, only the images may change and the tolerations grow.
fn moves_pod(old: &PodSpec, given: Option<&Pod>, new: &Pod) -> bool {
    let renamed_node = new.node.is_some() && given.is_some_and(|given| given.node != new.node);
    let new = &new.spec;
    renamed_node
        || (
            &old.node_selector,
            &old.node_affinity,
            &old.affinity,
            &old.anti_affinity,
            &old.spread,
            &old.host_ports,
            &old.requests.total,
        ) != (
            &new.node_selector,
            &new.node_affinity,
            &new.affinity,
            &new.anti_affinity,
            &new.spread,
            &new.host_ports,
            &new.requests.total,
        )
}
