//! Small changes that may fix a Proxmox cluster: a node, a vote, or a wider node rule.

use itertools::Itertools;

use crate::edit::Safety;
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{
    Declared, LegacyGroup, ListedNode, NodeRule, RuleChange, RuleKind, Text,
};
use crate::proxmox::ids::RuleId;
use crate::verify::{Counterexample, Proposal, Question, fresh_name};

/// How many nodes are tried for each node rule.
const MOST_NODES_TRIED: usize = 2;

pub enum Change {
    AddNode { zone: Option<String> },
    AddQuorumDevice,
    SetNodes { rule: String, nodes: Vec<ListedNode> },
}

pub fn proposals(
    cluster: &Cluster,
    question: &Question,
    found: &[Counterexample],
) -> Vec<Proposal<Change>> {
    let lost = found.iter().flat_map(|it| &it.losses).flat_map(|loss| {
        let service = cluster.services.iter().filter(|it| it.id == loss.id);
        service.flat_map(|it| it.members.clone()).chain(cluster.find_resource(&loss.id))
    });
    let rules = lost.filter_map(|resource| cluster.rules.bindings[resource].node_rule).unique();
    let mut proposals = vec![add_node(cluster, question)];
    let has_device = cluster.declared.voting.is_some_and(|voting| voting.device_votes > 0);
    if (question.failures > 0 || question.upgrade)
        && !has_device
        && cluster.votes().all.is_multiple_of(2)
    {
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

/// Each lets the rule's resources use one more node.
fn widenings(cluster: &Cluster, id: RuleId) -> Vec<Proposal<Change>> {
    let (rule, name) = (cluster.rules.enabled.get(id), cluster.rules.enabled.name(id));
    let Some(listed) = rule.node_rule() else { return Vec::new() };
    let Some(priority) = listed.nodes.iter().map(|node| node.priority).min() else {
        return Vec::new();
    };
    let left_out =
        cluster.nodes.iter().filter(|it| listed.listed(&it.name).is_some() == listed.negative);
    let proposals = left_out.filter_map(|node| {
        let node = ListedNode { name: Text::new(&node.name, listed.span), priority };
        let mut nodes = listed.nodes.clone();
        let text = if listed.negative {
            nodes.retain(|it| it.name.text != node.name.text);
            format!("take {node} out of the nodes of {name}")
        } else {
            nodes.insert(nodes.partition_point(|it| it.name.text < node.name.text), node.clone());
            format!("add {node} to the nodes of {name}")
        };
        nodes.first()?;
        let command = RuleChange::Nodes(nodes.clone()).fix(rule, Safety::Unsafe)?.command?;
        let change = Change::SetNodes { rule: name.to_owned(), nodes };
        Some(Proposal { change, text: format!("{text}: `{command}`"), place: Some(listed.span) })
    });
    proposals.take(MOST_NODES_TRIED).collect()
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
                facts.measured = Some(cluster.nodes.first()?.overhead);
            }
            Change::AddQuorumDevice => declared.voting.get_or_insert_default().device_votes = 1,
            Change::SetNodes { rule, nodes } => {
                node_rule(&mut declared, rule)?.nodes.clone_from(nodes)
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
