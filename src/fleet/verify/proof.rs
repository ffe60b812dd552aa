//! Proves by counting: a placement survives while one of its healthy clusters does.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::play::{Counter, leaves_plainly};
use crate::fleet::hub::Hub;
use crate::fleet::model::ClusterId;
use crate::meta::Text;
use crate::sim::{Event, Scenario};
use crate::verify::{Proof, Question, ScenarioKind};

pub struct HealthyClusters<'h> {
    hub: &'h Hub<'h>,
    /// Those of each placement that wants several, with the number of failures that takes them
    /// all. `None` if some cluster lacks the domain label, and so never fails.
    sets: Vec<(FixedBitSet, Option<usize>)>,
}

impl<'h> HealthyClusters<'h> {
    pub fn new(hub: &'h Hub<'h>, question: &Question) -> Self {
        let counter = Counter::new(hub);
        let failures = |set: &FixedBitSet| {
            let Some(key) = &question.domain else { return Some(set.count_ones(..)) };
            let label = |id| hub.members.get(id)?.spec.meta.labels.get(key);
            let values: Option<Vec<&Text>> = ClusterId::all_in(set).map(label).collect();
            Some(values?.into_iter().unique().count())
        };
        let several =
            hub.placements.values().filter(|placement| counter.result(placement).wanted > 1);
        let sets =
            several.map(|placement| counter.running(placement)).filter(|set| !set.is_clear());
        Self { hub, sets: sets.unique().map(|set| (set.clone(), failures(&set))).collect() }
    }

    fn covers_drain(&self, cluster: ClusterId) -> bool {
        let counter = Counter::new(self.hub);
        let mut there =
            self.hub.placements.values().filter(|it| it.is_on(cluster) || it.holds(cluster));
        there.all(|placement| {
            leaves_plainly(self.hub, placement, cluster)
                && counter.result(placement).before > 1
                && placement.deleting.is_empty()
                && placement.is_satisfied()
                && placement.rolled_out.count() == placement.held.len()
        })
    }
}

impl Proof for HealthyClusters<'_> {
    fn covers_all(&self, kind: ScenarioKind) -> bool {
        let is_survived = |fatal: usize| kind.failures() < fatal;
        kind.failures() > 0 && self.sets.iter().all(|(_, fatal)| fatal.is_none_or(is_survived))
    }

    fn covers(&self, scenario: &Scenario, steps: &mut u64) -> bool {
        match &scenario.events[..] {
            [Event::Fail(clusters)] if let Ok(failed) = self.hub.select(clusters) => {
                *steps += self.sets.len() as u64 / 16;
                let failed = failed.iter().map(|id| id.index()).collect();
                !self.sets.iter().any(|(set, _)| set.is_subset(&failed))
            }
            [Event::Drain(clusters)]
                if let Ok(&[cluster]) = self.hub.select(clusters).as_deref() =>
            {
                *steps += self.hub.placements.len() as u64;
                self.covers_drain(cluster)
            }
            _ => false,
        }
    }

    fn suspects(&self, kind: ScenarioKind) -> Vec<Vec<String>> {
        let fatal = self.sets.iter().filter(|(_, fatal)| *fatal == Some(kind.failures()));
        let name = |id| self.hub.fleet().cluster_name(id).to_owned();
        fatal.map(|(set, _)| ClusterId::all_in(set).map(name).collect()).collect()
    }
}
