//! Whether a better scheduler could have placed the pods that a scenario leaves pending.

use indexmap::IndexMap;
use itertools::Itertools;

use super::certainty::doubt;
use super::encoding::{Batch, Encoding, may_return};
use super::pools::{check, has_limits};
use super::search::Feasibility;
use crate::finding::Doubt;
use crate::kube::analysis::growth;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId, Place, PodId, Usage};
use crate::solve::DEFAULT_STEPS;
use crate::verify::Placement;

/// The solver is asked up to three times for each loss of each counterexample.
const STEPS: u64 = DEFAULT_STEPS / 100;

/// For all that runs, together with the pending pods of this one's workload. `is_new` tells the
/// pods that were placed in the scenario. `None` if the input cannot tell.
pub fn placement(
    cluster: &Cluster,
    pending: PodId,
    asks_solver: bool,
    is_new: impl Fn(PodId) -> bool,
) -> Option<Placement> {
    let subject = PodInfo::for_pod(cluster, pending);
    let cycle_state = CycleState::new(cluster, subject);
    if growth::nodes_and_possible(cluster).all(|node| cycle_state.filter_alone(node).is_err()) {
        let is_judged = doubt(cluster, subject.class) != Some(Doubt::NotDefaultScheduler);
        return is_judged.then_some(Placement::Impossible);
    }
    if doubt(cluster, subject.class).is_some() || has_limits(cluster) {
        return None;
    }
    if !asks_solver {
        return Some(Placement::Unknown);
    }
    let workload = cluster.pod(pending).workload();
    let is_wanted = |&id: &PodId| match cluster.pod(id).place {
        Place::Pending => {
            id == pending || workload.is_some() && cluster.pod(id).workload() == workload
        }
        place => matches!(place, Place::On(_)),
    };
    let solve = |survivors_move: bool| {
        let mut batches = IndexMap::<_, usize>::new();
        for id in cluster.pod_ids().filter(is_wanted) {
            let pod = cluster.pod(id);
            let may_move =
                |node| may_return(&CycleState::new(cluster, PodInfo::new(pod.class)), node);
            let stays = |&node: &NodeId| {
                pod.is_daemon(cluster) || !(is_new(id) || survivors_move && may_move(node))
            };
            *batches.entry((pod.class, pod.node().filter(stays).or(pod.pinned))).or_default() += 1;
        }
        let batches =
            batches.into_iter().map(|((class, tied_to), pods)| Batch { class, pods, tied_to });
        let taken = vec![Usage::default(); cluster.node_slots()];
        Encoding::new(cluster, &batches.collect_vec(), &taken).problem.solve(STEPS)
    };
    let placement = Placement::from_solver(&solve(false), || solve(true));
    let is_doubted = || matches!(check(cluster, subject, STEPS), Feasibility::NotJudged(_));
    (placement != Placement::Impossible || !is_doubted()).then_some(placement)
}
