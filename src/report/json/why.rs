//! `why --format json`

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Number;

use super::{Location, document};
use crate::answer::{Judgement, Reason, Why};
use crate::finding::Notes;
use crate::source::Sources;

#[derive(Serialize)]
struct Body<'a> {
    id: &'a str,
    summary: &'a [String],
    best: &'a [String],
    message: Option<&'a str>,
    nodes: IndexMap<&'a str, Node<'a>>,
    preemption: Option<Preemption<'a>>,
}

#[derive(Serialize)]
struct Node<'a> {
    fits: bool,
    /// Only refusals, in the scheduler's words. `explanation` has these and all else.
    reasons: Vec<&'a str>,
    scores: IndexMap<&'a str, Option<Number>>,
    total: Option<Number>,
    explanation: Vec<Explanation<'a>>,
}

#[derive(Serialize)]
struct Explanation<'a> {
    reason: &'a str,
    detail: Option<&'a str>,
    location: Option<Location<'a>>,
}

#[derive(Serialize)]
struct Preemption<'a> {
    node: &'a str,
    victims: &'a [String],
}

pub fn why(sources: &Sources, why: &Why, notes: &Notes) -> String {
    let body = Body {
        id: &why.id,
        summary: &why.summary,
        best: &why.best,
        message: why.message.as_deref(),
        nodes: why.nodes.iter().map(|node| (&node.node[..], convert(sources, node))).collect(),
        preemption: why
            .preemption
            .as_ref()
            .map(|p| Preemption { node: &p.node, victims: &p.victims }),
    };
    document(body, notes)
}

fn convert<'a>(sources: &'a Sources, node: &'a Judgement) -> Node<'a> {
    let explanation = |reason: &'a Reason| Explanation {
        reason: &reason.text,
        detail: reason.detail.as_deref(),
        location: reason.span.map(|span| Location::new(sources, span)),
    };
    Node {
        fits: node.fits,
        reasons: node.reasons.iter().filter(|_| !node.fits).map(|r| &r.text[..]).collect(),
        scores: node.scores.iter().map(|(plugin, score)| (*plugin, number(*score))).collect(),
        total: node.total.and_then(number),
        explanation: node.reasons.iter().map(explanation).collect(),
    }
}

/// A whole score is written without a fraction, as its scheduler has it.
fn number(score: f64) -> Option<Number> {
    if score.fract() == 0.0 { Some((score as i64).into()) } else { Number::from_f64(score) }
}
