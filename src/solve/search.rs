//! Backtracking over one part: a replica either goes to a node, or its item gets no more there.
//!
//! Branching that way never tries two orders of the same replicas. The item that last failed goes
//! first, and ever longer restarts move the items that fail most to the front.

use std::cmp::Reverse;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::budget::Budget;
use super::model::{Item, Model};
use super::problem::Kind;
use super::{bounds, matching};

/// Why a part was not placed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Impossible,
    OutOfSteps,
}

/// Places every replica of the model.
pub fn run(model: &mut Model, budget: &mut Budget) -> Result<(), Failure> {
    bounds::narrow(model);
    let places = (0..model.items.len()).map(|item| bounds::places_for(model, item)).collect_vec();
    let is_short = |(item, &places): (&Item, &u128)| places < item.replicas as u128;
    if model.items.iter().zip(&places).any(is_short) || bounds::lacks_capacity(model) {
        return Err(Failure::Impossible);
    }
    let hints = matching::match_apart_sets(model).ok_or(Failure::Impossible)?;
    let mut search = Search::new(model, hints, &places);
    if search.attempt(0, &mut Budget::new(u64::MAX))? {
        return Ok(());
    }
    if matching::has_crowded_clique(search.model) {
        return Err(Failure::Impossible);
    }
    search.symmetry_class = symmetry_classes(search.model);
    let mut dead_ends = 1_u64;
    while !search.attempt(dead_ends, budget)? {
        dead_ends = dead_ends.saturating_mul(2);
    }
    Ok(())
}

struct Search<'m, 'p> {
    model: &'m mut Model<'p>,
    hints: Vec<Vec<usize>>,
    order: Vec<usize>,
    failures: Vec<u64>,
    /// Nodes of one class can stand in for each other while they are empty.
    symmetry_class: Vec<usize>,
    decisions: Vec<Decision>,
    /// Items and the nodes that were ruled out for them, to be allowed again on the way back.
    bans: Vec<(usize, usize)>,
}

struct Decision {
    item: usize,
    node: usize,
    /// How far `order` was wholly placed, and how many bans stood, when this was decided.
    position: usize,
    bans: usize,
}

impl<'m, 'p> Search<'m, 'p> {
    fn new(model: &'m mut Model<'p>, hints: Vec<Vec<usize>>, places: &[u128]) -> Self {
        let hardest_first = |&index: &usize| {
            let item = &model.items[index];
            let weight: u128 = item.roles.iter().map(|(_, weights)| weights.own).sum();
            (places[index] / item.replicas as u128, Reverse(weight))
        };
        let order = (0..model.items.len()).sorted_by_cached_key(hardest_first).collect();
        let failures = vec![0; model.items.len()];
        Self {
            model,
            hints,
            order,
            failures,
            symmetry_class: vec![],
            decisions: vec![],
            bans: vec![],
        }
    }

    /// Searches until all is placed (true), or gives up after so many dead ends (false).
    fn attempt(&mut self, mut dead_ends: u64, budget: &mut Budget) -> Result<bool, Failure> {
        let mut position = 0;
        let mut last_failed = None;
        // The item that has just lost a node, and so may have too few places.
        let mut narrowed = None;
        loop {
            let is_open = |item: &usize| self.model.items[*item].unplaced() > 0;
            position += self.order[position..].iter().take_while(|item| !is_open(item)).count();
            last_failed = last_failed.filter(is_open);
            let Some(item) = last_failed.or(self.order.get(position).copied()) else {
                return Ok(true);
            };
            if budget.is_spent() {
                return Err(Failure::OutOfSteps);
            }
            let cannot_fit = narrowed.take().is_some_and(|item| self.is_short(item, budget));
            if !cannot_fit && let Some(node) = self.place_replica(item, budget) {
                self.decisions.push(Decision { item, node, position, bans: self.bans.len() });
                continue;
            }
            self.failures[item] += 1;
            last_failed = Some(item);
            if dead_ends == 0 && !self.decisions.is_empty() {
                self.restart();
                return Ok(false);
            }
            let undone = self.decisions.pop().ok_or(Failure::Impossible)?;
            dead_ends -= 1;
            self.reverse(&undone);
            position = undone.position;
            narrowed = Some(undone.item);
        }
    }

    fn is_short(&self, item: usize, budget: &mut Budget) -> bool {
        budget.spend(self.model.load.len());
        bounds::places_for(self.model, item) < self.model.items[item].unplaced() as u128
    }

    /// Places one replica on the first node that takes it. Replicas are packed, which leaves the
    /// most freedom to the rest, unless a spread counts them.
    fn place_replica(&mut self, index: usize, budget: &mut Budget) -> Option<usize> {
        let item = &self.model.items[index];
        let is_spread = (item.roles.iter())
            .any(|&(counter, _)| matches!(self.model.counters[counter].kind, Kind::Spread { .. }));
        let start = item.placed.last().map_or(0, |&last| last + usize::from(is_spread));
        let hint = self.hints[index].get(item.placed.len()).copied();
        let mut candidates = hint.into_iter().chain(start..self.model.load.len()).chain(0..start);
        candidates.find(|&node| {
            budget.spend(1);
            self.model.try_place(index, node)
        })
    }

    /// Takes a decision back and rules it out, along with the same move to a symmetric node.
    fn reverse(&mut self, decision: &Decision) {
        let &Decision { item, node, .. } = decision;
        self.model.take_back(item);
        self.lift_bans(decision.bans);
        let load = &self.model.load;
        let is_symmetric = |other: usize| {
            load[node] == 0
                && load[other] == 0
                && self.symmetry_class[node] == self.symmetry_class[other]
        };
        let allowed = &mut self.model.items[item].allowed;
        for banned in
            allowed.ones().filter(|&other| other == node || is_symmetric(other)).collect_vec()
        {
            allowed.remove(banned);
            self.bans.push((item, banned));
        }
    }

    fn lift_bans(&mut self, keep: usize) {
        for (item, node) in self.bans.drain(keep..) {
            self.model.items[item].allowed.insert(node);
        }
    }

    /// Empties the nodes. Bans made before any decision hold in every placement, and stay.
    fn restart(&mut self) {
        while let Some(decision) = self.decisions.pop() {
            self.model.take_back(decision.item);
            self.lift_bans(decision.bans);
        }
        self.order.sort_by_key(|&item| Reverse(self.failures[item]));
    }
}

/// Numbers the nodes so that swapping two with one number turns a placement into another.
fn symmetry_classes(model: &Model) -> Vec<usize> {
    let mut classes = vec![0; model.load.len()];
    let mut refine = |mark: &dyn Fn(usize) -> (Option<usize>, u128)| {
        let mut seen = IndexSet::<_, FxBuildHasher>::default();
        for (node, class) in classes.iter_mut().enumerate() {
            *class = seen.insert_full((*class, mark(node))).0;
        }
    };
    for allowed in model.items.iter().map(|item| &item.allowed).unique() {
        refine(&|node| (None, allowed.contains(node).into()));
    }
    for domains in
        model.counters.iter().unique_by(|counter| counter.over).map(|counter| counter.domains)
    {
        refine(&|node| match domains.containing(node) {
            Some(domain) if domains.nodes_in(domain).len() == 1 => (None, 1),
            shared => (shared, 0),
        });
    }
    for counter in &model.counters {
        match counter.kind {
            Kind::Capacity { capacity } => {
                refine(&|node| (None, capacity.get(node).map_or(0, |&capacity| capacity.into())));
            }
            Kind::Spread { already, .. } if !already.is_empty() => {
                refine(&|node| {
                    (None, counter.domains.containing(node).map_or(0, |d| counter.sum(d).other))
                });
            }
            _ => {}
        }
    }
    classes
}
