//! The rule or shortage behind each loss, and whether the scheduler missed a way out.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Lost;
use crate::kube::controllers;
use crate::kube::model::{Controller, PodRequest, Resources};
use crate::kube::possible::{Batch, Encoding};
use crate::kube::scheduler::{CycleState, PodInfo, Rejection};
use crate::kube::simulation::waiting;
use crate::kube::state::{
    Change, Cluster, FailClosedWebhook, NodeId, Place, PodId, Usage, WorkloadId,
};
use crate::solve::DEFAULT_STEPS;
use crate::verify::{Cause, Loss, Placement, Require, Trial};
use crate::words;

/// The solver is asked twice for each loss of each counterexample.
const STEPS: u64 = DEFAULT_STEPS / 100;
/// Pods times nodes times losses, past which it is not asked.
const LARGEST_PUZZLES: usize = 100_000;

struct Inquest<'a> {
    cluster: &'a Cluster,
    trial: &'a Trial,
    /// The pods that the scheduler placed in this scenario.
    placed: FxHashSet<PodId>,
    asks_solver: bool,
}

pub fn losses(
    after: &Cluster,
    trial: &Trial,
    require: Require,
    lost: Vec<(Lost, String)>,
) -> Vec<Loss> {
    let bound = after.journal().iter().filter(|(_, change)| matches!(change, Change::Bound(..)));
    let most_pods = LARGEST_PUZZLES / (after.node_slots() * lost.len()).max(1);
    let inquest = Inquest {
        cluster: after,
        trial,
        placed: bound.map(|&(pod, _)| pod).collect(),
        asks_solver: after.pod_ids().nth(most_pods).is_none(),
    };
    let loss = |(lost, id)| {
        let loss = match (trial, lost) {
            (Trial::Fail(_), Lost::Workload(it)) if require == Require::Uptime => inquest.dark(it),
            (Trial::Drain(node), _) => inquest.staying(lost, NodeId::at(*node)),
            (Trial::Rollout(_), Lost::Workload(it)) => inquest.stuck(it),
            (_, Lost::Workload(it)) => inquest.short(it),
            (_, Lost::Pod(pod)) => inquest.homeless(pod, "stays pending".to_owned()),
        };
        Loss { id, ..loss }
    };
    lost.into_iter().map(loss).collect()
}

fn unnamed(effect: impl Into<String>, summary: impl Into<String>) -> Loss {
    let cause = Cause { summary: summary.into(), places: Vec::new() };
    Loss { id: String::new(), effect: effect.into(), detail: None, cause, placement: None }
}

fn refused(effect: impl Into<String>, gate: &FailClosedWebhook) -> Loss {
    let name = &gate.hook().name;
    let mut loss = unnamed(effect, format!("the webhook {} has no backend left", name.value));
    loss.cause.places.push((name.span, "it fails closed".to_owned()));
    loss
}

impl Inquest<'_> {
    fn dark(&self, id: WorkloadId) -> Loss {
        let cluster = self.cluster;
        let nodes = cluster.pods_of(id).filter_map(|pod| cluster.pod(pod).node()).sorted().dedup();
        let nodes = words::list(nodes.map(|node| cluster.node(node).name()));
        let summary = "no hard rule keeps its pods far enough apart";
        Loss {
            detail: Some(format!("They all run on {nodes}.")),
            ..unnamed("has no pod left", summary)
        }
    }

    fn short(&self, id: WorkloadId) -> Loss {
        let (running, desired) =
            (self.cluster.headcount(id).running, controllers::desired(self.cluster, id));
        let effect = match (running, desired) {
            (0, _) => "runs no pod".to_owned(),
            _ if running < desired => format!("runs {running} of its {desired} pods"),
            _ => "cannot finish its update".to_owned(),
        };
        self.lacking(id, effect)
    }

    fn lacking(&self, id: WorkloadId, effect: String) -> Loss {
        let cluster = self.cluster;
        let turned_away = cluster.work_queue.refused.iter().filter(|(workload, _)| *workload == id);
        let gates =
            turned_away.filter_map(|&(_, class)| cluster.refusing(PodRequest::Create, class));
        match (cluster.first_pending(id), gates.min_by_key(|it| &it.hook().name.value)) {
            (Some(pod), _) => self.homeless(pod, effect),
            (None, Some(gate)) => refused(effect, gate),
            (None, None) => {
                let why = waiting::of_missing_pods(cluster, id);
                unnamed(
                    effect,
                    why.unwrap_or_else(|| "its controller makes no more pods".to_owned()),
                )
            }
        }
    }

    fn stuck(&self, id: WorkloadId) -> Loss {
        let cluster = self.cluster;
        let mut rolled = controllers::rolled_with(cluster, id).into_iter();
        let id = rolled.find(|&id| !controllers::is_rolled_out(cluster, id)).unwrap_or(id);
        let awaited =
            cluster.pair(id).and_then(|pair| controllers::awaited(cluster, &pair)).unwrap_or(id);
        let mut loss = self.lacking(awaited, "never finishes".to_owned());
        loss.detail = Some(waiting::of_rollout(cluster, id).join(" "));
        let state = cluster.workload(awaited);
        if let Controller::Deployment { strategy, .. } | Controller::DaemonSet { strategy } =
            &state.spec.controller
            && cluster.headcount(awaited).running
                > cluster.revision_headcount(awaited, &state.current).running
        {
            loss.cause.places.push((strategy.span, "the old pods stay meanwhile".to_owned()));
        }
        loss
    }

    fn staying(&self, lost: Lost, node: NodeId) -> Loss {
        const EFFECT: &str = "cannot be evicted, which blocks the drain";
        let cluster = self.cluster;
        let stays = |pod: &PodId| !self.placed.contains(pod) && Lost::of(cluster, *pod) == lost;
        let left = cluster.node(node).pods.iter().copied().filter(stays).collect_vec();
        let detail = Some(waiting::of_drain(cluster, &left).join(" "));
        let Some(class) = left.first().map(|&pod| cluster.pod(pod).class) else {
            return unnamed(EFFECT, "it stays on the node");
        };
        if let Some(gate) = cluster.refusing(PodRequest::Evict, class) {
            return refused(EFFECT, gate);
        }
        let pdbs = cluster.pdbs_of(class);
        let names = words::list(pdbs.iter().map(|&it| &cluster.pdb(it).spec.meta.name));
        let mut loss = match pdbs[..] {
            [only] => match waiting::awaited_pod(cluster, only) {
                Some(pod) => {
                    let mut loss = self.homeless(pod, EFFECT.to_owned());
                    loss.cause.summary =
                        format!("{names} waits for a pod, and {}", loss.cause.summary);
                    loss
                }
                None => unnamed(EFFECT, format!("{names} allows no eviction")),
            },
            _ => unnamed(EFFECT, format!("it is under several budgets: {names}")),
        };
        loss.cause.places.extend(pdbs.iter().map(|&it| {
            let spec = &cluster.pdb(it).spec;
            spec.limit.map_or((spec.meta.span, "the budget".to_owned()), |it| {
                (it.span, it.value.to_string())
            })
        }));
        Loss { detail, ..loss }
    }

    /// For want of a node for this pending pod.
    fn homeless(&self, pod: PodId, effect: String) -> Loss {
        let cluster = self.cluster;
        let cycle_state = CycleState::new(cluster, PodInfo::of(cluster, pod));
        if let Some(gate) = cycle_state.class.spec().scheduling_gates.first() {
            let mut loss = unnamed(effect, "a scheduling gate holds the pod back");
            loss.cause.places.push((gate.span, "nothing here lifts it".to_owned()));
            return loss;
        }
        let is_gone = |&node: &NodeId| {
            cluster.node(node).conditions.failed || *self.trial == Trial::Drain(node.index())
        };
        let mut obstacles = BTreeMap::new();
        for node in cluster.node_ids().filter(|node| !is_gone(node)) {
            let Err(rejection) = cycle_state.filter(node) else { continue };
            let (name, is_rule) = obstacle(&rejection);
            let span = || cycle_state.explain(node, &rejection).first()?.span.filter(|_| is_rule);
            obstacles.entry(name).or_insert_with(span);
        }
        let summary = match words::list(obstacles.keys()) {
            none if none.is_empty() => "no node is left".to_owned(),
            names => format!("no node takes the pod, because of {names}"),
        };
        let places = obstacles.into_iter().filter_map(|(name, span)| Some((span?, name))).collect();
        Loss {
            detail: Some(waiting::pending(cluster, pod)),
            cause: Cause { summary, places },
            placement: Some(self.placement(&cycle_state, pod)),
            ..unnamed(effect, "")
        }
    }

    /// Whether all that runs could be placed together with the pending pods of this one's workload.
    fn placement(&self, cycle_state: &CycleState, pending: PodId) -> Placement {
        let cluster = self.cluster;
        if cluster.node_ids().all(|node| cycle_state.filter_alone(node).is_err()) {
            return Placement::Impossible;
        }
        if !self.asks_solver {
            return Placement::Unknown;
        }
        let is_wanted = |&id: &PodId| match cluster.pod(id).place {
            Place::Pending => Lost::of(cluster, id) == Lost::of(cluster, pending),
            place => matches!(place, Place::On(_)),
        };
        let solve = |survivors_move: bool| {
            let mut batches = IndexMap::<_, usize>::new();
            for id in cluster.pod_ids().filter(is_wanted) {
                let pod = cluster.pod(id);
                let is_new = self.placed.contains(&id)
                    || *self.trial == Trial::Settle && pod.input().is_none();
                let may_return = |node| {
                    CycleState::new(cluster, PodInfo::new(pod.class)).filter_alone(node).is_ok()
                };
                let stays = |&node: &NodeId| {
                    pod.is_daemon(cluster) || !(is_new || survivors_move && may_return(node))
                };
                *batches
                    .entry((pod.class, pod.node().filter(stays).or(pod.pinned)))
                    .or_default() += 1;
            }
            let batches =
                batches.into_iter().map(|((class, tied_to), pods)| Batch { class, pods, tied_to });
            let taken = vec![Usage::default(); cluster.node_slots()];
            Encoding::new(cluster, &batches.collect_vec(), &taken).problem.solve(STEPS)
        };
        Placement::of(&solve(false), || solve(true))
    }
}

/// What stands in the way, and whether that is a rule with a line to point at.
fn obstacle(rejection: &Rejection) -> (String, bool) {
    let rule = match rejection {
        Rejection::Resources { lacking, .. } => {
            let name = |name: &String| {
                if name == Resources::PODS { "pod slots".to_owned() } else { name.clone() }
            };
            return (format!("a lack of {}", lacking.first().map(name).unwrap_or_default()), false);
        }
        Rejection::Cordoned => return ("a cordon".to_owned(), false),
        Rejection::Taint => return ("a taint".to_owned(), false),
        Rejection::NotNamed | Rejection::NodeAffinity => "its choice of nodes",
        Rejection::Port(_) => "its host port",
        Rejection::ClaimInUse(_) => "a volume that only one pod can mount",
        Rejection::VolumeAffinity(_) | Rejection::VolumeZone(_) => "where its volume is",
        Rejection::SpreadLabel(_) | Rejection::Spread(_) => "its spread constraint",
        Rejection::Affinity(_) => "its pod affinity",
        Rejection::AntiAffinity(_) => "its anti-affinity",
        Rejection::Repelled => "the anti-affinity of other pods",
    };
    (rule.to_owned(), true)
}
