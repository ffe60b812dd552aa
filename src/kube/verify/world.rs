//! A Kubernetes cluster as something to play scenarios on.

use std::sync::Arc;

use super::cause::{self, Violator};
use super::proof::Counting;
use super::{parts, remedy};
use crate::edit::Fix;
use crate::kube::analysis::{self, Changes, Service};
use crate::kube::controllers::{self, events};
use crate::kube::model::Allocatable;
use crate::kube::scheduler::{SAMPLING_FROM, symmetry};
use crate::kube::state::{Cluster, MOST_SLOTS, Scheduling};
use crate::platform::PlatformKind;
use crate::sim::{Chooser, Event, LookupError, Scenario, Seeded};
use crate::source::Sources;
use crate::verify::{
    Counterexample, Fidelity, Judge, Loss, NodeOutline, Outline, Proof, Proposal, Question,
    ScenarioResult, Search, ServiceResult, World, starting_state,
};

/// About what playing an event costs, and what one change to a pod does on a small cluster.
const STEPS_PER_EVENT: u64 = 20;
const STEPS_PER_CHANGE: u64 = 8;

#[derive(Clone)]
pub struct KubeWorld<'a> {
    pub cluster: Cluster,
    pub sources: &'a Sources,
    pub changes: &'a Changes,
}

impl KubeWorld<'_> {
    fn search<'s>(
        &'s self,
        parts: impl Iterator<Item = Cluster> + 's,
        fidelity: Fidelity,
        (likeness, outlined): (&Arc<[usize]>, &Arc<[usize]>),
    ) -> Search<'s, Self> {
        let shared = likeness.clone();
        let parts = parts.map(move |mut cluster| {
            if fidelity == Fidelity::Wider {
                cluster.scheduler_mode.scheduling = Scheduling::AnyFit;
            }
            cluster.scheduler_mode.likeness = shared.clone();
            Self { cluster, ..*self }
        });
        Search { parts: Box::new(parts), fidelity, likeness: outlined.clone() }
    }

    /// The likeness of the nodes in the outline, which has those that are added as the input settles.
    fn outlined_likeness(&self, question: &Question, by_slot: &Arc<[usize]>) -> Arc<[usize]> {
        if self.cluster.pools().is_empty() {
            return by_slot.clone();
        }
        let (Self { mut cluster, .. }, _) =
            starting_state(self, question, &mut Seeded(question.seed));
        cluster.scheduler_mode.likeness = by_slot.clone();
        cluster.node_ids().map(|node| cluster.likeness(node)).collect()
    }
}

/// A stuck release goes by the name of its Canary.
fn named(after: &Cluster, scenario: &Scenario, result: &ServiceResult<Service>) -> ServiceResult {
    let pair = match (result.id, scenario.events.last()) {
        (Service::Workload(id), Some(Event::Rollout(_))) if result.blocks => after.pair(id),
        _ => None,
    };
    let canary = pair.map(|pair| pair.release.canary.meta.name.to_string());
    result.with_id(canary.unwrap_or_else(|| result.id.name(after)))
}

/// The results by name, with the services that depend on them.
fn played(
    after: &Cluster,
    scenario: &Scenario,
    results: &[ServiceResult<Service>],
) -> ScenarioResult {
    let services = results.iter().map(|it| named(after, scenario, it)).collect();
    let mut played = ScenarioResult { services, not_judged: Vec::new(), steps: steps(after) };
    after.objects().dependencies.propagate(&mut played, |id| analysis::untouched(after, id));
    played
}

/// Its nodes, and the pods that it has or wants.
fn size(cluster: &Cluster) -> u64 {
    let wanted: u64 =
        cluster.workload_ids().map(|id| u64::from(cluster.workload(id).replicas)).sum();
    cluster.node_slots() as u64 + wanted.max(cluster.pod_ids().count() as u64)
}

/// Of the latest event.
fn steps(cluster: &Cluster) -> u64 {
    let nodes = cluster.node_slots() as u64;
    // A search takes a fingerprint at each tie.
    let looking = if cluster.scheduler_mode.likeness.is_empty() { 0 } else { size(cluster) / 8 };
    let changes = cluster.journal().len() as u64 + 2 * cluster.pending_pods().len() as u64;
    STEPS_PER_EVENT + changes * (STEPS_PER_CHANGE + nodes / 256 + looking)
}

impl World for KubeWorld<'_> {
    type Change = remedy::Change;

    fn outline(&self, question: &Question) -> Outline {
        let nodes = || self.cluster.node_ids().map(|id| self.cluster.node(id));
        let outlines = nodes().map(|node| {
            let domain = question.domain.as_ref().and_then(|key| node.spec.labels.get(key));
            NodeOutline {
                name: node.name().to_string(),
                domain: domain.map(ToString::to_string),
                is_up: !node.conditions.failed,
            }
        });
        let rollouts = controllers::rollout_subjects(&self.cluster);
        let unlimited = Allocatable::unlimited();
        Outline {
            platform: PlatformKind::Kubernetes,
            nodes: outlines.collect(),
            has_drains: true,
            rollouts: rollouts.iter().map(|(name, _)| name.to_string()).collect(),
            has_ties: true,
            has_autoscaler: self.cluster.objects().has_autoscaler(),
            has_sizes: nodes().any(|node| node.spec.allocatable != unlimited),
        }
    }

    fn services(&self) -> Vec<ServiceResult> {
        let services = analysis::services(&self.cluster);
        services.map(|it| it.with_id(it.id.name(&self.cluster))).collect()
    }

    fn settle(&mut self, chooser: &mut dyn Chooser) -> u64 {
        events::start(&mut self.cluster, chooser);
        // The second part is for the copy that was made to be settled.
        let steps = steps(&self.cluster) + 4 * size(&self.cluster);
        self.cluster.forget_journal();
        steps
    }

    fn advance(&mut self, event: &Event, chooser: &mut dyn Chooser) -> Result<u64, LookupError> {
        analysis::apply(&mut self.cluster, self.changes, event, chooser)?;
        let steps = steps(&self.cluster);
        self.cluster.forget_journal();
        Ok(steps)
    }

    fn play(
        &mut self,
        scenario: &Scenario,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        analysis::play_with(&mut self.cluster, self.changes, scenario, chooser, |after, results| {
            played(after, scenario, results)
        })
    }

    fn explain(
        &mut self,
        scenario: &Scenario,
        judge: Judge,
        chooser: &mut dyn Chooser,
    ) -> Result<Vec<Loss>, LookupError> {
        let losses = |after: &Cluster, results: &[ServiceResult<Service>]| {
            let services = played(after, scenario, results).services;
            after.objects().dependencies.explain(&services, judge, |judge| {
                let violators = results.iter().filter_map(|result| {
                    let named = named(after, scenario, result);
                    Some(Violator { violation: judge(&named)?, id: named.id, result })
                });
                cause::losses(after, scenario, violators.collect())
            })
        };
        let Some((last @ Event::Upgrade { nodes, surge }, earlier)) = scenario.events.split_last()
        else {
            return analysis::play_with(&mut self.cluster, self.changes, scenario, chooser, losses);
        };
        // Each step of an upgrade is judged by itself, and one in place while its node is out.
        let mut world = self.clone();
        earlier.iter().try_for_each(|event| world.advance(event, chooser).map(drop))?;
        let in_place = [Event::Drain(nodes.clone()), Event::Undrain(nodes.clone())];
        for event in if *surge == 0 { &in_place[..] } else { std::slice::from_ref(last) } {
            let applied = analysis::apply(&mut world.cluster, self.changes, event, chooser)?;
            let found = losses(&world.cluster, &analysis::results(&world.cluster, &applied));
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }

    fn step(
        &mut self,
        event: &Event,
        chooser: &mut dyn Chooser,
    ) -> Result<ScenarioResult, LookupError> {
        let cluster = &mut self.cluster;
        if !cluster.scheduler_mode.likeness.is_empty() {
            cluster.scheduler_mode.ignores_age = !parts::age_may_matter(cluster);
        }
        let applied = analysis::apply(cluster, self.changes, event, chooser)?;
        let result = played(cluster, &Scenario::default(), &analysis::results(cluster, &applied));
        cluster.forget_journal();
        Ok(result)
    }

    fn prepare_upgrade(&mut self, surge: u32) {
        // Those that an autoscaler adds from now on need no upgrade.
        for node in self.cluster.added_nodes().collect::<Vec<_>>() {
            self.cluster.tell_apart(node, self.cluster.likeness(node));
        }
        if surge > 0 {
            self.cluster.reserve_copies();
        }
    }

    fn copying_steps(&self) -> u64 {
        4 * size(&self.cluster)
    }

    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a> {
        Box::new(Counting::new(&self.cluster, question))
    }

    fn fingerprint(&self) -> Option<u128> {
        Some(symmetry::fingerprint(&self.cluster))
    }

    fn searches(&self, question: &Question) -> Vec<Search<'_, Self>> {
        let cluster = &self.cluster;
        // An event singles out the nodes and workloads that it names.
        let has_events = !question.events.is_empty();
        let likeness = match has_events {
            true if !cluster.pools().is_empty() => (0..MOST_SLOTS).collect(),
            true => (0..cluster.node_slots()).collect(),
            false => parts::likeness(cluster, question.domain.as_deref()),
        };
        let likeness = match question.upgrade && question.surge > 0 {
            true => parts::by_labels(cluster, &likeness),
            false => likeness,
        };
        let outlined = self.outlined_likeness(question, &likeness);
        let groups = if has_events { Vec::new() } else { parts::unrelated_groups(cluster) };
        let fidelities: &[_] = match cluster.node_slots() {
            ..SAMPLING_FROM => &[Fidelity::Exact],
            _ => &[Fidelity::Wider, Fidelity::Narrower],
        };
        let search = |&fidelity| {
            self.search(parts::split(cluster, groups.clone()), fidelity, (&likeness, &outlined))
        };
        fidelities.iter().map(search).collect()
    }

    fn least_search_steps(&self) -> u64 {
        let cluster = &self.cluster;
        let missing =
            |id| controllers::desired(cluster, id).saturating_sub(cluster.headcount(id).running);
        cluster.workload_ids().map(|id| u64::from(missing(id))).sum::<u64>() * size(cluster) / 4
    }

    fn proposals(
        &self,
        question: &Question,
        found: &[Counterexample],
    ) -> Vec<Proposal<Self::Change>> {
        remedy::proposals(&self.cluster, question, found)
    }

    fn fix(change: &Self::Change) -> Option<&Fix> {
        match change {
            remedy::Change::Edit(fix) => Some(fix),
            remedy::Change::AddNode(_) | remedy::Change::Pool(_) => None,
        }
    }

    fn changed(&self, changes: &[&Self::Change]) -> Option<Self> {
        let cluster = remedy::apply(self.sources, self.cluster.objects(), changes)?;
        Some(Self { cluster, ..*self })
    }
}
