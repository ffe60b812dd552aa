//! The cluster as the checks and the manager see it: numbered, with its rules worked out.

use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::declared::{Attachment, Declared, HaResource, Request, Rule, Scheduler, Size};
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
    pub fn new(declared: Declared) -> Self {
        let mut nodes = nodes(&declared);
        let rules = enabled_rules(&declared);
        let resources = resources(&declared, &nodes);
        let numbers: FxHashMap<&str, ResourceId> = resources
            .iter()
            .map(|it| it.id.as_str())
            .zip(ResourceId::all(resources.len()))
            .collect();
        let members = rules
            .iter()
            .map(|rule| rule.resources.iter().map(|it| numbers[it.text.as_str()]).collect())
            .collect();
        let names = nodes.iter().map(|node| node.name.as_str()).collect_vec();
        let rules = RuleBook::new(rules, members, resources.len(), &names);
        for resource in &resources {
            if let Some((node, _)) = resource.given_node {
                nodes[node].overhead = nodes[node].overhead + resource.measured * -1.0;
            }
        }
        let scheduler = usable_scheduler(&declared, &nodes);
        Self { declared, nodes, resources, rules, scheduler, related: OnceLock::new() }
    }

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

fn nodes(declared: &Declared) -> Vec<Node> {
    let names = declared.node_names().into_iter().flatten();
    names
        .map(|name| {
            let facts = declared.nodes.get(name).cloned().unwrap_or_default();
            let size = facts.size.unwrap_or_default();
            let (votes, overhead) = (facts.votes.unwrap_or(1), facts.measured.unwrap_or_default());
            Node { name: name.clone(), votes, size, overhead, zone: facts.zone }
        })
        .collect()
}

/// Only the nodes that are up are scored.
fn usable_scheduler(declared: &Declared, nodes: &[Node]) -> Scheduler {
    let facts = nodes.iter().filter_map(|node| declared.nodes.get(&node.name));
    let mut up = facts.filter(|facts| !facts.down);
    match declared.scheduling.scheduler {
        _ if !up.clone().all(|it| it.size.is_some_and(Size::is_known)) => Scheduler::Basic,
        Scheduler::Dynamic if up.any(|it| it.measured.is_none()) => Scheduler::Static,
        configured => configured,
    }
}

/// The rules that take part: the enabled ones, and one for each legacy group in use.
fn enabled_rules(declared: &Declared) -> Vec<Rule> {
    declared.rules_after_migration().into_values().filter(|rule| !rule.disabled).collect()
}

/// Every guest that anything names, sorted.
fn resources(declared: &Declared, nodes: &[Node]) -> Vec<Resource> {
    let listed = declared.resources.keys().chain(declared.services.keys());
    let mut is_in_rules: FxHashMap<&str, bool> =
        listed.chain(declared.guests.keys()).map(|id| (id.as_str(), false)).collect();
    let in_rules = declared.rules.values().flat_map(|rule| &rule.resources);
    is_in_rules.extend(in_rules.map(|resource| (resource.text.as_str(), true)));
    let sorted = is_in_rules.into_iter().sorted_unstable();
    sorted.map(|(id, is_in_rules)| resource(declared, nodes, id, is_in_rules)).collect()
}

fn resource(declared: &Declared, nodes: &[Node], id: &str, is_in_rules: bool) -> Resource {
    let (configured, guest) = (declared.resources.get(id), declared.guests.get(id));
    let request = configured.map(|it| it.request);
    let listed_on = declared.services.get(id).map(|status| &status.node);
    let node = listed_on.or_else(|| guest?.node.as_ref());
    let size = guest.and_then(|it| it.size);
    Resource {
        id: id.to_owned(),
        request: request.or_else(|| assumed_request(declared, id, is_in_rules)),
        failback: configured.is_none_or(|it| declared.failback(it)),
        max_relocate: configured.map_or(HaResource::MAX_RELOCATE, |it| it.max_relocate),
        auto_rebalance: configured.is_none_or(|it| it.auto_rebalance),
        starts_at_boot: guest.is_some_and(|it| it.starts_at_boot),
        size: size.unwrap_or(Size::DEFAULT_GUEST),
        memory: size.map_or(0.0, |size| size.bytes),
        measured: guest.and_then(|it| it.measured).unwrap_or_default(),
        attachments: guest.and_then(|it| it.attachments.clone()).unwrap_or_default(),
        given_node: node.and_then(|node| Some((Node::find(nodes, &node.text)?, node.span))),
    }
}

/// Without `resources.cfg`, the manager's status and the rules tell what HA manages.
fn assumed_request(declared: &Declared, id: &str, in_rules: bool) -> Option<Request> {
    if declared.lists_resources {
        return None;
    }
    match declared.services.get(id).map(|status| status.state.as_str()) {
        Some("stopped" | "request_stop") => Some(Request::Stopped),
        Some("disabled") => Some(Request::Disabled),
        Some("ignored") => Some(Request::Ignored),
        Some(_) => Some(Request::Started),
        None if declared.status_text.is_some() => None,
        None if declared.lists_guests && !declared.guests.contains_key(id) => None,
        None => in_rules.then_some(Request::Started),
    }
}
