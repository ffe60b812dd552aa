//! The second stage: plays the open scenarios with other ties, random or aimed to do harm.

use super::choosers::Aim;
use super::pool::Pool;
use super::scenarios::ScenarioId;
use super::verifier::Verifier;
use super::witness;
use super::world::{World, starting_state};

/// How many scenarios are played at once.
const BATCH: usize = 16;

/// Crowds the first nodes, the last ones, and those that are about to go.
pub fn aim<W: World>(verifier: &mut Verifier<W>) {
    verifier.budget.begin("aiming ties", verifier.shares() * 8);
    for aim in [Aim::First, Aim::Last] {
        play_with(verifier, aim, &verifier.open.clone());
    }
    for id in verifier.open.clone() {
        let nodes = verifier.scenarios.node_names(&id);
        if !nodes.is_empty() {
            play_with(verifier, Aim::At(&nodes), &[id]);
        }
    }
}

/// Goes on until there are `most` samples, with one in `shares` of the steps that are left.
pub fn sample<W: World>(verifier: &mut Verifier<W>, most: u64, shares: u64) {
    verifier.budget.begin("sampling ties", shares);
    while verifier.samples < most {
        let random = Aim::random(verifier.question().seed, verifier.samples);
        if !play_with(verifier, random, &verifier.open.clone()) {
            return;
        }
        verifier.samples += 1;
    }
}

/// False if there was nothing to play, or the steps ran out.
fn play_with<W: World>(verifier: &mut Verifier<W>, aim: Aim, ids: &[ScenarioId]) -> bool {
    if ids.is_empty() || !verifier.can_settle_again() {
        return false;
    }
    let mut afterwards = aim;
    let (world, steps) = starting_state(verifier.input, verifier.question(), &mut afterwards);
    verifier.budget.spend(steps);
    let pool = Pool::new(&world);
    for batch in ids.chunks(BATCH) {
        if verifier.is_full() || verifier.budget.left() == 0 {
            return false;
        }
        let play = |world: &mut W, id: &ScenarioId| {
            verifier.scenarios.lost(world, id, &mut { afterwards })
        };
        for (id, (lost, steps)) in batch.iter().zip(pool.map(batch, play)) {
            verifier.budget.spend(steps);
            if !lost.is_empty() {
                witness::record(verifier, id, &mut { aim });
            }
        }
    }
    true
}
