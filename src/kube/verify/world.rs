//! A Kubernetes cluster as something to play scenarios on.

use std::sync::Arc;

use itertools::Itertools;

use super::proof::Counting;
use super::{Lost, Upset, cause, parts, remedy};
use crate::kube::controllers::{self, events};
use crate::kube::scheduler::SAMPLING_FROM;
use crate::kube::scheduler::symmetry;
use crate::kube::state::Scheduling;
use crate::kube::state::{Cluster, NodeId, WorkloadId};
use crate::kube::verify::trial::only_on;
use crate::kube::verify::trial::unplaced;
use crate::platform::PlatformKind;
use crate::sim::Chooser;
use crate::verify::{
    Counterexample, Fidelity, Loss, Outline, Played, Proof, Proposal, Question, Require, Search,
    Site, Trial, World,
};

/// About what playing an event costs, and what one change to a pod does on a small cluster.
const STEPS_PER_EVENT: u64 = 20;
const STEPS_PER_CHANGE: u64 = 8;

#[derive(Clone)]
pub struct KubeWorld {
    pub cluster: Cluster,
    /// What can be rolled out, if the question asks, and under which names.
    rollouts: Arc<[WorkloadId]>,
    rollout_names: Arc<[String]>,
    has_rollouts: bool,
}

impl KubeWorld {
    pub fn new(cluster: Cluster, question: &Question) -> Self {
        Self::with_rollouts(cluster, question.rollouts)
    }

    fn with_rollouts(cluster: Cluster, has_rollouts: bool) -> Self {
        let subjects =
            if has_rollouts { controllers::rollout_subjects(&cluster) } else { Vec::new() };
        Self {
            rollouts: subjects.iter().map(|&(_, id)| id).collect(),
            rollout_names: subjects.iter().map(|(name, _)| name.to_string()).collect(),
            has_rollouts,
            cluster,
        }
    }

    /// Shows `judge` the state that the scenario ends in, and what it loses under which names.
    fn judge<R>(
        &mut self,
        trial: &Trial,
        require: Require,
        chooser: &mut dyn Chooser,
        judge: impl FnOnce(&Cluster, Vec<(Lost, String)>) -> R,
    ) -> R {
        let named = |cluster: &Cluster, lost: &[Lost]| {
            let name = |lost: Lost| match trial {
                Trial::Rollout(at) => self.rollout_names[*at].clone(),
                _ => lost.name(cluster).to_string(),
            };
            lost.iter().map(|&lost| (lost, name(lost))).collect()
        };
        let (cluster, failed) = (&mut self.cluster, failed_nodes(trial));
        let upset = match (trial, require) {
            (Trial::Settle, _) => return judge(cluster, named(cluster, &unplaced(cluster))),
            (Trial::Fail(_), Require::Uptime) => {
                return judge(cluster, named(cluster, &only_on(cluster, &failed)));
            }
            (Trial::Rollout(at), _) if cluster.workload(self.rollouts[*at]).deleted => {
                return judge(cluster, Vec::new());
            }
            (Trial::Fail(_), Require::Recovery) => Upset::Fail(&failed),
            (Trial::Drain(node), _) => Upset::Drain(NodeId::at(*node)),
            (Trial::Rollout(at), _) => Upset::Rollout(self.rollouts[*at]),
        };
        super::trial::trial(cluster, upset, chooser, |after, lost| judge(after, named(after, lost)))
    }

    fn search(&self, fidelity: Fidelity, likeness: &Arc<[usize]>) -> Search<'_, Self> {
        let parts = parts::of(&self.cluster).map(move |mut cluster| {
            if fidelity == Fidelity::Wider {
                cluster.scheduler_mode.scheduling = Scheduling::AnyFit;
            }
            cluster
        });
        let likeness = likeness.clone();
        Search {
            likeness: likeness.clone(),
            parts: Box::new(parts.map(move |mut cluster| {
                cluster.scheduler_mode.likeness = likeness.clone();
                let (rollouts, rollout_names) = (self.rollouts.clone(), self.rollout_names.clone());
                Self { cluster, rollouts, rollout_names, has_rollouts: self.has_rollouts }
            })),
            fidelity,
        }
    }
}

pub fn failed_nodes(trial: &Trial) -> Vec<NodeId> {
    match trial {
        Trial::Fail(nodes) => nodes.iter().copied().map(NodeId::at).collect(),
        _ => Vec::new(),
    }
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

impl World for KubeWorld {
    type Change = remedy::Change;

    fn outline(&self, question: &Question) -> Outline {
        let site = |id| {
            let node = self.cluster.node(id);
            let domain = question.domain.as_ref().and_then(|key| node.spec.labels.get(key));
            Site {
                name: node.name().to_string(),
                domain: domain.map(ToString::to_string),
                is_up: true,
            }
        };
        Outline {
            platform: PlatformKind::Kubernetes,
            noun: "node",
            nodes: self.cluster.node_ids().map(site).collect(),
            has_drains: true,
            rollouts: self.rollout_names.to_vec(),
            has_ties: true,
            requirement: match question.require {
                Require::Recovery => "every workload gets all its pods back",
                Require::Uptime => "every workload with several replicas keeps one",
            },
        }
    }

    fn settle(&mut self, chooser: &mut dyn Chooser) -> u64 {
        events::start(&mut self.cluster, chooser);
        // The second part is for the copy that was made to be settled.
        let steps = steps(&self.cluster) + 4 * size(&self.cluster);
        self.cluster.forget_journal();
        steps
    }

    fn play(&mut self, trial: &Trial, require: Require, chooser: &mut dyn Chooser) -> Played {
        self.judge(trial, require, chooser, |after, lost| Played {
            lost: lost.into_iter().map(|(_, name)| name).collect(),
            steps: steps(after),
        })
    }

    fn explain(&mut self, trial: &Trial, require: Require, chooser: &mut dyn Chooser) -> Vec<Loss> {
        self.judge(trial, require, chooser, |after, lost| {
            cause::losses(after, trial, require, lost)
        })
    }

    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a> {
        Box::new(Counting::new(&self.cluster, question, &self.rollouts))
    }

    fn fingerprint(&self) -> Option<u128> {
        Some(symmetry::fingerprint(&self.cluster))
    }

    fn searches(&self, question: &Question) -> Vec<Search<'_, Self>> {
        let likeness = parts::likeness(&self.cluster, question.domain.as_deref());
        let fidelities: &[_] = match self.cluster.node_slots() {
            ..SAMPLING_FROM => &[Fidelity::Exact],
            _ => &[Fidelity::Wider, Fidelity::Narrower],
        };
        fidelities.iter().map(|&fidelity| self.search(fidelity, &likeness)).collect_vec()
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

    fn changed(&self, changes: &[&Self::Change]) -> Option<Self> {
        let cluster = remedy::apply(self.cluster.objects(), changes)?;
        Some(Self::with_rollouts(cluster, self.has_rollouts))
    }
}
