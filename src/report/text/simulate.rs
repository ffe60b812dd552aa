//! A run: the state before, each step's moves, and the state after.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cluster;
use super::page::{Cell, Look, Page, Tone};
use crate::finding::Notes;
use crate::sim::{Action, Moved, Outcome, Run, Snapshot, Stage};
use crate::words;

pub fn simulate(run: &Run, notes: &Notes, look: Look) -> String {
    let mut page = Page::new(look);
    let Some((start, events)) = run.stages.split_first() else { return String::new() };
    draw_start(&mut page, start, notes);
    page.heading(Tone::Plain, if events.is_empty() { "At the start" } else { "Before" });
    for (nth, snapshot) in start.state.iter().enumerate() {
        if nth > 0 {
            page.gap();
        }
        cluster::draw(&mut page, snapshot, None, notes);
    }
    for stage in events {
        draw_step(&mut page, stage, notes);
    }
    if !events.is_empty() {
        page.heading(Tone::Plain, "After");
        for (nth, (before, after)) in start.state.iter().zip(run.end_state()).enumerate() {
            if nth > 0 {
                page.gap();
            }
            cluster::draw(&mut page, after, Some(before), notes);
        }
    }
    draw_moved(&mut page, &run.moved, notes);
    if run.end_state().iter().all(Snapshot::is_all_placed) {
        match run.stages.iter().find(|stage| stage.step.outcome > Outcome::Refused) {
            None if !run.went_well() => {
                page.heading(Tone::Bad, "Everything is placed, but memory ran out on the way.");
            }
            None => page.heading(Tone::Good, "Everything is placed."),
            Some(stage) => {
                let (title, outcome) = (stage.title(), stage.step.outcome.name());
                let text = format!("Everything is placed, but `{title}` was {outcome}.");
                page.heading(Tone::Doubtful, &text);
            }
        }
    } else {
        page.heading(Tone::Bad, "Not placed");
        cluster::draw_unplaced(&mut page, run.end_state(), notes);
    }
    page.notes(notes);
    page.finish()
}

/// Placing what had no place yet shows in the state, so the start is shown only if something moves.
fn draw_start(page: &mut Page, stage: &Stage, notes: &Notes) {
    let actions = stage.step.actions.iter();
    let moved: FxHashSet<_> = actions.clone().filter(|it| it.from.is_some()).map(subject).collect();
    if !moved.is_empty() || !stage.step.details.is_empty() {
        page.heading(Tone::Plain, "Changes before any event");
        // What moved comes first, each with all its actions in their order.
        let actions = actions.filter(|_| !moved.is_empty());
        draw_actions(page, notes, actions.sorted_by_key(|action| !moved.contains(subject(action))));
        stage.step.details.iter().for_each(|detail| page.paragraph("  ", detail));
    }
}

fn draw_moved(page: &mut Page, moved: &[Moved], notes: &Notes) {
    if moved.is_empty() {
        return;
    }
    page.heading(Tone::Plain, "Not where they began");
    let rows = moved.iter().map(|it| -> Vec<Cell> {
        let obstacle = it.way_back.clone().err().unwrap_or_default();
        vec![
            notes.titled(&it.id).into(),
            it.from.clone().into(),
            it.to.clone().into(),
            obstacle.into(),
        ]
    });
    page.table(&["WHAT", "WAS ON", "IS ON", "CANNOT GO BACK"], rows);
    let commands = moved.iter().filter_map(|it| it.way_back.as_ref().ok()).join("\n");
    if !commands.is_empty() {
        page.paragraph("  ", "To move them back:");
        page.verbatim("      ", &commands);
    }
}

fn draw_step(page: &mut Page, stage: &Stage, notes: &Notes) {
    let step = &stage.step;
    let tone = match step.outcome {
        Outcome::Done => Tone::Plain,
        Outcome::Refused => Tone::Doubtful,
        Outcome::Blocked | Outcome::Stuck => Tone::Bad,
    };
    page.heading(tone, &format!("{}: {}", stage.title(), step.outcome.name()));
    draw_actions(page, notes, step.actions.iter());
    if step.actions.is_empty() && step.details.is_empty() {
        page.paragraph("  ", "Nothing moves.");
    }
    step.details.iter().for_each(|detail| page.paragraph("  ", detail));
}

fn subject(action: &Action) -> &String {
    action.workload.as_ref().unwrap_or(&action.id)
}

/// Identical actions of one workload or placement share a row.
fn draw_actions<'a>(page: &mut Page, notes: &Notes, actions: impl Iterator<Item = &'a Action>) {
    let mut rows: IndexMap<_, Vec<&Action>> = IndexMap::new();
    for (index, action) in actions.enumerate() {
        let is_move = action.from.is_some() && action.to.is_some() && action.from != action.to;
        let is_binding = action.workload.is_some() && action.from.is_none() && action.to.is_some();
        let key = (
            action.verb,
            subject(action),
            (!is_binding).then_some(&action.reason),
            is_move.then_some(index),
        );
        rows.entry(key).or_default().push(action);
    }
    let mut rows = rows.into_values().collect_vec();
    let joined = join_replacements(&mut rows);
    let rows = rows.iter().zip(joined).filter(|(actions, _)| !actions.is_empty());
    let rows = rows.collect_vec().into_iter().map(|(actions, joined)| -> Vec<Cell> {
        let first = actions[0];
        let nodes = |end: fn(&Action) -> &Option<String>| {
            words::list(actions.iter().filter_map(|action| end(action).as_ref()).unique())
        };
        let (verb, count) =
            if joined { ("replace", actions.len() / 2) } else { (first.verb, actions.len()) };
        let what = match &first.workload {
            Some(workload) if count > 1 => format!("{workload} ×{count}"),
            workload => notes.titled(workload.as_ref().unwrap_or(&first.id)),
        };
        let (from, to) = (nodes(|action| &action.from), nodes(|action| &action.to));
        let is_shared = joined || actions.iter().all(|action| action.reason == first.reason);
        let reason = if is_shared { first.reason.as_str() } else { "" };
        vec![verb.into(), what.into(), from.into(), to.into(), reason.into()]
    });
    page.table(&["ACTION", "WHAT", "FROM", "TO", "WHY"], rows);
}

/// Where pods of a workload leave and as many then arrive, moves the arrivals to the row of those
/// that left. Gives, for each row, whether it took any in.
fn join_replacements(rows: &mut [Vec<&Action>]) -> Vec<bool> {
    let (mut joined, mut latest) = (vec![false; rows.len()], FxHashMap::default());
    for at in 0..rows.len() {
        let Action { workload: Some(workload), from, to, .. } = rows[at][0] else { continue };
        if let Some(earlier) = latest.insert(workload, at)
            && from.is_none()
            && to.is_some()
            && rows[earlier].len() == rows[at].len()
            && rows[earlier].iter().all(|action| {
                action.from.is_some() && !matches!(action.verb, "unnominate" | "restart")
            })
        {
            let arrivals = std::mem::take(&mut rows[at]);
            rows[earlier].extend(arrivals);
            joined[earlier] = true;
        }
    }
    joined
}
