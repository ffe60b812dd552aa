//! `why` and `simulate` on Kubernetes clusters of a few lines each.

mod admission;
mod changes;

mod disruption;
mod dumps;
mod guesses;
mod input;
mod nominations;
mod notes;
mod pool_formats;
mod pools;

mod unchecked;
mod volumes;
mod why;

use serde_json::Value;

use crate::run::{Ran, Scratch};

/// Pod spec fields that no node meets.
pub const NOWHERE: &str = "nodeSelector: {kubernetes.io/os: plan9}";

/// `metadata` is the name and whatever follows it; `rest` is further lines.
pub fn object(api: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\napiVersion: {api}\nkind: {kind}\nmetadata: {{name: {metadata}}}\n{rest}\n")
}

/// `n1` and up, with 4 CPUs each.
pub fn nodes(count: usize) -> String {
    let node = |number| {
        let metadata = format!("n{number}, labels: {{kubernetes.io/hostname: n{number}}}");
        object("v1", "Node", &metadata, "status: {allocatable: {cpu: 4, memory: 16Gi}}")
    };
    (1..=count).map(node).collect()
}

pub fn pod_spec(cpu: &str, fields: &str) -> String {
    format!("{{containers: [{{image: app, resources: {{requests: {{cpu: {cpu}}}}}}}], {fields}}}")
}

pub fn pod(metadata: &str, cpu: &str, fields: &str) -> String {
    object("v1", "Pod", metadata, &format!("spec: {}", pod_spec(cpu, fields)))
}

/// Its pods have the label `app` with its name. `own` and `fields` go into its spec and its pods'.
pub fn workload(kind: &str, metadata: &str, own: &str, cpu: &str, fields: &str) -> String {
    let labels = format!("{{app: {}}}", metadata.split(',').next().unwrap());
    let template = format!("{{metadata: {{labels: {labels}}}, spec: {}}}", pod_spec(cpu, fields));
    let spec =
        format!("spec: {{selector: {{matchLabels: {labels}}}, template: {template}, {own}}}");
    object("apps/v1", kind, metadata, &spec)
}

pub fn deployment(metadata: &str, own: &str, fields: &str) -> String {
    workload("Deployment", metadata, own, "10m", fields)
}

pub fn autoscaler(target: &str, min: u32) -> String {
    let spec = format!(
        "spec: {{scaleTargetRef: {{kind: Deployment, name: {target}}}, minReplicas: {min}, maxReplicas: 9}}"
    );
    object("autoscaling/v2", "HorizontalPodAutoscaler", target, &spec)
}

pub fn scaled_object(target: &str, bounds: &str) -> String {
    let spec = format!("spec: {{scaleTargetRef: {{name: {target}}}, {bounds}}}");
    object("keda.sh/v1alpha1", "ScaledObject", target, &spec)
}

/// `kind` is `podAffinity` or `podAntiAffinity`.
pub fn required(kind: &str, app: &str) -> String {
    let term = format!(
        "topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {app}}}}}"
    );
    format!(
        "affinity: {{{kind}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{term}}}]}}}}"
    )
}

pub fn apart(app: &str) -> String {
    required("podAntiAffinity", app)
}

/// Runs the command on one file.
pub fn on(input: &str, command: &str) -> Ran {
    Scratch::new(&[("in.yaml", input)]).json(&format!("{command} in.yaml"))
}

/// An event that begins with `---` is the text of a file to apply.
pub fn simulate(input: &str, events: &[&str]) -> Ran {
    let scratch = Scratch::new(&[("in.yaml", input)]);
    let mut command = "simulate in.yaml".to_owned();
    for (at, event) in events.iter().enumerate() {
        if event.starts_with("---") {
            scratch.write(&format!("{at}.yaml"), event);
            command += &format!(" --event 'apply {at}.yaml'");
        } else {
            command += &format!(" --event '{event}'");
        }
    }
    scratch.json(&command)
}

/// The pods that the workload of this name wants, runs and has pending.
pub fn counts(ran: &Ran, name: &str) -> [u64; 3] {
    let json = ran.json();
    let workloads = json["workloads"].as_object().unwrap_or_else(|| panic!("{ran:?}"));
    let (_, found) = workloads.iter().find(|(id, _)| id.ends_with(&format!("/{name}"))).unwrap();
    ["desired", "running", "pending"].map(|key| found[key].as_u64().unwrap())
}

pub fn last_step(ran: &Ran) -> Value {
    ran.json()["steps"].as_array().unwrap().last().unwrap().clone()
}
