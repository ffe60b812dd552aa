//! Numbers what the input declares, and fills in Proxmox's defaults.

use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Cluster, Node, Resource};
use crate::proxmox::declared::{Declared, HaResource, Request, Rule, Scheduler, Size};
use crate::proxmox::ids::ResourceId;
use crate::proxmox::rules::RuleBook;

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
        let (services, dependencies, related) = (Vec::new(), Default::default(), OnceLock::new());
        Self { declared, nodes, resources, rules, scheduler, services, dependencies, related }
            .with_services()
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
        is_in_service: false,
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
