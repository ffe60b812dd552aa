//! Merges overlapping "together" sets into groups, and finds the chain that links two members.

use std::collections::VecDeque;

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// One step of a chain: the set numbered `set` holds both `from` and `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub set: usize,
    pub from: usize,
    pub to: usize,
}

/// Members and sets that are connected through shared members. Both lists ascend.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Group {
    pub members: Vec<usize>,
    pub sets: Vec<usize>,
}

/// The connected components of some sets. Sets are numbered in the order given.
pub struct Groups {
    sets: Vec<Vec<usize>>,
    sets_of: IndexMap<usize, Vec<usize>, FxBuildHasher>,
    /// For each set, its place in `groups`; an empty set has none.
    group_of_set: Vec<Option<usize>>,
    groups: Vec<Group>,
}

impl Groups {
    pub fn new(sets: impl IntoIterator<Item = impl IntoIterator<Item = usize>>) -> Self {
        let sets: Vec<Vec<usize>> = sets.into_iter().map(Vec::from_iter).collect();
        let mut sets_of: IndexMap<usize, Vec<usize>, FxBuildHasher> = IndexMap::default();
        let mut joined = UnionFind::<usize>::new(sets.len());
        for (set, members) in sets.iter().enumerate() {
            for &member in members {
                let holders = sets_of.entry(member).or_default();
                holders.push(set);
                joined.union(holders[0], set);
            }
        }
        sets_of.sort_unstable_keys();

        let mut by_root: IndexMap<usize, Group, FxBuildHasher> = IndexMap::default();
        for (&member, holders) in &sets_of {
            by_root.entry(joined.find_mut(holders[0])).or_default().members.push(member);
        }
        let group_of_set: Vec<_> =
            (0..sets.len()).map(|set| by_root.get_index_of(&joined.find_mut(set))).collect();
        let mut groups: Vec<Group> = by_root.into_values().collect();
        for (set, group) in group_of_set.iter().enumerate() {
            if let Some(group) = *group {
                groups[group].sets.push(set);
            }
        }
        Self { sets, sets_of, group_of_set, groups }
    }

    /// Every group, ordered by its smallest member.
    pub fn all(&self) -> &[Group] {
        &self.groups
    }

    /// The place in [`Groups::all`] of the member's group, if any set holds the member.
    pub fn group_of(&self, member: usize) -> Option<usize> {
        self.group_of_set[*self.sets_of.get(&member)?.first()?]
    }

    /// A shortest chain of sets that leads from one member to the other, if they share a group.
    pub fn chain(&self, from: usize, to: usize) -> Option<Vec<Link>> {
        if self.group_of(from)? != self.group_of(to)? {
            return None;
        }
        // Searching backwards leaves each member with the link that leads on towards `to`.
        let mut onward: FxHashMap<usize, Link> = FxHashMap::default();
        let mut opened = FxHashSet::default();
        let mut queue = VecDeque::from([to]);
        while from != to && !onward.contains_key(&from) {
            let reached = queue.pop_front()?;
            for &set in self.sets_of[&reached].iter().filter(|&&set| opened.insert(set)) {
                for &member in self.sets[set].iter().filter(|&&member| member != to) {
                    onward.entry(member).or_insert_with(|| {
                        queue.push_back(member);
                        Link { set, from: member, to: reached }
                    });
                }
            }
        }
        let links = std::iter::successors(onward.get(&from), |link| onward.get(&link.to));
        Some(links.copied().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_set_joins_two_earlier_groups() {
        let groups = Groups::new([vec![7, 8], vec![3, 4], vec![], vec![1, 2], vec![4, 2]]);
        let expected = [
            Group { members: vec![1, 2, 3, 4], sets: vec![1, 3, 4] },
            Group { members: vec![7, 8], sets: vec![0] },
        ];
        assert_eq!(groups.all(), expected);
        assert_eq!([3, 8, 5].map(|member| groups.group_of(member)), [Some(0), Some(1), None]);
    }

    #[test]
    fn a_chain_takes_the_shortest_way() {
        let groups = Groups::new([[1, 2], [2, 3], [3, 4], [2, 4], [8, 9]]);
        let expected = vec![Link { set: 0, from: 1, to: 2 }, Link { set: 3, from: 2, to: 4 }];
        assert_eq!(groups.chain(1, 4), Some(expected));
        assert_eq!(groups.chain(1, 1), Some(vec![]));
        assert_eq!(groups.chain(1, 9), None);
    }

    #[test]
    fn a_long_chain_needs_no_stack() {
        let groups = Groups::new((0..10_000).map(|member| [member, member + 1]));
        assert_eq!(groups.chain(0, 10_000).map(|links| links.len()), Some(10_000));
    }
}
