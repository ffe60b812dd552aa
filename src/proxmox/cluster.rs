//! The cluster as the checks and the manager see it: numbered, with its rules worked out.

use std::sync::OnceLock;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::declared::{Declared, LegacyGroup, Request, Rule, RuleKind, Scheduler, Size, Text};
use super::ids::{NodeId, ResourceId, RuleId};
use super::placement::Related;
use super::rules::RuleBook;
use crate::source::Span;
use crate::words;

#[derive(Debug)]
pub struct Cluster {
    pub declared: Declared,
    /// Empty if nothing lists the nodes.
    pub nodes: Vec<Node>,
    pub resources: Vec<Resource>,
    pub rules: RuleBook,
    /// Whether nodes are scored by size, as the static scheduler does, or by count.
    pub scores_by_size: bool,
    related: OnceLock<Related>,
}

#[derive(Debug)]
pub struct Node {
    pub name: String,
    pub votes: u32,
    /// Zero if unknown.
    pub size: Size,
    pub zone: Option<String>,
}

#[derive(Debug)]
pub struct Resource {
    pub id: String,
    /// `None` for a guest that is no HA resource.
    pub request: Option<Request>,
    pub failback: bool,
    pub size: Size,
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
    pub fn find(nodes: &[Node], name: &str) -> Option<NodeId> {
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
        let nodes = nodes(&declared);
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
        let rules = RuleBook::new(rules, members, resources.len(), &nodes);
        let scores_by_size = declared.scheduling.scheduler != Scheduler::Basic
            && nodes.iter().all(|node| node.size.is_known());
        Self { declared, nodes, resources, rules, scores_by_size, related: OnceLock::new() }
    }

    pub fn related(&self) -> &Related {
        self.related.get_or_init(|| Related::new(self))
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
        words::list(resources.into_iter().map(|resource| self.resource_name(resource)))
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
            Node { name: name.clone(), votes: facts.votes.unwrap_or(1), size, zone: facts.zone }
        })
        .collect()
}

/// The rules that take part: the enabled ones, and one for each legacy group in use.
fn enabled_rules(declared: &Declared) -> Vec<Rule> {
    let mut members: IndexMap<&str, Vec<Text>> = IndexMap::new();
    for resource in declared.resources.values() {
        if let Some(group) = &resource.group {
            members.entry(&group.text).or_default().push(Text::new(&resource.id.text, group.span));
        }
    }
    let legacy = members.into_iter().filter_map(|(name, members)| {
        let group = declared.groups.get(name)?;
        let name = Text::new(LegacyGroup::rule_name(name), group.name.span);
        Some(Rule::new(name, RuleKind::Nodes(group.nodes.clone()), members, group.name.span))
    });
    let legacy: IndexMap<String, Rule> = legacy.map(|it| (it.name.text.clone(), it)).collect();
    let takes_part = |rule: &&Rule| {
        // While groups are being migrated both forms exist, and the group still counts.
        let replaced = legacy.contains_key(&rule.name.text);
        !rule.disabled && !replaced && !matches!(rule.kind, RuleKind::AvoidNodes(_))
    };
    let mut rules: Vec<Rule> = declared.rules.values().filter(takes_part).cloned().collect();
    rules.extend(legacy.into_values());
    rules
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
    let group = configured.and_then(|it| declared.groups.get(&it.group.as_ref()?.text));
    let listed_on = declared.services.get(id).map(|status| &status.node);
    let node = listed_on.or_else(|| guest?.node.as_ref());
    Resource {
        id: id.to_owned(),
        request: request.or_else(|| assumed_request(declared, id, is_in_rules)),
        failback: group.map_or(configured.is_none_or(|it| it.failback), |group| group.failback),
        size: guest.and_then(|it| it.size).unwrap_or(Size::DEFAULT_GUEST),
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
        Some(_) => Some(Request::Started),
        None if declared.lists_guests && !declared.guests.contains_key(id) => None,
        None => in_rules.then_some(Request::Started),
    }
}
