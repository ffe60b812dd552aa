//! A Proxmox plan, with `apiVersion: ha-rules/v1`.

use std::collections::BTreeMap;

use schemars::JsonSchema;

/// A Proxmox VE cluster with its HA resources and rules, in one file.
#[derive(JsonSchema)]
#[schemars(title = "ha-rules plan", rename_all = "camelCase", deny_unknown_fields)]
pub struct Plan {
    #[schemars(extend("const" = "ha-rules/v1"))]
    api_version: String,
    /// How the HA manager scores nodes: `crs: ha=` in datacenter.cfg.
    #[schemars(extend("default" = "basic"))]
    scheduler: Option<Scheduler>,
    /// Choose the best node whenever a resource starts.
    #[schemars(default)]
    rebalance_on_start: bool,
    /// What HA does when a node is rebooted or shut down: `ha: shutdown_policy=` in datacenter.cfg.
    #[schemars(extend("default" = "conditional"))]
    shutdown_policy: Option<ShutdownPolicy>,
    /// The votes of an external quorum device.
    #[schemars(default)]
    qdevice_votes: u32,
    /// The members of the cluster.
    nodes: Option<Vec<NodeEntry>>,
    /// The guests that HA manages. Without this list, those that the rules name.
    resources: Option<Vec<ResourceEntry>>,
    rules: Option<Vec<Rule>>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
enum Scheduler {
    Basic,
    Static,
    Dynamic,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
enum ShutdownPolicy {
    Conditional,
    Freeze,
    Failover,
    Migrate,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum NodeEntry {
    Name(NodeName),
    Node(Node),
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields, extend("dependencies" = {"cpus": ["memory"], "memory": ["cpus"]}))]
struct Node {
    name: NodeName,
    #[schemars(range(min = 0))]
    cpus: Option<f64>,
    memory: Option<Memory>,
    #[schemars(extend("default" = 1))]
    votes: Option<u32>,
    /// A room or rack, for failing its nodes at once. Proxmox itself has no zones.
    zone: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum ResourceEntry {
    Id(ResourceId),
    Resource(Resource),
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Resource {
    id: ResourceId,
    /// The guest's name, which output shows beside its id.
    name: Option<String>,
    /// Where it is at the start. Without it, a place is assumed.
    node: Option<NodeName>,
    #[schemars(extend("default" = "started"))]
    state: Option<State>,
    /// Move to a node of higher priority as soon as one is online.
    #[schemars(extend("default" = true))]
    failback: Option<bool>,
    #[schemars(range(min = 0), extend("default" = 1))]
    cpus: Option<f64>,
    #[schemars(extend("default" = "512MiB"))]
    memory: Option<Memory>,
    comment: Option<Comment>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
enum State {
    Started,
    Stopped,
    Disabled,
    Ignored,
    Enabled,
}

#[derive(JsonSchema)]
#[schemars(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
enum Rule {
    NodeAffinity {
        id: RuleId,
        resources: ResourceIds,
        /// `negative` keeps the resources off the nodes.
        #[schemars(extend("default" = "positive"))]
        affinity: Option<Affinity>,
        nodes: RuleNodes,
        /// Never run on a node that is not listed.
        #[schemars(default)]
        strict: bool,
        #[schemars(default)]
        disable: bool,
        comment: Option<Comment>,
    },
    ResourceAffinity {
        id: RuleId,
        resources: ResourceIds,
        /// `positive` keeps the resources on one node, `negative` on different ones.
        affinity: Affinity,
        #[schemars(default)]
        disable: bool,
        comment: Option<Comment>,
    },
}

#[derive(JsonSchema)]
#[schemars(rename_all = "lowercase")]
enum Affinity {
    Positive,
    Negative,
}

/// A list of names, or each name with its priority. The highest wins.
#[derive(JsonSchema)]
#[schemars(untagged, extend("minItems" = 1, "minProperties" = 1))]
enum RuleNodes {
    Names(Vec<String>),
    Priorities(BTreeMap<String, Option<u32>>),
}

/// An amount such as 512MiB or 64GiB. A bare number is MiB.
#[derive(JsonSchema)]
#[schemars(untagged, extend("pattern" = "^[0-9.]+ *([MGT]iB?)?$", "exclusiveMinimum" = 0))]
enum Memory {
    WithUnit(String),
    Mebibytes(f64),
}

#[derive(JsonSchema)]
struct NodeName(#[schemars(pattern("^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$"))] String);

#[derive(JsonSchema)]
#[schemars(example = &"vm:101")]
struct ResourceId(#[schemars(pattern(r"^[a-z]+:[^\s,;]+$"))] String);

#[derive(JsonSchema)]
struct ResourceIds(#[schemars(length(min = 1))] Vec<ResourceId>);

#[derive(JsonSchema)]
struct RuleId(#[schemars(pattern("^[A-Za-z][A-Za-z0-9_-]+$"))] String);

/// Free text. `ha-rules/ignore CODE: reason` in it silences a finding.
#[derive(JsonSchema)]
struct Comment(String);
