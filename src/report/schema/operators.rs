//! The mappings under `operators` in `.ha-rules.yaml`.

use std::collections::BTreeMap;

use schemars::JsonSchema;

/// A literal, text with {path} in it, or a mapping with `from`, `if` or `each`.
#[derive(JsonSchema)]
struct Value(serde_json::Value);

/// Tests by path, all of which must pass: present, absent, a value, a list of values, or a mapping with `not`, `has` or `atLeast`.
#[derive(JsonSchema)]
struct Condition(BTreeMap<String, serde_json::Value>);

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Paths {
    One(String),
    FirstPresent(Vec<String>),
}

/// What an operator makes of one kind of custom resource.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Mapping {
    /// The kind with its API group, such as Cluster.example.com.
    kind: String,
    workloads: Option<Vec<Workload>>,
    /// What the operator makes and the custom resource does not tell.
    unchecked: Option<Vec<Unchecked>>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", deny_unknown_fields)]
struct Workload {
    /// The part of the custom resource that makes it. `[]` makes one for each item of a list.
    at: String,
    r#if: Option<Condition>,
    /// How many such workloads there are.
    copies: Option<Value>,
    /// The controller that it behaves like.
    r#as: Option<Controller>,
    /// The kind in its id, if that is another.
    kind: Option<String>,
    name: Value,
    replicas: Value,
    first_ordinal: Option<u32>,
    /// The labels that tell its pods from all others.
    selector: Value,
    /// Further labels of its pods, as a list of mappings.
    labels: Option<Value>,
    /// The labels of each role that the operator moves from pod to pod.
    role_labels: Option<Value>,
    /// Where affinity, tolerations, resources and the like stand under their usual names.
    pod_fields: Option<Paths>,
    /// Fields of the pod spec.
    pod: Option<BTreeMap<String, Value>>,
    /// A pod template that is merged over the rest.
    template: Option<Value>,
    /// The name of the main container.
    container: Option<String>,
    resources: Option<Value>,
    /// The requests of a main container that has no resources.
    default_requests: Option<Value>,
    /// Expressions that are added to each term of required node affinity.
    node_requirements: Option<Value>,
    /// The spread constraints that get the pods' own labels as their selector.
    spread_selectors: Option<Vec<OwnPods>>,
    /// The term that the operator adds.
    anti_affinity: Option<AntiAffinity>,
    /// The claims of each pod, or their specs.
    claims: Option<Value>,
    /// A Deployment's strategy.
    strategy: Option<Value>,
    /// Automatic, Eviction or Manual.
    rollout: Option<Value>,
    /// Migrate, if a drain moves the pod without stopping it.
    drain: Option<Value>,
    budget: Option<Budget>,
    /// one, majority, majority-after-crash, majority-to-recover, a number or a percentage.
    needs: Option<Value>,
    /// Workloads that have the same name here are one service.
    service: Option<Value>,
}

#[derive(JsonSchema)]
enum Controller {
    StatefulSet,
    Deployment,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct OwnPods {
    r#if: Option<Condition>,
    /// The keys of `selector` to select by. The default is all.
    by: Option<Vec<String>>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", deny_unknown_fields)]
struct AntiAffinity {
    #[schemars(flatten)]
    pods: OwnPods,
    required: Option<Value>,
    topology_key: Option<Value>,
    weight: Option<u32>,
}

/// The PodDisruptionBudget that the operator makes.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Budget {
    #[schemars(flatten)]
    pods: OwnPods,
    kind: Option<String>,
    name: Option<Value>,
    spec: Value,
    /// What to do if it blocks a drain.
    help: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", deny_unknown_fields)]
struct Unchecked {
    r#if: Option<Condition>,
    reason: String,
    help: String,
    /// A dump of the cluster settles it.
    unless_dumped: Option<bool>,
    /// The pods may have rules beyond those that are known.
    hides_rules: Option<bool>,
}
