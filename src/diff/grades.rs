//! Which grades move, and whether chance could have moved them.
//!
//! A grade is the worst of some ways of breaking ties, so two sides can differ by luck. A difference
//! counts if its service was edited or it shows again with other ties, and the milder side does not
//! reach the same grade with the very ties of the example, nor with many more.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::difference::Difference;
use crate::answer::PlatformKind;
use crate::source::Result;
use crate::verify::impact::{Cell, Column, Example, Grid};
use crate::verify::{Detail, Grade, Question, Retry, TieBreak};

/// Far from the seeds that `impact` itself tries.
const OTHER_SEEDS: u64 = 1 << 32;
/// How many times more ways of breaking ties the milder side is tried with.
const MORE_SAMPLES: u64 = 2;

/// Grades one environment of one side.
pub type Grader<'a> = &'a dyn Fn(&Question) -> Result<Vec<Grid>>;

pub struct Graded<'a> {
    grader: Grader<'a>,
    pub grids: Vec<Grid>,
}

impl<'a> Graded<'a> {
    pub fn new(grader: Grader<'a>, question: &Question) -> Result<Self> {
        // The rest is for confirming.
        let budget = question.budget / 3 * 2;
        let grids = grader(&Question { detail: Detail::Grades, budget, ..question.clone() })?;
        Ok(Self { grader, grids })
    }
}

#[derive(Clone, Debug)]
pub struct GradeChange {
    pub id: String,
    pub platform: PlatformKind,
    pub column: Column,
    /// `None` for a new service.
    pub before: Option<Grade>,
    pub after: Grade,
    /// On the side with the worse grade.
    pub example: Example,
    /// What differs in the input and is enough to move the grade. If there are several, it is not
    /// known that one of them is enough.
    pub causes: Arc<[Difference]>,
    pub environments: Vec<String>,
}

#[derive(Default)]
pub struct GradeChanges {
    pub worse: Vec<GradeChange>,
    pub better: Vec<GradeChange>,
    /// The unedited services whose grade differed once, and not again with other ties.
    pub unconfirmed: BTreeSet<String>,
}

/// A cell that is worse on one side.
struct Gap {
    grid: (PlatformKind, Option<String>),
    column: Column,
    example: Example,
    /// `None` if the milder side has no such service.
    milder: Option<Grade>,
    has_ties: bool,
}

impl Gap {
    fn grade_in(&self, cells: &Cells) -> Option<Grade> {
        cells.get(&self.example.result.id, self.column)?.grade()
    }
}

pub fn compare_grades(
    before: &Graded,
    after: &Graded,
    is_edited: &dyn Fn(&str) -> bool,
    question: &Question,
) -> Result<GradeChanges> {
    let mut unconfirmed = BTreeSet::new();
    let mut worse = gaps(after, before);
    worse.retain(|gap| gap.milder.is_some() || gap.example.grade().fails());
    let mut better = gaps(before, after);
    better.retain(|gap| gap.milder.is_some());
    let worse = confirm(worse, after, before, is_edited, question, &mut unconfirmed)?;
    let better = confirm(better, before, after, is_edited, question, &mut unconfirmed)?;
    let change = |gap: Gap, before, after| GradeChange {
        id: gap.example.result.id.clone(),
        platform: gap.grid.0,
        column: gap.column,
        before,
        after,
        example: gap.example,
        causes: Arc::default(),
        environments: Vec::from_iter(gap.grid.1),
    };
    let worse = worse.into_iter().map(|gap| {
        let (before, after) = (gap.milder, gap.example.grade());
        change(gap, before, after)
    });
    let better = better.into_iter().map(|gap| {
        let (before, after) = (gap.example.grade(), gap.milder.unwrap_or_default());
        change(gap, Some(before), after)
    });
    Ok(GradeChanges { worse: worse.collect(), better: better.collect(), unconfirmed })
}

/// The cells of some grids, by service.
pub(super) struct Cells<'a>(FxHashMap<&'a str, &'a BTreeMap<Column, Cell>>);

impl<'a> Cells<'a> {
    pub fn new(grids: &'a [Grid]) -> Self {
        Self(grids.iter().flat_map(|grid| &grid.rows).map(|it| (&it.id[..], &it.cells)).collect())
    }

    pub fn get(&self, id: &str, column: Column) -> Option<&'a Cell> {
        self.0.get(id)?.get(&column)
    }
}

/// A column that one side lacks, or a cell that is unknown there, has nothing to compare with.
fn gaps(worse: &Graded, milder: &Graded) -> Vec<Gap> {
    let (others, mut gaps) = (Cells::new(&milder.grids), Vec::new());
    for (grid, row) in worse.grids.iter().flat_map(|it| it.rows.iter().map(move |row| (it, row))) {
        for (&column, cell) in &row.cells {
            let Some(example) = cell.example() else { continue };
            let milder = others.get(&row.id, column).and_then(Cell::grade);
            if milder.map_or(!others.0.contains_key(&row.id[..]), |it| it < example.grade()) {
                let (example, has_ties) = (example.clone(), grid.ties.is_some());
                let grid = (grid.platform, grid.environment.clone());
                gaps.push(Gap { grid, column, example, milder, has_ties });
            }
        }
    }
    gaps
}

fn confirm(
    mut gaps: Vec<Gap>,
    worse: &Graded,
    milder: &Graded,
    is_edited: &dyn Fn(&str) -> bool,
    question: &Question,
    unconfirmed: &mut BTreeSet<String>,
) -> Result<Vec<Gap>> {
    let other_ties = Question {
        seed: question.seed.wrapping_add(OTHER_SEEDS),
        budget: question.budget / 6,
        detail: Detail::Grades,
        ..question.clone()
    };
    let samples = question.samples.saturating_mul(MORE_SAMPLES);
    let more_ties = Question { samples, ..other_ties.clone() };
    let must_repeat = |gap: &Gap| gap.has_ties && gap.milder.is_some();
    let retries = gaps.iter().filter(|gap| must_repeat(gap)).map(|gap| again(&gap.example));
    let grids = retry(worse.grader, retries, other_ties.clone())?;
    let cells = Cells::new(&grids);
    let once = gaps.extract_if(.., |gap| must_repeat(gap) && gap.grade_in(&cells) <= gap.milder);
    let mut once = once.collect_vec();
    if !once.is_empty() {
        // Other ties put the pods on other nodes, where only another scenario hits them.
        let grids = (worse.grader)(&other_ties)?;
        let cells = Cells::new(&grids);
        let is_chance = |gap: &mut Gap| {
            gap.grade_in(&cells) <= gap.milder && !is_edited(&gap.example.result.id)
        };
        unconfirmed.extend(once.extract_if(.., is_chance).map(|gap| gap.example.result.id));
    }
    if !once.is_empty() {
        drop_reached(&mut once, &(milder.grader)(&more_ties)?);
        gaps.append(&mut once);
    }

    complete_examples(&mut gaps, worse, question)?;

    let examples = gaps.iter().filter(|gap| gap.has_ties).map(|gap| &gap.example);
    let retries = examples.flat_map(|example| [again(example), exactly(example)]);
    let grids = retry(milder.grader, retries, more_ties)?;
    drop_reached(&mut gaps, &grids);
    Ok(gaps)
}

/// Leaves the gaps that these further grades of the milder side do not close.
fn drop_reached(gaps: &mut Vec<Gap>, milder: &[Grid]) {
    let cells = Cells::new(milder);
    gaps.iter_mut().for_each(|gap| gap.milder = gap.milder.max(gap.grade_in(&cells)));
    gaps.retain(|gap| gap.milder < Some(gap.example.grade()));
}

/// Gives each example its choices and its cause.
fn complete_examples(gaps: &mut [Gap], side: &Graded, question: &Question) -> Result<()> {
    let wanted: FxHashSet<_> = gaps.iter().map(|gap| &gap.example.result.id).collect();
    let all = side.grids.iter().flat_map(|grid| &grid.rows).map(|row| &row.id);
    let mut question = Question {
        samples: 0,
        budget: question.budget / 6,
        detail: Detail::Examples,
        ..question.clone()
    };
    question.ignored.extend(all.filter(|id| !wanted.contains(id)).cloned());
    let grids = retry(side.grader, gaps.iter().map(|gap| again(&gap.example)), question)?;
    let cells = Cells::new(&grids);
    for gap in gaps {
        let cell = cells.get(&gap.example.result.id, gap.column);
        if let Some(example) = cell.and_then(Cell::example) {
            gap.example = example.clone();
        }
    }
    Ok(())
}

/// The example's scenario with its way of breaking ties, which follows the question's seed.
pub(super) fn again(example: &Example) -> Retry {
    Retry { events: example.run.events.clone(), tie_break: example.tie_break.clone() }
}

/// The example's scenario, with its own seed and choices.
pub(super) fn exactly(example: &Example) -> Retry {
    Retry { events: example.run.events.clone(), tie_break: TieBreak::replay(&example.run) }
}

pub(super) fn retry(
    grader: Grader,
    retries: impl Iterator<Item = Retry>,
    question: Question,
) -> Result<Vec<Grid>> {
    let retries = retries.unique_by(|it| (it.events.iter().join("\n"), it.tie_break.clone()));
    match retries.collect_vec() {
        retries if retries.is_empty() => Ok(Vec::new()),
        retries => grader(&Question { retries, ..question }),
    }
}
