//! Goes through the scenarios, smallest first: each is proved by counting, or else played.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::meter::{Meter, Watcher};
use super::pool::Pool;
use super::scenarios::{Case, Scenarios};
use super::{MOST_COUNTEREXAMPLES, Proof, Question, ScenarioKind, Ties, World};
use crate::sim::{Choice, Seeded};

/// How many scenarios are handed to the cores at once. The budget is checked between batches.
const BATCH: usize = 32;
/// The most scenarios that are kept for the search over ties.
const MOST_OPEN: usize = 100_000;
/// What listing one scenario costs.
const STEPS_PER_CASE: u64 = 4;

/// A scenario that loses something.
pub struct Witness {
    pub choices: Vec<Choice>,
    pub lost: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub hold: u64,
    pub implied: u64,
    /// Not reached even with the seeded ties.
    pub untried: u64,
}

/// One verification of one cluster, under way or finished.
pub struct Inquiry<'a, W> {
    /// The input as given.
    pub start: &'a W,
    /// The input as the seeded ties settle it.
    pub settled: Arc<W>,
    pub settling_steps: u64,
    pub scenarios: Scenarios<'a>,
    pub meter: Meter<'a>,
    pub tallies: BTreeMap<ScenarioKind, Tally>,
    pub witnesses: BTreeMap<Case, Witness>,
    /// The scenarios that lose nothing with the seeded ties, and are not proved for the others.
    pub open: Vec<Case>,
    /// Whether every search over ties finished, so that more steps would not help.
    pub searched_all: bool,
    /// See [`Proof::doubt`].
    pub doubt: Option<String>,
}

enum Outcome {
    Proved,
    SeededHolds,
    Loses(Vec<String>),
}

impl<'a, W: World> Inquiry<'a, W> {
    pub fn run(start: &'a W, scenarios: Scenarios<'a>, watcher: Watcher<'a>) -> Self {
        let mut meter = Meter::new(scenarios.question.budget, watcher);
        meter.begin("settling", 1);
        let mut settled = start.clone();
        let settling_steps = settled.settle(&mut Seeded(scenarios.question.seed));
        let settled = Arc::new(settled);
        let mut inquiry = Self {
            start,
            settled: settled.clone(),
            settling_steps,
            scenarios,
            meter,
            tallies: BTreeMap::new(),
            witnesses: BTreeMap::new(),
            open: Vec::new(),
            searched_all: false,
            doubt: None,
        };
        inquiry.prove_or_play(&settled);
        inquiry.refute();
        inquiry.search_all();
        inquiry.keep_smallest();
        inquiry
    }

    pub fn question(&self) -> &'a Question {
        self.scenarios.question
    }

    pub fn is_full(&self) -> bool {
        self.witnesses.len() >= MOST_COUNTEREXAMPLES
    }

    /// Once the verdict is known, more counterexamples are not worth the whole budget.
    pub fn thrift(&self) -> u64 {
        if self.witnesses.is_empty() { 1 } else { 16 }
    }

    pub fn can_settle_again(&self) -> bool {
        !self.is_full() && self.meter.left() > self.settling_steps
    }

    pub fn tally(&mut self, kind: ScenarioKind) -> &mut Tally {
        self.tallies.entry(kind).or_default()
    }

    pub fn is_implied(&self, case: &Case) -> bool {
        case.kind.failures() > 1 && self.witnesses.keys().any(|smaller| case.contains(smaller))
    }

    fn prove_or_play(&mut self, settled: &W) {
        self.meter.begin("proving", 1);
        let question = self.question();
        let covers_ties = self.scenarios.outline.has_ties && question.ties == Ties::All;
        let (seeded, general) = rayon::join(
            || settled.proof(question),
            || covers_ties.then(|| self.start.proof(question)),
        );
        self.doubt = general.as_ref().and_then(|proof| proof.doubt());
        let judge = Judge { pool: Pool::new(settled), question, seeded, general };
        let kinds = self.scenarios.kinds();
        let seeded = covered(&*judge.seeded, &kinds);
        let general = judge.general.as_ref().map(|proof| covered(&**proof, &kinds));
        for kind in kinds {
            let all = self.scenarios.count(kind);
            if general.as_ref().unwrap_or(&seeded).contains(&kind) {
                self.tally(kind).hold = all;
            } else {
                let seeded_holds = seeded.contains(&kind);
                let tried = self.go_through(kind, &judge, seeded_holds);
                self.tally(kind).untried = if seeded_holds { 0 } else { all - tried };
            }
        }
    }

    /// Returns how many scenarios it got through.
    fn go_through(&mut self, kind: ScenarioKind, judge: &Judge<W>, seeded_holds: bool) -> u64 {
        let (mut cases, mut tried) = (self.scenarios.cases(kind), 0);
        // Whether the input settles whole is known already, so that is never left untried.
        while (self.meter.left() > 0 && !self.is_full()) || kind == ScenarioKind::Settling {
            let (implied, batch): (Vec<_>, Vec<_>) =
                cases.by_ref().take(BATCH).partition(|case| self.is_implied(case));
            let taken = (implied.len() + batch.len()) as u64;
            if taken == 0 {
                break;
            }
            tried += taken;
            self.tally(kind).implied += implied.len() as u64;
            let comparisons = (kind.failures() * self.witnesses.len() / 64) as u64;
            self.meter.spend(taken * (STEPS_PER_CASE + comparisons));
            let judged =
                batch.par_iter().map(|case| judge.judge(&self.scenarios, case, seeded_holds));
            let judged: Vec<_> = judged.collect();
            for (case, (outcome, steps)) in batch.into_iter().zip(judged) {
                self.meter.spend(steps);
                match outcome {
                    Outcome::Proved => self.tally(kind).hold += 1,
                    Outcome::SeededHolds if self.open.len() < MOST_OPEN => self.open.push(case),
                    Outcome::SeededHolds => {}
                    Outcome::Loses(_) if self.is_full() => tried -= 1,
                    Outcome::Loses(lost) => {
                        self.witnesses.insert(case, Witness { choices: Vec::new(), lost });
                    }
                }
            }
        }
        tried
    }

    /// Other ties may have shown that part of a failure is enough.
    fn keep_smallest(&mut self) {
        let known = self.witnesses.keys().chain(&self.open);
        for case in known.filter(|case| self.is_implied(case)).cloned().collect_vec() {
            self.witnesses.remove(&case);
            self.tally(case.kind).implied += 1;
        }
    }
}

/// The kinds that the proof covers whole. K may be in the thousands, so it is bisected.
fn covered(proof: &dyn Proof, kinds: &[ScenarioKind]) -> BTreeSet<ScenarioKind> {
    let (mut failures, mut others): (Vec<_>, Vec<_>) =
        kinds.iter().copied().partition(|kind| kind.failures() > 0);
    failures.truncate(failures.partition_point(|&kind| proof.covers_all(kind)));
    others.retain(|&kind| proof.covers_all(kind));
    failures.into_iter().chain(others).collect()
}

struct Judge<'a, W> {
    pool: Pool<'a, W>,
    question: &'a Question,
    /// About the cluster as the seeded ties settle it.
    seeded: Box<dyn Proof + 'a>,
    /// About the input as given. `None` if the claim is about the seeded ties alone.
    general: Option<Box<dyn Proof + 'a>>,
}

impl<W: World> Judge<'_, W> {
    fn judge(&self, scenarios: &Scenarios, case: &Case, seeded_holds: bool) -> (Outcome, u64) {
        let (trial, mut steps) = (scenarios.trial(case), 0);
        if self.general.as_ref().is_some_and(|proof| proof.covers(&trial, &mut steps)) {
            return (Outcome::Proved, steps);
        }
        if !seeded_holds && !self.seeded.covers(&trial, &mut steps) {
            let Question { require, seed, .. } = *self.question;
            let played = self.pool.lend(|world| world.play(&trial, require, &mut Seeded(seed)));
            steps += played.steps;
            if !played.lost.is_empty() {
                return (Outcome::Loses(played.lost), steps);
            }
        }
        (if self.general.is_some() { Outcome::SeededHolds } else { Outcome::Proved }, steps)
    }
}
