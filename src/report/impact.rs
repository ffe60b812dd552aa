//! The words for `impact` that every format shares.

use indexmap::IndexMap;
use itertools::Itertools;

use super::replay::SimulateCommand;
use crate::answer::PlatformKind;
use crate::finding::Notes;
use crate::sim::{Event, NodeMemory};
use crate::verify::impact::{Cell, Column, Example, Grid, Impact, MemoryAfter, Row, VerifiedFix};
use crate::verify::{Cause, Grade};
use crate::words;

/// Services that fail in the same runs, for the same cause.
pub struct Problem<'a> {
    pub rows: Vec<&'a Row>,
    /// Those of the first row.
    pub examples: Vec<(Column, &'a Example)>,
}

/// Every `down` or `blocked` cell is in one. Worst first, and each before those that depend on it.
pub fn problems(grid: &Grid) -> Vec<Problem<'_>> {
    let cause = |example: &'_ Example| (example.grade(), example.loss.clone().map(|it| it.cause));
    let mut by_service: IndexMap<_, Problem> = IndexMap::new();
    for (row, column, example) in grid.failing() {
        let problem = by_service.entry((&row.id, cause(example)));
        let problem = problem.or_insert_with(|| Problem { rows: vec![row], examples: Vec::new() });
        problem.examples.push((column, example));
    }
    let mut by_runs: IndexMap<_, Problem> = IndexMap::new();
    for ((_, cause), Problem { rows, examples }) in by_service {
        let runs = examples.iter().map(|(column, it)| (*column, it.run.key()));
        let problem = by_runs.entry((cause, runs.collect_vec()));
        problem.or_insert(Problem { rows: Vec::new(), examples }).rows.extend(rows);
    }
    let rank = |problem: &Problem| {
        let links = match problem.example().loss.as_ref().map(|loss| &loss.cause) {
            Some(Cause::Dependency(cause)) => cause.chain.len(),
            _ => 0,
        };
        (std::cmp::Reverse(problem.example().grade()), links)
    };
    by_runs.into_values().sorted_by_key(rank).collect()
}

impl<'a> Problem<'a> {
    pub fn example(&self) -> &'a Example {
        self.examples[0].1
    }

    /// `statefulset/shop/db is down if a node or a zone fails`
    pub fn heading(&self, grid: &Grid, notes: &Notes) -> String {
        let columns = self.examples.iter().filter(|(_, it)| !it.run.events.is_empty());
        heading(grid, &notes.titled(&self.rows[0].id), self.example(), columns.map(|it| it.0))
    }

    /// The fixes for any cell of the first service, each with what it fixes there.
    pub fn fixes<'g>(&self, grid: &'g Grid) -> Vec<(&'g VerifiedFix, String)> {
        fixes(grid, self.rows[0], &self.examples.iter().map(|it| it.0).collect_vec())
    }
}

pub fn heading(
    grid: &Grid,
    service: &str,
    example: &Example,
    columns: impl Iterator<Item = Column>,
) -> String {
    let grade = example.grade().name();
    if example.run.events.is_empty() {
        return format!("{service} is {grade} before anything fails");
    }
    let when = columns.map(|column| when(grid.platform, column)).join(", or ");
    match example.grade() {
        Grade::Blocked if matches!(example.run.events[..], [Event::Drain(_)]) => {
            format!("{service} blocks a drain")
        }
        Grade::Blocked => format!("{service} cannot finish its rollout"),
        _ => format!("{service} is {grade} if {when}"),
    }
}

pub fn when(platform: PlatformKind, column: Column) -> String {
    match column {
        Column::Node => format!("a {} fails", platform.node_noun()),
        Column::Host => "a host fails".to_owned(),
        Column::Zone => "a zone fails".to_owned(),
        Column::Drain => format!("a {} is drained", platform.node_noun()),
        Column::Rollout => "a workload rolls out".to_owned(),
    }
}

/// The fixes for these cells of a row, each with the sentence that says what it gave.
pub fn fixes<'g>(grid: &'g Grid, row: &Row, columns: &[Column]) -> Vec<(&'g VerifiedFix, String)> {
    let result = |fix: &'g VerifiedFix| {
        let grades = columns.iter().filter_map(|&column| {
            let grade = fix.fixed.get(&(row.id.clone(), column))?;
            Some(format!("`{}` becomes {}", column.name(), grade.name()))
        });
        let grades = Some(words::list(grades)).filter(|grades| !grades.is_empty())?;
        Some((fix, format!("Simulated: {grades}, and nothing new is down or blocked.")))
    };
    grid.fixes.iter().filter_map(result).collect()
}

/// ``after `fail n1` it runs 1 of its 3 pods, and needs 2``
pub fn effect(platform: PlatformKind, example: &Example) -> String {
    let result = &example.result;
    let noun = match platform {
        PlatformKind::Proxmox => "guest",
        PlatformKind::Kubernetes | PlatformKind::KubernetesOnProxmox => "pod",
        PlatformKind::KubeFleet => "cluster",
    };
    let has = |running| match result.needed() {
        _ if running == 0 => format!("has no {noun}"),
        needed if needed > 1 => {
            format!(
                "has {running} of its {}, and needs {needed}",
                words::count(result.wanted, noun)
            )
        }
        _ => format!("has {running} of its {}", words::count(result.wanted, noun)),
    };
    let is_one_guest = platform == PlatformKind::Proxmox && result.wanted == 1;
    let effect = match (example.grade(), &example.loss) {
        (Grade::Down, _) if result.own_grade() < Grade::Down => "cannot serve".to_owned(),
        (Grade::Interrupted, _) if result.own_grade() < Grade::Interrupted => {
            "cannot serve for a while".to_owned()
        }
        (grade, Some(loss)) if grade == Grade::Blocked || is_one_guest => loss.effect.clone(),
        (Grade::Interrupted, _) if result.wanted == 1 => "stops, and starts again".to_owned(),
        (Grade::Interrupted, _) => format!("for a while {}", has(result.worst)),
        _ => has(result.end),
    };
    match &example.run.events[..] {
        [] => format!("it {effect}"),
        events => format!("after `{}` it {effect}", events.iter().join("` and `")),
    }
}

/// `Kubernetes in prod: 7 services, 6 nodes, 2 zones`
pub fn title(grid: &Grid) -> String {
    let count = |column, noun| grid.columns.get(&column).map(|&count| words::count(count, noun));
    let counts = [
        Some(words::count(grid.rows.len(), "service")),
        count(Column::Node, grid.platform.node_noun()),
        count(Column::Host, "host"),
        count(Column::Zone, "zone"),
    ];
    let environment = grid.environment.iter().map(|name| format!(" in {name}")).join("");
    format!("{}{environment}: {}", grid.platform, counts.into_iter().flatten().join(", "))
}

/// `2 of 3`
pub fn needs(row: &Row) -> String {
    format!("{} of {}", row.needed, row.wanted)
}

/// For the rows that are left out because they are all `ok`.
pub fn folded(count: usize, is_all: bool) -> String {
    let services = words::count(count, if is_all { "service" } else { "more service" });
    format!("{services} {} ok in every column.", if count == 1 { "is" } else { "are" })
}

/// What was simulated, and what that does not show.
pub fn method(grid: &Grid) -> String {
    let scenarios = words::count(grid.columns.values().sum::<usize>(), "scenario");
    let scope =
        if grid.has_sizes { "" } else { " by the rules alone, as the input gives no sizes" };
    let Some(ties) = grid.ties else {
        return format!(
            "Simulated {scenarios}{scope}. {} leaves nothing to chance.",
            grid.platform
        );
    };
    let kinds = [(ties.seeded, "seeded"), (ties.aimed, "aimed"), (ties.random, "random")];
    let kinds = kinds.iter().filter(|it| it.0 > 0).map(|(count, kind)| format!("{count} {kind}"));
    format!(
        "Simulated {scenarios}{scope}, with {} of breaking the scheduler's ties ({}). That is no \
         proof: `ha-rules verify` covers every way.",
        words::count(ties.total(), "way"),
        kinds.into_iter().join(", ")
    )
}

/// Leads the list of [`Grid::unmanaged`].
pub fn unmanaged(grid: &Grid) -> &'static str {
    match grid.platform {
        PlatformKind::Proxmox => "Not under HA, so down until their node is back",
        _ => "Pods of no controller, gone for good with their node",
    }
}

/// Each node, sorted, with what it takes along.
pub fn unmanaged_by_node<'a>(grid: &'a Grid, notes: &Notes) -> Vec<(&'a str, Vec<String>)> {
    let nodes = grid.unmanaged.iter().map(|it| (it.node.as_deref(), notes.titled(&it.id)));
    let by_node = nodes.into_group_map().into_iter().sorted();
    by_node.map(|(node, ids)| (node.unwrap_or("no node"), ids)).collect()
}

pub const MEMORY_HEADING: &str = "Memory in use when a node fails (N+1)";

/// A larger cluster's N+1 table would be too wide with a column for each node.
const MOST_MEMORY_COLUMNS: usize = 6;

/// The header and the rows. `list` joins the nodes of one cell.
pub fn memory_table(
    rows: &[MemoryAfter],
    list: impl Fn(Vec<String>) -> String,
) -> (Vec<String>, Vec<Vec<String>>) {
    let percent =
        |it: &NodeMemory| (it.used as f64 * 100.0 / it.total.max(1) as f64).round() as u64;
    let used = |it: &NodeMemory| format!("{} ({}%)", words::gibibytes(it.used as f64), percent(it));
    let nodes = rows.first().map_or(&[][..], |start| &start.survivors);
    let is_wide = nodes.len() > MOST_MEMORY_COLUMNS;
    let cells = |row: &MemoryAfter| {
        if is_wide {
            let fullest = row.survivors.iter().sorted_by_key(|it| std::cmp::Reverse(percent(it)));
            return vec![list(fullest.map(|it| format!("{} {}", it.node, used(it))).collect())];
        }
        let survivor = |node: &NodeMemory| row.survivors.iter().find(|it| it.node == node.node);
        nodes.iter().map(|node| survivor(node).map_or("-".to_owned(), used)).collect()
    };
    let header = match is_wide {
        true => vec!["SURVIVORS, FULLEST FIRST".to_owned()],
        false => nodes.iter().map(|node| node.node.clone()).collect(),
    };
    let rows = rows
        .iter()
        .map(|row| [vec![row.failed.clone().unwrap_or("no node".to_owned())], cells(row)].concat());
    ([vec!["FAILS".to_owned()], header].concat(), rows.collect())
}

/// The last line: how many services have each worst grade.
pub fn summary(impact: &Impact) -> String {
    let is_unknown =
        |row: &Row| row.cells.values().contains(&Cell::Unknown) && !row.worst().fails();
    let counts = impact.rows().map(|row| (!is_unknown(row)).then(|| row.worst())).counts();
    let counts = counts
        .into_iter()
        .sorted()
        .rev()
        .map(|(grade, count)| format!("{count} {}", grade.map_or("unknown", Grade::name)));
    let ignored: usize = impact.grids.iter().map(|grid| grid.ignored.len()).sum();
    let services = words::count(impact.rows().count() + ignored, "service");
    let ignored = (ignored > 0).then(|| format!("{ignored} ignored"));
    format!("{services}, at worst: {}", counts.chain(ignored).join(", "))
}

/// The command that replays a cell's example, after what must be done first, if anything must.
pub fn replay(
    (impact, grid): (&Impact, &Grid),
    input: &str,
    column: Column,
    example: &Example,
) -> (Option<String>, String) {
    let command = SimulateCommand::new(input, grid.environment.as_deref());
    if example.run.choices.is_empty() {
        return (None, command.with_events(&example.run.events, example.run.seed));
    }
    let position = impact.grids.iter().position(|it| std::ptr::eq(it, grid));
    let position = position.filter(|_| impact.grids.len() > 1).map(|at| format!(".grids[{at}]"));
    let (id, column) = (words::quoted(&example.result.id), column.name());
    let (saving, command) =
        command.with_file(&format!("{}.examples[{id}].{column}", position.unwrap_or_default()));
    (Some(saving), command)
}
