//! The table of `impact`, and under it the cause of each `down` or `blocked`.

use itertools::Itertools;

use super::page::{Cell, Look, Page, Tone};
use crate::finding::Notes;
use crate::report::cause;
use crate::report::impact::{self as wording, Problem};
use crate::source::Sources;
use crate::verify::Grade;
use crate::verify::impact::{Grid, Impact, Row};

/// How many causes are shown unless `--full` is given.
const MOST_PROBLEMS: usize = 10;

struct Drawing<'a> {
    page: Page,
    impact: &'a Impact,
    /// The paths and flags that name the input, ready for a shell.
    input: &'a str,
    sources: &'a Sources,
    notes: &'a Notes,
}

pub fn impact(
    impact: &Impact,
    input: &str,
    sources: &Sources,
    notes: &Notes,
    look: Look,
) -> String {
    let mut drawing = Drawing { page: Page::new(look), impact, input, sources, notes };
    impact.grids.iter().for_each(|grid| drawing.grid(grid));
    let mut page = drawing.page;
    page.notes(notes);
    let tone = match impact.worst() {
        Grade::Down | Grade::Blocked => Tone::Bad,
        Grade::Ok if notes.unchecked().len() == 0 => Tone::Good,
        _ => Tone::Doubtful,
    };
    page.heading(tone, &wording::summary(impact));
    page.finish()
}

impl Drawing<'_> {
    fn grid(&mut self, grid: &Grid) {
        self.page.heading(Tone::Plain, &wording::title(grid));
        self.page.gap();
        self.table(grid);
        let problems = wording::problems(grid);
        let shown = if self.page.look.full { problems.len() } else { MOST_PROBLEMS };
        problems.iter().take(shown).for_each(|problem| self.problem(grid, problem));
        if problems.len() > shown {
            self.page.gap();
            self.page.more(problems.len() - shown);
        }
        self.unmanaged(grid);
        self.memory(grid);
        self.page.gap();
        self.page.paragraph("", &wording::method(grid));
    }

    fn table(&mut self, grid: &Grid) {
        let (folded, listed): (Vec<&Row>, Vec<&Row>) =
            grid.rows.iter().partition(|row| row.is_all_ok() && !self.page.look.full);
        let columns = grid.columns.keys().map(|column| column.name().to_uppercase());
        let header =
            ["SERVICE", "NEEDS"].map(String::from).into_iter().chain(columns).collect_vec();
        let has_needs = listed.iter().any(|row| row.wanted != 1);
        let rows = listed.iter().map(|row| {
            let needs = if has_needs { wording::needs(row) } else { String::new() };
            let grades = row.cells.values().map(|cell| Cell::from(cell.name()));
            [self.notes.titled(&row.id).into(), needs.into()].into_iter().chain(grades).collect()
        });
        self.page.table(&header, rows);
        if !folded.is_empty() {
            self.page.paragraph("  ", &wording::folded(folded.len(), listed.is_empty()));
        }
    }

    fn problem(&mut self, grid: &Grid, problem: &Problem) {
        let example = problem.example();
        self.page.heading(Tone::Bad, &problem.heading(grid, self.notes));
        self.page.paragraph("  effect: ", &wording::effect(grid.platform, example));
        if let Some(loss) = &example.loss {
            self.page.paragraph("  cause:  ", &cause::summary(&loss.cause));
            for (span, label) in cause::places(&loss.cause) {
                let place = self.sources.file_line_and_column(span);
                self.page.paragraph("          ", &format!("{place}: {label}"));
            }
        }
        if problem.rows.len() > 1 {
            let others =
                self.page.list(problem.rows[1..].iter().map(|row| self.notes.titled(&row.id)));
            self.page.paragraph("  also:   ", &format!("the same happens to {others}"));
        }
        let runs = problem.examples.iter().dedup_by(|one, other| one.1.run == other.1.run);
        for &(column, example) in runs {
            let (saving, command) =
                wording::replay((self.impact, grid), self.input, column, example);
            self.page.replay(&example.run.choices, saving.as_deref(), &command);
        }
        for (fix, result) in problem.fixes(grid) {
            let place = fix.place.map(|it| format!(" ({})", self.sources.file_line_and_column(it)));
            self.page
                .paragraph("  fix:    ", &format!("{}{}", fix.change, place.unwrap_or_default()));
            self.page.paragraph("          ", &result);
        }
    }

    fn memory(&mut self, grid: &Grid) {
        if !grid.memory.is_empty() {
            self.page.heading(Tone::Plain, wording::MEMORY_HEADING);
            let (header, rows) =
                wording::memory_table(&grid.memory, |it| self.page.list(it.into_iter()));
            self.page
                .table(&header, rows.into_iter().map(|row| row.into_iter().map_into().collect()));
        }
    }

    fn unmanaged(&mut self, grid: &Grid) {
        if grid.unmanaged.is_empty() {
            return;
        }
        self.page.heading(Tone::Plain, wording::unmanaged(grid));
        let by_node = wording::unmanaged_by_node(grid, self.notes).into_iter();
        let rows =
            by_node.map(|(node, ids)| vec![node.into(), self.page.list(ids.into_iter()).into()]);
        let rows = rows.collect_vec().into_iter();
        self.page.table(&["NODE", "GOES WITH IT"], rows);
    }
}
