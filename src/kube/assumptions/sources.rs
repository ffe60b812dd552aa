//! The pod specs of an input, each under the name by which it is judged.

use itertools::Itertools;

use crate::kube::model::{Objects, PodSpec};
use crate::kube::state::owners;
use crate::meta::{Labels, Located, ObjectName, Text};
use crate::source::Span;

/// A pod template or a pod, under the name of its workload.
pub struct Source<'a> {
    pub workload: ObjectName,
    pub span: Span,
    pub labels: &'a Labels,
    pub spec: &'a PodSpec,
    /// A template's `nodeName`.
    pub node: Option<&'a Located<Text>>,
}

/// Of the pods in a row that share a spec, only the first is given.
pub fn sources<'a>(objects: &'a Objects, all: &'a Objects) -> impl Iterator<Item = Source<'a>> {
    let workloads = objects.workloads.iter().filter(|it| !owners::belongs_to_deployment(it, all));
    let jobs = objects.jobs.iter().filter(|job| job.wanted > 0);
    let templates = workloads.map(|it| (&it.meta, &it.template));
    let templates = templates.chain(jobs.map(|it| (&it.meta, &it.template)));
    let templates = templates.map(|(meta, template)| Source {
        workload: meta.name.clone(),
        span: meta.span,
        labels: &template.labels,
        spec: &template.spec,
        node: template.node.as_ref(),
    });
    let pods = objects.pods.iter().filter(|pod| !pod.finished);
    let pods = pods.dedup_by(|a, b| std::sync::Arc::ptr_eq(&a.spec.value, &b.spec.value));
    templates.chain(pods.map(|pod| Source {
        workload: owners::workload_name(pod, all),
        span: pod.meta.span,
        labels: &pod.meta.labels,
        spec: &pod.spec,
        node: None,
    }))
}
