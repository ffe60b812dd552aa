//! Joining positive rules that share a resource: truly, and the way Proxmox does.

use itertools::Itertools;

use super::Enabled;
use crate::proxmox::ids::{ResourceId, RuleId};

const MOST_IN_NAME: usize = 6;

#[derive(Debug)]
pub struct Group {
    pub rules: Vec<RuleId>,
    /// Sorted.
    pub members: Vec<ResourceId>,
}

impl Group {
    fn new(enabled: &Enabled, rules: Vec<RuleId>) -> Self {
        let members = rules.iter().flat_map(|&rule| enabled.members(rule)).copied();
        Self { members: members.sorted_unstable().dedup().collect(), rules }
    }

    /// The name that Proxmox gives the group. Every implicit rule repeats it, so a long one is cut.
    pub fn name(&self, enabled: &Enabled) -> String {
        let names =
            self.rules.iter().take(MOST_IN_NAME).map(|&it| enabled.name(it)).sorted().join("-");
        match self.rules.len() {
            1 => names,
            ..=MOST_IN_NAME => format!("_merged-{names}"),
            all => format!("_merged-{names}-and-{}-more", all - MOST_IN_NAME),
        }
    }
}

/// The connected components of the chosen positive rules.
pub fn connected(enabled: &Enabled, chosen: impl Fn(RuleId) -> bool) -> Vec<Group> {
    let joined = enabled.join(|rule| enabled.is_positive(rule) && chosen(rule));
    let rules = joined.all().iter().map(|group| group.sets.iter().copied().map(RuleId::new));
    rules.map(|rules| Group::new(enabled, rules.collect())).collect()
}

/// Proxmox takes rules in order of their smallest resource, and lets each join only the first
/// group that it overlaps. A rule that bridges two earlier groups leaves them apart.
pub fn as_proxmox_forms_them(enabled: &Enabled) -> Vec<Group> {
    let positive =
        enabled.ids().filter(|&it| enabled.is_positive(it) && !enabled.members(it).is_empty());
    let order = |&rule: &RuleId| (enabled.members(rule).first(), enabled.name(rule));
    let mut first_group: Vec<Option<usize>> = vec![None; enabled.naming.len()];
    let mut groups: Vec<Vec<RuleId>> = Vec::new();
    for rule in positive.sorted_by_key(order) {
        let members = enabled.members(rule);
        let joined = members.iter().filter_map(|&member| first_group[member]).min();
        let group = joined.unwrap_or_else(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[group].push(rule);
        members.iter().for_each(|&member| first_group[member] = Some(group));
    }
    groups.into_iter().map(|rules| Group::new(enabled, rules)).collect()
}
