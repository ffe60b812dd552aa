//! SARIF 2.1.0, for code scanning.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Fingerprints, LintReport, json::to_text, markdown, paragraphs};
use crate::edit::{self, Replacement, Safety};
use crate::finding::{Catalogue, Entry, Finding, Severity};
use crate::source::{Sources, Span};
use crate::triage::Identity;
use crate::words;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a longer `fullDescription`.
const DESCRIPTION_CHARACTERS: usize = 1024;
/// GitHub refuses the whole file if it has more results, or one of them more related locations.
const MOST_RESULTS: usize = 25_000;
const MOST_RELATED: usize = 999;
/// GitHub takes 10 MB, compressed. This many add about 2 MB.
const MOST_RELATED_IN_ALL: usize = 100_000;
const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn lint(report: &LintReport, catalogue: &Catalogue) -> String {
    let (findings, mut fingerprints) = (&report.triaged.findings, Fingerprints::default());
    let results = findings.iter().zip(fitting(findings)).filter_map(|(finding, related)| {
        let fingerprint = fingerprints.next(&Identity::from_finding(finding));
        Some(result(report.sources, finding, related?, &fingerprint))
    });
    to_text(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "ha-rules",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": catalogue.entries().iter().map(rule).collect_vec(),
            }},
            "columnKind": "unicodeCodePoints",
            "invocations": [invocation(report)],
            "results": results.collect_vec(),
        }],
    }))
}

/// For each finding, how many of its related locations fit, if it fits at all. Errors go first.
fn fitting(findings: &[Finding]) -> Vec<Option<usize>> {
    let (mut fitting, mut left) = (vec![None; findings.len()], MOST_RELATED_IN_ALL);
    for at in (0..findings.len()).sorted_by_key(|&at| findings[at].severity).take(MOST_RESULTS) {
        let related = related_count(&findings[at]).min(MOST_RELATED).min(left);
        (fitting[at], left) = (Some(related), left - related);
    }
    fitting
}

fn related_count(finding: &Finding) -> usize {
    finding.labels.len().saturating_sub(1)
}

/// A sentence on what is past GitHub's limits, if anything is.
pub fn left_out(report: &LintReport) -> Option<String> {
    let findings = &report.triaged.findings;
    let (mut errors, mut warnings, mut locations) = (0, 0, 0);
    for (finding, related) in findings.iter().zip(fitting(findings)) {
        match (related, finding.severity) {
            (Some(related), _) => locations += related_count(finding) - related,
            (None, Severity::Error) => errors += 1,
            (None, Severity::Warning) => warnings += 1,
        }
    }
    let counts = [(errors, "error"), (warnings, "warning"), (locations, "related location")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let what = words::list(counts.map(|(count, noun)| words::count(count, noun)));
    (!what.is_empty()).then(|| {
        format!("To keep within GitHub's limits, the SARIF leaves out {what}. --format json has them all.")
    })
}

fn rule(entry: &Entry) -> Value {
    let explanation = entry.docs.iter().map(|(_, doc)| doc.explanation.trim()).join("\n\n");
    json!({
        "id": entry.code,
        "shortDescription": {"text": entry.summary()},
        "fullDescription": {"text": description(&explanation)},
        "help": {"text": explanation, "markdown": markdown::check(entry)},
        "defaultConfiguration": {"level": entry.severity().name()},
    })
}

/// As many whole sentences as fit. `help` has them all.
fn description(explanation: &str) -> &str {
    let Some((limit, _)) = explanation.char_indices().nth(DESCRIPTION_CHARACTERS) else {
        return explanation;
    };
    let end = [". ", ".\n"].iter().filter_map(|stop| explanation[..limit].rfind(stop)).max();
    &explanation[..end.map_or(limit, |end| end + 1)]
}

fn invocation(report: &LintReport) -> Value {
    let errors = report.errors.iter().map(|error| {
        let locations = error.span.map(|span| location(report.sources, span));
        json!({
            "level": "error",
            "message": message(&error.message),
            "locations": Vec::from_iter(locations),
        })
    });
    let left_out = left_out(report).map(|it| json!({"level": "warning", "message": message(&it)}));
    let notes = super::notes::with_unchecked(report.notes)
        .into_iter()
        .map(|note| json!({"level": "note", "message": message(&note)}));
    json!({
        "executionSuccessful": report.errors.is_empty(),
        "toolExecutionNotifications": errors.chain(left_out).chain(notes).collect_vec(),
    })
}

fn result(sources: &Sources, finding: &Finding, related: usize, fingerprint: &str) -> Value {
    let mut locations = finding.labels.iter().enumerate().map(|(id, label)| {
        let mut location = location(sources, label.span);
        location["id"] = json!(id);
        location["message"] = message(&label.text);
        location
    });
    // GitHub refuses the whole file if one result has no location.
    let nowhere = || json!({"physicalLocation": {"artifactLocation": {"uri": "."}, "region": {"startLine": 1}}});
    let mut result = json!({
        "ruleId": finding.code,
        "level": finding.severity.name(),
        "message": message(&paragraphs(sources, finding)),
        "locations": [locations.next().unwrap_or_else(nowhere)],
        "relatedLocations": locations.take(related).collect_vec(),
        "partialFingerprints": {"haRules/v1": fingerprint, "primaryLocationLineHash": fingerprint},
    });
    if let Some(fix) = fix(sources, finding) {
        result["fixes"] = json!([fix]);
    }
    result
}

/// The edits that `--fix` would try, if they are to text that it may rewrite.
fn fix(sources: &Sources, finding: &Finding) -> Option<Value> {
    let fix = finding.fix.as_ref()?;
    let edits = edit::in_source(sources, &fix.edits).ok()?;
    let change = |id| {
        let file = Some(sources.file(id)).filter(|it| !it.real_path().as_os_str().is_empty())?;
        let own = edits.iter().filter(|edit| edit.target.span.file == id);
        let place = |range| location(sources, file.span(range))["physicalLocation"].take();
        let replacement = |Replacement { range, text }| {
            let text =
                if file.saved_as().has_cr_line_ends { text.replace('\n', "\r") } else { text };
            json!({"deletedRegion": place(range)["region"], "insertedContent": {"text": text}})
        };
        let replacements = edit::replacements(file, own).ok().filter(|all| !all.is_empty())?;
        Some(json!({
            "artifactLocation": place(0..0)["artifactLocation"],
            "replacements": replacements.into_iter().map(replacement).collect_vec(),
        }))
    };
    let files = edits.iter().map(|edit| edit.target.span.file).unique();
    let changes = files.map(change).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
    let is_safe = fix.safety == Safety::Safe;
    let warning = if is_safe { "" } else { " (unsafe: this changes what the author meant)" };
    Some(json!({
        "description": message(&format!("{}{warning}", finding.help)),
        "artifactChanges": changes,
        "properties": {"safe": is_safe},
    }))
}

/// In a SARIF message `[text](target)` is a link, unless its brackets are escaped.
fn message(text: &str) -> Value {
    match text.contains("](") {
        true => json!({"text": text.replace('\\', "\\\\").replace("](", "\\](")}),
        false => json!({"text": text}),
    }
}

fn location(sources: &Sources, span: Span) -> Value {
    let file = sources.file(span.file);
    let (start, end) = (sources.position(span), file.position(span.range().end));
    let path = utf8_percent_encode(file.name().trim_start_matches("./"), NOT_IN_PATHS);
    let scheme = if file.name().starts_with('/') { "file://" } else { "" };
    let mut location = json!({"physicalLocation": {
        "artifactLocation": {"uri": format!("{scheme}{path}")},
        "region": {
            "startLine": start.line,
            "startColumn": start.column,
            "endLine": end.line,
            "endColumn": end.column,
        },
    }});
    if sources.known_position(span).is_none() {
        // GitHub requires a line, so the first stands for the whole file.
        location["physicalLocation"]["region"] = json!({"startLine": 1});
    }
    if let Some(origin) = sources.origin(span) {
        location["logicalLocations"] = json!([{"fullyQualifiedName": origin}]);
    }
    location
}
