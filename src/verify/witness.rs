//! Turns a run that broke the requirement into a counterexample with few choices.

use super::scenarios::ScenarioId;
use super::verifier::{Verifier, Witness};
use super::world::{World, starting_state};
use crate::sim::{Choice, Chooser, Recorder, Replay, TieKind};

/// How often a counterexample is played again to shorten its choices.
const MOST_TRIMS: usize = 100;

/// Keeps a counterexample, if the chooser leads to one.
pub fn record<W: World>(verifier: &mut Verifier<W>, id: &ScenarioId, chooser: &mut dyn Chooser) {
    if !verifier.is_full()
        && !verifier.is_implied(id)
        && let Some(witness) = play_from_input(verifier, id, chooser)
    {
        let witness = trim(verifier, id, witness);
        verifier.open.retain(|open| open != id);
        verifier.witnesses.insert(id.clone(), witness);
        if verifier.witnesses.len() == 1 {
            verifier.budget.shorten(verifier.shares());
        }
    }
}

/// Plays a scenario as `simulate` would. `None` if it holds.
fn play_from_input<W: World>(
    verifier: &mut Verifier<W>,
    id: &ScenarioId,
    chooser: &mut dyn Chooser,
) -> Option<Witness> {
    let mut recorder = Recorder::new(verifier.question().seed, chooser);
    let (mut world, settling) = starting_state(verifier.input, verifier.question(), &mut recorder);
    let (lost, steps) = verifier.scenarios.lost(&mut world, id, &mut recorder);
    verifier.budget.spend(settling + steps);
    (!lost.is_empty()).then_some(Witness { lost, choices: recorder.choices })
}

/// Drops the choices that the loss does not need: those of order, then ever shorter runs.
fn trim<W: World>(verifier: &mut Verifier<W>, id: &ScenarioId, mut witness: Witness) -> Witness {
    let seed = verifier.question().seed;
    let mut tries = 0..MOST_TRIMS;
    let mut keep = |witness: &mut Witness, is_kept: &dyn Fn(usize, &Choice) -> bool| {
        let all = witness.choices.iter().enumerate();
        let fewer: Vec<_> =
            all.filter(|(at, it)| is_kept(*at, it)).map(|it| it.1.clone()).collect();
        let is_worth_it = fewer.len() < witness.choices.len() && verifier.can_settle_again();
        if is_worth_it && tries.next().is_some() {
            let shorter = play_from_input(verifier, id, &mut Replay::new(seed, &fewer));
            shorter.into_iter().for_each(|shorter| *witness = shorter);
        }
    };
    keep(&mut witness, &|_, choice| !choice.kind.is_about_order());
    keep(&mut witness, &|_, choice| choice.kind != TieKind::Turn);
    let mut length = witness.choices.len();
    while length > 1 {
        length = length.div_ceil(2);
        for start in (0..witness.choices.len()).step_by(length).rev().take(MOST_TRIMS) {
            keep(&mut witness, &|at, _| !(start..start + length).contains(&at));
        }
    }
    witness
}
