//! What `verify` needs of Proxmox. The manager leaves nothing to chance, so playing a scenario
//! once decides it.

mod cause;
mod memory;
mod proof;
mod remedy;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use self::proof::Margins;
use super::analysis::{self, Subject, Timeline};
use super::assumptions;
use super::cluster::Cluster;
use super::declared::Declared;
use super::ids::NodeId;
use super::manager::Manager;
use super::separation::{self, Separation};
use super::simulation::ProxmoxSimulation;
use crate::finding::{Notes, ProxmoxNote, ProxmoxReason, VerifyNote};
use crate::platform::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, NodeSelection, Scenario, Seeded, Simulation};
use crate::verify::impact::{self, Cell, Grid};
use crate::verify::{
    self, Assumption, Counterexample, Dependency, Judge, Loss, NodeOutline, Outline,
    PlatformResult, Proof, Proposal, Question, Require, ScenarioResult, ServiceResult, Watcher,
    World,
};

/// About how often the manager looks at each resource in one scenario.
const STEPS_PER_RESOURCE: u64 = 4;
/// How many VMIDs the name of a new rule has at most.
const MOST_NAMED: usize = 4;

pub fn run(
    cluster: &Arc<Cluster>,
    changes: &BTreeMap<String, Declared>,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<PlatformResult, LookupError> {
    let mut world = ProxmoxWorld::new(cluster, changes);
    let result = verify::verify(&world, question, watcher, notes)?;
    assumptions::for_manager(cluster, notes);
    if cluster.resource_ids().any(|it| assumptions::lacks_place(cluster, it)) {
        world.settle(&mut Seeded(question.seed));
        let margins = Margins::new(world.manager(), question);
        let is_covered = result.coverage.iter().all(|row| margins.holds_from_any_start(row.kind));
        match is_covered && question.events.is_empty() {
            true => notes.add(ProxmoxNote::EveryStartCovered),
            false => assumptions::about_places(cluster, notes),
        }
    }
    note_limits(cluster, question, notes);
    Ok(result)
}

pub fn impact(
    cluster: &Arc<Cluster>,
    changes: &BTreeMap<String, Declared>,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Grid {
    let mut world = ProxmoxWorld::new(cluster, changes);
    let mut grid = impact::grid(&world, question, watcher, notes);
    if assumptions::has_sizes(cluster) {
        world.settle(&mut Seeded(question.seed));
        grid.memory = memory::after_each_failure(&world.simulation);
    }
    assumptions::for_manager(cluster, notes);
    assumptions::about_places(cluster, notes);
    for row in grid.rows.iter().filter(|row| row.cells.values().contains(&Cell::Unknown)) {
        notes.not_checked(&row.id, None, ProxmoxReason::UnknownPlace);
    }
    note_limits(cluster, question, notes);
    grid
}

/// What the input has nothing on, or the question leaves out.
fn note_limits(cluster: &Cluster, question: &Question, notes: &mut Notes) {
    if !assumptions::has_sizes(cluster) {
        notes.add(ProxmoxNote::NoSizes);
    }
    if !assumptions::has_guest_configs(cluster) {
        notes.add(ProxmoxNote::NoGuestConfigs);
    }
    if counts_votes(question) {
        assumptions::for_quorum(cluster, notes);
    } else if question.failures > 0 {
        notes.add(VerifyNote::UptimeIgnoresQuorum);
    }
}

fn counts_votes(question: &Question) -> bool {
    question.upgrade || question.failures > 0 && question.require != Require::Uptime
}

#[derive(Clone)]
pub struct ProxmoxWorld<'a> {
    pub simulation: ProxmoxSimulation<'a>,
    changes: &'a BTreeMap<String, Declared>,
}

impl<'a> ProxmoxWorld<'a> {
    pub(super) fn new(cluster: &Arc<Cluster>, changes: &'a BTreeMap<String, Declared>) -> Self {
        Self { simulation: ProxmoxSimulation::new(cluster, changes), changes }
    }

    /// The rules that keep these guests apart, and the cluster once it has settled with them.
    pub fn separated(&self, ids: &[String]) -> Option<(Separation, Self)> {
        let cluster = self.manager().cluster();
        let guests: Vec<_> =
            ids.iter().map(|id| cluster.find_resource(id)).collect::<Option<_>>()?;
        let name = guests.iter().take(MOST_NAMED).map(|&guest| cluster.vmid(guest)).join("-");
        let separation = separation::separate(cluster, &name, &guests)?;
        let mut world = Self::new(&separation.cluster, self.changes);
        world.settle(&mut Seeded::default());
        Some((separation, world))
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.cluster().dependencies.iter()
    }

    pub fn has_nodes(&self, nodes: &NodeSelection) -> bool {
        super::lookup::voters(self.cluster(), nodes).is_ok()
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

    /// The manager settles once for most events, and four times for each node of an upgrade.
    fn steps_for(&self, event: &Event) -> u64 {
        self.steps() * if matches!(event, Event::Upgrade { .. }) { 4 } else { 1 }
    }

    fn named(&self, service: &ServiceResult<Subject>) -> ServiceResult {
        service.with_id(service.id.name(self.manager()).to_owned())
    }

    /// The results by name, with the services that depend on them.
    fn played(&self, timeline: &Timeline) -> ScenarioResult {
        let results = timeline.results();
        let not_judged = results.not_judged.iter().map(|it| it.name(self.manager()).to_owned());
        let mut played = ScenarioResult {
            services: results.services.iter().map(|service| self.named(service)).collect(),
            not_judged: not_judged.collect(),
            steps: 0,
        };
        let all = LazyCell::new(|| self.services());
        self.cluster()
            .dependencies
            .propagate(&mut played, |id| all.iter().find(|it| it.id == id).cloned());
        played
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
            has_autoscaler: false,
            has_sizes: assumptions::has_sizes(cluster),
        }
    }

    fn services(&self) -> Vec<ServiceResult> {
        analysis::services(self.manager()).iter().map(|service| self.named(service)).collect()
    }

    fn settle(&mut self, chooser: &mut dyn Chooser) -> u64 {
        self.simulation.settle(chooser);
        self.steps()
    }

    fn advance(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<u64, LookupError> {
        self.simulation.apply(event, chooser).map(|_| self.steps_for(event))
    }

    fn play(
        &mut self,
        scenario: &Scenario,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        let timeline = Timeline::play(&self.simulation, &scenario.events, chooser)?;
        Ok(ScenarioResult {
            steps: scenario
                .events
                .iter()
                .map(|event| self.steps_for(event))
                .sum::<u64>()
                .max(self.steps()),
            ..self.played(&timeline)
        })
    }

    fn explain(
        &mut self,
        scenario: &Scenario,
        judge: Judge,
        chooser: &mut dyn Chooser,
    ) -> Result<Vec<Loss>, LookupError> {
        let timeline = Timeline::play(&self.simulation, &scenario.events, chooser)?;
        let services = timeline.results().services;
        Ok(self.cluster().dependencies.explain(&self.played(&timeline).services, judge, |judge| {
            let faulty = services.iter().filter_map(|it| Some((it, judge(&self.named(it))?)));
            cause::losses(&timeline, &faulty.collect_vec())
        }))
    }

    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a> {
        Box::new(Margins::new(self.manager(), question))
    }

    fn identity(&self) -> Option<u128> {
        Some(self.manager().identity())
    }

    fn assumptions(&self, question: &Question) -> Vec<Assumption> {
        let (cluster, declared) = (self.cluster(), &self.cluster().declared);
        let all = [
            (Assumption::NoDisksOrDevices, !assumptions::has_guest_configs(cluster)),
            (Assumption::DefaultScheduler, !declared.has_datacenter),
            (Assumption::OneVoteEach, declared.voting.is_none() && counts_votes(question)),
            (Assumption::AllUnderHa, assumptions::assumes_management(cluster)),
        ];
        all.into_iter().filter(|(_, is_made)| *is_made).map(|(assumption, _)| assumption).collect()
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
