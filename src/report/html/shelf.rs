//! What has no place after a step, and why.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::chip::{Chip, Palette};
use super::frame::Capped;
use super::holdings::unit_chip;
use crate::sim::Snapshot;
use crate::words;

/// The most chips in one row, unless the whole page is asked for.
const ROW_CHIPS: usize = 12;

#[derive(PartialEq)]
pub struct Shelf<'a> {
    pub rows: Capped<Row<'a>>,
    /// How many units should run and do not, and how many placements fall short.
    pub unplaced: usize,
}

/// Units of one workload that are off the board for one reason.
#[derive(PartialEq)]
pub struct Row<'a> {
    pub chips: Capped<Chip<'a>>,
    pub reason: String,
    /// Otherwise it has no node and needs none.
    pub is_fault: bool,
}

impl<'a> Shelf<'a> {
    pub fn new(snapshots: &'a [Snapshot], palette: &Palette, most_rows: usize) -> Self {
        let most_chips = if most_rows == usize::MAX { most_rows } else { ROW_CHIPS };
        let mut rows = Vec::new();
        let mut unplaced = 0;
        for snapshot in snapshots {
            let units = unit_rows(snapshot, palette, most_chips);
            unplaced += units.iter().filter(|r| r.is_fault).map(|r| r.chips.total()).sum::<usize>();
            rows.extend(units);
            for (id, missing, reason) in shortfalls(snapshot) {
                unplaced += missing;
                let chips = Capped::new([palette.chip(id, None)], 1);
                rows.push(Row { chips, reason, is_fault: true });
            }
        }
        rows.sort_by_key(|row| !row.is_fault);
        Self { rows: Capped::new(rows, most_rows), unplaced }
    }
}

fn unit_rows<'a>(snapshot: &'a Snapshot, palette: &Palette, most_chips: usize) -> Vec<Row<'a>> {
    let nodes: FxHashSet<_> = snapshot.nodes.iter().map(|node| &node.name).collect();
    let mut rows: IndexMap<_, Vec<Chip>> = IndexMap::new();
    for unit in &snapshot.units {
        let reason = match (&unit.reason, &unit.node) {
            (Some(reason), _) if unit.unplaced => reason.clone(),
            (None, _) if unit.unplaced => "It should run, and does not.".to_owned(),
            (_, Some(node)) if nodes.contains(node) => continue,
            (_, Some(node)) => format!("On {node}, which the input does not list."),
            (_, None) => "On no node, and it needs none.".to_owned(),
        };
        let nomination = unit.nominated.as_ref().map(|node| format!(" (nominated for {node})"));
        let key = (&unit.workload, reason + &nomination.unwrap_or_default(), unit.unplaced);
        rows.entry(key).or_default().push(unit_chip(unit, palette));
    }
    let row = |((_, reason, is_fault), chips): (_, Vec<_>)| Row {
        chips: Capped::new(chips, most_chips),
        reason,
        is_fault,
    };
    rows.into_iter().map(row).collect()
}

/// Workloads that lack pods which are not even pending, and placements short of clusters.
fn shortfalls(snapshot: &Snapshot) -> impl Iterator<Item = (&str, usize, String)> {
    let because = |what: String, reason: &Option<String>| match reason {
        Some(reason) => format!("{what}: {reason}"),
        None => format!("{what}."),
    };
    let workloads = snapshot.workloads.iter().filter_map(move |workload| {
        let present = workload.running.saturating_add(workload.pending);
        let missing = workload.desired.saturating_sub(present) as usize;
        let what = || format!("Short of {}", words::count(missing, "pod"));
        (missing > 0).then(|| (&workload.id[..], missing, because(what(), &workload.reason)))
    });
    let placements = snapshot.placements.iter().filter(|p| !p.satisfied).map(move |placement| {
        let what = format!("On {}", words::count(placement.clusters.len(), "cluster"));
        (&placement.id[..], 1, because(what, &placement.reason))
    });
    workloads.chain(placements)
}
