//! One part of a problem, made small for the search: units that must share a node are fused, and
//! units that nothing tells apart are counted instead of listed.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::counter::Counter;
use super::groups::Groups;
use super::problem::{Kind, Part, Problem, Relation, Weights};
use super::topology::Topology;

pub struct Model<'p> {
    pub items: Vec<Item>,
    pub counters: Vec<Counter<'p>>,
    /// How many replicas stand on each node.
    pub load: Vec<usize>,
}

/// Replicas that are identical.
pub struct Item {
    pub replicas: usize,
    pub allowed: FixedBitSet,
    /// The counters that a replica adds to, and how much.
    pub roles: Vec<(usize, Weights)>,
    /// The nodes of the replicas placed so far.
    pub placed: Vec<usize>,
    blocks: Vec<Block>,
}

/// What some of an item's replicas stand for.
enum Block {
    /// The replicas of one unit, one for one.
    Free(usize),
    /// All the replicas of these units, as one.
    Fused(Vec<usize>),
}

impl Block {
    fn units(&self) -> &[usize] {
        match self {
            Block::Free(unit) => std::slice::from_ref(unit),
            Block::Fused(units) => units,
        }
    }

    fn replicas(&self, problem: &Problem) -> usize {
        match self {
            Block::Free(unit) => problem.units[*unit].replicas,
            Block::Fused(_) => 1,
        }
    }
}

impl Item {
    pub fn unplaced(&self) -> usize {
        self.replicas - self.placed.len()
    }
}

impl<'p> Model<'p> {
    pub fn new(problem: &'p Problem, part: &Part, in_force: &dyn Fn(usize) -> bool) -> Self {
        let (together, others): (Vec<&Relation>, Vec<&Relation>) = (part.relations.iter())
            .map(|&relation| &problem.relations[relation])
            .partition(|relation| matches!(relation.kind, Kind::Together));
        let mut groups = merge_by_topology(&together);
        let fused = groups.remove(&Topology::NODE).unwrap_or_else(|| Groups::new([[]]));
        let free = part.units.iter().filter(|&&unit| fused.group_of(unit).is_none());
        let blocks: Vec<Block> = (free.map(|&unit| Block::Free(unit)))
            .chain(fused.all().iter().map(|group| Block::Fused(group.members.clone())))
            .collect();

        let mut roles = Roles::new(problem, &blocks);
        for (&over, groups) in &groups {
            for group in groups.all() {
                let members =
                    group.members.iter().map(|&unit| (unit, Weights { own: 1, other: 0 }));
                roles.add(&Kind::Together, over, members);
            }
        }
        for relation in others {
            roles.add(&relation.kind, relation.over, relation.members.iter().copied());
        }
        let Roles { mut counters, by_block, .. } = roles;

        let mut identical: IndexMap<_, Vec<Block>, FxBuildHasher> = IndexMap::default();
        for (block, roles) in blocks.into_iter().zip(by_block) {
            identical
                .entry((allowed_nodes(problem, &block, in_force), roles))
                .or_default()
                .push(block);
        }
        let mut items = Vec::new();
        for ((allowed, roles), blocks) in identical {
            let replicas = blocks.iter().map(|block| block.replicas(problem)).sum();
            for &(counter, weights) in &roles {
                counters[counter].members.push((items.len(), weights));
                counters[counter].other_left += weights.other * replicas as u128;
            }
            items.push(Item { replicas, allowed, roles, placed: Vec::new(), blocks });
        }
        Self { items, counters, load: vec![0; problem.usable.len()] }
    }

    /// The most replicas of the item that the node can still take.
    pub fn headroom(&self, item: usize, node: usize) -> u128 {
        let item = &self.items[item];
        let mut most = if item.allowed.contains(node) { item.unplaced() as u128 } else { 0 };
        for &(counter, weights) in &item.roles {
            if most == 0 {
                break;
            }
            most = most.min(self.counters[counter].headroom(node, weights));
        }
        most
    }

    /// Places one more replica of the item on the node, unless a relation forbids that.
    pub fn try_place(&mut self, item: usize, node: usize) -> bool {
        if self.headroom(item, node) == 0 {
            return false;
        }
        let mut fits = true;
        for &(counter, weights) in &self.items[item].roles {
            self.counters[counter].add(node, weights);
            fits &= self.counters[counter].can_be_completed();
        }
        self.items[item].placed.push(node);
        self.load[node] += 1;
        if !fits {
            self.take_back(item);
        }
        fits
    }

    /// Removes the item's latest replica.
    pub fn take_back(&mut self, item: usize) {
        let Some(node) = self.items[item].placed.pop() else { return };
        self.load[node] -= 1;
        for &(counter, weights) in &self.items[item].roles {
            self.counters[counter].remove(node, weights);
        }
    }

    /// Each unit with the nodes of its replicas.
    pub fn into_placement(self, problem: &Problem) -> Vec<(usize, Vec<usize>)> {
        let mut placement = Vec::new();
        for item in self.items {
            let mut nodes = item.placed.into_iter();
            for block in item.blocks {
                let taken: Vec<usize> = nodes.by_ref().take(block.replicas(problem)).collect();
                for &unit in block.units() {
                    let replicas = problem.units[unit].replicas;
                    placement.push((unit, taken.iter().copied().cycle().take(replicas).collect()));
                }
            }
        }
        placement
    }
}

/// Collects, relation by relation, what each block adds to which counter.
struct Roles<'p> {
    problem: &'p Problem,
    /// Each unit's block, and how many of its replicas one replica of the block stands for.
    block_of: FxHashMap<usize, (usize, u128)>,
    by_block: Vec<Vec<(usize, Weights)>>,
    counters: Vec<Counter<'p>>,
}

impl<'p> Roles<'p> {
    fn new(problem: &'p Problem, blocks: &[Block]) -> Self {
        let mut block_of = FxHashMap::default();
        for (index, block) in blocks.iter().enumerate() {
            for &unit in block.units() {
                let copies = problem.units[unit].replicas / block.replicas(problem);
                block_of.insert(unit, (index, copies as u128));
            }
        }
        Self { problem, block_of, by_block: vec![Vec::new(); blocks.len()], counters: Vec::new() }
    }

    fn add(
        &mut self,
        kind: &'p Kind,
        over: Topology,
        members: impl Iterator<Item = (usize, Weights)>,
    ) {
        let counter = self.counters.len();
        self.counters.push(Counter::new(kind, over, &self.problem.topologies[over.0]));
        for (unit, weights) in members {
            let (block, copies) = self.block_of[&unit];
            let (own, other) = (weights.own * copies, weights.other * copies);
            match self.by_block[block].last_mut() {
                Some((last, sum)) if *last == counter => {
                    *sum = Weights { own: sum.own + own, other: sum.other + other };
                }
                _ => self.by_block[block].push((counter, Weights { own, other })),
            }
        }
    }
}

fn merge_by_topology(together: &[&Relation]) -> BTreeMap<Topology, Groups> {
    let mut sets: BTreeMap<Topology, Vec<_>> = BTreeMap::new();
    for relation in together {
        sets.entry(relation.over).or_default().push(relation.units());
    }
    sets.into_iter().map(|(over, sets)| (over, Groups::new(sets))).collect()
}

fn allowed_nodes(
    problem: &Problem,
    block: &Block,
    in_force: &dyn Fn(usize) -> bool,
) -> FixedBitSet {
    let mut allowed = problem.usable.clone();
    let lists = block.units().iter().flat_map(|&unit| &problem.units[unit].node_lists);
    for list in lists.map(|&list| &problem.node_lists[list]).filter(|list| in_force(list.rule)) {
        allowed.intersect_with(&list.nodes);
    }
    allowed
}
