mod causes;
mod crowded;
mod impact;
mod pools;
mod upgrade;
mod zonal;

use fastrand::Rng;
use itertools::Itertools;

use super::parts;
use super::world::KubeWorld;
use crate::kube::PLATFORM;
use crate::kube::analysis::{Changes, scenario};
use crate::kube::controllers;
use crate::kube::state::{NodeId, Scheduling};
use crate::kube::testing::{self, RandomCluster};
use crate::platform::Options;
use crate::sim::{Chooser, Scenario, Seeded, Tie};
use crate::source::Sources;
use crate::verify::tests::{Subject, assert_varied, question, read, seeds};
use crate::verify::{Question, ScenarioKind, World};

static NO_SOURCES: std::sync::LazyLock<Sources> = std::sync::LazyLock::new(Sources::default);
static NO_CHANGES: Changes = Vec::new();

#[test]
fn the_verdict_is_that_of_brute_force() {
    let verdicts = seeds(60).map(|seed| {
        let random = RandomCluster::new(seed, 2);
        let input = random.text();
        let events = (seed % 8 == 7).then(|| "drain n0".parse().unwrap()).into_iter().collect();
        let subject = Subject {
            platform: &read(&PLATFORM, &[("cluster.yaml", input.clone())], &Options::default()),
            question: &Question { events, ..question(&mut Rng::with_seed(!seed), true) },
            nodes: &random.nodes,
            has_drains: true,
            rollouts: &random.rollouts,
            input: &input,
        };
        subject.check(400)
    });
    assert_varied(&verdicts.collect_vec());
}

/// Picks at random, and as often as `bias` says what it picked last, which crowds nodes.
struct Dice {
    rng: Rng,
    bias: f32,
    last: usize,
}

impl Chooser for Dice {
    fn pick(&mut self, tie: &Tie) -> usize {
        if self.rng.f32() >= self.bias {
            self.last = self.rng.usize(..60);
        }
        self.last % tie.options
    }
}

fn world(text: &str) -> KubeWorld<'static> {
    KubeWorld { cluster: testing::cluster(text), sources: &NO_SOURCES, changes: &NO_CHANGES }
}

/// The scenarios that the proof covers, one by one or with all of their kind.
fn covered(world: &KubeWorld, question: &Question) -> Vec<(ScenarioKind, Scenario)> {
    let (cluster, proof) = (&world.cluster, world.proof(question));
    let failures = (1..=2).flat_map(|count| cluster.node_ids().combinations(count));
    let rollouts = controllers::rollout_subjects(cluster).into_iter().filter(|_| question.rollouts);
    let all = failures
        .map(|set| (ScenarioKind::failing(set.len()), scenario::failure(cluster, &set)))
        .chain(cluster.node_ids().map(|it| (ScenarioKind::Drain, scenario::drain(cluster, it))))
        .chain(rollouts.map(|(_, id)| (ScenarioKind::Rollout, scenario::rollout(cluster, id))))
        .chain([(ScenarioKind::Settling, Scenario::default())]);
    all.filter(|(kind, scenario)| proof.covers_all(*kind) || proof.covers(scenario, &mut 0))
        .collect()
}

fn lost(
    world: &mut KubeWorld,
    (kind, scenario): &(ScenarioKind, Scenario),
    question: &Question,
    chooser: &mut dyn Chooser,
) -> Vec<String> {
    question.lost(*kind, world.play(scenario, chooser).unwrap())
}

/// Brute force cannot go this far, and scores would hide most of what a wrong proof allows.
#[test]
fn what_the_proof_covers_loses_nothing_on_any_nodes_that_fit() {
    let mut proved = 0;
    for seed in seeds(250) {
        let random = RandomCluster::new(seed, 3);
        let random = if seed % 3 == 2 { random.with_layers() } else { random };
        let (text, mut rng) = (random.text(), Rng::with_seed(!seed));
        let question = Question { rollouts: true, ..question(&mut rng, false) };
        let mut given = world(&text);
        given.cluster.scheduler_mode.scheduling = Scheduling::AnyFit;
        let always = covered(&given, &question);
        proved += always.len() as u64;
        for run in 0..if always.is_empty() { 1 } else { 12 } {
            let dice = &mut Dice { rng: rng.fork(), bias: [0.0, 0.7, 0.9][run % 3], last: run };
            let mut settled = given.clone();
            settled.settle(dice);
            let from_here = if run < 2 { covered(&settled, &question) } else { Vec::new() };
            for scenario in always.iter().chain(&from_here).chain(&from_here) {
                let lost = lost(&mut settled, scenario, &question, dice);
                assert!(
                    lost.is_empty(),
                    "seed {seed}: {scenario:?} loses {lost:?}\n{question:?}\n{text}"
                );
            }
        }
    }
    assert!(proved > seeds(250).end, "only {proved} scenarios were proved");
}

/// Too rare for the random clusters: evicting `urgent` costs the budget a pod that nothing replaces.
#[test]
fn a_drain_is_not_proved_while_an_evicted_pod_may_preempt() {
    let text = "
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 4}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: shop},
 spec: {minAvailable: 2, selector: {matchLabels: {app: shop}}}}";
    let pod = |name: &str, app: &str, owner: &str, node: &str, cpu: u8, priority: u8| {
        format!(
            "\n---\n{{apiVersion: v1, kind: Pod,
             metadata: {{name: {name}, labels: {{app: {app}}}, ownerReferences: [{owner}]}},
             spec: {{nodeName: {node}, priority: {priority},
                     containers: [{{image: i, resources: {{requests: {{cpu: {cpu}}}}}}}]}}}}"
        )
    };
    let set =
        |name| format!("{{apiVersion: apps/v1, kind: ReplicaSet, name: {name}, controller: true}}");
    let pods = [
        pod("web-1", "shop", &set("web"), "a", 0, 0),
        pod("web-2", "shop", &set("web"), "a", 0, 0),
        pod("urgent-1", "urgent", &set("urgent"), "a", 4, 9),
        pod("bare", "shop", "", "b", 4, 0),
    ];
    let question = question(&mut Rng::with_seed(0), false);
    let mut world = world(&(text.to_owned() + &pods.concat()));
    let covered = covered(&world, &question);
    let drain = (ScenarioKind::Drain, scenario::drain(&world.cluster, NodeId::at(0)));
    assert!(!covered.is_empty() && !covered.contains(&drain));
    world.settle(&mut Seeded(0));
    let lost = lost(&mut world, &drain, &question, &mut Seeded(0));
    assert_eq!(lost, ["replicaset/default/web", "pod/default/bare"]);
}

/// Aimed ties find most losses before a search starts, so brute force seldom shows these rules.
#[test]
fn capacity_tells_nodes_apart_and_ties_workloads_together() {
    let node = |name: &str, status: &str| {
        format!("---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}}}, {status}}}\n")
    };
    let workload = |name: &str| {
        format!(
            "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, spec: {{
             selector: {{matchLabels: {{app: {name}}}}},
             template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{containers: [{{image: i}}]}}}}}}}}\n"
        )
    };
    let cluster = |last: &str| {
        let objects =
            [node("a", ""), node("b", ""), node("c", last), workload("web"), workload("db")];
        testing::cluster(&objects.concat())
    };
    let shape = |cluster| {
        (parts::likeness(&cluster, None).to_vec(), parts::unrelated_groups(&cluster).len())
    };
    assert_eq!(shape(cluster("")), (vec![0, 0, 0], 2));
    assert_eq!(shape(cluster("status: {allocatable: {cpu: 4}}")), (vec![0, 0, 2], 0));
}
