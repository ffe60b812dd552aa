//! Each service's worst grade when a node or zone fails, a node is drained, or a workload rolls out.
//!
//! It is a fold over [`World::play`]. Every scenario is played with the seeded ties, whatever that
//! costs. The question's budget bounds the rest: other ties, shorter examples, and fixes.

mod examples;
mod fixes;
mod grid;
mod plan;
mod worst;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

pub use grid::{
    Cell, Column, Example, Grid, Impact, MemoryAfter, Replayable, Row, Unmanaged, VerifiedFix,
};

use self::examples::Examples;
use self::fixes::Fixes;
use self::plan::{Cost, Plan, TieBreak};
use self::worst::{CellId, Worst};
use super::budget::Watcher;
use super::question::Question;
use super::requirement::Require;
use super::result::{Role, ServiceResult};
use super::retry::Detail;
use super::world::{World, starting_state};
use crate::finding::{Notes, VerifyNote};
use crate::sim::{Chooser, Seeded, Tie};

/// The label whose values fail together in the column `zone`, unless another is named.
pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
pub const DEFAULT_SAMPLES: u64 = 40;
/// About a second.
pub const DEFAULT_BUDGET: u64 = 1_000_000;

/// What `impact` asks without any flag.
pub fn default_question() -> Question {
    Question {
        domain: Some(ZONE_LABEL.to_owned()),
        require: Require::Available,
        samples: DEFAULT_SAMPLES,
        budget: DEFAULT_BUDGET,
        ..Question::default()
    }
}

/// What `notes` lists as not checked gets no row.
pub fn grid<W: World>(input: &W, question: &Question, watcher: Watcher, notes: &mut Notes) -> Grid {
    let mut counting = CountingTies { seeded: Seeded(question.seed), ties: 0 };
    let (seeded, settling) = starting_state(input, question, &mut counting);
    let (outline, plan) = (seeded.outline(question), Plan::new(&seeded, question));
    let worst = worst::seeded(&seeded, &plan, question, watcher);
    let cost = Cost { settling, scenarios: worst.steps, ties: counting.ties };
    let mut tie_breaks = vec![TieBreak::SEEDED];
    if outline.has_ties {
        tie_breaks.extend(TieBreak::others(&plan, question, cost));
        tie_breaks.extend(question.retries.iter().map(|retry| retry.tie_break.clone()));
        tie_breaks = tie_breaks.into_iter().unique().collect();
    }
    let mut worst =
        worst.merged(worst::with_each(input, &plan, question, &tie_breaks[1..], watcher));

    let mut services: BTreeMap<_, _> =
        seeded.services().into_iter().map(|it| (it.id.clone(), it)).collect();
    let ignored =
        question.ignored.iter().filter(|&id| services.contains_key(id)).cloned().collect();
    let mut question = question.clone();
    question.ignored.extend(notes.unchecked().chain(notes.accepted()).map(|it| it.id.clone()));
    services.retain(|id, _| !question.ignored.contains(id));
    let is_unmanaged = |id: &String| services.get(id).is_some_and(|it| it.role == Role::Unmanaged);
    let unmanaged = services.keys().filter(|id| is_unmanaged(id));
    let unmanaged = unmanaged
        .map(|id| Unmanaged { id: id.clone(), node: worst.hosts.get(id).cloned() })
        .collect();
    worst.cells.retain(|(id, _), found| {
        !question.ignored.contains(id) && (!is_unmanaged(id) || found.result.blocks)
    });
    services.retain(|_, service| matches!(service.role, Role::Service | Role::PerNode));

    let question = &question;
    let examples = Examples { input, seeded: &seeded, plan: &plan, question, cost }.for_all(&worst);
    let mut grid = Grid {
        platform: outline.platform,
        environment: None,
        rows: rows(services, examples, &worst, &plan),
        columns: plan.columns,
        unmanaged,
        memory: Vec::new(),
        ignored,
        ties: outline.has_ties.then(|| TieBreak::count(&tie_breaks)),
        has_sizes: outline.has_sizes,
        fixes: Vec::new(),
        steps: settling + worst.steps,
    };
    let fixes = Fixes { input, question, before: &worst, tie_breaks: &tie_breaks, cost };
    if question.detail == Detail::Fixes {
        grid.fixes = fixes.for_failing(&grid, watcher);
    }

    let down = outline.nodes.iter().filter(|node| !node.is_up);
    notes.about(VerifyNote::AlreadyDown, down.map(|node| &node.name));
    if let Some(label) =
        question.domain.clone().filter(|_| grid.columns.contains_key(&Column::Zone))
    {
        let outside = outline.nodes.iter().filter(|node| node.domain.is_none());
        notes.about(VerifyNote::InNoZone { label }, outside.map(|node| &node.name));
    }
    grid
}

/// Worst first: by a row's worst grade, then by its next worst, and so on.
fn rows(
    mut services: BTreeMap<String, ServiceResult>,
    mut examples: FxHashMap<CellId, Example>,
    worst: &Worst,
    plan: &Plan,
) -> Vec<Row> {
    // A result may go by a name that is no service's, as a stuck release goes by its Canary's.
    for ((id, _), example) in examples.iter().sorted_by_key(|(cell, _)| cell.1) {
        services.entry(id.clone()).or_insert_with(|| example.result.clone());
    }
    let rows = services.into_iter().map(|(id, service)| {
        let mut cell = |column| {
            let cell = (id.clone(), column);
            match examples.remove(&cell) {
                Some(example) if example.grade().fails() => Cell::Affected(example.into()),
                _ if worst.unknown.contains(&cell) => Cell::Unknown,
                Some(example) => Cell::Affected(example.into()),
                None => Cell::Ok,
            }
        };
        let cells = plan.columns.keys().map(|&column| (column, cell(column))).collect();
        Row { id, wanted: service.wanted, needed: service.needed(), cells }
    });
    let badness = |row: &Row| {
        let grades = row.cells.values().map(|cell| cell.grade().unwrap_or_default());
        Reverse((grades.sorted().rev().collect_vec(), !row.is_all_ok()))
    };
    rows.sorted_by_cached_key(badness).collect()
}

struct CountingTies {
    seeded: Seeded,
    ties: usize,
}

impl Chooser for CountingTies {
    fn pick(&mut self, tie: &Tie) -> usize {
        self.ties += 1;
        self.seeded.pick(tie)
    }
}
