//! Runs the controllers and the scheduler until the cluster settles.

#[cfg(test)]
mod plain;
mod turns;

use self::turns::{Actor, Turns};
use super::autoscaler::Autoscaler;
use super::delivery;
use super::{argo, daemon_set, deployment, replica_set, stateful_set};
use crate::kube::model::Controller;
use crate::kube::scheduler::Queue;
use crate::kube::state::{Cluster, WorkloadId};
use crate::sim::Chooser;

/// Lets the controllers and the scheduler work until none has anything left to do. The chooser
/// says who acts next.
pub fn settle(cluster: &mut Cluster, chooser: &mut dyn Chooser) {
    // The work stays queued until the control plane is back.
    if cluster.is_control_plane_down() {
        return;
    }
    #[cfg(test)]
    if chooser.wants_plain_loop() {
        return plain::settle(cluster, chooser, act);
    }
    let (mut turns, mut autoscaler) = (Turns::default(), Autoscaler::default());
    loop {
        match turns.next(cluster, chooser) {
            Some(actor) => act(cluster, &mut turns.queue, actor, chooser),
            None if delivery::resume(cluster) || autoscaler.scale_up(cluster, chooser) => {}
            None => return,
        }
    }
}

fn act(cluster: &mut Cluster, queue: &mut Queue, actor: Actor, chooser: &mut dyn Chooser) {
    match actor {
        Actor::DaemonSetOn(set, node) => {
            cluster.work_queue.daemon_nodes.remove(&(set, node));
            daemon_set::sync_node(cluster, set, node, chooser);
            delivery::watch(cluster, set);
        }
        Actor::Controller(id) => {
            cluster.work_queue.workloads.remove(&id);
            sync(cluster, id, chooser);
            delivery::watch(cluster, id);
        }
        Actor::Backoff(priority) => queue.end_backoff(cluster, priority),
        Actor::Scheduler => queue.schedule_next(cluster, chooser),
    }
}

/// One step of a workload's controller. Whatever it changes puts the workload back in the work queue.
fn sync(cluster: &mut Cluster, id: WorkloadId, chooser: &mut dyn Chooser) {
    let state = cluster.workload(id);
    if state.deleted || state.dormant && state.is_sized() {
        return;
    }
    match &state.spec.clone().controller {
        Controller::Deployment { strategy, paused } => {
            deployment::sync(cluster, id, strategy, paused.is_some(), chooser)
        }
        Controller::Rollout(rollout) => argo::sync(cluster, id, rollout, chooser),
        Controller::ReplicaSet => replica_set::sync(cluster, id, chooser),
        Controller::StatefulSet(set) => stateful_set::sync(cluster, id, set),
        Controller::DaemonSet { strategy } => daemon_set::sync(cluster, id, strategy, chooser),
    }
}
