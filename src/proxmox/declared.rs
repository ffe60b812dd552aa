//! What the input says, by name and with spans, before anything is judged or assumed.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use crate::source::Span;

/// A piece of the input and where it stands.
#[derive(Clone, Debug)]
pub struct Text {
    pub text: String,
    pub span: Span,
}

impl Text {
    pub fn new(text: impl Into<String>, span: Span) -> Self {
        Self { text: text.into(), span }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub rules: IndexMap<String, Rule>,
    pub groups: IndexMap<String, LegacyGroup>,
    pub resources: IndexMap<String, HaResource>,
    /// Whether `resources` is the whole list, so that what it lacks is not managed by HA.
    pub lists_resources: bool,
    /// The names in each list of nodes. The first list counts.
    pub node_lists: BTreeMap<NodeList, BTreeSet<String>>,
    pub nodes: BTreeMap<String, NodeFacts>,
    pub services: BTreeMap<String, ServiceStatus>,
    pub guests: BTreeMap<String, Guest>,
    /// Whether `guests` holds every guest of the cluster.
    pub lists_guests: bool,
    pub scheduling: Scheduling,
    pub voting: Option<Voting>,
    pub storages: BTreeMap<String, Storage>,
    /// For each VMID, the nodes that its disks are replicated between.
    pub replicas: BTreeMap<String, BTreeSet<String>>,
    pub misreadings: Vec<Misreading>,
}

/// A line that Proxmox will not take as its author meant.
#[derive(Clone, Debug)]
pub struct Misreading {
    /// The rule, resource or file that it belongs to.
    pub subject: String,
    pub message: String,
    pub label: Text,
    pub consequence: Option<String>,
    pub help: String,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Text,
    pub kind: RuleKind,
    /// Sorted and distinct.
    pub resources: Vec<Text>,
    pub resources_span: Span,
    pub disabled: bool,
    pub comment: Option<String>,
}

#[derive(Clone, Debug)]
pub enum RuleKind {
    Together,
    Apart,
    Nodes(NodeRule),
    /// `affinity negative` on a node rule. It is newer than the version modelled, so such a rule
    /// is kept for writing back and otherwise takes no part.
    AvoidNodes(NodeRule),
}

#[derive(Clone, Debug)]
pub struct NodeRule {
    /// Sorted and distinct.
    pub nodes: Vec<ListedNode>,
    pub span: Span,
    pub strict: bool,
}

#[derive(Clone, Debug)]
pub struct ListedNode {
    pub name: Text,
    pub priority: u32,
}

impl Rule {
    /// An enabled rule without a comment. Repeated resources collapse.
    pub fn new(name: Text, kind: RuleKind, mut resources: Vec<Text>, resources_span: Span) -> Self {
        resources.sort_by(|a, b| a.text.cmp(&b.text));
        resources.dedup_by(|a, b| a.text == b.text);
        Self { name, kind, resources, resources_span, disabled: false, comment: None }
    }

    pub fn node_rule(&self) -> Option<&NodeRule> {
        match &self.kind {
            RuleKind::Nodes(nodes) => Some(nodes),
            _ => None,
        }
    }
}

impl NodeRule {
    /// A repeated node takes its last priority.
    pub fn new(mut nodes: Vec<ListedNode>, span: Span, strict: bool) -> Self {
        nodes.reverse();
        nodes.sort_by(|a, b| a.name.text.cmp(&b.name.text));
        nodes.dedup_by(|a, b| a.name.text == b.name.text);
        Self { nodes, span, strict }
    }

    pub fn has_priorities(&self) -> bool {
        self.nodes.windows(2).any(|pair| pair[0].priority != pair[1].priority)
    }

    pub fn listed(&self, node: &str) -> Option<&ListedNode> {
        let found = self.nodes.binary_search_by(|listed| listed.name.text.as_str().cmp(node));
        found.ok().map(|index| &self.nodes[index])
    }
}

/// A section of `groups.cfg`, which acts as a node rule for the resources that name it.
#[derive(Clone, Debug)]
pub struct LegacyGroup {
    pub name: Text,
    pub nodes: NodeRule,
    pub failback: bool,
}

impl LegacyGroup {
    pub fn rule_name(group: &str) -> String {
        format!("ha-group-{group}")
    }
}

#[derive(Clone, Debug)]
pub struct HaResource {
    pub id: Text,
    pub request: Request,
    pub failback: bool,
    pub group: Option<Text>,
}

impl HaResource {
    pub fn new(id: Text) -> Self {
        Self { id, request: Request::Started, failback: true, group: None }
    }
}

/// The state that the administrator asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    Started,
    Stopped,
    Disabled,
    Ignored,
}

impl Request {
    pub const WORDS: [(&str, Self); 5] = [
        ("started", Self::Started),
        ("stopped", Self::Stopped),
        ("disabled", Self::Disabled),
        ("ignored", Self::Ignored),
        ("enabled", Self::Started),
    ];
}

/// Where a list of nodes comes from, most trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeList {
    Plan,
    Corosync,
    Members,
    ClusterResources,
    ManagerStatus,
    StandIn,
}

#[derive(Clone, Debug, Default)]
pub struct NodeFacts {
    /// Where the node's votes are given.
    pub span: Option<Span>,
    pub votes: Option<u32>,
    pub size: Option<Size>,
    /// Proxmox has no zones. This only lets events and `verify` name nodes that fail together.
    pub zone: Option<String>,
    pub down: bool,
    pub maintenance: bool,
}

/// Whole numbers held as floats: sums stay exact and cannot overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub millicores: f64,
    pub bytes: f64,
}

impl Size {
    pub const MIB: f64 = 1024.0 * 1024.0;
    /// What Proxmox gives a guest whose configuration names no size.
    pub const DEFAULT_GUEST: Self = Self { millicores: 1000.0, bytes: 512.0 * Self::MIB };

    pub fn new(cores: f64, bytes: f64) -> Self {
        let whole = |value: f64| if value > 0.0 { value.min(1e18).round() } else { 0.0 };
        Self { millicores: whole(cores * 1000.0), bytes: whole(bytes) }
    }

    /// Whether it will do as the size of a node.
    pub fn is_known(self) -> bool {
        self.millicores > 0.0 && self.bytes > 0.0
    }
}

/// An entry of `service_status` in `manager_status`.
#[derive(Clone, Debug)]
pub struct ServiceStatus {
    pub node: Text,
    pub state: String,
    pub target: Option<String>,
    pub maintenance_node: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Guest {
    pub node: Option<Text>,
    pub running: bool,
    pub size: Option<Size>,
    pub attachments: Vec<Attachment>,
}

/// A line of a guest's configuration that may hold it to one node.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// The key, such as `scsi0`; the span is that of the value.
    pub key: Text,
    pub kind: AttachmentKind,
}

#[derive(Clone, Debug)]
pub enum AttachmentKind {
    Volume { storage: String, replicated: bool },
    HostPath,
    Device,
}

#[derive(Clone, Debug)]
pub struct Storage {
    /// Known to be a separate store on each node.
    pub local: bool,
    /// The only nodes that have it, if it is restricted.
    pub nodes: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Scheduling {
    pub scheduler: Scheduler,
    pub rebalance_on_start: bool,
    pub auto_rebalance: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduler {
    #[default]
    Basic,
    Static,
    Dynamic,
}

impl Scheduler {
    pub const WORDS: [(&str, Self); 3] =
        [("basic", Self::Basic), ("static", Self::Static), ("dynamic", Self::Dynamic)];
}

/// What decides quorum besides the nodes' own votes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Voting {
    pub device_votes: u32,
    pub two_node: bool,
}

impl Declared {
    /// The members of the cluster, if anything lists them.
    pub fn node_names(&self) -> Option<&BTreeSet<String>> {
        self.node_lists.values().next()
    }

    pub fn list_node(&mut self, list: NodeList, name: &str) -> &mut NodeFacts {
        self.node_lists.entry(list).or_default().insert(name.to_owned());
        self.nodes.entry(name.to_owned()).or_default()
    }

    /// Adds the rules, groups, resources and guests of a change, replacing those of the same name.
    pub fn apply(&mut self, change: &Declared) {
        self.rules.extend(change.rules.clone());
        self.groups.extend(change.groups.clone());
        self.resources.extend(change.resources.clone());
        self.guests.extend(change.guests.clone());
    }

    /// Takes a resource out of HA as `ha-manager remove` does: it leaves its rules too, and a rule
    /// left without resources goes with it.
    pub fn remove_resource(&mut self, id: &str) {
        self.resources.shift_remove(id);
        self.services.remove(id);
        self.rules.retain(|_, rule| {
            rule.resources.retain(|resource| resource.text != id);
            !rule.resources.is_empty()
        });
    }
}
