//! A verdict: what was claimed, how each kind of scenario came out, the causes, and the remedies.

use itertools::Itertools;

use super::page::{Cell, Look, Page, Tone};
use crate::finding::Notes;
use crate::report::replay::SimulateCommand;
use crate::report::verdict::{self, counts, heading, summary};
use crate::report::{cause, upgrade};
use crate::sim::Event;
use crate::source::{Sources, Span};
use crate::verify::{
    Cause, Counterexample, Group, PlatformResult, Question, UpgradeSummary, Verdict, Verification,
};
use crate::words;

/// How many causes are shown unless `--full` is given.
const MOST_GROUPS: usize = 10;

struct Drawing<'a> {
    page: Page,
    sources: &'a Sources,
    notes: &'a Notes,
    /// The paths and flags that name the input, ready for a shell.
    input: &'a str,
    question: &'a Question,
    /// Every counterexample, in the order of the JSON document.
    listed: Vec<&'a Counterexample>,
}

pub fn verify(
    verification: &Verification,
    input: &str,
    sources: &Sources,
    notes: &Notes,
    look: Look,
) -> String {
    let (page, question) = (Page::new(look), &verification.question);
    let mut drawing =
        Drawing { page, sources, notes, input, question, listed: verification.counterexamples() };
    for claim in &verification.claims {
        drawing.claim(claim);
    }
    let mut page = drawing.page;
    page.notes(notes);
    let verdict = verification.verdict();
    page.heading(tone(verdict), &format!("{}: {}", verdict.name(), summary(verification)));
    page.finish()
}

pub(super) fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Holds => Tone::Good,
        Verdict::Unknown => Tone::Doubtful,
        Verdict::Fails => Tone::Bad,
    }
}

impl Drawing<'_> {
    fn claim(&mut self, claim: &PlatformResult) {
        let verdict = claim.verdict();
        self.page.heading(tone(verdict), &format!("{}: {}", verdict::title(claim), verdict.name()));
        self.page.paragraph("  ", &verdict::statement(claim, self.question));
        self.page.gap();
        let rows = claim.coverage.iter().map(|row| {
            [verdict::row_title(row, claim, self.question)]
                .into_iter()
                .chain(counts(row))
                .map(Cell::from)
                .collect()
        });
        self.page.table(
            &["WHEN", "SCENARIOS", "HOLD", "FAIL", "INCLUDE A FAILING ONE", "UNDECIDED"],
            rows,
        );
        for sentence in &verdict::undecided(claim, self.question) {
            self.page.gap();
            self.page.paragraph("  ", sentence);
        }
        claim.upgrade.iter().for_each(|summary| self.upgrade(summary));
        let groups = claim.groups();
        let shown = if self.page.look.full { groups.len() } else { MOST_GROUPS };
        groups.iter().take(shown).for_each(|group| self.group(group));
        if let Some(hidden) = groups.len().checked_sub(shown).filter(|&hidden| hidden > 0) {
            self.page.gap();
            let hidden = words::count(hidden, "more cause");
            self.page.paragraph("", &format!("... and {hidden}; --full shows all."));
        }
        self.remedies(claim);
    }

    fn upgrade(&mut self, summary: &UpgradeSummary) {
        self.page.heading(Tone::Plain, &upgrade::title(summary));
        let rows = upgrade::timeline(summary, |items| self.page.list(items.into_iter()));
        let rows = rows.into_iter().map(|row| row.into_iter().map(Cell::from).collect());
        self.page.table(&upgrade::HEADER, rows);
        upgrade::sentences(summary).iter().for_each(|it| self.page.paragraph("  ", it));
    }

    fn group(&mut self, group: &Group) {
        draw_group(&mut self.page, group, self.sources, self.notes);
        group.examples.first().into_iter().for_each(|example| self.replay(example));
    }

    fn replay(&mut self, example: &Counterexample) {
        let command = SimulateCommand::new(self.input, example.environment.as_deref());
        if example.choices.is_empty() {
            let command = command.with_events(&example.events, self.question.seed);
            return self.page.replay(&[], None, &command);
        }
        let index = self.listed.iter().position(|it| std::ptr::eq(*it, example)).unwrap_or(0);
        let (saving, command) = command.with_file(&format!(".counterexamples[{index}]"));
        self.page.replay(&example.choices, Some(&saving), &command);
    }

    fn remedies(&mut self, claim: &PlatformResult) {
        if !claim.remedies.is_empty() {
            let heading = if claim.remedies.len() == 1 { "Remedy" } else { "Remedies" };
            self.page.heading(Tone::Plain, heading);
        }
        for remedy in &claim.remedies {
            let place = remedy.place.map(|span| format!(" ({})", self.place(span)));
            self.page.paragraph("  - ", &format!("{}{}", remedy.change, place.unwrap_or_default()));
            self.page.paragraph("    ", &verdict::remedy_result(remedy));
        }
    }

    fn place(&self, span: Span) -> String {
        self.sources.file_line_and_column(span)
    }
}

/// What is lost and why, without the command that replays it.
pub(super) fn draw_group(page: &mut Page, group: &Group, sources: &Sources, notes: &Notes) {
    let Group { first: loss, examples, lost } = group;
    let Some(example) = examples.first() else { return };
    let heading = heading(example);
    let is_named = matches!(example.events.last(), Some(Event::Rollout(id)) if *id == loss.id);
    let subject = if is_named { "it".to_owned() } else { notes.titled(&loss.id) };
    page.heading(Tone::Bad, &format!("{heading}: {subject} {}", loss.effect));
    if let Some((_, grade)) = example.graded().find(|(it, _)| it.id == loss.id) {
        page.paragraph("  impact: ", grade.name());
    }
    draw_cause(page, &loss.cause, sources);
    let sentences = loss.detail.as_deref().into_iter();
    let sentences = sentences.chain(loss.placement.map(|it| it.sentence())).join(" ");
    if !sentences.is_empty() {
        page.paragraph("  why:    ", &sentences);
    }
    if lost.len() > 1 {
        let others = page.list(lost.iter().skip(1).map(|id| notes.titled(id)));
        page.paragraph("  also:   ", &format!("the same happens to {others}"));
    }
    if examples.len() > 1 {
        let others = page.list(examples[1..].iter().map(|it| format!("`{}`", it.title())));
        page.paragraph("  also:   ", &others);
    }
}

pub(super) fn draw_cause(page: &mut Page, cause: &Cause, sources: &Sources) {
    page.paragraph("  cause:  ", &cause::summary(cause));
    for (span, label) in &cause::places(cause) {
        page.paragraph("          ", &format!("{}: {label}", sources.file_line_and_column(*span)));
    }
}
