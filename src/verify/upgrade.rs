//! An upgrade of all nodes, one after the other, in any order.
//!
//! The orders are searched shortest first. A state that was reached before with no other nodes done
//! has no new future, so where each node's upgrade leaves the cluster as it was, one round is a proof.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::answer::Undecided;
use super::kind::ScenarioKind::Upgrade;
use super::question::Ties;
use super::scenarios::ScenarioId;
use super::verifier::{Verifier, Witness};
use super::world::World;
use crate::sim::{LookupError, Seeded};

/// Nodes, by their positions in the list of drains.
type Order = Vec<usize>;

enum Stop {
    Lost(Order, Vec<String>),
    Open(Undecided),
}

pub fn search<W: World>(verifier: &mut Verifier<W>) {
    let question = verifier.question();
    if !question.upgrade {
        return;
    }
    verifier.budget.begin("trying upgrades", 1);
    let covers_ties = verifier.scenarios.outline.has_ties && question.ties == Ties::All;
    let is_proved = verifier.seeded.proof(question).covers_all(Upgrade);
    let by_name = (0..verifier.scenarios.candidates(Upgrade)).collect();
    // The order that `upgrade all` takes comes first, and checks the proof.
    let outcome = match follow(verifier, &by_name, 0) {
        Ok(_) if is_proved => Ok(()),
        Ok(_) => every_order(verifier),
        Err(Stop::Open(Undecided::UpgradeOutOfSteps)) if is_proved => Ok(()),
        Err(stop) => Err(stop),
    };
    verifier.tally(Upgrade);
    match outcome {
        Ok(()) if covers_ties => verifier.open_upgrade = Some(Undecided::UpgradeTies),
        Ok(()) => verifier.tally(Upgrade).hold = 1,
        Err(Stop::Open(reason)) => verifier.open_upgrade = Some(reason),
        Err(Stop::Lost(order, lost)) => {
            debug_assert!(!is_proved, "the upgrade was proved to hold, but loses {lost:?}");
            let (subjects, lost) = shorten(verifier, (order, lost));
            let id = ScenarioId { kind: Upgrade, subjects };
            verifier.witnesses.insert(id, Witness { choices: Vec::new(), lost });
        }
    }
}

fn every_order<W: World>(verifier: &mut Verifier<W>) -> Result<(), Stop> {
    let mut seen: FxHashMap<u128, Vec<Order>> = FxHashMap::default();
    seen.extend(verifier.seeded.identity().map(|start| (start, vec![Order::new()])));
    // States are large, so only the way to each is kept.
    let mut queue = VecDeque::from([Order::new()]);
    while let Some(done) = queue.pop_front() {
        let state = follow(verifier, &done, done.len())?;
        for node in (0..verifier.scenarios.candidates(Upgrade)).filter(|it| !done.contains(it)) {
            let (mut next, order) = (state.clone(), [&done[..], &[node]].concat());
            upgrade_last(verifier, &mut next, &order, true)?;
            if let Some(identity) = next.identity() {
                let earlier = seen.entry(identity).or_default();
                if earlier.iter().any(|earlier| earlier.iter().all(|it| order.contains(it))) {
                    continue;
                }
                earlier.push(order.clone());
            }
            queue.push_back(order);
        }
    }
    Ok(())
}

/// The state after these nodes, of which the first `known` are known to lose nothing.
fn follow<W: World>(verifier: &mut Verifier<W>, order: &Order, known: usize) -> Result<W, Stop> {
    let mut world = W::clone(&verifier.seeded);
    for count in 1..=order.len() {
        upgrade_last(verifier, &mut world, &order[..count], count > known)?;
    }
    Ok(world)
}

fn upgrade_last<W: World>(
    verifier: &mut Verifier<W>,
    world: &mut W,
    order: &[usize],
    judge: bool,
) -> Result<(), Stop> {
    if verifier.budget.left() == 0 {
        return Err(Stop::Open(Undecided::UpgradeOutOfSteps));
    }
    let (question, last) = (verifier.question(), order[order.len() - 1..].to_vec());
    let scenario = verifier.scenarios.scenario(&ScenarioId { kind: Upgrade, subjects: last });
    let unsupported = |_: LookupError| Stop::Open(Undecided::UpgradeNotModelled);
    if judge {
        let result = world.play(&scenario, &mut Seeded(question.seed)).map_err(unsupported)?;
        verifier.budget.spend(result.steps);
        let lost = question.lost(Upgrade, result);
        if !lost.is_empty() {
            return Err(Stop::Lost(order.to_vec(), lost));
        }
    }
    for event in &scenario.events {
        let steps = world.advance(event, &mut Seeded(question.seed)).map_err(unsupported)?;
        verifier.budget.spend(steps);
    }
    Ok(())
}

/// Leaves out the nodes that the loss does not need. Most need only the last.
fn shorten<W: World>(
    verifier: &mut Verifier<W>,
    found: (Order, Vec<String>),
) -> (Order, Vec<String>) {
    let mut loses = |fewer: Order| match follow(verifier, &fewer, 0) {
        Err(Stop::Lost(order, lost)) => Some((order, lost)),
        _ => None,
    };
    let mut found = loses(Order::from_iter(found.0.last().copied())).unwrap_or(found);
    for node in found.0.clone() {
        found = loses(found.0.iter().copied().filter(|&it| it != node).collect()).unwrap_or(found);
    }
    found
}
