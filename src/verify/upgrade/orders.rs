//! Searches every order of an upgrade, shortest first, and in each step every way that ties can fall.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::walk::{Order, Stop, walk, walk_from_input};
use super::{Failure, Found, record};
use crate::verify::answer::Undecided;
use crate::verify::choosers::{Explorer, Script, Visited};
use crate::verify::kind::ScenarioKind::Upgrade;
use crate::verify::transcript::Transcript;
use crate::verify::verifier::Verifier;
use crate::verify::world::{Fidelity, Search, World, starting_state};

/// The way to a state. States are large, so only this is kept of each.
#[derive(Clone, Default)]
struct Route {
    order: Order,
    /// At each tie, those of the first settling too.
    picks: Vec<usize>,
}

enum Ending {
    Lost(Route, Vec<String>),
    Open(Undecided),
}

/// The states that need no second look.
#[derive(Default)]
struct Seen {
    /// By identity, the nodes that were done. A state that was reached before with no other nodes
    /// done has no new future, so where each step leaves the cluster as it was, one round is a proof.
    exact: FxHashMap<u128, Vec<Order>>,
    /// A fingerprint tells the nodes that are done from the others.
    alike: Visited,
}

impl Seen {
    fn is_new<W: World>(&mut self, world: &W, done: &Order) -> bool {
        let Some(identity) = world.identity() else {
            return self.alike.is_new(world.fingerprint());
        };
        let earlier = self.exact.entry(identity).or_default();
        let is_new = !earlier.iter().any(|earlier| earlier.iter().all(|it| done.contains(it)));
        earlier.extend(is_new.then(|| done.clone()));
        is_new
    }
}

pub fn search_without_ties<W: World>(verifier: &mut Verifier<W>) -> Result<(), Failure> {
    search(verifier, verifier.input).map_err(|ending| match ending {
        Ending::Lost(Route { order, .. }, lost) => {
            Failure::Lost(Found { order, choices: Vec::new(), lost })
        }
        Ending::Open(reason) => Failure::Open(reason),
    })
}

pub fn search_with_ties<W: World>(verifier: &mut Verifier<W>) -> Result<(), Failure> {
    verifier.budget.begin("searching upgrades", verifier.shares());
    let (input, question) = (verifier.input, verifier.question());
    // No search is begun that cannot even try the first two steps.
    let nodes = verifier.scenarios.candidates(Upgrade) as u64;
    let least =
        input.least_search_steps().max(verifier.settling_steps.saturating_mul(nodes * nodes));
    let mut open = Undecided::UpgradeOutOfSteps;
    let searches = if least < verifier.budget.left() { input.searches(question) } else { vec![] };
    for (left, Search { mut parts, fidelity, .. }) in
        (1..=searches.len() as u64).rev().zip(searches)
    {
        verifier.budget.begin("searching upgrades", verifier.shares() * left);
        let ending = parts.find_map(|part| {
            let is_proved = question.events.is_empty() && part.proof(question).covers_all(Upgrade);
            verifier.budget.spend(verifier.settling_steps);
            let ending = if is_proved { None } else { search(verifier, &part).err() };
            Some((ending?, part))
        });
        match ending {
            None if fidelity == Fidelity::Narrower => open = Undecided::PartialScoring,
            None => return Ok(()),
            Some((Ending::Open(reason), _)) => open = reason,
            Some((Ending::Lost(..), _)) if fidelity == Fidelity::Wider => {}
            Some((Ending::Lost(Route { order, picks }, _), part)) => {
                let mut script = Script(picks.into_iter());
                let mut transcript = Transcript::record(question.seed, &mut script, |chooser| {
                    walk_from_input(&verifier.scenarios, &part, &order, chooser, u64::MAX);
                });
                record(verifier, &order, &mut transcript).map_or(Ok(()), Err)?;
            }
        }
    }
    Err(Failure::Open(open))
}

fn search<W: World>(verifier: &mut Verifier<W>, input: &W) -> Result<(), Ending> {
    let (mut seen, mut queue) = (Seen::default(), VecDeque::new());
    let mut explorer = Explorer::default();
    loop {
        let (world, steps) = starting_state(input, verifier.question(), &mut explorer);
        spend(verifier, steps)?;
        if !verifier.scenarios.has_nodes_of(&world.outline(verifier.question())) {
            return Err(Ending::Open(Undecided::UpgradedNodesVary));
        }
        if !explorer.has_merged() && seen.is_new(&world, &Order::new()) {
            queue.push_back(Route { order: Order::new(), picks: explorer.picks() });
        }
        if !explorer.advance() {
            break;
        }
    }
    let (nodes, width) =
        (verifier.scenarios.candidates(Upgrade), verifier.scenarios.upgraded_at_a_time());
    while let Some(route) = queue.pop_front() {
        let state = follow(verifier, input, &route)?;
        let left = (0..nodes).filter(|it| !route.order.contains(it)).collect_vec();
        for next in left.iter().copied().combinations(width.min(left.len()).max(1)) {
            let order = [&route.order[..], &next].concat();
            let mut explorer = Explorer::default();
            loop {
                let mut world = state.clone();
                let step = walk(&verifier.scenarios, &mut world, &next, &mut explorer, u64::MAX);
                let here = || Route {
                    order: order.clone(),
                    picks: [route.picks.clone(), explorer.picks()].concat(),
                };
                match step.stop {
                    Some(Stop::Lost(_, lost)) => return Err(Ending::Lost(here(), lost)),
                    Some(Stop::Open(reason)) => return Err(Ending::Open(reason)),
                    Some(Stop::Accepted) => {}
                    None if order.len() == nodes || explorer.has_merged() => {}
                    None => queue.extend(seen.is_new(&world, &order).then(here)),
                }
                spend(verifier, step.spent + world.copying_steps())?;
                if !explorer.advance() {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// The state at the end of a route that is known to lose nothing.
fn follow<W: World>(verifier: &mut Verifier<W>, input: &W, route: &Route) -> Result<W, Ending> {
    let script = &mut Script(route.picks.iter().copied());
    let (mut world, mut steps) = starting_state(input, verifier.question(), script);
    world.prepare_upgrade(verifier.scenarios.surge());
    for nodes in route.order.chunks(verifier.scenarios.upgraded_at_a_time()) {
        let advanced = world.advance(&verifier.scenarios.upgrade_event(nodes), script);
        steps += advanced.map_err(|_| Ending::Open(Undecided::UpgradeNotModelled))?;
    }
    spend(verifier, steps).map(|()| world)
}

fn spend<W>(verifier: &mut Verifier<W>, steps: u64) -> Result<(), Ending> {
    verifier.budget.spend(steps);
    match verifier.budget.left() {
        0 => Err(Ending::Open(Undecided::UpgradeOutOfSteps)),
        _ => Ok(()),
    }
}
