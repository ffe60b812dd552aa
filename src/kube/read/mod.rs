//! Reads Kubernetes objects, refusing what the API server would refuse.

mod affinity;
mod containers;
mod delivery;
mod digest;
mod job;
mod kinds;
mod node;
mod pod;
mod policy;
mod slips;
mod webhook;
mod workload;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::model::{Namespace, Objects, Other, PodSpec};
use crate::meta::{Definitions, Interner, Located, Metadata, Object, ObjectName, TypeMeta};
use crate::platform::ReadContext;
use crate::source::{Node, Result};

/// Kinds without a namespace, apart from those whose name starts with `Cluster`.
const CLUSTER_SCOPED: [&str; 14] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CustomResourceDefinition",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingWebhookConfiguration",
];

/// What is shared from one object to the next.
#[derive(Default)]
pub struct Context {
    pub texts: Interner,
    /// The specs of each controller's pods, so that replicas share one.
    specs: FxHashSet<(ObjectName, Arc<PodSpec>)>,
}

/// One object while it is read.
struct Reading<'a> {
    root: &'a Node<'a>,
    kind: &'a str,
    context: &'a mut Context,
    read_context: &'a mut ReadContext,
}

impl Reading<'_> {
    fn add<T: Object>(
        self,
        table: &mut Definitions<T>,
        read: impl FnOnce(Metadata, &Node, &mut Context) -> Result<T>,
    ) -> Result<()> {
        let namespaced = !(CLUSTER_SCOPED.contains(&self.kind)
            || self.kind.starts_with("Cluster")
                && self.root.at(&["metadata", "namespace"]).is_none());
        let meta = Metadata::read(self.root, self.kind, namespaced, &mut self.context.texts)?;
        // Each object with a `generateName` is a new one.
        if self.root.at(&["metadata", "name"]).is_some() {
            meta.define(self.read_context);
        }
        let (name, live) = (meta.name.clone(), meta.live);
        table.insert(name, live, read(meta, self.root, self.context)?);
        Ok(())
    }
}

/// Adds one object to `objects`.
pub fn object(
    root: &Node,
    of: TypeMeta,
    objects: &mut Objects,
    context: &mut Context,
    read_context: &mut ReadContext,
) -> Result<()> {
    slips::keep(root, of, objects, context);
    let reading = Reading { root, kind: of.kind, context, read_context };
    match (of.group, of.kind) {
        ("", "Node") => reading.add(&mut objects.nodes, node::node),
        ("", "Namespace") => {
            reading.add(&mut objects.namespaces, |meta, _, _| Ok(Namespace { meta }))
        }
        ("", "Pod") if pod::is_hook(root) => {
            reading.add(&mut objects.others, |_, _, _| Ok(Other::Hook))
        }
        ("", "Pod") => reading.add(&mut objects.pods, pod::pod),
        ("", "Service") => reading.add(&mut objects.services, policy::service),
        ("", "PersistentVolume") => reading.add(&mut objects.volumes, policy::volume),
        ("", "PersistentVolumeClaim") => reading.add(&mut objects.claims, policy::claim),
        ("apps" | "extensions", "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet") => {
            reading.add(&mut objects.workloads, workload::workload)
        }
        ("batch", "Job" | "CronJob") if job::has_pod_spec(root) => {
            reading.add(&mut objects.jobs, job::job)
        }
        ("policy", "PodDisruptionBudget") => reading.add(&mut objects.pdbs, policy::pdb),
        ("autoscaling", "HorizontalPodAutoscaler") => {
            reading.add(&mut objects.autoscalers, policy::autoscaler)
        }
        ("keda.sh", "ScaledObject") => reading.add(&mut objects.autoscalers, policy::scaled_object),
        ("scheduling.k8s.io", "PriorityClass") => {
            reading.add(&mut objects.priority_classes, policy::priority_class)
        }
        ("node.k8s.io", "RuntimeClass") => {
            reading.add(&mut objects.runtime_classes, policy::runtime_class)
        }
        (
            "admissionregistration.k8s.io",
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
        ) => reading.add(&mut objects.webhooks, webhook::configuration),
        ("flagger.app", "Canary") => reading.add(&mut objects.canaries, delivery::canary),
        ("argoproj.io", "Rollout") => reading.add(&mut objects.rollouts, delivery::rollout),
        _ => {
            kinds::refuse_slip(root, of)?;
            other(reading, of, objects);
            Ok(())
        }
    }
}

/// Keeps the name of an object of any other kind, if it has a sound one.
fn other(reading: Reading, of: TypeMeta, objects: &mut Objects) {
    let counts_pods =
        |key| reading.root.at(&["spec", key]).is_some_and(|count| count.int::<u32>().is_ok());
    let other = match (of.group, of.kind) {
        _ if counts_pods("replicas") || counts_pods("instances") => Other::MakesPods,
        _ => Other::Inert,
    };
    // Custom kinds of different groups may share a name, with one another or with a built-in kind.
    let custom = of.group.contains('.') && !of.group.ends_with(".k8s.io");
    let kind = if custom { format!("{}.{}", of.kind, of.group) } else { of.kind.to_owned() };
    Reading { kind: &kind, ..reading }.add(&mut objects.others, |_, _, _| Ok(other)).ok();
}

/// A count that the API server keeps in 32 signed bits, from `least` up.
pub fn count(node: &Node, least: u32) -> Result<u32> {
    let value: i32 = node.int::<u32>().and_then(|_| node.int())?;
    let value = value.unsigned_abs();
    if value < least {
        Err(node.error(format!("`{}` must be at least {least}", node.key())))
    } else {
        Ok(value)
    }
}

/// An object of the same namespace, by `kind` and `name`.
fn reference(
    node: &Node,
    usual_kind: &str,
    from: &Metadata,
    texts: &mut Interner,
) -> Result<Located<ObjectName>> {
    let name = texts.required(node, "name")?;
    let kind = node.optional("kind", Node::str)?.unwrap_or(usual_kind).to_lowercase();
    Ok(name.with(from.name.sibling(kind, name.value.clone())))
}

/// One of a few words, where the API server puts its default for an empty one too.
fn choice<T: Copy>(parent: &Node, key: &str, choices: &[(&str, T)]) -> Result<Option<Located<T>>> {
    let written = parent.field(key)?.filter(|word| word.as_str() != Some(""));
    written.map(|word| Located::read(word, |word| word.one_of(choices))).transpose()
}
