//! The workloads that cannot replace a pod when one node fails.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::diagnosis::{diagnose, spare_nodes};
use super::play::{Service, play};
use super::scenario;
use super::{Analysis, SetId};
use crate::finding::{Diagnosis, ObstacleKind};
use crate::kube::state::{Cluster, NodeId};
use crate::sim::Seeded;
use crate::verify::ServiceResult;

/// The first failure found that a workload does not recover from.
pub struct Stranded {
    pub set: SetId,
    pub node: NodeId,
    pub diagnosis: Diagnosis,
}

pub fn stranded(analysis: &Analysis) -> Vec<Stranded> {
    let (settled, sets) = (&analysis.settled, &analysis.sets);
    // Pods of negative priority are there to make way.
    let must_recover = analysis.running().filter(|&(id, set, _)| {
        settled.class(set.class).priority >= 0 && !analysis.is_releasing(id)
    });
    let mut open: FxHashSet<_> = must_recover.map(|(id, ..)| id).collect();
    let mut stranded = Vec::new();
    for node in worth_failing(analysis) {
        let mut hosted =
            settled.node(node).pods.iter().filter_map(|&it| sets.with_pod(settled, it));
        if !hosted.any(|set| open.contains(&set)) {
            continue;
        }
        let judge = |after: &Cluster, results: &[ServiceResult<Service>]| {
            let lost =
                results.iter().filter(|it| it.is_short()).filter_map(|result| match &result.id {
                    Service::Workload(id) => {
                        Some((sets.with_workload(*id)?, after.first_pending(*id)?))
                    }
                    _ => None,
                });
            let lost = lost.collect_vec();
            for &(set, pod) in lost.iter().filter(|(set, _)| open.contains(set)).collect_vec() {
                let diagnosis = diagnose(after, pod);
                let is_lost = |other| other != set && lost.iter().any(|&(id, _)| id == other);
                let follows = diagnosis.has(|kind| matches!(kind, ObstacleKind::Affinity(_)));
                if !(follows && sets.partners(set).any(is_lost)) {
                    open.remove(&set);
                    stranded.push(Stranded { set, node, diagnosis });
                }
            }
        };
        let failure = scenario::failure(settled, &[node]);
        analysis.what_if(|it| play(it, &failure, &mut Seeded::default(), judge).ok());
    }
    stranded
}

/// In a large cluster, only a node of each workload that has fewer than two nodes to spare.
fn worth_failing(analysis: &Analysis) -> Vec<NodeId> {
    let cluster = &analysis.settled;
    if !analysis.is_large {
        return cluster.node_ids().collect();
    }
    let tight = analysis
        .running()
        .filter(|(_, set, _)| !set.daemon && spare_nodes(cluster, set.class, 2) < 2);
    let hosts =
        tight.filter_map(|(.., id)| cluster.pods_of(id).find_map(|pod| cluster.pod(pod).node()));
    hosts.sorted().dedup().collect()
}
