//! Tries every way that ties can fall, in the first settling and in each scenario still open.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::choosers::{Explorer, Script, Visited};
use super::inquiry::Inquiry;
use super::pool::Pool;
use super::scenarios::Case;
use super::transcript::Transcript;
use super::{Fidelity, Require, Search, Trial, World};
use crate::sim::{Chooser, Replay};

/// How many scenarios are searched at once, each with that share of the steps that are left.
const BATCH: usize = 4;

/// What trying every tie of one scenario, from one settled state, gave.
enum Searched {
    Clean,
    /// The picks that lead to a loss.
    Loses(Vec<usize>),
    RanOut,
}

impl<W: World> Inquiry<'_, W> {
    pub fn search_all(&mut self) {
        self.meter.begin("searching ties", self.thrift());
        if self.open.is_empty() || self.start.least_search_steps() >= self.meter.left() {
            return;
        }
        let searches = self.start.searches(self.question());
        self.searched_all = true;
        for (left, search) in (1..=searches.len() as u64).rev().zip(searches) {
            let likeness = search.likeness.clone();
            self.meter.begin("searching ties", self.thrift() * left);
            self.search(search);
            self.meter.begin("searching ties", self.thrift() * left);
            self.mirror(&likeness);
        }
    }

    /// A search meets only one of several alike counterexamples. This finds the others.
    fn mirror(&mut self, nodes: &[usize]) {
        let like = |case: &Case| self.scenarios.likeness(case, nodes);
        let mut open = self.open.iter().cloned().into_group_map_by(like);
        let models =
            self.witnesses.keys().filter_map(|it| Some((it.clone(), open.remove(&like(it))?)));
        for (model, alike) in models.collect_vec() {
            if !self.can_settle_again() {
                return;
            }
            let mut replay = Replay::new(self.question().seed, &self.witnesses[&model].choices);
            let transcript = self.transcribe(self.start, &model, &mut replay);
            for case in &alike {
                if self.can_settle_again() {
                    let names = self.scenarios.mirror(&model, case, nodes);
                    self.record(case, &mut transcript.renamed(&names));
                }
            }
        }
    }

    fn transcribe(&mut self, start: &W, case: &Case, chooser: &mut dyn Chooser) -> Transcript {
        let (question, mut world) = (self.question(), start.clone());
        Transcript::of(question.seed, chooser, |chooser| {
            let steps = world.settle(chooser);
            let played = world.play(&self.scenarios.trial(case), question.require, chooser);
            self.meter.spend(steps + played.steps);
        })
    }

    fn search(&mut self, Search { mut parts, fidelity, likeness }: Search<W>) {
        let tried = self.open.iter().filter(|case| !self.is_implied(case)).cloned().collect_vec();
        let mut clean = tried.clone();
        while !clean.is_empty()
            && let Some(part) = parts.next()
        {
            self.meter.spend(self.settling_steps);
            self.search_part(&part, fidelity, &mut clean);
        }
        if fidelity == Fidelity::Narrower {
            return;
        }
        // A settled state stood in for its mirror images, in which the scenarios trade places.
        let unproved = tried.iter().filter(|case| clean.binary_search(case).is_err());
        let like = |case: &Case| self.scenarios.likeness(case, &likeness);
        let failing = self.witnesses.keys().map(like).unique().collect_vec();
        let unproved: FxHashSet<_> = unproved.map(like).chain(failing.iter().cloned()).collect();
        let is_in_doubt = |case: &Case| {
            let own = like(case);
            unproved.contains(&own) || failing.iter().any(|smaller| own.contains(smaller))
        };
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
        if !self.can_settle_again() {
            self.searched_all = false;
            return clean.clear();
        }
        let mut cases = self.unproved(part, clean);
        while !cases.is_empty() {
            if !self.can_settle_again() {
                self.searched_all = false;
                return clean.retain(|case| cases.binary_search(case).is_err());
            }
            let mut world = part.clone();
            self.meter.spend(world.settle(&mut explorer));
            if !explorer.has_merged() && visited.is_new(world.fingerprint()) {
                let dropped = self.search_from(&world, (part, &explorer.picks()), fidelity, &cases);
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

    /// Searches the scenarios from the state that a part settled in by these picks, and returns
    /// those that were not clean.
    fn search_from(
        &mut self,
        world: &W,
        (part, settling): (&W, &[usize]),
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
                        let mut script = Script(settling.iter().copied().chain(picks));
                        let mut transcript = self.transcribe(part, case, &mut script);
                        self.record(case, &mut transcript);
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
