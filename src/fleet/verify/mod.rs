//! What `verify` needs of KubeFleet. The hub leaves nothing to chance and never fails over, so a
//! failure is judged by where the settled placements are.

mod remedy;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::hub::Hub;
use super::shortfall;
use super::state::{HubPlacement, Member};
use crate::finding::{FleetNote, Notes};
use crate::platform::PlatformKind;
use crate::sim::{Chooser, LookupError};
use crate::verify::{
    self, Cause, Claim, Counterexample, Loss, Outline, Played, Proof, Proposal, Question, Require,
    ScenarioKind, Site, Trial, Watcher, World,
};

pub fn run(
    mut hub: Hub,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<Claim, LookupError> {
    let claim = verify::verify(&hub, question, watcher, notes)?;
    hub.schedule_all();
    hub.note_assumptions(notes);
    if question.failures > 0 {
        notes.add(FleetNote::JudgedByUptime);
        let alone = hub.placements.iter().filter(|(_, placement)| placement.clusters().len() == 1);
        notes.about(FleetNote::OnOneCluster, alone.map(|(name, _)| name));
    }
    Ok(claim)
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

    fn lost(&self, trial: &Trial) -> Vec<&HubPlacement> {
        let Trial::Fail(failed) = trial else {
            return self
                .placements
                .values()
                .filter(|placement| !placement.is_satisfied())
                .collect();
        };
        let dark = self.healthy_clusters().filter(|(_, healthy)| all_among(healthy, failed));
        dark.map(|(placement, _)| placement).collect()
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
        let site = |member: &Member| Site {
            name: member.spec.name().to_string(),
            domain: (question.domain.as_ref())
                .and_then(|key| member.spec.meta.labels.get(key))
                .map(ToString::to_string),
            is_up: member.ineligible().is_none(),
        };
        Outline {
            platform: PlatformKind::KubeFleet,
            noun: "member cluster",
            nodes: self.members.iter().map(site).collect(),
            has_drains: false,
            rollouts: Vec::new(),
            has_ties: false,
            requirement: "every placement on several clusters keeps one",
        }
    }

    fn settle(&mut self, _: &mut dyn Chooser) -> u64 {
        self.schedule_all();
        (self.members.iter().count() * self.placements.len()) as u64
    }

    fn play(&mut self, trial: &Trial, _: Require, _: &mut dyn Chooser) -> Played {
        let lost =
            self.lost(trial).into_iter().map(|placement| placement.spec.meta.name.to_string());
        Played { lost: lost.collect(), steps: self.steps() }
    }

    fn explain(&mut self, trial: &Trial, _: Require, _: &mut dyn Chooser) -> Vec<Loss> {
        let loss = |placement: &HubPlacement| {
            let (effect, summary) = match shortfall::summary(self, placement) {
                Some(summary) if *trial == Trial::Settle => ("is not satisfied", summary),
                _ => (
                    "has no cluster left",
                    format!(
                        "it is only on {}, and KubeFleet does not fail over",
                        self.cluster_list(placement.clusters())
                    ),
                ),
            };
            let places = vec![(placement.spec.policy.kind.span, "its policy".to_owned())];
            Loss {
                id: placement.spec.meta.name.to_string(),
                effect: effect.to_owned(),
                detail: None,
                cause: Cause { summary, places },
                placement: None,
            }
        };
        self.lost(trial).into_iter().map(loss).collect()
    }

    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a> {
        let sites = self.outline(question).nodes;
        let healthy_clusters =
            self.healthy_clusters().map(|(_, healthy)| healthy).unique().collect_vec();
        let domains = |healthy: &Vec<usize>| match question.domain {
            None => Some(healthy.len()),
            Some(_) => {
                let values: Option<Vec<_>> =
                    healthy.iter().map(|&at| sites[at].domain.as_ref()).collect();
                Some(values?.into_iter().unique().count())
            }
        };
        let fatal = healthy_clusters.iter().filter_map(domains).min().unwrap_or(usize::MAX);
        Box::new(HealthyClusters { healthy_clusters, fatal })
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
    healthy_clusters: Vec<Vec<usize>>,
    /// The fewest failures that leave some placement with nothing.
    fatal: usize,
}

impl Proof for HealthyClusters {
    fn covers_all(&self, kind: ScenarioKind) -> bool {
        (1..self.fatal).contains(&kind.failures())
    }

    fn covers(&self, trial: &Trial, steps: &mut u64) -> bool {
        *steps += self.healthy_clusters.len() as u64 / 16;
        matches!(trial, Trial::Fail(failed) if !self.healthy_clusters.iter().any(|it| all_among(it, failed)))
    }
}
