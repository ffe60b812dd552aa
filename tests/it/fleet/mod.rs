//! KubeFleet, on fleets of a few lines each.

mod changes;
mod drains;
mod input;
mod namespaces;
mod picking;
mod rollouts;
mod spec;

use serde_json::Value;

use crate::run::{Ran, Scratch};

const HEALTHY: &str = r#"agentStatus: [{type: MemberAgent, conditions: [
    {type: Joined, status: "True"}, {type: Healthy, status: "True"}]}]"#;

/// `metadata` is the name and whatever follows it; `rest` is further lines.
fn object(api: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\napiVersion: {api}\nkind: {kind}\nmetadata: {{name: {metadata}}}\n{rest}\n")
}

fn cluster(metadata: &str, rest: &str) -> String {
    object("cluster.kubernetes-fleet.io/v1beta1", "MemberCluster", metadata, rest)
}

/// Hand-written clusters with nothing but their metadata.
fn clusters(each: &[&str]) -> String {
    each.iter().map(|metadata| cluster(metadata, "")).collect()
}

fn healthy(metadata: &str, status: &str) -> String {
    cluster(metadata, &format!("status: {{{HEALTHY}, {status}}}"))
}

fn placement_object(kind: &str, metadata: &str, rest: &str) -> String {
    object("placement.kubernetes-fleet.io/v1beta1", kind, metadata, rest)
}

/// A ClusterResourcePlacement of the namespace `shop`.
fn placement(metadata: &str, policy: &str) -> String {
    let selector = r#"{group: "", version: v1, kind: Namespace, name: shop}"#;
    let spec = format!("spec:\n  resourceSelectors: [{selector}]\n  policy: {{{policy}}}");
    placement_object("ClusterResourcePlacement", metadata, &spec)
}

fn pick(number: u32, more: &str) -> String {
    format!("placementType: PickN, numberOfClusters: {number}, {more}")
}

fn requiring(terms: &str) -> String {
    let selector = format!("{{clusterSelectorTerms: [{terms}]}}");
    format!(
        "affinity: {{clusterAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {selector}}}}}"
    )
}

fn preferring(terms: &str) -> String {
    format!(
        "affinity: {{clusterAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{terms}]}}}}"
    )
}

fn lint(fleet: &str) -> Ran {
    Scratch::new(&[("fleet.yaml", fleet)]).json("lint fleet.yaml")
}

/// Simulates `events`, of which `apply change.yaml` applies `change`.
fn simulate(fleet: &str, change: &str, events: &[&str]) -> Value {
    let flags: String = events.iter().map(|event| format!(" --event '{event}'")).collect();
    let files = Scratch::new(&[("fleet.yaml", fleet), ("change.yaml", change)]);
    files.json(&format!("simulate fleet.yaml{flags}")).json()
}

/// The clusters that the placement of this name ends on, joined by spaces.
fn ends_on(run: &Value, name: &str) -> String {
    let mut placements = run["placements"].as_object().unwrap().iter();
    let (_, placement) = placements.find(|(id, _)| id.ends_with(&format!("/{name}"))).unwrap();
    let clusters = placement["clusters"].as_array().unwrap().iter();
    clusters.map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// The clusters that `web` settles on under this policy.
fn picked(clusters: &str, policy: &str) -> String {
    ends_on(&simulate(&(placement("web", policy) + clusters), "", &[]), "web")
}

/// The outcome of each event.
fn outcomes(run: &Value) -> Vec<&str> {
    let steps = run["steps"].as_array().unwrap().iter().skip(1);
    steps.map(|step| step["outcome"].as_str().unwrap()).collect()
}

fn disruption_budget(name: &str, spec: &str) -> String {
    placement_object("ClusterResourcePlacementDisruptionBudget", name, &format!("spec: {{{spec}}}"))
}

/// A ResourcePlacement in the namespace `shop`.
fn settings(policy: &str) -> String {
    let selector = r#"{group: "", version: v1, kind: ConfigMap, name: settings}"#;
    let spec = format!("spec: {{resourceSelectors: [{selector}], policy: {{{policy}}}}}");
    placement_object("ResourcePlacement", "settings, namespace: shop", &spec)
}

/// A cluster that collects its namespaces.
const COLLECTS: &str = r#"conditions: [{type: NamespaceCollectionSucceeded, status: "True"}]"#;
