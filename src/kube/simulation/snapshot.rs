//! A settled cluster as plain data.

use rustc_hash::FxHashMap;

use super::waiting;
use crate::kube::analysis::control_plane::Serving;
use crate::kube::controllers::{self, events};
use crate::kube::model::{Amount, CONTROL_PLANE, Component, UNLIMITED, ZONE};
use crate::kube::scheduler::{CycleState, PodInfo, volume_wait};
use crate::kube::state::{Cluster, NodeId, Place, WorkloadId};
use crate::sim::{Load, NodeState, NodeStatus, SharedList, Snapshot, UnitState, WorkloadState};

pub fn take(cluster: &Cluster) -> Snapshot {
    Snapshot {
        nodes: cluster.node_ids().map(|id| node(cluster, id)).collect(),
        units: pods(cluster),
        workloads: cluster
            .workload_ids()
            .map(|id| workload(cluster, id))
            .chain(control_plane(cluster))
            .collect(),
        ..Snapshot::default()
    }
}

/// Only while it is down: a static pod that went with its node is not missing.
fn control_plane(cluster: &Cluster) -> Option<WorkloadState> {
    let result =
        Serving::new(cluster).result(cluster).filter(|_| cluster.is_control_plane_down())?;
    let reason = match result.id {
        Component::Etcd => "etcd has no majority",
        Component::ApiServer => "no API server is left",
    };
    Some(WorkloadState {
        id: CONTROL_PLANE.to_owned(),
        desired: result.wanted,
        running: result.end,
        pending: 0,
        reason: Some(reason.to_owned()),
    })
}

fn node(cluster: &Cluster, id: NodeId) -> NodeState {
    let node = cluster.node(id);
    let (allocatable, used) = (&node.spec.allocatable.resources, &node.usage.requests);
    let share = |used: Amount, allocatable: Amount| {
        if allocatable > 0 { used as f64 / allocatable as f64 } else { 0.0 }
    };
    let sized = allocatable.cpu != UNLIMITED || allocatable.memory != UNLIMITED;
    NodeState {
        name: node.name().to_string(),
        guest: None,
        zone: node.spec.labels.get(ZONE).map(|zone| zone.to_string()),
        status: match (node.is_down(), node.conditions.cordoned) {
            (true, _) => NodeStatus::Failed,
            (_, true) if events::drainable_pods(cluster, &[id]).is_empty() => NodeStatus::Drained,
            (_, true) => NodeStatus::Cordoned,
            _ => NodeStatus::Up,
        },
        load: sized.then(|| Load {
            cpu: share(used.cpu, allocatable.cpu),
            memory: share(used.memory, allocatable.memory),
        }),
    }
}

fn pods(cluster: &Cluster) -> SharedList<UnitState> {
    let name = |node: NodeId| cluster.node(node).name().to_string();
    let mut messages = FxHashMap::default();
    let unit = |id| {
        let pod = cluster.pod(id);
        let pending = pod.place == Place::Pending;
        let reason = pending.then(|| {
            if pod.held {
                return pod.input()?.unschedulable.as_ref().map(ToString::to_string);
            }
            let alike = (pod.class, pod.pinned, pod.nominated.map(|_| id));
            messages
                .entry(alike)
                .or_insert_with(|| {
                    CycleState::new(cluster, PodInfo::for_pod(cluster, id)).message()
                })
                .clone()
        });
        let is_stateful = |id| cluster.workload(id).spec.is_stateful_set();
        let is_replaced =
            pod.node_down && pod.terminating && !pod.workload().is_some_and(is_stateful);
        let elsewhere = || Some(pod.input()?.node.as_ref()?.to_string()).filter(|_| !pending);
        UnitState {
            id: cluster.pod_name(id).to_string(),
            state: match (pod.node_down, pod.terminating) {
                (true, true) => "terminating",
                (true, false) => "unknown",
                _ if pending || pod.awaits_volume => "pending",
                _ => "running",
            },
            node: pod.node().map(name).or_else(elsewhere),
            unplaced: !pod.is_running() && !is_replaced,
            workload: pod.workload().map(|workload| cluster.workload(workload).name().to_string()),
            nominated: pod.nominated.map(name),
            reason: (reason.flatten())
                .or_else(|| waiting::why_stranded(cluster, id).map(str::to_owned))
                .or_else(|| Some(volume_wait(cluster, id)?.0)),
        }
    };
    cluster.pod_ids().map(unit).collect()
}

fn workload(cluster: &Cluster, id: WorkloadId) -> WorkloadState {
    let (heads, desired) = (cluster.headcount(id), controllers::desired(cluster, id));
    WorkloadState {
        id: cluster.workload(id).name().to_string(),
        desired,
        running: heads.running,
        pending: heads.pending,
        reason: (heads.total() < desired)
            .then(|| waiting::explain_missing_pods(cluster, id))
            .flatten(),
    }
}
