//! The NodePools file.

use std::collections::BTreeMap;

use schemars::JsonSchema;

#[derive(JsonSchema)]
#[schemars(title = "ha-rules node pools", rename_all = "camelCase", deny_unknown_fields)]
pub struct NodePools {
    #[schemars(rename = "$schema")]
    schema: Option<String>,
    #[schemars(extend("const" = "ha-rules/v1"))]
    api_version: String,
    #[schemars(extend("const" = "NodePools"))]
    kind: String,
    /// Not read. Some tools want every object to have a name.
    metadata: Option<BTreeMap<String, serde_json::Value>>,
    pools: Vec<Pool>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields, extend("anyOf" = [{"required": ["count"]}, {"required": ["select"]}]))]
pub struct Pool {
    /// Its nodes are NAME-1, NAME-2 and so on.
    #[schemars(length(max = 63), pattern("^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"))]
    name: String,
    /// How many nodes it starts with.
    count: Option<u32>,
    /// An autoscaler adds nodes for pending pods, up to this many.
    max: Option<u32>,
    /// Its nodes are dealt out over these zones, in this order.
    zones: Option<Vec<Scalar>>,
    /// What each node can hold, as `allocatable`. A resource that is not listed has no limit.
    size: Option<BTreeMap<String, Scalar>>,
    labels: Option<BTreeMap<String, Scalar>>,
    taints: Option<Vec<Taint>>,
    /// The nodes of the input that have these labels belong to it.
    select: Option<BTreeMap<String, Scalar>>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Taint {
    /// As `kubectl taint` takes it: gpu=true:NoSchedule
    Text(String),
    Fields {
        key: String,
        value: Option<String>,
        effect: String,
    },
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Scalar {
    Text(String),
    Number(f64),
    Flag(bool),
}
