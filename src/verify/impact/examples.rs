//! Turns each worst result into an example that `simulate` replays, with its cause.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::grid::{Example, Replayable};
use super::plan::{Cost, Plan, Planned, TieBreak};
use super::worst::{CellId, Found, Worst};
use crate::sim::{Choice, Chooser, Recorder, Replay, Scenario};
use crate::verify::counterexample::Loss;
use crate::verify::pool::Pool;
use crate::verify::question::Question;
use crate::verify::requirement::Violation;
use crate::verify::result::{Grade, ServiceResult};
use crate::verify::retry::Detail;
use crate::verify::witness;
use crate::verify::world::{World, starting_state};

pub struct Examples<'a, W> {
    pub input: &'a W,
    /// The input, settled with the question's seed.
    pub seeded: &'a W,
    pub plan: &'a Plan,
    pub question: &'a Question,
    pub cost: Cost,
}

impl<W: World> Examples<'_, W> {
    pub fn for_all(&self, worst: &Worst) -> FxHashMap<CellId, Example> {
        let unlucky = worst.cells.values().filter(|it| !matches!(it.tie_break, TieBreak::Seed(_)));
        let each = self.cost.settling + self.cost.scenarios / self.plan.scenarios.len() as u64;
        let replays = self.question.budget / 2 / (unlucky.count() as u64 * each).max(1);
        let cells = worst.cells.par_iter();
        let mut examples: FxHashMap<_, _> =
            cells.map(|(cell, found)| (cell.clone(), self.example(cell, found, replays))).collect();
        if self.question.detail >= Detail::Examples {
            self.add_causes(examples.values_mut().filter(|it| it.grade().fails()).collect());
        }
        examples
    }

    /// It is played again at most `replays` times, to shorten its choices.
    fn example(&self, cell: &CellId, found: &Found, mut replays: u64) -> Example {
        let (planned, seed) =
            (&self.plan.scenarios[found.scenario], found.tie_break.seed(self.question));
        let (mut result, mut choices) = (found.result.clone(), Vec::new());
        if self.question.detail >= Detail::Examples && !matches!(found.tie_break, TieBreak::Seed(_))
        {
            choices = self.record(cell, planned, &mut *found.tie_break.chooser(self.question)).0;
            choices = witness::trim(choices, |fewer| {
                replays = replays.checked_sub(1)?;
                let (used, same) = self.record(cell, planned, &mut Replay::new(seed, fewer));
                result = same.filter(|it| it.grade() == found.result.grade())?;
                Some(used)
            });
        }
        let run = Replayable { events: planned.scenario.events.clone(), seed, choices };
        Example { run, result, loss: None, tie_break: found.tie_break.clone() }
    }

    /// Plays a scenario as `simulate` would: where the ties depart from the seed, and the cell's result.
    fn record(
        &self,
        (id, column): &CellId,
        planned: &Planned,
        chooser: &mut dyn Chooser,
    ) -> (Vec<Choice>, Option<ServiceResult>) {
        let mut recorder = Recorder::new(self.question.seed, chooser);
        let (mut world, _) = starting_state(self.input, self.question, &mut recorder);
        let services = world.play(&planned.scenario, &mut recorder).unwrap_or_default().services;
        let own = services.iter().find(|it| it.id == *id);
        (recorder.choices, own.and_then(|it| self.plan.as_graded(it, planned, *column)))
    }

    /// Those with one seed share a settled cluster, and those with one event too share a run.
    fn add_causes(&self, failing: Vec<&mut Example>) {
        let (plain, unlucky): (Vec<_>, Vec<_>) =
            failing.into_iter().partition(|it| it.run.choices.is_empty());
        unlucky.into_par_iter().for_each(|example| {
            let mut replay = Replay::new(example.run.seed, &example.run.choices);
            let (mut world, _) = starting_state(self.input, self.question, &mut replay);
            explain(&mut world, &mut [example], &mut replay);
        });
        for (seed, examples) in plain.into_iter().into_group_map_by(|it| it.run.seed) {
            let settle =
                || starting_state(self.input, self.question, &mut Replay::new(seed, &[])).0;
            let other = (seed != self.question.seed).then(settle);
            let pool = Pool::new(other.as_ref().unwrap_or(self.seeded));
            let runs = examples.into_iter().into_group_map_by(|it| it.run.title());
            runs.into_par_iter().for_each(|(_, mut examples)| {
                pool.with_copy(|world| explain(world, &mut examples, &mut Replay::new(seed, &[])));
            });
        }
    }
}

/// The examples are all of one run.
fn explain<W: World>(settled: &mut W, examples: &mut [&mut Example], chooser: &mut dyn Chooser) {
    let scenario = Scenario { events: examples[0].run.events.clone() };
    let violation = |example: &Example| match example.grade() {
        _ if scenario.events.is_empty() => Violation::Unplaced,
        Grade::Blocked => Violation::Blocks,
        _ => Violation::Down,
    };
    let violations: FxHashMap<_, _> =
        examples.iter().map(|it| (it.result.id.clone(), violation(it))).collect();
    let judge = |service: &ServiceResult| violations.get(&service.id).copied();
    let losses = settled.explain(&scenario, &judge, chooser).unwrap_or_default();
    let losses: FxHashMap<&str, &Loss> = losses.iter().map(|loss| (&loss.id[..], loss)).collect();
    for example in examples {
        example.loss = losses.get(&example.result.id[..]).map(|&loss| loss.clone());
    }
}
