//! What each node holds after a step, marked with what differs from the step before.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::chip::{Change, Chip, Mark, Palette};
use crate::sim::{Action, Snapshot, UnitState};

/// By unit and node, since a placement is on many clusters at once.
type Positions<'a> = IndexMap<(&'a str, &'a str), Chip<'a>, FxBuildHasher>;

/// The chips of each node, by its name. Those that left it come last.
pub fn holdings<'a>(
    before: Option<&'a Snapshot>,
    now: &'a Snapshot,
    actions: &'a [Action],
    palette: &Palette,
) -> FxHashMap<&'a str, Vec<Chip<'a>>> {
    let after = positions(now, palette);
    let before = match before {
        Some(before) => positions(before, palette),
        None => positions_as_given(&after, actions, palette),
    };
    let step = StepActions::new(actions, now);
    let origins = only_in(&before, &after);
    let destinations = only_in(&after, &before);

    let mut held: FxHashMap<&str, Vec<Chip>> = FxHashMap::default();
    for (position @ &(id, node), chip) in &after {
        let mark = match before.get(position) {
            None => Some(step.arrival(id, node, origins.get(id).copied())),
            Some(was) => step.alteration(node, was, chip),
        };
        held.entry(node).or_default().push(Chip { mark, ..chip.clone() });
    }
    for (&(id, node), chip) in before.iter().filter(|(position, _)| !after.contains_key(*position))
    {
        let mark = Some(step.departure(id, node, destinations.get(id).copied()));
        held.entry(node).or_default().push(Chip { mark, state: None, ..chip.clone() });
    }
    held
}

pub fn unit_chip<'a>(unit: &'a UnitState, palette: &Palette) -> Chip<'a> {
    let state = Some(unit.state).filter(|state| !matches!(*state, "started" | "running"));
    Chip { state, ..palette.chip(&unit.id, unit.workload.as_deref()) }
}

fn positions<'a>(snapshot: &'a Snapshot, palette: &Palette) -> Positions<'a> {
    let units = (snapshot.units.iter())
        .filter_map(|unit| Some(((&unit.id[..], unit.node.as_deref()?), unit_chip(unit, palette))));
    let placements = snapshot.placements.iter().flat_map(|placement| {
        let chip = palette.chip(&placement.id, None);
        placement.clusters.iter().map(move |cluster| ((chip.id, &cluster[..]), chip.clone()))
    });
    units.chain(placements).collect()
}

/// The first step has no snapshot before it, so its moves are undone to make one.
fn positions_as_given<'a>(
    settled: &Positions<'a>,
    actions: &'a [Action],
    palette: &Palette,
) -> Positions<'a> {
    let mut positions = settled.clone();
    for action in actions.iter().rev() {
        let Some(from) = action.from.as_deref() else { continue };
        let moved =
            action.to.as_deref().and_then(|to| positions.swap_remove(&(&action.id[..], to)));
        let chip = moved.unwrap_or_else(|| palette.chip(&action.id, action.workload.as_deref()));
        positions.entry((&action.id, from)).or_insert(chip);
    }
    positions
}

/// For each unit, a node that it has in `these` and not in `others`.
fn only_in<'a>(these: &Positions<'a>, others: &Positions<'a>) -> FxHashMap<&'a str, &'a str> {
    these.keys().filter(|position| !others.contains_key(*position)).copied().collect()
}

/// A step's actions, by the positions that they name.
struct StepActions<'a> {
    last_at: FxHashMap<(&'a str, &'a str), &'a Action>,
    left: FxHashSet<(&'a str, &'a str)>,
    /// Whether units move. A placement gains and loses clusters, each for a reason of its own.
    units_move: bool,
}

impl<'a> StepActions<'a> {
    fn new(actions: &'a [Action], now: &Snapshot) -> Self {
        let positions = actions.iter().flat_map(|action| {
            let nodes = action.from.iter().chain(&action.to);
            nodes.map(move |node| ((&action.id[..], &node[..]), action))
        });
        let left = (actions.iter().filter(|action| action.from != action.to))
            .filter_map(|action| Some((&action.id[..], action.from.as_deref()?)));
        Self {
            last_at: positions.collect(),
            left: left.collect(),
            units_move: !now.units.is_empty(),
        }
    }

    fn action(&self, id: &'a str, node: &'a str) -> Option<&'a Action> {
        self.last_at.get(&(id, node)).copied()
    }

    fn arrival(&self, id: &'a str, node: &'a str, origin: Option<&str>) -> Mark<'a> {
        let origin = origin.filter(|_| self.units_move);
        let text = origin.map_or("new".to_owned(), |origin| format!("from {origin}"));
        Mark { change: Change::Arrived, text, reason: self.action(id, node).and_then(reason) }
    }

    /// One that went elsewhere has its reason there.
    fn departure(&self, id: &'a str, node: &'a str, destination: Option<&str>) -> Mark<'a> {
        let (text, reason) = match destination.filter(|_| self.units_move) {
            Some(destination) => (format!("to {destination}"), None),
            None => ("gone".to_owned(), self.action(id, node).and_then(reason)),
        };
        Mark { change: Change::Left, text, reason }
    }

    /// A unit that ends where it began: in another state, or after it was replaced or came back.
    fn alteration(&self, node: &'a str, was: &Chip, now: &Chip<'a>) -> Option<Mark<'a>> {
        let (id, new_state) = (now.id, was.state != now.state);
        let action = self.action(id, node);
        let came_back = self.has_been_off(id, node);
        (new_state || came_back).then(|| Mark {
            change: Change::InPlace,
            text: match new_state {
                true => format!("was {}", was.state.unwrap_or("running")),
                false => "back".to_owned(),
            },
            reason: action.and_then(reason),
        })
    }

    fn has_been_off(&self, id: &'a str, node: &'a str) -> bool {
        self.left.contains(&(id, node))
            && self.action(id, node).is_some_and(|last| last.to.as_deref() == Some(node))
    }
}

fn reason(action: &Action) -> Option<&str> {
    Some(&action.reason[..]).filter(|reason| !reason.is_empty())
}
