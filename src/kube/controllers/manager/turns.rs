//! Who acts next. The controllers and the scheduler run side by side, so any order can happen.

use std::cell::OnceCell;

use crate::kube::controllers::status;
use crate::kube::model::Controller;
use crate::kube::scheduler::{Queue, ties};
use crate::kube::state::{Change, Cluster, NodeId, Place, WorkloadId};
use crate::sim::{Chooser, OptionNames};

#[derive(Clone, Copy)]
pub enum Actor {
    /// A DaemonSet's controller, for one node.
    DaemonSetOn(WorkloadId, NodeId),
    Controller(WorkloadId),
    /// The pods of this priority that found no node have waited long enough for another try.
    Backoff(i32),
    Scheduler,
}

#[derive(Default)]
pub struct Turns {
    pub queue: Queue,
    /// How much of the journal has been read.
    read: usize,
    /// A pending pod was deleted, so the queues may hold pods that are gone.
    has_deleted_pods: bool,
}

impl Turns {
    /// `None` if nobody has work. The first option is the usual order: the controllers finish,
    /// and then the scheduler tries all the pods of one priority.
    pub fn next(&mut self, cluster: &mut Cluster, chooser: &mut dyn Chooser) -> Option<Actor> {
        self.wake(cluster);
        let (cluster, queue) = (&*cluster, &self.queue);
        let actors = Actors { cluster, queue, listed: OnceCell::new() };
        let harmless = || {
            let lowest = lowest_priority(cluster);
            actors.iter().position(|actor| actor.is_harmless(cluster, lowest))
        };
        let options = (actors.count(), &actors as &dyn OptionNames);
        actors.iter().nth(ties::turn(cluster, queue.queued(), options, &harmless, chooser))
    }

    /// Tells the queue of the latest changes, if some pending pod is in none of its lists.
    fn wake(&mut self, cluster: &mut Cluster) {
        let mut changes = cluster.journal().iter().skip(self.read);
        self.has_deleted_pods |=
            changes.any(|it| matches!(it.1, Change::Removed(_, Place::Pending)));
        self.read = cluster.journal().len();
        let work = &cluster.work_queue;
        if !work.freed && !work.bound {
            return;
        }
        let queued = self.queue.queued().len() + work.untried.len();
        if self.has_deleted_pods || cluster.pending_pods().len() > queued {
            self.queue.wake(cluster);
        } else {
            (cluster.work_queue.freed, cluster.work_queue.bound) = (false, false);
        }
    }
}

/// Those who have work.
struct Actors<'a> {
    cluster: &'a Cluster,
    queue: &'a Queue,
    /// Made only if names are asked for.
    listed: OnceCell<Vec<Actor>>,
}

impl Actors<'_> {
    fn count(&self) -> usize {
        let (work, queue) = (&self.cluster.work_queue, self.queue);
        let others =
            work.daemon_nodes.len() + work.workloads.len() + queue.backoff_priorities().len();
        others + usize::from(queue.is_in_round() || !work.untried.is_empty())
    }

    fn iter(&self) -> impl Iterator<Item = Actor> {
        let (work, queue) = (&self.cluster.work_queue, self.queue);
        let daemons = work.daemon_nodes.iter().map(|&(set, node)| Actor::DaemonSetOn(set, node));
        let first = queue.is_in_round().then_some(Actor::Scheduler).into_iter();
        first
            .chain(daemons)
            .chain(work.workloads.iter().copied().map(Actor::Controller))
            .chain(queue.backoff_priorities().map(Actor::Backoff))
            .chain([Actor::Scheduler])
            .take(self.count())
    }
}

impl OptionNames for Actors<'_> {
    fn at(&self, option: usize) -> String {
        let listed = self.listed.get_or_init(|| self.iter().collect());
        listed.get(option).map(|actor| actor.name(self.cluster)).unwrap_or_default()
    }

    /// Every controller has work as the input settles, so most are ruled out without spelling their names.
    fn position(&self, name: &str, _: usize) -> Option<usize> {
        let may_be = |actor| match actor {
            Actor::DaemonSetOn(_, node) => name.ends_with(&**self.cluster.node(node).name()),
            Actor::Controller(id) => name.ends_with(&*self.cluster.workload(id).name().name),
            Actor::Backoff(_) | Actor::Scheduler => true,
        };
        self.iter().position(|actor| may_be(actor) && actor.name(self.cluster) == name)
    }
}

impl Actor {
    fn name(self, cluster: &Cluster) -> String {
        match self {
            Actor::DaemonSetOn(set, node) => {
                format!("{} on {}", cluster.workload(set).name(), cluster.node(node).name())
            }
            Actor::Controller(id) => cluster.workload(id).name().to_string(),
            Actor::Backoff(priority) => format!("the retry of pods of priority {priority}"),
            Actor::Scheduler => "the scheduler".to_owned(),
        }
    }

    /// Whether letting it act now rules out nothing that could happen if it waited: it does
    /// nothing, or only queues pods that every other pod may pass.
    fn is_harmless(self, cluster: &Cluster, lowest: i32) -> bool {
        let may_add = |id| {
            let class = cluster.class(cluster.current_class(id));
            class.priority <= lowest
                && class.quota_charges.is_empty()
                && cluster.webhooks().is_empty()
        };
        let keeps_node = |id, node: NodeId| {
            let class = cluster.class(cluster.current_class(id));
            match cluster.pods_in_slot(id, node.index() as u32).next() {
                Some(_) => status::may_stay(cluster, class, node),
                None => may_add(id) || !status::should_run(cluster, class, node),
            }
        };
        let id = match self {
            Actor::Scheduler => return false,
            Actor::Backoff(priority) => return priority <= lowest,
            Actor::DaemonSetOn(id, node) => {
                return cluster.workload(id).old.is_empty() && keeps_node(id, node);
            }
            Actor::Controller(id) => id,
        };
        let (state, pods) = (cluster.workload(id), cluster.headcount(id).total());
        if state.deleted || !state.old.is_empty() {
            return state.deleted;
        }
        let is_complete = pods == state.replicas
            && (!state.is_sized() || state.current.size == pods && state.sized_for == pods);
        let only_adds =
            is_complete || pods.max(state.current.size) <= state.replicas && may_add(id);
        match &state.spec.controller {
            Controller::Deployment { .. } | Controller::ReplicaSet => only_adds,
            Controller::Rollout(_) => is_complete,
            Controller::StatefulSet(set) => {
                let wanted = set.first_ordinal..set.first_ordinal + state.replicas;
                let mut members = cluster.pods_of(id).filter_map(|it| cluster.pod(it).member);
                only_adds && members.all(|it| wanted.contains(&it.slot))
            }
            Controller::DaemonSet { .. } => cluster.node_ids().all(|it| keeps_node(id, it)),
        }
    }
}

/// Of the pods that there are or may be.
fn lowest_priority(cluster: &Cluster) -> i32 {
    let classes = cluster.workload_ids().map(|id| cluster.current_class(id));
    let classes = classes.chain(cluster.pod_ids().map(|id| cluster.pod(id).class));
    classes.map(|class| cluster.class(class).priority).min().unwrap_or(0)
}
