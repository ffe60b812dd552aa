mod crowded;
mod sketch;

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;

use self::sketch::Sketch;
use super::parts;
use super::world::KubeWorld;
use crate::kube::model::Flagger;
use crate::kube::state::Cluster;
use crate::kube::state::Scheduling;
use crate::kube::{Input, PLATFORM};
use crate::platform::{Options, ReadContext, Reader};
use crate::sim::{Chooser, Seeded, Tie};
use crate::source::{Sources, for_each_document};
use crate::verify::tests::{Subject, assert_varied, question, read, seeds};
use crate::verify::{Question, ScenarioKind, Trial, World};

#[test]
fn the_verdict_is_that_of_brute_force() {
    let verdicts = seeds(60).map(|seed| {
        let sketch = Sketch::new(seed, 2);
        let input = sketch.text();
        let subject = Subject {
            platform: &*read(&PLATFORM, &[("cluster.yaml", input.clone())], &Options::default()),
            question: &question(&mut Rng::with_seed(!seed), true),
            nodes: &sketch.nodes,
            has_drains: true,
            rollouts: &sketch.rollouts,
            input: &input,
        };
        subject.check(if seeds(0).is_empty() { 200 } else { 3000 })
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

fn world(text: &str, question: &Question) -> KubeWorld {
    let (sources, file) = Sources::of("cluster.yaml", text);
    let (file, mut input) = (sources.file(file), Input::default());
    let read = for_each_document(file, |document| {
        input.read_document(&document.root, file, &mut ReadContext::default()).map(drop)
    });
    read.expect(text);
    input.objects.flagger = Flagger::new(&[]);
    input.objects.link();
    input.objects.derive_workloads(|_| true);
    KubeWorld::new(Cluster::new(Arc::new(input.objects)).unwrap(), question)
}

/// The scenarios that the proof covers, one by one or with all of their kind.
fn covered(world: &KubeWorld, question: &Question) -> Vec<Trial> {
    let (outline, proof) = (world.outline(question), world.proof(question));
    let nodes = 0..outline.nodes.len();
    let failures = (1..=2).flat_map(|count| {
        let sets = nodes.clone().combinations(count);
        sets.map(move |set| (ScenarioKind::failing(count), Trial::Fail(set)))
    });
    let all = failures
        .chain(nodes.clone().map(|node| (ScenarioKind::Drain, Trial::Drain(node))))
        .chain((0..outline.rollouts.len()).map(|at| (ScenarioKind::Rollout, Trial::Rollout(at))))
        .chain([(ScenarioKind::Settling, Trial::Settle)]);
    let covered =
        all.filter(|(kind, trial)| proof.covers_all(*kind) || proof.covers(trial, &mut 0));
    covered.map(|(_, trial)| trial).collect()
}

/// Brute force cannot go this far, and scores would hide most of what a wrong proof allows.
#[test]
fn what_the_proof_covers_loses_nothing_on_any_nodes_that_fit() {
    let mut proved = 0;
    for seed in seeds(250) {
        let (text, mut rng) = (Sketch::new(seed, 3).text(), Rng::with_seed(!seed));
        let question = Question { rollouts: true, ..question(&mut rng, false) };
        let mut given = world(&text, &question);
        given.cluster.scheduler_mode.scheduling = Scheduling::AnyFit;
        let always = covered(&given, &question);
        proved += always.len() as u64;
        for run in 0..if always.is_empty() { 1 } else { 12 } {
            let dice = &mut Dice { rng: rng.fork(), bias: [0.0, 0.7, 0.9][run % 3], last: run };
            let mut settled = given.clone();
            settled.settle(dice);
            let from_here = if run < 2 { covered(&settled, &question) } else { Vec::new() };
            for trial in always.iter().chain(&from_here).chain(&from_here) {
                let lost = settled.play(trial, question.require, dice).lost;
                assert!(
                    lost.is_empty(),
                    "seed {seed}: {trial:?} loses {lost:?}\n{question:?}\n{text}"
                );
            }
        }
    }
    assert!(proved > seeds(250).end, "only {proved} scenarios were proved");
}

/// Too rare for the sketches: evicting `urgent` costs the budget a pod that nothing replaces.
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
    let mut world = world(&(text.to_owned() + &pods.concat()), &question);
    let covered = covered(&world, &question);
    assert!(covered.contains(&Trial::Settle) && !covered.contains(&Trial::Drain(0)));
    world.settle(&mut Seeded(0));
    let lost = world.play(&Trial::Drain(0), question.require, &mut Seeded(0)).lost;
    assert_eq!(lost, ["replicaset/default/web"]);
}

/// Aimed ties find most losses before a search starts, so brute force seldom shows these rules.
#[test]
fn room_tells_nodes_apart_and_ties_workloads_together() {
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
        world(&objects.concat(), &question(&mut Rng::with_seed(0), false)).cluster
    };
    let shape = |cluster| (parts::likeness(&cluster, None).to_vec(), parts::of(&cluster).count());
    assert_eq!(shape(cluster("")), (vec![0, 0, 0], 2));
    assert_eq!(shape(cluster("status: {allocatable: {cpu: 4}}")), (vec![0, 0, 2], 1));
}
