//! What the input says, by name and with spans, before anything is judged or assumed.

mod fixes;
mod groups;
mod guest;
mod options;
mod rule;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

pub use self::fixes::RuleChange;
pub use self::guest::{
    Attachment, AttachmentKind, Guest, Mapping, MappingId, MappingKind, Size, Storage,
};
pub use self::options::{RebalanceMethod, Scheduler, Scheduling, ShutdownPolicy};
pub use self::rule::{LegacyGroup, ListedNode, NodeRule, Rule, RuleKind, WrittenIn};
use crate::edit::Fix;
use crate::sim::DisarmMode;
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
    /// Whether `groups` is the whole list, so that a group which it lacks does not exist.
    pub lists_groups: bool,
    /// Whether the input has a list of rules, even an empty one.
    pub lists_rules: bool,
    /// A place in the last plan of the input.
    pub plan: Option<Span>,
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
    /// Where the input shows HA as `ha-manager status` prints it, without rules or settings.
    pub status_text: Option<Span>,
    pub disarmed: Option<DisarmMode>,
    /// Whether `resources.cfg` was read from a folder named `ha`.
    pub in_ha_folder: bool,
    pub has_datacenter: bool,
    pub scheduling: Scheduling,
    pub shutdown_policy: ShutdownPolicy,
    /// The memory that guests may take, as a multiple of their node's. `None` is 1.
    pub overcommit: Option<f64>,
    pub voting: Option<Voting>,
    pub cluster_name: Option<String>,
    pub storages: BTreeMap<String, Storage>,
    /// For each VMID, the nodes that its disks are replicated between.
    pub replicas: BTreeMap<String, BTreeSet<String>>,
    pub mappings: BTreeMap<MappingId, Mapping>,
    /// The hosts of the Ceph monitors. Empty without `ceph.conf`.
    pub ceph_monitors: BTreeSet<String>,
    pub misreadings: Vec<Misreading>,
    /// For each VMID, its resource pool.
    pub pools: BTreeMap<String, String>,
    /// The `services` of the configuration.
    pub guest_services: Vec<crate::platform::GuestService>,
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
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug)]
pub struct HaResource {
    pub id: Text,
    pub written_in: WrittenIn,
    pub request: Request,
    pub failback: bool,
    /// How many other nodes are tried after a failed start.
    pub max_relocate: u32,
    pub auto_rebalance: bool,
    pub group: Option<Text>,
}

impl HaResource {
    pub const MAX_RELOCATE: u32 = 1;

    pub fn new(id: Text) -> Self {
        let request = Request::Started;
        Self {
            id,
            written_in: WrittenIn::Export,
            request,
            failback: true,
            max_relocate: Self::MAX_RELOCATE,
            auto_rebalance: true,
            group: None,
        }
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
    /// What it was using when the input was taken, its guests included.
    pub measured: Option<Size>,
    /// Proxmox has no zones. This only lets events and `verify` name nodes that fail together.
    pub zone: Option<String>,
    pub down: bool,
    pub maintenance: bool,
}

/// An entry of `service_status` in `manager_status`.
#[derive(Clone, Debug)]
pub struct ServiceStatus {
    pub node: Text,
    pub state: String,
    pub target: Option<String>,
    pub maintenance_node: Option<String>,
    /// The target of a migrate command that is still queued.
    pub queued: Option<String>,
}

impl ServiceStatus {
    pub fn new(node: Text, state: &str) -> Self {
        Self { node, state: state.to_owned(), target: None, maintenance_node: None, queued: None }
    }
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

    /// Whether nothing but `--nodes` lists the nodes.
    pub fn has_stand_ins(&self) -> bool {
        self.node_lists.keys().next() == Some(&NodeList::StandIn)
    }

    pub fn list_node(&mut self, list: NodeList, name: &str) -> &mut NodeFacts {
        self.node_lists.entry(list).or_default().insert(name.to_owned());
        self.nodes.entry(name.to_owned()).or_default()
    }

    /// Whether it holds anything that the HA API would take.
    pub fn has_ha_entries(&self) -> bool {
        !(self.rules.is_empty() && self.groups.is_empty() && self.resources.is_empty())
    }

    /// Adds the groups and resources of a change, replacing those of the same name. Of a guest that
    /// is already there it can change only the size.
    pub fn apply_resources(&mut self, change: &Declared) {
        self.groups.extend(change.groups.clone());
        self.resources.extend(change.resources.clone());
        for (id, changed) in &change.guests {
            let guest = self.guests.entry(id.clone()).or_insert_with(|| changed.clone());
            guest.size = changed.size.or(guest.size);
        }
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
