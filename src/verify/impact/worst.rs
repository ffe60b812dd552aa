//! Plays a plan, and keeps the worst result of each service in each column.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::grid::Column;
use super::plan::{Plan, Planned, TieBreak};
use crate::sim::{Chooser, Seeded};
use crate::verify::budget::{Progress, Watcher};
use crate::verify::pool::Pool;
use crate::verify::question::Question;
use crate::verify::result::{Grade, Role, ScenarioResult, ServiceResult};
use crate::verify::world::{World, starting_state};

/// How many scenarios' results are held at once. Each may have one for every service.
const BATCH: usize = 128;

/// A service's id, and a column.
pub type CellId = (String, Column);

pub struct Found {
    pub tie_break: TieBreak,
    /// Its position in the plan.
    pub scenario: usize,
    pub result: ServiceResult,
}

#[derive(Default)]
pub struct Worst {
    /// A cell that is missing is `ok`.
    pub cells: FxHashMap<CellId, Found>,
    /// The input does not show what a scenario does to these.
    pub unknown: FxHashSet<CellId>,
    /// The node on which each pod of no controller, or guest outside HA, runs with the seeded ties.
    pub hosts: BTreeMap<String, String>,
    pub steps: u64,
}

impl Worst {
    pub fn grade(&self, cell: &CellId) -> Grade {
        self.cells.get(cell).map_or(Grade::Ok, |found| found.result.grade())
    }

    /// Adds what other ties gave. The order of merging changes nothing.
    pub fn merged(mut self, other: Self) -> Self {
        other.cells.into_iter().for_each(|(cell, found)| self.keep(cell, found));
        self.unknown.extend(other.unknown);
        self.steps += other.steps;
        self
    }

    fn keep(&mut self, cell: CellId, found: Found) {
        fn rank(it: &Found) -> impl Ord {
            (it.result.grade(), Reverse((&it.tie_break, it.scenario)))
        }
        if self.cells.get(&cell).is_none_or(|known| rank(&found) > rank(known)) {
            self.cells.insert(cell, found);
        }
    }

    fn add(&mut self, plan: &Plan, scenario: usize, tie_break: &TieBreak, played: ScenarioResult) {
        let planned = &plan.scenarios[scenario];
        self.steps += played.steps;
        for &column in plan.columns.keys().filter(|&&it| planned.column.is_none_or(|own| own == it))
        {
            self.unknown.extend(played.not_judged.iter().map(|id| (id.clone(), column)));
            for result in &played.services {
                if let Some(result) = plan.as_graded(result, planned, column) {
                    let found = Found { tie_break: tie_break.clone(), scenario, result };
                    self.keep((found.result.id.clone(), column), found);
                }
            }
        }
    }
}

/// Counts the scenarios of one stage for the progress line.
pub struct Counter<'a> {
    stage: &'static str,
    total: u64,
    done: AtomicU64,
    watcher: Watcher<'a>,
}

impl<'a> Counter<'a> {
    pub fn new(stage: &'static str, total: usize, watcher: Watcher<'a>) -> Self {
        Self { stage, total: total as u64, done: AtomicU64::new(0), watcher }
    }

    pub fn count(&self) {
        let steps = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        (self.watcher)(Progress { stage: self.stage, steps, budget: self.total });
    }
}

fn play<W: World>(world: &mut W, planned: &Planned, chooser: &mut dyn Chooser) -> ScenarioResult {
    // The plan names only what the settled cluster has.
    world.play(&planned.scenario, chooser).unwrap_or_default()
}

/// Every scenario with the question's seed, on all cores.
pub fn seeded<W: World>(settled: &W, plan: &Plan, question: &Question, watcher: Watcher) -> Worst {
    let counter = Counter::new("Simulating", plan.scenarios.len(), watcher);
    let pool = Pool::new(settled);
    let results = plan.scenarios.chunks(BATCH).flat_map(|batch| {
        pool.map(batch, |world, planned| {
            counter.count();
            play(world, planned, &mut Seeded(question.seed))
        })
    });
    let mut worst = Worst::default();
    for (scenario, (planned, result)) in plan.scenarios.iter().zip(results).enumerate() {
        if planned.column == Some(Column::Node) {
            let gone = result
                .services
                .iter()
                .filter(|it| it.role == Role::Unmanaged && it.at_failure == 0);
            worst.hosts.extend(gone.map(|it| (it.id.clone(), planned.nodes[0].clone())));
        }
        worst.add(plan, scenario, &TieBreak::SEEDED, result);
    }
    worst
}

/// Each way of settling ties settles the input anew, on one core.
pub fn with_each<W: World>(
    input: &W,
    plan: &Plan,
    question: &Question,
    tie_breaks: &[TieBreak],
    watcher: Watcher,
) -> Worst {
    let counter = Counter::new("Trying other ties", tie_breaks.len(), watcher);
    let with_one = |tie_break: &TieBreak| {
        let mut chooser = tie_break.chooser(question);
        let (mut world, steps) = starting_state(input, question, &mut *chooser);
        let mut worst = Worst { steps, ..Worst::default() };
        let scenarios = plan.scenarios.iter().enumerate().filter(|(_, it)| tie_break.is_for(it));
        for (scenario, planned) in scenarios {
            worst.add(plan, scenario, tie_break, play(&mut world, planned, &mut *chooser.fork()));
        }
        counter.count();
        worst
    };
    tie_breaks.par_iter().map(with_one).reduce(Worst::default, Worst::merged)
}
