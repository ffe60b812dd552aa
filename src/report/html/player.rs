//! A run to step through: its events, boards, shelf and moves.

use itertools::Itertools;

use super::board::{Board, Nouns};
use super::chip::{Chip, Palette};
use super::frame::{Capped, Tone};
use super::shelf::Shelf;
use super::timeline::{Steps, Timeline};
use crate::sim::{Action, NodeStatus, Outcome, Run, Snapshot, Stage, Step};
use crate::words;

/// What the runs of one page may weigh together, counted in chips. It comes to about 1.3 MB.
pub const PAGE_BUDGET: usize = 9000;
/// The tables of moves, and the shelves, get one row for this much of the budget.
const BUDGET_A_MOVE: usize = 10;
const BUDGET_A_SHELF_ROW: usize = 60;
/// However little is left for a step, it lists this many rows.
const FEWEST_ROWS: usize = 5;
/// With more nodes the shelf would be out of sight below them, so it goes above.
const FEW_NODES: usize = 8;
/// With more workloads colours repeat too often for a legend to help.
const LEGEND_WORKLOADS: usize = 18;

pub struct Player<'a> {
    pub views: Vec<StepView<'a>>,
    pub boards: Vec<Board<'a>>,
    pub shelves: Timeline<Shelf<'a>>,
    pub legends: Timeline<Vec<PodCount<'a>>>,
}

/// One step, in words.
pub struct StepView<'a> {
    pub steps: Steps,
    pub title: String,
    pub step: &'a Step,
    pub tone: Tone,
    pub totals: String,
    pub moves: Capped<(&'a Action, Chip<'a>)>,
}

impl StepView<'_> {
    pub fn is_done(&self) -> bool {
        self.step.outcome == Outcome::Done
    }
}

/// How many of a workload's pods run.
#[derive(PartialEq)]
pub struct PodCount<'a> {
    pub chip: Chip<'a>,
    pub running: u32,
    pub desired: u32,
}

impl<'a> Player<'a> {
    /// The run must have kept every state. A `budget` of `usize::MAX` leaves nothing out.
    pub fn new(run: &'a Run, palette: &Palette, budget: usize) -> Self {
        let rows = |cost: usize| match budget {
            usize::MAX => usize::MAX,
            _ => (budget / cost / run.stages.len().max(1)).max(FEWEST_ROWS),
        };
        let platforms = run.end_state().len();
        let board = |platform| Board::new(run, platform, palette, budget / platforms);
        let mut player = Self {
            views: Vec::new(),
            boards: (0..platforms).map(board).collect(),
            shelves: Timeline::default(),
            legends: Timeline::default(),
        };
        for (index, stage) in run.stages.iter().enumerate() {
            let shelf = Shelf::new(&stage.state, palette, rows(BUDGET_A_SHELF_ROW));
            player.views.push(step_view(index, stage, palette, rows(BUDGET_A_MOVE)));
            player.shelves.record(index, shelf);
            player.legends.record(index, legend(&stage.state, palette));
        }
        if run.went_well() { player } else { player.ending_in_a_loss() }
    }

    /// No step of such a run is green. A counterexample is one even if everything is placed in the
    /// end, since a service was interrupted on the way.
    pub fn ending_in_a_loss(mut self) -> Self {
        let good = self.views.iter_mut().filter(|step| step.tone == Tone::Good);
        good.for_each(|step| step.tone = Tone::Neutral);
        self
    }

    pub fn last(&self) -> usize {
        self.views.len().saturating_sub(1)
    }

    /// Whether the step is fine itself, and a later one is not.
    pub fn fails_after(&self, step: &StepView) -> bool {
        step.tone == Tone::Neutral && !step.steps.includes(self.last())
    }

    pub fn is_large(&self) -> bool {
        self.boards.iter().any(Board::is_large)
    }

    pub fn shelf_comes_first(&self) -> bool {
        self.boards.iter().map(|board| board.size).sum::<usize>() > FEW_NODES
    }
}

fn step_view<'a>(
    index: usize,
    stage: &'a Stage,
    palette: &Palette,
    most_moves: usize,
) -> StepView<'a> {
    let step = &stage.step;
    // The first placing of what had no place yet shows on the board.
    let moves = step.actions.iter().filter(|action| index > 0 || action.from.is_some());
    let moves = moves.map(|action| (action, palette.chip(&action.id, action.workload.as_deref())));
    let tone = match step.outcome {
        Outcome::Blocked | Outcome::Stuck => Tone::Bad,
        _ if !stage.state.iter().all(Snapshot::is_all_placed) => Tone::Bad,
        Outcome::Refused => Tone::Doubtful,
        Outcome::Done => Tone::Good,
    };
    StepView {
        steps: Steps::only(index),
        title: stage.title(),
        step,
        tone,
        totals: stage.state.iter().map(totals).join("; "),
        moves: Capped::new(moves, most_moves),
    }
}

/// Such as `3 nodes (1 failed), 7 pods (1 pending)`.
fn totals(snapshot: &Snapshot) -> String {
    let nouns = Nouns::new(snapshot);
    let down = snapshot.nodes.iter().filter(|node| node.status != NodeStatus::Up);
    let short = snapshot.placements.iter().filter(|placement| !placement.satisfied);
    let states = snapshot.units.iter().map(|unit| unit.state);
    let unusual = states.filter(|state| !matches!(*state, "started" | "running"));
    let places = counted(snapshot.nodes.len(), nouns.place, down.map(|node| node.status.name()));
    match snapshot.units.len() + snapshot.placements.len() {
        0 => places,
        units => {
            let states = unusual.chain(short.map(|_| "not satisfied"));
            format!("{places}, {}", counted(units, nouns.unit, states))
        }
    }
}

fn counted<'a>(total: usize, noun: &str, states: impl Iterator<Item = &'a str>) -> String {
    let states = states.sorted().dedup_with_count().map(|(n, state)| format!("{n} {state}"));
    match states.collect_vec().join(", ") {
        states if states.is_empty() => words::count(total, noun),
        states => format!("{} ({states})", words::count(total, noun)),
    }
}

fn legend<'a>(snapshots: &'a [Snapshot], palette: &Palette) -> Vec<PodCount<'a>> {
    let workloads = snapshots.iter().flat_map(|snapshot| &snapshot.workloads);
    if workloads.clone().count() > LEGEND_WORKLOADS {
        return Vec::new();
    }
    let counts = workloads.map(|workload| PodCount {
        chip: palette.chip(&workload.id, None),
        running: workload.running,
        desired: workload.desired,
    });
    counts.collect()
}
