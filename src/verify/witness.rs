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
        && let Some(Witness { choices, mut lost }) = play_from_input(verifier, id, chooser)
    {
        let choices = trim(choices, |fewer| {
            let mut replay = Replay::new(verifier.question().seed, fewer);
            let can_replay = verifier.can_settle_again();
            let shorter = can_replay.then(|| play_from_input(verifier, id, &mut replay))??;
            lost = shorter.lost;
            Some(shorter.choices)
        });
        verifier.open.retain(|open| open != id);
        verifier.witnesses.insert(id.clone(), Witness { choices, lost });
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

/// Drops the choices that a result does not need: those of order, then ever shorter runs.
/// `replay` gives the choices that were used, if the result is still the same.
pub fn trim(
    mut choices: Vec<Choice>,
    mut replay: impl FnMut(&[Choice]) -> Option<Vec<Choice>>,
) -> Vec<Choice> {
    let mut tries = 0..MOST_TRIMS;
    let mut keep = |choices: &mut Vec<Choice>, is_kept: &dyn Fn(usize, &Choice) -> bool| {
        let all = choices.iter().enumerate();
        let fewer: Vec<_> =
            all.filter(|(at, it)| is_kept(*at, it)).map(|it| it.1.clone()).collect();
        if fewer.len() < choices.len() && tries.next().is_some() {
            replay(&fewer).into_iter().for_each(|used| *choices = used);
        }
    };
    keep(&mut choices, &|_, choice| !choice.kind.is_about_order());
    keep(&mut choices, &|_, choice| choice.kind != TieKind::Turn);
    let mut length = choices.len();
    while length > 1 {
        length = length.div_ceil(2);
        for start in (0..choices.len()).step_by(length).rev().take(MOST_TRIMS) {
            keep(&mut choices, &|at, _| !(start..start + length).contains(&at));
        }
    }
    choices
}
