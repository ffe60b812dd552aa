//! Kubernetes `lint` and `rules`, on clusters of a few lines each.

mod agreement;
mod budgets;
mod causes;
mod fit;
pub mod fixes;
mod releases;
mod rules;
mod slips;
mod unknowns;

use serde_json::Value;

pub use crate::kube::{apart, deployment, nodes, object, on, pod, required, workload};
use crate::run::{Ran, Scratch};

const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const RECREATE: &str = "strategy: {type: Recreate}";
/// Most inputs here are too bare to be spread or to survive a failure, which is beside their point.
const QUIET: &str = "--allow replicas-not-spread --allow no-failover";

/// Lints the input, and holds every fix that is offered to its word.
fn lint(input: &str, flags: &str) -> Ran {
    let (scratch, command) = (Scratch::new(&[("in.yaml", input)]), format!("lint in.yaml {flags}"));
    fixes::assert_fixes_mend(&scratch, &command);
    scratch.json(&command)
}

fn findings(ran: &Ran) -> Vec<Value> {
    ran.json()["findings"].as_array().unwrap().clone()
}

/// Each finding as `severity code name...`, with the last part of each subject. Sorted.
fn brief(ran: &Ran) -> Vec<String> {
    let brief = |finding: &Value| {
        let subjects = finding["subjects"].as_array().unwrap().iter();
        let names = subjects.map(|id| id.as_str().unwrap().rsplit('/').next().unwrap());
        let head = ["severity", "code"].map(|key| finding[key].as_str().unwrap());
        head.into_iter().chain(names).collect::<Vec<_>>().join(" ")
    };
    let mut all: Vec<_> = findings(ran).iter().map(brief).collect();
    all.sort();
    all
}

/// Asserts that lint finds just these, in the form of [`brief`], apart from what is [`QUIET`].
#[track_caller]
fn finds(input: &str, flags: &str, expected: &[&str]) -> Ran {
    let ran = lint(input, &format!("{flags} {QUIET}"));
    assert_eq!(brief(&ran), expected, "{}", ran.stdout);
    ran
}

fn message(ran: &Ran) -> String {
    findings(ran)[0]["message"].as_str().unwrap().to_owned()
}

fn beside(app: &str) -> String {
    required("podAffinity", app)
}

fn beside_and_apart(partner: &str, avoided: &str) -> String {
    let (together, apart) = (beside(partner), apart(avoided));
    format!(
        "{}, {}",
        together.strip_suffix('}').unwrap(),
        apart.strip_prefix("affinity: {").unwrap()
    )
}

/// A hard constraint. `more` is further fields of it.
fn spread(app: &str, key: &str, more: &str) -> String {
    format!(
        "topologySpreadConstraints: [{{topologyKey: {key}, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, \
         labelSelector: {{matchLabels: {{app: {app}}}}}, {more}}}]"
    )
}

fn with_host_port(workload: String) -> String {
    workload.replace("image: app", "image: app, ports: [{containerPort: 80, hostPort: 80}]")
}

fn autoscaler(target: &str, min: u32, max: u32) -> String {
    crate::kube::autoscaler(target, min).replace("maxReplicas: 9", &format!("maxReplicas: {max}"))
}

/// A node of 4 CPUs. `labels` are beside its hostname.
fn node(name: &str, labels: &str, spec: &str) -> String {
    let metadata = format!("{name}, labels: {{{HOST}: {name}, {labels}}}");
    object(
        "v1",
        "Node",
        &metadata,
        &format!("spec: {{{spec}}}\nstatus: {{allocatable: {{cpu: 4}}}}"),
    )
}

/// `web` as a dump has it, with a pod of this size on each of the first `replicas` nodes.
fn dumped(replicas: usize, cpu: &str, fields: &str) -> String {
    let owner = "ownerReferences: [{kind: ReplicaSet, name: web-abc, controller: true}]";
    let running = (1..=replicas).map(|at| {
        let metadata =
            format!("web-abc-{at}, uid: p, labels: {{app: web, pod-template-hash: abc}}, {owner}");
        pod(&metadata, cpu, &format!("nodeName: n{at}, {fields}"))
    });
    workload("Deployment", "web, uid: d", &format!("replicas: {replicas}"), cpu, fields)
        + &running.collect::<String>()
}
