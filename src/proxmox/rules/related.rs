//! Which resources can affect one another through rules.

use itertools::Itertools;

use super::RuleBook;
use crate::proxmox::ids::ResourceId;

/// The sets of resources that resource rules in force tie to one another. A resource tied to no
/// other is a set of its own.
#[derive(Debug)]
pub struct Related {
    sets: Vec<Vec<ResourceId>>,
    set_of: Vec<usize>,
}

impl Related {
    pub fn new(rules: &RuleBook) -> Self {
        let enabled = &rules.enabled;
        let joined =
            enabled.join(|rule| rules.is_in_force(rule) && enabled.node_rule(rule).is_none());
        let groups =
            joined.all().iter().map(|group| group.members.iter().copied().map(ResourceId::new));
        let mut sets = groups.map(Vec::from_iter).collect_vec();
        let set_of = ResourceId::all(rules.bindings.len()).map(|resource| {
            joined.group_of(resource.index()).unwrap_or_else(|| {
                sets.push(vec![resource]);
                sets.len() - 1
            })
        });
        Self { set_of: set_of.collect(), sets }
    }

    /// The number of a resource's set. There are no more sets than resources.
    pub fn set_of(&self, resource: ResourceId) -> usize {
        self.set_of[resource]
    }

    /// The sets that hold any of the given resources, each sorted.
    pub fn around(&self, resources: impl IntoIterator<Item = ResourceId>) -> Vec<Vec<ResourceId>> {
        let sets = resources.into_iter().map(|resource| self.set_of(resource)).unique();
        sets.map(|set| self.sets[set].clone()).collect()
    }
}
