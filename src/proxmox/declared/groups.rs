//! What Proxmox makes of legacy groups: a node rule for each group in use.

use indexmap::IndexMap;

use super::{Declared, HaResource, LegacyGroup, NodeRule, Rule, RuleKind, Text, WrittenIn};

impl Declared {
    /// While groups are being migrated both forms exist, and the group still counts.
    pub fn rules_after_migration(&self) -> IndexMap<String, Rule> {
        let mut members: IndexMap<&str, Vec<Text>> = IndexMap::new();
        for resource in self.resources.values() {
            if let Some(group) = &resource.group {
                let member = Text::new(&resource.id.text, group.span);
                members.entry(&group.text).or_default().push(member);
            }
        }
        let mut rules = self.rules.clone();
        let migrated = members.into_iter().filter_map(|(name, it)| self.group_rule(name, it));
        rules.extend(migrated.map(|rule| (rule.name.text.clone(), rule)));
        rules
    }

    /// For a group that does not exist, the manager invents a rule without nodes.
    fn group_rule(&self, name: &str, members: Vec<Text>) -> Option<Rule> {
        let group = self.groups.get(name);
        let nodes = match group {
            Some(group) => group.nodes.clone(),
            None if self.lists_groups => NodeRule::new(Vec::new(), members[0].span, false),
            None => return None,
        };
        let span = group.map_or(nodes.span, |group| group.name.span);
        let rule_name = Text::new(LegacyGroup::rule_name(name), span);
        let comment = group.and_then(|group| group.comment.clone());
        let written_in = group.map_or(WrittenIn::Export, |group| group.written_in);
        Some(Rule {
            comment,
            written_in,
            group: Some(name.to_owned()),
            ..Rule::new(rule_name, RuleKind::Nodes(nodes), members, span)
        })
    }

    /// A group overrides the resource's own setting, even a group that does not exist.
    pub fn failback(&self, resource: &HaResource) -> bool {
        match resource.group.as_ref().map(|group| self.groups.get(&group.text)) {
            Some(Some(group)) => group.failback,
            Some(None) if self.lists_groups => true,
            _ => resource.failback,
        }
    }

    /// The `group` lines that name no group of the input, each with its resource.
    pub fn unknown_groups(&self) -> impl Iterator<Item = (&HaResource, &Text)> {
        let named = self.resources.values().filter_map(|it| Some((it, it.group.as_ref()?)));
        named.filter(|(_, group)| !self.groups.contains_key(&group.text))
    }
}
