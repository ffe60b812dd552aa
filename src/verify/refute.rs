//! Aims ties to do harm in the scenarios that the seeded ones left open, and keeps what loses.

use super::World;
use super::choosers::Aim;
use super::inquiry::{Inquiry, Witness};
use super::pool::Pool;
use super::scenarios::Case;
use crate::sim::{Choice, Chooser, Recorder, Replay, TieKind};

/// How many shuffled runs are tried.
const SHUFFLES: u64 = 6;
/// How many scenarios are played at once.
const BATCH: usize = 16;
/// How often a counterexample is played again to shorten its choices.
const MOST_TRIMS: usize = 100;

impl<W: World> Inquiry<'_, W> {
    pub fn refute(&mut self) {
        self.meter.begin("aiming ties", self.thrift() * 4);
        for aim in [Aim::First, Aim::Last].into_iter().chain((0..SHUFFLES).map(Aim::Anywhere)) {
            self.refute_with(aim, &self.open.clone());
        }
        for case in self.open.clone() {
            let nodes = self.scenarios.node_names(&case);
            if !nodes.is_empty() {
                self.refute_with(Aim::At(&nodes), &[case]);
            }
        }
    }

    fn refute_with(&mut self, aim: Aim, cases: &[Case]) {
        if cases.is_empty() || !self.can_settle_again() {
            return;
        }
        let (mut world, mut afterwards) = (self.start.clone(), aim);
        self.meter.spend(world.settle(&mut afterwards));
        let (pool, require) = (Pool::new(&world), self.question().require);
        for batch in cases.chunks(BATCH) {
            if !self.can_settle_again() {
                return;
            }
            let play = |world: &mut W, case: &Case| {
                world.play(&self.scenarios.trial(case), require, &mut { afterwards })
            };
            for (case, played) in batch.iter().zip(pool.map(batch, play)) {
                self.meter.spend(played.steps);
                if !played.lost.is_empty() {
                    self.record(case, &mut { aim });
                }
            }
        }
    }

    /// Plays a scenario from the start, as `simulate` would. `None` if it loses nothing.
    fn witness(&mut self, case: &Case, chooser: &mut dyn Chooser) -> Option<Witness> {
        let (mut world, question) = (self.start.clone(), self.question());
        let mut recorder = Recorder::new(question.seed, chooser);
        let steps = world.settle(&mut recorder);
        let played = world.play(&self.scenarios.trial(case), question.require, &mut recorder);
        self.meter.spend(steps + played.steps);
        (!played.lost.is_empty())
            .then_some(Witness { lost: played.lost, choices: recorder.choices })
    }

    /// Keeps a counterexample, if the chooser leads to one.
    pub fn record(&mut self, case: &Case, chooser: &mut dyn Chooser) {
        if !self.is_full()
            && !self.is_implied(case)
            && let Some(witness) = self.witness(case, chooser)
        {
            let witness = self.trimmed(case, witness);
            self.open.retain(|open| open != case);
            self.witnesses.insert(case.clone(), witness);
            if self.witnesses.len() == 1 {
                self.meter.curtail(self.thrift());
            }
        }
    }

    /// Drops the choices that the loss does not need: those of order, then ever shorter runs.
    fn trimmed(&mut self, case: &Case, mut witness: Witness) -> Witness {
        let seed = self.question().seed;
        let mut tries = 0..MOST_TRIMS;
        let mut keep = |witness: &mut Witness, is_kept: &dyn Fn(usize, &Choice) -> bool| {
            let all = witness.choices.iter().enumerate();
            let fewer: Vec<_> =
                all.filter(|(at, it)| is_kept(*at, it)).map(|it| it.1.clone()).collect();
            let is_worth_it = fewer.len() < witness.choices.len() && self.can_settle_again();
            if is_worth_it && tries.next().is_some() {
                let shorter = self.witness(case, &mut Replay::new(seed, &fewer));
                shorter.into_iter().for_each(|shorter| *witness = shorter);
            }
        };
        keep(&mut witness, &|_, choice| choice.kind != TieKind::Order);
        let mut length = witness.choices.len();
        while length > 1 {
            length = length.div_ceil(2);
            for start in (0..witness.choices.len()).step_by(length).rev().take(MOST_TRIMS) {
                keep(&mut witness, &|at, _| !(start..start + length).contains(&at));
            }
        }
        witness
    }
}
