//! Goes through the numbers of nodes.

use std::ops::RangeInclusive;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Answer, Shortfall, Size, Verified};
use crate::platform::{Platform, PlatformKind, Resized, Sizing};
use crate::progress::Task;
use crate::source::{InputError, Result};
use crate::verify::{Effort, Question, Suspect, Ties, Verdict};
use crate::words;

/// How many numbers are put to the suspects at once.
const BATCH: usize = 4;
/// How many of the latest counterexamples are tried first with another number.
const MOST_SUSPECTS: usize = 8;
/// Every number is tried up to twice the counted one and this many more. Past that they double.
const MARGIN: usize = 16;

/// Runs `verify` on a resized cluster.
pub type Verify<'a> = &'a (dyn Fn(Box<dyn Platform>, Question) -> Result<Verified> + Sync);

enum Trial {
    Passes(Box<Verified>),
    Fails(Shortfall),
    /// The question does not fit so few nodes, or names one that is left out.
    Refused(InputError),
}

struct Search<'a> {
    sizing: &'a dyn Sizing,
    question: &'a Question,
    verify: Verify<'a>,
    /// Latest first.
    suspects: Vec<Suspect>,
    /// The number that fell short last.
    latest: Option<(usize, Shortfall)>,
    /// The best example of its cause: with the number that there is now, or else the smallest.
    lasting: Option<(usize, Shortfall)>,
    task: Task,
}

/// Where going through some numbers ended.
enum Scan {
    Found(usize, Box<Verified>),
    FailedUpTo(usize),
}

pub fn fewest(
    platform: PlatformKind,
    sizing: &dyn Sizing,
    question: Question,
    verify: Verify,
) -> Result<Size> {
    let mut search = Search {
        sizing,
        question: &question,
        verify,
        suspects: Vec::new(),
        latest: None,
        lasting: None,
        task: Task::hiding_its_parts("Sizing"),
    };
    let answer = search.answer()?;
    let shortfall = if let Answer::Needed { .. } = answer { search.latest } else { search.lasting };
    Ok(Size { platform, question, range: sizing.range().clone(), answer, shortfall })
}

impl Search<'_> {
    fn answer(&mut self) -> Result<Answer> {
        let range = self.sizing.range();
        let first = range.counted.max(range.least).min(range.most);
        let last = range.most.min(2 * first + MARGIN);
        let mut scanned = match self.scan(first..=last, true)? {
            Scan::Found(count, verified) => return Ok(self.needed(count, verified)),
            Scan::FailedUpTo(count) => count,
        };
        let doubled = std::iter::successors(Some(last), |count| count.checked_mul(2));
        let doubled = doubled.take_while(|&count| count < range.most);
        let probes = doubled.chain(range.now).chain([range.most]).sorted().dedup();
        let mut probed = Vec::new();
        for count in probes {
            if count <= scanned {
                continue;
            }
            match self.try_seeded(count) {
                Trial::Passes(_) => match self.scan(scanned + 1..=count, false)? {
                    Scan::Found(count, verified) => return Ok(self.needed(count, verified)),
                    Scan::FailedUpTo(count) => (scanned, probed) = (count, Vec::new()),
                },
                Trial::Fails(_) => probed.push(count),
                Trial::Refused(_) => {}
            }
        }
        Ok(Answer::NoNumber { scanned, probed })
    }

    /// With `may_give_up`, it stops at a loss that has nothing to do with nodes.
    fn scan(&mut self, counts: RangeInclusive<usize>, may_give_up: bool) -> Result<Scan> {
        let last = *counts.end();
        let mut is_question_sound = false;
        for batch in &counts.chunks(BATCH) {
            let batch = batch.collect_vec();
            let screen = |&count: &usize| self.attempt(count, Effort::Suspects, self.question.ties);
            let screened: Vec<_> = batch.par_iter().map(screen).collect();
            for (count, trial) in batch.into_iter().zip(screened) {
                let trial = match trial {
                    Trial::Passes(_) => self.attempt(count, Effort::FirstLoss, self.question.ties),
                    decided => decided,
                };
                match trial {
                    Trial::Passes(verified) => return Ok(Scan::Found(count, verified)),
                    Trial::Fails(shortfall) => {
                        let is_hopeless = self.learn(count, shortfall);
                        if is_hopeless && may_give_up {
                            return Ok(Scan::FailedUpTo(count));
                        }
                    }
                    Trial::Refused(_) if is_question_sound || !may_give_up => {}
                    Trial::Refused(_) => {
                        self.check_question(last)?;
                        is_question_sound = true;
                    }
                }
            }
        }
        Ok(Scan::FailedUpTo(last))
    }

    /// A question that fits neither many nodes nor those that there are is the user's mistake.
    fn check_question(&self, many: usize) -> Result<()> {
        let range = self.sizing.range();
        let enough = many.max(self.question.failures).max(range.now.unwrap_or(0)).min(range.most);
        match self.attempt(enough, Effort::Suspects, Ties::Seeded) {
            Trial::Refused(error) => Err(error),
            _ => Ok(()),
        }
    }

    /// Whether the cause is one that more nodes are not expected to change.
    fn learn(&mut self, count: usize, shortfall: Shortfall) -> bool {
        let mut is_hopeless = false;
        if let Shortfall::Fails(verified) = &shortfall {
            for example in &verified.result.counterexamples {
                let suspect = example.suspect(self.question.events.len());
                self.suspects.retain(|known| *known != suspect);
                self.suspects.insert(0, suspect);
                is_hopeless |= example.losses.iter().any(|loss| loss.cause.ignores_nodes());
            }
            self.suspects.truncate(MOST_SUSPECTS);
        }
        let is_known = self.lasting.as_ref().is_some_and(|(_, it)| it.cause() == shortfall.cause());
        if !is_known || Some(count) == self.sizing.range().now {
            self.lasting = Some((count, shortfall.clone()));
        }
        self.latest = Some((count, shortfall));
        is_hopeless
    }

    fn needed(&mut self, mut count: usize, mut verified: Box<Verified>) -> Answer {
        let range = self.sizing.range();
        self.latest.take_if(|(fewer, _)| *fewer + 1 != count);
        // Counting ruled out one fewer, but only a run shows why, and the run has the last word.
        while self.latest.is_none() && count > range.least {
            match self.attempt(count - 1, Effort::FirstLoss, self.question.ties) {
                Trial::Passes(fewer) => (count, verified) = (count - 1, fewer),
                Trial::Fails(shortfall) => self.latest = Some((count - 1, shortfall)),
                Trial::Refused(_) => break,
            }
        }
        let fails_now = match range.now.filter(|&now| now > count).map(|now| self.try_seeded(now)) {
            Some(Trial::Fails(shortfall)) => Some(shortfall),
            _ => None,
        };
        Answer::Needed { count, verified, difference: self.sizing.difference(count), fails_now }
    }

    fn try_seeded(&self, count: usize) -> Trial {
        self.attempt(count, Effort::FirstLoss, Ties::Seeded)
    }

    fn attempt(&self, count: usize, effort: Effort, ties: Ties) -> Trial {
        self.task.say(format_args!("Trying {}", words::count(count, "node")));
        let suspects = self.suspects.clone();
        let question = Question { effort, suspects, ties, ..self.question.clone() };
        let verified = match self.sizing.with(count) {
            Ok(Resized::Cluster(platform)) => (self.verify)(platform, question),
            Ok(Resized::DropsRule(cause)) => return Trial::Fails(Shortfall::DropsRule(cause)),
            Err(error) => Err(error),
        };
        match verified.map(Box::new) {
            Ok(it) if it.result.verdict() == Verdict::Fails => Trial::Fails(Shortfall::Fails(it)),
            Ok(verified) => Trial::Passes(verified),
            Err(error) => Trial::Refused(error),
        }
    }
}
