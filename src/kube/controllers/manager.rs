//! Runs the controllers and the scheduler until the cluster settles.

use super::delivery;
use super::{argo, daemon_set, deployment, replica_set, stateful_set};
use crate::kube::model::Controller;
use crate::kube::scheduler;
use crate::kube::state::{Cluster, WorkloadId};
use crate::sim::Chooser;

/// Lets the controllers and the scheduler work, in turns, until neither has anything left to do.
pub fn settle(cluster: &mut Cluster, chooser: &mut dyn Chooser) {
    loop {
        if let Some((set, node)) = cluster.work_queue.daemon_nodes.pop_first() {
            daemon_set::sync_node(cluster, set, node, chooser);
            delivery::watch(cluster, set);
        } else if let Some(id) = cluster.work_queue.workloads.pop_first() {
            sync(cluster, id, chooser);
            delivery::watch(cluster, id);
        } else if !scheduler::schedule_round(cluster, chooser) && !delivery::resume(cluster) {
            return;
        }
    }
}

/// One step of a workload's controller. Whatever it changes puts the workload back on the agenda.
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
