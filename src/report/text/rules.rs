//! The rules in force, and the dropped ones.

use itertools::Itertools;

use super::page::{Cell, Look, Page, Tone};
use crate::answer::{DroppedRule, Origin, Rule, RuleKind, RuleSet};
use crate::finding::Notes;
use crate::source::Sources;
use crate::words;

pub fn rules(sources: &Sources, set: &RuleSet, notes: &Notes, look: Look) -> String {
    let mut page = Page::new(look);
    page.heading(Tone::Plain, &format!("{} in force", words::count(set.rules.len(), "rule")));
    let row = |rule: &Rule| {
        vec![name(rule).into(), meaning(rule, notes, look), provenance(sources, rule).into()]
    };
    page.table(&["RULE", "KEEPS", "FROM"], set.rules.iter().map(row));
    if !set.dropped.is_empty() {
        page.heading(Tone::Bad, &format!("{} dropped", words::count(set.dropped.len(), "rule")));
        let row = |rule: &DroppedRule| -> Vec<Cell> {
            let place = sources.file_and_line(rule.span);
            vec![rule.id.clone().into(), rule.codes.join(", ").into(), place.into()]
        };
        page.table(&["RULE", "CAUSE", "FROM"], set.dropped.iter().map(row));
        page.paragraph("  ", "`ha-rules lint` shows each conflict and how to fix it.");
    }
    page.notes(notes);
    page.finish()
}

/// A generated id is long, and says only what the other columns do.
fn name(rule: &Rule) -> String {
    match rule.origin {
        Origin::Declared => rule.id.clone(),
        origin => format!("({})", origin.name()),
    }
}

fn meaning(rule: &Rule, notes: &Notes, look: Look) -> Cell {
    let list = |names: &[String]| if look.full { names.join(", ") } else { words::list(names) };
    let titled = |ids: &[String]| list(&ids.iter().map(|id| notes.titled(id)).collect_vec());
    let members = match &rule.members[..] {
        [only] if !matches!(rule.kind, RuleKind::Nodes { .. }) => format!("the pods of {only}"),
        members => titled(members),
    };
    let by =
        |key: &Option<String>| key.as_ref().map(|key| format!(" by {key}")).unwrap_or_default();
    match &rule.kind {
        RuleKind::Together { topology } => format!("{members} together{}", by(topology)).into(),
        RuleKind::Apart { topology } => format!("{members} apart{}", by(topology)).into(),
        RuleKind::Nodes { strict, nodes, negative, inherited } => {
            let named = nodes.iter().map(|(name, priority)| match priority {
                0 => name.clone(),
                _ => format!("{name}:{priority}"),
            });
            let how = if *strict { "strictly" } else { "preferably" };
            let side = if *negative { "off" } else { "on" };
            let mut lines = vec![format!("{members} {how} {side} {}", list(&named.collect_vec()))];
            if !inherited.is_empty() {
                lines.push(format!("(inherited by {})", titled(inherited)));
            }
            Cell(lines)
        }
    }
}

fn provenance(sources: &Sources, rule: &Rule) -> String {
    match rule.spans.first() {
        Some(span) if rule.origin == Origin::Declared => sources.file_and_line(*span),
        _ => words::list(&rule.derived_from),
    }
}
