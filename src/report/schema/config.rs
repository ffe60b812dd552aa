//! `.ha-rules.yaml`

use std::collections::BTreeMap;

use schemars::JsonSchema;

use super::words;
use crate::{platform, triage};

#[derive(JsonSchema)]
#[schemars(title = "ha-rules configuration (.ha-rules.yaml)")]
#[schemars(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Config {
    #[schemars(rename = "$schema")]
    schema: Option<String>,
    /// The version of this format.
    #[schemars(extend("const" = 1))]
    version: Option<u32>,
    #[schemars(flatten)]
    nodes: NodeKeys,
    /// The node pools of the Kubernetes cluster.
    pools: Option<Vec<super::pools::Pool>>,
    /// Render Helm charts and Kustomize overlays, as --render does.
    render: Option<bool>,
    /// The nodes of single environments, by the environment's name.
    environments: Option<BTreeMap<String, NodeKeys>>,
    /// The namespace of objects that name none.
    namespace: Option<String>,
    /// How many times its memory a Proxmox node may give to its guests.
    #[schemars(extend("exclusiveMinimum" = 0))]
    overcommit: Option<f64>,
    /// Where a volume can be used, if its storage class or provisioner is unknown.
    volumes: Option<VolumeScope>,
    /// The value of Flagger's -selector-labels flag.
    flagger_selector_labels: Option<Vec<String>>,
    /// Whether a failed Kubernetes node is removed from the cluster, or stays until it is back.
    dead_nodes: Option<DeadNodes>,
    /// What your own operators make of their custom resources.
    operators: Option<Vec<super::operators::Mapping>>,
    /// Proxmox guests that serve together, under HA or not.
    services: Option<Vec<GuestService>>,
    /// Paths to leave out of folders, as .gitignore patterns from this file's folder.
    exclude: Option<Vec<String>>,
    /// A level for each check code; `warnings` stands for all warnings, and `unchecked` for what was not checked.
    #[schemars(extend("propertyNames" = {"anyOf": [{"$ref": "#/definitions/Code"}, {"enum": ["warnings", "unchecked"]}]}))]
    levels: Option<BTreeMap<String, Level>>,
    /// Findings to accept.
    ignore: Option<Vec<Ignore>>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "kebab-case", deny_unknown_fields)]
struct NodeKeys {
    /// The nodes to use where the input lists none: a number, or their names.
    nodes: Option<Nodes>,
    /// Spread those nodes over this many zones.
    #[schemars(range(min = 1))]
    zones: Option<u32>,
    /// The size of each of those nodes, in Kubernetes quantities.
    node_size: Option<NodeSize>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Nodes {
    Count(std::num::NonZeroU32),
    WithCommas(String),
    Names(Vec<TextOrNumber>),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum NodeSize {
    AsFlag(String),
    ByResource(BTreeMap<String, TextOrNumber>),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum TextOrNumber {
    Text(String),
    Number(f64),
}

#[derive(JsonSchema)]
#[schemars(extend("enum" = words(platform::DeadNodes::NAMES)))]
struct DeadNodes(String);

#[derive(JsonSchema)]
#[schemars(extend("enum" = ["zone", "node", "shared"]))]
struct VolumeScope(String);

#[derive(JsonSchema)]
#[schemars(extend("enum" = words(&triage::Level::NAMES)))]
struct Level(String);

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields, extend("anyOf" = [{"required": ["code"]}, {"required": ["subject"]}]))]
struct Ignore {
    /// Without it, everything about the subject is accepted.
    code: Option<Code>,
    /// A rule's name or an object's id. Without it, any subject.
    subject: Option<String>,
    /// Why it is acceptable.
    #[schemars(length(min = 1))]
    reason: String,
}

/// A code that `ha-rules explain` lists.
#[derive(JsonSchema)]
struct Code(String);

#[derive(JsonSchema)]
#[schemars(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(extend("oneOf" = [{"required": ["tag"]}, {"required": ["pool"]}, {"required": ["members"]}]))]
struct GuestService {
    /// The service is `service/NAME`.
    #[schemars(pattern(r"^[^\s,]+$"))]
    name: String,
    /// The guests that have this tag.
    tag: Option<TextOrNumber>,
    /// The guests of this resource pool.
    pool: Option<TextOrNumber>,
    /// Guests by id, VMID or name.
    members: Option<Names>,
    /// How many must run: one (the default), majority, a number or a percentage.
    needs: Option<TextOrNumber>,
    /// The services and guests without which it cannot serve.
    depends_on: Option<Names>,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
enum Names {
    WithCommas(TextOrNumber),
    List(Vec<TextOrNumber>),
}
