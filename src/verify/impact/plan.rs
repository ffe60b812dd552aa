//! The scenarios of each column, and the ways of settling ties that they are played with.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::grid::{Column, Replayable, TiesTried};
use crate::answer::PlatformKind;
use crate::sim::{Chooser, Event, NodeSelection, Replay, Scenario, Seeded};
use crate::verify::choosers::Aim;
use crate::verify::question::Question;
use crate::verify::result::{Grade, Role, ServiceResult};
pub use crate::verify::retry::TieBreak;
use crate::verify::scenarios::Scenarios;
use crate::verify::world::World;

/// These come before any other way, since their examples need no list of choices.
const FIRST_SEEDS: u64 = 8;

/// With more ties than this in the first settling, an example would list too many choices to read.
const MOST_RECORDED_TIES: usize = 1000;

pub struct Planned {
    /// `None` for the scenario without events, which counts in every column.
    pub column: Option<Column>,
    pub scenario: Scenario,
    /// Those that fail or are drained.
    pub nodes: Vec<String>,
}

pub struct Plan {
    /// The one without events comes first.
    pub scenarios: Vec<Planned>,
    /// Each with the number of its scenarios.
    pub columns: BTreeMap<Column, usize>,
}

impl Plan {
    pub fn new<W: World>(settled: &W, question: &Question) -> Self {
        let by_node = Question { domain: None, ..question.clone() };
        let nodes = Scenarios::new(settled.outline(&by_node), &by_node);
        let zones = Scenarios::new(settled.outline(question), question);
        let has_zones = question.domain.is_some() && zones.count(Column::Zone.kind()) > 1;
        let columns = [
            (Column::Node, &nodes, true),
            (Column::Zone, &zones, has_zones),
            (Column::Drain, &nodes, nodes.outline.has_drains),
            (Column::Rollout, &nodes, nodes.outline.platform == PlatformKind::Kubernetes),
        ];
        let start = Planned { column: None, scenario: Scenario::default(), nodes: Vec::new() };
        let mut plan = Self { scenarios: vec![start], columns: BTreeMap::new() };
        for (column, scenarios, _) in columns.into_iter().filter(|&(.., exists)| exists) {
            plan.columns.insert(column, scenarios.candidates(column.kind()));
            plan.scenarios.extend(scenarios.ids(column.kind()).map(|id| Planned {
                column: Some(column),
                scenario: Scenario { events: scenarios.short_events(&id) },
                nodes: scenarios.node_names(&id),
            }));
        }
        for (host, nodes) in settled.hosts() {
            *plan.columns.entry(Column::Host).or_default() += 1;
            let scenario = Scenario::from_iter([Event::Fail(NodeSelection::Named(vec![host]))]);
            plan.scenarios.push(Planned { column: Some(Column::Host), scenario, nodes });
        }
        if !question.retries.is_empty() {
            plan.keep(question.retries.iter().map(|it| &it.events[..]));
        }
        plan
    }

    /// Keeps the scenarios with these events, and the one without any.
    pub fn keep<'a>(&mut self, wanted: impl Iterator<Item = &'a [Event]>) {
        let wanted: FxHashSet<_> = wanted.map(texts).collect();
        self.scenarios
            .retain(|it| it.column.is_none() || wanted.contains(&texts(&it.scenario.events)));
    }

    pub fn has(&self, events: &[Event]) -> bool {
        self.scenarios.iter().any(|it| it.scenario.events == events)
    }

    /// A scenario's result as it counts in a column. `None` if it is `ok` there.
    pub fn as_graded(
        &self,
        result: &ServiceResult,
        planned: &Planned,
        column: Column,
    ) -> Option<ServiceResult> {
        let mut result = match result.role {
            Role::Service | Role::PerNode => result.clone(),
            // Its own loss fails nothing, but a drain that it blocks does.
            Role::Unmanaged if result.blocks => result.clone(),
            Role::Unmanaged | Role::KeptApart(_) => return None,
        };
        // What is stuck from the start shows in the column `rollout` alone, where there is one.
        if planned.column.is_none() && self.columns.contains_key(&Column::Rollout) {
            result.blocks &= column == Column::Rollout;
        }
        (result.grade() != Grade::Ok).then_some(result)
    }
}

fn texts(events: &[Event]) -> Vec<String> {
    events.iter().map(Event::to_string).collect()
}

/// What the seeded run took.
#[derive(Clone, Copy)]
pub struct Cost {
    pub settling: u64,
    pub scenarios: u64,
    /// How many ties the first settling met.
    pub ties: usize,
}

impl Cost {
    pub fn whole(self) -> u64 {
        (self.settling + self.scenarios).max(1)
    }
}

impl TieBreak {
    pub const SEEDED: Self = TieBreak::Seed(0);

    pub fn replay(Replayable { events, seed, choices }: &Replayable) -> Self {
        Self::Replay { events: texts(events), seed: *seed, choices: choices.clone() }
    }

    /// The ways to try besides the seeded one, as many as the question's samples and steps allow.
    pub fn others(plan: &Plan, question: &Question, cost: Cost) -> Vec<Self> {
        let records = cost.ties <= MOST_RECORDED_TIES;
        let mixed = (FIRST_SEEDS..).flat_map(|it| [Self::Random(it), Self::Seed(it)]);
        let all = (1..FIRST_SEEDS).map(Self::Seed).chain([Self::First, Self::Last]).chain(mixed);
        // Only ties in the first settling can put a pod on a node that is about to go.
        let can_aim = records && cost.ties > 0 && question.samples > 0;
        let targets = plan.scenarios.iter().filter(|it| can_aim && !it.nodes.is_empty());
        let targets =
            targets.sorted_by_key(|it| !matches!(it.column, Some(Column::Host | Column::Zone)));
        let each = cost.settling + cost.scenarios / plan.columns[&Column::Node].max(1) as u64;
        let steps = question.budget.saturating_sub(cost.whole());
        let aimed = targets.map(|it| Self::At(it.nodes.clone())).unique();
        let aimed = aimed.take((steps / 3 / each.max(1)) as usize).collect_vec();
        let affordable = (steps - aimed.len() as u64 * each) / cost.whole();
        let whole = all.filter(|it| records || matches!(it, Self::Seed(_)));
        whole.take(affordable.min(question.samples) as usize).chain(aimed).collect()
    }

    pub fn count(all: &[Self]) -> TiesTried {
        let mut tried = TiesTried::default();
        for tie_break in all {
            *match tie_break {
                Self::Seed(_) | Self::Replay { .. } => &mut tried.seeded,
                Self::At(_) | Self::First | Self::Last => &mut tried.aimed,
                Self::Random(_) => &mut tried.random,
            } += 1;
        }
        tried
    }

    pub fn is_for(&self, planned: &Planned) -> bool {
        match self {
            _ if planned.column.is_none() => true,
            Self::At(nodes) => *nodes == planned.nodes,
            Self::Replay { events, .. } => *events == texts(&planned.scenario.events),
            _ => true,
        }
    }

    /// The seed that an example of it names.
    pub fn seed(&self, question: &Question) -> u64 {
        question.seed.wrapping_add(if let Self::Seed(later) = self { *later } else { 0 })
    }

    pub fn chooser(&self, question: &Question) -> Box<dyn ForkingChooser + '_> {
        match self {
            Self::Seed(_) => Box::new(Seeded(self.seed(question))),
            Self::At(nodes) => Box::new(Aim::At(nodes)),
            Self::Replay { seed, choices, .. } => Box::new(Replay::new(*seed, choices)),
            Self::First => Box::new(Aim::First),
            Self::Last => Box::new(Aim::Last),
            Self::Random(number) => Box::new(Aim::random(question.seed, *number)),
        }
    }
}

/// Each scenario goes on from where the first settling left the chooser, as it does in a replay.
pub trait ForkingChooser: Chooser {
    fn fork(&self) -> Box<dyn Chooser + '_>;
}

impl<C: Chooser + Clone> ForkingChooser for C {
    fn fork(&self) -> Box<dyn Chooser + '_> {
        Box::new(self.clone())
    }
}
