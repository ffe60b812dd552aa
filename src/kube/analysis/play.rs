//! Plays a scenario on a checkpoint, and tells what becomes of each service that it touches.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::event::{Applied, Changes, apply};
use crate::kube::controllers;
use crate::kube::state::{Change, Cluster, Place, PodId, Removal, WorkloadId};
use crate::meta::ObjectName;
use crate::sim::{Chooser, LookupError, Scenario};
use crate::verify::{Need, Role, ServiceResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    Workload(WorkloadId),
    /// One that belongs to no workload.
    Pod(PodId),
}

impl Service {
    /// The pod's workload, or else the pod.
    pub fn owning(cluster: &Cluster, pod: PodId) -> Self {
        cluster.pod(pod).workload().map_or(Service::Pod(pod), Service::Workload)
    }

    pub fn name(self, cluster: &Cluster) -> ObjectName {
        match self {
            Service::Workload(id) => cluster.workload(id).name().clone(),
            Service::Pod(id) => cluster.pod_name(id),
        }
    }
}

/// How many of its pods a workload needs.
pub fn need(_cluster: &Cluster, _id: WorkloadId) -> Need {
    Need::One
}

/// Shows `look` the state that a settled cluster ends in, with the result for each service that
/// was touched, and then goes back. Without events, the results are those of [`unplaced`].
pub fn play<R>(
    cluster: &mut Cluster,
    scenario: &Scenario,
    chooser: &mut dyn Chooser,
    look: impl FnOnce(&Cluster, &[ServiceResult<Service>]) -> R,
) -> Result<R, LookupError> {
    play_with(cluster, &Changes::new(), scenario, chooser, look)
}

/// The same, for a scenario that may apply files.
pub fn play_with<R>(
    cluster: &mut Cluster,
    changes: &Changes,
    scenario: &Scenario,
    chooser: &mut dyn Chooser,
    look: impl FnOnce(&Cluster, &[ServiceResult<Service>]) -> R,
) -> Result<R, LookupError> {
    if scenario.events.is_empty() {
        return Ok(look(cluster, &unplaced(cluster)));
    }
    let (before, mut counts) = (cluster.checkpoint(), Counts::default());
    let played = scenario.events.iter().try_for_each(|event| {
        let applied = apply(cluster, changes, event, chooser)?;
        counts.add(cluster, &applied);
        Ok(())
    });
    let answer = played.map(|()| look(cluster, &counts.results(cluster)));
    cluster.rollback(&before);
    answer
}

/// The services that have a pending pod, or fewer pods than they want.
pub fn unplaced(cluster: &Cluster) -> Vec<ServiceResult<Service>> {
    let short = cluster
        .workload_ids()
        .filter(|&id| cluster.headcount(id).running < controllers::desired(cluster, id));
    let pending = cluster.pending_pods().map(|pod| Service::owning(cluster, pod));
    let services = short.map(Service::Workload).chain(pending).sorted().dedup();
    let result = |service| {
        let result = as_it_stands(cluster, service);
        // It has all the pods that it wants and one more that is pending: its update is stuck.
        ServiceResult { blocks: result.running() >= result.wanted, ..result }
    };
    services.map(result).collect()
}

fn as_it_stands(cluster: &Cluster, service: Service) -> ServiceResult<Service> {
    match service {
        Service::Pod(id) => {
            let (runs, is_ready) = (cluster.pod(id).is_running(), cluster.pod(id).is_ready());
            let unready = [u32::from(runs && !is_ready); 2];
            ServiceResult { unready, ..ServiceResult::untouched(service, is_ready.into(), 1) }
        }
        Service::Workload(id) => {
            let (state, pods) = (cluster.workload(id), cluster.headcount(id));
            let wanted = if state.deleted { 0 } else { controllers::desired(cluster, id) };
            ServiceResult {
                role: if state.spec.is_daemon_set() { Role::PerNode } else { Role::Service },
                need: need(cluster, id),
                unready: [pods.running - pods.ready; 2],
                ..ServiceResult::untouched(service, pods.ready, wanted)
            }
        }
    }
}

#[derive(Default)]
struct Counts(BTreeMap<Service, Count>);

/// The numbers are of ready pods, counted from what there was before the scenario.
#[derive(Default)]
struct Count {
    now: i32,
    at_failure: i32,
    worst: i32,
    /// Likewise of the pods that run and are not ready.
    unready: i32,
    blocks: bool,
    was_preempted: bool,
}

impl Counts {
    /// Adds the event that has just been applied.
    fn add(&mut self, cluster: &Cluster, applied: &Applied) {
        for &(id, change) in cluster.journal() {
            let pod = cluster.pod(id);
            let has_lost_its_node =
                matches!(change, Change::Removed(Removal::Lost | Removal::Stranded, _))
                    || pod.pinned.is_some_and(|node| cluster.node(node).conditions.failed);
            if has_lost_its_node && pod.member.is_some() && pod.is_daemon(cluster) {
                continue;
            }
            let count = self.0.entry(Service::owning(cluster, id)).or_default();
            // Only a pod of the input can run without being ready.
            let is_unready = pod.is_given_unready() && !pod.ready;
            let pods = if is_unready { &mut count.unready } else { &mut count.now };
            match change {
                Change::Bound(..) => *pods += 1,
                Change::Removed(why, Place::On(_) | Place::Elsewhere) => {
                    *pods -= 1;
                    count.worst = count.worst.min(count.now);
                    count.was_preempted |= matches!(why, Removal::PreemptedBy(_));
                    if matches!(why, Removal::Lost | Removal::Stranded) {
                        count.at_failure = count.at_failure.min(count.now);
                    }
                }
                Change::Created
                | Change::AwaitsVolume(_)
                | Change::Removed(..)
                | Change::NominationCleared(_) => {}
            }
        }
        let unevicted = applied.unevicted.iter().map(|&pod| Service::owning(cluster, pod));
        for service in unevicted.chain(applied.stuck.iter().copied().map(Service::Workload)) {
            self.0.entry(service).or_default().blocks = true;
        }
        if let Some(id) = applied.scaled {
            self.0.entry(Service::Workload(id)).or_default();
        }
    }

    fn results(&self, cluster: &Cluster) -> Vec<ServiceResult<Service>> {
        let result = |(&service, count): (&Service, &Count)| {
            let mut result = as_it_stands(cluster, service);
            result.before = result.end.saturating_add_signed(-count.now);
            result.at_failure = result.before.saturating_add_signed(count.at_failure);
            result.worst = result.before.saturating_add_signed(count.worst);
            result.unready[0] = result.unready[1].saturating_add_signed(-count.unready);
            result.blocks = count.blocks;
            match service {
                Service::Pod(_) if !count.was_preempted => result.role = Role::Unmanaged,
                // The primary serves while a Canary's target gets its pods.
                Service::Workload(id) if controllers::is_releasing(cluster, id) => {
                    result.wanted = result.wanted.min(result.before);
                }
                _ => {}
            }
            result
        };
        self.0.iter().map(result).collect()
    }
}
