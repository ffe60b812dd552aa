//! The first stage: each scenario is put to the counting proof, and played with the seeded ties.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::kind::ScenarioKind;
use super::pool::Pool;
use super::question::{Question, Ties};
use super::scenarios::{ScenarioId, Scenarios};
use super::verifier::{Verifier, Witness};
use super::world::{Proof, World};
use crate::sim::{LookupError, Seeded};

/// How many scenarios are handed to the cores at once. The budget is checked between batches.
const BATCH: usize = 32;
/// The most scenarios that are kept for other ties.
const MOST_OPEN: usize = 100_000;
/// Several failures at once may be too many to list, so only this many are played to check a proof.
const MOST_CHECKED: u64 = 256;
/// Checking the proof for one kind of scenario may take one in this many steps of the budget.
const CHECKING_SHARES: u64 = 8;
/// What listing one scenario costs.
const STEPS_PER_SCENARIO: u64 = 4;

/// A proof, and the kinds of scenario that it covers without listing them.
struct Covering<'a> {
    proof: Box<dyn Proof + 'a>,
    kinds: BTreeSet<ScenarioKind>,
}

impl<'a> Covering<'a> {
    /// K may be in the thousands, so it is bisected.
    fn new(proof: Box<dyn Proof + 'a>, kinds: &[ScenarioKind]) -> Self {
        let (mut failures, mut others): (Vec<_>, Vec<_>) =
            kinds.iter().copied().partition(|kind| kind.failures() > 0);
        failures.truncate(failures.partition_point(|&kind| proof.covers_all(kind)));
        others.retain(|&kind| proof.covers_all(kind));
        Self { proof, kinds: failures.into_iter().chain(others).collect() }
    }

    fn covers(&self, scenarios: &Scenarios, id: &ScenarioId, steps: &mut u64) -> bool {
        self.kinds.contains(&id.kind) || self.proof.covers(&scenarios.scenario(id), steps)
    }
}

struct FirstStage<'a, W> {
    pool: Pool<'a, W>,
    question: &'a Question,
    kinds: &'a [ScenarioKind],
    /// The state that the seeded ties lead to.
    state: &'a W,
    /// About that state. For a verdict on more ties it only spares playing, so it is made late.
    seeded: OnceLock<Covering<'a>>,
    /// About every state that the input can settle in.
    general: Option<Covering<'a>>,
    /// Whether the verdict is about more than the seeded ties.
    covers_ties: bool,
}

#[derive(Default)]
struct Judged {
    /// Whether it holds for all the ties that the verdict is about, if it holds for the seeded.
    is_decided: bool,
    lost: Vec<String>,
    steps: u64,
    /// Those spent on playing a scenario that was proved already, or might have been.
    checking_steps: u64,
}

pub fn prove<W: World>(verifier: &mut Verifier<W>) -> Result<(), LookupError> {
    verifier.budget.begin("proving", 1);
    let (question, input, state) = (verifier.question(), verifier.input, verifier.seeded.clone());
    let kinds = verifier.scenarios.kinds();
    let covers_ties = verifier.scenarios.outline.has_ties && question.ties != Ties::Seeded;
    // A proof about the input as given knows nothing of events that come before the scenarios.
    let has_general = covers_ties && question.events.is_empty();
    let general = has_general.then(|| Covering::new(input.proof(question), &kinds));
    verifier.obstacle = general.as_ref().and_then(|it| it.proof.obstacle());
    let (state, seeded) = (&*state, OnceLock::new());
    let pool = Pool::new(state);
    let stage = FirstStage { pool, question, kinds: &kinds, state, seeded, general, covers_ties };
    // Checking proofs has steps of its own, so that it never turns `holds` into `unknown`.
    // A remedy gets none: the proof was checked on the input, which is much the same.
    let mut unshared = if verifier.is_remedy { 0 } else { question.budget };
    for &kind in &kinds {
        let mut checking_steps = unshared.min(question.budget / CHECKING_SHARES);
        unshared -= checking_steps;
        stage.go_through(verifier, kind, &mut checking_steps)?;
        unshared += checking_steps;
    }
    Ok(())
}

impl<'a, W: World> FirstStage<'a, W> {
    fn seeded(&self) -> &Covering<'a> {
        self.seeded.get_or_init(|| Covering::new(self.state.proof(self.question), self.kinds))
    }

    /// Whether playing what the general proof leaves is likely to cost less than a second proof.
    fn leaves_few(&self, kind: ScenarioKind) -> bool {
        let applies = |it: &Covering| it.kinds.contains(&ScenarioKind::Settling);
        kind.failures() <= 1 && self.general.as_ref().is_some_and(applies)
    }

    fn go_through(
        &self,
        verifier: &mut Verifier<W>,
        kind: ScenarioKind,
        checking_steps: &mut u64,
    ) -> Result<(), LookupError> {
        let deciding = if self.covers_ties { self.general.as_ref() } else { Some(self.seeded()) };
        let is_proved = deciding.is_some_and(|it| it.kinds.contains(&kind));
        // Single failures are few enough to come to each in turn.
        let suspecting = if kind.failures() > 1 { Some(self.seeded()) } else { deciding };
        let suspects = suspecting.map(|it| it.proof.suspects(kind)).unwrap_or_default();
        let suspects = verifier.scenarios.failing(kind, &suspects);
        let others = verifier.scenarios.ids(kind).filter(|id| !suspects.contains(id));
        let (mut ids, mut left) =
            (suspects.iter().cloned().chain(others), verifier.scenarios.count(kind));
        let mut has_clash = false;
        let unchecked = if kind.failures() > 1 { left.saturating_sub(MOST_CHECKED) } else { 0 };
        // The starting state is known already, so that scenario is never left untried.
        while kind == ScenarioKind::Settling
            || !verifier.is_full()
                && (if is_proved { *checking_steps } else { verifier.budget.left() }) > 0
        {
            let (implied, batch): (Vec<_>, Vec<_>) =
                ids.by_ref().take(BATCH).partition(|id| verifier.is_implied(id));
            let taken = (implied.len() + batch.len()) as u64;
            if taken == 0 || is_proved && !has_clash && left <= unchecked {
                break;
            }
            left -= taken;
            verifier.tally(kind).implied += implied.len() as u64;
            let comparisons = (kind.failures() * verifier.witnesses.len() / 64) as u64;
            match taken * (STEPS_PER_SCENARIO + comparisons) {
                steps if is_proved => *checking_steps = checking_steps.saturating_sub(steps),
                steps => verifier.budget.spend(steps),
            }
            let checks = *checking_steps > 0 || is_proved || kind == ScenarioKind::Settling;
            let judged = batch.par_iter().map(|id| self.judge(verifier, id, checks));
            let judged: Vec<_> = judged.collect();
            for (id, judged) in batch.into_iter().zip(judged) {
                let judged = judged?;
                verifier.budget.spend(judged.steps);
                *checking_steps = checking_steps.saturating_sub(judged.checking_steps);
                match judged.lost {
                    lost if lost.is_empty() && judged.is_decided => verifier.tally(kind).hold += 1,
                    lost if lost.is_empty() => {
                        verifier.open.extend((verifier.open.len() < MOST_OPEN).then_some(id));
                    }
                    _ if verifier.is_full() => left += 1,
                    lost => {
                        has_clash |= is_proved;
                        verifier.witnesses.insert(id, Witness { choices: Vec::new(), lost });
                    }
                }
            }
        }
        let tally = verifier.tally(kind);
        if is_proved && !has_clash {
            tally.hold += left;
        } else if left > 0 && !self.seeded().kinds.contains(&kind) {
            tally.untried = left;
        }
        Ok(())
    }

    /// With `checks`, the scenario is played even if it is proved, and the run has the last word.
    fn judge(
        &self,
        verifier: &Verifier<W>,
        id: &ScenarioId,
        checks: bool,
    ) -> Result<Judged, LookupError> {
        let (scenarios, mut steps) = (&verifier.scenarios, 0);
        let always = self.general.as_ref().is_some_and(|it| it.covers(scenarios, id, &mut steps));
        let is_played_anyway =
            self.covers_ties && (checks || verifier.is_remedy && self.leaves_few(id.kind));
        let is_proved =
            always || !is_played_anyway && self.seeded().covers(scenarios, id, &mut steps);
        let mut judged =
            Judged { is_decided: always || !self.covers_ties, steps, ..Judged::default() };
        if let Some(lost) = verifier.played.get(id) {
            judged.lost.clone_from(lost);
        } else if checks || !is_proved {
            let (scenario, mut chooser) = (scenarios.scenario(id), Seeded(self.question.seed));
            let result = self.pool.with_copy(|it| it.play(&scenario, &mut chooser))?;
            let is_check = checks && (is_proved || is_played_anyway);
            *(if is_check { &mut judged.checking_steps } else { &mut judged.steps }) +=
                result.steps;
            judged.lost = self.question.lost(id.kind, result);
        }
        debug_assert!(
            !is_proved || judged.lost.is_empty(),
            "{:?} was proved to hold, but the seeded run loses {:?}",
            scenarios.scenario(id),
            judged.lost
        );
        Ok(judged)
    }
}
