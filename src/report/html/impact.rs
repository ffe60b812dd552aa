//! The page of `impact`: the grid, in which a cell leads to its scenario.

use askama::Template;
use indexmap::IndexMap;
use itertools::Itertools;

use super::chip::{Chip, Palette};
use super::counterexample::as_many_as_fit;
use super::frame::{self, Capped, Context, Frame, Tone};
use super::player::{PAGE_BUDGET, Player};
use super::rule_list::{self, RuleItem};
use crate::answer::RuleSet;
use crate::report::impact as wording;
use crate::sim::Run;
use crate::source::{Result, Span};
use crate::verify::Grade;
use crate::verify::impact::{Column, Example, Grid, Impact, Replayable, Row, VerifiedFix};
use crate::words;

/// How many services of one grid the page lists, and how many of one scenario.
const MOST_ROWS: usize = 200;
const MOST_AFFECTED: usize = 12;

#[derive(Template)]
#[template(path = "impact.html")]
struct Page<'a> {
    frame: Frame<'a>,
    sections: Vec<Section<'a>>,
    rules: Capped<RuleItem<'a>>,
}

struct Section<'a> {
    grid: &'a Grid,
    number: usize,
    /// Those that are not all `ok`.
    rows: Capped<&'a Row>,
    /// By [`Replayable::key`], worst first.
    scenarios: IndexMap<(String, u64, String), Scenario<'a>>,
}

/// One run, and the cells that have it as their example.
struct Scenario<'a> {
    run: &'a Replayable,
    cells: Vec<(&'a Row, Column, &'a Example)>,
    affected: Capped<Affected<'a>>,
    /// What to do first, if anything, and the command.
    replay: (Option<String>, String),
    /// `None` if the page has no space for it.
    player: Option<Player<'a>>,
}

struct Affected<'a> {
    chip: Chip<'a>,
    example: &'a Example,
    fixes: Vec<(&'a VerifiedFix, String)>,
}

/// `input` is the paths and flags that name the input, ready for a shell.
pub fn impact(
    impact: &Impact,
    input: &str,
    replay: &dyn Fn(&Grid, &Replayable) -> Result<Run>,
    set: &RuleSet,
    context: Context,
) -> Result<String> {
    let grids = impact.grids.iter().enumerate();
    let mut sections =
        grids.map(|(number, _)| Section::new(impact, number, input, context)).collect_vec();
    let wanted = sections.iter().flat_map(|section| {
        let scenarios = section.scenarios.values().enumerate();
        scenarios.map(|(index, it)| ((index, section.number), section.grid, it.run))
    });
    let wanted = wanted.sorted_by_key(|&(position, ..)| position);
    let played = wanted.map(|(position, grid, run)| Ok((position, replay(grid, run)?)));
    let replays = as_many_as_fit(played, context)?;
    let runs = replays.values().collect_vec();
    let palette = Palette::new(runs.iter().copied(), set, context.notes);
    let budget = context.limit(PAGE_BUDGET / runs.len().max(1));
    for Section { grid, number, scenarios, .. } in &mut sections {
        for (index, scenario) in scenarios.values_mut().enumerate() {
            let by_row = scenario.cells.chunk_by(|one, other| one.0.id == other.0.id);
            let affected = by_row.map(|cells| Affected {
                chip: palette.chip(&cells[0].0.id, None),
                example: cells[0].2,
                fixes: wording::fixes(grid, cells[0].0, &cells.iter().map(|it| it.1).collect_vec()),
            });
            scenario.affected = Capped::new(affected, context.limit(MOST_AFFECTED));
            let run = replays.get(&(index, *number));
            scenario.player = run.map(|run| Player::new(run, &palette, budget).ending_in_a_loss());
        }
    }
    let overall = match impact.worst() {
        Grade::Ok if context.notes.unchecked().len() > 0 => Tone::Doubtful,
        worst => tone(Some(worst)),
    };
    frame::render(&Page {
        frame: Frame::new("impact", overall, wording::summary(impact), context),
        sections,
        rules: rule_list::under_runs(set, &runs, &palette, context),
    })
}

fn tone(grade: Option<Grade>) -> Tone {
    match grade {
        Some(Grade::Ok) => Tone::Good,
        Some(Grade::Down | Grade::Blocked) => Tone::Bad,
        _ => Tone::Doubtful,
    }
}

impl Page<'_> {
    fn place(&self, span: &Span) -> String {
        self.frame.context.sources.file_and_line(*span)
    }

    fn titled(&self, id: &str) -> String {
        self.frame.context.notes.titled(id)
    }
}

impl<'a> Section<'a> {
    /// Its scenarios have neither their affected services nor their players yet.
    fn new(impact: &'a Impact, number: usize, input: &str, context: Context) -> Self {
        let grid = &impact.grids[number];
        let listed = grid.rows.iter().filter(|row| context.full || !row.is_all_ok());
        let rows = Capped::new(listed, context.limit(MOST_ROWS));
        let cells = rows.shown.iter().flat_map(|&row| {
            row.cells.iter().filter_map(move |(&column, cell)| Some((row, column, cell.example()?)))
        });
        let mut scenarios = IndexMap::new();
        for cell @ (_, column, example) in cells.sorted_by_key(|it| std::cmp::Reverse(it.2.grade()))
        {
            let scenario = scenarios.entry(example.run.key()).or_insert_with(|| Scenario {
                run: &example.run,
                cells: Vec::new(),
                affected: Capped::new([], 0),
                replay: wording::replay((impact, grid), input, column, example),
                player: None,
            });
            scenario.cells.push(cell);
        }
        Self { grid, number, rows, scenarios }
    }

    fn anchor(&self, run: &Replayable) -> String {
        format!("s{}-{}", self.number, self.scenarios.get_index_of(&run.key()).unwrap_or(0))
    }

    fn folded(&self) -> usize {
        self.grid.rows.len() - self.rows.total()
    }

    fn drawn(&self) -> usize {
        self.scenarios.values().filter(|scenario| scenario.player.is_some()).count()
    }

    fn memory(&self) -> (Vec<String>, Vec<Vec<String>>) {
        wording::memory_table(&self.grid.memory, words::list)
    }
}

impl Scenario<'_> {
    fn heading(&self) -> String {
        if self.run.events.is_empty() { "at the start".to_owned() } else { self.run.title() }
    }

    /// `2 down, 1 interrupted`
    fn counts(&self) -> String {
        let grades = self.cells.iter().unique_by(|it| &it.0.id).map(|it| it.2.grade());
        grades
            .dedup_with_count()
            .map(|(count, grade)| format!("{count} {}", grade.name()))
            .join(", ")
    }
}
