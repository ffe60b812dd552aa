//! A comment for a pull request, in Markdown: the result, tables with the worst first, and the
//! report for a terminal folded under them.

mod body;

use itertools::Itertools;

use self::body::Body;
use super::diff::{self as diff_words, DiffReport};
use super::text::{self, Look};
use super::{LintReport, cause, environments, impact as impact_words, verdict};
use crate::diff::GradeChange;
use crate::finding::{Finding, Notes};
use crate::source::Sources;
use crate::triage::Triaged;
use crate::verify::Verification;
use crate::verify::impact::Impact;
use crate::words;

fn plain(look: Look) -> Look {
    Look { colour: false, ..look }
}

pub fn lint(report: &LintReport, look: Look) -> String {
    let &LintReport { sources, triaged, errors, notes, .. } = report;
    let mut body = Body::new("lint", &text::lint_summary(report));
    let rows = errors.iter().map(|error| {
        vec![
            error.span.map(|it| sources.file_and_line(it)).unwrap_or_default(),
            error.message.clone(),
        ]
    });
    body.table("Could not be read", &["Where", "Why"], rows);
    let findings = triaged.findings.iter().sorted_by_key(|it| it.severity).cloned().collect();
    let triaged = &Triaged { findings, ..*triaged };
    findings_table(&mut body, "Findings", &triaged.findings, Some(sources));
    body.finish(notes, &text::lint(&LintReport { triaged, ..*report }, plain(look)))
}

/// Without `sources`, no places are shown.
fn findings_table(body: &mut Body, title: &str, findings: &[Finding], sources: Option<&Sources>) {
    let rows = findings.iter().sorted_by_key(|it| it.severity).map(|finding| {
        let place = sources.zip(finding.main_span()).map(|(sources, it)| sources.file_and_line(it));
        vec![
            finding.severity.name().to_owned(),
            format!("`{}`", finding.code),
            finding.message.clone(),
            place.unwrap_or_default(),
            environments(finding).unwrap_or_default(),
        ]
    });
    body.table(title, &["Severity", "Check", "Finding", "Where", "In"], rows);
}

pub fn impact(
    impact: &Impact,
    input: &str,
    sources: &Sources,
    notes: &Notes,
    look: Look,
) -> String {
    let mut body = Body::new("impact", &impact_words::summary(impact));
    let worst = |grid: &&crate::verify::impact::Grid| grid.rows.iter().map(|it| it.worst()).max();
    let grids = impact.grids.iter().sorted_by_key(|grid| std::cmp::Reverse(worst(grid)));
    let impact = &Impact { grids: grids.cloned().collect() };
    for grid in &impact.grids {
        let columns = grid.columns.keys().map(|column| format!("`{}`", column.name()));
        let header =
            ["Service", "Needs"].map(String::from).into_iter().chain(columns).collect_vec();
        let rows = grid.rows.iter().filter(|row| !row.is_all_ok()).map(|row| {
            let grades = row.cells.values().map(|cell| cell.name().to_owned());
            [notes.titled(&row.id), impact_words::needs(row)].into_iter().chain(grades).collect()
        });
        body.table(&impact_words::title(grid), &header, rows);
    }
    body.finish(notes, &text::impact(impact, input, sources, notes, plain(look)))
}

pub fn verify(
    verification: &Verification,
    input: &str,
    sources: &Sources,
    notes: &Notes,
    look: Look,
) -> String {
    let summary = format!("{}, {}", verification.verdict().name(), verdict::summary(verification));
    let mut body = Body::new("verify", &summary);
    for claim in verification.claims.iter().sorted_by_key(|it| std::cmp::Reverse(it.verdict())) {
        let title = format!("{}: {}", verdict::title(claim), claim.verdict().name());
        let groups = claim.groups();
        if groups.is_empty() {
            body.paragraph(&format!("{title}."));
        }
        let rows = groups.iter().filter_map(|group| {
            let example = group.examples.first()?;
            let grade = example.graded().find(|(loss, _)| loss.id == group.first.id)?.1;
            let when = match example.events.is_empty() {
                true => "at the start".to_owned(),
                false => format!("`{}`", example.title()),
            };
            let lost = words::list(group.lost.iter().map(|id| notes.titled(id)));
            Some((
                grade,
                vec![when, lost, grade.name().to_owned(), cause::summary(&group.first.cause)],
            ))
        });
        let rows = rows.sorted_by_key(|it| std::cmp::Reverse(it.0)).map(|it| it.1);
        body.table(&title, &["When", "Lost", "Impact", "Cause"], rows);
    }
    body.finish(notes, &text::verify(verification, input, sources, notes, plain(look)))
}

pub fn diff(report: &DiffReport, look: Look) -> String {
    let (mut body, diff) = (Body::new("diff", &report.summary()), report.diff);
    grades_table(&mut body, "Worse", &diff.worse, report);
    let rows = (diff.no_longer_checked.iter()).map(|it| {
        vec![it.id.clone(), words::list(&it.environments), diff_words::why_unchecked(it)]
    });
    body.table("No longer checked", &["Service", "In", "Why"], rows);
    let title = if diff.is_base_unreadable { "Findings" } else { "New findings" };
    findings_table(&mut body, title, &diff.findings.new, Some(report.sources));
    grades_table(&mut body, "Better", &diff.better, report);
    findings_table(&mut body, "Fixed findings", &diff.findings.fixed, None);
    diff_words::unchanged(diff).into_iter().for_each(|sentence| body.paragraph(&sentence));
    body.finish(report.notes, &text::diff(report, plain(look)))
}

fn grades_table(body: &mut Body, title: &str, changes: &[GradeChange], report: &DiffReport) {
    let rows = changes.iter().map(|change| {
        let only = change.causes.first().filter(|_| change.causes.len() == 1);
        vec![
            report.notes.titled(&change.id),
            words::list(&change.environments),
            impact_words::when(change.platform, change.column),
            diff_words::before(change).to_owned(),
            change.after.name().to_owned(),
            only.map(|it| report.difference(it)).unwrap_or_default(),
        ]
    });
    body.table(title, &["Service", "In", "If", "Before", "After", "Change"], rows);
}
