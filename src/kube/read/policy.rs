//! Reads PDBs, autoscalers, classes and Services.

use super::{Context, containers, count, pod, reference, workload};
use crate::kube::model::{Autoscaler, Pdb, PdbLimit, PriorityClass, RuntimeClass, Service};
use crate::meta::{Located, Metadata, Requirement, Selector, Toleration};
use crate::source::{InputError, Node, Result};

pub fn pdb(meta: Metadata, root: &Node, context: &mut Context) -> Result<Pdb> {
    // Without a `spec` it selects no pod.
    let spec = root.field("spec")?.unwrap_or(root);
    let least = Located::optional(spec, "minAvailable", |node| {
        workload::share(node).map(PdbLimit::MinAvailable)
    })?;
    let most = Located::optional(spec, "maxUnavailable", |node| {
        workload::share(node).map(PdbLimit::MaxUnavailable)
    })?;
    if let (Some(_), Some(most)) = (least, most) {
        return Err(InputError::at(
            most.span,
            "a PodDisruptionBudget takes `minAvailable` or `maxUnavailable`, not both",
        ));
    }
    // `kubectl create --dry-run` writes a status of zeros that no controller has seen.
    let observed = root.at(&["status", "observedGeneration"]).is_some() || meta.live;
    let reported = root.at(&["status", "disruptionsAllowed"]).filter(|_| observed);
    Ok(Pdb {
        meta,
        selector: Selector::optional(spec, "selector", &mut context.texts)?,
        limit: least.or(most),
        always_evicts_unready: root
            .at(&["spec", "unhealthyPodEvictionPolicy"])
            .map_or(Ok(false), |policy| {
                policy.one_of(&[("IfHealthyBudget", false), ("AlwaysAllow", true)])
            })?,
        reported_allowance: reported.map(|allowed| count(allowed, 0)).transpose()?,
    })
}

pub fn autoscaler(meta: Metadata, root: &Node, context: &mut Context) -> Result<Autoscaler> {
    let spec = root.require("spec")?;
    let target =
        reference(spec.require("scaleTargetRef")?, "Deployment", &meta, &mut context.texts)?;
    let min = workload::replicas(spec, "minReplicas", 0)?.unwrap_or(Located::new(1, meta.span));
    let max = Located::read(spec.require("maxReplicas")?, |max| count(max, min.value.max(1)))?;
    Ok(Autoscaler { target, min, max, meta })
}

/// KEDA takes an idle workload to 0 by itself. While there are pods, it keeps at least one.
pub fn scaled_object(meta: Metadata, root: &Node, context: &mut Context) -> Result<Autoscaler> {
    let spec = root.require("spec")?;
    let target =
        reference(spec.require("scaleTargetRef")?, "Deployment", &meta, &mut context.texts)?;
    let min = workload::replicas(spec, "minReplicaCount", 0)?.unwrap_or(Located::new(0, meta.span));
    let max = Located::optional(spec, "maxReplicaCount", |max| count(max, min.value))?;
    let max = max.unwrap_or(Located::new(min.value.max(100), meta.span));
    let [min, max] = [min, max].map(|bound| bound.with(bound.value.max(1)));
    Ok(Autoscaler { target, min, max, meta })
}

pub fn priority_class(meta: Metadata, root: &Node, _: &mut Context) -> Result<PriorityClass> {
    Ok(PriorityClass {
        meta,
        value: root.optional("value", Node::int)?.unwrap_or(0),
        global_default: root.optional("globalDefault", Node::bool)?.unwrap_or(false),
        preempts: pod::preempts(root)?.is_none_or(|policy| policy.value),
    })
}

pub fn runtime_class(meta: Metadata, root: &Node, context: &mut Context) -> Result<RuntimeClass> {
    let overhead = root.at(&["overhead", "podFixed"]).map(containers::resources).transpose()?;
    let mut class =
        RuntimeClass { meta, overhead, node_selector: Vec::new(), tolerations: Vec::new() };
    if let Some(scheduling) = root.field("scheduling")? {
        class.node_selector =
            Requirement::read_equalities(scheduling, "nodeSelector", &mut context.texts)?;
        class.tolerations = Located::list(scheduling, "tolerations", |item| {
            Toleration::read_for_pod(item, &mut context.texts)
        })?;
    }
    Ok(class)
}

pub fn service(meta: Metadata, root: &Node, context: &mut Context) -> Result<Service> {
    let mut service = Service { meta, selector: None };
    if let Some(spec) = root.field("spec")?
        && let Some(written) = spec.field("selector")?
        && spec.optional("type", Node::str)? != Some("ExternalName")
    {
        let requirements = Requirement::read_equalities(spec, "selector", &mut context.texts)?;
        service.selector = (!requirements.is_empty())
            .then(|| Located::new(Selector::new(requirements), written.span()));
    }
    Ok(service)
}
