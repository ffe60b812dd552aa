//! What each node holds after a step, marked with what differs from the step before.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::chip::{Change, Chip, Mark, Palette};
use super::frame::Capped;
use crate::sim::{Action, Snapshot, UnitState};

/// A unit and its node, since a placement is on many clusters at once.
type Position<'a> = (&'a str, &'a str);
type Positions<'a> = IndexMap<Position<'a>, Chip<'a>, FxBuildHasher>;

/// What one step did to the nodes.
pub struct Changes<'a> {
    /// Those whose chips may differ from the step before.
    pub nodes: FxHashSet<&'a str>,
    marks: FxHashMap<Position<'a>, Mark<'a>>,
    /// Each after the node that it left.
    departed: Vec<(&'a str, Chip<'a>)>,
}

/// The chips of one node. Those that left it come last.
#[derive(Default)]
pub struct Holding<'a> {
    pub chips: Capped<Chip<'a>>,
    /// How many it has now, shown or not.
    pub held: usize,
    /// How many of those shown are plain, and how many marked.
    shown: [usize; 2],
}

impl<'a> Holding<'a> {
    fn add(&mut self, is_marked: bool, most: usize, chip: impl FnOnce() -> Chip<'a>) {
        let shown = &mut self.shown[usize::from(is_marked)];
        if *shown < most {
            *shown += 1;
            self.chips.shown.push(chip());
        } else {
            self.chips.omitted += 1;
        }
    }
}

impl<'a> Changes<'a> {
    pub fn new(
        before: Option<&'a Snapshot>,
        now: &'a Snapshot,
        actions: &'a [Action],
        palette: &Palette,
    ) -> Self {
        let step = StepActions::new(actions, now);
        let (before, after) = match before {
            Some(before) => (differing(before, now, palette), differing(now, before, palette)),
            None if actions.iter().all(|action| action.from.is_none()) => Default::default(),
            None => {
                let after = step.named_positions(now, palette);
                (positions_as_given(&after, actions, palette), after)
            }
        };
        let (origins, destinations) = (only_in(&before, &after), only_in(&after, &before));
        let mut marks: FxHashMap<_, _> = (step.left.iter())
            .filter_map(|&(id, node)| Some(((id, node), step.alteration(id, node, [None; 2])?)))
            .collect();
        for (position @ &(id, node), chip) in &after {
            let mark = match before.get(position) {
                None => Some(step.arrival(id, node, origins.get(id).copied())),
                Some(was) => step.alteration(id, node, [was.state, chip.state]),
            };
            marks.extend(mark.map(|mark| (*position, mark)));
        }
        let positions = before.keys().chain(after.keys()).chain(step.last_at.keys());
        let nodes = positions.map(|&(_, node)| node).collect();
        let departed = before.into_iter().filter(|(position, _)| !after.contains_key(position));
        let departed = departed.map(|((id, node), chip)| {
            let mark = Some(step.departure(id, node, destinations.get(id).copied()));
            (node, Chip { mark, state: None, ..chip })
        });
        Self { nodes, marks, departed: departed.collect() }
    }

    /// What these nodes hold, by name. Each shows its first `most` marked chips, and as many plain ones.
    pub fn holdings(
        self,
        now: &'a Snapshot,
        nodes: impl Iterator<Item = &'a str>,
        palette: &Palette,
        most: usize,
    ) -> FxHashMap<&'a str, Holding<'a>> {
        let mut all: IndexMap<_, _, FxBuildHasher> =
            nodes.map(|node| (node, Holding::default())).collect();
        let add = |holding: &mut Holding<'a>, position, chip: &dyn Fn() -> Chip<'a>| {
            let mark = self.marks.get(&position);
            holding.held += 1;
            holding.add(mark.is_some(), most, || Chip { mark: mark.cloned(), ..chip() });
        };
        for (position, unit) in now.units.iter().filter_map(with_position) {
            if let Some(holding) = all.get_mut(position.1) {
                add(holding, position, &|| unit_chip(unit, palette));
            }
        }
        // Many placements share one list of clusters.
        let mut wanted_of = FxHashMap::default();
        for placement in &now.placements {
            let wanted = wanted_of.entry(Arc::as_ptr(&placement.clusters)).or_insert_with(|| {
                let clusters = placement.clusters.iter().map(String::as_str);
                clusters.filter_map(|name| Some((name, all.get_index_of(name)?))).collect_vec()
            });
            for &(cluster, at) in &*wanted {
                add(&mut all[at], (&placement.id, cluster), &|| palette.chip(&placement.id, None));
            }
        }
        for (node, chip) in self.departed {
            if let Some(holding) = all.get_mut(node) {
                holding.add(true, most, || chip);
            }
        }
        all.into_iter().collect()
    }
}

pub fn unit_chip<'a>(unit: &'a UnitState, palette: &Palette) -> Chip<'a> {
    let state = Some(unit.state).filter(|state| !matches!(*state, "started" | "running"));
    Chip { state, ..palette.chip(&unit.id, unit.workload.as_deref()) }
}

fn with_position(unit: &UnitState) -> Option<(Position<'_>, &UnitState)> {
    Some(((&unit.id, unit.node.as_deref()?), unit))
}

/// The positions of `these` that `others` may lack, or have in another state.
fn differing<'a>(these: &'a Snapshot, others: &Snapshot, palette: &Palette) -> Positions<'a> {
    let units = these.units.not_shared_with(&others.units).filter_map(with_position);
    let mut positions: Positions = units.map(|(at, unit)| (at, unit_chip(unit, palette))).collect();
    let clusters_of: FxHashMap<_, _> =
        others.placements.iter().map(|it| (&it.id, &it.clusters[..])).collect();
    for placement in these.placements.not_shared_with(&others.placements) {
        let chip = palette.chip(&placement.id, None);
        let own = placement.clusters_beyond(clusters_of.get(&placement.id).unwrap_or(&&[][..]));
        positions.extend(own.map(|cluster| ((chip.id, &cluster[..]), chip.clone())));
    }
    positions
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
        let left =
            (actions.iter().filter(|action| action.from != action.to || action.verb == "restart"))
                .filter_map(|action| Some((&action.id[..], action.from.as_deref()?)));
        Self {
            last_at: positions.collect(),
            left: left.collect(),
            units_move: !now.units.is_empty(),
        }
    }

    /// Where the actions say that something is, and it is.
    fn named_positions(&self, now: &'a Snapshot, palette: &Palette) -> Positions<'a> {
        let units = now.units.iter().filter_map(with_position);
        let units = units.map(|(position, unit)| (position, unit_chip(unit, palette)));
        let placements = now.placements.iter().flat_map(|placement| {
            let chip = palette.chip(&placement.id, None);
            placement.clusters.iter().map(move |cluster| ((chip.id, &cluster[..]), chip.clone()))
        });
        units.chain(placements).filter(|(at, _)| self.last_at.contains_key(at)).collect()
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
    fn alteration(
        &self,
        id: &'a str,
        node: &'a str,
        [was, now]: [Option<&str>; 2],
    ) -> Option<Mark<'a>> {
        let new_state = was != now;
        let action = self.action(id, node);
        let came_back = self.has_been_off(id, node);
        (new_state || came_back).then(|| Mark {
            change: Change::InPlace,
            text: match new_state {
                true => format!("was {}", was.unwrap_or("running")),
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
