use fastrand::Rng;
use itertools::Itertools;

use crate::platform::{Options, StandIn};
use crate::proxmox::PLATFORM;
use crate::verify::tests::{Subject, assert_varied, question, read, seeds};

fn some(rng: &mut Rng, from: &[String], count: std::ops::RangeInclusive<usize>) -> Vec<String> {
    let count = rng.usize(count);
    rng.choose_multiple(from.iter().cloned(), count)
}

fn rule(rng: &mut Rng, number: usize, nodes: &[String]) -> String {
    let all = (100..107).map(|id| format!("vm:{id}")).collect_vec();
    let (kind, resources, rest) = match rng.u8(..5) {
        0 => ("resource", some(rng, &all, 2..=2), "affinity positive".to_owned()),
        1 | 2 => ("resource", some(rng, &all, 2..=3), "affinity negative".to_owned()),
        _ => {
            let (listed, is_ranked) = (some(rng, nodes, 1..=4), rng.u8(..3) == 0);
            let rank = |node| format!("{node}:{}", rng.u8(..=u8::from(is_ranked)));
            let listed = listed.iter().map(rank).join(",");
            ("node", some(rng, &all, 1..=2), format!("nodes {listed}\n\tstrict {}", rng.u8(..2)))
        }
    };
    format!("{kind}-affinity: r{number}\n\tresources {}\n\t{rest}\n", resources.join(","))
}

#[test]
fn the_verdict_is_that_of_brute_force() {
    let verdicts = seeds(150).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let names = (0..rng.usize(3..=6)).map(|node| format!("node{node}")).collect_vec();
        let input = (0..rng.usize(1..5)).map(|number| rule(rng, number, &names)).join("\n");
        let stand_in = StandIn { names, zones: Some(3), ..StandIn::default() };
        let zones = (0..).filter_map(|at| stand_in.zone(at));
        let nodes = stand_in.names.iter().cloned().zip(zones).collect_vec();
        let options = Options { stand_in: Some(stand_in), ..Options::default() };
        let subject = Subject {
            platform: &*read(&PLATFORM, &[("rules.cfg", input.clone())], &options),
            question: &question(rng, true),
            nodes: &nodes,
            has_drains: true,
            rollouts: &[],
            input: &input,
        };
        subject.check(usize::MAX)
    });
    assert_varied(&verdicts.collect_vec());
}
