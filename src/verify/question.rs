//! What `verify` is asked.

use std::collections::BTreeSet;

use super::counterexample::Suspect;
use super::kind::ScenarioKind;
use super::requirement::{Require, Violation};
use super::result::{Role, ScenarioResult, ServiceResult};
use super::retry::{Detail, Retry};
use crate::sim::Event;

/// Enough for some seconds of searching.
pub const DEFAULT_BUDGET: u64 = 20_000_000;
pub const DEFAULT_SAMPLES: u64 = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// Played once the input has settled. The scenarios start from there.
    pub events: Vec<Event>,
    /// The most nodes, or values of `domain`, that fail at once. 0 if failures are not checked.
    pub failures: usize,
    /// The label whose values fail together. `None` for single nodes.
    pub domain: Option<String>,
    pub drains: bool,
    pub rollouts: bool,
    pub upgrade: bool,
    /// How many nodes the upgrade adds at a time. 0 is in place.
    pub surge: u32,
    pub require: Require,
    /// The ids of the services that are not judged.
    pub ignored: BTreeSet<String>,
    pub ties: Ties,
    pub seed: u64,
    /// How many random ways of settling ties are tried.
    pub samples: u64,
    /// In steps, for each platform. A step is about one look at one node or unit.
    pub budget: u64,
    /// How much `impact` works out.
    pub detail: Detail,
    /// If there are any, `impact` plays only their scenarios, and with their ties too.
    pub retries: Vec<Retry>,
    pub effort: Effort,
    /// Unless the effort is whole, these are played first.
    pub suspects: Vec<Suspect>,
}

/// How much of an answer is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// The counterexamples, and remedies for them.
    #[default]
    Whole,
    /// The same verdict, but it stops at the first counterexample.
    FirstLoss,
    /// Only whether the first settling or a suspect loses something with the seeded ties.
    Suspects,
}

/// What `verify` asks without any flag.
impl Default for Question {
    fn default() -> Self {
        Self {
            events: Vec::new(),
            failures: 1,
            domain: None,
            drains: true,
            rollouts: true,
            upgrade: false,
            surge: 0,
            require: Require::default(),
            ignored: BTreeSet::new(),
            ties: Ties::default(),
            seed: 0,
            samples: DEFAULT_SAMPLES,
            budget: DEFAULT_BUDGET,
            detail: Detail::Fixes,
            retries: Vec::new(),
            effort: Effort::default(),
            suspects: Vec::new(),
        }
    }
}

impl Question {
    pub fn violation(&self, kind: ScenarioKind, service: &ServiceResult) -> Option<Violation> {
        self.require.violation(kind, service).filter(|_| !self.ignored.contains(&service.id))
    }

    /// The ids of what breaks the requirement.
    pub fn lost(&self, kind: ScenarioKind, result: ScenarioResult) -> Vec<String> {
        let judged = result.set_aside(&self.ignored).services.into_iter();
        let lost = judged.filter(|service| self.require.violation(kind, service).is_some());
        let ids = lost.flat_map(|service| match service.role {
            Role::KeptApart(members) => members,
            _ => vec![service.id],
        });
        ids.filter(|id| !self.ignored.contains(id)).collect()
    }
}

/// Which ways of settling ties the verdict covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ties {
    #[default]
    All,
    /// The seeded way, and as many random ones as there are samples.
    Sampled,
    Seeded,
}

impl Ties {
    pub fn name(self) -> &'static str {
        match self {
            Ties::All => "all",
            Ties::Sampled => "sampled",
            Ties::Seeded => "seeded",
        }
    }
}
