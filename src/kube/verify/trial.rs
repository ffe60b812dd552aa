//! Plays one failure, drain or rollout on a checkpoint and lists what it loses, for `verify` and
//! for the checks that ask the same question.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::kube::controllers::events;
use crate::kube::state::{Change, Cluster, NodeId, Place, PodId, WorkloadId};
use crate::meta::ObjectName;
use crate::sim::Chooser;

#[derive(Clone, Copy, Debug)]
pub enum Upset<'a> {
    Fail(&'a [NodeId]),
    Drain(NodeId),
    Rollout(WorkloadId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lost {
    Workload(WorkloadId),
    /// One that belongs to no workload.
    Pod(PodId),
}

impl Lost {
    /// The pod's workload, or else the pod.
    pub fn of(cluster: &Cluster, pod: PodId) -> Self {
        cluster.pod(pod).workload().map_or(Lost::Pod(pod), Lost::Workload)
    }

    pub fn name(self, cluster: &Cluster) -> ObjectName {
        match self {
            Lost::Workload(id) => cluster.workload(id).name().clone(),
            Lost::Pod(id) => cluster.pod_name(id),
        }
    }
}

/// Shows `judge` the state that a settled cluster ends in, and then goes back. Lost are the
/// workloads that run fewer pods after a failure, those with pods that a drain cannot evict,
/// and the one whose rollout is stuck.
pub fn trial<R>(
    cluster: &mut Cluster,
    upset: Upset,
    chooser: &mut dyn Chooser,
    judge: impl FnOnce(&Cluster, &[Lost]) -> R,
) -> R {
    let before = cluster.checkpoint();
    let lost = match upset {
        Upset::Fail(nodes) => {
            events::fail(cluster, nodes, chooser);
            diminished(cluster)
        }
        Upset::Drain(node) => {
            let staying = events::drain(cluster, &[node], chooser).into_iter();
            staying.map(|pod| Lost::of(cluster, pod)).sorted().dedup().collect()
        }
        Upset::Rollout(id) if events::rollout(cluster, id, chooser) => Vec::new(),
        Upset::Rollout(id) => vec![Lost::Workload(id)],
    };
    let result = judge(cluster, &lost);
    cluster.rollback(&before);
    result
}

/// The workloads, DaemonSets aside, that run fewer pods than before the latest event.
fn diminished(cluster: &Cluster) -> Vec<Lost> {
    let mut gains = BTreeMap::<WorkloadId, i64>::new();
    for &(pod, change) in cluster.journal() {
        let gain = match change {
            Change::Bound(..) => 1,
            Change::Removed(_, Place::On(_) | Place::Elsewhere) => -1,
            _ => continue,
        };
        if let Some(workload) = cluster.pod(pod).workload() {
            *gains.entry(workload).or_default() += gain;
        }
    }
    gains.retain(|&id, gain| *gain < 0 && !cluster.workload(id).spec.is_daemon_set());
    gains.into_keys().map(Lost::Workload).collect()
}
