//! What `verify` needs of Proxmox. The manager leaves nothing to chance, so playing a scenario
//! once decides it.

mod cause;
mod failure;
mod play;
mod proof;
mod remedy;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

pub use self::failure::Failure;
use super::assumptions;
use super::cluster::Cluster;
use super::declared::Declared;
use super::ids::NodeId;
use super::manager::Manager;
use super::simulation::ProxmoxSimulation;
use crate::finding::{Notes, VerifyNote};
use crate::platform::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, Scenario, Simulation};
use crate::verify::{
    self, Counterexample, Judge, Loss, NodeOutline, Outline, PlatformResult, Proof, Proposal,
    Question, Require, ScenarioResult, ServiceResult, Watcher, World,
};

/// About how often the manager looks at each resource in one scenario.
const STEPS_PER_RESOURCE: u64 = 4;

pub fn run(
    cluster: &Arc<Cluster>,
    changes: &BTreeMap<String, Declared>,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<PlatformResult, LookupError> {
    let claim = verify::verify(&ProxmoxWorld::new(cluster, changes), question, watcher, notes)?;
    assumptions::of_simulation(cluster, notes);
    if question.failures > 0 {
        match question.require {
            Require::Recovery | Require::Available => assumptions::of_quorum(cluster, notes),
            Require::Uptime => notes.add(VerifyNote::UptimeIgnoresQuorum),
        }
    }
    Ok(claim)
}

#[derive(Clone)]
struct ProxmoxWorld<'a> {
    simulation: ProxmoxSimulation<'a>,
    changes: &'a BTreeMap<String, Declared>,
}

impl<'a> ProxmoxWorld<'a> {
    fn new(cluster: &Arc<Cluster>, changes: &'a BTreeMap<String, Declared>) -> Self {
        Self { simulation: ProxmoxSimulation::new(cluster, changes), changes }
    }

    fn manager(&self) -> &Manager {
        self.simulation.manager()
    }

    fn cluster(&self) -> &Cluster {
        self.manager().cluster()
    }

    fn steps(&self) -> u64 {
        (self.cluster().nodes.len() + self.cluster().resources.len()) as u64 * STEPS_PER_RESOURCE
    }

    /// The results for the resources, and then those for the sets that are kept apart.
    fn named(&self, played: &play::Played) -> Vec<ServiceResult> {
        let (cluster, rules) = (self.cluster(), &self.cluster().rules.enabled);
        let resources =
            played.resources.iter().map(|it| it.with_id(cluster.resource_name(it.id).into()));
        resources
            .chain(played.sets.iter().map(|it| it.with_id(rules.name(it.id.0).into())))
            .collect()
    }
}

impl World for ProxmoxWorld<'_> {
    type Change = remedy::Change;

    fn outline(&self, question: &Question) -> Outline {
        let cluster = self.cluster();
        let outline = |node: NodeId| NodeOutline {
            name: cluster.node_name(node).to_owned(),
            domain: question
                .domain
                .as_ref()
                .and_then(|key| cluster.label(node, key))
                .map(Into::into),
            is_up: self.manager().node(node).up,
        };
        Outline {
            platform: PlatformKind::Proxmox,
            nodes: cluster.node_ids().map(outline).collect(),
            has_drains: true,
            rollouts: Vec::new(),
            has_ties: false,
            has_sizes: assumptions::has_sizes(cluster),
        }
    }

    fn settle(&mut self, chooser: &mut dyn Chooser) -> u64 {
        self.simulation.settle(chooser);
        self.steps()
    }

    fn advance(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<u64, LookupError> {
        self.simulation.apply(event, chooser).map(|_| self.steps())
    }

    fn play(
        &mut self,
        scenario: &Scenario,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        let services = self.named(&play::play(&self.simulation, scenario, chooser)?);
        Ok(ScenarioResult { services, not_judged: Vec::new(), steps: self.steps() })
    }

    fn explain(
        &mut self,
        scenario: &Scenario,
        judge: Judge,
        chooser: &mut dyn Chooser,
    ) -> Result<Vec<Loss>, LookupError> {
        let played = play::play(&self.simulation, scenario, chooser)?;
        let is_lost = self.named(&played).iter().map(|it| judge(it).is_some()).collect_vec();
        let (resources, sets) = is_lost.split_at(played.resources.len());
        let lost = played.resources.iter().zip(resources).filter(|it| *it.1).map(|it| it.0);
        let (staying, down): (Vec<_>, Vec<_>) =
            lost.partition(|it| it.blocks && !scenario.events.is_empty());
        let [staying, down] = [staying, down].map(|all| all.iter().map(|it| it.id).collect_vec());
        let sets = played.sets.iter().zip(sets).filter(|it| *it.1).map(|it| it.0.id.clone());
        let mut losses = cause::of_being_down(played.after.manager(), &down);
        losses.extend(cause::of_staying(played.after.manager(), &staying));
        losses.extend(cause::of_going_dark(self.manager(), &sets.collect_vec()));
        Ok(losses)
    }

    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a> {
        Box::new(proof::Margins::new(&self.simulation, question))
    }

    fn proposals(
        &self,
        question: &Question,
        found: &[Counterexample],
    ) -> Vec<Proposal<Self::Change>> {
        remedy::proposals(self.cluster(), question, found)
    }

    fn changed(&self, changes: &[&Self::Change]) -> Option<Self> {
        remedy::apply(self.cluster(), changes)
            .map(|cluster| Self::new(&Arc::new(cluster), self.changes))
    }
}
