//! What a disruption budget allows at present, as the disruption controller works it out.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::{ClassId, Cluster, NodeId, PdbId, QueryId};
use crate::kube::model::{IntOrPercent, Pdb, PdbLimit};

#[derive(Clone, Debug)]
pub struct PdbState {
    pub spec: Arc<Pdb>,
    pub query: QueryId,
    /// The node of each finished Job pod that it selects. The disruption controller still sees those.
    pub(super) finished_job_pods: Vec<Option<NodeId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PdbStatus {
    pub healthy: u32,
    /// The pods that the selected workloads want. `None` if a DaemonSet or Job is among them and the limit
    /// depends on the number: the controller then allows nothing.
    pub expected: Option<u32>,
    pub needed: u32,
}

impl PdbStatus {
    pub fn allowed(&self) -> u32 {
        if self.expected.unwrap_or(0) == 0 { 0 } else { self.healthy.saturating_sub(self.needed) }
    }
}

impl Cluster {
    /// The budgets that select pods of this class, in the order of the input.
    pub fn pdbs_of(&self, class: ClassId) -> Vec<PdbId> {
        let queries = self.pod_index.members(class).queries.iter();
        let mut pdbs: Vec<_> =
            queries.flat_map(|&query| &self.pod_index.query(query).pdbs).copied().collect();
        pdbs.sort();
        pdbs
    }

    pub fn pdb_status(&self, id: PdbId) -> PdbStatus {
        let pdb = &self.pdbs[id];
        let (mut healthy, mut existing) = (0, 0);
        let mut workloads = BTreeSet::new();
        let is_there = |node: &Option<NodeId>| {
            node.is_none_or(|node| {
                self.nodes[node].exists() && !self.nodes[node].conditions.finished_pods_gone
            })
        };
        let mut lacks_scale = pdb.finished_job_pods.iter().any(is_there);
        for &class in &self.pod_index.query(pdb.query).classes {
            let (members, pod) = (self.pod_index.members(class), &self.classes[class].admitted_pod);
            healthy += members.healthy.unsigned_abs();
            existing += members.existing.unsigned_abs();
            match pod.workload {
                Some(workload) if members.existing > 0 => drop(workloads.insert(workload)),
                None if pod.foreign_owner => lacks_scale |= members.existing > 0,
                _ => {}
            }
        }
        let scale = |workload| {
            Some(self.workload(workload))
                .filter(|state| state.spec.has_scale())
                .map(|state| state.replicas)
        };
        let expected = match pdb.spec.limit.map(|limit| limit.value) {
            None => Some(0),
            Some(PdbLimit::MinAvailable(IntOrPercent::Count(_))) => Some(existing),
            Some(_) if lacks_scale => None,
            Some(_) => workloads.into_iter().map(scale).sum(),
        };
        let needed = pdb.spec.limit.map_or(0, |limit| limit.needed(expected.unwrap_or(existing)));
        PdbStatus { healthy, expected, needed }
    }

    /// Whether an unready pod may be evicted without taking one of the allowed disruptions.
    pub fn lets_unready_pods_go(&self, id: PdbId) -> bool {
        let PdbStatus { healthy, expected, needed } = self.pdb_status(id);
        self.pdbs[id].spec.always_evicts_unready
            || expected.is_some() && (1..=healthy).contains(&needed)
    }

    pub fn has_finished_job_pods(&self, node: NodeId) -> bool {
        self.index.finished_job_hosts.contains(&node)
    }

    pub(super) fn index_finished_job_pods(&mut self) {
        let objects = self.objects.clone();
        let finished = objects.pods.iter().filter(|pod| pod.finished && pod.is_of_job());
        let by_namespace = finished.into_group_map_by(|pod| &pod.meta.name.namespace);
        for pdb in &mut self.pdbs {
            let pods = by_namespace.get(&pdb.spec.meta.name.namespace).into_iter().flatten();
            for pod in pods.filter(|pod| {
                pdb.spec.selector.as_ref().is_some_and(|it| it.matches(&pod.meta.labels))
            }) {
                let node = pod
                    .node
                    .as_ref()
                    .and_then(|name| self.index.node_ids.get(&name.value).copied());
                pdb.finished_job_pods.push(node);
                self.index.finished_job_hosts.extend(node);
            }
        }
    }

    /// `disruptionsAllowed`: a dump's own figure until something happens, and then ours.
    pub fn disruptions_allowed(&self, id: PdbId) -> u32 {
        let reported = self.pdbs[id].spec.reported_allowance.filter(|_| self.is_as_given());
        reported.unwrap_or_else(|| self.pdb_status(id).allowed())
    }
}
