//! Gives replicas that are all kept apart a domain each, or shows that there are too few.
//!
//! This is what search and SAT solvers are worst at: 33 apart on 32 nodes would take them for ever.

use std::cmp::Reverse;
use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::counter::Counter;
use super::model::Model;
use super::problem::{Kind, Weights};
use super::topology::Domains;

/// Growing cliques takes a bit for each pair of items, so larger parts go without.
const MOST_ITEMS_FOR_CLIQUES: usize = 4096;

/// Matches each set that is kept apart. Gives, for each item, the nodes that suited the largest
/// of its sets, for the search to try first; or nothing, if some set has too few domains.
pub fn match_apart_sets(model: &Model) -> Option<Vec<Vec<usize>>> {
    let mut hints = vec![Vec::new(); model.items.len()];
    let sets = (model.counters.iter())
        .filter(|counter| matches!(counter.kind, Kind::Apart) && counter.members.len() > 1)
        .sorted_by_key(|counter| Reverse(counter.members.len()));
    for counter in sets {
        let items = counter.members.iter().map(|&(item, _)| item);
        for (item, nodes) in match_items(model, items, counter.domains)? {
            if hints[item].is_empty() {
                hints[item] = nodes;
            }
        }
    }
    Some(hints)
}

/// Whether items that several relations keep apart from one another have too few domains.
pub fn has_crowded_clique(model: &Model) -> bool {
    if model.items.len() > MOST_ITEMS_FOR_CLIQUES {
        return false;
    }
    let apart = (model.counters.iter())
        .filter(|counter| matches!(counter.kind, Kind::Apart | Kind::ApartFrom))
        .sorted_by_key(|counter| counter.over)
        .collect_vec();
    apart.chunk_by(|a, b| a.over == b.over).any(|counters| {
        grow_cliques(&neighbours(model, counters))
            .into_iter()
            .any(|clique| match_items(model, clique.into_iter(), counters[0].domains).is_none())
    })
}

/// For each item whose own replicas are all apart, the other such items that it is kept from.
fn neighbours(model: &Model, counters: &[&Counter]) -> Vec<FixedBitSet> {
    let mut neighbours = vec![FixedBitSet::with_capacity(model.items.len()); model.items.len()];
    for counter in counters {
        let side = |weight: fn(Weights) -> u128| -> FixedBitSet {
            counter.members.iter().filter(|&&(_, w)| weight(w) > 0).map(|&(item, _)| item).collect()
        };
        let own = side(|weights| weights.own);
        let other = match counter.kind {
            Kind::ApartFrom => side(|weights| weights.other),
            _ => own.clone(),
        };
        own.ones().for_each(|item| neighbours[item].union_with(&other));
        other.ones().for_each(|item| neighbours[item].union_with(&own));
    }
    let self_apart: FixedBitSet = (0..model.items.len())
        .filter(|&item| model.items[item].replicas == 1 || neighbours[item].contains(item))
        .collect();
    for (item, others) in neighbours.iter_mut().enumerate() {
        others.intersect_with(&self_apart);
        others.remove(item);
        if !self_apart.contains(item) {
            others.clear();
        }
    }
    neighbours
}

/// Covers the graph with cliques, greedily, taking the items with the most neighbours first.
fn grow_cliques(neighbours: &[FixedBitSet]) -> Vec<Vec<usize>> {
    let degrees = neighbours.iter().map(|others| others.count_ones(..)).collect_vec();
    let mut covered = FixedBitSet::with_capacity(neighbours.len());
    let mut cliques = Vec::new();
    for seed in (0..neighbours.len()).sorted_by_key(|&item| Reverse(degrees[item])) {
        if degrees[seed] == 0 || covered.contains(seed) {
            continue;
        }
        let mut clique = vec![seed];
        let mut candidates = neighbours[seed].clone();
        for item in neighbours[seed].ones().sorted_by_key(|&item| Reverse(degrees[item])) {
            if candidates.contains(item) {
                clique.push(item);
                candidates.intersect_with(&neighbours[item]);
            }
        }
        covered.extend(clique.iter().copied());
        cliques.push(clique);
    }
    cliques
}

/// Gives each replica of these items a domain of its own, and names a node there.
/// An item that may use a node without the key is under no pressure and is left out.
fn match_items(
    model: &Model,
    items: impl Iterator<Item = usize>,
    domains: &Domains,
) -> Option<Vec<(usize, Vec<usize>)>> {
    let allowed = |item: usize| &model.items[item].allowed;
    let (items, choices): (Vec<usize>, Vec<FixedBitSet>) = items
        .filter(|&item| allowed(item).ones().all(|node| domains.containing(node).is_some()))
        .map(|item| (item, domains.touched_by(allowed(item))))
        .sorted_by_cached_key(|(_, choices)| choices.count_ones(..))
        .unzip();
    let mut matching = Matching::new(choices, domains.count());
    for (item_index, &item) in items.iter().enumerate() {
        if !(0..model.items[item].replicas).all(|_| matching.augment(item_index)) {
            return None;
        }
    }
    let mut matched = items.into_iter().map(|item| (item, Vec::new())).collect_vec();
    for domain in matching.free.zeroes() {
        let (item, nodes) = &mut matched[matching.holder[domain]];
        nodes.extend(domains.nodes_in(domain).iter().find(|&&node| allowed(*item).contains(node)));
    }
    Some(matched)
}

/// A matching of items to domains, in which an item may hold several.
struct Matching {
    choices: Vec<FixedBitSet>,
    free: FixedBitSet,
    /// The item that holds each taken domain.
    holder: Vec<usize>,
}

impl Matching {
    fn new(choices: Vec<FixedBitSet>, domains: usize) -> Self {
        let mut free = FixedBitSet::with_capacity(domains);
        free.insert_range(..);
        Self { choices, free, holder: vec![0; domains] }
    }

    /// Finds the item one more domain, moving others along a shortest path if it must.
    fn augment(&mut self, item_index: usize) -> bool {
        // For each item reached: who wants which of its domains.
        let mut wanted: FxHashMap<usize, (usize, usize)> = FxHashMap::default();
        let mut seen = FixedBitSet::with_capacity(self.free.len());
        let mut queue = VecDeque::from([item_index]);
        while let Some(reached) = queue.pop_front() {
            if let Some(domain) = (&self.choices[reached] & &self.free).minimum() {
                self.free.remove(domain);
                let moves = std::iter::successors(Some((reached, domain)), |(mover, _)| {
                    wanted.get(mover).copied()
                });
                moves.for_each(|(mover, domain)| self.holder[domain] = mover);
                return true;
            }
            let mut unseen = self.choices[reached].clone();
            unseen.difference_with(&seen);
            for domain in unseen.ones() {
                let holder = self.holder[domain];
                if holder != item_index {
                    wanted.entry(holder).or_insert_with(|| {
                        queue.push_back(holder);
                        (reached, domain)
                    });
                }
            }
            seen.union_with(&unseen);
        }
        false
    }
}
