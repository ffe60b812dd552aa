use fastrand::Rng;
use itertools::Itertools;

use crate::finding::Notes;
use crate::kube::PLATFORM;
use crate::kube::testing::RandomCluster;
use crate::platform::{Options, Platform, PlatformKind, Resized, SizeRequest, StandIn};
use crate::sim::LookupError;
use crate::size::{Verified, fewest};
use crate::source::{Result, Sources};
use crate::verify::tests::{question, read, seeds};
use crate::verify::{Question, Verdict};

/// Trying every number stops here.
const MOST_NODES: usize = 8;

fn verified(platform: &dyn Platform, sources: &Sources, question: &Question) -> Result<Verified> {
    let mut notes = Notes::default();
    let result = platform.verify(sources, question, &|_| (), &mut notes).map(Option::unwrap);
    Ok(Verified { result: LookupError::gather([result])?.remove(0), notes })
}

/// The manifests of a random cluster, without its nodes and its pods.
fn manifests(random: &RandomCluster) -> String {
    let is_dumped = |line: &str| {
        ["Node", "Pod"].iter().any(|kind| line.contains(&format!(r#""kind":"{kind}""#)))
    };
    random.text().lines().filter(|line| !is_dumped(line)).join("\n")
}

/// Stand-ins and pools are read afresh for each number, as a user would try them.
#[test]
fn size_equals_trying_every_number_in_turn() {
    let answers = seeds(24).map(|seed| {
        let (random, mut rng) = (RandomCluster::new(seed, 2), Rng::with_seed(!seed));
        let (upgrade, surge) = (rng.u8(..5) == 0, rng.u32(..2));
        let question = Question { upgrade, surge, budget: 50_000, ..question(&mut rng, true) };
        let cpu = rng.i128(2..5);
        let shape =
            StandIn { names: Vec::new(), zones: Some(3), size: vec![("cpu".into(), cpu * 1000)] };
        let input = |count: usize| {
            let pool = format!(
                "\n---\n{{apiVersion: ha-rules/v1, kind: NodePools, \
                 pools: [{{name: p, count: {count}, zones: [z0, z1, z2], size: {{cpu: {cpu}}}}}]}}"
            );
            let (text, stand_in) = match seed % 3 {
                0 => (manifests(&random), Some(shape.resized(count))),
                1 => (manifests(&random) + &pool, None),
                _ => (random.text(), None),
            };
            read(&PLATFORM, &[("cluster.yaml", text)], &Options { stand_in, ..Options::default() })
        };
        let (given, sources) = input(3);
        let request = SizeRequest {
            pool: (seed % 3 == 1).then_some("p"),
            stand_in: &shape,
            question: &question,
        };
        let sizing = given.sizing(&request).unwrap().unwrap();
        let passes = |&count: &usize| {
            let (platform, sources) = match (seed % 3, sizing.with(count)) {
                (2, Ok(Resized::Cluster(platform))) => (platform, input(count).1),
                _ => input(count),
            };
            verified(&*platform, &sources, &question)
                .is_ok_and(|it| it.result.verdict() != Verdict::Fails)
        };
        let expected = (1..=MOST_NODES).find(passes);
        let verify =
            |platform: Box<dyn Platform>, question| verified(&*platform, &sources, &question);
        let size = fewest(PlatformKind::Kubernetes, &*sizing, question.clone(), &verify);
        let needed = size.ok().and_then(|size| size.needed()).filter(|&count| count <= MOST_NODES);
        assert_eq!(needed, expected, "seed {seed}: {question:?}\n{}", random.text());
        needed
    });
    assert!(answers.collect_vec().iter().unique().count() > 4, "the answers are too alike");
}
