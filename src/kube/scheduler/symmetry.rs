//! Fingerprints of a cluster that do not change when alike nodes, or alike pods, trade places.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::kube::state::{Cluster, NodeId, Origin, Place, PodId, VolumePlace};
use crate::sim::Symmetry;
use crate::stable_hash::digest;

/// The pods in the scheduler's queues.
pub type Queued = FxHashMap<PodId, Waits>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Waits {
    ForItsTurn,
    InBackoff,
}

/// A tie in the scheduler's queue.
pub struct TieSymmetry<'a> {
    pub cluster: &'a Cluster,
    pub queued: &'a Queued,
    pub options: Options<'a>,
}

pub enum Options<'a> {
    Nodes(PodId, &'a [NodeId]),
    Pods(&'a dyn Fn() -> Vec<PodId>),
    /// How many could act next, and one whose going first rules out no outcome.
    Turns(usize, &'a dyn Fn() -> Option<usize>),
}

impl Symmetry for TieSymmetry<'_> {
    fn reduce(&self) -> (Option<u128>, Vec<usize>) {
        let cluster = self.cluster;
        if let Options::Turns(_, harmless) = self.options
            && let Some(only) = harmless()
        {
            return (None, vec![only]);
        }
        let prints = Fingerprints::new(cluster, self.queued);
        let pod = |id: PodId| {
            let held = cluster.pod(id).pinned.or(cluster.pod(id).nominated);
            digest((pod_print(cluster, id), held.map(|node| prints.nodes[node.index()])))
        };
        let (subject, options) = match self.options {
            Options::Nodes(id, nodes) => {
                (pod(id), nodes.iter().map(|node| prints.nodes[node.index()]).collect_vec())
            }
            Options::Pods(pods) => (0, pods().into_iter().map(pod).collect()),
            Options::Turns(count, _) => (1, (0..count as u64).collect()),
        };
        let distinct = (0..options.len()).unique_by(|&at| options[at]).collect();
        (Some(prints.whole(cluster, subject)), distinct)
    }
}

/// For a settled cluster.
pub fn fingerprint(cluster: &Cluster) -> u128 {
    Fingerprints::new(cluster, &Queued::default()).whole(cluster, 0)
}

struct Fingerprints {
    /// Of each node, with the pods that are on it or wait for it.
    nodes: Vec<u64>,
    /// Of all other pods.
    without_node: u64,
}

impl Fingerprints {
    fn new(cluster: &Cluster, queued: &Queued) -> Self {
        let node = |at: usize| {
            let conditions = &cluster.node(NodeId::at(at)).conditions;
            let likeness = cluster.likeness(NodeId::at(at));
            digest((
                likeness,
                conditions.failed,
                (conditions.deleted, conditions.dormant),
                conditions.cordoned,
                conditions.taints.len(),
                conditions.finished_pods_gone,
            ))
        };
        let mut prints =
            Self { nodes: (0..cluster.node_slots()).map(node).collect(), without_node: 0 };
        let untried: FxHashSet<_> =
            cluster.work_queue.untried.iter().map(|&(_, pod)| pod).collect();
        for id in cluster.pod_ids() {
            let pod = cluster.pod(id);
            let waits = (pod.place == Place::Pending).then(|| {
                queued.get(&id).copied().or(untried.contains(&id).then_some(Waits::ForItsTurn))
            });
            let print = digest((pod_print(cluster, id), waits));
            let sum = match pod.node().or(pod.pinned).or(pod.nominated) {
                Some(node) => &mut prints.nodes[node.index()],
                None => &mut prints.without_node,
            };
            *sum = sum.wrapping_add(print);
        }
        prints.add_volumes(cluster);
        for &(set, node) in &cluster.work_queue.daemon_nodes {
            prints.nodes[node.index()] = prints.nodes[node.index()].wrapping_add(digest(set));
        }
        prints
    }

    /// A volume counts for the nodes that it singles out, since those can trade places with others.
    fn add_volumes(&mut self, cluster: &Cluster) {
        for (claim, place) in cluster.bindings() {
            let (nodes, rest) = match place {
                VolumePlace::Node(node) => (vec![*node], 0),
                VolumePlace::Domains { key, values } => {
                    match cluster.topology().key_named(key).filter(|key| key.unique) {
                        Some(key) => (
                            values.iter().filter_map(|it| Some(key.domain_named(it)?.0)).collect(),
                            0,
                        ),
                        None => (Vec::new(), digest(values)),
                    }
                }
                VolumePlace::Existing(volume) => (Vec::new(), digest(&volume.spec.meta.name)),
                VolumePlace::Anywhere => (Vec::new(), 0),
            };
            let print = digest((claim, rest));
            self.without_node = self.without_node.wrapping_add(print);
            nodes
                .iter()
                .for_each(|it| self.nodes[it.index()] = self.nodes[it.index()].wrapping_add(print));
        }
    }

    fn whole(&self, cluster: &Cluster, subject: u64) -> u128 {
        let sum = |prints: &mut dyn Iterator<Item = u64>| prints.fold(0, u64::wrapping_add);
        let workloads = sum(&mut cluster.workload_ids().map(|id| {
            let state = cluster.workload(id);
            let sizes = state.revisions().map(|it| (it.number, it.size)).collect_vec();
            digest((id, state.replicas, state.sized_for, state.progress, state.dormant, sizes))
        }));
        let work_queue = &cluster.work_queue;
        let refused = work_queue.refused.iter().map(|&(workload, _)| workload).collect_vec();
        let due = (
            &work_queue.workloads,
            &work_queue.releases,
            refused,
            work_queue.freed,
            work_queue.bound,
        );
        let rest = digest((subject, self.without_node, workloads, due));
        u128::from(sum(&mut self.nodes.iter().map(digest))) << 64 | u128::from(rest)
    }
}

/// All that tells a pod from another, but for its name and its node.
fn pod_print(cluster: &Cluster, id: PodId) -> (u64, bool, bool) {
    let pod = cluster.pod(id);
    // The id of a class that was made on the way depends on the way.
    let given = match &pod.origin {
        Origin::Input(given) => Some((pod.class, given.deletion_cost, given.starting)),
        Origin::Made(_) => None,
    };
    let member =
        pod.member.map(|it| (it.workload, it.revision, pod.pinned.is_none().then_some(it.slot)));
    (
        digest((
            given,
            member,
            pod.awaits_volume,
            (!cluster.scheduler_mode.ignores_age).then_some(pod.started),
            (pod.ready, pod.node_down, pod.terminating, pod.held),
        )),
        pod.pinned.is_some(),
        pod.nominated.is_some(),
    )
}
