//! Holds the solver against brute force on small problems, and tries the shapes that hurt.

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::{Config, RngSeed};

use super::{Answer, Conflict, Constraint, DEFAULT_STEPS, Problem, Topology};

/// The first topology that a problem is given, unless every node has a zone of its own.
const ZONE: Topology = Topology(1);

/// A small problem in which each constraint is a rule of its own.
#[derive(Clone, Debug)]
struct Case {
    zones: Vec<Option<usize>>,
    replicas: Vec<usize>,
    constraints: Vec<Constraint>,
}

impl Case {
    fn problem(&self) -> Problem {
        let mut problem = problem_of(self.zones.len(), &self.replicas);
        assert_eq!(problem.add_topology(self.zones.iter().copied()), ZONE);
        for (rule, constraint) in self.constraints.iter().enumerate() {
            problem.require(rule, constraint.clone());
        }
        problem
    }

    /// The meaning of each constraint, written as plainly as it can be.
    fn meets(&self, constraint: &Constraint, placement: &[Vec<usize>]) -> bool {
        let domain =
            |over: &Topology, node| if *over == ZONE { self.zones[node] } else { Some(node) };
        let replicas = |units: &[usize], over: &Topology| {
            let ids = units.iter().flat_map(|&u| (0..placement[u].len()).map(move |r| (u, r)));
            ids.map(|(u, r)| ((u, r), domain(over, placement[u][r]))).collect_vec()
        };
        let apart = |units: &[usize], others: &[usize], over| {
            let mut pairs =
                replicas(units, over).into_iter().cartesian_product(replicas(others, over));
            pairs.all(|(a, b)| a.0 == b.0 || a.1.is_none() || a.1 != b.1)
        };
        match constraint {
            Constraint::Allowed { units, nodes } => {
                units.iter().flat_map(|&unit| &placement[unit]).all(|&node| nodes.contains(node))
            }
            Constraint::Together { units, over } => {
                let all = replicas(units, over);
                all.iter().all(|one| one.1.is_some() && one.1 == all[0].1)
            }
            Constraint::Apart { units, over } => apart(units, units, over),
            Constraint::ApartFrom { units, others, over } => apart(units, others, over),
            Constraint::Near { units, partners, over } => (replicas(units, over).iter())
                .all(|a| a.1.is_some() && replicas(partners, over).iter().any(|b| a.1 == b.1)),
            Constraint::Spread { units, counted, already, over, max_skew, min_domains } => {
                let held = (replicas(counted, over).into_iter().map(|one| one.1))
                    .chain(already.iter().map(|&node| domain(over, node)))
                    .collect_vec();
                let count = |domain| held.iter().filter(|&&other| other == Some(domain)).count();
                let domains = (0..self.zones.len()).filter_map(|node| domain(over, node));
                let counts = domains.unique().map(count).collect_vec();
                let lowest = counts.iter().min().filter(|_| counts.len() >= *min_domains);
                let ceiling = lowest.unwrap_or(&0) + *max_skew as usize;
                replicas(units, over).iter().all(|one| one.1.is_some_and(|d| count(d) <= ceiling))
            }
            Constraint::Capacity { needs, capacity } => {
                capacity.iter().enumerate().all(|(node, &capacity)| {
                    let there =
                        |unit: usize| placement[unit].iter().filter(|&&n| n == node).count();
                    needs.iter().map(|&(unit, need)| need * there(unit) as u64).sum::<u64>()
                        <= capacity
                })
            }
        }
    }

    fn brute_force(&self, rules: &[usize]) -> bool {
        (self.replicas.iter())
            .map(|&count| (0..self.zones.len()).combinations_with_replacement(count).collect_vec())
            .multi_cartesian_product()
            .any(|placement| {
                rules.iter().all(|&rule| self.meets(&self.constraints[rule], &placement))
            })
    }
}

fn constraint(nodes: usize, units: usize) -> impl Strategy<Value = Constraint> {
    let some = || subsequence((0..units).collect_vec(), 1..=units.min(3));
    let amounts = (vec(0..nodes, 0..4), vec(0..4_u64, units), vec(2..6_u64, nodes));
    (0..8, some(), some(), any::<bool>(), amounts, 1..3_u32, 0..4_usize).prop_map(
        |(kind, units, others, by_zone, (listed, needs, capacity), max_skew, min_domains)| {
            let over = if by_zone { ZONE } else { Topology::NODE };
            match kind {
                0 => Constraint::Allowed { units, nodes: listed.into_iter().chain([1]).collect() },
                1 => Constraint::Together { units, over },
                2 => Constraint::Apart { units, over },
                3 => Constraint::ApartFrom { units, others, over },
                4 => Constraint::Near { units, partners: others, over },
                5 | 6 => {
                    let counted = if kind == 5 { units.clone() } else { others };
                    Constraint::Spread {
                        units,
                        counted,
                        already: listed,
                        over,
                        max_skew,
                        min_domains,
                    }
                }
                _ => Constraint::Capacity {
                    needs: needs.into_iter().enumerate().collect(),
                    capacity,
                },
            }
        },
    )
}

fn case() -> impl Strategy<Value = Case> {
    (2..=4_usize, 2..=4_usize).prop_flat_map(|(nodes, units)| {
        let zones = vec(prop::option::weighted(0.85, 0..3_usize), nodes)
            .prop_filter("zones differ from nodes", |z| {
                z.iter().flatten().unique().count() < z.len()
            });
        let replicas = vec(prop::sample::select(&[0, 1, 1, 1, 1, 2, 2, 3][..]), units)
            .prop_filter("brute force stays quick", |replicas| replicas.iter().sum::<usize>() <= 6);
        (zones, replicas, vec(constraint(nodes, units), 1..6))
            .prop_map(|(zones, replicas, constraints)| Case { zones, replicas, constraints })
    })
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_placement_is_valid_and_a_refusal_agrees_with_brute_force(case in case()) {
        match case.problem().solve(DEFAULT_STEPS) {
            Answer::Yes(placement) => {
                prop_assert_eq!(&placement.iter().map(Vec::len).collect_vec(), &case.replicas);
                prop_assert!(case.constraints.iter().all(|one| case.meets(one, &placement)));
            }
            Answer::No => prop_assert!(!case.brute_force(&(0..case.constraints.len()).collect_vec())),
            Answer::Unknown => prop_assert!(false, "a small problem is always settled"),
        }
    }

    #[test]
    fn a_conflict_is_impossible_and_needs_each_of_its_rules(case in case()) {
        let conflicts = case.problem().conflicts(DEFAULT_STEPS);
        prop_assert_eq!(conflicts.is_empty(), case.problem().solve(DEFAULT_STEPS) != Answer::No);
        for Conflict { rules, units, minimal } in conflicts {
            let mut alone = case.clone();
            for (unit, replicas) in alone.replicas.iter_mut().enumerate() {
                *replicas *= usize::from(units.contains(&unit));
            }
            prop_assert!(minimal && !alone.brute_force(&rules));
            for fewer in rules.iter().copied().combinations(rules.len() - 1) {
                prop_assert!(alone.brute_force(&fewer));
            }
        }
    }

    #[test]
    fn the_order_of_rules_changes_no_verdict(
        (case, constraints) in case().prop_flat_map(|case| {
            (Just(case.clone()), Just(case.constraints).prop_shuffle())
        })
    ) {
        let is_possible = |case: &Case| matches!(case.problem().solve(DEFAULT_STEPS), Answer::Yes(_));
        prop_assert_eq!(is_possible(&case), is_possible(&Case { constraints, ..case.clone() }));
    }
}

fn problem_of(nodes: usize, replicas: &[usize]) -> Problem {
    let mut problem = Problem::new(nodes);
    for &count in replicas {
        problem.add_unit(count);
    }
    problem
}

fn apart(units: impl IntoIterator<Item = usize>) -> Constraint {
    Constraint::Apart { units: units.into_iter().collect(), over: Topology::NODE }
}

#[test]
fn counting_alone_settles_thousands_kept_apart() {
    for replicas in [vec![5_001], vec![1; 5_001]] {
        for (nodes, possible) in [(5_000, false), (5_001, true)] {
            let mut problem = problem_of(nodes, &replicas);
            problem.require(0, apart(0..replicas.len()));
            let answer = problem.solve(0);
            assert_eq!(
                (matches!(answer, Answer::Yes(_)), answer == Answer::No),
                (possible, !possible)
            );
        }
    }
}

#[test]
fn pairwise_rules_are_seen_as_one_crowded_set() {
    let mut problem = problem_of(32, &[1; 33]);
    for (rule, pair) in (0..33).combinations(2).enumerate() {
        problem.require(rule, apart(pair));
    }
    assert_eq!(problem.solve(0), Answer::No);
}

#[test]
fn matching_finds_the_one_way_to_seat_a_ring() {
    let mut problem = problem_of(300, &[1; 300]);
    problem.require(300, apart(0..300));
    for unit in 0..300 {
        let nodes = [unit * 7 % 300, (unit + 1) * 7 % 300].into_iter().collect();
        problem.require(unit, Constraint::Allowed { units: vec![unit], nodes });
    }
    assert!(matches!(problem.solve(0), Answer::Yes(_)));
}

#[test]
fn a_conflict_in_a_long_chain_names_only_the_links_between_its_ends() {
    let mut problem = problem_of(3, &[1; 10_001]);
    for unit in 0..10_000 {
        let units = vec![unit, unit + 1];
        problem.require(unit, Constraint::Together { units, over: Topology::NODE });
    }
    problem.require(10_000, apart([700, 702]));
    let expected =
        Conflict { rules: vec![700, 701, 10_000], units: vec![700, 701, 702], minimal: true };
    assert_eq!(problem.conflicts(DEFAULT_STEPS), [expected]);
    assert!(!problem.conflicts(0)[0].minimal);
}

#[test]
fn a_dead_zone_caps_a_hard_spread() {
    for (replicas, possible) in [(2, true), (3, false), (500, false)] {
        let mut problem = problem_of(900, &[replicas]);
        let over = problem.add_topology((0..900).map(|node| Some(node / 300)));
        (0..300).for_each(|node| problem.set_usable(node, false));
        let (units, counted, already) = (vec![0], vec![0], vec![]);
        problem.require(
            0,
            Constraint::Spread { units, counted, already, over, max_skew: 1, min_domains: 1 },
        );
        assert_eq!(problem.solve(0) != Answer::No, possible);
    }
}

#[test]
fn a_packing_that_greed_misses_is_unknown_until_there_are_steps() {
    let mut problem = problem_of(2, &[2, 4]);
    problem.require(0, Constraint::Capacity { needs: vec![(0, 3), (1, 2)], capacity: vec![7, 7] });
    assert_eq!(problem.solve(0), Answer::Unknown);
    assert!(matches!(problem.solve(DEFAULT_STEPS), Answer::Yes(_)));
}
