//! The cluster as the checks and the manager see it: numbered, with its rules worked out.

mod build;
mod services;

use std::sync::OnceLock;

use self::services::NamedService;
use super::declared::{Attachment, Declared, Request, Scheduler, Size};
use super::ids::{NodeId, ResourceId, RuleId};
use super::rules::{Related, RuleBook};
use crate::source::Span;
use crate::words;

#[derive(Debug)]
pub struct Cluster {
    pub declared: Declared,
    /// Empty if nothing lists the nodes.
    pub nodes: Vec<Node>,
    pub resources: Vec<Resource>,
    pub rules: RuleBook,
    /// The configured one, or a simpler one if the input lacks what that needs.
    pub scheduler: Scheduler,
    pub services: Vec<NamedService>,
    pub dependencies: crate::verify::Dependencies,
    related: OnceLock<Related>,
}

#[derive(Debug)]
pub struct Node {
    pub name: String,
    pub votes: u32,
    /// Zero if unknown.
    pub size: Size,
    /// What it uses besides its guests, where that is measured.
    pub overhead: Size,
    pub zone: Option<String>,
}

#[derive(Debug)]
pub struct Resource {
    pub id: String,
    /// `None` for a guest that is no HA resource.
    pub request: Option<Request>,
    pub failback: bool,
    pub max_relocate: u32,
    pub auto_rebalance: bool,
    pub starts_at_boot: bool,
    /// It is a member of one of the `services`.
    pub is_in_service: bool,
    /// As the scheduler counts it: Proxmox's default where the input gives none.
    pub size: Size,
    /// The configured bytes, or zero if unknown.
    pub memory: f64,
    /// What it uses while it runs, or zero if unknown.
    pub measured: Size,
    pub attachments: Vec<Attachment>,
    given_node: Option<(NodeId, Span)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Votes {
    pub all: u64,
    /// For quorum.
    pub needed: u64,
}

impl Node {
    /// `nodes` are sorted by name.
    fn find(nodes: &[Node], name: &str) -> Option<NodeId> {
        nodes.binary_search_by(|node| node.name.as_str().cmp(name)).ok().map(NodeId::new)
    }
}

impl Resource {
    /// Whether the HA manager places it and applies rules to it.
    pub fn is_managed(&self) -> bool {
        !matches!(self.request, None | Some(Request::Ignored))
    }
}

impl Cluster {
    pub fn related(&self) -> &Related {
        self.related.get_or_init(|| Related::new(&self.rules))
    }

    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + Clone + use<> {
        NodeId::all(self.nodes.len())
    }

    pub fn resource_ids(&self) -> impl Iterator<Item = ResourceId> + Clone + use<> {
        ResourceId::all(self.resources.len())
    }

    pub fn node_name(&self, node: NodeId) -> &str {
        &self.nodes[node].name
    }

    pub fn resource_name(&self, resource: ResourceId) -> &str {
        &self.resources[resource].id
    }

    pub fn node_names(&self, nodes: impl IntoIterator<Item = NodeId>) -> String {
        words::list(nodes.into_iter().map(|node| self.node_name(node)))
    }

    pub fn resource_names(&self, resources: impl IntoIterator<Item = ResourceId>) -> String {
        words::list(resources.into_iter().map(|resource| self.titled(resource)))
    }

    /// `vm:101 (mail)`, or just the id if the input gives no name.
    pub fn titled(&self, resource: ResourceId) -> String {
        let id = self.resource_name(resource);
        self.guest_name(resource).map_or(id.to_owned(), |name| format!("{id} ({name})"))
    }

    pub fn vmid(&self, resource: ResourceId) -> &str {
        self.resource_name(resource).rsplit(':').next().unwrap_or_default()
    }

    pub fn is_container(&self, resource: ResourceId) -> bool {
        self.resource_name(resource).starts_with("ct:")
    }

    pub fn guest_name(&self, resource: ResourceId) -> Option<&str> {
        self.declared.guests.get(self.resource_name(resource))?.name.as_deref()
    }

    pub fn rule_names(&self, rules: impl IntoIterator<Item = RuleId>) -> String {
        words::list(rules.into_iter().map(|rule| self.rules.enabled.name(rule)))
    }

    /// The only label that a node can have is its zone, under either of its usual keys.
    pub fn label(&self, node: NodeId, key: &str) -> Option<&str> {
        let is_zone = matches!(key, "zone" | "topology.kubernetes.io/zone");
        self.nodes[node].zone.as_deref().filter(|_| is_zone)
    }

    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        Node::find(&self.nodes, name)
    }

    pub fn find_resource(&self, id: &str) -> Option<ResourceId> {
        self.resources.binary_search_by(|it| it.id.as_str().cmp(id)).ok().map(ResourceId::new)
    }

    /// Where the input says that a resource is now, if that is a member of the cluster.
    pub fn given_node(&self, resource: ResourceId) -> Option<(NodeId, Span)> {
        self.resources[resource].given_node
    }

    /// Where the input defines a resource, or else gives its node.
    pub fn span_of(&self, resource: ResourceId) -> Option<Span> {
        let defined = self.declared.resources.get(self.resource_name(resource));
        defined.map(|it| it.id.span).or(self.given_node(resource).map(|(_, span)| span))
    }

    /// The nodes that a resource's node rule admits, online or not.
    pub fn admitted(&self, resource: ResourceId) -> impl Iterator<Item = NodeId> {
        let tiers = self.rules.bindings[resource].node_rule.map(|rule| &self.rules.tiers[rule]);
        self.node_ids().filter(move |&node| tiers.is_none_or(|tiers| tiers.admits(node)))
    }

    /// How many bytes of guests a node may hold, if its size is known.
    pub fn memory_limit(&self, node: NodeId) -> Option<f64> {
        let bytes = self.nodes[node].size.bytes;
        (bytes > 0.0).then(|| bytes * self.declared.overcommit.unwrap_or(1.0))
    }

    /// Whether most Ceph monitors are up. One that is on no node of the cluster never fails.
    pub fn has_ceph(&self, is_up: impl Fn(NodeId) -> bool) -> bool {
        let monitors = &self.declared.ceph_monitors;
        let up = monitors.iter().filter(|host| self.find_node(host).is_none_or(&is_up));
        monitors.is_empty() || up.count() * 2 > monitors.len()
    }

    pub fn qdevice_votes(&self) -> u32 {
        self.declared.voting.map_or(0, |voting| voting.device_votes)
    }

    pub fn votes(&self) -> Votes {
        let voting = self.declared.voting.unwrap_or_default();
        let own: u64 = self.nodes.iter().map(|node| u64::from(node.votes)).sum();
        let all = own + u64::from(voting.device_votes);
        Votes { all, needed: if voting.two_node && all == 2 { 1 } else { all / 2 + 1 } }
    }
}
