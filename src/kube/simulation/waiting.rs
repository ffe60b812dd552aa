//! Says what waits for what in a stuck rollout or a blocked drain.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::releases;
use crate::kube::analysis::pdbs::awaited_pod;
use crate::kube::controllers;
use crate::kube::model::{Controller, PodRequest, Strategy, UNREACHABLE};
use crate::kube::scheduler::{CycleState, PodInfo, tie_in_words, volume_wait};
use crate::kube::state::{Cluster, PdbId, PodId, WorkloadId};
use crate::meta::{Effect, ObjectName, Taint};
use crate::words;

/// "POD is pending: MESSAGE"
pub fn pending(cluster: &Cluster, pod: PodId) -> String {
    let message =
        CycleState::new(cluster, PodInfo::for_pod(cluster, pod)).message().unwrap_or_default();
    let ties = cluster.class_of(pod).claims.iter().filter_map(|claim| tie_in_words(cluster, claim));
    let ties: String = ties.take(1).map(|tie| format!("; {tie}")).collect();
    format!("{} is pending: {}{ties}.", cluster.pod_name(pod), message.trim_end_matches('.'))
}

/// Why a workload has fewer pods than it wants, pending ones included.
pub fn explain_missing_pods(cluster: &Cluster, id: WorkloadId) -> Option<String> {
    if cluster.is_control_plane_down() {
        return Some("the control plane is down".to_owned());
    }
    if let Some(refusal) = releases::explain_refused_pods(cluster, id) {
        return Some(refusal);
    }
    if let Some((wait, _)) = cluster.pods_of(id).find_map(|pod| volume_wait(cluster, pod)) {
        return Some(wait);
    }
    match &cluster.workload(id).spec.controller {
        Controller::StatefulSet(set) if !set.parallel => Some(format!(
            "its next pod is not created until {} runs",
            cluster.pod_name(cluster.first_pending(id)?)
        )),
        Controller::Deployment { paused: Some(_), .. } => Some("it is paused".to_owned()),
        _ => None,
    }
}

/// Sentences on a rollout that has not finished.
pub fn explain_rollout(cluster: &Cluster, id: WorkloadId) -> Vec<String> {
    match cluster.pair(id) {
        Some(pair) => {
            releases::explain_canary(cluster, &pair, |awaited| explain_update(cluster, awaited))
        }
        None => explain_update(cluster, id),
    }
}

/// The same for one workload, whatever release it is part of.
fn explain_update(cluster: &Cluster, id: WorkloadId) -> Vec<String> {
    let state = cluster.workload(id);
    let new = cluster.revision_headcount(id, &state.current).running;
    let old = cluster.headcount(id).running - new;
    let mut sentences = vec![format!(
        "{} has {new} of {} running, and {}.",
        state.name(),
        words::count(controllers::desired(cluster, id), "new pod"),
        words::count(old, "old one")
    )];
    let waiting = cluster.first_pending(id);
    sentences.extend(waiting.map(|pod| pending(cluster, pod)));
    sentences.extend(
        cluster.pods_of(id).find_map(|pod| volume_wait(cluster, pod)).map(|(wait, _)| wait + "."),
    );
    sentences.extend(
        cluster.workload_refusal(id).map(|why| format!("Its new pods are refused: {why}.")),
    );

    let in_order = matches!(&state.spec.controller, Controller::StatefulSet(set) if !set.parallel);
    if in_order && waiting.is_some_and(|pod| cluster.is_outdated(pod)) {
        sentences.push("That pod is of an earlier revision, but a StatefulSet replaces none while one is pending: delete it.".to_owned());
    } else if old > 0 {
        sentences.extend(old_pods_stay(cluster, id));
        let in_the_way = waiting.map(|pod| own_obstacles(cluster, id, pod)).unwrap_or_default();
        if !in_the_way.is_empty() {
            let names = words::list(in_the_way.into_iter().map(|pod| cluster.pod_name(pod)));
            sentences.push(format!(
                "So each waits for the other: the new pod is kept out by the old {names}."
            ));
        }
    }
    sentences
}

/// The old pods of the workload that shut its new pod out of a node.
fn own_obstacles(cluster: &Cluster, id: WorkloadId, pod: PodId) -> Vec<PodId> {
    let cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, pod));
    let is_old = |&pod: &PodId| cluster.pod(pod).workload() == Some(id) && cluster.is_outdated(pod);
    let obstacles = cluster.node_ids().flat_map(|node| {
        let Err(rejection) = cycle_state.filter(node) else { return Vec::new() };
        if let Some(pod) = cycle_state.obstacle(node, &rejection) {
            return vec![pod];
        }
        let hosted = cluster.node(node).pods.iter().copied().filter(is_old).collect_vec();
        if cycle_state.fits_without(node, &hosted) { hosted } else { Vec::new() }
    });
    obstacles.filter(is_old).sorted().dedup().collect()
}

fn old_pods_stay(cluster: &Cluster, id: WorkloadId) -> Option<String> {
    const ON_DELETE: &str = "With the strategy OnDelete, old pods stay until someone deletes them.";
    let state = cluster.workload(id);
    Some(match &state.spec.controller {
        Controller::Deployment { strategy, .. } => match &strategy.value {
            Strategy::Rolling(rolling) => releases::allowance(rolling, state.replicas),
            _ => return None,
        },
        Controller::DaemonSet { strategy } => match &strategy.value {
            Strategy::Rolling(rolling)
                if rolling.daemon_set_limits(controllers::desired(cluster, id)).surge > 0 =>
            {
                "With maxSurge, a node's old pod stays until its new one runs.".to_owned()
            }
            Strategy::Rolling(_) => {
                "No more old pods go until the new ones run: maxUnavailable is used up.".to_owned()
            }
            _ => ON_DELETE.to_owned(),
        },
        Controller::StatefulSet(set) => match (set.on_delete, set.partition) {
            (Some(_), _) => ON_DELETE.to_owned(),
            (_, Some(partition)) if cluster.first_pending(id).is_none() => {
                format!("The pods below partition {} keep the old revision.", partition.value)
            }
            _ => "A StatefulSet replaces no further pod until that one runs.".to_owned(),
        },
        Controller::Rollout(rollout) => releases::stable_pods_stay(cluster, id, rollout),
        Controller::ReplicaSet => return None,
    })
}

/// Sentences on the pods that a drain could not evict.
pub fn explain_drain(cluster: &Cluster, left: &[PodId]) -> Vec<String> {
    let mut by_pdbs: BTreeMap<Vec<PdbId>, Vec<PodId>> = BTreeMap::new();
    let mut by_webhook: BTreeMap<String, Vec<_>> = BTreeMap::new();
    let (back, left): (Vec<PodId>, Vec<_>) =
        left.iter().partition(|&&pod| cluster.is_newly_bound(pod));
    let (terminating, left): (Vec<PodId>, Vec<_>) =
        left.into_iter().partition(|&pod| cluster.pod(pod).terminating);
    for pod in left {
        let class = cluster.pod(pod).class;
        match cluster.refusing(PodRequest::Evict, class) {
            Some(webhook) => {
                by_webhook.entry(webhook.to_string()).or_default().push(cluster.pod_name(pod))
            }
            None => by_pdbs.entry(cluster.pdbs_of(class)).or_default().push(pod),
        }
    }
    let refused =
        |(why, pods)| format!("{} cannot be evicted: {why}.", words::list::<ObjectName>(pods));
    let mut sentences = by_webhook.into_iter().map(refused).collect_vec();
    for (pods, why) in [
        (back, "A toleration of the cordon lets these pods come to the drained node"),
        (terminating, "These pods stay Terminating, because their node is dead"),
    ] {
        if !pods.is_empty() {
            let names = words::list(pods.into_iter().map(|pod| cluster.pod_name(pod)));
            sentences.push(format!("{why}: {names}."));
        }
    }
    for (pdbs, pods) in by_pdbs {
        let pods = words::list(pods.into_iter().map(|pod| cluster.pod_name(pod)));
        if let [pdb] = pdbs[..] {
            sentences.push(format!("{pods} cannot be evicted: {}.", pdb_state(cluster, pdb)));
            sentences.extend(awaited_pod(cluster, pdb).map(|pod| {
                format!("The PDB waits for a replacement, but {}", pending(cluster, pod))
            }));
        } else {
            let names = words::list(pdbs.into_iter().map(|pdb| &cluster.pdb(pdb).spec.meta.name));
            sentences.push(format!("{pods} cannot be evicted: Kubernetes refuses a pod under more than one PDB, here {names}."));
        }
    }
    sentences
}

fn pdb_state(cluster: &Cluster, id: PdbId) -> String {
    let (spec, status) = (&cluster.pdb(id).spec, cluster.pdb_status(id));
    let name = &spec.meta.name;
    match (spec.limit, status.expected) {
        (None, _) => {
            format!("{name} has neither minAvailable nor maxUnavailable, so it allows nothing")
        }
        (Some(limit), None | Some(0)) => format!(
            "{name} allows nothing, as its {} works only for pods whose controllers have `replicas`",
            limit.value
        ),
        (Some(limit), _) => format!(
            "{name} ({}) needs {} and has {}",
            limit.value,
            words::count(status.needed, "healthy pod"),
            status.healthy
        ),
    }
}

/// Why a pod is still on its dead node.
pub fn why_stranded(cluster: &Cluster, id: PodId) -> Option<&'static str> {
    let pod = cluster.pod(id);
    let node = cluster.node(pod.node().filter(|_| pod.node_down)?);
    let no_execute = [Taint::new(UNREACHABLE, Effect::NoExecute)];
    Some(if pod.terminating {
        "Terminating until the dead node is back or removed (see --dead-nodes)"
    } else if !cluster.class_of(id).nodes.evicted_by(&no_execute) {
        "not evicted from the dead node, because a toleration has no tolerationSeconds"
    } else if cluster.is_control_plane_down() {
        "not evicted from the dead node, because the control plane is down"
    } else if node.conditions.failed {
        "not evicted from the dead node, because the node controller stops evictions when so many nodes are down"
    } else {
        "not evicted from the dead node, which has no NoExecute taint"
    })
}
