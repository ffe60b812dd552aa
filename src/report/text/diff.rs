//! What a change makes worse, with the line behind it, and then what it makes better.

use itertools::Itertools;

use super::lint::draw_finding;
use super::page::{Cell, Look, Page, Tone};
use crate::diff::{GradeChange, NoLongerChecked};
use crate::finding::Severity;
use crate::report::diff::{self as wording, DiffReport};
use crate::report::replay::SimulateCommand;
use crate::report::{cause, impact, in_environments};
use crate::words;

/// How many services are explained unless `--full` is given.
const MOST_EXPLAINED: usize = 10;
/// How many differences are listed where no single one is known to be the cause.
const MOST_SUSPECTS: usize = 4;

pub fn diff(report: &DiffReport, look: Look) -> String {
    let (mut page, diff) = (Page::new(look), report.diff);
    grades(&mut page, report, (Tone::Bad, "Worse"), &diff.worse);
    no_longer_checked(&mut page, &diff.no_longer_checked);
    if !diff.findings.new.is_empty() && !diff.is_base_unreadable {
        page.heading(Tone::Plain, "New findings");
    }
    for finding in diff.findings.new.iter().sorted_by_key(|it| it.severity) {
        draw_finding(&mut page, report.sources, finding);
    }
    grades(&mut page, report, (Tone::Good, "Better"), &diff.better);
    if !diff.findings.fixed.is_empty() {
        page.heading(Tone::Good, "Fixed findings");
    }
    for finding in &diff.findings.fixed {
        let names = in_environments(finding);
        page.paragraph("  - ", &format!("{}{names} [{}]", finding.message, finding.code));
    }
    page.notes(report.notes);
    wording::unchanged(diff).into_iter().for_each(|sentence| page.paragraph("", &sentence));
    let severities = diff.findings.new.iter().map(|finding| finding.severity);
    let tone = match severities.min() {
        _ if diff.has_worse() => Tone::Bad,
        Some(Severity::Error) => Tone::Bad,
        None if report.notes.unchecked().len() == 0 => Tone::Good,
        _ => Tone::Doubtful,
    };
    page.heading(tone, &report.summary());
    page.finish()
}

fn grades(page: &mut Page, report: &DiffReport, (tone, title): (Tone, &str), all: &[GradeChange]) {
    if all.is_empty() {
        return;
    }
    page.heading(tone, title);
    page.gap();
    let rows = all.iter().map(|change| {
        let (service, names) = (report.notes.titled(&change.id), words::list(&change.environments));
        let cells =
            [&service, change.column.name(), wording::before(change), change.after.name(), &names];
        cells.into_iter().map(Cell::from).collect()
    });
    page.table(&["SERVICE", "WHEN", "BEFORE", "AFTER", "IN"], rows);
    let services = wording::by_service(all);
    let shown = if page.look.full { services.len() } else { MOST_EXPLAINED };
    for changes in services.iter().take(shown) {
        let (position, worst) = changes[0];
        page.heading(tone, &wording::heading(changes, report.notes));
        if !worst.environments.is_empty() {
            page.paragraph("  in:     ", &words::list(&worst.environments));
        }
        causes(page, report, worst);
        if worst.before < Some(worst.after) {
            example(page, report, position, worst);
        }
    }
    if services.len() > shown {
        page.gap();
        page.more(services.len() - shown);
    }
}

fn causes(page: &mut Page, report: &DiffReport, change: &GradeChange) {
    match &change.causes[..] {
        [] => {}
        [only] => page.paragraph("  change: ", &report.difference(only)),
        several => {
            let count = several.len();
            page.paragraph(
                "  change: ",
                &format!("it is among these {count}, but not traced to one"),
            );
            let shown = if page.look.full { count } else { MOST_SUSPECTS };
            for difference in several.iter().take(shown) {
                page.paragraph("          - ", &report.difference(difference));
            }
            page.more(count.saturating_sub(shown));
        }
    }
}

fn example(page: &mut Page, report: &DiffReport, position: usize, change: &GradeChange) {
    let example = &change.example;
    page.paragraph("  effect: ", &impact::effect(change.platform, example));
    if let Some(loss) = &example.loss {
        page.paragraph("  cause:  ", &cause::summary(&loss.cause));
        for (span, label) in cause::places(&loss.cause) {
            let place = report.sources.file_line_and_column(span);
            page.paragraph("          ", &format!("{place}: {label}"));
        }
    }
    let command = SimulateCommand::new(report.input, change.environments.first().map(|it| &it[..]));
    if example.run.choices.is_empty() {
        return page.replay(&[], None, &command.with_events(&example.run.events, example.run.seed));
    }
    let (saving, command) = command.with_file(&format!(".worse[{position}].example"));
    page.replay(&example.run.choices, Some(&saving), &command);
}

fn no_longer_checked(page: &mut Page, all: &[NoLongerChecked]) {
    for (_, services) in &all.iter().chunk_by(|it| (&it.environments, wording::why_unchecked(it))) {
        let services = services.collect_vec();
        let ids = page.list(services.iter().map(|it| it.id.clone()));
        page.heading(Tone::Bad, &format!("No longer checked: {ids}"));
        if !services[0].environments.is_empty() {
            page.paragraph("  in:     ", &words::list(&services[0].environments));
        }
        page.paragraph("  cause:  ", &wording::why_unchecked(services[0]));
    }
}
