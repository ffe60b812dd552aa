//! The manager's decisions in words.

use itertools::Itertools;

use super::cluster::Cluster;
use super::declared::RuleKind;
use super::ids::{NodeId, ResourceId, RuleId};
use super::manager::{Cause, Manager, Move, Selector, Verb};
use crate::source::Span;
use crate::words;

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
        Cause::Solved => "a placement that meets the rules".to_owned(),
        Cause::Score { candidates: 1 } => "the only node that fits".to_owned(),
        Cause::Score { candidates } if cluster.scores_by_size => {
            format!("best static score of {candidates} nodes")
        }
        Cause::Score { candidates } => format!("fewest guests of {candidates} nodes"),
    };
    match step.verb {
        Verb::Recover if step.from != step.to => format!("{from} failed; {cause}"),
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
        RuleKind::Nodes(nodes) | RuleKind::AvoidNodes(nodes) => {
            let verb = if nodes.strict { "allows only" } else { "prefers" };
            let these = if nodes.nodes.len() == 1 { "this node" } else { "these nodes" };
            let members = cluster.resource_names(enabled.members(id).iter().copied());
            (nodes.span, format!("{name} {verb} {these} for {members}"))
        }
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
