//! The state of one verification, which each stage takes further.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::answer::{MOST_COUNTEREXAMPLES, Undecided};
use super::budget::{StepBudget, Watcher};
use super::kind::ScenarioKind;
use super::question::{Effort, Question, Ties};
use super::scenarios::{ScenarioId, Scenarios};
use super::timeline::UpgradeStep;
use super::world::{World, starting_state};
use crate::sim::{Choice, Seeded};

/// A cluster with sizes that takes more steps to settle is too large for a search to finish.
const LARGE: u64 = 5000;

/// For some scenarios, the ids of what they lose with the seeded ties.
pub type Played = BTreeMap<ScenarioId, Vec<String>>;

/// The ties with which a scenario breaks the requirement, and the ids of what does.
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

pub struct Verifier<'a, W> {
    /// The input as given.
    pub input: &'a W,
    /// The state that scenarios start from with the seeded ties.
    pub seeded: Arc<W>,
    pub settling_steps: u64,
    pub scenarios: Scenarios<'a>,
    /// Whether the input is the user's with a remedy applied.
    pub is_remedy: bool,
    /// These need not be played again.
    pub played: Played,
    pub budget: StepBudget<'a>,
    pub tallies: BTreeMap<ScenarioKind, Tally>,
    pub witnesses: BTreeMap<ScenarioId, Witness>,
    /// The scenarios that hold with the seeded ties, and are not proved for the others. Sorted.
    pub open: Vec<ScenarioId>,
    /// With how many random ways of settling ties all of those were played.
    pub samples: u64,
    /// Whether every search over ties finished, so that more steps would not help.
    pub searched_all: bool,
    /// The service that keeps counting from proving anything.
    pub obstacle: Option<String>,
    /// Why the upgrade is neither proved nor refuted.
    pub open_upgrade: Option<Undecided>,
    /// The upgrade in the order by name, with the seeded ties.
    pub upgrade_by_name: Vec<UpgradeStep>,
    /// How many random orders of it lost nothing.
    pub upgrade_samples: u64,
}

impl<'a, W: World> Verifier<'a, W> {
    pub fn new(input: &'a W, question: &'a Question, watcher: Watcher<'a>) -> Self {
        let mut budget = StepBudget::new(question.budget, watcher);
        budget.begin("settling", 1);
        let (seeded, settling_steps) = starting_state(input, question, &mut Seeded(question.seed));
        Self {
            input,
            scenarios: Scenarios::new(seeded.outline(question), question),
            seeded: Arc::new(seeded),
            settling_steps,
            is_remedy: false,
            played: Played::new(),
            budget,
            tallies: BTreeMap::new(),
            witnesses: BTreeMap::new(),
            open: Vec::new(),
            samples: 0,
            searched_all: false,
            obstacle: None,
            open_upgrade: None,
            upgrade_by_name: Vec::new(),
            upgrade_samples: 0,
        }
    }

    pub fn question(&self) -> &'a Question {
        self.scenarios.question
    }

    pub fn is_full(&self) -> bool {
        let is_whole = self.question().effort == Effort::Whole;
        self.witnesses.len() >= if is_whole { MOST_COUNTEREXAMPLES } else { 1 }
    }

    /// A stage gets one in this many of the steps that are left: once the verdict is known, more
    /// counterexamples are not worth the whole budget, and on a large cluster it would not be enough.
    pub fn shares(&self) -> u64 {
        match (self.witnesses.is_empty(), self.is_large()) {
            (true, false) => 1,
            (true, true) if self.is_remedy => 8,
            (true, true) => 4,
            (false, false) => 16,
            (false, true) => 64,
        }
    }

    /// Whether a few samples are all that other ties get: the cluster is large, and the verdict
    /// does not depend on them.
    pub fn only_samples(&self) -> bool {
        (self.is_remedy || !self.witnesses.is_empty()) && self.is_large()
    }

    /// Whether a search over all ties is unlikely to finish.
    pub fn is_large(&self) -> bool {
        self.question().ties == Ties::All
            && !self.question().upgrade
            && self.scenarios.outline.has_sizes
            && self.settling_steps > LARGE
    }

    pub fn can_settle_again(&self) -> bool {
        !self.is_full() && self.budget.left() > self.settling_steps
    }

    pub fn tally(&mut self, kind: ScenarioKind) -> &mut Tally {
        self.tallies.entry(kind).or_default()
    }

    /// Whether it contains a smaller failure that is a counterexample already.
    pub fn is_implied(&self, id: &ScenarioId) -> bool {
        id.kind.failures() > 1 && self.witnesses.keys().any(|smaller| id.contains(smaller))
    }

    /// Counts these open scenarios as holding. They must be sorted.
    pub fn close(&mut self, holding: &[ScenarioId]) {
        self.open.retain(|id| holding.binary_search(id).is_err());
        holding.iter().for_each(|id| self.tally(id.kind).hold += 1);
    }

    /// Other ties may have shown that part of a failure is enough.
    pub fn keep_smallest(&mut self) {
        let known = self.witnesses.keys().chain(&self.open);
        let implied: Vec<_> = known.filter(|id| self.is_implied(id)).cloned().collect();
        self.open.retain(|id| !self.witnesses.keys().any(|smaller| id.contains(smaller)));
        for id in implied {
            self.witnesses.remove(&id);
            self.tally(id.kind).implied += 1;
        }
    }
}
