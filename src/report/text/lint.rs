//! Findings and input errors.

use std::borrow::Cow;

use super::diagnostic::Diagnostic;
use super::page::{Look, Page, Tone};
use crate::finding::{Finding, Label, Severity};
use crate::report::shared_cause;
use crate::report::{LintReport, environments, fix};
use crate::source::{InputError, Sources};
use crate::words;

/// Errors drawn unless `--full` is given.
const MOST_ERRORS: usize = 20;

pub fn lint(report: &LintReport, look: Look) -> String {
    let mut page = Page::new(look);
    let findings = &report.triaged.findings;
    let shown = if look.full {
        findings.iter().map(Cow::Borrowed).collect()
    } else {
        shared_cause::grouped(findings)
    };
    for finding in &shown {
        draw_finding(&mut page, report.sources, finding);
    }
    report.fixing.into_iter().for_each(|fixing| super::fixing::draw(&mut page, fixing));
    page.notes(report.notes);
    let (tone, summary) = summary(report);
    page.heading(tone, &summary);
    page.finish()
}

pub(super) fn draw_finding(page: &mut Page, sources: &Sources, finding: &Finding) {
    let Finding { severity, code, message, labels, .. } = finding;
    Diagnostic { severity: *severity, code: Some(code), message, labels }.draw(page, sources);
    if let Some(names) = environments(finding) {
        page.paragraph("  in: ", &names);
    }
    for detail in &finding.details {
        page.paragraph("  ", detail);
    }
    if !finding.help.is_empty() {
        page.paragraph("  help: ", &finding.help);
    }
    if let Some(fix) = fix::shown(finding) {
        let place = fix.target.as_ref().map(|target| format!(", in {target}"));
        let kind = if fix.is_safe { "fix" } else { "unsafe fix" };
        page.paragraph("  ", &format!("{kind}{}:", place.unwrap_or_default()));
        page.verbatim("      ", &fix.text);
    }
}

pub fn lint_summary(report: &LintReport) -> String {
    summary(report).1
}

fn summary(report: &LintReport) -> (Tone, String) {
    let triaged = report.triaged;
    let (errors, warnings) = (triaged.count(Severity::Error), triaged.count(Severity::Warning));
    let (errors_text, warnings_text) =
        (words::count(errors, "error"), words::count(warnings, "warning"));
    let (mut tone, mut text) = match (errors, warnings) {
        (0, 0) => (Tone::Good, "No findings".to_owned()),
        (0, _) => (Tone::Doubtful, warnings_text),
        (_, 0) => (Tone::Bad, errors_text),
        _ => (Tone::Bad, format!("{errors_text} and {warnings_text}")),
    };
    if !report.errors.is_empty() {
        tone = Tone::Bad;
        text += " in what could be read";
    }
    for (count, what) in [(triaged.ignored, "ignored"), (triaged.baselined, "in the baseline")] {
        if count > 0 {
            text += &format!("; {count} {what}");
        }
    }
    if let Some(applied) = report.fixing.map(|it| it.applied.len()).filter(|&count| count > 0) {
        text += &format!("; {applied} fixed");
    }
    (tone, text + ".")
}

pub fn errors(sources: &Sources, errors: &[InputError], look: Look) -> String {
    let mut page = Page::new(look);
    let shown = if look.full { errors.len() } else { MOST_ERRORS };
    for InputError { message, span, help } in errors.iter().take(shown) {
        let labels = Vec::from_iter(span.map(|span| Label { span, text: String::new() }));
        let severity = Severity::Error;
        Diagnostic { severity, code: None, message, labels: &labels }.draw(&mut page, sources);
        if let Some(help) = help {
            page.paragraph("  help: ", help);
        }
    }
    page.more(errors.len().saturating_sub(shown));
    page.finish()
}
