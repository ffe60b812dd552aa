//! How a caller states a placement problem.

use std::hash::Hash;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;

use super::groups::Groups;
use super::topology::{Domains, Topology};

/// Something that a placement must meet. What is said of a unit holds for each of its replicas.
#[derive(Clone, Debug)]
pub enum Constraint {
    /// The units run only on these nodes.
    Allowed { units: Vec<usize>, nodes: FixedBitSet },
    /// All replicas share one domain. Nodes that lack the key cannot take them.
    Together { units: Vec<usize>, over: Topology },
    /// No two replicas share a domain. Nodes that lack the key take any number.
    Apart { units: Vec<usize>, over: Topology },
    /// No replica of `units` shares a domain with another replica that is of `others`. The lists may
    /// overlap. Nodes that lack the key take any number.
    ApartFrom { units: Vec<usize>, others: Vec<usize>, over: Topology },
    /// Each replica of `units` is in a domain that holds a replica of `partners`, be it itself.
    Near { units: Vec<usize>, partners: Vec<usize>, over: Topology },
    /// Each replica of `units` is in a domain that holds at most `max_skew` more than the emptiest
    /// domain of the topology, usable or not; with fewer domains than `min_domains`, than none.
    /// A domain holds its replicas of `counted`, and one for each of its nodes' entries in `already`.
    Spread {
        units: Vec<usize>,
        counted: Vec<usize>,
        already: Vec<usize>,
        over: Topology,
        max_skew: u32,
        min_domains: usize,
    },
    /// One resource: what a replica of each listed unit needs, and the capacity of each node.
    Capacity { needs: Vec<(usize, u64)>, capacity: Vec<u64> },
}

/// Units to place on the nodes `0..nodes`, under constraints that each belong to a caller's rule.
#[derive(Clone)]
pub struct Problem {
    pub(super) usable: FixedBitSet,
    pub(super) topologies: IndexSet<Domains>,
    pub(super) units: Vec<Unit>,
    pub(super) node_lists: Vec<NodeList>,
    pub(super) relations: Vec<Relation>,
}

#[derive(Clone)]
pub(super) struct Unit {
    pub replicas: usize,
    pub node_lists: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct NodeList {
    pub rule: usize,
    pub nodes: FixedBitSet,
}

/// Any constraint that ties units to one another, as a condition on two sums in each domain.
#[derive(Clone)]
pub(super) struct Relation {
    pub rule: usize,
    pub over: Topology,
    pub kind: Kind,
    /// Each unit with what one replica adds to the sums. A unit may have an entry for each side.
    pub members: Vec<(usize, Weights)>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Together,
    Apart,
    /// Its two sides share no unit.
    ApartFrom,
    Near,
    Spread {
        already: Vec<usize>,
        max_skew: u32,
        min_domains: usize,
    },
    Capacity {
        capacity: Vec<u64>,
    },
}

/// Amounts on the two sides of a relation. They are wide enough that no sum overflows.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Weights {
    /// The side that the constraint binds.
    pub own: u128,
    /// The side that it looks at: `others`, `partners` or `counted`.
    pub other: u128,
}

/// Units and the relations among them, which nothing ties to the rest of the problem.
pub(super) struct Part {
    pub units: Vec<usize>,
    pub relations: Vec<usize>,
}

impl Problem {
    pub fn new(nodes: usize) -> Self {
        let mut usable = FixedBitSet::with_capacity(nodes);
        usable.insert_range(..);
        Self {
            usable,
            topologies: IndexSet::from([Domains::new((0..nodes).map(Some))]),
            units: Vec::new(),
            node_lists: Vec::new(),
            relations: Vec::new(),
        }
    }

    /// Adds a unit of identical replicas and returns its id. Ids count from 0.
    pub fn add_unit(&mut self, replicas: usize) -> usize {
        self.units.push(Unit { replicas, node_lists: Vec::new() });
        self.units.len() - 1
    }

    /// Divides the nodes by a key, given node by node; `None` stands for a node that lacks it.
    pub fn add_topology<K: Hash + Eq>(
        &mut self,
        keys: impl IntoIterator<Item = Option<K>>,
    ) -> Topology {
        Topology(self.topologies.insert_full(Domains::new(keys.into_iter())).0)
    }

    /// Takes a node out of use, as a failure does, or puts it back. No rule is blamed for that.
    pub fn set_usable(&mut self, node: usize, usable: bool) {
        self.usable.set(node, usable);
    }

    /// Adds a constraint. Those with the same `rule` stand or fall together in a conflict.
    pub fn require(&mut self, rule: usize, constraint: Constraint) {
        match constraint {
            Constraint::Allowed { units, nodes } => {
                for unit in units {
                    self.units[unit].node_lists.push(self.node_lists.len());
                }
                self.node_lists.push(NodeList { rule, nodes });
            }
            Constraint::Together { units, over } => {
                self.relate(rule, over, Kind::Together, sides(&units, &[]));
            }
            Constraint::Apart { units, over } => {
                self.relate(rule, over, Kind::Apart, sides(&units, &[]));
            }
            Constraint::ApartFrom { units, others, over } => {
                let in_others: IndexSet<usize> = others.iter().copied().collect();
                let (both, only_own): (Vec<_>, Vec<_>) =
                    units.iter().partition(|&unit| in_others.contains(unit));
                let in_both: IndexSet<usize> = both.iter().copied().collect();
                let only_others = in_others.difference(&in_both).copied().collect_vec();
                self.relate(rule, over, Kind::Apart, sides(&both, &[]));
                self.relate(rule, over, Kind::ApartFrom, sides(&only_own, &others));
                self.relate(rule, over, Kind::ApartFrom, sides(&both, &only_others));
            }
            Constraint::Near { units, partners, over } => {
                self.relate(rule, over, Kind::Near, sides(&units, &partners));
            }
            Constraint::Spread { units, counted, already, over, max_skew, min_domains } => {
                let kind = Kind::Spread { already, max_skew, min_domains };
                self.relate(rule, over, kind, sides(&units, &counted));
            }
            Constraint::Capacity { needs, capacity } => {
                let members = (needs.into_iter().filter(|&(_, need)| need > 0))
                    .map(|(unit, need)| (unit, Weights { own: need.into(), other: 0 }));
                self.relate(rule, Topology::NODE, Kind::Capacity { capacity }, members.collect());
            }
        }
    }

    fn relate(
        &mut self,
        rule: usize,
        over: Topology,
        kind: Kind,
        mut members: Vec<(usize, Weights)>,
    ) {
        members.retain(|&(unit, _)| self.units[unit].replicas > 0);
        let binds = members.iter().any(|(_, weights)| weights.own > 0);
        let has_others = members.iter().any(|(_, weights)| weights.other > 0);
        if binds && (has_others || !matches!(kind, Kind::ApartFrom)) {
            self.relations.push(Relation { rule, over, kind, members });
        }
    }

    pub(super) fn parts(&self) -> Vec<Part> {
        let all = Part {
            units: (0..self.units.len()).filter(|&unit| self.units[unit].replicas > 0).collect(),
            relations: (0..self.relations.len()).collect(),
        };
        self.split(&all, &|_| true)
    }

    /// The independent parts into which `whole` falls under the rules that are `in_force`.
    pub(super) fn split(&self, whole: &Part, in_force: &dyn Fn(usize) -> bool) -> Vec<Part> {
        let mut relations = whole.relations.clone();
        relations.retain(|&relation| in_force(self.relations[relation].rule));
        let related = relations.iter().map(|&relation| self.relations[relation].units().collect());
        let groups = Groups::new(related.chain(whole.units.iter().map(|&unit| vec![unit])));
        (groups.all().iter())
            .map(|group| Part {
                units: group.members.clone(),
                relations: group
                    .sets
                    .iter()
                    .filter_map(|&set| relations.get(set))
                    .copied()
                    .collect(),
            })
            .collect()
    }
}

impl Relation {
    pub fn units(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|&(unit, _)| unit)
    }
}

fn sides(own: &[usize], other: &[usize]) -> Vec<(usize, Weights)> {
    let own = own.iter().unique().map(|&unit| (unit, Weights { own: 1, other: 0 }));
    own.chain(other.iter().unique().map(|&unit| (unit, Weights { own: 0, other: 1 }))).collect()
}
