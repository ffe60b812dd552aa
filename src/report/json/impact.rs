//! The document of `impact`. Each example in it is also a scenario file.

use indexmap::IndexMap;
use serde::Serialize;

use super::simulate::Memory;
use super::verify::{Choice, Loss};
use super::{Location, document};
use crate::finding::Notes;
use crate::report::impact as wording;
use crate::source::Sources;
use crate::verify::impact::{self, Cell, Column, Impact, Row};

/// By service, and then by column.
type Cells<'a, T> = IndexMap<&'a str, IndexMap<&'static str, T>>;

#[derive(Serialize)]
struct Body<'a> {
    /// The worst of all environments.
    #[serde(flatten)]
    grades: Grades<'a>,
    grids: Vec<Grid<'a>>,
}

#[derive(Default, Serialize)]
struct Grades<'a> {
    impact: Cells<'a, &'static str>,
    examples: Cells<'a, Example<'a>>,
}

#[derive(Serialize)]
struct Grid<'a> {
    platform: String,
    environment: Option<&'a str>,
    /// Only where there are several grids, since it would repeat the document's.
    #[serde(flatten)]
    grades: Option<Grades<'a>>,
    scenarios: IndexMap<&'static str, usize>,
    ties: Option<Ties>,
    method: String,
    unmanaged: Vec<Unmanaged<'a>>,
    memory: Vec<MemoryAfter<'a>>,
    ignored: &'a [String],
    steps: u64,
}

#[derive(Serialize)]
struct Ties {
    seeded: usize,
    aimed: usize,
    random: usize,
}

#[derive(Serialize)]
struct Unmanaged<'a> {
    id: &'a str,
    node: Option<&'a str>,
}

#[derive(Serialize)]
struct MemoryAfter<'a> {
    failed: Option<&'a str>,
    nodes: IndexMap<&'a str, Memory>,
}

#[derive(Serialize)]
struct Example<'a> {
    events: Vec<String>,
    seed: u64,
    choices: Vec<Choice<'a>>,
    members: Members,
    #[serde(skip_serializing_if = "Option::is_none")]
    loss: Option<Loss<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fixes: Vec<Fix<'a>>,
    environments: &'a [String],
}

#[derive(Serialize)]
struct Members {
    wanted: u32,
    needed: u32,
    before: u32,
    fewest: u32,
    end: u32,
}

#[derive(Serialize)]
struct Fix<'a> {
    change: &'a str,
    location: Option<Location<'a>>,
    /// The cell's grade with the change.
    impact: &'static str,
}

pub fn impact(impact: &Impact, sources: &Sources, notes: &Notes) -> String {
    let grids = impact.grids.iter().map(|grid| Grid {
        platform: grid.platform.name().to_lowercase(),
        environment: grid.environment.as_deref(),
        grades: (impact.grids.len() > 1).then(|| grades(std::slice::from_ref(grid), sources)),
        scenarios: grid.columns.iter().map(|(column, &count)| (column.name(), count)).collect(),
        ties: grid.ties.map(|it| Ties { seeded: it.seeded, aimed: it.aimed, random: it.random }),
        method: wording::method(grid),
        unmanaged: (grid.unmanaged.iter())
            .map(|it| Unmanaged { id: &it.id, node: it.node.as_deref() })
            .collect(),
        memory: (grid.memory.iter())
            .map(|row| MemoryAfter {
                failed: row.failed.as_deref(),
                nodes: row.survivors.iter().map(|it| (&it.node[..], it.into())).collect(),
            })
            .collect(),
        ignored: &grid.ignored,
        steps: grid.steps,
    });
    document(Body { grades: grades(&impact.grids, sources), grids: grids.collect() }, notes)
}

fn grades<'a>(grids: &'a [impact::Grid], sources: &'a Sources) -> Grades<'a> {
    // `unknown` hides any grade that fails nothing.
    let badness = |cell: &Cell| {
        (cell.grade().is_some_and(|it| it.fails()), *cell == Cell::Unknown, cell.grade())
    };
    let mut worst: IndexMap<(&str, Column), (&impact::Grid, &Row)> = IndexMap::new();
    for (grid, row) in grids.iter().flat_map(|grid| grid.rows.iter().map(move |row| (grid, row))) {
        for (&column, cell) in &row.cells {
            let known = worst.entry((&row.id, column)).or_insert((grid, row));
            if badness(cell) > badness(&known.1.cells[&column]) {
                *known = (grid, row);
            }
        }
    }
    let mut grades = Grades::default();
    for ((id, column), (grid, row)) in worst {
        let cell = &row.cells[&column];
        grades.impact.entry(id).or_default().insert(column.name(), cell.name());
        if let Some(found) = cell.example() {
            let example = example(grid, column, found, sources);
            grades.examples.entry(id).or_default().insert(column.name(), example);
        }
    }
    grades
}

fn example<'a>(
    grid: &'a impact::Grid,
    column: Column,
    example @ impact::Example { run, result, loss, .. }: &'a impact::Example,
    sources: &'a Sources,
) -> Example<'a> {
    let fixes = grid.fixes.iter().filter_map(|fix| {
        Some(Fix {
            impact: fix.fixed.get(&(result.id.clone(), column))?.name(),
            change: &fix.change,
            location: fix.place.map(|span| Location::new(sources, span)),
        })
    });
    Example {
        events: run.events.iter().map(ToString::to_string).collect(),
        seed: run.seed,
        choices: run.choices.iter().map(Choice::from).collect(),
        members: Members {
            wanted: result.wanted,
            needed: result.needed(),
            before: result.before,
            fewest: result.worst,
            end: result.end,
        },
        loss: loss.as_ref().map(|loss| Loss::new(loss, example.grade(), sources)),
        fixes: fixes.collect(),
        environments: grid.environment.as_slice(),
    }
}
