//! What `verify` needs of KubeFleet. The hub leaves nothing to chance and never fails over, so a
//! failure is judged by where the settled placements are.

mod remedy;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::hub::Hub;
use super::shortfall;
use super::state::{HubPlacement, Member};
use crate::finding::{FleetNote, Notes};
use crate::platform::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, NodeSelection, Scenario, Simulation};
use crate::verify::{
    self, Cause, Counterexample, Judge, Loss, NodeOutline, Outline, PlatformResult, Proof,
    Proposal, Question, Require, ScenarioKind, ScenarioResult, ServiceResult, Watcher, World,
};

pub fn run(
    mut hub: Hub,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<PlatformResult, LookupError> {
    let by_uptime = Question { require: Require::Uptime, ..question.clone() };
    let result = verify::verify(&hub, &by_uptime, watcher, notes)?;
    hub.schedule_all();
    hub.note_assumptions(notes);
    if question.failures > 0 {
        notes.add(FleetNote::JudgedByUptime);
        let alone = hub.placements.iter().filter(|(_, placement)| placement.clusters().len() == 1);
        notes.about(FleetNote::OnOneCluster, alone.map(|(name, _)| name));
    }
    Ok(result)
}

impl Hub<'_> {
    /// The positions, among the members, of the healthy clusters of each placement on several.
    fn healthy_clusters(&self) -> impl Iterator<Item = (&HubPlacement, Vec<usize>)> {
        let members = self.members.iter().collect_vec();
        let several = self.placements.values().filter(|placement| placement.clusters().len() > 1);
        let healthy = several.map(move |placement| {
            let position = |id| members.binary_search_by_key(&id, |member| member.id).ok();
            let held = placement.clusters().into_iter().filter_map(position);
            (placement, held.filter(|&at| members[at].ineligible().is_none()).collect_vec())
        });
        healthy.filter(|(_, healthy)| !healthy.is_empty())
    }

    /// Its healthy clusters against those that it wants.
    fn as_it_stands(&self, placement: &HubPlacement) -> ServiceResult {
        let clusters = placement.clusters();
        let is_healthy =
            |&&id: &&_| self.members.get(id).is_some_and(|it| it.ineligible().is_none());
        let healthy = clusters.iter().filter(is_healthy).count();
        let (id, wanted) =
            (placement.spec.meta.name.to_string(), clusters.len() + placement.missing());
        ServiceResult::untouched(id, healthy as u32, wanted as u32)
    }

    /// The placements that are not satisfied, or have no healthy cluster.
    fn unplaced(&self) -> Vec<ServiceResult> {
        let results = self.placements.values().filter_map(|placement| {
            let result = self.as_it_stands(placement);
            let is_invalid = !placement.is_satisfied() && result.end >= result.wanted;
            (!placement.is_satisfied() || result.end < result.needed())
                .then_some(ServiceResult { blocks: is_invalid, ..result })
        });
        results.collect()
    }

    /// The hub that the scenario ends in, and the placements that it touches.
    fn after(
        &self,
        scenario: &Scenario,
        chooser: &mut dyn Chooser,
    ) -> Result<(Self, Vec<ServiceResult>), LookupError> {
        let mut after = self.clone();
        if scenario.events.is_empty() {
            return Ok((after, self.unplaced()));
        }
        let before = self.placements.iter().map(|(name, it)| (name, self.as_it_stands(it)));
        let mut results = before.collect_vec();
        for event in &scenario.events {
            after.apply(event, chooser)?;
            for (name, result) in &mut results {
                let now = after.placements.get(*name).map(|it| after.as_it_stands(it));
                (result.end, result.wanted) = now.map_or((0, 0), |it| (it.end, it.wanted));
                result.worst = result.worst.min(result.end);
                if let Event::Fail(_) = event {
                    result.at_failure = result.at_failure.min(result.end);
                }
            }
        }
        let results = results.into_iter().map(|(_, result)| result);
        Ok((after, results.filter(|it| it.worst < it.before || it.end < it.wanted).collect()))
    }

    fn steps(&self) -> u64 {
        let held = self.placements.values().map(|placement| 1 + placement.held.len());
        (self.members.iter().count() + held.sum::<usize>()) as u64
    }
}

fn all_among(clusters: &[usize], sorted: &[usize]) -> bool {
    clusters.iter().all(|cluster| sorted.binary_search(cluster).is_ok())
}

impl World for Hub<'_> {
    type Change = remedy::Resize;

    fn outline(&self, question: &Question) -> Outline {
        let outline = |member: &Member| NodeOutline {
            name: member.spec.name().to_string(),
            domain: (question.domain.as_ref())
                .and_then(|key| member.spec.meta.labels.get(key))
                .map(ToString::to_string),
            is_up: member.ineligible().is_none(),
        };
        Outline {
            platform: PlatformKind::KubeFleet,
            nodes: self.members.iter().map(outline).collect(),
            has_drains: false,
            rollouts: Vec::new(),
            has_ties: false,
            has_sizes: true,
        }
    }

    fn settle(&mut self, _: &mut dyn Chooser) -> u64 {
        self.schedule_all();
        (self.members.iter().count() * self.placements.len()) as u64
    }

    fn advance(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<u64, LookupError> {
        self.apply(event, chooser).map(|_| self.steps())
    }

    fn play(
        &mut self,
        scenario: &Scenario,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        let (_, services) = self.after(scenario, chooser)?;
        Ok(ScenarioResult { services, not_judged: Vec::new(), steps: self.steps() })
    }

    fn explain(
        &mut self,
        scenario: &Scenario,
        judge: Judge,
        chooser: &mut dyn Chooser,
    ) -> Result<Vec<Loss>, LookupError> {
        let (after, results) = self.after(scenario, chooser)?;
        let lost = results.into_iter().filter(|it| judge(it).is_some());
        let lost: FxHashSet<_> = lost.map(|it| it.id).collect();
        let loss = |placement: &HubPlacement| {
            let (effect, summary) = match shortfall::summary(&after, placement) {
                Some(summary) if scenario.events.is_empty() => ("is not satisfied", summary),
                _ => (
                    "has no cluster left",
                    format!(
                        "it is only on {}, and KubeFleet does not fail over",
                        after.cluster_list(placement.clusters())
                    ),
                ),
            };
            let places = vec![(placement.spec.policy.kind.span, "its policy".to_owned())];
            Loss {
                id: placement.spec.meta.name.to_string(),
                effect: effect.to_owned(),
                detail: None,
                cause: Cause::Worded { summary, places },
                placement: None,
            }
        };
        let placements =
            after.placements.iter().filter(|(name, _)| lost.contains(&name.to_string()));
        Ok(placements.map(|(_, placement)| loss(placement)).collect())
    }

    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a> {
        let members = self.outline(question).nodes;
        let healthy_clusters =
            self.healthy_clusters().map(|(_, healthy)| healthy).unique().collect_vec();
        let domains = |healthy: &Vec<usize>| match question.domain {
            None => Some(healthy.len()),
            Some(_) => {
                let values: Option<Vec<_>> =
                    healthy.iter().map(|&at| members[at].domain.as_ref()).collect();
                Some(values?.into_iter().unique().count())
            }
        };
        let fatal = healthy_clusters.iter().filter_map(domains).min().unwrap_or(usize::MAX);
        let positions = members.into_iter().enumerate().map(|(at, it)| (it.name, at)).collect();
        Box::new(HealthyClusters { positions, healthy_clusters, fatal })
    }

    fn proposals(&self, _: &Question, found: &[Counterexample]) -> Vec<Proposal<Self::Change>> {
        remedy::proposals(self, found)
    }

    fn changed(&self, changes: &[&Self::Change]) -> Option<Self> {
        let mut hub = self.clone();
        for change in changes {
            hub.placements.get_mut(&change.placement)?.number = change.number;
        }
        Some(hub)
    }
}

struct HealthyClusters {
    /// Of the members, by name.
    positions: FxHashMap<String, usize>,
    healthy_clusters: Vec<Vec<usize>>,
    /// The fewest failures that leave some placement with nothing.
    fatal: usize,
}

impl Proof for HealthyClusters {
    fn covers_all(&self, kind: ScenarioKind) -> bool {
        (1..self.fatal).contains(&kind.failures())
    }

    fn covers(&self, scenario: &Scenario, steps: &mut u64) -> bool {
        *steps += self.healthy_clusters.len() as u64 / 16;
        let [Event::Fail(NodeSelection::Named(names))] = &scenario.events[..] else { return false };
        let failed: Option<Vec<_>> =
            names.iter().map(|it| self.positions.get(it).copied()).collect();
        failed.is_some_and(|mut failed| {
            failed.sort_unstable();
            !self.healthy_clusters.iter().any(|it| all_among(it, &failed))
        })
    }
}
