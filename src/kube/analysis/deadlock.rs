//! Whether a rollout that is stuck in one simulation is stuck however ties and orders fall.

use std::cell::OnceCell;
use std::cmp::Reverse;

use itertools::Itertools;

use super::feasibility::{Feasibility, Solver, assumed_node_rules};
use crate::finding::Diagnosis;
use crate::kube::controllers;
use crate::kube::scheduler::{CycleState, PodInfo, Rejection};
use crate::kube::state::{Change, Cluster, Grounds, PodId, Removal, WorkloadId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// With the pods on other nodes, it might finish.
    DependsOnPlacement,
    UntilJobsFinish,
}

pub struct Prover<'a> {
    settled: &'a Cluster,
    solver: Solver,
    /// Whether every running pod is where the input puts it.
    as_dumped: bool,
    /// From [`contested_priority`], on first use.
    contested: OnceCell<Option<i32>>,
}

impl<'a> Prover<'a> {
    pub fn new(settled: &'a Cluster) -> Self {
        let as_dumped = !settled.pod_ids().any(|pod| is_scheduled_here(settled, pod));
        Self { settled, solver: Solver::default(), as_dumped, contested: OnceCell::new() }
    }

    /// For the rollout of `id`, which waits for `pod`. Leaves the cluster as it is.
    pub fn certainty(
        &mut self,
        cluster: &mut Cluster,
        id: WorkloadId,
        pod: PodId,
        diagnosis: &Diagnosis,
    ) -> Certainty {
        if fits_after_jobs(cluster, pod) {
            return Certainty::UntilJobsFinish;
        }
        let is_evident = self.as_dumped && !made_choices(cluster)
            || controllers::rolls_plainly(cluster, id)
                && (matches!(diagnosis, Diagnosis::OwnPodsEverywhere { .. })
                    || is_one_too_many(cluster, pod));
        if !is_held_by_new_volume(cluster, pod) && (is_evident || self.proves(cluster, id, pod)) {
            Certainty::Certain
        } else {
            Certainty::DependsOnPlacement
        }
    }

    /// Whether no placement has a node for the pod, even without the pods that might not be running.
    fn proves(&mut self, cluster: &mut Cluster, id: WorkloadId, pod: PodId) -> bool {
        if !self.has_no_placement(cluster, pod) {
            return false;
        }
        let contested = *self.contested.get_or_init(|| contested_priority(self.settled));
        let class = cluster.class_of(pod);
        let may_be_absent = |&other: &PodId| {
            let (state, priority) = (cluster.pod(other), cluster.class_of(other).priority);
            let may_be_preempted =
                class.admitted_pod.admitted.preempts && priority < class.priority;
            let may_be_pending = is_scheduled_here(cluster, other) && Some(priority) <= contested;
            let may_lack_node = state.is_daemon(cluster)
                && assumed_node_rules(cluster, state.class).next().is_some();
            (may_be_preempted || may_be_pending || may_lack_node || state.is_of_job())
                && state.node().is_some()
                && state.workload().is_none_or(|it| controllers::release_lead(cluster, it) != id)
        };
        let absent = cluster.pod_ids().filter(may_be_absent).collect_vec();
        absent.is_empty()
            || cluster.try_out(|cluster| {
                absent.into_iter().for_each(|other| cluster.remove_pod(other, Removal::Deleted));
                self.has_no_placement(cluster, pod)
            })
    }

    fn has_no_placement(&mut self, cluster: &Cluster, pod: PodId) -> bool {
        matches!(self.solver.ask(cluster, pod), Feasibility::Impossible(_) | Feasibility::NoNode)
    }
}

/// Whether it has its node from the simulation, and not from the input.
fn is_scheduled_here(cluster: &Cluster, pod: PodId) -> bool {
    let pod = cluster.pod(pod);
    pod.is_running() && pod.input().is_none_or(|given| given.node.is_none())
}

/// The highest priority of a pending pod that would run if it had come before other workloads' pods.
/// In another order, any pod up to that priority might be the pending one.
fn contested_priority(cluster: &Cluster) -> Option<i32> {
    let priority = |pod| cluster.class_of(pod).priority;
    let came_too_late = |&pod: &PodId| {
        let cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, pod));
        let is_rival = |&other: &PodId| {
            is_scheduled_here(cluster, other)
                && priority(other) <= priority(pod)
                && cluster.pod(other).class != cluster.pod(pod).class
        };
        cluster.node_ids().filter(|&node| cycle_state.filter_alone(node).is_ok()).any(|node| {
            let rivals = cluster.node(node).pods.iter().copied().filter(is_rival).collect_vec();
            !rivals.is_empty() && cycle_state.fits_without(node, &rivals)
        })
    };
    let pending = cluster.pending_pods().unique_by(|&pod| cluster.pod(pod).class);
    pending.sorted_by_key(|&pod| Reverse(priority(pod))).find(came_too_late).map(priority)
}

/// Whether the last event picked a node for a pod, or an old pod to stop, where another might do.
fn made_choices(cluster: &Cluster) -> bool {
    cluster.journal().iter().any(|&(pod, change)| {
        // A StatefulSet goes by ordinal, and a DaemonSet comes to every node in the end.
        let workload = cluster.pod(pod).workload().map(|id| cluster.workload(id));
        let sized = workload.filter(|it| it.is_sized());
        match change {
            Change::Bound(_, Grounds::Best(2..)) => true,
            Change::Bound(..) | Change::AwaitsVolume(_) => sized.is_some(),
            Change::Removed(Removal::Replaced, _) => sized.is_some_and(|it| !it.old.is_empty()),
            _ => false,
        }
    })
}

/// Whether every node is closed by one of some pods that are all kept apart, the new one among them.
fn is_one_too_many(cluster: &Cluster, pod: PodId) -> bool {
    let cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, pod));
    let ([repels], rule) = (&cycle_state.class.repels[..], Rejection::AntiAffinity(0)) else {
        return false;
    };
    cluster.node_ids().all(|node| {
        let other = cycle_state.obstacle(node, &rule);
        other.is_some_and(|other| cluster.class_of(other).repels.contains(repels))
    })
}

/// Whether some node would take the pod, but for pods of Jobs. Only the input can have those.
fn fits_after_jobs(cluster: &Cluster, pod: PodId) -> bool {
    if cluster.objects().pods.is_empty() {
        return false;
    }
    let cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, pod));
    cluster.node_ids().any(|node| {
        let hosted = cluster.node(node).pods.iter().copied();
        let jobs = hosted.filter(|&other| cluster.pod(other).is_of_job()).collect_vec();
        !jobs.is_empty() && cycle_state.fits_without(node, &jobs)
    })
}

/// Whether a volume that is not in the input keeps the pod off a node. It might have been made elsewhere.
fn is_held_by_new_volume(cluster: &Cluster, pod: PodId) -> bool {
    let class = cluster.class_of(pod);
    let places = class.claims.iter().filter_map(|claim| cluster.binding(&claim.name));
    places
        .into_iter()
        .any(|binding| cluster.node_ids().any(|node| !cluster.reaches(&binding.place, node)))
}
