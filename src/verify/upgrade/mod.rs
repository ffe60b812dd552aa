//! An upgrade of all nodes, in any order.
//!
//! It goes in steps: one node in place, or with a surge as many nodes as there are copies. Each
//! step is judged by itself. Some orders are played first (`walk`); if none loses anything and
//! counting proves nothing, all are searched (`orders`).

mod orders;
mod summary;
mod walk;

use rayon::prelude::*;

pub use self::summary::summary;
use self::walk::{Order, Stop, Walk, walk, walk_from_input};
use super::answer::Undecided;
use super::choosers::Aim;
use super::kind::ScenarioKind::Upgrade;
use super::question::Ties;
use super::scenarios::ScenarioId;
use super::verifier::{Verifier, Witness};
use super::witness;
use super::world::World;
use crate::sim::{Choice, Chooser, Recorder, Replay, Seeded};
use crate::stable_hash;

/// How many orders are played at once.
const BATCH: usize = 2;
/// A counterexample of up to this many steps is tried without each of them.
const MOST_THINNED: usize = 8;

/// An order, up to the step that loses something, and the ties that it needs.
#[derive(Clone)]
struct Found {
    order: Order,
    choices: Vec<Choice>,
    lost: Vec<String>,
}

enum Failure {
    Lost(Found),
    Open(Undecided),
}

pub fn search<W: World>(verifier: &mut Verifier<W>) {
    if !verifier.question().upgrade || verifier.is_full() {
        return;
    }
    verifier.budget.begin("trying upgrades", verifier.shares());
    verifier.tally(Upgrade);
    match decide(verifier) {
        Ok(()) => verifier.tally(Upgrade).hold = 1,
        Err(Failure::Open(reason)) => verifier.open_upgrade = Some(reason),
        Err(Failure::Lost(found)) => {
            let Found { order, choices, lost } = shorten(verifier, found);
            let id = ScenarioId { kind: Upgrade, subjects: order };
            verifier.witnesses.insert(id, Witness { choices, lost });
        }
    }
}

/// The order up to its first loss with the seeded ties, and what that loses. It spends no steps.
pub fn seeded_loss<W: World>(verifier: &Verifier<W>, id: ScenarioId) -> (ScenarioId, Vec<String>) {
    match walk_seeded(verifier, &id.subjects, u64::MAX).stop {
        Some(Stop::Lost(subjects, lost)) => (ScenarioId { subjects, ..id }, lost),
        _ => (id, Vec::new()),
    }
}

fn decide<W: World>(verifier: &mut Verifier<W>) -> Result<(), Failure> {
    let (question, by_name) = (verifier.question(), verifier.scenarios.upgrade_by_name());
    let has_ties = verifier.scenarios.outline.has_ties;
    // The order that `upgrade all` takes comes first, and checks the proof.
    let first = walk_seeded(verifier, &by_name, verifier.budget.left());
    verifier.upgrade_by_name.clone_from(&first.steps);
    let first = account(verifier, first);
    if matches!(first, Ok(()) | Err(Failure::Open(Undecided::UpgradeOutOfSteps)))
        && is_proved(verifier)
    {
        return Ok(());
    }
    first?;
    if !has_ties {
        return orders::search_without_ties(verifier);
    }
    try_each_first(verifier, &by_name)?;
    match question.ties {
        Ties::Seeded => Ok(()),
        Ties::Sampled => sample(verifier, &by_name, 1),
        Ties::All => match sample(verifier, &by_name, 2) {
            Err(Failure::Lost(found)) => Err(Failure::Lost(found)),
            _ => orders::search_with_ties(verifier),
        },
    }
}

fn is_proved<W: World>(verifier: &Verifier<W>) -> bool {
    let question = verifier.question();
    if !verifier.scenarios.outline.has_ties || question.ties == Ties::Seeded {
        return verifier.seeded.proof(question).covers_all(Upgrade);
    }
    // A proof about the input as given knows nothing of events that come before the scenarios.
    question.events.is_empty() && verifier.input.proof(question).covers_all(Upgrade)
}

fn walk_seeded<W: World>(verifier: &Verifier<W>, order: &[usize], allowance: u64) -> Walk {
    let (world, chooser) = (&mut W::clone(&verifier.seeded), &mut Seeded(verifier.question().seed));
    walk(&verifier.scenarios, world, order, chooser, allowance)
}

/// Spends the steps of a walk, and tells how it ended.
fn account<W: World>(verifier: &mut Verifier<W>, walk: Walk) -> Result<(), Failure> {
    verifier.budget.spend(walk.spent);
    match walk.stop {
        None | Some(Stop::Accepted) => Ok(()),
        Some(Stop::Open(reason)) => Err(Failure::Open(reason)),
        Some(Stop::Lost(order, lost)) => {
            Err(Failure::Lost(Found { order, choices: Vec::new(), lost }))
        }
    }
}

/// Lets each node go first, with the seeded ties. Most upgrades that hang do so at one of these.
fn try_each_first<W: World>(verifier: &mut Verifier<W>, by_name: &[usize]) -> Result<(), Failure> {
    let firsts = by_name.chunks(verifier.scenarios.upgraded_at_a_time()).skip(1);
    let firsts: Vec<_> = firsts.filter(|it| verifier.scenarios.is_whole_step(it)).collect();
    let mut start = W::clone(&verifier.seeded);
    start.prepare_upgrade(verifier.scenarios.surge());
    for batch in firsts.chunks(BATCH) {
        let (allowance, chooser) = (verifier.budget.left(), Seeded(verifier.question().seed));
        let walks = batch.par_iter().map(|order| {
            walk(&verifier.scenarios, &mut start.clone(), order, &mut { chooser }, allowance)
        });
        walks.collect::<Vec<_>>().into_iter().try_for_each(|walk| account(verifier, walk))?;
    }
    Ok(())
}

/// Plays random orders with random ties, on one in `shares` of the steps that are left.
fn sample<W: World>(
    verifier: &mut Verifier<W>,
    by_name: &[usize],
    shares: u64,
) -> Result<(), Failure> {
    verifier.budget.begin("sampling upgrades", verifier.shares() * shares);
    let question = verifier.question();
    let random = |number: u64| {
        let mut order = by_name.to_vec();
        let key = |&node: &usize| [question.seed, number, node as u64].map(u64::to_le_bytes);
        order.sort_by_cached_key(|node| stable_hash::hash(key(node).into_iter().flatten()));
        (order, Aim::random(question.seed, number))
    };
    for first in (0..question.samples).step_by(BATCH) {
        let numbers = first..question.samples.min(first.saturating_add(BATCH as u64));
        let (numbers, allowance) = (Vec::from_iter(numbers), verifier.budget.left() / BATCH as u64);
        let play = |&number: &u64| {
            let (order, mut chooser) = random(number);
            walk_from_input(&verifier.scenarios, verifier.input, &order, &mut chooser, allowance)
        };
        let walks: Vec<_> = numbers.par_iter().map(play).collect();
        for (number, walk) in numbers.into_iter().zip(walks) {
            match account(verifier, walk) {
                Err(Failure::Lost(Found { order, .. })) => {
                    record(verifier, &order, &mut random(number).1).map_or(Ok(()), Err)?;
                }
                outcome => outcome?,
            }
            verifier.upgrade_samples += 1;
        }
    }
    Ok(())
}

/// Plays an order from the input as `simulate` would, and keeps the choices if it loses something.
fn replay<W: World>(
    verifier: &mut Verifier<W>,
    order: &[usize],
    chooser: &mut dyn Chooser,
) -> Option<Found> {
    let mut recorder = Recorder::new(verifier.question().seed, chooser);
    let walk = walk_from_input(&verifier.scenarios, verifier.input, order, &mut recorder, u64::MAX);
    match account(verifier, walk) {
        Err(Failure::Lost(found)) => Some(Found { choices: recorder.choices, ..found }),
        _ => None,
    }
}

fn record<W: World>(
    verifier: &mut Verifier<W>,
    order: &[usize],
    chooser: &mut dyn Chooser,
) -> Option<Failure> {
    replay(verifier, order, chooser).map(Failure::Lost)
}

/// Leaves out the steps and the choices that the loss does not need. Most need only the last step.
fn shorten<W: World>(verifier: &mut Verifier<W>, mut found: Found) -> Found {
    verifier.budget.begin("shortening the upgrade", 32);
    let (seed, width) = (verifier.question().seed, verifier.scenarios.upgraded_at_a_time());
    let can_move_up = found.order.chunks(width).all(|it| verifier.scenarios.is_whole_step(it));
    let mut loses = |order: &[usize], choices: &[Choice]| {
        let is_affordable = order.len() <= width || verifier.budget.left() > 0;
        is_affordable.then(|| replay(verifier, order, &mut Replay::new(seed, choices)))?
    };
    if can_move_up {
        let lengths = std::iter::successors(Some(width), |length| length.checked_mul(2));
        let mut ends = lengths.take_while(|&length| length < found.order.len());
        let shorter =
            ends.find_map(|it| loses(&found.order[found.order.len() - it..], &found.choices));
        found = shorter.unwrap_or(found);
        let steps = found.order.len() / width;
        for step in (0..steps - 1).rev().filter(|_| steps <= MOST_THINNED) {
            let others = found.order.chunks(width).enumerate().filter(|&(at, _)| at != step);
            let fewer: Order = others.flat_map(|(_, nodes)| nodes).copied().collect();
            found = loses(&fewer, &found.choices).unwrap_or(found);
        }
    }
    if !found.choices.is_empty() {
        found = loses(&found.order, &[]).unwrap_or(found);
    }
    witness::trim(found.choices.clone(), |fewer| {
        found = loses(&found.order, fewer)?;
        Some(found.choices.clone())
    });
    found
}
