//! Takes pending pods in turn: binds each, preempts for it, or leaves it to wait.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;
use itertools::Itertools;

use super::symmetry::{Queued, Waits};
use super::ties::Lines;
use super::{CycleState, PodInfo, Preempt};
use super::{ties, volume_binder};
use crate::kube::state::{Cluster, Grounds, NodeId, Place, PodId, Removal, Scheduling};
use crate::sim::Chooser;

/// The scheduler's queues while a cluster settles. New pods come from the cluster's work queue.
#[derive(Default)]
pub struct Queue {
    /// By priority: the pods that are being tried in turn.
    active: BTreeMap<Reverse<i32>, Lines>,
    /// By priority: the pods that found no node, and are worth another try once they have waited.
    backoff: BTreeMap<Reverse<i32>, Vec<PodId>>,
    queued: Queued,
    /// Every pending pod that is in no list, once it was first looked for. Some may have gone since.
    unschedulable: Option<Unschedulable>,
}

#[derive(Default)]
struct Unschedulable {
    /// Those that another pod's being bound may help.
    awaiting_pods: Vec<PodId>,
    awaiting_capacity: Vec<PodId>,
}

impl Unschedulable {
    fn add(&mut self, cluster: &Cluster, pod: PodId) {
        match cluster.class_of(pod).gains_from_bindings() {
            true => self.awaiting_pods.push(pod),
            false => self.awaiting_capacity.push(pod),
        }
    }
}

impl Queue {
    pub fn queued(&self) -> &Queued {
        &self.queued
    }

    /// Whether it has begun on the pods of some priority, and not finished.
    pub fn is_in_round(&self) -> bool {
        !self.active.is_empty()
    }

    /// The priorities of the pods in backoff, highest first.
    pub fn backoff_priorities(&self) -> impl ExactSizeIterator<Item = i32> {
        self.backoff.keys().map(|priority| priority.0)
    }

    /// Puts in backoff the pods that the latest changes may have helped.
    pub fn wake(&mut self, cluster: &mut Cluster) {
        let freed = std::mem::take(&mut cluster.work_queue.freed);
        cluster.work_queue.bound = false;
        let left_alone = cluster.scheduler_mode.no_retries_up_to;
        let unschedulable = self.unschedulable.get_or_insert_with(|| {
            let mut all = Unschedulable::default();
            cluster.pending_pods().for_each(|pod| all.add(cluster, pod));
            all
        });
        let mut woken = std::mem::take(&mut unschedulable.awaiting_pods);
        if freed {
            woken.append(&mut unschedulable.awaiting_capacity);
        }
        woken.sort_unstable();
        for pod in woken.into_iter().filter(|&pod| Some(pod) > left_alone) {
            let class = cluster.class_of(pod);
            if cluster.pod(pod).place == Place::Pending
                && !self.queued.contains_key(&pod)
                && !cluster.work_queue.untried.contains(&(Reverse(class.priority), pod))
            {
                self.queued.insert(pod, Waits::InBackoff);
                self.backoff.entry(Reverse(class.priority)).or_default().push(pod);
            }
        }
    }

    pub fn end_backoff(&mut self, cluster: &mut Cluster, priority: i32) {
        for pod in self.backoff.remove(&Reverse(priority)).unwrap_or_default() {
            self.queued.remove(&pod);
            cluster.work_queue.untried.insert((Reverse(priority), pod));
        }
    }

    /// Tries one of the pods of the highest priority.
    pub fn schedule_next(&mut self, cluster: &mut Cluster, chooser: &mut dyn Chooser) {
        self.take_untried(cluster);
        let Some((priority, mut lines)) = self.active.pop_first() else { return };
        let at = ties::line(cluster, &lines, &self.queued, chooser);
        if let Some(pod) = lines[at].pop_front() {
            self.queued.remove(&pod);
            if is_schedulable(cluster, pod) && !self.schedule(cluster, pod, chooser) {
                for alike in lines[at].drain(..) {
                    self.queued.remove(&alike);
                    self.set_aside(cluster, alike);
                }
            }
            self.set_aside(cluster, pod);
        }
        if lines[at].is_empty() {
            lines.remove(at);
        }
        if !lines.is_empty() {
            self.active.insert(priority, lines);
        }
    }

    /// True if the pod was bound.
    pub fn schedule(&self, cluster: &mut Cluster, pod: PodId, chooser: &mut dyn Chooser) -> bool {
        is_schedulable(cluster, pod) && schedule(cluster, pod, &self.queued, chooser)
    }

    /// For a pod that has left the lists.
    fn set_aside(&mut self, cluster: &Cluster, pod: PodId) {
        if let Some(unschedulable) = &mut self.unschedulable
            && cluster.pod(pod).place == Place::Pending
        {
            unschedulable.add(cluster, pod);
        }
    }

    /// Takes in the untried pods of the highest priority, unless pods of a higher one are active.
    fn take_untried(&mut self, cluster: &mut Cluster) {
        while let Some(&(_, id)) = cluster.work_queue.untried.first()
            && !is_schedulable(cluster, id)
        {
            cluster.work_queue.untried.pop_first();
            self.set_aside(cluster, id);
        }
        let Some(&(priority, _)) = cluster.work_queue.untried.first() else { return };
        if self.active.first_key_value().is_some_and(|(active, _)| *active < priority) {
            return;
        }
        // Alike pods share a line: their order makes no difference, and when one fails the rest would.
        let mut lines: IndexMap<_, VecDeque<PodId>, rustc_hash::FxBuildHasher> =
            IndexMap::default();
        while let Some(&(_, id)) = cluster.work_queue.untried.first().filter(|it| it.0 == priority)
        {
            cluster.work_queue.untried.pop_first();
            if is_schedulable(cluster, id) {
                let pod = cluster.pod(id);
                let key = (pod.class, pod.pinned, pod.nominated.map(|_| id));
                lines.entry(key).or_default().push_back(id);
                self.queued.insert(id, Waits::ForItsTurn);
            } else {
                self.set_aside(cluster, id);
            }
        }
        self.active.entry(priority).or_default().extend(lines.into_values());
    }
}

fn is_schedulable(cluster: &Cluster, id: PodId) -> bool {
    let pod = cluster.pod(id);
    pod.place == Place::Pending
        && !pod.held
        && cluster.class_of(id).spec().scheduling_gates.is_empty()
}

/// True if the pod was bound.
fn schedule(cluster: &mut Cluster, pod: PodId, queued: &Queued, chooser: &mut dyn Chooser) -> bool {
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
    let cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, pod));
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
    let node = ties::node(cluster, cycle_state.subject, &best, Some(queued), chooser);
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
