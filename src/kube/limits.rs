//! Limits on the size of a cluster, set well above the largest that Kubernetes supports.

use super::model::{Controller, Strategy, Workload};
use crate::source::{InputError, Result, limits};

/// Deployments, StatefulSets and the like. The ReplicaSets of a Deployment do not count.
pub const WORKLOADS: usize = 100_000;
/// The replicas of one workload.
pub const REPLICAS: u32 = 150_000;
/// The pods that an input lists and its workloads want, together.
const PODS: u64 = 500_000;
/// Those pods times the nodes, as each may tie on all of them.
const PODS_TIMES_NODES: u64 = 1_000_000_000;
/// One workload's replicas times the nodes, as each replica is weighed against where the others run.
const REPLICAS_TIMES_NODES: u64 = 300_000_000;
/// Its replicas times the steps of its update, as each step looks at all of them.
const REPLICAS_TIMES_STEPS: u64 = 100_000_000;

/// Refuses a workload that would take minutes to place or to update.
pub fn check_effort(workload: &Workload, replicas: u32, nodes: usize) -> Result<()> {
    let at_a_time = match &workload.controller {
        Controller::StatefulSet(_) => 1,
        Controller::Deployment { strategy, .. }
            if let Strategy::Rolling(rolling) = &strategy.value =>
        {
            let update = rolling.deployment_limits(replicas);
            update.surge.saturating_add(update.unavailable)
        }
        _ => replicas,
    };
    let steps = replicas.div_ceil(at_a_time.max(1));
    let products = [
        (nodes as u64, "nodes", REPLICAS_TIMES_NODES),
        (steps.into(), "steps of an update", REPLICAS_TIMES_STEPS),
    ];
    match products.into_iter().find(|&(times, _, limit)| u64::from(replicas) * times > limit) {
        Some((times, noun, limit)) => {
            let what = format!("{replicas} replicas times {times} {noun}");
            Err(limits::passed(&what, limit).or_at(workload.meta.span))
        }
        None => Ok(()),
    }
}

/// `scheduled` are the pods that choose among the nodes, as a DaemonSet's do not.
pub fn check_pods(scheduled: u64, daemons: u64, nodes: usize) -> Result<()> {
    let pods = scheduled + daemons;
    if pods > PODS {
        return Err(limits::passed(&format!("a cluster of {pods} pods"), PODS));
    }
    if scheduled * nodes as u64 > PODS_TIMES_NODES {
        let what = format!("{scheduled} pods times {nodes} nodes");
        return Err(limits::passed(&what, PODS_TIMES_NODES));
    }
    Ok(())
}

pub fn too_many_replicas(replicas: u64) -> InputError {
    limits::passed(&format!("a workload of {replicas} replicas"), REPLICAS)
}
