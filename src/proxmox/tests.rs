//! Laws that hold for any rules, on seeded small clusters and against plain brute force.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::{Config, RngSeed};

use super::PLATFORM;
use crate::answer::RuleKind;
use crate::finding::{Finding, Notes};
use crate::platform::{Options, Platform, ReadContext, StandIn};
use crate::sim::{Event, Seeded, UnitState};
use crate::source::Sources;

const NODES: usize = 3;
const RESOURCES: usize = 6;

/// A rule on resources `vm:100` up and nodes `node0` up.
#[derive(Clone, Debug)]
enum RuleSpec {
    Together(Vec<usize>),
    Apart(Vec<usize>),
    Nodes { resources: Vec<usize>, nodes: Vec<usize>, strict: bool },
}

/// Each rule with the number in its name.
type Rules = [(usize, RuleSpec)];

impl RuleSpec {
    fn section(&self, number: usize) -> String {
        let list = |resources: &[usize]| resources.iter().map(|it| format!("vm:10{it}")).join(",");
        let (kind, resources, rest) = match self {
            Self::Together(resources) => ("resource", resources, "affinity positive".to_owned()),
            Self::Apart(resources) => ("resource", resources, "affinity negative".to_owned()),
            Self::Nodes { resources, nodes, strict } => {
                let nodes = nodes.iter().map(|node| format!("node{node}")).join(",");
                ("node", resources, format!("nodes {nodes}\n\tstrict {}", u8::from(*strict)))
            }
        };
        format!("{kind}-affinity: r{number}\n\tresources {}\n\t{rest}\n", list(resources))
    }

    /// With `failed` given, a preference binds too for as long as one of its nodes is left.
    fn is_met(&self, places: &[usize], failed: Option<usize>) -> bool {
        match self {
            Self::Together(resources) => resources.iter().map(|&it| places[it]).all_equal(),
            Self::Apart(resources) => resources.iter().map(|&it| places[it]).all_unique(),
            Self::Nodes { resources, nodes, strict } => {
                let binds = *strict || failed.is_some_and(|failed| nodes[..] != [failed]);
                !binds || resources.iter().all(|&it| nodes.contains(&places[it]))
            }
        }
    }
}

fn can_be_met(rules: &Rules, failed: Option<usize>) -> bool {
    let nodes = (0..NODES).filter(|&node| Some(node) != failed);
    let mut placements = std::iter::repeat_n(nodes, RESOURCES).multi_cartesian_product();
    placements.any(|places| rules.iter().all(|(_, rule)| rule.is_met(&places, failed)))
}

fn rules() -> impl Strategy<Value = Vec<(usize, RuleSpec)>> {
    let resources = |count| subsequence((0..RESOURCES).collect_vec(), count);
    let nodes = subsequence((0..NODES).collect_vec(), 1..=NODES);
    let rule = prop_oneof![
        1 => resources(2..=2).prop_map(RuleSpec::Together),
        4 => resources(2..=3).prop_map(RuleSpec::Apart),
        2 => (resources(1..=1), nodes, prop::bool::weighted(0.8))
            .prop_map(|(resources, nodes, strict)| RuleSpec::Nodes { resources, nodes, strict }),
    ];
    vec(rule, 1..9).prop_map(|rules| rules.into_iter().enumerate().collect())
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let event = (0..4_usize, 0..NODES).prop_map(|(verb, node)| {
        format!("{} node{node}", ["fail", "recover", "drain", "undrain"][verb]).parse().unwrap()
    });
    vec(event, 0..4)
}

fn read(text: &str) -> Box<dyn Platform> {
    let (sources, file) = Sources::with_file("rules.cfg", text);
    let mut reader = (PLATFORM.reader)();
    reader.read_text(sources.file(file), &mut ReadContext::default()).unwrap();
    let names = (0..NODES).map(|node| format!("node{node}")).collect();
    let stand_in = Some(StandIn { names, ..StandIn::default() });
    let options = Options { stand_in, ..Options::default() };
    reader.finish(&options, &mut Notes::default()).unwrap().unwrap()
}

fn platform(rules: &Rules) -> Box<dyn Platform> {
    read(&rules.iter().map(|(number, rule)| rule.section(*number)).join("\n"))
}

fn findings(platform: &dyn Platform, code: &str) -> Vec<Finding> {
    let all = platform.lint(&Sources::default(), &mut Notes::default()).unwrap();
    all.into_iter().filter(|finding| finding.code == code).collect()
}

fn named(rules: &Rules, is_wanted: impl Fn(&String) -> bool) -> Vec<(usize, RuleSpec)> {
    rules.iter().filter(|(number, _)| is_wanted(&format!("r{number}"))).cloned().collect()
}

fn in_force(platform: &dyn Platform, rules: &Rules) -> Vec<(usize, RuleSpec)> {
    let dropped = platform.rules(&mut Notes::default()).unwrap().unwrap().dropped;
    named(rules, |name| dropped.iter().all(|rule| rule.id != *name))
}

/// The state after the first settling, and after each event.
fn states(platform: &dyn Platform, events: &[Event]) -> Vec<Vec<UnitState>> {
    let mut simulation = platform.simulation(&mut Notes::default()).unwrap().unwrap();
    let chooser = &mut Seeded(0);
    simulation.settle(chooser);
    let mut states = vec![simulation.snapshot().units.iter().cloned().collect()];
    for event in events {
        simulation.apply(event, chooser).unwrap();
        states.push(simulation.snapshot().units.iter().cloned().collect());
    }
    states
}

/// All that must not depend on how the rules are written down.
fn verdicts(platform: &dyn Platform, events: &[Event]) -> impl PartialEq + std::fmt::Debug + use<> {
    let notes = &mut Notes::default();
    let codes: BTreeSet<_> =
        platform.lint(&Sources::default(), notes).unwrap().iter().map(|it| it.code).collect();
    let set = platform.rules(notes).unwrap().unwrap();
    let dropped: BTreeSet<_> = set.dropped.into_iter().map(|it| (it.id, it.codes)).collect();
    let kept: BTreeSet<_> =
        set.rules.into_iter().map(|it| (format!("{:?}", it.kind), it.members)).collect();
    let units = states(platform, events).into_iter().flatten();
    (codes, dropped, kept, units.map(|it| (it.id, it.state, it.node)).collect_vec())
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn unsatisfiable_agrees_with_brute_force_and_names_a_minimal_set(rules in rules()) {
        let platform = platform(&rules);
        let found = findings(&*platform, "unsatisfiable");
        prop_assert_eq!(found.is_empty(), can_be_met(&in_force(&*platform, &rules), None));
        for finding in found {
            let blamed = named(&rules, |name| finding.subjects.contains(name));
            prop_assert!(!can_be_met(&blamed, None));
            for fewer in blamed.iter().cloned().combinations(blamed.len() - 1) {
                prop_assert!(can_be_met(&fewer, None));
            }
        }
    }

    #[test]
    fn no_failover_agrees_with_brute_force(rules in rules()) {
        let platform = platform(&rules);
        let kept = in_force(&*platform, &rules);
        let survives = |rules: &Rules| (0..NODES).all(|node| can_be_met(rules, Some(node)));
        let found = findings(&*platform, "no-failover");
        for finding in &found {
            prop_assert!(!survives(&named(&rules, |name| finding.subjects.contains(name))));
        }
        // The manager splits a group rather than leave a member down.
        let has_groups = kept.iter().any(|(_, rule)| matches!(rule, RuleSpec::Together(_)));
        if can_be_met(&kept, None) && !has_groups {
            prop_assert_eq!(found.is_empty(), survives(&kept));
        }
    }

    #[test]
    fn the_order_of_rules_changes_no_verdict(
        (rules, shuffled) in rules().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle())),
        events in events(),
    ) {
        prop_assert_eq!(verdicts(&*platform(&rules), &events), verdicts(&*platform(&shuffled), &events));
    }

    #[test]
    fn written_rules_read_back_the_same(rules in rules()) {
        let original = platform(&rules);
        let written = original.rules_cfg(&mut Notes::default()).unwrap();
        prop_assert_eq!(verdicts(&*read(&written), &[]), verdicts(&*original, &[]));
    }

    #[test]
    fn the_manager_never_breaks_a_negative_or_strict_rule(rules in rules(), events in events()) {
        let platform = platform(&rules);
        let set = platform.rules(&mut Notes::default()).unwrap().unwrap();
        for (units, rule) in states(&*platform, &events).iter().cartesian_product(&set.rules) {
            let running = units.iter().filter(|it| it.state == "started" && rule.members.contains(&it.id));
            let mut places = running.filter_map(|unit| unit.node.as_ref());
            match &rule.kind {
                RuleKind::Apart { .. } => prop_assert!(places.all_unique(), "{}", rule.id),
                RuleKind::Nodes { strict: true, nodes, .. } => {
                    prop_assert!(places.all(|node| nodes.iter().any(|it| it.0 == *node)), "{}", rule.id);
                }
                _ => {}
            }
        }
    }
}
