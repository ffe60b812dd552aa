//! What `verify` found, as plain data.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::Question;
use crate::answer::PlatformKind;
use crate::sim::{Choice, Event};
use crate::solve::Answer;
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
}

impl Verification {
    pub fn verdict(&self) -> Verdict {
        self.claims.iter().map(Claim::verdict).max().unwrap_or(Verdict::Holds)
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

/// A scenario that `simulate` replays to these losses.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub kind: ScenarioKind,
    /// Empty if the input does not settle whole.
    pub events: Vec<Event>,
    /// The ties that must fall otherwise than the question's seed has them.
    pub choices: Vec<Choice>,
    /// At least one.
    pub losses: Vec<Loss>,
}

impl Counterexample {
    pub fn lost(&self) -> impl Iterator<Item = &str> {
        self.losses.iter().map(|loss| loss.id.as_str())
    }

    /// Such as `fail n1,n2`, or `settle`.
    pub fn title(&self) -> String {
        self.events.first().map_or("settle".to_owned(), Event::to_string)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// A resource, workload, pod or placement.
    pub id: String,
    /// What becomes of it, to follow the id: `runs 2 of its 3 pods`.
    pub effect: String,
    /// The scheduler's or the manager's own account, where there is one.
    pub detail: Option<String>,
    pub cause: Cause,
    /// `None` where the loss is not for want of a place.
    pub placement: Option<Placement>,
}

/// The rule or shortage behind a loss. It names no failed node, so that alike losses share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    /// A clause with a lower-case start and no full stop.
    pub summary: String,
    /// Where the rules are written, each with a few words.
    pub places: Vec<(Span, String)>,
}

/// Whether the rules left a way out that the scheduler did not take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    Impossible,
    /// One exists with all the survivors where they are.
    Missed,
    /// One exists, but only if some survivors move.
    NeedsMoves,
    /// The search for one ran out.
    Unknown,
}

impl Placement {
    /// From what the solver says with the survivors kept where they are, and with them free.
    pub fn of(kept: &Answer, free: impl FnOnce() -> Answer) -> Self {
        if let Answer::Yes(_) = kept {
            return Placement::Missed;
        }
        match (kept, free()) {
            (_, Answer::No) => Placement::Impossible,
            (Answer::No, Answer::Yes(_)) => Placement::NeedsMoves,
            _ => Placement::Unknown,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Placement::Impossible => "impossible",
            Placement::Missed => "missed",
            Placement::NeedsMoves => "needs-moves",
            Placement::Unknown => "unknown",
        }
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Placement::Impossible => "No valid placement exists, so no scheduler could do better.",
            Placement::Missed => "A valid placement exists, and the scheduler misses it.",
            Placement::NeedsMoves => {
                "A valid placement exists, but only if something that still runs moves first."
            }
            Placement::Unknown => "The search for a valid placement ran out before it could tell.",
        }
    }
}

/// The counterexamples of one kind that share a cause.
pub struct Group<'a> {
    /// The loss in the first of the examples. Its cause and placement are those of all.
    pub first: &'a Loss,
    pub examples: Vec<&'a Counterexample>,
    pub lost: IndexSet<&'a String>,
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
