//! The loop of the brute-force test. It has no rounds, lines or backoff lists: at each step any
//! controller may act, and any pending pod may be tried that no new pod outranks.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use itertools::Itertools;

use super::turns::Actor;
use crate::kube::controllers::autoscaler::Autoscaler;
use crate::kube::controllers::delivery;
use crate::kube::scheduler::Queue;
use crate::kube::state::{Cluster, PodId};
use crate::sim::{Chooser, Symmetry, Tie, TieKind};

type Act = fn(&mut Cluster, &mut Queue, Actor, &mut dyn Chooser);

pub fn settle(cluster: &mut Cluster, chooser: &mut dyn Chooser, act: Act) {
    // The pods that found no node since the last change to any pod.
    let mut failed = BTreeSet::new();
    let mut autoscaler = Autoscaler::default();
    loop {
        let work = &cluster.work_queue;
        let daemons = work.daemon_nodes.iter().map(|&(set, node)| Actor::DaemonSetOn(set, node));
        let controllers =
            daemons.chain(work.workloads.iter().copied().map(Actor::Controller)).collect_vec();
        let new = work.untried.iter().filter(|it| cluster.pending_pods().contains(&it.1));
        let highest = new.map(|(priority, _)| priority.0).max().unwrap_or(i32::MIN);
        let is_due =
            |pod: &PodId| !failed.contains(pod) && cluster.class_of(*pod).priority >= highest;
        let pods = cluster.pending_pods().filter(is_due).collect_vec();
        let options = controllers.len() + pods.len();
        if options == 0 {
            cluster.work_queue.untried.clear();
            if delivery::resume(cluster) {
                continue;
            }
            if !autoscaler.scale_up(cluster, chooser) {
                return;
            }
            failed.clear();
            continue;
        }
        let tie = Tie { kind: TieKind::Turn, subject: "", options, name: &|_| String::new() };
        let at = if options == 1 { 0 } else { chooser.pick_with(&tie, &Exact(cluster, &failed)) };
        let changes = cluster.journal().len();
        match at.checked_sub(controllers.len()).map(|at| pods[at]) {
            None => act(cluster, &mut Queue::default(), controllers[at], chooser),
            Some(pod) => {
                cluster.work_queue.untried.retain(|it| it.1 != pod);
                Queue::default().schedule(cluster, pod, chooser);
                failed.insert(pod);
            }
        }
        if cluster.journal().len() > changes {
            failed.clear();
        }
    }
}

/// The state with every name in it, so that no two nodes or pods are taken for one another.
struct Exact<'a>(&'a Cluster, &'a BTreeSet<PodId>);

impl Symmetry for Exact<'_> {
    fn reduce(&self) -> (Option<u128>, Vec<usize>) {
        let Exact(cluster, failed) = *self;
        let work = &cluster.work_queue;
        let pods = cluster.pod_ids().map(|id| {
            let pod = cluster.pod(id);
            let waits = (failed.contains(&id), work.untried.iter().any(|it| it.1 == id));
            let revision = pod.member.map(|it| it.revision);
            let flags = [pod.ready, pod.is_running(), pod.terminating];
            (
                cluster.pod_name(id),
                pod.node(),
                pod.pinned,
                pod.nominated,
                revision,
                pod.started,
                flags,
                waits,
            )
        });
        let workloads = cluster.workload_ids().map(|id| cluster.workload(id)).map(|it| {
            (
                it.replicas,
                it.sized_for,
                it.progress,
                it.revisions().map(|it| (it.number, it.size)).collect_vec(),
            )
        });
        let nodes =
            cluster.node_ids().map(|id| (cluster.node(id).name(), &cluster.node(id).conditions));
        let volumes = cluster.bindings().map(|it| format!("{it:?}")).sorted().collect_vec();
        let refused = work.refused.iter().map(|it| it.0).collect_vec();
        let queues = (&work.workloads, &work.daemon_nodes, &work.releases, refused);
        let state = (
            pods.sorted().collect_vec(),
            workloads.collect_vec(),
            nodes.collect_vec(),
            volumes,
            queues,
        );
        (Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(state).into()), Vec::new())
    }
}
