//! The shortcuts of the state and the scheduler against the plain way, on seeded clusters.

use fastrand::Rng;
use itertools::Itertools;

use super::scheduler::{CycleState, PodInfo, Sample};
use super::state::{Cluster, NodeId};
use super::testing::{self, RandomCluster};
use crate::kube::controllers::{self, events};
use crate::sim::Seeded;

const SEEDS: u64 = 60;
const SIZE: usize = 8;

fn one<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn settled(rng: &mut Rng) -> Cluster {
    let mut cluster = testing::cluster(&RandomCluster::new(rng.u64(..), SIZE).text());
    events::start(&mut cluster, &mut Seeded(0));
    cluster
}

fn apply_any_event(cluster: &mut Cluster, rng: &mut Rng) {
    let chooser = &mut Seeded(rng.u64(..));
    let nodes = cluster.node_ids().filter(|_| rng.u8(..4) == 0).collect_vec();
    let id = one(rng, &cluster.workload_ids().collect_vec());
    match rng.u8(..9) {
        0 | 1 => events::fail(cluster, &nodes, chooser),
        2 => events::recover(cluster, &nodes, chooser),
        3 => drop(events::drain(cluster, &nodes, chooser)),
        4 => events::undrain(cluster, &nodes, chooser),
        5 => events::scale(cluster, id, rng.u32(..16), chooser),
        6 => drop(events::rollout(cluster, id, chooser)),
        7 => {
            let other = testing::cluster(&RandomCluster::new(rng.u64(..), SIZE).text());
            events::apply(cluster, other.objects(), chooser)
        }
        _ => {
            let pod = cluster.pods_of(id).next();
            pod.into_iter()
                .for_each(|pod| events::delete(cluster, &cluster.pod_name(pod), chooser));
        }
    }
}

/// The tables, and what the indexes say of them.
fn snapshot(cluster: &Cluster) -> Vec<String> {
    let pods = cluster.pod_ids().map(|id| {
        let (pod, name) = (cluster.pod(id), cluster.pod_name(id));
        let pdbs = cluster.pdbs_of(pod.class).into_iter().map(|id| cluster.pdb_status(id));
        format!("{name} {:?} {:?} {} {:?}", pod.place, pod.member, pod.started, pdbs.collect_vec())
    });
    let nodes = cluster.node_ids().map(|id| cluster.node(id));
    let nodes = nodes.map(|node| format!("{:?} {:?} {:?}", node.conditions, node.usage, node.pods));
    let workloads = cluster.workload_ids().map(|id| {
        let sizes = cluster.workload(id).revisions().map(|it| (it.number, it.size)).collect_vec();
        let best =
            scored_one_by_one(&CycleState::new(cluster, PodInfo::new(cluster.current_class(id))));
        let progress = cluster.workload(id).progress;
        format!(
            "{:?} {} {sizes:?} {best:?} {progress:?}",
            cluster.headcount(id),
            controllers::desired(cluster, id)
        )
    });
    let pending = format!("{:?}", cluster.pending_pods().collect_vec());
    pods.chain(nodes).chain(workloads).chain([pending]).collect()
}

fn scored_one_by_one(cycle_state: &CycleState) -> Vec<NodeId> {
    let fitting = cycle_state.cluster.node_ids().filter(|&node| cycle_state.filter(node).is_ok());
    let fitting = fitting.map(Sample::alone).collect_vec();
    cycle_state.score(&fitting).best().map(|at| fitting[at].node).collect()
}

#[test]
fn a_rollback_restores_the_state_and_its_future() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut cluster = settled(rng);
        apply_any_event(&mut cluster, rng);
        let mut untouched = cluster.clone();
        let checkpoint = cluster.checkpoint();
        for _ in 0..2 {
            (0..3).for_each(|_| apply_any_event(&mut cluster, rng));
            cluster.rollback(&checkpoint);
            assert_eq!(snapshot(&cluster), snapshot(&untouched), "seed {seed}");
        }
        for twin in [&mut cluster, &mut untouched] {
            let rng = &mut rng.clone();
            (0..3).for_each(|_| apply_any_event(twin, rng));
        }
        assert_eq!(snapshot(&cluster), snapshot(&untouched), "seed {seed}");
    }
}

#[test]
fn the_shortlist_finds_the_nodes_that_scoring_all_of_them_finds() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut cluster = settled(rng);
        let checkpoint = cluster.checkpoint();
        for round in 0..12 {
            if round >= 8 {
                cluster.rollback(&checkpoint);
            }
            apply_any_event(&mut cluster, rng);
            let mut cache = cluster.resource_scores.clone();
            for id in cluster.workload_ids() {
                let cycle_state =
                    CycleState::new(&cluster, PodInfo::new(cluster.current_class(id)));
                let best = cycle_state.best_nodes(&mut cache).into_iter().sorted().collect_vec();
                assert_eq!(best, scored_one_by_one(&cycle_state), "seed {seed}");
                for spread in &cycle_state.class.hard_spread {
                    let counts = |node| cycle_state.is_eligible(spread, node);
                    let samples = cycle_state.survey().into_iter().filter(|it| counts(it.node));
                    let eligible = cluster.node_ids().filter(|&node| counts(node)).count();
                    assert_eq!(
                        samples.map(|it| it.stands_for).sum::<usize>(),
                        eligible,
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
