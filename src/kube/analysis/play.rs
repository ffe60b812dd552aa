//! Simulates a scenario on a checkpoint, and tells what becomes of each service that it touches.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::control_plane::Serving;
use super::event::{Applied, Changes, apply};
use super::lookup;
use crate::kube::controllers;
use crate::kube::model::{CONTROL_PLANE, Component, QuorumMembership, ServiceNeed};
use crate::kube::state::{Change, Cluster, Grounds, Place, PodId, Removal, WorkloadId};

use crate::sim::{Chooser, LookupError, Scenario};
use crate::verify::{Grade, Need, Role, ServiceResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    Workload(WorkloadId),
    /// One that belongs to no workload.
    Pod(PodId),
    ControlPlane,
}

impl Service {
    /// The pod's workload, or the control plane, or else the pod.
    pub fn owning(cluster: &Cluster, pod: PodId) -> Self {
        match cluster.pod(pod).workload() {
            Some(id) => Service::Workload(id),
            None if cluster.pod(pod).input().and_then(Component::run_by).is_some() => {
                Service::ControlPlane
            }
            None => Service::Pod(pod),
        }
    }

    pub fn name(self, cluster: &Cluster) -> String {
        match self {
            Service::Workload(id) => cluster.workload(id).name().to_string(),
            Service::Pod(id) => cluster.pod_name(id).to_string(),
            Service::ControlPlane => CONTROL_PLANE.to_owned(),
        }
    }
}

/// How many of its own pods a workload surely gets by with. One that shares a service with others
/// may need all of them.
pub fn need(cluster: &Cluster, id: WorkloadId) -> Need {
    match service_need(cluster, id) {
        Some(service) if service.members.len() > 1 => Need::Percent(100),
        service => service.map_or(Need::One, |it| it.need.value),
    }
}

pub fn service_need(cluster: &Cluster, id: WorkloadId) -> Option<&ServiceNeed> {
    cluster.objects().service_need(cluster.workload(id).name()).map(|it| &**it)
}

/// The workloads whose pods are counted together with this one's, itself included.
pub fn service_members(cluster: &Cluster, id: WorkloadId) -> Vec<WorkloadId> {
    let names = service_need(cluster, id).map(|it| &it.members).filter(|all| all.len() > 1);
    names.map_or(vec![id], |all| {
        all.iter().filter_map(|name| cluster.workload_named(name)).collect()
    })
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
    let before = cluster.checkpoint();
    let mut counts = Counts { control_plane: Serving::new(cluster), ..Counts::default() };
    let played = scenario.events.iter().try_for_each(|event| {
        let applied = apply(cluster, changes, event, chooser)?;
        counts.add(cluster, &applied);
        Ok(())
    });
    let answer = played.map(|()| look(cluster, &counts.results(cluster)));
    cluster.rollback(&before);
    answer
}

/// What the event that has just been applied did to each service that it touched.
pub fn results(cluster: &Cluster, applied: &Applied) -> Vec<ServiceResult<Service>> {
    let control_plane = applied.control_plane.unwrap_or_else(|| Serving::new(cluster));
    let mut counts = Counts { control_plane, ..Counts::default() };
    counts.add(cluster, applied);
    counts.results(cluster)
}

/// Every workload, every pod that belongs to none, and the control plane.
pub fn services(cluster: &Cluster) -> impl Iterator<Item = ServiceResult<Service>> {
    let workloads = cluster.workload_ids().map(|id| as_it_stands(cluster, Service::Workload(id)));
    let alone = cluster.pod_ids().filter(|&id| Service::owning(cluster, id) == Service::Pod(id));
    let unmanaged =
        |id| ServiceResult { role: Role::Unmanaged, ..as_it_stands(cluster, Service::Pod(id)) };
    workloads.chain(alone.map(unmanaged)).chain(control_plane(cluster, &Serving::new(cluster)))
}

/// The workload with this id, with the counts of its whole service, as yet untouched.
pub fn untouched(cluster: &Cluster, id: &str) -> Option<ServiceResult> {
    let own = as_it_stands(cluster, Service::Workload(lookup::workload_in_full(cluster, id)?));
    Some(with_other_members(cluster, own, &Count::default()).with_id(id.to_owned()))
}

fn control_plane(cluster: &Cluster, serving: &Serving) -> Option<ServiceResult<Service>> {
    Some(serving.result(cluster)?.with_id(Service::ControlPlane))
}

/// The services that have a pending pod or fewer pods than they want, or want fewer than they need.
pub fn unplaced(cluster: &Cluster) -> Vec<ServiceResult<Service>> {
    let short = cluster
        .workload_ids()
        .filter(|&id| cluster.headcount(id).running < controllers::desired(cluster, id));
    let pending = cluster.pending_pods().chain(cluster.pods_awaiting_volumes());
    let pending = pending.map(|pod| Service::owning(cluster, pod));
    let services = short.map(Service::Workload).chain(pending).sorted().dedup().collect_vec();
    let too_small = cluster
        .workload_ids()
        .filter(|&id| service_need(cluster, id).is_some())
        .map(Service::Workload)
        .filter(|service| services.binary_search(service).is_err())
        .map(|it| with_other_members(cluster, as_it_stands(cluster, it), &Count::default()))
        .filter(|it| it.wanted < it.needed());
    let result = |service| {
        let result = as_it_stands(cluster, service);
        // It has all the pods that it wants and one more that is pending: its update is stuck.
        let result = ServiceResult { blocks: result.running() >= result.wanted, ..result };
        with_other_members(cluster, result, &Count::default())
    };
    let down =
        control_plane(cluster, &Serving::new(cluster)).filter(|it| it.grade() == Grade::Down);
    services.iter().copied().map(result).chain(too_small).chain(down).collect()
}

fn as_it_stands(cluster: &Cluster, service: Service) -> ServiceResult<Service> {
    match service {
        Service::ControlPlane => control_plane(cluster, &Serving::new(cluster))
            .unwrap_or(ServiceResult::untouched(service, 0, 0)),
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

/// The same result with the counts of its whole service, if that has several workloads.
fn with_other_members(
    cluster: &Cluster,
    own: ServiceResult<Service>,
    count: &Count,
) -> ServiceResult<Service> {
    let Service::Workload(id) = own.id else { return own };
    let Some(service) = service_need(cluster, id).filter(|it| it.members.len() > 1) else {
        return own;
    };
    let members = service_members(cluster, id)
        .into_iter()
        .map(|it| as_it_stands(cluster, Service::Workload(it)));
    let members = members.collect_vec();
    let total = |count: fn(&ServiceResult<Service>) -> u32| members.iter().map(count).sum();
    let (wanted, end, unready) =
        (total(|it| it.wanted), total(|it| it.end), [total(|it| it.unready[1]); 2]);
    let is_bystander = !own.is_short();
    count.fill(ServiceResult {
        need: service.need.value,
        wanted,
        end,
        unready,
        is_bystander,
        ..own
    })
}

#[derive(Default)]
struct Counts {
    own: BTreeMap<Service, Count>,
    /// For each service of several workloads, under the first of them.
    shared: BTreeMap<WorkloadId, Count>,
    has_failure: bool,
    control_plane: Serving,
}

/// The numbers are of ready pods, counted from what there was before the scenario.
#[derive(Default)]
struct Count {
    now: i32,
    at_failure: i32,
    worst: i32,
    /// The fewest while a node of an upgrade was drained, which is when that is graded.
    while_drained: Option<i32>,
    /// Likewise of the pods that run and are not ready.
    unready: i32,
    blocks: bool,
    was_preempted: bool,
    /// How many stayed on their nodes, and came back with them.
    restarted: u32,
}

impl Count {
    fn add(&mut self, cluster: &Cluster, id: PodId, change: Change) {
        // Only a pod of the input can run without being ready.
        let is_unready = cluster.pod(id).is_given_unready() && !cluster.pod(id).ready;
        let pods = if is_unready { &mut self.unready } else { &mut self.now };
        match change {
            Change::Bound(_, grounds) => {
                *pods += 1;
                self.restarted += u32::from(grounds == Grounds::Restarted && !is_unready);
            }
            Change::Removed(why, Place::On(_) | Place::Elsewhere) => {
                *pods -= 1;
                if !(why == Removal::Evicted && controllers::migrates(cluster, id)) {
                    self.worst = self.worst.min(self.now);
                }
                self.was_preempted |= matches!(why, Removal::PreemptedBy(_));
                if matches!(why, Removal::Lost | Removal::Stranded) {
                    self.at_failure = self.at_failure.min(self.now);
                }
            }
            Change::Created
            | Change::AwaitsVolume(_)
            | Change::Removed(..)
            | Change::NominationCleared(_) => {}
        }
    }

    /// Works out the earlier counts of a result from its last one.
    fn fill(&self, result: ServiceResult<Service>) -> ServiceResult<Service> {
        let before = result.end.saturating_add_signed(-self.now);
        let [at_failure, worst] =
            [self.at_failure, self.worst].map(|it| before.saturating_add_signed(it));
        let unready = [result.unready[1].saturating_add_signed(-self.unready), result.unready[1]];
        let end = before
            .saturating_add_signed(self.while_drained.map_or(self.now, |it| it.min(self.now)));
        ServiceResult { before, at_failure, worst, end, unready, ..result }
    }
}

impl Counts {
    /// Adds the event that has just been applied.
    fn add(&mut self, cluster: &Cluster, applied: &Applied) {
        self.control_plane.add(cluster, &[]);
        applied.control_plane.into_iter().for_each(|later| self.control_plane.extend(later));
        let mut drained = applied.upgraded.out.iter().map(|&(_, at)| at).peekable();
        // Only a count that has changed can be lower than at the last drain.
        let mut changed = Vec::new();
        for (at, &(id, change)) in cluster.journal().iter().enumerate() {
            while drained.next_if_eq(&at).is_some() {
                self.note_drained(changed.drain(..));
            }
            changed.extend(drained.peek().map(|_| Service::owning(cluster, id)));
            let pod = cluster.pod(id);
            let has_lost_its_node =
                matches!(change, Change::Removed(Removal::Lost | Removal::Stranded, _))
                    || pod.pinned.is_some_and(|node| cluster.node(node).conditions.failed);
            if has_lost_its_node && pod.member.is_some() && pod.is_daemon(cluster) {
                continue;
            }
            self.has_failure |=
                matches!(change, Change::Removed(Removal::Lost | Removal::Stranded, _));
            self.own.entry(Service::owning(cluster, id)).or_default().add(cluster, id, change);
            let workload = pod.workload().filter(|&it| service_need(cluster, it).is_some());
            if let Some(members @ [first, _, ..]) =
                workload.map(|it| service_members(cluster, it)).as_deref()
            {
                self.shared.entry(*first).or_default().add(cluster, id, change);
                members
                    .iter()
                    .for_each(|&it| _ = self.own.entry(Service::Workload(it)).or_default());
            }
        }
        self.note_drained(changed.into_iter());
        let unevicted = applied.unevicted.iter().map(|&pod| Service::owning(cluster, pod));
        for service in unevicted.chain(applied.stuck.iter().copied().map(Service::Workload)) {
            self.own.entry(service).or_default().blocks = true;
        }
        if let Some(id) = applied.scaled {
            self.own.entry(Service::Workload(id)).or_default();
        }
    }

    fn note_drained(&mut self, changed: impl Iterator<Item = Service>) {
        let note =
            |it: &mut Count| it.while_drained = Some(it.while_drained.unwrap_or(0).min(it.now));
        let mut changed = changed.peekable();
        if changed.peek().is_some() {
            self.shared.values_mut().for_each(note);
        }
        changed.for_each(|service| self.own.get_mut(&service).into_iter().for_each(note));
    }

    fn results(&self, cluster: &Cluster) -> Vec<ServiceResult<Service>> {
        let result = |(&service, count): (&Service, &Count)| {
            let mut result = count.fill(as_it_stands(cluster, service));
            result.blocks = count.blocks;
            match service {
                Service::Pod(_) if !count.was_preempted => result.role = Role::Unmanaged,
                // The primary serves while a Canary's target gets its pods.
                Service::Workload(id)
                    if result.before == 0 && controllers::is_releasing(cluster, id) =>
                {
                    result.wanted = 0;
                }
                _ => {}
            }
            self.as_quorum(cluster, result)
        };
        let own = self.own.iter().filter(|(service, _)| **service != Service::ControlPlane);
        let touched = control_plane(cluster, &self.control_plane)
            .filter(|_| self.control_plane.has_changed(cluster));
        own.map(result).chain(touched).collect()
    }

    fn as_quorum(&self, cluster: &Cluster, own: ServiceResult<Service>) -> ServiceResult<Service> {
        let Service::Workload(id) = own.id else { return own };
        let Some(service) = service_need(cluster, id) else { return own };
        let shared = service_members(cluster, id).first().and_then(|first| self.shared.get(first));
        let mut result = with_other_members(cluster, own, shared.unwrap_or(&Count::default()));
        let restarted = shared.or(self.own.get(&result.id)).map_or(0, |count| count.restarted);
        let survivors = result.at_failure + restarted;
        match service.membership {
            QuorumMembership::LeavesOnCleanStop if !self.has_failure => result.need = Need::One,
            QuorumMembership::ReplacedByMajority if result.falls_below_need(survivors) => {
                result.end = survivors;
            }
            _ => {}
        }
        result
    }
}
