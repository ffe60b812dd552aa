//! The manager's decisions in words.

use itertools::Itertools;

use super::cluster::Cluster;
use super::declared::{Attachment, AttachmentKind, RuleKind, Scheduler, Storage};
use super::ids::{NodeId, ResourceId, RuleId};
use super::manager::{Cause, Health, Manager, Mode, Move, Outage, Selector, Verb};
use crate::source::Span;
use crate::words;

const NO_CEPH: &str = "most Ceph monitors are down, so its disks cannot be read";

/// A short clause on why a move was made, and why to that node.
pub fn reason(cluster: &Cluster, step: &Move) -> String {
    let enabled = &cluster.rules.enabled;
    let [from, to] = [step.from, step.to].map(|node| node.map_or("", |it| cluster.node_name(it)));
    let cause = match step.cause {
        Cause::Requested if step.verb == Verb::Start => "it should run".to_owned(),
        Cause::Requested if step.verb == Verb::Stop => "it should not run".to_owned(),
        Cause::Requested => "asked for".to_owned(),
        Cause::Maintenance => format!("{from} is in maintenance"),
        Cause::BackFromMaintenance => format!("it left {to} for maintenance"),
        Cause::NodeRule(rule) => {
            let is_admitted = step.from.is_none_or(|node| cluster.rules.tiers[rule].admits(node));
            if step.verb == Verb::Migrate && !is_admitted {
                format!("{} does not allow {from}", enabled.name(rule))
            } else {
                format!("{} ranks {to} highest", enabled.name(rule))
            }
        }
        Cause::Apart { rule, partner } => {
            format!("{} keeps it from {}", enabled.name(rule), cluster.resource_name(partner))
        }
        Cause::Together => {
            let rule = cluster.rules.tie_to_group(step.resource).map(|(rule, _)| rule);
            format!("{} keeps it with its partners", cluster.rule_names(rule))
        }
        Cause::Rebalance => "it evens out the load".to_owned(),
        Cause::Attachment(at) => {
            let attached = &cluster.resources[step.resource].attachments[at];
            format!("{}: {}", attached.key.text, attachment(cluster, attached))
        }
        Cause::NoCeph => NO_CEPH.to_owned(),
        Cause::Solved => "a placement that meets the rules".to_owned(),
        Cause::Score { candidates: 1 } => "the only node that fits".to_owned(),
        Cause::Score { candidates } => match cluster.scheduler {
            Scheduler::Basic => format!("fewest guests of {candidates} nodes"),
            Scheduler::Static => format!("best static score of {candidates} nodes"),
            Scheduler::Dynamic => format!("best dynamic score of {candidates} nodes"),
        },
    };
    match step.verb {
        Verb::Recover if step.from != step.to => format!("{from} failed; {cause}"),
        Verb::Relocate => format!("its start failed; {cause}"),
        Verb::FailStart => format!("the start fails. {cause}"),
        Verb::FailMigration => format!("the migration to {to} fails. {cause}"),
        Verb::Place => format!("assumed: {cause}"),
        _ => cause,
    }
}

/// Where a rule is written, and what it asks for.
pub fn rule_label(cluster: &Cluster, id: RuleId) -> (Span, String) {
    let enabled = &cluster.rules.enabled;
    let (rule, name) = (enabled.get(id), enabled.name(id));
    match &rule.kind {
        RuleKind::Together => (rule.resources_span, format!("{name} keeps these together")),
        RuleKind::Apart => (rule.resources_span, format!("{name} keeps these apart")),
        RuleKind::Nodes(nodes) if nodes.nodes.is_empty() => {
            (nodes.span, format!("this line makes the empty node rule {name}"))
        }
        RuleKind::Nodes(nodes) => {
            let verb = match (nodes.negative, nodes.strict) {
                (false, true) => "allows only",
                (false, false) => "prefers",
                (true, true) => "forbids",
                (true, false) => "avoids",
            };
            let these = if nodes.nodes.len() == 1 { "this node" } else { "these nodes" };
            let members = cluster.resource_names(enabled.members(id).iter().copied());
            (nodes.span, format!("{name} {verb} {these} for {members}"))
        }
    }
}

/// A clause on how an attachment ties its guest to some nodes.
pub fn attachment(cluster: &Cluster, attachment: &Attachment) -> String {
    let (declared, name) = (&cluster.declared, attachment.storage().unwrap_or_default());
    match (&attachment.kind, declared.storages.get(name)) {
        (AttachmentKind::Lock, _) => "a locked guest cannot migrate".to_owned(),
        (AttachmentKind::Device, _) => "a device of one node is passed through".to_owned(),
        (AttachmentKind::HostPath, _) => "a path that only one node has".to_owned(),
        (AttachmentKind::Mapped(id), _) => match declared.mappings.get(id) {
            Some(mapping) if mapping.nodes.len() < cluster.nodes.len() => {
                format!("the mapping {} is only on {}", id.1, words::list(&mapping.nodes))
            }
            _ => format!("a running guest cannot migrate with the mapped device {}", id.1),
        },
        (_, Some(Storage { local: false, nodes: Some(nodes), .. })) => {
            format!("the storage {name} is only on {}", words::list(nodes))
        }
        (AttachmentKind::DiscImage { .. }, _) => {
            format!("an ISO image on `{name}`, a local storage")
        }
        (AttachmentKind::Snippet { .. }, _) => format!("a snippet on `{name}`, a local storage"),
        (AttachmentKind::Volume { .. }, _) => format!("a disk on `{name}`, a local storage"),
    }
}

/// A clause on why a resource does not run.
pub fn outage(
    selector: &Selector,
    health: &Health,
    resource: ResourceId,
    outage: Outage,
) -> String {
    let cluster = selector.cluster;
    let node = cluster.node_names(selector.services[resource].node);
    match outage {
        Outage::NoQuorum => lost_quorum(health.manager()),
        Outage::NoNode => Obstacles::new(selector, resource).describe(cluster),
        Outage::FailedStart(Some(missing)) => format!(
            "it cannot start on {node} without its {} ({})",
            missing.key.text,
            attachment(cluster, missing)
        ),
        Outage::FailedStart(None) => {
            "its start failed; set it to `disabled` to leave the error state".to_owned()
        }
        Outage::NoCeph => NO_CEPH.to_owned(),
        Outage::NoMemory(node) => overfull(health, node),
        Outage::Frozen => format!("it is frozen until {node} is back"),
        Outage::Disarmed => "HA is disarmed, so nothing recovers or starts it".to_owned(),
        Outage::Off => format!("it waits until {node} is back"),
    }
}

pub fn overfull(health: &Health, node: NodeId) -> String {
    let cluster = health.manager().cluster();
    let ratio = cluster.declared.overcommit.map(|it| format!(" (times {it} by --overcommit)"));
    format!(
        "the guests on {} need {} of memory, and it has {}{}",
        cluster.node_name(node),
        words::gibibytes(health.memory_used(node)),
        words::gibibytes(cluster.nodes[node].size.bytes),
        ratio.unwrap_or_default(),
    )
}

/// What makes the migration fail that the manager keeps trying for a running resource.
pub fn migration_blocker<'a>(
    selector: &Selector<'a>,
    resource: ResourceId,
) -> Option<&'a Attachment> {
    let (target, _) = selector.select(resource, Mode::Stay)?;
    selector.services[resource].attached(selector.cluster, resource)?.blocks_migration(target, true)
}

/// A clause on why a resource does not leave a node in maintenance.
pub fn staying(selector: &Selector, resource: ResourceId) -> String {
    match migration_blocker(selector, resource) {
        Some(it) => format!(
            "its {} stops every migration ({})",
            it.key.text,
            attachment(selector.cluster, it)
        ),
        None => Obstacles::new(selector, resource).describe(selector.cluster),
    }
}

/// What keeps a resource off every node.
pub struct Obstacles {
    /// Its node rule, if that shuts out an online node or leaves it untried.
    pub node_rule: Option<RuleId>,
    /// Each node that is left, and the negative partner on it.
    pub partners: Vec<(NodeId, RuleId, ResourceId)>,
}

impl Obstacles {
    pub fn new(selector: &Selector, resource: ResourceId) -> Self {
        let preferred = selector.preferred(resource);
        let narrows = preferred != selector.usage.online;
        let partners = preferred.ones().map(NodeId::new).filter_map(|node| {
            selector.partner_on(resource, node).map(|(rule, partner)| (node, rule, partner))
        });
        let node_rule = selector.cluster.rules.bindings[resource].node_rule.filter(|_| narrows);
        Self { node_rule, partners: partners.collect() }
    }

    /// Sorted.
    pub fn rules(&self) -> Vec<RuleId> {
        self.partners
            .iter()
            .map(|&(_, rule, _)| rule)
            .chain(self.node_rule)
            .sorted()
            .dedup()
            .collect()
    }

    pub fn describe(&self, cluster: &Cluster) -> String {
        let node_rule = self.node_rule.map(|rule| cluster.rules.enabled.name(rule));
        let negative = self.partners.iter().map(|&(_, rule, _)| rule).unique().collect_vec();
        let keep = if negative.len() == 1 { "keeps" } else { "keep" };
        let partners = words::list(self.partners.iter().map(|&(node, _, partner)| {
            format!("{} on {}", cluster.resource_name(partner), cluster.node_name(node))
        }));
        let apart = format!("{} {keep} it from {partners}", cluster.rule_names(negative));
        match (node_rule, self.partners.is_empty()) {
            (None, true) => "no node is online".to_owned(),
            (Some(rule), true) => format!("no node that {rule} allows is online"),
            (None, false) => apart,
            (Some(rule), false) => {
                let nodes = cluster.node_names(self.partners.iter().map(|&(node, ..)| node));
                format!("{rule} leaves only {nodes} to try, and {apart}")
            }
        }
    }
}

pub fn lost_quorum(manager: &Manager) -> String {
    let votes = manager.cluster().votes();
    let present = manager.votes_present();
    format!(
        "no quorum ({present} of {} left, {} needed)",
        words::count(votes.all, "vote"),
        votes.needed
    )
}
