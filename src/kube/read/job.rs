//! Reads Jobs and CronJobs.

use std::sync::Arc;

use super::{Context, count, pod, workload};
use crate::kube::model::Job;
use crate::meta::Metadata;
use crate::source::{Node, Result};

/// A patch of a Job may have none.
pub fn has_pod_spec(root: &Node) -> bool {
    let spec = root.at(&["spec", "jobTemplate"]).unwrap_or(root);
    spec.at(&["spec", "template", "spec", "containers"]).is_some()
}

pub fn job(meta: Metadata, root: &Node, context: &mut Context) -> Result<Job> {
    let outer = root.require("spec")?;
    let spec = match &*meta.name.kind {
        "cronjob" => outer.require("jobTemplate")?.require("spec")?,
        _ => outer,
    };
    let is_suspended =
        |spec: &Node| spec.optional("suspend", Node::bool).map(|it| it == Some(true));
    let suspended = is_suspended(outer)? || is_suspended(spec)?;
    let conditions = root.optional("status", |status| status.items_of("conditions"))?;
    let finished = conditions.unwrap_or_default().iter().any(|condition| {
        let text = |key| condition.get(key).and_then(Node::as_str);
        matches!(text("type"), Some("Complete" | "Failed")) && text("status") == Some("True")
    });
    let parallelism = workload::replicas(spec, "parallelism", 0)?.map_or(1, |it| it.value);
    let succeeded = root.at(&["status", "succeeded"]).map_or(Ok(0), |node| count(node, 0))?;
    let left = spec.optional("completions", |node| count(node, 0))?;
    let left = left.map_or(u32::MAX, |completions| completions.saturating_sub(succeeded));
    Ok(Job {
        template: Arc::new(pod::template(spec.require("template")?, &mut context.texts)?),
        wanted: if suspended || finished { 0 } else { parallelism.min(left) },
        meta,
    })
}
