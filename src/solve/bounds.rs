//! Counting arguments, which show without any search that replicas cannot all be placed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;

use super::counter::Counter;
use super::model::Model;
use super::problem::{Kind, Weights};

/// Before anything is placed: rules out the nodes that no placement can use, and caps each spread.
pub fn narrow(model: &mut Model) {
    for counter in 0..model.counters.len() {
        confine_to_shared_domains(model, counter);
    }
    for counter in 0..model.counters.len() {
        if matches!(model.counters[counter].kind, Kind::Spread { .. }) {
            model.counters[counter].most_in_emptiest =
                most_in_emptiest(model, &model.counters[counter]);
        }
    }
}

/// Replicas that must be with others can only go to domains that those others can use.
fn confine_to_shared_domains(model: &mut Model, counter: usize) {
    let Counter { kind, domains, members, .. } = &model.counters[counter];
    let reach = |&(item, _): &(usize, Weights)| domains.touched_by(&model.items[item].allowed);
    let shared = match kind {
        Kind::Together => members.iter().map(reach).reduce(|all, one| &all & &one),
        Kind::Near => (members.iter().filter(|(_, weights)| weights.other > 0))
            .map(reach)
            .reduce(|any, one| &any | &one),
        _ => return,
    };
    let nodes = domains.covered_by(&shared.unwrap_or_default());
    for &(item, _) in members.iter().filter(|(_, weights)| weights.own > 0) {
        model.items[item].allowed.intersect_with(&nodes);
    }
}

/// The most that the emptiest domain of a spread can come to hold.
fn most_in_emptiest(model: &Model, counter: &Counter) -> u128 {
    let reach = |domain: usize| {
        let nodes = counter.domains.nodes_in(domain);
        let added = counter.members.iter().map(|&(item, weights)| {
            weights.other * nodes.iter().map(|&node| model.headroom(item, node)).sum::<u128>()
        });
        counter.sum(domain).other + added.sum::<u128>()
    };
    let domains = 0..counter.domains.count();
    let total = counter.other_left + domains.clone().map(|d| counter.sum(d).other).sum::<u128>();
    let average = total.checked_div(domains.len() as u128).unwrap_or(0);
    domains.map(reach).fold(average.min(counter.most_in_emptiest), u128::min)
}

/// An upper bound on how many more replicas of the item can be placed, as things stand.
pub fn places_for(model: &Model, item: usize) -> u128 {
    let on_nodes: Vec<(usize, u128)> = (model.items[item].allowed.ones())
        .map(|node| (node, model.headroom(item, node)))
        .filter(|&(_, places)| places > 0)
        .collect();
    let total = on_nodes.iter().map(|&(_, places)| places).sum();
    if model.items[item].unplaced() == 1 {
        return total;
    }
    (model.items[item].roles.iter())
        .map(|&(counter, weights)| places_under(&model.counters[counter], weights, &on_nodes))
        .fold(total, u128::min)
}

/// How many of the places on single nodes one relation lets be used at once.
fn places_under(counter: &Counter, weights: Weights, on_nodes: &[(usize, u128)]) -> u128 {
    if matches!(counter.kind, Kind::Capacity { .. } | Kind::ApartFrom) {
        return u128::MAX;
    }
    let mut keyless = 0;
    let mut in_domain = vec![0; counter.domains.count()];
    for &(node, places) in on_nodes {
        match counter.domains.containing(node) {
            Some(d) => in_domain[d] = (in_domain[d] + places).min(counter.headroom(node, weights)),
            None => keyless += places,
        }
    }
    match counter.kind {
        Kind::Together => in_domain.into_iter().max().unwrap_or(0),
        Kind::Near if weights.other == 0 => {
            // Each domain that is opened uses up a partner.
            let (mut closed, open): (Vec<_>, Vec<_>) = (in_domain.into_iter().enumerate())
                .partition(|&(domain, _)| counter.sum(domain) == Weights::default());
            closed.sort_unstable_by_key(|&(_, places)| Reverse(places));
            closed.truncate(usize::try_from(counter.spare_partners()).unwrap_or(usize::MAX));
            open.iter().chain(&closed).map(|&(_, places)| places).sum()
        }
        _ => keyless + in_domain.into_iter().sum::<u128>(),
    }
}

/// Before anything is placed: whether some resource is plainly too scarce.
pub fn lacks_capacity(model: &Model) -> bool {
    model.counters.iter().any(|counter| {
        let Kind::Capacity { capacity } = counter.kind else { return false };
        let mut pools: IndexMap<&FixedBitSet, Vec<(usize, Weights)>> = IndexMap::new();
        let mut anywhere = FixedBitSet::new();
        for &(item, weights) in &counter.members {
            pools.entry(&model.items[item].allowed).or_default().push((item, weights));
            anywhere.union_with(&model.items[item].allowed);
        }
        pools.insert(&anywhere, counter.members.clone());
        pools.iter().any(|(nodes, members)| {
            let capacities = nodes.ones().filter_map(|node| capacity.get(node));
            overfills(model, members, capacities.map(|&capacity| capacity.into()))
        })
    })
}

/// Whether, for some size, the replicas at least that large are too many or need too much in sum.
fn overfills(
    model: &Model,
    members: &[(usize, Weights)],
    capacities: impl Iterator<Item = u128>,
) -> bool {
    let mut nodes_by_capacity: BTreeMap<u128, u128> = BTreeMap::new();
    for capacity in capacities {
        *nodes_by_capacity.entry(capacity).or_default() += 1;
    }
    let mut replicas_by_size: BTreeMap<u128, u128> = BTreeMap::new();
    for &(item, weights) in members {
        *replicas_by_size.entry(weights.own).or_default() += model.items[item].replicas as u128;
    }
    let (mut count, mut need) = (0, 0);
    replicas_by_size.iter().rev().any(|(&size, replicas)| {
        count += replicas;
        need += replicas * size;
        let large_enough = || nodes_by_capacity.range(size..);
        count > large_enough().map(|(capacity, nodes)| capacity / size * nodes).sum()
            || need > large_enough().map(|(capacity, nodes)| capacity * nodes).sum()
    })
}
