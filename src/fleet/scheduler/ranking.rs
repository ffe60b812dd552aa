//! The order in which PickN takes clusters, and the affinity score within it.

use super::Cycle;
use super::property;
use crate::fleet::model::{Cluster, ClusterId, Preference, Score, Sorter};
use crate::fleet::state::{CycleError, HubPlacement, Member};

/// The greatest wins. The last field makes that the name that sorts last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub score: Score,
    /// Held under the previous policy.
    pub held_before: bool,
    pub cluster: ClusterId,
}

impl Rank {
    pub fn with_spread(self, spread: i32) -> Self {
        Self { score: Score { spread, ..self.score }, ..self }
    }
}

/// A policy's preferred terms, each with the range of its sorter's property over all clusters.
pub struct Preferences<'a> {
    placement: &'a HubPlacement,
    terms: Vec<(&'a Preference, Range)>,
}

#[derive(Clone, Copy)]
struct Range {
    min: f64,
    max: f64,
}

impl<'a> Preferences<'a> {
    pub fn new(cycle: &Cycle<'a>) -> Result<Self, CycleError> {
        let mut terms = Vec::new();
        for preference in &cycle.placement.spec.policy.preferred {
            let mut range = Range { min: f64::INFINITY, max: f64::NEG_INFINITY };
            if let Some(sorter) = &preference.sorter {
                for member in cycle.members.iter() {
                    if let Some(value) = sorted_value(sorter, &member.spec)? {
                        range = Range { min: range.min.min(value), max: range.max.max(value) };
                    }
                }
            }
            terms.push((preference, range));
        }
        Ok(Self { placement: cycle.placement, terms })
    }

    /// The cluster's rank before spread has its say.
    pub fn rank(&self, member: &Member) -> Rank {
        let affinity =
            self.points(&member.spec).map(|(_, points)| points).fold(0, i32::saturating_add);
        let held_before = self.placement.obsolete.binary_search(&member.id).is_ok();
        Rank { score: Score { spread: 0, affinity }, held_before, cluster: member.id }
    }

    /// Each preferred term whose labels the cluster has, and the points that it gives.
    pub fn points(&self, cluster: &Cluster) -> impl Iterator<Item = (&'a Preference, i32)> {
        let matching =
            self.terms.iter().filter(|(term, _)| term.labels.matches(&cluster.meta.labels));
        matching.map(|&(term, range)| {
            let share = term.sorter.as_ref().map_or(1.0, |sorter| range.share(sorter, cluster));
            (term, (share * f64::from(*term.weight)).round() as i32)
        })
    }
}

impl Range {
    fn share(self, sorter: &Sorter, cluster: &Cluster) -> f64 {
        match sorted_value(sorter, cluster) {
            Ok(Some(value)) if self.min < self.max => {
                let along = (value - self.min) / (self.max - self.min);
                if sorter.descending { along } else { 1.0 - along }
            }
            _ => 0.0,
        }
    }
}

fn sorted_value(sorter: &Sorter, cluster: &Cluster) -> Result<Option<f64>, CycleError> {
    let value = property::look_up(cluster, &sorter.property, sorter.property.span)?;
    Ok(value.map(|value| value.as_f64()))
}
