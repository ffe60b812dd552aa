//! Finds, once and before any check, the one reason why each set of pods cannot be scheduled.

pub mod cliques;
mod conflicts;
mod domains;
mod problem;
mod search;
mod single_pod;

use itertools::Itertools;
use rustc_hash::FxHashSet;

pub use problem::*;

use super::Analysis;
use super::admission::When;
use super::feasibility;
use super::pod_sets::SetId;
use crate::finding::Doubt;

#[derive(Default)]
pub struct Fit {
    pub conflicts: Vec<Conflict>,
    pub unschedulable: Vec<(SetId, Unschedulable)>,
    pub too_few_domains: Vec<TooFewDomains>,
    pub unsatisfiable: Vec<Unsatisfiable>,
    /// Sets that are pending, though no problem is certain.
    pub doubts: Vec<(Doubt, SetId)>,
    /// Whether the nodes are too small for the pods even before anything happens.
    pub out_of_capacity: bool,
    covered: FxHashSet<SetId>,
    covered_at_max: FxHashSet<SetId>,
}

impl Fit {
    /// From the most specific reason to the least. Each step passes over the sets that have one.
    pub(super) fn find(analysis: &Analysis) -> Self {
        let mut fit = Self::default();
        // The reader has a note on these already.
        let elsewhere = analysis.sets.iter().filter(|(_, set)| {
            feasibility::doubt(&analysis.settled, set.class) == Some(Doubt::NotDefaultScheduler)
        });
        fit.covered.extend(elsewhere.map(|(id, _)| id));
        let refused = analysis.refused.iter().filter(|it| it.when == When::Always);
        fit.covered.extend(refused.map(|it| it.set));
        conflicts::find(analysis, &mut fit);
        single_pod::find(analysis, &mut fit);
        if analysis.has_nodes() {
            domains::find(analysis, &mut fit);
            search::find(analysis, &mut fit);
        }
        fit
    }

    /// The sets with pods left pending for no reason found so far.
    fn open(&self, analysis: &Analysis) -> Vec<SetId> {
        analysis.pending.keys().copied().filter(|&set| !self.covers(set)).sorted().collect()
    }

    /// Whether one of the lists above accounts for the set.
    pub fn covers(&self, set: SetId) -> bool {
        self.covered.contains(&set)
    }

    /// The same, at its autoscaler's maximum.
    pub fn covers_at_max(&self, set: SetId) -> bool {
        self.covered_at_max.contains(&set)
    }
}
