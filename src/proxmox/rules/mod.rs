//! From declared rules to the rules in force: drop, merge, infer (pve-ha-manager 5.2.5).

mod faults;
mod groups;
mod infer;
mod related;

pub use faults::Fault;
pub use groups::Group;
pub use infer::{Implicit, Tiers};
pub use related::Related;

use super::declared::{NodeRule, Rule, RuleKind};
use super::ids::{GroupId, ResourceId, RuleId};
use crate::solve;
use crate::source::Span;

/// The enabled rules with their resources numbered.
#[derive(Debug)]
pub struct Enabled {
    rules: Vec<Rule>,
    /// Parallel to each rule's `resources`.
    members: Vec<Vec<ResourceId>>,
    /// For each resource, the rules that name it.
    naming: Vec<Vec<RuleId>>,
}

impl Enabled {
    pub fn ids(&self) -> impl Iterator<Item = RuleId> + Clone + use<> {
        RuleId::all(self.rules.len())
    }

    pub fn get(&self, rule: RuleId) -> &Rule {
        &self.rules[rule]
    }

    pub fn name(&self, rule: RuleId) -> &str {
        &self.rules[rule].name.text
    }

    /// Sorted.
    pub fn members(&self, rule: RuleId) -> &[ResourceId] {
        &self.members[rule]
    }

    pub fn has_member(&self, rule: RuleId, resource: ResourceId) -> bool {
        self.members[rule].binary_search(&resource).is_ok()
    }

    /// Where the rule names the resource, or else its whole list.
    pub fn span_of(&self, rule: RuleId, resource: ResourceId) -> Span {
        let declared = &self.rules[rule];
        let position = self.members[rule].binary_search(&resource);
        position.map_or(declared.resources_span, |index| declared.resources[index].span)
    }

    pub fn naming(&self, resource: ResourceId) -> impl Iterator<Item = RuleId> + Clone + '_ {
        self.naming[resource].iter().copied()
    }

    pub fn node_rule(&self, rule: RuleId) -> Option<&NodeRule> {
        self.rules[rule].node_rule()
    }

    /// Joins the chosen rules by the resources that they share. Its sets are numbered as the rules.
    pub fn join(&self, chosen: impl Fn(RuleId) -> bool) -> solve::Groups {
        let members = |rule| if chosen(rule) { self.members(rule) } else { &[] };
        solve::Groups::new(self.ids().map(|rule| members(rule).iter().map(|it| it.index())))
    }

    /// The first positive rule that names the resource and that `chosen` accepts.
    pub fn positive_naming(
        &self,
        resource: ResourceId,
        chosen: impl Fn(RuleId) -> bool,
    ) -> Option<RuleId> {
        self.naming(resource).find(|&rule| self.is_positive(rule) && chosen(rule))
    }

    pub fn is_positive(&self, rule: RuleId) -> bool {
        matches!(self.rules[rule].kind, RuleKind::Together)
    }

    pub fn is_negative(&self, rule: RuleId) -> bool {
        matches!(self.rules[rule].kind, RuleKind::Apart)
    }
}

#[derive(Debug)]
pub struct RuleBook {
    pub enabled: Enabled,
    /// The groups of all enabled positive rules, which is what the checks look at.
    pub checked_groups: Vec<Group>,
    pub faults: Vec<Fault>,
    /// For each rule, the codes of the checks that drop it.
    pub dropped: Vec<Vec<&'static str>>,
    /// Present if Proxmox fails to join some connected positive rules.
    pub misgrouping: Option<Misgrouping>,
    /// The groups of the positive rules in force.
    pub groups: Vec<Group>,
    /// For each of those groups, the members that a negative rule names.
    in_negative_rules: Vec<Vec<ResourceId>>,
    /// For each resource, the rules in force that bind it.
    pub bindings: Vec<Binding>,
    /// For each node rule in force, the nodes that it admits.
    pub tiers: Vec<Tiers>,
}

/// What Proxmox makes of positive rules that it does not fully join.
#[derive(Debug)]
pub struct Misgrouping {
    /// Unlike true groups, these may share resources.
    pub groups: Vec<Group>,
    pub dropped: Vec<Vec<&'static str>>,
}

#[derive(Clone, Debug, Default)]
pub struct Binding {
    pub group: Option<GroupId>,
    /// Its own, or the one that it inherits from its group.
    pub node_rule: Option<RuleId>,
    /// The negative rules that name it.
    pub apart: Vec<RuleId>,
}

impl RuleBook {
    pub fn new(
        rules: Vec<Rule>,
        members: Vec<Vec<ResourceId>>,
        resource_count: usize,
        nodes: &[&str],
    ) -> Self {
        let mut naming = vec![Vec::new(); resource_count];
        for (rule, members) in RuleId::all(rules.len()).zip(&members) {
            members.iter().for_each(|&member| naming[member].push(rule));
        }
        let enabled = Enabled { rules, members, naming };

        let checked_groups = groups::connected(&enabled, |_| true);
        let faults = faults::find(&enabled, &checked_groups, nodes);
        let dropped = faults::dropped(&enabled, &checked_groups, &faults);

        let formed = groups::as_proxmox_forms_them(&enabled);
        let misgrouping = (formed.len() != checked_groups.len()).then(|| {
            let faults = faults::find(&enabled, &formed, nodes);
            Misgrouping { dropped: faults::dropped(&enabled, &formed, &faults), groups: formed }
        });

        let in_force = |rule: &RuleId| dropped[*rule].is_empty();
        let groups = groups::connected(&enabled, |rule| in_force(&rule));
        let bindings = infer::bindings(&enabled, enabled.ids().filter(in_force), &groups);
        let tiers = enabled.ids().map(|rule| Tiers::new(enabled.node_rule(rule), nodes)).collect();
        let is_in_negative_rule = |member: &ResourceId| !bindings[*member].apart.is_empty();
        let in_negative_rules = groups
            .iter()
            .map(|it| it.members.iter().copied().filter(is_in_negative_rule).collect());
        let in_negative_rules = in_negative_rules.collect();
        Self {
            enabled,
            in_negative_rules,
            checked_groups,
            faults,
            dropped,
            misgrouping,
            groups,
            bindings,
            tiers,
        }
    }

    /// The groups that Proxmox fails to join, each with the parts that it makes instead.
    pub fn split_groups(&self) -> Vec<(&Group, Vec<&Group>)> {
        let Some(misgrouping) = &self.misgrouping else { return Vec::new() };
        let mut formed_in = vec![None; self.dropped.len()];
        for formed in &misgrouping.groups {
            formed_in[formed.rules[0]] = Some(formed);
        }
        let parts = |group: &Group| group.rules.iter().filter_map(|&it| formed_in[it]).collect();
        let groups = self.checked_groups.iter().map(|group| (group, parts(group)));
        groups.filter(|(_, parts): &(_, Vec<_>)| parts.len() > 1).collect()
    }

    /// Every rule that the fault drops.
    pub fn blamed_by(&self, fault: &Fault) -> Vec<RuleId> {
        let (mut rules, group) = fault.blamed();
        rules.extend(group.iter().flat_map(|&group| &self.checked_groups[group].rules));
        rules
    }

    pub fn in_force(&self) -> impl Iterator<Item = RuleId> + '_ {
        self.enabled.ids().filter(|&rule| self.is_in_force(rule))
    }

    /// The rules that the check with this code drops.
    pub fn dropped_for(&self, code: &str) -> impl Iterator<Item = RuleId> {
        self.enabled.ids().filter(move |&rule| self.dropped[rule].contains(&code))
    }

    pub fn is_in_force(&self, rule: RuleId) -> bool {
        self.dropped[rule].is_empty()
    }

    /// The rule that ties a resource to its group, and where it does so.
    pub fn tie_to_group(&self, resource: ResourceId) -> Option<(RuleId, Span)> {
        let rule = self.enabled.positive_naming(resource, |rule| self.is_in_force(rule))?;
        Some((rule, self.enabled.span_of(rule, resource)))
    }

    /// The resource and all that positive rules in force keep with it.
    pub fn kept_with<'a>(&'a self, resource: &'a ResourceId) -> &'a [ResourceId] {
        match self.bindings[*resource].group {
            Some(group) => &self.groups[group].members,
            None => std::slice::from_ref(resource),
        }
    }

    /// The resources that a negative rule in force names along with this one.
    pub fn named_apart(&self, resource: ResourceId) -> impl Iterator<Item = (RuleId, ResourceId)> {
        self.bindings[resource].apart.iter().flat_map(move |&rule| {
            let others = self.enabled.members(rule).iter().filter(move |&&it| it != resource);
            others.map(move |&other| (rule, other))
        })
    }

    /// Every resource that this one is kept apart from, declared or inferred, perhaps repeatedly.
    /// Inference stops after one step: two groups' uninvolved members are not kept apart.
    pub fn negative_partners(
        &self,
        resource: ResourceId,
    ) -> impl Iterator<Item = (RuleId, ResourceId)> {
        let group = |of: ResourceId| {
            let members = self.bindings[of].group.map(|group| &self.groups[group].members);
            members.into_iter().flatten().copied().filter(move |&member| member != of)
        };
        let their_groups = self
            .named_apart(resource)
            .flat_map(move |(rule, other)| group(other).map(move |mate| (rule, mate)));
        let mates = self.bindings[resource]
            .group
            .into_iter()
            .flat_map(|group| &self.in_negative_rules[group]);
        let through_own_group = mates.flat_map(|&mate| self.named_apart(mate));
        self.named_apart(resource).chain(their_groups).chain(through_own_group)
    }
}
