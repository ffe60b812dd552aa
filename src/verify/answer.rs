//! What `verify` found, as plain data.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Counterexample, Group, Question};
use crate::answer::PlatformKind;
use crate::source::Span;

/// How many counterexamples a platform lists before it stops looking.
pub const MOST_COUNTEREXAMPLES: usize = 1000;

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Holds,
    Unknown,
    Fails,
}

impl Verdict {
    /// The worst of the rows.
    pub fn of(coverage: &[Coverage]) -> Self {
        coverage.iter().map(Coverage::verdict).max().unwrap_or(Verdict::Holds)
    }

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Holds => "holds",
            Verdict::Unknown => "unknown",
            Verdict::Fails => "fails",
        }
    }
}

/// The answer for a whole input.
#[derive(Clone, Debug)]
pub struct Verification {
    pub question: Question,
    /// One for each platform that has nodes.
    pub claims: Vec<Claim>,
    /// How many things were not checked, and not accepted either.
    pub unchecked: usize,
}

impl Verification {
    pub fn verdict(&self) -> Verdict {
        let at_best = if self.unchecked == 0 { Verdict::Holds } else { Verdict::Unknown };
        self.claims.iter().map(Claim::verdict).fold(at_best, Verdict::max)
    }

    /// Those of all platforms, smallest first.
    pub fn counterexamples(&self) -> Vec<&Counterexample> {
        let all = self.claims.iter().flat_map(|claim| &claim.counterexamples);
        all.sorted_by_key(|example| example.kind).collect()
    }

    pub fn scenarios(&self) -> u64 {
        self.claims.iter().map(Claim::scenarios).fold(0, u64::saturating_add)
    }
}

/// The answer for one platform's cluster.
#[derive(Clone, Debug)]
pub struct Claim {
    pub platform: PlatformKind,
    /// A sentence on what was checked: the scenarios, what must hold, and for which ties.
    pub statement: String,
    /// The first settling, then each kind of scenario that was asked for.
    pub coverage: Vec<Coverage>,
    /// Smallest first. A failure that contains a smaller one in the list is left out.
    pub counterexamples: Vec<Counterexample>,
    /// Sentences on what was left open and which flag would go further. Empty if nothing was.
    pub open: Vec<String>,
    /// Changes that were verified to help, best first.
    pub remedies: Vec<Remedy>,
    pub steps: u64,
}

impl Claim {
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.coverage)
    }

    /// The first settling is not counted.
    pub fn scenarios(&self) -> u64 {
        self.total(|row| row.scenarios)
    }

    /// How many of those scenarios were proved to lose nothing.
    pub fn holding(&self) -> u64 {
        self.total(|row| row.hold)
    }

    fn total(&self, count: fn(&Coverage) -> u64) -> u64 {
        let kinds = self.coverage.iter().filter(|row| row.kind != ScenarioKind::Settling);
        kinds.map(count).fold(0, u64::saturating_add)
    }

    /// The counterexamples by cause, smallest first. One with several causes is in several groups.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: IndexMap<_, Group> = IndexMap::new();
        for example in &self.counterexamples {
            for loss in &example.losses {
                let key = (example.kind, &loss.cause, loss.placement);
                let group = groups.entry(key).or_insert_with(|| Group {
                    first: loss,
                    examples: Vec::new(),
                    lost: IndexSet::new(),
                });
                if !group.examples.last().is_some_and(|last| std::ptr::eq(*last, example)) {
                    group.examples.push(example);
                }
                group.lost.insert(&loss.id);
            }
        }
        groups.into_values().collect()
    }
}

/// Ordered from smallest to largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ScenarioKind {
    /// No event: the input as given.
    Settling,
    /// One node or domain fails.
    Failure,
    Drain,
    Rollout,
    /// This many, two or more, fail at once.
    Failures(usize),
}

impl ScenarioKind {
    pub fn failing(at_once: usize) -> Self {
        if at_once == 1 { ScenarioKind::Failure } else { ScenarioKind::Failures(at_once) }
    }

    pub fn name(self) -> &'static str {
        match self {
            ScenarioKind::Settling => "settling",
            ScenarioKind::Failure | ScenarioKind::Failures(_) => "failure",
            ScenarioKind::Drain => "drain",
            ScenarioKind::Rollout => "rollout",
        }
    }

    /// How many nodes or domains fail.
    pub fn failures(self) -> usize {
        match self {
            ScenarioKind::Failure => 1,
            ScenarioKind::Failures(at_once) => at_once,
            _ => 0,
        }
    }
}

/// How the scenarios of one kind came out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    pub kind: ScenarioKind,
    /// Such as `2 nodes fail` or `a node is drained`.
    pub title: String,
    pub scenarios: u64,
    /// Proved to lose nothing.
    pub hold: u64,
    pub fail: u64,
    /// Not tried, because they contain a smaller failure that already loses something.
    pub implied: u64,
}

impl Coverage {
    /// The scenarios that were neither proved nor refuted.
    pub fn open(&self) -> u64 {
        self.scenarios - self.hold - self.fail - self.implied
    }

    pub fn verdict(&self) -> Verdict {
        match (self.fail + self.implied, self.open()) {
            (0, 0) => Verdict::Holds,
            (0, _) => Verdict::Unknown,
            _ => Verdict::Fails,
        }
    }
}

/// A change to the input, and what verifying the changed input gave.
#[derive(Clone, Debug)]
pub struct Remedy {
    /// An imperative with a lower-case start: `add a node in zone-b`.
    pub change: String,
    /// Where to make it, if in one place.
    pub place: Option<Span>,
    /// The verdict on the changed input.
    pub verdict: Verdict,
    /// The counterexamples that then lose nothing, by their places in the claim's list.
    pub mended: Vec<usize>,
    /// A sentence that says so: whether it mends all, or which part.
    pub result: String,
}
