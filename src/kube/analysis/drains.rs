//! The PodDisruptionBudgets that stop a drain halfway, because a replacement pod has no node.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::diagnosis::{diagnose, spare_nodes};
use super::pdbs::awaited_pod;
use super::play::play;
use super::scenario;
use super::{Analysis, SetId};
use crate::finding::Diagnosis;
use crate::kube::state::{Cluster, NodeId, PdbId};
use crate::sim::Seeded;

/// The first drain found that a PDB blocks.
pub struct BlockedDrain {
    pub node: NodeId,
    /// That of the replacement pod.
    pub set: SetId,
    pub diagnosis: Diagnosis,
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
                let pod = awaited_pod(after, pdb)?;
                let set = analysis.sets.with_pod(after, pod)?;
                Some((pdb, BlockedDrain { node, set, diagnosis: diagnose(after, pod) }))
            }));
        };
        let drain = scenario::drain(&analysis.settled, node);
        analysis.what_if(|it| play(it, &drain, &mut Seeded::default(), judge).ok());
    }
    blocked
}

/// A drain waits for a replacement only where a node has more pods of a PDB than it lets go at once.
fn worth_draining(analysis: &Analysis) -> BTreeMap<NodeId, Vec<PdbId>> {
    let cluster = &analysis.settled;
    let mut nodes = BTreeMap::<_, Vec<_>>::new();
    for (pdb, _, sets) in analysis.pdbs() {
        let allowed = cluster.pdb_status(pdb).allowed() as usize;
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
        if allowed > 0
            && sets.iter().all(is_judged)
            && !(analysis.is_large && sets.iter().all(has_spare_nodes))
        {
            hosts.into_iter().for_each(|(node, _)| nodes.entry(node).or_default().push(pdb));
        }
    }
    nodes
}
