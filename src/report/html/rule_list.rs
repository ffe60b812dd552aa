//! Rules as list items, which the script also copies to tell the rules of a chosen unit.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::chip::{Chip, Palette};
use super::frame::{Capped, Context};
use crate::answer::{Origin, Rule, RuleKind, RuleSet};
use crate::sim::{Event, Run};
use crate::source::Sources;
use crate::words;

/// What the rules under a run may weigh, counted in chips.
const BUDGET_UNDER_A_RUN: usize = 2500;

pub struct RuleItem<'a> {
    pub rule: &'a Rule,
    pub name: &'a str,
    pub class: &'static str,
    /// What it does to its members: `apart by zone`.
    pub effect: String,
    pub members: Vec<Chip<'a>>,
    /// Where it is written, or what it follows from.
    pub provenance: String,
}

impl<'a> RuleItem<'a> {
    pub fn new(rule: &'a Rule, sources: &Sources, palette: &Palette) -> Self {
        let (class, effect, inherited) = match &rule.kind {
            RuleKind::Together { topology } => ("together", within("together", topology), &[][..]),
            RuleKind::Apart { topology } => ("apart", within("apart", topology), &[][..]),
            RuleKind::Nodes { strict, nodes, negative, inherited } => {
                ("pinned", on_nodes(*strict, *negative, nodes), &inherited[..])
            }
        };
        let places = rule.spans.first().map(|span| sources.file_and_line(*span));
        let (name, provenance) = match rule.origin {
            Origin::Declared => (&rule.id[..], places.unwrap_or_default()),
            Origin::Merged => ("merged", format!("from {}", words::list(&rule.derived_from))),
            Origin::Implicit => ("inferred", format!("from {}", words::list(&rule.derived_from))),
        };
        let inherited: FxHashSet<_> = inherited.iter().collect();
        let member = |id: &'a String| Chip {
            state: inherited.contains(id).then_some("inherited"),
            ..palette.chip(id, None)
        };
        let members = rule.members.iter().map(member).collect();
        Self { rule, name, class, effect, members, provenance }
    }

    /// Whether it is about the pods of one workload among themselves.
    pub fn is_reflexive(&self) -> bool {
        self.members.len() == 1 && !matches!(self.rule.kind, RuleKind::Nodes { .. })
    }
}

fn within(effect: &str, topology: &Option<String>) -> String {
    topology.as_ref().map_or(effect.to_owned(), |key| format!("{effect} by {key}"))
}

fn on_nodes(strict: bool, negative: bool, nodes: &[(String, i64)]) -> String {
    let how = if strict { "strictly" } else { "preferably" };
    let side = if negative { "off" } else { "on" };
    let mut nodes = nodes.iter().map(|(name, priority)| match priority {
        0 => name.clone(),
        _ => format!("{name} (priority {priority})"),
    });
    format!("{how} {side} {}", nodes.join(", "))
}

/// About how many chips would take as much of the page.
fn weight(rule: &Rule) -> usize {
    let nodes = match &rule.kind {
        RuleKind::Nodes { nodes, .. } => nodes.len() / 8,
        _ => 0,
    };
    2 + rule.members.len() + nodes
}

/// The rules that `budget` pays for.
pub fn fitting<'a>(mut rules: Vec<&'a Rule>, budget: &mut usize) -> Vec<&'a Rule> {
    rules.retain(|rule| {
        let left = budget.checked_sub(weight(rule));
        *budget = left.unwrap_or(*budget);
        left.is_some()
    });
    rules
}

/// The listed rules are those of the input, so a page must say when an event may have changed them.
pub fn may_change<'a>(mut events: impl Iterator<Item = &'a Event>) -> bool {
    events.any(|event| matches!(event, Event::Apply(_) | Event::Delete(_)))
}

/// The rules to list under some runs. If not all fit, those of units that are unplaced come first,
/// and then those of units that moved.
pub fn under_runs<'a>(
    set: &'a RuleSet,
    runs: &[&Run],
    palette: &Palette,
    context: Context,
) -> Capped<RuleItem<'a>> {
    let mut budget = context.limit(BUDGET_UNDER_A_RUN);
    let mut rules = set.rules.iter().collect_vec();
    if set.rules.iter().map(weight).sum::<usize>() > budget {
        let events = runs.iter().flat_map(|run| run.stages.iter().skip(1));
        let actions = events.flat_map(|stage| &stage.step.actions);
        let moved: FxHashSet<_> = actions.map(|a| a.workload.as_ref().unwrap_or(&a.id)).collect();
        let states = runs.iter().flat_map(|run| &run.stages).flat_map(|stage| &stage.state);
        let unplaced = states.flat_map(|state| &state.units).filter(|unit| unit.unplaced);
        let unplaced: FxHashSet<_> =
            unplaced.map(|u| u.workload.as_ref().unwrap_or(&u.id)).collect();
        rules.sort_by_cached_key(|rule| {
            [&unplaced, &moved].map(|ids| !rule.members.iter().any(|id| ids.contains(id)))
        });
    }
    let rules = fitting(rules, &mut budget);
    let shown = rules.iter().map(|rule| RuleItem::new(rule, context.sources, palette)).collect();
    Capped { shown, omitted: set.rules.len() - rules.len() }
}
