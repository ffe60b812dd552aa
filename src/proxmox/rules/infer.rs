//! What follows from the rules that survive: inherited node rules and implicit negative rules.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::{Binding, Enabled, Group, RuleBook};
use crate::proxmox::declared::NodeRule;
use crate::proxmox::ids::{GroupId, NodeId, ResourceId, RuleId};

/// The cluster nodes that a node rule admits, by falling priority. A rule that is not strict
/// admits every other node below all that it lists.
#[derive(Debug, Default)]
pub struct Tiers(Vec<FixedBitSet>);

impl Tiers {
    /// `nodes` are sorted.
    pub fn new(rule: Option<&NodeRule>, nodes: &[&str]) -> Self {
        let Some(rule) = rule else { return Self::default() };
        let known =
            rule.offered(nodes.iter().copied()).into_iter().filter_map(|(name, priority)| {
                Some((Reverse(priority), nodes.binary_search(&name).ok()?))
            });
        let mut unlisted = FixedBitSet::with_capacity(nodes.len());
        unlisted.insert_range(..);
        let mut tiers = Vec::new();
        for equals in known.sorted_unstable().collect_vec().chunk_by(|a, b| a.0 == b.0) {
            let mut tier = FixedBitSet::with_capacity(nodes.len());
            tier.extend(equals.iter().map(|&(_, index)| index));
            unlisted.difference_with(&tier);
            tiers.push(tier);
        }
        tiers.extend((!rule.strict).then_some(unlisted));
        Self(tiers)
    }

    pub fn admits(&self, node: NodeId) -> bool {
        self.0.iter().any(|tier| tier.contains(node.index()))
    }

    pub fn admitted(&self) -> FixedBitSet {
        self.0.iter().fold(FixedBitSet::new(), |all, tier| &all | tier)
    }

    /// The nodes of the highest priority that an online node has, online or not.
    pub fn highest_tier(&self, online: &FixedBitSet) -> Option<&FixedBitSet> {
        self.0.iter().find(|tier| !tier.is_disjoint(online))
    }

    /// The nodes of `online` with the highest priority. Lower priorities are never tried.
    pub fn highest(&self, online: &FixedBitSet) -> FixedBitSet {
        let mut nodes = online.clone();
        match self.highest_tier(online) {
            Some(tier) => nodes.intersect_with(tier),
            None => nodes.clear(),
        }
        nodes
    }
}

pub fn bindings(
    enabled: &Enabled,
    in_force: impl Iterator<Item = RuleId>,
    groups: &[Group],
) -> Vec<Binding> {
    let mut bindings = vec![Binding::default(); enabled.naming.len()];
    for rule in in_force {
        for &member in enabled.members(rule) {
            if enabled.is_negative(rule) {
                bindings[member].apart.push(rule);
            } else if !enabled.is_positive(rule) {
                bindings[member].node_rule = Some(rule);
            }
        }
    }
    for (id, group) in GroupId::all(groups.len()).zip(groups) {
        let node_rule = group.members.iter().find_map(|&member| bindings[member].node_rule);
        for &member in &group.members {
            bindings[member].group = Some(id);
            bindings[member].node_rule = node_rule;
        }
    }
    bindings
}

/// `member` is kept apart from `other` because `rule` keeps its partner `through` apart from it.
#[derive(Clone, Copy, Debug)]
pub struct Implicit {
    pub group: GroupId,
    pub member: ResourceId,
    pub through: ResourceId,
    pub rule: RuleId,
    pub other: ResourceId,
}

impl RuleBook {
    /// One for each member of a group and each resource that another member is kept apart from.
    pub fn implicit_negatives(&self) -> impl Iterator<Item = Implicit> {
        GroupId::all(self.groups.len()).flat_map(move |group| {
            let members = &self.groups[group].members;
            let causes = self.in_negative_rules[group].iter().flat_map(|&through| {
                self.named_apart(through).map(move |(rule, other)| (other, through, rule))
            });
            let by_other = causes.into_group_map_by(|&(other, ..)| other);
            by_other.into_values().sorted_unstable().flat_map(move |causes| {
                let (other, through, rule) = causes[0];
                let undeclared = members.iter().filter(move |member| {
                    causes.binary_search_by_key(member, |(_, through, _)| through).is_err()
                });
                undeclared.map(move |&member| Implicit { group, member, through, rule, other })
            })
        })
    }
}
