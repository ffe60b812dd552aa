//! Reads Kubernetes objects, refusing what the API server would refuse.

mod admission;
mod affinity;
mod containers;
mod custom;
mod delivery;
mod digest;
mod fields;
mod job;
mod node;
mod operators;
mod pod;
mod policy;
pub mod pools;
mod quorum;
mod storage;
mod unknown_fields;
mod webhook;
mod workload;

pub use digest::digest;
pub use fields::Context;
use fields::{choice, count, reference};
pub use policy::pdb;
pub use workload::workload;

use super::model::{Namespace, Objects, Other};
use crate::finding::KubeReason;
use crate::meta::{Definitions, Metadata, Object, TypeMeta};
use crate::platform::ReadContext;
use crate::source::{Node, Result};
use crate::verify::{Dependency, Need};

/// Kinds without a namespace, apart from those whose name starts with `Cluster`.
const CLUSTER_SCOPED: [&str; 15] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CustomResourceDefinition",
    "DeviceClass",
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
                && !self.kind.starts_with("Cluster.")
                && self.root.at(&["metadata", "namespace"]).is_none());
        let meta = Metadata::read(self.root, self.kind, namespaced, &mut self.context.texts)?;
        // Each object with a `generateName` is a new one.
        if self.root.at(&["metadata", "name"]).is_some() {
            meta.define(self.read_context);
        }
        let (name, live) = (meta.name.clone(), meta.live);
        let unmodelled = storage::unmodelled(self.root).map(|node| (name.clone(), node.span()));
        self.context.unmodelled_storage.extend(unmodelled);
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
    unknown_fields::keep(root, of, objects, context);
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
        ("", "PersistentVolume") => reading.add(&mut objects.volumes, storage::volume),
        ("", "PersistentVolumeClaim") => reading.add(&mut objects.claims, storage::claim),
        ("", "ResourceQuota") => reading.add(&mut objects.quotas, admission::quota),
        ("", "LimitRange") => reading.add(&mut objects.limit_ranges, admission::limit_range),
        ("resource.k8s.io", "DeviceClass") => {
            reading.add(&mut objects.device_classes, admission::device_class)
        }
        ("storage.k8s.io", "StorageClass") => {
            reading.add(&mut objects.storage_classes, storage::storage_class)
        }
        ("storage.k8s.io", "CSIDriver") => {
            reading.add(&mut objects.csi_drivers, storage::csi_driver)
        }
        ("storage.k8s.io", "CSINode") => reading.add(&mut objects.csi_nodes, storage::csi_node),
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
        _ => other(reading, of, objects),
    }
}

/// Keeps the name of an object of any other kind. Only one that makes no pods may lack it.
fn other(reading: Reading, of: TypeMeta, objects: &mut Objects) -> Result<()> {
    let (root, is_config_map) = (reading.root, of.group.is_empty() && of.kind == "ConfigMap");
    root.at(&["metadata", "annotations", Need::KEY]).map(Need::read).transpose()?;
    root.at(&["metadata", "annotations", Dependency::KEY]).map(Node::str).transpose()?;
    let other = match is_config_map.then(|| quorum::config_map(root)).flatten() {
        Some(signs) => Other::ClusterConfig(signs),
        None if operators::may_make_pods(root, of) => Other::MakesPods,
        None => Other::Inert,
    };
    // Custom kinds of different groups may share a name, with one another or with a built-in kind.
    let is_custom = of.group.contains('.') && !of.group.ends_with(".k8s.io");
    let kind = if is_custom { format!("{}.{}", of.kind, of.group) } else { of.kind.to_owned() };
    // What is not read cannot be a `duplicate-definition`.
    let unheard = &mut ReadContext::default();
    let Reading { context, read_context, .. } = reading;
    let heard = if other == Other::MakesPods { &mut *read_context } else { unheard };
    let keep = |meta: Metadata, _: &Node, context: &mut Context| {
        let kept = match is_custom {
            true => Some(custom::resource(meta, root, of, context)),
            false => is_config_map.then(|| custom::zalando_settings(&meta, root)).flatten(),
        };
        if let Some(kept) = kept {
            objects.custom_resources.insert(kept.meta.name.clone(), kept.meta.live, kept);
        }
        Ok(other)
    };
    let reading = Reading { root, kind: &kind, context, read_context: heard };
    let Err(error) = reading.add(&mut objects.others, keep) else { return Ok(()) };
    if is_custom && context.is_unmapped.as_ref().is_some_and(|is_unmapped| !is_unmapped(of)) {
        return Err(error);
    }
    // Without a `spec` it is more likely the configuration file of a tool.
    if other == Other::MakesPods && root.get("spec").is_some() {
        let (id, span) = (kind.to_lowercase(), error.span.unwrap_or(root.span()));
        read_context.notes.not_checked(id, Some(span), KubeReason::MayMakePods);
    }
    Ok(())
}
