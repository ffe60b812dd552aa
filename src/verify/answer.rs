//! What `verify` found, as plain data.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::counterexample::{Counterexample, Group};
use super::kind::ScenarioKind;
use super::question::Question;
use super::timeline::UpgradeSummary;
use super::world::Assumption;
use crate::answer::PlatformKind;
use crate::edit::Fix;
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
    pub fn worst(coverage: &[Coverage]) -> Self {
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
    /// One for each platform that has nodes, in each environment.
    pub claims: Vec<PlatformResult>,
}

impl Verification {
    pub fn verdict(&self) -> Verdict {
        self.claims.iter().map(PlatformResult::verdict).fold(Verdict::Holds, Verdict::max)
    }

    /// Those of all platforms, smallest first.
    pub fn counterexamples(&self) -> Vec<&Counterexample> {
        let all = self.claims.iter().flat_map(|claim| &claim.counterexamples);
        all.sorted_by_key(|example| example.kind).collect()
    }

    pub fn scenarios(&self) -> u64 {
        self.claims.iter().map(PlatformResult::scenarios).fold(0, u64::saturating_add)
    }
}

/// The answer for one platform's cluster.
#[derive(Clone, Debug)]
pub struct PlatformResult {
    pub platform: PlatformKind,
    pub environment: Option<String>,
    /// Something in the input was not checked, and not accepted either.
    pub is_partial: bool,
    /// Whether the platform leaves anything to chance.
    pub has_ties: bool,
    /// False if the verdict is about rules alone.
    pub has_sizes: bool,
    pub assumptions: Vec<Assumption>,
    /// The first settling, then each kind of scenario that was asked for.
    pub coverage: Vec<Coverage>,
    /// Smallest first. A failure that contains a smaller one in the list is left out.
    pub counterexamples: Vec<Counterexample>,
    /// `None` if no upgrade was played.
    pub upgrade: Option<UpgradeSummary>,
    /// Why scenarios were left open. Empty if none was.
    pub undecided: Vec<Undecided>,
    /// Changes that were verified to help, best first.
    pub remedies: Vec<Remedy>,
    /// With how many random ways of settling ties the open scenarios were played.
    pub samples: u64,
    pub steps: u64,
}

/// Why a scenario has neither a proof nor a counterexample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undecided {
    TooManyCounterexamples,
    /// The steps ran out before this many scenarios were played at all.
    Untried(u64),
    /// They hold with the seeded ties and in this many samples.
    Sampled(u64),
    /// Counting does not show that the pods of this workload find nodes.
    NotCounted(String),
    /// They hold if every pod gets a best node, which is not certain in a cluster this large.
    PartialScoring,
    OutOfSteps,
    /// The steps ran out before every order of an upgrade was covered.
    UpgradeOutOfSteps,
    /// An upgrade lost nothing in this many random orders.
    UpgradeSampled(u64),
    /// Which nodes there are to upgrade depends on how ties fall as the input settles.
    UpgradedNodesVary,
    UpgradeNotModelled,
}

impl PlatformResult {
    pub fn verdict(&self) -> Verdict {
        self.verdict_on_checked().max(if self.is_partial {
            Verdict::Unknown
        } else {
            Verdict::Holds
        })
    }

    /// Leaving aside what was not checked.
    pub fn verdict_on_checked(&self) -> Verdict {
        Verdict::worst(&self.coverage)
    }

    /// The first settling is not counted.
    pub fn scenarios(&self) -> u64 {
        self.total(|row| row.scenarios)
    }

    /// How many of those scenarios hold.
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

/// How the scenarios of one kind came out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    pub kind: ScenarioKind,
    /// How many nodes, domains or workloads its scenarios pick from.
    pub candidates: usize,
    pub scenarios: u64,
    /// Shown to meet the requirement, for all the ties that the verdict covers.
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
    /// `None` for a change that is no edit, such as one more node.
    pub fix: Option<Fix>,
    /// The verdict on the changed input.
    pub verdict: Verdict,
    /// Whether every scenario of the changed input was decided.
    pub is_decided: bool,
    /// The counterexamples that then hold, by their positions in the platform's list.
    pub fixed_examples: Vec<usize>,
    /// The ids of what no longer breaks the requirement, each after its kind of scenario.
    pub fixed: BTreeSet<(ScenarioKind, String)>,
    /// Likewise, of what still does.
    pub remaining: BTreeSet<(ScenarioKind, String)>,
}
