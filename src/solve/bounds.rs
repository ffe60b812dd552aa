//! Counting arguments, which show without any search that replicas cannot all be placed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;

use super::model::Model;
use super::problem::{Kind, Weights};
use super::tally::Tally;

/// Before anything is placed: rules out the nodes that no placement can use, and caps each spread.
pub fn narrow(model: &mut Model) {
    for tally in 0..model.tallies.len() {
        confine_to_shared_domains(model, tally);
    }
    for tally in 0..model.tallies.len() {
        if matches!(model.tallies[tally].kind, Kind::Spread { .. }) {
            model.tallies[tally].lowest_reach = lowest_reach(model, &model.tallies[tally]);
        }
    }
}

/// Replicas that need company can only go to domains which that company can reach.
fn confine_to_shared_domains(model: &mut Model, tally: usize) {
    let Tally { kind, domains, members, .. } = &model.tallies[tally];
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
fn lowest_reach(model: &Model, tally: &Tally) -> u128 {
    let reach = |domain: usize| {
        let nodes = tally.domains.nodes_in(domain);
        let added = tally.members.iter().map(|&(item, weights)| {
            weights.other * nodes.iter().map(|&node| model.headroom(item, node)).sum::<u128>()
        });
        tally.sum(domain).other + added.sum::<u128>()
    };
    let domains = 0..tally.domains.count();
    let total = tally.other_left + domains.clone().map(|d| tally.sum(d).other).sum::<u128>();
    let average = total.checked_div(domains.len() as u128).unwrap_or(0);
    domains.map(reach).fold(average.min(tally.lowest_reach), u128::min)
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
        .map(|&(tally, weights)| places_under(&model.tallies[tally], weights, &on_nodes))
        .fold(total, u128::min)
}

/// How many of the places on single nodes one relation lets be used at once.
fn places_under(tally: &Tally, weights: Weights, on_nodes: &[(usize, u128)]) -> u128 {
    if matches!(tally.kind, Kind::Capacity { .. } | Kind::ApartFrom) {
        return u128::MAX;
    }
    let mut keyless = 0;
    let mut in_domain = vec![0; tally.domains.count()];
    for &(node, places) in on_nodes {
        match tally.domains.of(node) {
            Some(d) => in_domain[d] = (in_domain[d] + places).min(tally.headroom(node, weights)),
            None => keyless += places,
        }
    }
    match tally.kind {
        Kind::Together => in_domain.into_iter().max().unwrap_or(0),
        Kind::Near if weights.other == 0 => {
            // Each domain that is opened uses up a partner.
            let (mut closed, open): (Vec<_>, Vec<_>) = (in_domain.into_iter().enumerate())
                .partition(|&(domain, _)| tally.sum(domain) == Weights::default());
            closed.sort_unstable_by_key(|&(_, places)| Reverse(places));
            closed.truncate(usize::try_from(tally.spare_partners()).unwrap_or(usize::MAX));
            open.iter().chain(&closed).map(|&(_, places)| places).sum()
        }
        _ => keyless + in_domain.into_iter().sum::<u128>(),
    }
}

/// Before anything is placed: whether some resource is plainly too scarce.
pub fn lacks_room(model: &Model) -> bool {
    model.tallies.iter().any(|tally| {
        let Kind::Capacity { room } = tally.kind else { return false };
        let mut pools: IndexMap<&FixedBitSet, Vec<(usize, Weights)>> = IndexMap::new();
        let mut anywhere = FixedBitSet::new();
        for &(item, weights) in &tally.members {
            pools.entry(&model.items[item].allowed).or_default().push((item, weights));
            anywhere.union_with(&model.items[item].allowed);
        }
        pools.insert(&anywhere, tally.members.clone());
        pools.iter().any(|(nodes, members)| {
            let rooms = nodes.ones().filter_map(|node| room.get(node));
            overfills(model, members, rooms.map(|&room| room.into()))
        })
    })
}

/// Whether, for some size, the replicas at least that large are too many or need too much in sum.
fn overfills(
    model: &Model,
    members: &[(usize, Weights)],
    rooms: impl Iterator<Item = u128>,
) -> bool {
    let mut nodes_by_room: BTreeMap<u128, u128> = BTreeMap::new();
    for room in rooms {
        *nodes_by_room.entry(room).or_default() += 1;
    }
    let mut replicas_by_size: BTreeMap<u128, u128> = BTreeMap::new();
    for &(item, weights) in members {
        *replicas_by_size.entry(weights.own).or_default() += model.items[item].replicas as u128;
    }
    let (mut count, mut need) = (0, 0);
    replicas_by_size.iter().rev().any(|(&size, replicas)| {
        count += replicas;
        need += replicas * size;
        let large_enough = || nodes_by_room.range(size..);
        count > large_enough().map(|(room, nodes)| room / size * nodes).sum()
            || need > large_enough().map(|(room, nodes)| room * nodes).sum()
    })
}
