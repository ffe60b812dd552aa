//! Reads a Rollout.

use std::sync::Arc;

use super::fields::{is_set, percentage, unknown_field};
use super::validation;
use crate::finding::DeliveryReason;
use crate::kube::model::{
    ArgoRollout, Avoidance, CanaryScale, CanaryStep, Delivery, ExperimentTemplate, PREFERRED,
    PodSource, REQUIRED, RoleLabels, Rolling, ScaleDown,
};
use crate::kube::read::{Context, count, pod, reference, workload};
use crate::meta::{IntOrPercent, Interner, Labels, Located, Metadata, Selector, read_each};
use crate::source::{Node, Result};

const SPEC: &str = "replicas selector template workloadRef minReadySeconds rollbackWindow strategy \
    revisionHistoryLimit paused progressDeadlineSeconds progressDeadlineAbort restartAt analysis";
const CANARY: &str = "canaryService stableService steps trafficRouting maxUnavailable maxSurge \
    analysis antiAffinity canaryMetadata stableMetadata scaleDownDelaySeconds \
    scaleDownDelayRevisionLimit abortScaleDownDelaySeconds dynamicStableScale pingPong \
    minPodsPerReplicaSet replicaProgressThreshold";
const BLUE_GREEN: &str = "activeService previewService previewReplicaCount autoPromotionEnabled \
    autoPromotionSeconds maxUnavailable scaleDownDelaySeconds scaleDownDelayRevisionLimit \
    prePromotionAnalysis antiAffinity postPromotionAnalysis previewMetadata activeMetadata \
    abortScaleDownDelaySeconds";

pub fn rollout(meta: Metadata, root: &Node, context: &mut Context) -> Result<ArgoRollout> {
    let (spec, texts) = (root.require("spec")?, &mut context.texts);
    let (pods, selector) = match spec.field("workloadRef")? {
        Some(node) => {
            let modes = [
                ("never", ScaleDown::Never),
                ("onsuccess", ScaleDown::OnSuccess),
                ("progressively", ScaleDown::Progressively),
            ];
            let scale_down = node.optional("scaleDown", |mode| mode.one_of(&modes))?;
            let from = reference(node, "Deployment", &meta, texts)?;
            let pods =
                PodSource::WorkloadRef { from, scale_down: scale_down.unwrap_or(ScaleDown::Never) };
            (pods, Selector::optional(spec, "selector", texts)?)
        }
        None => {
            let template = pod::template(spec.require("template")?, texts)?;
            let selector = workload::selector(spec, &template, texts)?;
            (PodSource::Template(Arc::new(template)), Some(selector))
        }
    };
    let plain = Delivery::Canary { rolling: Rolling::default(), steps: Vec::new() };
    let written = spec.at(&["strategy", "blueGreen"]).or(spec.at(&["strategy", "canary"]));
    let strategy =
        written.map(|node| Located::read(node, |node| delivery(node, texts))).transpose()?;
    let anti_affinity = written.and_then(|node| node.get("antiAffinity")).map(avoidance);
    let paused = Located::optional(spec, "paused", Node::bool)?.filter(|paused| paused.value);
    let role_labels = written.map(|node| role_labels(node, texts)).transpose()?;
    let threshold = spec.at(&["strategy", "canary", "replicaProgressThreshold"]).map(threshold);
    let revision = root.at(&["metadata", "annotations", "rollout.argoproj.io/revision"]);
    let mut hash = |key| Some(texts.text(root.at(&["status", key])?.as_str()?));
    Ok(ArgoRollout {
        replicas: workload::replicas(spec, "replicas", 0)?,
        selector,
        pods,
        strategy: strategy.unwrap_or(Located::new(plain, meta.span)),
        anti_affinity: anti_affinity.transpose()?.flatten(),
        role_labels: role_labels.unwrap_or_default(),
        threshold: threshold.transpose()?.flatten(),
        invalid: validation::first_error(spec),
        unmodelled: unmodelled(root, spec),
        revision: revision.and_then(|node| node.text_or_number().ok()?.parse().ok()),
        paused: paused.map(|paused| paused.span),
        stable_hash: hash("stableRS"),
        current_hash: hash("currentPodHash"),
        live: None,
        meta,
    })
}

fn unmodelled(root: &Node, spec: &Node) -> Option<Located<DeliveryReason>> {
    let canary = spec.at(&["strategy", "canary"]);
    let steps = canary.and_then(|canary| canary.items_of("steps").ok()).unwrap_or_default();
    let aborted = root.at(&["status", "abort"]).filter(|node| matches!(node.bool(), Ok(true)));
    let plugin = steps.iter().find_map(|step| step.get("plugin"));
    unknown_field(Some(spec), SPEC)
        .or_else(|| unknown_field(spec.get("strategy"), "canary blueGreen"))
        .or_else(|| unknown_field(canary, CANARY))
        .or_else(|| unknown_field(spec.at(&["strategy", "blueGreen"]), BLUE_GREEN))
        .or_else(|| unknown_field(spec.get("workloadRef"), "apiVersion kind name scaleDown"))
        .or_else(|| steps.iter().find_map(|step| unknown_field(Some(step), validation::STEPS)))
        .or(plugin.map(|node| Located::new(DeliveryReason::StepPlugin, node.span())))
        .or(aborted.map(|node| Located::new(DeliveryReason::Aborted, node.span())))
        .or(spec
            .get("rollbackWindow")
            .map(|it| Located::new(DeliveryReason::RollbackWindow, it.span())))
}

fn delivery(node: &Node, texts: &mut Interner) -> Result<Delivery> {
    if node.key() == "blueGreen" {
        return Ok(Delivery::BlueGreen { preview: pods(node, "previewReplicaCount")? });
    }
    let routing = node.field("trafficRouting")?;
    let scale = routing.map(|routing| routing.optional("maxTrafficWeight", |most| count(most, 1)));
    let full_weight = scale.transpose()?.flatten().unwrap_or(100);
    let weight = |node: &Node| match count(node, 0)? {
        weight if weight <= full_weight => Ok(weight),
        _ => Err(node.error(format!("`{}` must be from 0 to {full_weight}", node.key()))),
    };
    let mut steps = Vec::new();
    for step in node.items_of("steps")? {
        steps.extend(step.optional("setWeight", weight)?.map(CanaryStep::Weight));
        if let Some(scale) = step.field("setCanaryScale")? {
            let by_weight = scale.optional("weight", weight)?.map(CanaryScale::Weight);
            steps.push(CanaryStep::Scale(
                pods(scale, "replicas")?.map(CanaryScale::Replicas).or(by_weight),
            ));
        }
        if let Some(experiment) = step.field("experiment")? {
            let templates =
                read_each(experiment.items_of("templates")?, |it| experiment_template(it, texts))?;
            steps.push(CanaryStep::Experiment(Located::new(templates.into(), experiment.span())));
        }
    }
    if routing.is_none() {
        return Ok(Delivery::Canary { rolling: workload::rolling(node)?, steps });
    }
    let dynamic = is_set(node, "dynamicStableScale")?;
    let least_pods = pods(node, "minPodsPerReplicaSet")?.unwrap_or(1);
    Ok(Delivery::Routed { steps, dynamic, least_pods, full_weight })
}

fn pods(parent: &Node, key: &str) -> Result<Option<u32>> {
    Ok(workload::replicas(parent, key, 0)?.map(|pods| pods.value))
}

fn labels(parent: &Node, key: &str, texts: &mut Interner) -> Result<Labels> {
    Ok(parent.optional(key, |metadata| Labels::read(metadata, texts))?.unwrap_or_default())
}

fn experiment_template(node: &Node, texts: &mut Interner) -> Result<ExperimentTemplate> {
    Ok(ExperimentTemplate {
        name: texts.required(node, "name")?.value,
        is_stable: node.require("specRef")?.one_of(&[("stable", true), ("canary", false)])?,
        replicas: pods(node, "replicas")?.unwrap_or(1),
        labels: labels(node, "metadata", texts)?,
    })
}

fn role_labels(strategy: &Node, texts: &mut Interner) -> Result<RoleLabels> {
    let (stable, new) = match strategy.key() {
        "blueGreen" => ("activeMetadata", "previewMetadata"),
        _ => ("stableMetadata", "canaryMetadata"),
    };
    Ok(RoleLabels { stable: labels(strategy, stable, texts)?, new: labels(strategy, new, texts)? })
}

/// Argo ignores a negative value, and takes any type but `Percent` for a number of pods.
fn threshold(node: &Node) -> Result<Option<Located<IntOrPercent>>> {
    let value = u32::try_from(node.require("value")?.int::<i32>()?).ok();
    let is_percent = node.require("type")?.str()? == "Percent";
    let threshold = value.map(if is_percent { IntOrPercent::Percent } else { IntOrPercent::Count });
    Ok(threshold.map(|threshold| Located::new(threshold, node.span())))
}

fn avoidance(node: &Node) -> Result<Option<Located<Avoidance>>> {
    if let Some(required) = node.field(REQUIRED)? {
        return Ok(Some(Located::new(Avoidance::Required, required.span())));
    }
    Located::optional(node, PREFERRED, |preferred| {
        Ok(Avoidance::Preferred(percentage(preferred.require("weight")?)?.cast_signed()))
    })
}
