//! What `verify` needs of KubeFleet. The hub leaves nothing to chance and never fails over, so a
//! failure is judged by where the settled placements are.

mod play;
mod proof;
mod remedy;
#[cfg(test)]
mod tests;

use proof::HealthyClusters;

use super::hub::{Blocker, Hub};
use super::model::ClusterId;
use super::shortfall;
use super::state::{HubPlacement, Member};
use crate::finding::{FleetNote, Notes};
use crate::platform::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, Scenario, Simulation};
use crate::verify::{
    self, Cause, Counterexample, Judge, Loss, NodeOutline, Outline, PlatformResult, Proof,
    Proposal, Question, Require, ScenarioResult, ServiceResult, Watcher, World,
};

pub fn run(
    mut hub: Hub,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<PlatformResult, LookupError> {
    let by_uptime = Question { require: Require::Uptime, ..question.clone() };
    let result = verify::verify(&hub, &by_uptime, watcher, notes)?;
    hub.settle_input();
    hub.note_assumptions(notes);
    if question.failures > 0 {
        notes.add(FleetNote::JudgedByUptime);
        let alone = hub.placements.iter().filter(|(_, placement)| placement.clusters().len() == 1);
        notes.about(FleetNote::OnOneCluster, alone.map(|(name, _)| name));
    }
    Ok(result)
}

fn loss(
    hub: &Hub,
    placement: &HubPlacement,
    scenario: &Scenario,
    blocker: Option<Blocker>,
) -> Loss {
    let name = &placement.spec.meta.name;
    let mut places = vec![(placement.spec.policy.kind.span, "its policy".to_owned())];
    let clusters = hub.cluster_list(ClusterId::all_in(&placement.rolled_out));
    let (effect, summary) =
        match (blocker, &scenario.events[..], shortfall::summary(hub, placement)) {
            (Some(blocker), ..) => {
                let budget = hub.disruption_budgets.get(name).filter(|_| blocker.is_budget());
                if let Some(budget) = budget {
                    let span = budget.limit.map_or(budget.meta.span, |limit| limit.span);
                    places = vec![(span, "its disruption budget".to_owned())];
                }
                ("blocks the drain", blocker.to_string())
            }
            (None, [], Some(summary)) => ("is not satisfied", summary),
            (None, [Event::Drain(_)], _) => (
                "has no cluster left",
                "it is evicted from its last healthy cluster before another has it".to_owned(),
            ),
            _ => (
                "has no cluster left",
                format!("it is only on {clusters}, and KubeFleet does not fail over"),
            ),
        };
    let cause = Cause::Worded { summary, places };
    Loss { id: name.to_string(), effect: effect.to_owned(), detail: None, cause, placement: None }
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
            has_drains: true,
            rollouts: Vec::new(),
            has_ties: false,
            has_autoscaler: false,
            has_sizes: true,
        }
    }

    fn services(&self) -> Vec<ServiceResult> {
        play::services(self)
    }

    fn settle(&mut self, _: &mut dyn Chooser) -> u64 {
        self.settle_input();
        (self.members.iter().count() * self.placements.len()) as u64
    }

    fn advance(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<u64, LookupError> {
        self.apply(event, chooser)
            .map(|_| (self.members.iter().count() * self.placements.len()) as u64)
    }

    fn play(
        &mut self,
        scenario: &Scenario,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        let played = play::play(self, scenario, chooser)?;
        let services = played.results.iter().map(|(name, result)| result.with_id(name.to_string()));
        Ok(ScenarioResult {
            services: services.collect(),
            not_judged: Vec::new(),
            steps: played.steps,
        })
    }

    fn explain(
        &mut self,
        scenario: &Scenario,
        judge: Judge,
        chooser: &mut dyn Chooser,
    ) -> Result<Vec<Loss>, LookupError> {
        let played = play::play(self, scenario, chooser)?;
        let lost = played
            .results
            .iter()
            .filter(|(name, it)| judge(&it.with_id(name.to_string())).is_some());
        let blocker = |name| played.blockers.get(name).copied();
        Ok(lost
            .map(|(name, _)| loss(self, &self.placements[name], scenario, blocker(name)))
            .collect())
    }

    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a> {
        Box::new(HealthyClusters::new(self, question))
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
