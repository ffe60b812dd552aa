//! Reads a Canary.

use super::fields::{is_set, percentage, unknown_field};
use crate::kube::model::{Canary, ReportedPhase};
use crate::kube::read::{Context, reference, workload};
use crate::meta::Metadata;
use crate::source::{Node, Result};

const SPEC: &str = "provider metricsServer targetRef autoscalerRef ingressRef routeRef upstreamRef \
    service analysis canaryAnalysis progressDeadlineSeconds skipAnalysis revertOnDeletion suspend";
const ANALYSIS: &str = "interval iterations mirror mirrorWeight maxWeight stepWeight stepWeights \
    stepWeightPromotion threshold primaryReadyThreshold canaryReadyThreshold alerts metrics \
    webhooks match sessionAffinity";
const AUTOSCALER: &str = "apiVersion kind name primaryScalerQueries primaryScalerReplicas";

pub fn canary(meta: Metadata, root: &Node, context: &mut Context) -> Result<Canary> {
    let (spec, texts) = (root.require("spec")?, &mut context.texts);
    let analysis = spec.get("analysis").or(spec.get("canaryAnalysis"));
    let threshold =
        |key| analysis.and_then(|analysis| analysis.get(key)).map_or(Ok(100), percentage);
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
        Some("Initialized" | "Succeeded" | "Failed") => ReportedPhase::Idle,
        _ => ReportedPhase::Other,
    };
    Ok(Canary {
        target: reference(spec.require("targetRef")?, "Deployment", &meta, texts)?,
        autoscaler: autoscaler.map(|name| name.value),
        primary_min: bound("minReplicas")?,
        primary_max: bound("maxReplicas")?,
        canary_threshold: threshold("canaryReadyThreshold")?,
        primary_threshold: threshold("primaryReadyThreshold")?,
        skips_analysis: is_set(spec, "skipAnalysis")?,
        suspended: is_set(spec, "suspend")?,
        reverts: is_set(spec, "revertOnDeletion")?,
        unmodelled: unknown_field(Some(spec), SPEC)
            .or_else(|| unknown_field(analysis, ANALYSIS))
            .or_else(|| unknown_field(spec.get("autoscalerRef"), AUTOSCALER)),
        phase,
        meta,
    })
}
