//! Reads Pods and pod templates.

use std::sync::Arc;

use itertools::Itertools;

use super::{Context, affinity, containers, digest};
use crate::kube::model::{InvalidField, NodeHold, Pod, PodSpec, Template};
use crate::meta::{Interner, Labels, Located, Metadata, Operator, Requirement, Text, Toleration};
use crate::source::{Node, Result};

const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";
const HOOKS: [&str; 2] = ["helm.sh/hook", "argocd.argoproj.io/hook"];

/// Whether this is the manifest of a pod that runs for a moment, as a chart's test does.
pub fn is_hook(root: &Node) -> bool {
    root.at(&["metadata", "uid"]).is_none()
        && HOOKS.iter().any(|hook| root.at(&["metadata", "annotations", hook]).is_some())
}

pub fn pod(meta: Metadata, root: &Node, context: &mut Context) -> Result<Pod> {
    let written = root.require("spec")?;
    let mut spec = PodSpec { from_dump: meta.live, ..spec(written, &mut context.texts)? };
    if let Some(status) = root.field("status")? {
        let is_infeasible =
            |it: &Node| says(it, "type", "PodResizePending") && says(it, "reason", "Infeasible");
        let is_infeasible = status.items_of("conditions")?.iter().any(is_infeasible);
        containers::add_resize(status, is_infeasible, &mut spec, &mut context.texts)?;
    }
    let of_daemon_set = meta.owner.as_ref().is_some_and(|owner| &*owner.kind == "daemonset");
    let pinned = if of_daemon_set { take_pin(&mut spec) } else { None };
    let mut spec = Arc::new(spec);
    if let Some(owner) = &meta.owner {
        let entry = (owner.clone(), spec.clone());
        match context.specs.get(&entry) {
            Some((_, shared)) => spec = shared.clone(),
            None => drop(context.specs.insert(entry)),
        }
    }
    let text = |path: &[&str]| root.at(path).and_then(Node::as_str);
    let conditions =
        root.field("status")?.map_or(Ok(&[][..]), |status| status.items_of("conditions"))?;
    let condition = |kind| conditions.iter().find(|it| says(it, "type", kind));
    let holds = |kind| condition(kind).filter(|it| says(it, "status", "True"));
    let node = context.texts.optional(written, "nodeName")?;
    let unschedulable = condition("PodScheduled")
        .filter(|it| node.is_none() && says(it, "reason", "Unschedulable"))
        .map(|it| context.texts.text(it.get("message").and_then(Node::as_str).unwrap_or_default()));
    let statuses = ["initContainerStatuses", "containerStatuses"].into_iter();
    let mut statuses = statuses.filter_map(|key| root.at(&["status", key])?.items().ok()).flatten();
    let waiting = statuses.find_map(|status| {
        let reason = status.at(&["state", "waiting", "reason"])?.as_str()?;
        Some((context.texts.text(status.get("name")?.as_str()?), context.texts.text(reason)))
    });
    let disruption =
        holds("DisruptionTarget").and_then(|condition| condition.get("reason")?.as_str());
    Ok(Pod {
        spec: Located::new(spec, written.span()),
        unready: node.is_some() && condition("Ready").is_some() && holds("Ready").is_none(),
        starting: text(&["status", "phase"]) == Some("Pending"),
        waiting,
        unschedulable,
        node,
        pinned,
        nominated: root
            .optional("status", |status| context.texts.optional(status, "nominatedNodeName"))?
            .flatten(),
        finished: matches!(text(&["status", "phase"]), Some("Succeeded" | "Failed")),
        ready: holds("Ready").is_some(),
        preempted: meta.terminating && disruption == Some("PreemptionByScheduler"),
        started: text(&["status", "startTime"]).and_then(sortable_time),
        deletion_cost: text(&["metadata", "annotations", DELETION_COST])
            .and_then(|cost| cost.parse().ok())
            .unwrap_or(0),
        node_holds: node_holds(root),
        meta,
    })
}

fn says(condition: &Node, key: &str, value: &str) -> bool {
    condition.get(key).and_then(Node::as_str) == Some(value)
}

/// The digits of a time down to its seconds. The API server writes all times in UTC.
fn sortable_time(time: &str) -> Option<u64> {
    time.chars().filter(char::is_ascii_digit).take(14).collect::<String>().parse().ok()
}

/// Takes out the node affinity by which a DaemonSet ties a pod to its node, so that its pods share a spec.
fn take_pin(spec: &mut PodSpec) -> Option<Text> {
    let [term] = spec.node_affinity.as_ref()?.terms.as_slice() else { return None };
    let ([], [rule]) = (term.labels.as_slice(), term.names.as_slice()) else { return None };
    let name = rule.values.first().filter(|_| rule.operator == Operator::In)?.clone();
    spec.node_affinity = None;
    Some(name)
}

pub fn template(node: &Node, texts: &mut Interner) -> Result<Template> {
    let written = node.require("spec")?;
    let labels =
        node.optional("metadata", |metadata| Labels::read(metadata, texts))?.unwrap_or_default();
    Ok(Template {
        labels: Located::new(labels, node.at(&["metadata", "labels"]).unwrap_or(node).span()),
        spec: Located::new(Arc::new(spec(written, texts)?), written.span()),
        node: texts.optional(written, "nodeName")?,
        digest: digest::digest(node),
        node_holds: node_holds(node),
    })
}

/// A duration in place of `true` ends by itself.
fn node_holds(pod: &Node) -> Vec<Located<NodeHold>> {
    let holds = [
        ("karpenter.sh/do-not-disrupt", "true", NodeHold::DoNotDisrupt),
        ("cluster-autoscaler.kubernetes.io/safe-to-evict", "false", NodeHold::NotSafeToEvict),
    ];
    let written = holds.into_iter().filter_map(|(key, value, hold)| {
        let annotation = pod.at(&["metadata", "annotations", key])?;
        (annotation.as_str() == Some(value)).then(|| Located::new(hold, annotation.span()))
    });
    written.collect()
}

pub fn preempts(parent: &Node) -> Result<Option<Located<bool>>> {
    Located::optional(parent, "preemptionPolicy", |policy| {
        policy.one_of(&[("PreemptLowerPriority", true), ("Never", false)])
    })
}

fn spec(node: &Node, texts: &mut Interner) -> Result<PodSpec> {
    let mut spec = PodSpec {
        node_selector: Requirement::read_equalities(node, "nodeSelector", texts)?,
        tolerations: Located::list(node, "tolerations", |item| {
            Toleration::read_for_pod(item, texts)
        })?,
        host_network: node.optional("hostNetwork", Node::bool)?.unwrap_or(false),
        overhead: Located::optional(node, "overhead", containers::resources)?,
        has_deadline: node.field("activeDeadlineSeconds")?.is_some(),
        priority: Located::optional(node, "priority", Node::int)?,
        priority_class: texts.optional(node, "priorityClassName")?,
        preempts: preempts(node)?,
        runtime_class: texts.optional(node, "runtimeClassName")?,
        other_scheduler: texts
            .optional(node, "schedulerName")?
            .filter(|name| &*name.value != "default-scheduler"),
        resource_claims: node.items_of("resourceClaims")?.first().map(Node::span),
        gang: node.get("workloadRef").map(Node::span),
        scheduling_gates: node
            .items_of("schedulingGates")?
            .iter()
            .map(|gate| texts.required(gate, "name"))
            .collect::<Result<_>>()?,
        ..PodSpec::default()
    };
    for volume in node.items_of("volumes")? {
        if volume.get("emptyDir").is_some() {
            spec.empty_dirs.extend(texts.optional(volume, "name")?.map(|name| name.value));
        }
        spec.claims.extend(
            volume.optional("persistentVolumeClaim", |claim| texts.required(claim, "claimName"))?,
        );
    }
    if let Some(name) =
        texts.optional(node, "nodeName")?.filter(|_| !spec.scheduling_gates.is_empty())
    {
        spec.invalid = Some(name.with(InvalidField::NodeNameWithGates));
    }
    spec.csi_plugins = csi_plugins(node, texts)?;
    containers::read(node, &mut spec, texts)?;
    affinity::read(node, &mut spec, texts)?;
    Ok(spec)
}

/// A node plugin has its socket in the kubelet's folder `plugins/DRIVER`.
fn csi_plugins(spec: &Node, texts: &mut Interner) -> Result<Vec<Text>> {
    let host_paths =
        spec.items_of("volumes")?.iter().filter_map(|it| it.at(&["hostPath", "path"])?.as_str());
    let arguments =
        spec.items_of("containers")?.iter().filter_map(|it| it.get("args")?.items().ok()).flatten();
    let sockets =
        arguments.filter_map(|it| it.as_str()?.strip_prefix("--kubelet-registration-path="));
    let drivers = host_paths
        .chain(sockets)
        .filter_map(|path| path.rsplit_once("/plugins/")?.1.split('/').next());
    Ok(drivers.filter(|name| !name.is_empty()).unique().map(|name| texts.text(name)).collect())
}
