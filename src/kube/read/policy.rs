//! Reads budgets, autoscalers, classes, services and volumes.

use itertools::Itertools;

use super::{Context, affinity, containers, count, pod, reference, workload};
use crate::kube::model::{
    AccessMode, Autoscaler, Pdb, PdbLimit, PriorityClass, Pvc, RuntimeClass, Service, Volume, ZONE,
};
use crate::meta::{Located, Metadata, Operator, Requirement, Selector, Text, Toleration};
use crate::source::{InputError, Node, Result};

const ACCESS_MODES: [(&str, AccessMode); 4] = [
    ("ReadWriteOnce", AccessMode::OneNode),
    ("ReadWriteOncePod", AccessMode::OnePod),
    ("ReadOnlyMany", AccessMode::ManyReaders),
    ("ReadWriteMany", AccessMode::ManyWriters),
];

/// The labels by which a volume names its zones and region, each with the node label that it is about.
const VOLUME_ZONES: [(&str, &str); 4] = [
    (ZONE, ZONE),
    ("failure-domain.beta.kubernetes.io/zone", ZONE),
    ("topology.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
];

pub fn pdb(meta: Metadata, root: &Node, context: &mut Context) -> Result<Pdb> {
    let spec = root.require("spec")?;
    let least = Located::optional(spec, "minAvailable", |node| {
        workload::share(node).map(PdbLimit::MinAvailable)
    })?;
    let most = Located::optional(spec, "maxUnavailable", |node| {
        workload::share(node).map(PdbLimit::MaxUnavailable)
    })?;
    if let (Some(_), Some(most)) = (least, most) {
        return Err(InputError::at(
            most.span,
            "a budget takes `minAvailable` or `maxUnavailable`, not both",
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
        preempts: pod::preempts(root)?.unwrap_or(true),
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
            Toleration::read(item, &mut context.texts)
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
            .then(|| Located::new(Selector::of(requirements), written.span()));
    }
    Ok(service)
}

pub fn volume(meta: Metadata, root: &Node, context: &mut Context) -> Result<Volume> {
    let required = root.at(&["spec", "nodeAffinity", "required"]);
    let node_affinity = required
        .map(|node| Located::read(node, |node| affinity::node_selector(node, &mut context.texts)))
        .transpose()?;
    let zone = |(label, key): (&str, &str)| {
        let written = root.at(&["metadata", "labels", label])?;
        let values = written.as_str()?.split("__").map(Text::from).sorted().dedup().collect();
        Some(Located::new(
            Requirement { key: key.into(), operator: Operator::In, values },
            written.span(),
        ))
    };
    Ok(Volume { meta, node_affinity, zones: VOLUME_ZONES.into_iter().filter_map(zone).collect() })
}

pub fn claim(meta: Metadata, root: &Node, context: &mut Context) -> Result<Pvc> {
    let spec = root.require("spec")?;
    Ok(Pvc {
        meta,
        volume: context.texts.optional(spec, "volumeName")?.map(|name| name.value),
        access_modes: Located::list(spec, "accessModes", |mode| mode.one_of(&ACCESS_MODES))?,
    })
}
