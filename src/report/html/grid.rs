//! Scenarios against what each loses.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::chip::{Chip, Palette};
use super::counterexample::Shown;
use super::frame::{Capped, Context};
use crate::report::verdict;
use crate::verify::PlatformResult;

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
    /// For each column, what becomes of it.
    pub cells: Vec<Option<&'a str>>,
    /// The losses that have no column.
    pub others: usize,
}

impl<'a> Grid<'a> {
    pub fn new(
        claim: &PlatformResult,
        shown: &[Shown<'a>],
        palette: &Palette,
        context: Context,
    ) -> Self {
        let losses = shown.iter().flat_map(|it| &it.example.losses);
        let lost: IndexSet<&str> = losses.map(|loss| &loss.id[..]).collect();
        let chips = lost.into_iter().map(|id| palette.chip(id, None));
        let columns = Capped::of(chips, context.limit(MOST_COLUMNS));
        let rows = shown.iter().map(|it| {
            let losses = it.example.losses.iter();
            let mut effects: FxHashMap<_, _> = losses.map(|l| (&l.id[..], &l.effect[..])).collect();
            let cells = columns.shown.iter().map(|chip| effects.remove(chip.id)).collect();
            let (anchor, heading) = (it.anchor.clone(), it.heading.clone());
            Row { anchor, heading, cells, others: effects.len() }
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
