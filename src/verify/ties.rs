//! What the seeded ties left open: first ties are aimed to do harm, then all of them are tried.

use itertools::Itertools;
use rayon::prelude::*;

use super::choosers::{Aim, Explorer, Script, Visited};
use super::inquiry::{Inquiry, Witness};
use super::pool::Pool;
use super::scenarios::Case;
use super::{Fidelity, Played, Require, Search, Trial, World};
use crate::sim::{Choice, Chooser, Recorder, Replay};

/// How many shuffled runs are tried before the search.
const SHUFFLES: u64 = 6;
/// How many scenarios are searched at once, each with that share of the steps that are left.
const BATCH: usize = 4;
/// A counterexample with more choices than this is not trimmed one by one.
const MOST_TRIMMED: usize = 64;

/// What trying every tie of one scenario, from one settled state, gave.
enum Searched {
    Clean,
    /// The picks that lead to a loss.
    Loses(Vec<usize>),
    RanOut,
}

impl<W: World> Inquiry<'_, W> {
    pub fn try_other_ties(&mut self) {
        if self.open.is_empty() {
            return;
        }
        self.meter.begin("aiming ties", self.thrift() * 4);
        self.refute();
        let searches = self.start.searches(self.question());
        self.searched_all = true;
        for (done, search) in searches.iter().enumerate() {
            self.meter.begin("searching ties", self.thrift() * (searches.len() - done) as u64);
            self.search(search);
        }
    }

    /// Once the verdict is known, more counterexamples are not worth the whole budget.
    fn thrift(&self) -> u64 {
        if self.witnesses.is_empty() { 1 } else { 8 }
    }

    fn can_settle_again(&self) -> bool {
        !self.is_full() && self.meter.left() > self.settling_steps
    }

    fn refute(&mut self) {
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

    /// Plays a scenario from the start, as `simulate` would.
    fn replay(&mut self, case: &Case, chooser: &mut dyn Chooser) -> Played {
        let mut world = self.start.clone();
        let steps = world.settle(chooser);
        let played = world.play(&self.scenarios.trial(case), self.question().require, chooser);
        self.meter.spend(steps + played.steps);
        played
    }

    /// Keeps a counterexample, with as few choices as still lead to a loss.
    fn record(&mut self, case: &Case, chooser: &mut dyn Chooser) {
        if self.is_full() || self.is_implied(case) {
            return;
        }
        let seed = self.question().seed;
        let mut recorder = Recorder::new(seed, chooser);
        let lost = self.replay(case, &mut recorder).lost;
        let mut witness = Witness { lost, choices: recorder.choices };
        if witness.lost.is_empty() {
            return;
        }
        let mut next = witness.choices.len();
        while (1..=MOST_TRIMMED).contains(&next) && self.can_settle_again() {
            next -= 1;
            let mut fewer: Vec<Choice> = witness.choices.clone();
            fewer.remove(next);
            let mut replay = Replay::new(seed, &fewer);
            let mut recorder = Recorder::new(seed, &mut replay);
            let lost = self.replay(case, &mut recorder).lost;
            if !lost.is_empty() {
                witness = Witness { lost, choices: recorder.choices };
                next = next.min(witness.choices.len());
            }
        }
        self.open.retain(|open| open != case);
        self.witnesses.insert(case.clone(), witness);
    }

    fn search(&mut self, search: &Search<W>) {
        let tried = self.open.iter().filter(|case| !self.is_implied(case)).cloned().collect_vec();
        let mut clean = tried.clone();
        for part in &search.parts {
            self.search_part(part, search.fidelity, &mut clean);
        }
        if search.fidelity == Fidelity::Narrower {
            return;
        }
        // A settled state stood in for its mirror images, in which the scenarios trade places.
        let unproved = tried.iter().filter(|case| clean.binary_search(case).is_err());
        let unproved = unproved.chain(self.witnesses.keys());
        let unproved = unproved.unique_by(|case| self.scenarios.likeness(case)).collect_vec();
        let is_in_doubt =
            |case: &Case| unproved.iter().any(|it| self.scenarios.resembles(case, it));
        let is_whole_list = self.open.len() as u64 == self.left_open();
        clean.retain(|case| is_whole_list && !is_in_doubt(case));
        self.open.retain(|case| clean.binary_search(case).is_err());
        clean.iter().for_each(|case| self.tally(case.kind).hold += 1);
    }

    /// How many scenarios are undecided, listed or not.
    fn left_open(&self) -> u64 {
        let undecided = self
            .tallies
            .iter()
            .map(|(&kind, tally)| self.scenarios.count(kind) - tally.hold - tally.implied);
        undecided.fold(0, u64::saturating_add) - self.witnesses.len() as u64
    }

    /// Keeps in `clean` the scenarios that lose nothing, however the part settles.
    fn search_part(&mut self, part: &W, fidelity: Fidelity, clean: &mut Vec<Case>) {
        let (mut explorer, mut visited) = (Explorer::default(), Visited::default());
        let mut cases = self.unproved(part, clean);
        while !cases.is_empty() {
            if !self.can_settle_again() {
                self.searched_all = false;
                return clean.retain(|case| cases.binary_search(case).is_err());
            }
            let mut world = part.clone();
            self.meter.spend(world.settle(&mut explorer));
            if !explorer.has_merged() && visited.is_new(world.fingerprint()) {
                let dropped = self.search_from(&world, &explorer.picks(), fidelity, &cases);
                cases.retain(|case| dropped.binary_search(case).is_err());
                clean.retain(|case| dropped.binary_search(case).is_err());
            }
            if !explorer.advance() {
                return;
            }
        }
    }

    fn unproved(&mut self, world: &W, cases: &[Case]) -> Vec<Case> {
        let proof = world.proof(self.question());
        let mut steps = proof.steps();
        let mut unproved = Vec::new();
        for of_a_kind in cases.chunk_by(|a, b| a.kind == b.kind) {
            if !proof.covers_all(of_a_kind[0].kind) {
                let mut is_open = |case: &&Case| {
                    steps > self.meter.left()
                        || !proof.covers(&self.scenarios.trial(case), &mut steps)
                };
                unproved.extend(of_a_kind.iter().filter(&mut is_open).cloned());
            }
        }
        self.meter.spend(steps);
        unproved
    }

    /// Searches the scenarios from one settled state, and returns those that were not clean.
    fn search_from(
        &mut self,
        world: &W,
        settling: &[usize],
        fidelity: Fidelity,
        cases: &[Case],
    ) -> Vec<Case> {
        let (pool, require) = (Pool::new(world), self.question().require);
        let mut dropped = Vec::new();
        for batch in self.unproved(world, cases).chunks(BATCH) {
            let allowance = self.meter.left() / batch.len() as u64;
            let search = |case: &Case| {
                let trial = self.scenarios.trial(case);
                pool.lend(|world| search_trial(world, &trial, require, allowance))
            };
            let results: Vec<_> = batch.par_iter().map(search).collect();
            for (case, (searched, steps)) in batch.iter().zip(results) {
                self.meter.spend(steps);
                match searched {
                    Searched::Clean => continue,
                    Searched::RanOut => self.searched_all = false,
                    Searched::Loses(_) if fidelity == Fidelity::Wider => {}
                    Searched::Loses(picks) => {
                        self.record(case, &mut Script(settling.iter().copied().chain(picks)));
                    }
                }
                dropped.push(case.clone());
            }
        }
        dropped
    }
}

fn search_trial<W: World>(
    world: &mut W,
    trial: &Trial,
    require: Require,
    allowance: u64,
) -> (Searched, u64) {
    let (mut explorer, mut steps) = (Explorer::default(), 0);
    while steps < allowance {
        let played = world.play(trial, require, &mut explorer);
        steps += played.steps;
        if !played.lost.is_empty() {
            return (Searched::Loses(explorer.picks()), steps);
        }
        if !explorer.advance() {
            return (Searched::Clean, steps);
        }
    }
    (Searched::RanOut, steps)
}
