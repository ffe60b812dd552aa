//! Reads Flagger's Canary and Argo's Rollout.

use std::sync::Arc;

use super::{Context, count, pod, reference, workload};
use crate::kube::model::{
    ArgoRollout, Avoidance, Canary, CanaryStep, Delivery, IntOrPercent, PREFERRED, PodSource,
    REQUIRED, ReportedPhase, Rolling, ScaleDown,
};
use crate::meta::{Located, Metadata, Selector};
use crate::source::{Node, Result};

pub fn canary(meta: Metadata, root: &Node, context: &mut Context) -> Result<Canary> {
    let (spec, texts) = (root.require("spec")?, &mut context.texts);
    let threshold = |key| spec.at(&["analysis", key]).map_or(Ok(100), percentage);
    let autoscaler = spec.optional("autoscalerRef", |node| {
        reference(node, "HorizontalPodAutoscaler", &meta, texts)
    })?;
    let bound = |key| match spec.at(&["autoscalerRef", "primaryScalerReplicas"]) {
        Some(bounds) => workload::replicas(bounds, key, 0),
        None => Ok(None),
    };
    let phase = match root.at(&["status", "phase"]).and_then(Node::as_str) {
        Some("Waiting" | "Progressing" | "WaitingPromotion") => ReportedPhase::Progressing,
        Some("Promoting" | "Finalising") => ReportedPhase::Promoting,
        _ => ReportedPhase::Other,
    };
    Ok(Canary {
        target: reference(spec.require("targetRef")?, "Deployment", &meta, texts)?,
        autoscaler: autoscaler.map(|name| name.value),
        primary_min: bound("minReplicas")?,
        primary_max: bound("maxReplicas")?,
        canary_threshold: threshold("canaryReadyThreshold")?,
        primary_threshold: threshold("primaryReadyThreshold")?,
        skips_analysis: spec.optional("skipAnalysis", Node::bool)?.unwrap_or(false),
        phase,
        meta,
    })
}

fn percentage(node: &Node) -> Result<u32> {
    match count(node, 0)? {
        101.. => Err(node.error(format!("`{}` must be from 0 to 100", node.key()))),
        percent => Ok(percent),
    }
}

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
                PodSource::Borrowed { from, scale_down: scale_down.unwrap_or(ScaleDown::Never) };
            (pods, Selector::optional(spec, "selector", texts)?)
        }
        None => {
            let template = pod::template(spec.require("template")?, texts)?;
            let selector = workload::selector(spec, &template, texts)?;
            (PodSource::Template(Arc::new(template)), Some(selector))
        }
    };
    let plain = Delivery::Canary { rolling: Rolling::default(), weights: Vec::new() };
    let written = spec.at(&["strategy", "blueGreen"]).or(spec.at(&["strategy", "canary"]));
    let strategy = written.map(|node| Located::read(node, delivery)).transpose()?;
    let anti_affinity = written.and_then(|node| node.get("antiAffinity")).map(avoidance);
    let paused = Located::optional(spec, "paused", Node::bool)?.filter(|paused| paused.value);
    let mut hash = |key| Some(texts.text(root.at(&["status", key])?.as_str()?));
    Ok(ArgoRollout {
        replicas: workload::replicas(spec, "replicas", 0)?,
        selector,
        pods,
        strategy: strategy.unwrap_or(Located::new(plain, meta.span)),
        anti_affinity: anti_affinity.transpose()?.flatten(),
        paused: paused.map(|paused| paused.span),
        stable_hash: hash("stableRS"),
        current_hash: hash("currentPodHash"),
        live: None,
        meta,
    })
}

fn delivery(node: &Node) -> Result<Delivery> {
    let pods = |key| Ok(workload::replicas(node, key, 0)?.map(|pods| pods.value));
    if node.key() == "blueGreen" {
        return Ok(Delivery::BlueGreen { preview: pods("previewReplicaCount")? });
    }
    let routing = node.field("trafficRouting")?;
    let scale = routing.map(|routing| routing.optional("maxTrafficWeight", |most| count(most, 1)));
    let full_weight = scale.transpose()?.flatten().unwrap_or(100);
    let mut steps = Vec::new();
    for step in node.items_of("steps")? {
        steps.extend(
            step.optional("setWeight", |node| weight(node, full_weight))?.map(CanaryStep::Weight),
        );
        steps.extend(step.optional("setCanaryScale", |node| canary_scale(node, full_weight))?);
    }
    if routing.is_some() {
        let dynamic = node.optional("dynamicStableScale", Node::bool)?.unwrap_or(false);
        let least_pods = pods("minPodsPerReplicaSet")?.unwrap_or(1);
        return Ok(Delivery::Routed { steps, dynamic, least_pods });
    }
    let weights = steps.iter().filter_map(|step| match step {
        CanaryStep::Weight(weight) => Some(*weight),
        CanaryStep::Scale(_) => None,
    });
    Ok(Delivery::Canary { rolling: workload::rolling(node)?, weights: weights.collect() })
}

/// A weight out of `full`, as a percentage.
fn weight(node: &Node, full: u32) -> Result<u32> {
    let weight = count(node, 0)?;
    if weight > full {
        return Err(node.error(format!("`{}` must be from 0 to {full}", node.key())));
    }
    Ok((u64::from(weight) * 100).div_ceil(full.into()) as u32)
}

fn canary_scale(node: &Node, full_weight: u32) -> Result<CanaryStep> {
    let pods = workload::replicas(node, "replicas", 0)?.map(|pods| pods.value);
    let share = node.optional("weight", |node| weight(node, full_weight))?;
    Ok(CanaryStep::Scale(pods.map(IntOrPercent::Count).or(share.map(IntOrPercent::Percent))))
}

fn avoidance(node: &Node) -> Result<Option<Located<Avoidance>>> {
    if let Some(required) = node.field(REQUIRED)? {
        return Ok(Some(Located::new(Avoidance::Required, required.span())));
    }
    Located::optional(node, PREFERRED, |preferred| {
        Ok(Avoidance::Preferred(percentage(preferred.require("weight")?)?.cast_signed()))
    })
}
