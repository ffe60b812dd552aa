//! What `impact` found, as plain data.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::answer::PlatformKind;
use crate::sim::{Choice, Event, NodeMemory};
use crate::source::Span;
use crate::verify::counterexample::Loss;
use crate::verify::kind::ScenarioKind;
use crate::verify::result::{Grade, ServiceResult};
use crate::verify::retry::TieBreak;

impl Grade {
    /// Whether `impact` exits 1 for it.
    pub fn fails(self) -> bool {
        self >= Grade::Blocked
    }
}

/// The answer for a whole input.
#[derive(Clone, Debug)]
pub struct Impact {
    /// One for each platform that has nodes, in each environment.
    pub grids: Vec<Grid>,
}

impl Impact {
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.grids.iter().flat_map(|grid| &grid.rows)
    }

    pub fn worst(&self) -> Grade {
        self.rows().map(Row::worst).max().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Column {
    Node,
    /// A Proxmox node, with the Kubernetes Nodes that are its guests.
    Host,
    Zone,
    Drain,
    Rollout,
}

impl Column {
    pub fn name(self) -> &'static str {
        match self {
            Column::Node => "node",
            Column::Host => "host",
            Column::Zone => "zone",
            Column::Drain => "drain",
            Column::Rollout => "rollout",
        }
    }

    pub fn kind(self) -> ScenarioKind {
        match self {
            Column::Node | Column::Host | Column::Zone => ScenarioKind::Failure,
            Column::Drain => ScenarioKind::Drain,
            Column::Rollout => ScenarioKind::Rollout,
        }
    }
}

/// The services of one platform's cluster, against what can happen to them.
#[derive(Clone, Debug)]
pub struct Grid {
    pub platform: PlatformKind,
    pub environment: Option<String>,
    /// Those that the cluster has, each with the number of its scenarios.
    pub columns: BTreeMap<Column, usize>,
    /// Worst first.
    pub rows: Vec<Row>,
    /// Pods of no controller and guests outside HA. They fail nothing.
    pub unmanaged: Vec<Unmanaged>,
    /// At the start, and then with each node failed. Empty if the nodes' memory is not known.
    pub memory: Vec<MemoryAfter>,
    /// The services that have no row because the user ignores them.
    pub ignored: Vec<String>,
    /// `None` if the platform leaves nothing to chance.
    pub ties: Option<TiesTried>,
    /// False if the grades are about rules alone.
    pub has_sizes: bool,
    /// Those that fix most come first.
    pub fixes: Vec<VerifiedFix>,
    pub steps: u64,
}

impl Grid {
    /// Each cell that is `down` or `blocked`, in the order of the rows.
    pub fn failing(&self) -> impl Iterator<Item = (&Row, Column, &Example)> {
        let cells = self.rows.iter().flat_map(|row| {
            row.cells.iter().filter_map(move |(&column, cell)| Some((row, column, cell.example()?)))
        });
        cells.filter(|(.., example)| example.grade().fails())
    }

    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let cells = self.rows.iter_mut().flat_map(|row| row.cells.values_mut());
        let losses = cells.filter_map(|cell| match cell {
            Cell::Affected(example) => example.loss.as_mut(),
            Cell::Ok | Cell::Unknown => None,
        });
        let fixes = self.fixes.iter_mut().flat_map(|fix| &mut fix.place);
        losses.flat_map(|loss| loss.cause.spans_mut()).chain(fixes)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub id: String,
    /// How many members it should have, and how many of them it needs in order to serve.
    pub wanted: u32,
    pub needed: u32,
    /// One for each column of the grid.
    pub cells: BTreeMap<Column, Cell>,
}

impl Row {
    pub fn worst(&self) -> Grade {
        self.cells.values().filter_map(Cell::grade).max().unwrap_or_default()
    }

    pub fn is_all_ok(&self) -> bool {
        self.cells.values().all(|cell| *cell == Cell::Ok)
    }
}

/// The worst that any scenario of a column does to a service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    Ok,
    Affected(Box<Example>),
    /// The input does not show what one of the scenarios does to it, and no other fails it.
    Unknown,
}

impl Cell {
    pub fn grade(&self) -> Option<Grade> {
        match self {
            Cell::Ok => Some(Grade::Ok),
            Cell::Affected(example) => Some(example.grade()),
            Cell::Unknown => None,
        }
    }

    pub fn example(&self) -> Option<&Example> {
        if let Cell::Affected(example) = self { Some(example) } else { None }
    }

    pub fn name(&self) -> &'static str {
        self.grade().map_or("unknown", Grade::name)
    }
}

/// A scenario, and what it does to one service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub run: Replayable,
    pub result: ServiceResult,
    /// The cause, for `down` and `blocked`.
    pub loss: Option<Loss>,
    /// How it was found.
    pub tie_break: TieBreak,
}

impl Example {
    pub fn grade(&self) -> Grade {
        self.result.grade()
    }
}

/// All that `simulate` needs to repeat a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replayable {
    /// Empty if the service has its grade before anything happens.
    pub events: Vec<Event>,
    pub seed: u64,
    /// The ties that must fall otherwise than the seed has them.
    pub choices: Vec<Choice>,
}

impl Replayable {
    /// Such as `fail n1`. Empty without events.
    pub fn title(&self) -> String {
        self.events.iter().join(", then ")
    }

    /// Equal for equal runs.
    pub fn key(&self) -> (String, u64, String) {
        (self.title(), self.seed, self.choices.iter().join("\n"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmanaged {
    pub id: String,
    /// The node that takes it along. `None` if it runs on none.
    pub node: Option<String>,
}

/// A row of the N+1 table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryAfter {
    /// `None` for the start.
    pub failed: Option<String>,
    pub survivors: Vec<NodeMemory>,
}

/// In how many ways ties were settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TiesTried {
    /// As `simulate --seed` settles them.
    pub seeded: usize,
    /// So that pods crowd some nodes.
    pub aimed: usize,
    /// At random, the order of pods too.
    pub random: usize,
}

impl TiesTried {
    pub fn total(self) -> usize {
        self.seeded + self.aimed + self.random
    }
}

/// A change to the input with which the scenarios were played again. It makes nothing else `down`
/// or `blocked`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifiedFix {
    /// An imperative with a lower-case start: `add a node in zone-b`.
    pub change: String,
    /// Where to make it, if in one place.
    pub place: Option<Span>,
    /// The cells that are no longer `down` or `blocked`, by service and column, with their new grades.
    pub fixed: BTreeMap<(String, Column), Grade>,
}
