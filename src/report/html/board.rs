//! One platform's nodes, by zone, through all the steps of a run.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::chip::{Chip, Palette};
use super::frame::Capped;
use super::holdings::{Changes, Holding};
use super::timeline::Timeline;
use crate::progress;
use crate::sim::{NodeState, NodeStatus, Run, Snapshot};
use crate::words;

/// A cluster with more nodes opens on what changed or failed.
const MANY_NODES: usize = 24;
/// Zones up to this size share a row, by the classes `w1` to `w6` in `board.css`.
const WIDEST_ZONE: usize = 6;
/// In a summary, the most chips on one node.
const SUMMARY_CHIPS: usize = 12;

/// What a platform calls its places and the things in them.
#[derive(Clone, Copy)]
pub struct Nouns {
    pub place: &'static str,
    pub unit: &'static str,
}

impl Nouns {
    pub fn new(snapshot: &Snapshot) -> Self {
        if !snapshot.placements.is_empty() {
            Self { place: "cluster", unit: "placement" }
        } else if snapshot.workloads.is_empty()
            && !snapshot.units.iter().any(|u| u.id.contains('/'))
        {
            Self { place: "node", unit: "guest" }
        } else {
            Self { place: "node", unit: "pod" }
        }
    }
}

/// One node at one step.
#[derive(PartialEq)]
pub struct Card<'a> {
    pub node: &'a NodeState,
    pub chips: Capped<Chip<'a>>,
    pub held: usize,
    /// It is down, or the step changed it.
    pub notable: bool,
}

impl Card<'_> {
    /// Each bar's name and percentage.
    pub fn loads(&self) -> Vec<(&'static str, f64)> {
        let shares = self.node.load.iter().flat_map(|l| [("cpu", l.cpu), ("mem", l.memory)]);
        shares.map(|(name, share)| (name, (share * 100.0).round())).collect()
    }

    /// About how many plain chips would take as much of the page.
    fn weight(&self) -> usize {
        3 + self.chips.shown.iter().map(|chip| 1 + usize::from(chip.mark.is_some())).sum::<usize>()
    }

    fn summarise(&mut self) {
        let (total, chips) = (self.chips.total(), &mut self.chips.shown);
        if total > SUMMARY_CHIPS {
            chips.sort_by_key(|chip| chip.mark.is_none());
            chips.truncate(SUMMARY_CHIPS);
            self.chips.omitted = total - SUMMARY_CHIPS;
        }
    }
}

pub struct Zone<'a> {
    pub name: Option<&'a str>,
    pub nodes: Vec<Timeline<Card<'a>>>,
    /// With those that a summary leaves out.
    pub size: usize,
}

impl Zone<'_> {
    pub fn width(&self) -> usize {
        self.nodes.len().min(WIDEST_ZONE)
    }
}

pub struct Board<'a> {
    pub nouns: Nouns,
    pub zones: Vec<Zone<'a>>,
    pub size: usize,
    /// The most that any node ever holds, which fills the bar of a node of unknown size.
    pub most_held: usize,
    /// What was left out, if anything was.
    pub summary: Option<String>,
}

impl<'a> Board<'a> {
    /// The board of the run's `platform`th snapshots, summarised if it weighs more than `budget`.
    pub fn new(run: &'a Run, platform: usize, palette: &Palette, budget: usize) -> Self {
        let snapshots = run.stages.iter().filter_map(|stage| stage.state.get(platform));
        // Such a board is surely summarised, so the chips that it leaves out are never made.
        let is_crowded = snapshots.clone().any(|state| chips_on_nodes(state) > budget);
        let most_chips = if is_crowded { SUMMARY_CHIPS } else { usize::MAX };
        let mut nodes = timelines(run, platform, palette, most_chips);
        let fullest = snapshots.max_by_key(|state| state.units.len() + state.placements.len());
        let nouns = Nouns::new(fullest.unwrap_or(&Snapshot::default()));
        let most_held = nodes.iter().flat_map(Timeline::values).map(|card| card.held).max();
        let is_too_large = is_crowded || nodes.iter().map(weight).sum::<usize>() > budget;
        let drawn =
            if is_too_large { summarise(&mut nodes, budget) } else { vec![true; nodes.len()] };
        let summary = is_too_large.then(|| summary(&nodes, &drawn, nouns));

        let size = nodes.len();
        let mut zones: IndexMap<Option<&str>, Zone> = IndexMap::new();
        for (node, is_drawn) in nodes.into_iter().zip(drawn) {
            let name = node.values().last().and_then(|card| card.node.zone.as_deref());
            let zone = zones.entry(name).or_insert(Zone { name, nodes: Vec::new(), size: 0 });
            zone.size += 1;
            zone.nodes.extend(is_drawn.then_some(node));
        }
        zones.sort_by_key(|name, _| (name.is_none(), *name));
        let zones = zones.into_values().collect();
        Self { nouns, zones, size, most_held: most_held.unwrap_or(0).max(1), summary }
    }

    pub fn is_large(&self) -> bool {
        self.size > MANY_NODES
    }

    pub fn has_zones(&self) -> bool {
        self.zones.iter().any(|zone| zone.name.is_some())
    }
}

fn chips_on_nodes(state: &Snapshot) -> usize {
    let nodes: FxHashSet<_> = state.nodes.iter().map(|node| &node.name).collect();
    let units = state.units.iter().filter_map(|unit| unit.node.as_ref());
    let placements = state.placements.iter().map(|placement| placement.clusters.len());
    units.filter(|node| nodes.contains(node)).count() + placements.sum::<usize>()
}

fn timelines<'a>(
    run: &'a Run,
    platform: usize,
    palette: &Palette,
    most_chips: usize,
) -> Vec<Timeline<Card<'a>>> {
    let mut nodes: IndexMap<&str, Timeline<Card>, FxBuildHasher> = IndexMap::default();
    let mut before = None;
    for (step, stage) in progress::counted("Drawing steps", &run.stages).enumerate() {
        let Some(now) = stage.state.get(platform) else { continue };
        let changes = Changes::new(before, now, &stage.step.actions, palette);
        let mut redrawn = Vec::new();
        for node in &now.nodes {
            let is_untouched = !changes.nodes.contains(&node.name[..]);
            let lasts = |card: &Card| is_untouched && !card.notable && card.node == node;
            if !nodes.entry(&node.name).or_default().prolong(step, lasts) {
                redrawn.push(node);
            }
        }
        let names = redrawn.iter().map(|node| &node.name[..]);
        let mut holdings = changes.holdings(now, names, palette, most_chips);
        for node in redrawn {
            let Holding { chips, held, .. } = holdings.remove(&node.name[..]).unwrap_or_default();
            let timeline = nodes.entry(&node.name).or_default();
            let status_before = timeline.values().next_back().map(|card| card.node.status);
            let notable = node.status != NodeStatus::Up
                || step > 0 && status_before != Some(node.status)
                || chips.shown.iter().any(|chip| chip.mark.is_some());
            timeline.record(step, Card { node, chips, held, notable });
        }
        before = Some(now);
    }
    nodes.into_values().collect()
}

fn weight(node: &Timeline<Card>) -> usize {
    node.values().map(Card::weight).sum()
}

/// Shortens every card, and tells which nodes then fit: first those down, then those that change.
fn summarise(nodes: &mut [Timeline<Card>], mut budget: usize) -> Vec<bool> {
    for (_, card) in nodes.iter_mut().flat_map(|node| &mut node.versions) {
        card.summarise();
    }
    let is_quiet = |node: &Timeline<Card>| {
        let always_up = node.values().all(|card| card.node.status == NodeStatus::Up);
        (always_up, !node.values().any(|card| card.notable))
    };
    // Down and changed nodes take turns, so that the loss of a zone still shows where things went.
    let mut turns = [0; 2];
    let order = (0..nodes.len()).sorted_by_cached_key(|&index| {
        let (always_up, unchanged) = is_quiet(&nodes[index]);
        let turn = &mut turns[usize::from(always_up)];
        *turn += usize::from(!unchanged);
        (unchanged, if unchanged { 0 } else { *turn }, always_up)
    });
    let mut drawn = vec![false; nodes.len()];
    for index in order {
        drawn[index] = true;
        budget = budget.saturating_sub(weight(&nodes[index]));
        if budget == 0 {
            break;
        }
    }
    drawn
}

fn summary(nodes: &[Timeline<Card>], drawn: &[bool], nouns: Nouns) -> String {
    let Nouns { place, unit } = nouns;
    let all = words::count(nodes.len(), place);
    let which = match drawn.iter().filter(|is_drawn| **is_drawn).count() {
        some if some < nodes.len() => {
            format!("{some} of the {all}, first those that fail or change")
        }
        _ => format!("all {all}"),
    };
    format!("It draws {which}, with at most {} on each.", words::count(SUMMARY_CHIPS, unit))
}
