//! Scenarios against what fails in each, worst first.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::chip::{Chip, Palette};
use super::counterexample::Shown;
use super::frame::{Capped, Context};
use crate::report::verdict;
use crate::verify::{Grade, PlatformResult};

const MOST_COLUMNS: usize = 20;

pub struct Grid<'a> {
    pub columns: Capped<Chip<'a>>,
    pub rows: Vec<Row<'a>>,
    /// How many scenarios lose nothing, if any do.
    pub holding: Option<String>,
}

pub struct Row<'a> {
    pub anchor: String,
    pub heading: String,
    /// One for each column.
    pub cells: Vec<Option<Cell<'a>>>,
    /// The losses that have no column.
    pub others: usize,
}

pub struct Cell<'a> {
    /// A narrow screen has no column headings, so each cell names its service.
    pub chip: Chip<'a>,
    pub grade: Grade,
    pub effect: &'a str,
}

impl Cell<'_> {
    pub fn word(&self) -> &'static str {
        // A service can break a requirement and still serve with all its members.
        if self.grade == Grade::Ok { "affected" } else { self.grade.name() }
    }
}

/// Sorts by the worst grade, then by the second worst, and so on.
fn worst_first(grades: &[Grade]) -> Reverse<Vec<Grade>> {
    Reverse(grades.iter().copied().sorted().rev().collect())
}

impl<'a> Grid<'a> {
    pub fn new(
        claim: &PlatformResult,
        shown: &[Shown<'a>],
        palette: &Palette,
        context: Context,
    ) -> Self {
        let mut grades = IndexMap::<&str, Vec<Grade>>::new();
        for (loss, grade) in shown.iter().flat_map(|it| it.example.graded()) {
            grades.entry(&loss.id).or_default().push(grade);
        }
        grades.sort_by_cached_key(|_, grades| worst_first(grades));
        let chips = grades.into_keys().map(|id| palette.chip(id, None));
        let columns = Capped::new(chips, context.limit(MOST_COLUMNS));
        let sorted = shown.iter().sorted_by_cached_key(|it| worst_first(&it.example.impacts));
        let rows = sorted.map(|it| {
            let cells = it.example.graded().map(|(loss, grade)| {
                let chip = palette.chip(&loss.id, None);
                (chip.id, Cell { chip, grade, effect: &loss.effect })
            });
            let mut by_id: FxHashMap<_, _> = cells.collect();
            let cells = columns.shown.iter().map(|chip| by_id.remove(chip.id)).collect();
            let (anchor, heading) = (it.anchor.clone(), it.heading.clone());
            Row { anchor, heading, cells, others: by_id.len() }
        });
        let holding = claim.holding();
        Self {
            rows: rows.collect(),
            columns,
            holding: (holding > 0).then(|| verdict::number(holding)),
        }
    }

    pub fn width(&self) -> usize {
        self.columns.shown.len() + usize::from(self.columns.omitted > 0)
    }
}
