//! Plain brute force, which each platform's tests hold `verify` to. It knows a platform only as
//! `simulate` does, and has no proof and no symmetry.

mod upgrade;

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;
use rayon::ThreadPoolBuilder;
use rustc_hash::FxHashSet;

use super::{PlatformResult, Question, Require, ScenarioKind, Ties, Verdict};
use crate::answer::{Origin, RuleKind};
use crate::finding::Notes;
use crate::platform::{Options, Platform, ReadContext, Recognised, Registration};
use crate::sim::{
    Chooser, Event, NodeSelection, Outcome, Replay, Seeded, Snapshot, Step, Symmetry, Tie, TieKind,
    UnitState, WorkloadState,
};
use crate::source::{Sources, for_each_document};

pub const ZONE: &str = "topology.kubernetes.io/zone";

/// The seeds of the clusters to try: a few, or as many as `VERIFY_CLUSTERS` says.
pub fn seeds(few: u64) -> Range<u64> {
    0..std::env::var("VERIFY_CLUSTERS").map_or(few, |count| count.parse().expect("a number"))
}

pub fn read(
    platform: &Registration,
    files: &[(&str, String)],
    options: &Options,
) -> (Box<dyn Platform>, Sources) {
    let (mut reader, read_context) = ((platform.reader)(), &mut ReadContext::default());
    let mut sources = Sources::default();
    for (name, text) in files {
        let id = sources.add((*name).to_owned(), name.into(), text.clone().into_bytes().into());
        let file = sources.file(id);
        if reader.read_text(file, read_context).expect(text) == Recognised::No {
            let read = for_each_document(file, |document| {
                reader.read_document(&document.root, file, read_context).map(drop)
            });
            read.expect(text);
        }
    }
    (reader.finish(options, &mut Notes::default()).unwrap().unwrap(), sources)
}

/// Any question about a cluster of at least two nodes, in at least two zones if it has any.
pub fn question(rng: &mut Rng, has_zones: bool) -> Question {
    let (failures, drains, rollouts) = match rng.u8(..8) {
        0..3 => (1, false, false),
        3 => (2, false, false),
        4 => (0, true, false),
        5 => (0, false, true),
        _ => (1, true, true),
    };
    Question {
        failures,
        domain: (has_zones && failures > 0 && rng.u8(..4) == 0).then(|| ZONE.to_owned()),
        drains,
        rollouts,
        require: match rng.u8(..6) {
            0 | 1 => Require::Uptime,
            2 => Require::Available,
            _ => Require::Recovery,
        },
        ties: if rng.u8(..8) == 0 { Ties::Seeded } else { Ties::All },
        seed: rng.u64(..3),
        // With few samples, the search has losses left to find.
        samples: rng.u64(..3),
        ..Question::default()
    }
}

/// Counts through every sequence of picks.
#[derive(Default)]
pub struct Odometer {
    /// Each pick, and of how many.
    wheels: Vec<(usize, usize)>,
    next: usize,
    /// The states, exactly as they were, in which the plain loop has asked before.
    seen: FxHashSet<(usize, u128)>,
    /// Of an upgrade, since the state alone does not show how far that has got.
    step: usize,
    /// This run has come to one of those, so what follows was counted through already.
    pub has_merged: bool,
}

impl Chooser for Odometer {
    fn pick(&mut self, tie: &Tie) -> usize {
        if self.has_merged {
            return 0;
        }
        if self.next == self.wheels.len() {
            self.wheels.push((0, tie.options));
        }
        self.next += 1;
        self.wheels[self.next - 1].0
    }

    fn pick_with(&mut self, tie: &Tie, symmetry: &dyn Symmetry) -> usize {
        if tie.kind == TieKind::Turn && self.next == self.wheels.len() && !self.has_merged {
            self.has_merged =
                symmetry.reduce().0.is_some_and(|state| !self.seen.insert((self.step, state)));
        }
        self.pick(tie)
    }

    fn wants_plain_loop(&self) -> bool {
        true
    }
}

impl Odometer {
    pub fn turn(&mut self) -> bool {
        (self.next, self.has_merged) = (0, false);
        while self.wheels.pop_if(|(pick, options)| *pick + 1 == *options).is_some() {}
        self.wheels.last_mut().map(|(pick, _)| *pick += 1).is_some()
    }
}

pub struct Subject<'a> {
    pub platform: &'a (Box<dyn Platform>, Sources),
    pub question: &'a Question,
    /// Each node with its zone.
    pub nodes: &'a [(String, String)],
    pub has_drains: bool,
    pub rollouts: &'a [String],
    /// Shown if a test fails.
    pub input: &'a str,
}

impl Subject<'_> {
    /// Holds `verify` to brute force and gives its verdict, unless brute force needs more runs.
    pub fn check(&self, most_runs: usize) -> Option<Verdict> {
        let mut runs = 0..most_runs;
        let mut failing = Vec::new();
        let scenarios = self.scenarios();
        for (kind, event) in &scenarios {
            if self.can_lose(event.as_ref(), &mut runs)? {
                failing.push(*kind);
            }
        }
        let (claim, about) = (self.verify(2), format!("{:?}\n{}", self.question, self.input));
        let truth = if failing.is_empty() { Verdict::Holds } else { Verdict::Fails };
        assert_eq!(claim.verdict(), truth, "{about}");
        assert_eq!(claim.scenarios() as usize, scenarios.len() - 1, "{about}");
        for row in &claim.coverage {
            let failing = failing.iter().filter(|&&kind| kind == row.kind).count() as u64;
            assert!(row.hold <= row.scenarios - failing, "{row:?} {about}");
        }
        for example in &claim.counterexamples {
            let mut replay = Replay::new(self.question.seed, &example.choices);
            let lost = self.lost(example.events.get(self.question.events.len()), &mut replay);
            assert!(!lost.is_empty() && replay.unused() == 0, "{example:?} {about}");
            if example.kind.failures() > 0 {
                assert_eq!(
                    lost,
                    example.losses.iter().map(|it| it.id.clone()).collect(),
                    "{about}"
                );
            }
        }
        assert_eq!(format!("{claim:?}"), format!("{:?}", self.verify(1)), "{about}");
        Some(truth)
    }

    fn verify(&self, threads: usize) -> PlatformResult {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let verify = || {
            self.platform
                .0
                .verify(&self.platform.1, self.question, &|_| (), &mut Notes::default())
                .ok()
        };
        pool.install(verify).flatten().expect(self.input)
    }

    fn scenarios(&self) -> Vec<(ScenarioKind, Option<Event>)> {
        let question = self.question;
        let domain = |(name, zone): &(String, String)| {
            question.domain.as_ref().map_or(name, |_| zone).clone()
        };
        let mut all = vec![(ScenarioKind::Settling, None)];
        for count in 1..=question.failures {
            for failed in self.nodes.iter().map(domain).unique().combinations(count) {
                let nodes = self.nodes.iter().filter(|node| failed.contains(&domain(node)));
                let nodes = NodeSelection::Named(nodes.map(|(name, _)| name.clone()).collect());
                all.push((ScenarioKind::failing(count), Some(Event::Fail(nodes))));
            }
        }
        for (name, _) in self.nodes.iter().filter(|_| question.drains && self.has_drains) {
            all.push((
                ScenarioKind::Drain,
                Some(Event::Drain(NodeSelection::Named(vec![name.clone()]))),
            ));
        }
        for id in self.rollouts.iter().filter(|_| question.rollouts) {
            all.push((ScenarioKind::Rollout, Some(Event::Rollout(id.clone()))));
        }
        all
    }

    fn can_lose(&self, event: Option<&Event>, runs: &mut Range<usize>) -> Option<bool> {
        if self.question.ties == Ties::Seeded {
            return Some(!self.lost(event, &mut Seeded(self.question.seed)).is_empty());
        }
        let mut odometer = Odometer::default();
        loop {
            runs.next()?;
            if !self.lost(event, &mut odometer).is_empty() {
                return Some(true);
            }
            if !odometer.turn() {
                return Some(false);
            }
        }
    }

    /// By id after a failure. Of the other scenarios it only tells whether they go wrong.
    fn lost(&self, event: Option<&Event>, chooser: &mut dyn Chooser) -> BTreeSet<String> {
        let mut simulation = self.platform.0.simulation(&mut Notes::default()).unwrap().unwrap();
        let mut unready = self.unready_pods();
        let mut steps = vec![simulation.settle(chooser)];
        steps.extend(
            self.question.events.iter().map(|it| simulation.apply(it, chooser).expect(self.input)),
        );
        steps.iter().flat_map(|it| &it.actions).for_each(|it| _ = unready.remove(&it.id));
        let before = simulation.snapshot();
        let anything = |is_wrong: bool| is_wrong.then(String::new).into_iter().collect();
        let Some(event) = event else { return anything(!before.is_all_placed()) };
        let Event::Fail(selection) = event else {
            let step = simulation.apply(event, chooser).expect(self.input);
            let only_down = matches!(event, Event::Drain(_));
            return anything(
                step.outcome > Outcome::Refused
                    || !self
                        .shrunk(
                            [&before, &simulation.snapshot()],
                            &step,
                            only_down.then_some(&unready),
                        )
                        .is_empty()
                    || self.question.require == Require::Uptime
                        && self.has_outage(&before, &step, &unready),
            );
        };
        if self.question.require == Require::Uptime || !before.placements.is_empty() {
            return self.out_at_failure(&before, &unready, |node| match selection {
                NodeSelection::All => true,
                NodeSelection::Named(names) => names.iter().any(|name| name == node),
                NodeSelection::Labelled { value, .. } => {
                    self.nodes.contains(&(node.into(), value.clone()))
                }
            });
        }
        let step = simulation.apply(event, chooser).expect(self.input);
        let only_down = self.question.require == Require::Available;
        self.shrunk([&before, &simulation.snapshot()], &step, only_down.then_some(&unready))
    }

    /// Read from the input, where only a StatefulSet asks for a majority.
    fn needed(&self, workload: &WorkloadState) -> usize {
        let asks = workload.id.starts_with("statefulset/") && self.input.contains(r#""majority""#);
        if asks { workload.desired as usize / 2 + 1 } else { 1 }
    }

    /// A snapshot does not show readiness, so it is read from the input, one object a line.
    fn unready_pods(&self) -> BTreeSet<String> {
        let objects = self.input.lines().filter(|line| line.contains(r#""status":"False""#));
        let objects =
            objects.filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        objects
            .filter_map(|it| Some(format!("pod/default/{}", it["metadata"]["name"].as_str()?)))
            .collect()
    }

    fn out_at_failure(
        &self,
        before: &Snapshot,
        unready: &BTreeSet<String>,
        fails: impl Fn(&str) -> bool,
    ) -> BTreeSet<String> {
        let running = |is_meant: &dyn Fn(&UnitState) -> bool| {
            let units = before.units.iter().filter(|it| matches!(it.state, "started" | "running"));
            units.filter(|unit| is_meant(unit) && !unready.contains(&unit.id)).collect_vec()
        };
        let all_fail =
            |units: &[&UnitState]| units.iter().all(|it| it.node.as_deref().is_some_and(&fails));
        let mut out = BTreeSet::new();
        for workload in before.workloads.iter().filter(|it| !it.id.starts_with("daemonset/")) {
            let pods = running(&|pod| pod.workload.as_ref() == Some(&workload.id));
            let left = pods.iter().filter(|&pod| !all_fail(&[pod])).count();
            let is_out = workload.desired > 1 && left < self.needed(workload).min(pods.len());
            out.extend(is_out.then(|| workload.id.clone()));
        }
        let rules = self
            .platform
            .0
            .rules(&mut Notes::default())
            .unwrap()
            .into_iter()
            .flat_map(|it| it.rules);
        let rules = rules.filter(|rule| rule.origin != Origin::Implicit);
        for rule in rules.filter(|rule| matches!(rule.kind, RuleKind::Apart { .. })) {
            let set = running(&|unit| rule.members.contains(&unit.id));
            out.extend(
                set.iter().filter(|_| set.len() > 1 && all_fail(&set)).map(|it| it.id.clone()),
            );
        }
        let placements = before.placements.iter().filter(|it| it.clusters.len() > 1);
        out.extend(
            placements.filter(|it| it.clusters.iter().all(|it| fails(it))).map(|it| it.id.clone()),
        );
        out
    }
}

/// The ids of a workload's pods that serve.
fn serving<'a>(
    state: &'a Snapshot,
    workload: &str,
    unready: &BTreeSet<String>,
) -> BTreeSet<&'a String> {
    let own = state.units.iter().filter(|it| it.workload.as_deref() == Some(workload));
    own.filter(|it| it.state == "running" && !unready.contains(&it.id)).map(|it| &it.id).collect()
}

impl Subject<'_> {
    /// What runs less than it did. Given the unready pods, only what no longer serves.
    fn shrunk(
        &self,
        [before, after]: [&Snapshot; 2],
        step: &Step,
        unready: Option<&BTreeSet<String>>,
    ) -> BTreeSet<String> {
        let actions = |verb| step.actions.iter().filter(move |it| it.verb == verb);
        let workloads = before.workloads.iter().zip(&after.workloads).filter(|(was, is)| {
            let own = actions("lose").filter(|it| it.workload.as_ref() == Some(&is.id));
            let excused: BTreeSet<_> =
                own.filter(|_| is.id.starts_with("daemonset/")).map(|it| &it.id).collect();
            let Some(unready) = unready else {
                return is.running
                    < was.running.saturating_sub(excused.len() as u32).min(is.desired);
            };
            let untouched = unready.iter().filter(|&id| step.actions.iter().all(|it| it.id != *id));
            let had = serving(before, &is.id, unready).difference(&excused).count();
            let has = serving(after, &is.id, &untouched.cloned().collect()).len();
            is.desired > 0 && has < had.min(self.needed(is))
        });
        let units = before.units.iter().zip(&after.units);
        let down = units.filter(|(was, is)| was.state == "started" && !was.unplaced && is.unplaced);
        let ran =
            |id: &&String| before.units.iter().any(|it| it.id == **id && it.state == "running");
        let bare =
            actions("preempt").filter(|it| it.workload.is_none()).map(|it| &it.id).filter(ran);
        let ids = workloads.map(|(was, _)| &was.id).chain(down.map(|(was, _)| &was.id));
        ids.chain(bare).cloned().collect()
    }

    /// Whether a workload with several replicas stops serving at some point of the step.
    fn has_outage(&self, before: &Snapshot, step: &Step, unready: &BTreeSet<String>) -> bool {
        let replicated = before.workloads.iter().filter(|it| it.desired > 1);
        replicated.filter(|it| !it.id.starts_with("daemonset/")).any(|workload| {
            let mut pods = serving(before, &workload.id, unready);
            let mut own =
                step.actions.iter().filter(|it| it.workload.as_ref() == Some(&workload.id));
            let needed = pods.len().min(self.needed(workload));
            own.any(|action| {
                match action.verb {
                    "bind" => _ = pods.insert(&action.id),
                    "evict" | "delete" | "preempt" => _ = pods.remove(&action.id),
                    _ => {}
                }
                pods.len() < needed
            })
        })
    }
}

/// A test that sees only one verdict shows little.
pub fn assert_varied(verdicts: &[Option<Verdict>]) {
    let count = |verdict| verdicts.iter().filter(|&&it| it == Some(verdict)).count();
    let (holds, fails) = (count(Verdict::Holds), count(Verdict::Fails));
    println!("{holds} hold and {fails} fail, of {}", verdicts.len());
    assert!(holds.min(fails) * 8 > verdicts.len());
}
