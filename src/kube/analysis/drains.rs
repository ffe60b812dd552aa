//! The PodDisruptionBudgets that stop a drain, because they wait for a pod that has no node or is not ready.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::diagnosis::{diagnose, spare_nodes};
use super::pdbs::awaited_pod;
use super::play::play;
use super::scenario;
use super::{Analysis, SetId};
use crate::finding::Diagnosis;
use crate::kube::state::{Cluster, NodeId, PdbId, PodId};
use crate::meta::ObjectName;
use crate::sim::Seeded;

/// The first drain found that a PDB blocks.
pub struct BlockedDrain {
    pub node: NodeId,
    /// That of the pod that the PDB waits for.
    pub set: SetId,
    pub awaited: Awaited,
}

pub enum Awaited {
    Replacement(Diagnosis),
    /// A pod that a dump shows as not ready.
    Unready(ObjectName),
}

pub fn blocked(analysis: &Analysis) -> BTreeMap<PdbId, BlockedDrain> {
    let mut blocked = BTreeMap::new();
    for (node, mut pdbs) in worth_draining(analysis) {
        pdbs.retain(|pdb| !blocked.contains_key(pdb));
        if pdbs.is_empty() {
            continue;
        }
        let judge = |after: &Cluster, _: &[_]| {
            let staying =
                after.node(node).pods.iter().filter(|&&it| !after.pod(it).is_daemon(after));
            let holding = staying.flat_map(|&pod| after.pdbs_of(after.pod(pod).class)).unique();
            blocked.extend(holding.filter(|pdb| pdbs.contains(pdb)).filter_map(|pdb| {
                let (pod, awaited) = match awaited_pod(after, pdb) {
                    Some(pod) => (pod, Awaited::Replacement(diagnose(after, pod))),
                    None if after.pdb_status(pdb).allowed() > 0 => return None,
                    None => unready_pod(after, pdb)
                        .map(|pod| (pod, Awaited::Unready(after.pod_name(pod))))?,
                };
                let set = analysis.sets.with_pod(after, pod)?;
                Some((pdb, BlockedDrain { node, set, awaited }))
            }));
        };
        let drain = scenario::drain(&analysis.settled, node);
        analysis.what_if(|it| play(it, &drain, &mut Seeded::default(), judge).ok());
    }
    blocked
}

fn unready_pod(cluster: &Cluster, pdb: PdbId) -> Option<PodId> {
    let (pod_index, query) = (cluster.pod_index(), cluster.pdb(pdb).query);
    let hosts = pod_index.query(query).bound.nodes();
    let pods = hosts.flat_map(|node| &cluster.node(node).pods).copied();
    pods.filter(|&pod| {
        !cluster.pod(pod).is_ready() && pod_index.matches(query, cluster.pod(pod).class)
    })
    .min()
}

/// A drain waits only where a node has more pods of a PDB than it lets go at once.
fn worth_draining(analysis: &Analysis) -> BTreeMap<NodeId, Vec<PdbId>> {
    let cluster = &analysis.settled;
    let mut nodes = BTreeMap::<_, Vec<_>>::new();
    for (pdb, _, sets) in analysis.pdbs() {
        let status = cluster.pdb_status(pdb);
        let allowed = status.allowed() as usize;
        let bound = &cluster.pod_index().query(cluster.pdb(pdb).query).bound;
        let hosts = bound.iter().map(|(node, pods)| (node, pods.all.unsigned_abs() as usize));
        let hosts = hosts.filter(|&(_, pods)| pods > allowed).collect_vec();
        let Some(most) = hosts.iter().map(|&(_, pods)| pods).max() else { continue };
        let has_spare_nodes = |&set: &SetId| {
            let enough = (most + 1).min(cluster.node_slots());
            spare_nodes(cluster, analysis.sets[set].class, enough) == enough
        };
        let is_judged =
            |&set: &SetId| !analysis.is_excluded(set) && analysis.pending(set).is_empty();
        let can_wait = match allowed {
            // With all its pods ready, its limit alone is the cause, and that needs no simulation.
            0 => (status.healthy as usize) < hosts.iter().map(|&(_, pods)| pods).sum(),
            _ => !(analysis.is_large && sets.iter().all(has_spare_nodes)),
        };
        if can_wait && sets.iter().all(is_judged) {
            hosts.into_iter().for_each(|(node, _)| nodes.entry(node).or_default().push(pdb));
        }
    }
    nodes
}
