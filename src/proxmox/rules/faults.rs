//! Proxmox's nine checks. All look at the same full set of enabled rules, so a rule that one
//! drops still triggers the others.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Enabled, Group};
use crate::proxmox::declared::NodeRule;
use crate::proxmox::ids::{GroupId, ResourceId, RuleId};

#[derive(Debug)]
pub enum Fault {
    MultipleNodeRules { rules: Vec<RuleId>, resources: Vec<ResourceId> },
    AvoidsEveryNode { rule: RuleId },
    PrioritiesOnAvoidedNodes { rule: RuleId },
    TooFewResources { rule: RuleId },
    TooFewNodes { rule: RuleId },
    PositiveNegative { rule: RuleId, group: GroupId, shared: Vec<ResourceId> },
    Priorities { rule: RuleId, node_rules: Vec<RuleId> },
    AcrossNodeRules { group: GroupId, node_rules: Vec<RuleId> },
    ExceedsNodeRules { rule: RuleId, node_rules: Vec<RuleId>, covered: Vec<ResourceId> },
}

impl Fault {
    pub fn code(&self) -> &'static str {
        match self {
            Self::MultipleNodeRules { .. } => "multiple-node-rules",
            Self::AvoidsEveryNode { .. } => "avoids-every-node",
            Self::PrioritiesOnAvoidedNodes { .. } => "priorities-on-avoided-nodes",
            Self::TooFewResources { .. } => "too-few-resources",
            Self::TooFewNodes { .. } => "too-few-nodes",
            Self::PositiveNegative { .. } => "positive-negative-conflict",
            Self::Priorities { .. } => "priorities-with-affinity",
            Self::AcrossNodeRules { .. } => "positive-across-node-rules",
            Self::ExceedsNodeRules { .. } => "negative-exceeds-node-rules",
        }
    }

    /// The single rules that it drops, and the group whose rules all go with them.
    pub fn blamed(&self) -> (Vec<RuleId>, Option<GroupId>) {
        match self {
            Self::MultipleNodeRules { rules, .. } => (rules.clone(), None),
            Self::AvoidsEveryNode { rule }
            | Self::PrioritiesOnAvoidedNodes { rule }
            | Self::TooFewResources { rule }
            | Self::TooFewNodes { rule } => (vec![*rule], None),
            Self::PositiveNegative { rule, group, .. } => (vec![*rule], Some(*group)),
            Self::AcrossNodeRules { group, node_rules } => (node_rules.clone(), Some(*group)),
            Self::Priorities { rule, node_rules }
            | Self::ExceedsNodeRules { rule, node_rules, .. } => {
                ([&[*rule], &node_rules[..]].concat(), None)
            }
        }
    }
}

/// `nodes` is empty if they are unknown.
pub fn find(enabled: &Enabled, groups: &[Group], nodes: &[&str]) -> Vec<Fault> {
    let is_node_rule = |rule: &RuleId| enabled.node_rule(*rule).is_some();
    let resources = ResourceId::all(enabled.naming.len());
    let mut checker = Checker {
        enabled,
        nodes,
        node_rules_of: resources
            .map(|it| enabled.naming(it).filter(is_node_rule).collect())
            .collect(),
        groups_of: vec![Vec::new(); enabled.naming.len()],
        faults: Vec::new(),
    };
    for (id, group) in GroupId::all(groups.len()).zip(groups) {
        group.members.iter().for_each(|&member| checker.groups_of[member].push(id));
        let node_rules = checker.node_rules_over(&group.members);
        if node_rules.len() > 1 {
            checker.faults.push(Fault::AcrossNodeRules { group: id, node_rules });
        }
    }
    checker.check_node_rules();
    for rule in enabled.ids() {
        match enabled.node_rule(rule) {
            Some(avoided) if avoided.negative => checker.check_avoided_nodes(rule, avoided),
            Some(_) => {}
            None => checker.check_resource_rule(rule),
        }
    }
    checker.faults
}

/// For each rule, the codes of the faults that blame it.
pub fn dropped(enabled: &Enabled, groups: &[Group], faults: &[Fault]) -> Vec<Vec<&'static str>> {
    let mut codes = vec![Vec::new(); enabled.rules.len()];
    let mut blamed_groups = Vec::new();
    for fault in faults {
        let (rules, group) = fault.blamed();
        rules.into_iter().for_each(|rule| codes[rule].push(fault.code()));
        blamed_groups.extend(group.map(|group| (group, fault.code())));
    }
    for (group, code) in blamed_groups.into_iter().unique() {
        groups[group.index()].rules.iter().for_each(|&rule| codes[rule].push(code));
    }
    for codes in &mut codes {
        codes.sort_unstable();
        codes.dedup();
    }
    codes
}

struct Checker<'a> {
    enabled: &'a Enabled,
    nodes: &'a [&'a str],
    node_rules_of: Vec<Vec<RuleId>>,
    groups_of: Vec<Vec<GroupId>>,
    faults: Vec<Fault>,
}

impl Checker<'_> {
    fn node_rules_over(&self, resources: &[ResourceId]) -> Vec<RuleId> {
        let rules = resources.iter().flat_map(|&resource| &self.node_rules_of[resource]);
        rules.copied().sorted_unstable().dedup().collect()
    }

    /// Resources that are in the same several node rules make one fault.
    fn check_node_rules(&mut self) {
        let mut shared: BTreeMap<&[RuleId], Vec<ResourceId>> = BTreeMap::new();
        for (resource, rules) in self.node_rules_of.iter().enumerate() {
            if rules.len() > 1 {
                shared.entry(rules).or_default().push(ResourceId::new(resource));
            }
        }
        for (rules, resources) in shared {
            self.faults.push(Fault::MultipleNodeRules { rules: rules.to_vec(), resources });
        }
    }

    /// Proxmox counts names, so one that no node has counts too.
    fn check_avoided_nodes(&mut self, rule: RuleId, avoided: &NodeRule) {
        if !self.nodes.is_empty() && avoided.nodes.len() >= self.nodes.len() {
            self.faults.push(Fault::AvoidsEveryNode { rule });
        }
        if avoided.nodes.iter().any(|node| node.priority != 0) {
            self.faults.push(Fault::PrioritiesOnAvoidedNodes { rule });
        }
    }

    fn check_resource_rule(&mut self, rule: RuleId) {
        let (enabled, node_count) = (self.enabled, self.nodes.len());
        let members = enabled.members(rule);
        if members.len() < 2 {
            self.faults.push(Fault::TooFewResources { rule });
        }
        let node_rules = self.node_rules_over(members);
        let lists = || node_rules.iter().filter_map(|&it| enabled.node_rule(it));
        if lists().any(NodeRule::has_priorities) {
            self.faults.push(Fault::Priorities { rule, node_rules: node_rules.clone() });
        }
        if !enabled.is_negative(rule) {
            return;
        }
        if node_count > 0 && members.len() > node_count {
            self.faults.push(Fault::TooFewNodes { rule });
        }
        let mut shared: BTreeMap<GroupId, Vec<ResourceId>> = BTreeMap::new();
        for &member in members {
            self.groups_of[member]
                .iter()
                .for_each(|&it| shared.entry(it).or_default().push(member));
        }
        for (group, shared) in shared.into_iter().filter(|(_, shared)| shared.len() > 1) {
            self.faults.push(Fault::PositiveNegative { rule, group, shared });
        }
        if node_count == 0 && lists().any(|list| list.negative) {
            return;
        }
        // Rules that are not strict count as limits here too.
        let covered = members.iter().copied().filter(|&it| !self.node_rules_of[it].is_empty());
        let covered: Vec<ResourceId> = covered.collect();
        let listed =
            lists().flat_map(|list| list.offered(self.nodes.iter().copied())).map(|it| it.0);
        if listed.unique().take(covered.len()).count() < covered.len() {
            self.faults.push(Fault::ExceedsNodeRules { rule, node_rules, covered });
        }
    }
}
