//! A settled cluster: what each node holds, and what has no place.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::page::{Cell, Page};
use crate::finding::Notes;
use crate::sim::{NodeState, NodeStatus, Snapshot};
use crate::words;

/// A cluster past either of these is summed up, and only its changes are listed.
const FEW_NODES: usize = 12;
const FEW_HOLDINGS: usize = 120;

/// A workload, resource or placement on a node, with its state if that is not the usual one.
type Holding<'a> = (&'a str, Option<&'a str>);
type Holdings<'a> = IndexMap<Holding<'a>, i64>;

pub(super) fn draw(page: &mut Page, now: &Snapshot, before: Option<&Snapshot>, notes: &Notes) {
    let names = ShortNames::new([now].into_iter().chain(before), notes);
    let listed = (page.look.full || now.nodes.len() <= FEW_NODES).then(|| holdings(now, None));
    let is_short =
        |held: &FxHashMap<_, _>| held.values().map(Holdings::len).sum::<usize>() <= FEW_HOLDINGS;
    if let Some(held) = listed.filter(|held| page.look.full || is_short(held)) {
        let rows = now.nodes.iter().map(|node| {
            let items = held.get(&node.name[..]).into_iter().flatten();
            row(node, items.map(|(holding, count)| names.counted(holding, *count)).join(", "))
        });
        return page.table(&[place_title(now), "HOST", "ZONE", "STATUS", "HOLDS"], rows);
    }
    page.paragraph("  ", &summary(now));
    if let Some(before) = before {
        draw_changes(page, now, before, &names);
    }
}

fn place_title(snapshot: &Snapshot) -> &'static str {
    if snapshot.placements.is_empty() { "NODE" } else { "CLUSTER" }
}

fn row(node: &NodeState, holds: String) -> Vec<Cell> {
    let status = if node.status == NodeStatus::Up { "" } else { node.status.name() };
    let holds = if holds.is_empty() { "-".to_owned() } else { holds };
    let zone = node.zone.clone().unwrap_or_default();
    let host = node.guest.as_ref().map_or(String::new(), |guest| guest.host.clone());
    vec![node.name.clone().into(), host.into(), zone.into(), status.into(), holds.into()]
}

/// Leaves out where a placement is in `other` too: it may be on thousands of clusters, and move on few.
fn holdings<'a>(
    snapshot: &'a Snapshot,
    other: Option<&'a Snapshot>,
) -> FxHashMap<&'a str, Holdings<'a>> {
    let units = snapshot.units.iter().filter_map(|unit| {
        let state = (!matches!(unit.state, "started" | "running")).then_some(unit.state);
        Some((unit.node.as_ref()?, (&unit.workload.as_ref().unwrap_or(&unit.id)[..], state)))
    });
    let others = other.into_iter().flat_map(|other| &other.placements);
    let others: FxHashMap<_, _> = others.map(|it| (&it.id, &it.clusters[..])).collect();
    let placements = snapshot.placements.iter().flat_map(|placement| {
        let shared = others.get(&placement.id).copied().unwrap_or_default();
        placement.clusters_beyond(shared).map(|cluster| (cluster, (&placement.id[..], None)))
    });
    let mut held: FxHashMap<&str, Holdings> = FxHashMap::default();
    for (node, holding) in units.chain(placements) {
        *held.entry(node).or_default().entry(holding).or_default() += 1;
    }
    held
}

fn summary(snapshot: &Snapshot) -> String {
    let nodes = words::count(snapshot.nodes.len(), &place_title(snapshot).to_lowercase());
    let down = snapshot.nodes.iter().filter(|node| node.status != NodeStatus::Up);
    let placements = snapshot.placements.iter().map(|placement| match placement.satisfied {
        true => "satisfied",
        false => "not satisfied",
    });
    let tally = |states: Vec<&str>| {
        let counts = states.into_iter().sorted().dedup_with_count();
        counts.map(|(count, state)| format!("{count} {state}")).join(", ")
    };
    let down = tally(down.map(|node| node.status.name()).collect());
    let down = if down.is_empty() { down } else { format!(" ({down})") };
    let held = tally(snapshot.units.iter().map(|unit| unit.state).chain(placements).collect());
    format!("{nodes}{down}: {}.", if held.is_empty() { "empty" } else { &held })
}

fn draw_changes(page: &mut Page, now: &Snapshot, before: &Snapshot, names: &ShortNames) {
    let (held, held_before) = (holdings(now, Some(before)), holdings(before, Some(now)));
    let status_before: FxHashMap<_, _> = before.nodes.iter().map(|n| (&n.name, n.status)).collect();
    let nodes = now.nodes.iter().sorted_by_key(|node| node.status == NodeStatus::Up);
    let rows = nodes.filter_map(|node| {
        let mut change = held.get(&node.name[..]).cloned().unwrap_or_default();
        for (holding, count) in held_before.get(&node.name[..]).into_iter().flatten() {
            *change.entry(*holding).or_default() -= count;
        }
        let sides = [("gains", 1), ("loses", -1)].into_iter().filter_map(|(verb, sign)| {
            let side = change.iter().filter(|(_, count)| count.signum() == sign);
            let list =
                words::list(side.map(|(holding, count)| names.counted(holding, count.abs())));
            (!list.is_empty()).then(|| format!("{verb} {list}"))
        });
        let text = sides.format("; ").to_string();
        let same = text.is_empty() && status_before.get(&node.name) == Some(&node.status);
        (!same).then(|| row(node, text))
    });
    page.table(
        &[place_title(now), "HOST", "ZONE", "STATUS", "CHANGE"],
        rows.collect_vec().into_iter(),
    );
}

/// The last part of an id, where no other id has it.
struct ShortNames<'a>(FxHashMap<&'a str, Option<&'a str>>, &'a Notes);

impl<'a> ShortNames<'a> {
    fn new(snapshots: impl Iterator<Item = &'a Snapshot>, notes: &'a Notes) -> Self {
        let mut owners = FxHashMap::default();
        for snapshot in snapshots {
            let units =
                snapshot.units.iter().map(|unit| unit.workload.as_ref().unwrap_or(&unit.id));
            for id in units.chain(snapshot.placements.iter().map(|placement| &placement.id)) {
                let owner = owners.entry(Self::last_part(id)).or_insert(Some(&id[..]));
                *owner = owner.filter(|owner| owner == id);
            }
        }
        Self(owners, notes)
    }

    fn last_part(id: &str) -> &str {
        id.rsplit('/').next().unwrap_or(id)
    }

    fn counted(&self, (id, state): &Holding, count: i64) -> String {
        let short = Self::last_part(id);
        let mut text =
            self.1.titled(if self.0.get(short) == Some(&Some(*id)) { short } else { id });
        text.extend((count > 1).then(|| format!(" ×{count}")));
        text.extend(state.map(|state| format!(" ({state})")));
        text
    }
}

pub(super) fn draw_unplaced(page: &mut Page, snapshots: &[Snapshot], notes: &Notes) {
    let mut rows: IndexMap<&str, (String, Vec<&str>)> = IndexMap::new();
    for snapshot in snapshots {
        let short = snapshot.workloads.iter().filter(|w| w.running < w.desired || w.pending > 0);
        for workload in short {
            let (running, desired) = (workload.running, workload.desired);
            let mut state = format!("{running} of {desired} run");
            state.extend((workload.pending > 0).then(|| format!(", {} pending", workload.pending)));
            rows.insert(&workload.id, (state, Vec::from_iter(workload.reason.as_deref())));
        }
        for unit in snapshot.units.iter().filter(|unit| unit.unplaced) {
            let id = unit.workload.as_ref().unwrap_or(&unit.id);
            let row = rows.entry(id).or_insert_with(|| (unit.state.to_owned(), Vec::new()));
            row.1.extend(unit.reason.as_deref());
        }
        for placement in snapshot.placements.iter().filter(|placement| !placement.satisfied) {
            let state = format!("on {}", words::count(placement.clusters.len(), "cluster"));
            rows.insert(&placement.id, (state, Vec::from_iter(placement.reason.as_deref())));
        }
    }
    let rows = rows.into_iter().map(|(id, (state, reasons))| {
        let reasons = reasons.into_iter().unique().take(3).map(str::to_owned).collect();
        vec![notes.titled(id).into(), state.into(), Cell(reasons)]
    });
    page.table(&["WHAT", "STATE", "WHY"], rows);
}
