//! What a disruption budget allows at present, as the disruption controller works it out.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{ClassId, Cluster, PdbId, QueryId};
use crate::kube::model::{IntOrPercent, Pdb, PdbLimit};

#[derive(Clone, Debug)]
pub struct PdbState {
    pub spec: Arc<Pdb>,
    pub query: QueryId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PdbStatus {
    pub healthy: u32,
    /// The pods that the selected workloads want. `None` if a DaemonSet is among them and the limit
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
        let (mut healthy, mut existing, mut foreign) = (0, 0, 0);
        let mut workloads = BTreeSet::new();
        for &class in &self.pod_index.query(pdb.query).classes {
            let (members, pod) = (self.pod_index.members(class), &self.classes[class].admitted_pod);
            healthy += members.healthy.unsigned_abs();
            existing += members.existing.unsigned_abs();
            match pod.workload {
                Some(workload) if members.existing > 0 => drop(workloads.insert(workload)),
                None if pod.foreign_owner => foreign += members.existing.unsigned_abs(),
                _ => {}
            }
        }
        let scale = |workload| {
            Some(self.workload(workload))
                .filter(|state| !state.spec.is_daemon_set())
                .map(|state| state.replicas)
        };
        let expected = match pdb.spec.limit.map(|limit| limit.value) {
            None => Some(0),
            Some(PdbLimit::MinAvailable(IntOrPercent::Count(_))) => Some(existing),
            // An owner that the input lacks is taken to want the pods that it has.
            Some(_) => {
                workloads.into_iter().map(scale).sum::<Option<u32>>().map(|wanted| wanted + foreign)
            }
        };
        let needed = pdb.spec.limit.map_or(0, |limit| limit.needed(expected.unwrap_or(existing)));
        PdbStatus { healthy, expected, needed }
    }

    /// `disruptionsAllowed`: a dump's own figure until something happens, and then ours.
    pub fn disruptions_allowed(&self, id: PdbId) -> u32 {
        let reported = self.pdbs[id].spec.reported_allowance.filter(|_| self.is_as_given());
        reported.unwrap_or_else(|| self.pdb_status(id).allowed())
    }
}
