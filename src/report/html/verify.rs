//! The page of `verify`.

use askama::Template;
use itertools::Itertools;

use super::chip::Palette;
use super::counterexample::{Replay, Replays, Shown};
use super::frame::{self, Capped, Context, Frame, Tone};
use super::grid::Grid;
use super::rule_list::{self, RuleItem};
use crate::answer::RuleSet;
use crate::report::{upgrade, verdict};
use crate::source::{Result, Span};
use crate::verify::{PlatformResult, Question, Verdict, Verification};

/// How many counterexamples of one platform the page lists.
const MOST_LISTED: usize = 100;

#[derive(Template)]
#[template(path = "verify.html")]
struct Page<'a> {
    frame: Frame<'a>,
    question: &'a Question,
    claims: Vec<Section<'a>>,
    rules: Capped<RuleItem<'a>>,
}

struct Section<'a> {
    claim: &'a PlatformResult,
    tone: Tone,
    grid: Grid<'a>,
    examples: Capped<Shown<'a>>,
}

impl Page<'_> {
    fn place(&self, span: &Span) -> String {
        self.frame.context.sources.file_and_line(*span)
    }
}

impl Section<'_> {
    fn drawn(&self) -> usize {
        self.examples.shown.iter().filter(|shown| shown.player.is_some()).count()
    }
}

pub fn verify(
    verification: &Verification,
    replay: Replay,
    set: &RuleSet,
    context: Context,
) -> Result<String> {
    let listed = context.limit(MOST_LISTED);
    let replays = Replays::new(&verification.claims, listed, replay, context)?;
    let runs = replays.runs().collect_vec();
    let palette = Palette::new(runs.iter().copied(), set, context.notes);
    let claims = verification.claims.iter().enumerate().map(|(number, claim)| {
        let examples = (0..claim.counterexamples.len().min(listed))
            .map(|index| Shown::new(claim, (number, index), &replays, &palette, context))
            .collect_vec();
        Section {
            claim,
            tone: tone(claim.verdict()),
            grid: Grid::new(claim, &examples, &palette, context),
            examples: Capped {
                omitted: claim.counterexamples.len() - examples.len(),
                shown: examples,
            },
        }
    });
    let verdict = verification.verdict();
    let opening = match verdict {
        Verdict::Holds => "It holds",
        Verdict::Unknown => "Unknown",
        Verdict::Fails => "It fails",
    };
    let summary = verdict::summary(verification).replacen('`', "“", 1).replacen('`', "”", 1);
    frame::render(&Page {
        frame: Frame::new("verify", tone(verdict), format!("{opening}: {summary}"), context),
        question: &verification.question,
        claims: claims.collect(),
        rules: rule_list::under_runs(set, &runs, &palette, context),
    })
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Holds => Tone::Good,
        Verdict::Unknown => Tone::Doubtful,
        Verdict::Fails => Tone::Bad,
    }
}
