//! Small changes that may mend a Proxmox cluster: a node, a vote, or a wider node rule.

use itertools::Itertools;

use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{Declared, LegacyGroup, ListedNode, NodeRule, RuleKind, Text};
use crate::proxmox::ids::RuleId;
use crate::verify::{Counterexample, Proposal, Question, fresh_name};

/// How many nodes are tried for each node rule.
const MOST_NODES_TRIED: usize = 2;

pub enum Change {
    AddNode { zone: Option<String> },
    AddQuorumDevice,
    Admit { rule: String, node: String },
}

pub fn proposals(
    cluster: &Cluster,
    question: &Question,
    found: &[Counterexample],
) -> Vec<Proposal<Change>> {
    let lost =
        found.iter().flat_map(|it| &it.losses).filter_map(|it| cluster.find_resource(&it.id));
    let rules = lost.filter_map(|resource| cluster.rules.bindings[resource].node_rule).unique();
    let mut proposals = vec![add_node(cluster, question)];
    let has_device = cluster.declared.voting.is_some_and(|voting| voting.device_votes > 0);
    if question.failures > 0 && !has_device && cluster.votes().all.is_multiple_of(2) {
        let text = "add a QDevice, for one more vote".to_owned();
        proposals.push(Proposal { change: Change::AddQuorumDevice, text, place: None });
    }
    let widenings = rules.map(|rule| widenings(cluster, rule)).collect_vec();
    let by_rank = widenings.into_iter().flat_map(|each| each.into_iter().enumerate());
    proposals.extend(by_rank.sorted_by_key(|(rank, _)| *rank).map(|(_, proposal)| proposal));
    proposals
}

fn add_node(cluster: &Cluster, question: &Question) -> Proposal<Change> {
    let zones = cluster.nodes.iter().filter_map(|node| node.zone.as_ref()).sorted();
    let zone = zones.dedup_with_count().min().map(|(_, zone)| zone.clone());
    let zone = zone.filter(|_| question.domain.is_some());
    let text = format!("add a node{}", zone.iter().map(|zone| format!(" in {zone}")).join(""));
    Proposal { change: Change::AddNode { zone }, text, place: None }
}

fn widenings(cluster: &Cluster, rule: RuleId) -> Vec<Proposal<Change>> {
    let Some(listed) = cluster.rules.enabled.node_rule(rule) else { return Vec::new() };
    let name = cluster.rules.enabled.name(rule);
    let others = cluster.nodes.iter().map(|node| &node.name);
    let others = others.filter(|node| listed.nodes.iter().all(|it| it.name.text != **node));
    let priority = match lowest_priority(listed) {
        0 => String::new(),
        priority => format!(":{priority}"),
    };
    let propose = |node: &String| Proposal {
        change: Change::Admit { rule: name.to_owned(), node: node.clone() },
        text: format!("add {node}{priority} to the nodes of {name}"),
        place: Some(listed.span),
    };
    others.take(MOST_NODES_TRIED).map(propose).collect()
}

fn lowest_priority(rule: &NodeRule) -> u32 {
    rule.nodes.iter().map(|node| node.priority).min().unwrap_or(0)
}

/// `None` if Proxmox would then drop a rule that it now keeps.
pub fn apply(cluster: &Cluster, changes: &[&Change]) -> Option<Cluster> {
    let mut declared = cluster.declared.clone();
    for change in changes {
        match change {
            Change::AddNode { zone } => {
                let list = *declared.node_lists.keys().next()?;
                let name = fresh_name(|name| cluster.find_node(name).is_some());
                let facts = declared.list_node(list, &name);
                (facts.size, facts.zone) = (Some(cluster.nodes.first()?.size), zone.clone());
            }
            Change::AddQuorumDevice => declared.voting.get_or_insert_default().device_votes = 1,
            Change::Admit { rule, node } => {
                let listed = node_rule(&mut declared, rule)?;
                let name = Text::new(node, listed.span);
                listed.nodes.push(ListedNode { name, priority: lowest_priority(listed) });
                listed.nodes.sort_by(|a, b| a.name.text.cmp(&b.name.text));
            }
        }
    }
    let changed = Cluster::new(declared);
    let keeps_rules = cluster.rules.in_force().all(|rule| changed.rules.is_in_force(rule));
    keeps_rules.then_some(changed)
}

fn node_rule<'a>(declared: &'a mut Declared, name: &str) -> Option<&'a mut NodeRule> {
    let mut groups = declared.groups.values_mut();
    if let Some(group) = groups.find(|group| LegacyGroup::rule_name(&group.name.text) == name) {
        return Some(&mut group.nodes);
    }
    match &mut declared.rules.get_mut(name)?.kind {
        RuleKind::Nodes(nodes) => Some(nodes),
        _ => None,
    }
}
