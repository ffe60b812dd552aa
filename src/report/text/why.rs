//! Each node's verdict, and the scores of those that fit.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::page::{Cell, Look, Page, Tone, WIDTH};
use crate::answer::{Judgement, PlatformKind, Reason, Why};
use crate::finding::Notes;
use crate::source::{Sources, Span};
use crate::words;

/// Lines under one reason unless `--full` is given.
const MOST_DETAILS: usize = 4;
/// Nodes whose scores are shown unless `--full` is given.
const SCORED_NODES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Verdict {
    Best,
    Fits,
    Refused,
}

pub fn why(
    sources: &Sources,
    why: &Why,
    platform: PlatformKind,
    notes: &Notes,
    look: Look,
) -> String {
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
    draw_verdicts(&mut page, sources, platform, &ranked);
    draw_scores(&mut page, &ranked);
    page.notes(notes);
    page.finish()
}

/// One row for each reason, with all the nodes that have it.
fn draw_verdicts(
    page: &mut Page,
    sources: &Sources,
    platform: PlatformKind,
    ranked: &[(Verdict, &Judgement)],
) {
    let mut rows: IndexMap<_, Vec<(&str, Option<&Reason>)>> = IndexMap::new();
    for (verdict, node) in ranked {
        let none = node.reasons.is_empty().then_some(None);
        for reason in node.reasons.iter().map(Some).chain(none) {
            let text = reason.map(|reason| &reason.text);
            rows.entry((*verdict, text)).or_default().push((&node.node, reason));
        }
    }
    let full = page.look.full;
    let rows = rows.iter().map(|((verdict, text), nodes)| {
        let verdict = match verdict {
            Verdict::Best => "best",
            Verdict::Fits => "fits",
            Verdict::Refused => "no",
        };
        let mut names = nodes.iter().map(|(name, _)| name).dedup();
        let names = if full { names.join(", ") } else { words::list(names) };
        let why = text.map_or(Vec::new(), |text| reason_lines(sources, text, nodes, full));
        vec![names.into(), verdict.into(), Cell(why)]
    });
    page.gap();
    let title = if platform == PlatformKind::KubeFleet { "CLUSTER" } else { "NODE" };
    page.table(&[title, "VERDICT", "WHY"], rows);
}

/// A reason, and under it what is particular to its nodes.
fn reason_lines(
    sources: &Sources,
    text: &str,
    nodes: &[(&str, Option<&Reason>)],
    full: bool,
) -> Vec<String> {
    let mut details: IndexMap<_, Vec<&str>> = IndexMap::new();
    for (node, reason) in nodes.iter().filter_map(|(node, reason)| Some((node, (*reason)?))) {
        details.entry((reason.detail.as_deref(), reason.span)).or_default().push(node);
    }
    let place = |span: Option<Span>| {
        span.map(|span| format!(" ({})", sources.file_and_line(span))).unwrap_or_default()
    };
    let shared = details.keys().map(|(_, span)| *span).all_equal_value().ok();
    let mut lines = vec![format!("{text}{}", place(shared.flatten()))];
    let is_one_node = nodes.iter().map(|(node, _)| node).all_equal();
    let particular = details.iter().filter_map(|((detail, span), names)| {
        let place = place(span.filter(|_| shared.is_none()));
        let own = format!("{}{place}", detail.unwrap_or_default());
        let on = format!("on {}: ", words::list(names));
        let on = if details.len() == 1 || is_one_node { "" } else { &on };
        (!own.is_empty()).then(|| format!("{on}{}", own.trim_start()))
    });
    lines.extend(particular.take(if full { usize::MAX } else { MOST_DETAILS + 1 }));
    if !full && lines.len() > MOST_DETAILS + 1 {
        lines[MOST_DETAILS + 1] = "... --full shows the others".to_owned();
    }
    lines
}

/// How many nodes fit beside the names of the scores.
fn score_columns(nodes: &[&Judgement]) -> usize {
    const PADDING: usize = 2;
    let scores = || nodes.iter().flat_map(|node| &node.scores);
    let first = scores().map(|(name, _)| name.len()).max().unwrap_or(0).max("SCORE".len());
    let numbers = scores().map(|(_, score)| *score).chain(nodes.iter().filter_map(|it| it.total));
    let names = nodes.iter().map(|node| node.node.chars().count());
    let widest = names.chain(numbers.map(|it| number(it).len())).max().unwrap_or(0);
    (WIDTH.saturating_sub(first + PADDING) / (widest + PADDING)).max(1)
}

fn draw_scores(page: &mut Page, ranked: &[(Verdict, &Judgement)]) {
    let scored = ranked.iter().map(|(_, node)| *node).filter(|node| !node.scores.is_empty());
    let scored = scored.collect_vec();
    let shown = if page.look.full { scored.len() } else { SCORED_NODES.min(scored.len()) };
    for nodes in scored[..shown].chunks(score_columns(&scored[..shown]).min(SCORED_NODES)) {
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
