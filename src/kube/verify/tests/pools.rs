//! Brute force where ties decide which nodes there are, so that each run has its own scenarios.

use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;

use super::{KubeWorld, world};
use crate::finding::Notes;
use crate::kube::analysis::scenario;
use crate::kube::controllers;
use crate::kube::model::ZONE;
use crate::kube::testing::RandomCluster;
use crate::sim::{Event, NodeSelection, Replay, Scenario};
use crate::source::Sources;
use crate::verify::tests::{Odometer, question, seeds};
use crate::verify::{Question, ScenarioKind, Ties, Verdict, World, verify};

fn scenarios(settled: &KubeWorld, question: &Question) -> Vec<(ScenarioKind, Scenario)> {
    let cluster = &settled.cluster;
    let mut all = vec![(ScenarioKind::Settling, Scenario::default())];
    let zones = cluster.node_ids().filter_map(|it| cluster.node(it).spec.labels.get(ZONE)).unique();
    for count in 1..=question.failures {
        let by_zone = zones.clone().combinations(count).map(|zones| {
            let nodes = NodeSelection::Labelled { key: ZONE.into(), value: zones.iter().join(",") };
            Scenario::from_iter([Event::Fail(nodes)])
        });
        let by_node =
            cluster.node_ids().combinations(count).map(|it| scenario::failure(cluster, &it));
        let failures =
            if question.domain.is_some() { by_zone.collect_vec() } else { by_node.collect() };
        all.extend(failures.into_iter().map(|it| (ScenarioKind::failing(count), it)));
    }
    let drained = cluster.node_ids().filter(|_| question.drains);
    all.extend(drained.map(|it| (ScenarioKind::Drain, scenario::drain(cluster, it))));
    let rolled = controllers::rollout_subjects(cluster).into_iter().filter(|_| question.rollouts);
    all.extend(rolled.map(|(_, id)| (ScenarioKind::Rollout, scenario::rollout(cluster, id))));
    all
}

/// `None` if it takes more runs than there are.
fn can_lose(given: &KubeWorld, question: &Question, runs: &mut Range<usize>) -> Option<bool> {
    let mut settling = Odometer::default();
    loop {
        let mut settled = given.clone();
        runs.next()?;
        settled.settle(&mut settling);
        let all = if settling.has_merged { Vec::new() } else { scenarios(&settled, question) };
        for (kind, scenario) in all {
            let mut playing = Odometer::default();
            loop {
                runs.next()?;
                if !question.lost(kind, settled.play(&scenario, &mut playing).unwrap()).is_empty() {
                    return Some(true);
                }
                if !playing.turn() {
                    break;
                }
            }
        }
        if !settling.turn() {
            return Some(false);
        }
    }
}

#[test]
fn with_pools_the_verdict_is_that_of_brute_force() {
    let (mut grown, mut undecided) = (Vec::new(), 0);
    for seed in seeds(30) {
        let text = RandomCluster::new(seed, 2).with_pools().text();
        let question = Question { ties: Ties::All, ..question(&mut Rng::with_seed(!seed), true) };
        let (sources, _) = Sources::with_file("cluster.yaml", &text);
        let given = KubeWorld { sources: &sources, ..world(&text) };
        let about = format!("seed {seed}: {question:?}\n{text}");
        let Some(can_lose) = can_lose(&given, &question, &mut (0..600)) else { continue };
        let truth = if can_lose { Verdict::Fails } else { Verdict::Holds };
        let claim = verify(&given, &question, &|_| (), &mut Notes::default()).expect(&about);
        // A loss on a node that the seeded run lacks has no scenario to show it.
        undecided += usize::from(claim.verdict() == Verdict::Unknown);
        assert!([truth, Verdict::Unknown].contains(&claim.verdict()), "{truth:?}, {about}");
        for example in &claim.counterexamples {
            let (mut settled, mut replay) =
                (given.clone(), Replay::new(question.seed, &example.choices));
            settled.settle(&mut replay);
            let result = settled.play(&Scenario { events: example.events.clone() }, &mut replay);
            assert!(!question.lost(example.kind, result.expect(&about)).is_empty(), "{about}");
        }
        grown.extend((!given.cluster.growth_log.read().is_empty()).then_some(truth));
    }
    assert!(grown.contains(&Verdict::Holds) && grown.contains(&Verdict::Fails), "{grown:?}");
    assert!(undecided * 10 <= grown.len(), "{undecided} undecided, and {} grew", grown.len());
}
