use fastrand::Rng;
use itertools::Itertools;

use super::{Dice, world};
use crate::kube::PLATFORM;
use crate::kube::state::Scheduling;
use crate::kube::testing::RandomCluster;
use crate::platform::Options;
use crate::sim::{Event, NodeSelection};
use crate::verify::tests::{Subject, assert_varied, read, seeds};
use crate::verify::{Question, Require, ScenarioKind, World};

fn question(rng: &mut Rng) -> Question {
    Question {
        failures: 0,
        drains: false,
        rollouts: false,
        upgrade: true,
        surge: rng.choice([0, 0, 1, 1, 2]).unwrap(),
        require: if rng.u8(..3) == 0 { Require::Uptime } else { Require::Recovery },
        seed: rng.u64(..3),
        // With few samples, the search has losses left to find.
        samples: rng.u64(..2),
        ..Question::default()
    }
}

#[test]
fn the_verdict_on_an_upgrade_is_that_of_brute_force() {
    let clusters = seeds(40).map(|seed| (seed, RandomCluster::new(seed, 2)));
    let verdicts = clusters.filter(|(_, random)| random.nodes.len() <= 3).map(|(seed, random)| {
        let input = random.text();
        let subject = Subject {
            platform: &read(&PLATFORM, &[("cluster.yaml", input.clone())], &Options::default()),
            question: &question(&mut Rng::with_seed(!seed)),
            nodes: &random.nodes,
            has_drains: true,
            rollouts: &[],
            input: &input,
        };
        subject.check_upgrade(400)
    });
    assert_varied(&verdicts.collect_vec());
}

#[test]
fn an_upgrade_that_is_proved_loses_nothing_on_any_nodes_that_fit() {
    let mut proved = 0;
    for seed in seeds(300) {
        let (random, mut rng) = (RandomCluster::new(seed, 3), Rng::with_seed(!seed));
        let (text, question) = (random.text(), question(&mut rng));
        let mut given = world(&text);
        given.cluster.scheduler_mode.scheduling = Scheduling::AnyFit;
        if !given.proof(&question).covers_all(ScenarioKind::Upgrade) {
            continue;
        }
        proved += 1;
        for run in 0..8 {
            let dice = &mut Dice { rng: rng.fork(), bias: [0.0, 0.7, 0.9][run % 3], last: run };
            let (mut world, mut order) =
                (given.clone(), random.nodes.iter().map(|it| it.0.clone()).collect_vec());
            world.settle(dice);
            rng.shuffle(&mut order);
            for nodes in order.chunks(question.surge.max(1) as usize) {
                let step = Event::Upgrade {
                    nodes: NodeSelection::Named(nodes.to_vec()),
                    surge: question.surge,
                };
                let lost = question.lost(ScenarioKind::Upgrade, world.step(&step, dice).unwrap());
                assert!(
                    lost.is_empty(),
                    "seed {seed}: {step} of {order:?} loses {lost:?}\n{question:?}\n{text}"
                );
            }
        }
    }
    assert!(proved * 30 > seeds(300).end, "only {proved} upgrades were proved");
}
