//! The document of `size`.

use serde::Serialize;

use super::verify::{Counterexample, Question, counterexample, locations};
use super::{Location, document};
use crate::finding::Notes;
use crate::platform::SizedNodes;
use crate::report::{cause, size as wording, verdict};
use crate::size::{Answer, Size};
use crate::source::Sources;

#[derive(Serialize)]
struct Body<'a> {
    needed: Option<usize>,
    now: Option<usize>,
    platform: String,
    pool: Option<&'a str>,
    verdict: &'static str,
    proved: bool,
    statement: Option<String>,
    details: Vec<String>,
    left_out: &'a [String],
    copied: &'a [String],
    binds: Option<Binds<'a>>,
    question: Question<'a>,
}

/// What goes wrong with one node fewer, or if no number will do, with any.
#[derive(Serialize)]
struct Binds<'a> {
    nodes: usize,
    cause: String,
    locations: Vec<Location<'a>>,
    counterexample: Option<Counterexample<'a>>,
}

pub fn size(size: &Size, sources: &Sources, notes: &Notes) -> String {
    let question = &size.question;
    let (result, difference) = match &size.answer {
        Answer::Needed { verified, difference, .. } => (Some(&verified.result), Some(difference)),
        Answer::NoNumber { .. } => (None, None),
    };
    let binds = size.shortfall.as_ref().and_then(|(nodes, shortfall)| {
        let (binding, example) = (shortfall.cause()?, shortfall.counterexample());
        Some(Binds {
            nodes: *nodes,
            cause: cause::summary(binding),
            locations: locations(binding, sources),
            counterexample: example.map(|it| counterexample(it, question.seed, sources)),
        })
    });
    let open = result.into_iter().flat_map(|it| verdict::undecided(it, question));
    let body = Body {
        needed: size.needed(),
        now: size.range.now,
        platform: size.platform.name().to_lowercase(),
        pool: if let SizedNodes::Pool(name) = &size.range.nodes { Some(name) } else { None },
        verdict: size.verdict().name(),
        proved: wording::is_proved(size),
        statement: result.map(|it| verdict::statement(it, question)),
        details: open.chain(wording::sentences(size)).collect(),
        left_out: difference.map_or(&[], |it| &it.left_out),
        copied: difference.map_or(&[], |it| &it.copied),
        binds,
        question: question.into(),
    };
    document(body, notes)
}
