//! GitHub Actions workflow commands, which become annotations on a pull request.

use super::escape::printable;
use super::{LintReport, paragraphs, short};
use crate::finding::Severity;
use crate::source::{Sources, Span};

/// GitHub keeps this many annotations of each level in a step, and drops the rest without a word.
const MOST_ANNOTATIONS: usize = 10;

pub fn lint(report: &LintReport) -> String {
    let sources = report.sources;
    let findings = report.triaged.findings.iter().map(|finding| {
        let place = place(sources, finding.main_span());
        command(finding.severity.name(), &place, finding.code, &paragraphs(sources, finding))
    });
    let errors = report.errors.iter().map(|error| {
        let help = error.help.as_ref().map(|help| format!("\nHelp: {}", printable(help)));
        let message = format!("{}{}", printable(&error.message), help.unwrap_or_default());
        command("error", &place(sources, error.span), "ha-rules", &message)
    });
    let notes = super::notes::with_unchecked(report.notes)
        .into_iter()
        .map(|note| command("notice", "", "ha-rules", &printable(&note)));
    let counts = [
        ("error", report.triaged.count(Severity::Error) + report.errors.len()),
        ("warning", report.triaged.count(Severity::Warning)),
    ];
    let totals =
        counts.iter().filter(|(_, count)| *count > MOST_ANNOTATIONS).map(|(level, count)| {
            let message =
                format!("{count} {level}s, but GitHub shows only some here. The log lists all.");
            command(level, "", "ha-rules", &message)
        });
    let totals: String = totals.collect();
    // The log shows an annotation's message without its file and line.
    let list = if totals.is_empty() { String::new() } else { short::lint(report) };
    [totals].into_iter().chain(findings).chain(errors).chain(notes).chain([list]).collect()
}

fn command(level: &str, place: &str, title: &str, message: &str) -> String {
    format!("::{level} {place}title={title}::{}\n", data(message))
}

/// Properties, each with its trailing comma. Standard input is no file, unless it was given a name.
fn place(sources: &Sources, span: Option<Span>) -> String {
    let Some(span) = span.filter(|span| sources.file(span.file).name() != "<stdin>") else {
        return String::new();
    };
    let file = data(&printable(sources.file(span.file).name().trim_start_matches("./")));
    let file = file.replace(':', "%3A").replace(',', "%2C");
    let position =
        sources.known_position(span).map(|at| format!("line={},col={},", at.line, at.column));
    format!("file={file},{}", position.unwrap_or_default())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
