//! Each node's verdict, and the scores of those that fit.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::page::{Cell, Look, Page, Tone};
use crate::answer::{Judgement, Why};
use crate::finding::Notes;
use crate::source::Sources;
use crate::words;

/// With more nodes than this, alike ones share a row.
const FEW_NODES: usize = 12;
/// Nodes whose scores are set side by side.
const SCORE_COLUMNS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Verdict {
    Best,
    Fits,
    Refused,
}

pub fn why(sources: &Sources, why: &Why, notes: &Notes, look: Look) -> String {
    let best: FxHashSet<&String> = why.best.iter().collect();
    let verdict = |node: &Judgement| match node.fits {
        true if best.contains(&node.node) => Verdict::Best,
        true => Verdict::Fits,
        false => Verdict::Refused,
    };
    let mut ranked = why.nodes.iter().map(|node| (verdict(node), node)).collect_vec();
    let total = |node: &Judgement| node.total.unwrap_or(0.0);
    ranked.sort_by(|a, b| a.0.cmp(&b.0).then(total(b.1).total_cmp(&total(a.1))));

    let mut page = Page::new(look);
    let fitting = why.nodes.iter().filter(|node| node.fits).count();
    let tone = if fitting == 0 { Tone::Bad } else { Tone::Good };
    page.heading(tone, &format!("{}: {fitting} of {} can take it", why.id, why.nodes.len()));
    for sentence in why.message.iter().chain(&why.summary) {
        page.paragraph("  ", sentence);
    }
    if let Some(preemption) = &why.preemption {
        let victims = words::list(&preemption.victims);
        page.paragraph("  ", &format!("It would preempt {victims} on {}.", preemption.node));
    }
    draw_verdicts(&mut page, sources, &ranked);
    draw_scores(&mut page, &ranked);
    page.notes(notes);
    page.finish()
}

fn draw_verdicts(page: &mut Page, sources: &Sources, ranked: &[(Verdict, &Judgement)]) {
    let grouped = ranked.len() > FEW_NODES && !page.look.full;
    let mut rows: IndexMap<_, Vec<&Judgement>> = IndexMap::new();
    for (verdict, node) in ranked {
        let reasons = node.reasons.iter().map(|reason| &reason.text).collect_vec();
        rows.entry((*verdict, reasons, (!grouped).then_some(&node.node))).or_default().push(node);
    }
    let rows = rows.iter().map(|((verdict, ..), nodes)| {
        let verdict = match verdict {
            Verdict::Best => "best",
            Verdict::Fits => "fits",
            Verdict::Refused => "no",
        };
        let names = words::list(nodes.iter().map(|node| &node.node));
        vec![names.into(), verdict.into(), reasons(sources, nodes)]
    });
    page.gap();
    page.table(&["NODE", "VERDICT", "WHY"], rows);
}

/// The reasons of alike nodes, with the details of the first.
fn reasons(sources: &Sources, nodes: &[&Judgement]) -> Cell {
    let first = nodes[0];
    let lines = first.reasons.iter().flat_map(|reason| {
        let on = if nodes.len() > 1 { format!("on {}, ", first.node) } else { String::new() };
        let detail = reason.detail.as_ref().map(|detail| format!("{on}{detail}"));
        let mut lines = [reason.text.clone()].into_iter().chain(detail).collect_vec();
        if let (Some(span), Some(last)) = (reason.span, lines.last_mut()) {
            *last += &format!(" ({})", sources.file_and_line(span));
        }
        lines
    });
    Cell(lines.collect())
}

fn draw_scores(page: &mut Page, ranked: &[(Verdict, &Judgement)]) {
    let scored = ranked.iter().map(|(_, node)| *node).filter(|node| !node.scores.is_empty());
    let scored = scored.collect_vec();
    let shown = if page.look.full { scored.len() } else { SCORE_COLUMNS.min(scored.len()) };
    for nodes in scored[..shown].chunks(SCORE_COLUMNS) {
        let row = |name: &str, value: &dyn Fn(&Judgement) -> Option<f64>| {
            let values = nodes.iter().map(|node| value(node).map(number).unwrap_or_default());
            [name.to_owned()].into_iter().chain(values).map(Cell::from).collect_vec()
        };
        let plugins = nodes.iter().flat_map(|node| &node.scores).map(|(name, _)| *name).unique();
        let score = |node: &Judgement, name| node.scores.iter().find(|s| s.0 == name).map(|s| s.1);
        let mut rows = plugins.map(|name| row(name, &|node| score(node, name))).collect_vec();
        if rows.len() > 1 && nodes[0].total.is_some() {
            rows.push(row("total", &|node| node.total));
        }
        let header = ["SCORE"].into_iter().chain(nodes.iter().map(|node| &node.node[..]));
        page.gap();
        page.table(&header.collect_vec(), rows.into_iter());
    }
    page.more(scored.len() - shown);
}

fn number(score: f64) -> String {
    if score.fract() == 0.0 { format!("{}", score as i64) } else { format!("{score:.4}") }
}
