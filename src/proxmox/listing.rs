//! The answer of `rules`: what is in force, and where each rule came from.

use itertools::Itertools;

use super::cluster::Cluster;
use super::declared::NodeRule;
use super::ids::{ResourceId, RuleId};
use super::rules::{Group, Implicit};
use crate::answer::{DroppedRule, Origin, Rule, RuleKind, RuleSet};
use crate::source::{Result, limits};

pub fn rule_set(cluster: &Cluster) -> Result<RuleSet> {
    let (book, enabled) = (&cluster.rules, &cluster.rules.enabled);
    let implicit = book.implicit_negatives().take(limits::IMPLICIT_RULES + 1).collect_vec();
    if implicit.len() > limits::IMPLICIT_RULES {
        return Err(limits::passed("the number of implicit rules", limits::IMPLICIT_RULES));
    }
    let group_names = book.groups.iter().map(|group| group.name(enabled)).collect_vec();
    let mut rules = Vec::new();
    for rule in book.in_force() {
        let group = enabled.members(rule).first().and_then(|&member| book.bindings[member].group);
        match (enabled.node_rule(rule), group) {
            (Some(nodes), _) => rules.push(node_rule(cluster, rule, nodes)),
            _ if enabled.is_negative(rule) => {
                rules.push(declared(cluster, rule, RuleKind::Apart { topology: None }));
            }
            (None, Some(group)) if book.groups[group].rules[0] == rule => {
                rules.push(positive(cluster, &book.groups[group], &group_names[group]));
            }
            _ => {}
        }
    }
    rules.extend(implicit.iter().map(|it| implicit_negative(cluster, it, &group_names[it.group])));
    let dropped = enabled.ids().filter(|&rule| !book.is_in_force(rule)).map(|rule| DroppedRule {
        id: enabled.name(rule).to_owned(),
        codes: book.dropped[rule].clone(),
        span: enabled.get(rule).name.span,
    });
    Ok(RuleSet { rules, dropped: dropped.collect() })
}

fn names(cluster: &Cluster, resources: &[ResourceId]) -> Vec<String> {
    resources.iter().map(|&resource| cluster.resource_name(resource).to_owned()).collect()
}

fn declared(cluster: &Cluster, rule: RuleId, kind: RuleKind) -> Rule {
    let written = cluster.rules.enabled.get(rule);
    Rule {
        id: written.name.text.clone(),
        kind,
        members: names(cluster, cluster.rules.enabled.members(rule)),
        origin: Origin::Declared,
        derived_from: Vec::new(),
        spans: vec![written.name.span],
        comment: written.comment.clone(),
    }
}

fn node_rule(cluster: &Cluster, rule: RuleId, nodes: &NodeRule) -> Rule {
    let (book, listed) = (&cluster.rules, cluster.rules.enabled.members(rule));
    let groups = listed.iter().filter_map(|&member| book.bindings[member].group).unique();
    let mates = groups.flat_map(|group| &book.groups[group].members).copied();
    let inherited =
        mates.filter(|&mate| !book.enabled.has_member(rule, mate)).sorted().collect_vec();
    // A negative rule is shown as the nodes that it leaves, unless those are unknown.
    let negative = nodes.negative && cluster.nodes.is_empty();
    let shown = NodeRule { negative: nodes.negative && !negative, ..nodes.clone() };
    let offered = shown.offered(cluster.nodes.iter().map(|node| node.name.as_str()));
    let kind = RuleKind::Nodes {
        strict: nodes.strict,
        nodes: offered
            .into_iter()
            .map(|(name, priority)| (name.to_owned(), priority.into()))
            .collect(),
        negative,
        inherited: names(cluster, &inherited),
    };
    let members = listed.iter().merge(&inherited).copied().collect_vec();
    Rule { members: names(cluster, &members), ..declared(cluster, rule, kind) }
}

fn positive(cluster: &Cluster, group: &Group, name: &str) -> Rule {
    let kind = RuleKind::Together { topology: None };
    if let [only] = group.rules[..] {
        return declared(cluster, only, kind);
    }
    let written = || group.rules.iter().map(|&rule| &cluster.rules.enabled.get(rule).name);
    Rule {
        id: name.to_owned(),
        kind,
        members: names(cluster, &group.members),
        origin: Origin::Merged,
        derived_from: written().map(|name| name.text.clone()).collect(),
        spans: written().map(|name| name.span).collect(),
        comment: None,
    }
}

fn implicit_negative(cluster: &Cluster, implicit: &Implicit, group_name: &str) -> Rule {
    let (book, &Implicit { member, through, rule, other, .. }) = (&cluster.rules, implicit);
    let ties = [through, member].into_iter().filter_map(|it| Some(book.tie_to_group(it)?.0));
    let causes = std::iter::once(rule).chain(ties.dedup()).map(|it| &book.enabled.get(it).name);
    let (derived_from, spans) = causes.map(|name| (name.text.clone(), name.span)).unzip();
    let [member_name, other_name] = [member, other].map(|it| cluster.resource_name(it));
    Rule {
        id: format!("_implicit-negative-{group_name}-{member_name}-{other_name}"),
        kind: RuleKind::Apart { topology: None },
        members: names(cluster, &[member.min(other), member.max(other)]),
        origin: Origin::Implicit,
        derived_from,
        spans,
        comment: None,
    }
}
