//! Takes pending pods in turn: binds each, preempts for it, or leaves it to wait.

use std::cmp::Reverse;
use std::collections::VecDeque;

use indexmap::IndexMap;
use itertools::Itertools;

use super::symmetry::Lines;
use super::{CycleState, PodInfo, Preempt};
use super::{ties, volume_binder};
use crate::kube::state::{Cluster, Grounds, NodeId, Place, PodId, Removal, Scheduling};
use crate::sim::Chooser;

/// Tries the pods of the highest priority that are worth a try. False if there are none.
pub fn schedule_round(cluster: &mut Cluster, chooser: &mut dyn Chooser) -> bool {
    wake_pending(cluster);
    let Some(&(priority, _)) = cluster.work_queue.untried.first() else { return false };
    // Alike pods share a line: their order makes no difference, and when one fails the rest would.
    let mut lines: IndexMap<_, VecDeque<PodId>, rustc_hash::FxBuildHasher> = IndexMap::default();
    while let Some(&(_, id)) =
        cluster.work_queue.untried.first().filter(|(next, _)| *next == priority)
    {
        cluster.work_queue.untried.pop_first();
        let pod = cluster.pod(id);
        if pod.place == Place::Pending
            && !pod.held
            && cluster.class_of(id).spec().scheduling_gates.is_empty()
        {
            lines
                .entry((pod.class, pod.pinned, pod.nominated.map(|_| id)))
                .or_default()
                .push_back(id);
        }
    }
    let mut lines: VecDeque<_> = lines.into_values().collect();
    while !lines.is_empty() {
        let at = ties::line(cluster, &lines, chooser);
        let next = lines[at].pop_front();
        let placed = next.is_some_and(|pod| schedule(cluster, pod, &lines, chooser));
        if !placed || lines[at].is_empty() {
            lines.remove(at);
        }
    }
    true
}

/// Puts back in the queue the pods that the latest changes may have helped.
fn wake_pending(cluster: &mut Cluster) {
    let (freed, bound) = (
        std::mem::take(&mut cluster.work_queue.freed),
        std::mem::take(&mut cluster.work_queue.bound),
    );
    // The pod that was bound may be the backend of a webhook that refused to bind the others.
    let freed = freed || bound && cluster.has_binding_webhooks();
    if freed || bound {
        let helped = cluster
            .pending_pods()
            .filter(|&pod| freed || cluster.class_of(pod).gains_from_bindings());
        let helped = helped.map(|pod| (Reverse(cluster.class_of(pod).priority), pod)).collect_vec();
        cluster.work_queue.untried.extend(helped);
    }
}

/// True if the pod was bound.
fn schedule(cluster: &mut Cluster, pod: PodId, lines: &Lines, chooser: &mut dyn Chooser) -> bool {
    if cluster.refusing_binding(pod).is_some() {
        return false;
    }
    if cluster.scheduler_mode.scheduling == Scheduling::AlwaysFits {
        cluster.update_pod(pod, |pod| {
            (pod.place, pod.nominated, pod.ready) = (Place::Elsewhere, None, true);
        });
        return true;
    }
    volume_binder::bind_immediate(cluster, pod, chooser);
    let mut cache = std::mem::take(&mut cluster.resource_scores);
    let cycle_state = CycleState::new(cluster, PodInfo::of(cluster, pod));
    let nominated = cluster
        .pod(pod)
        .nominated
        .filter(|&node| cluster.node(node).exists() && cycle_state.filter(node).is_ok());
    let best = match (nominated, cluster.scheduler_mode.scheduling) {
        (Some(node), _) => vec![node],
        (_, Scheduling::AnyFit) => {
            cluster.node_ids().filter(|&it| cycle_state.filter(it).is_ok()).collect()
        }
        _ => cycle_state.best_nodes(&mut cache),
    };
    let node = ties::node(cluster, cycle_state.subject, &best, Some(lines), chooser);
    let grounds = match (nominated, cycle_state.named_nodes()) {
        (Some(_), _) => Grounds::Nominated,
        (None, Some([_])) => Grounds::Pinned,
        (None, _) => Grounds::Best(best.len() as u32),
    };
    let preempt = if node.is_none() { cycle_state.preempt(chooser) } else { Preempt::NotTried };
    cluster.resource_scores = cache;
    let preempted_node = if let Preempt::On { node, .. } = &preempt { Some(*node) } else { None };
    if let Some(node) = node.or(preempted_node) {
        volume_binder::bind_for_node(cluster, pod, node, chooser);
    }
    match (node, preempt) {
        (Some(node), _) => cluster.bind(pod, node, grounds),
        (None, Preempt::On { node, victims }) => take_over(cluster, pod, node, &victims),
        (None, Preempt::Useless) => {
            cluster.clear_nomination(pod);
            return false;
        }
        (None, Preempt::NotTried) => return false,
    }
    true
}

/// Victims are gone at once, so the pod takes its nominated node straight away.
fn take_over(cluster: &mut Cluster, pod: PodId, node: NodeId, victims: &[PodId]) {
    victims.iter().for_each(|&victim| cluster.remove_pod(victim, Removal::PreemptedBy(pod)));
    let priority = cluster.class_of(pod).priority;
    let outranked =
        cluster.nominees_on(node).filter(|&nominee| cluster.class_of(nominee).priority < priority);
    outranked.collect_vec().into_iter().for_each(|nominee| cluster.clear_nomination(nominee));
    cluster.bind(pod, node, Grounds::Preempted);
}
