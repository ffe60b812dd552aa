//! SARIF 2.1.0, for code scanning.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{LintReport, json::to_text, markdown, paragraphs};
use crate::edit::{self, Replacement, Safety};
use crate::finding::{Catalogue, Entry, Finding};
use crate::source::{Sources, Span};
use crate::triage::Identity;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a longer `fullDescription`.
const DESCRIPTION_CHARACTERS: usize = 1024;
/// GitHub refuses the whole file if one result has more.
const MOST_LOCATIONS: usize = 999;
const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn lint(report: &LintReport, catalogue: &Catalogue) -> String {
    let mut seen = FxHashMap::default();
    let results = report.triaged.findings.iter().map(|finding| {
        let identity = Identity::from_finding(finding);
        let hash = identity.hash_value();
        let nth = seen.entry(identity).and_modify(|nth| *nth += 1).or_insert(1);
        result(report.sources, finding, &format!("{hash:016x}:{nth}"))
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
    let notes = super::notes::with_unchecked(report.notes)
        .into_iter()
        .map(|note| json!({"level": "note", "message": message(&note)}));
    json!({
        "executionSuccessful": report.errors.is_empty(),
        "toolExecutionNotifications": errors.chain(notes).collect_vec(),
    })
}

fn result(sources: &Sources, finding: &Finding, fingerprint: &str) -> Value {
    let mut locations = finding.labels.iter().enumerate().map(|(id, label)| {
        let mut location = location(sources, label.span);
        location["id"] = json!(id);
        location["message"] = message(&label.text);
        location
    });
    let mut result = json!({
        "ruleId": finding.code,
        "level": finding.severity.name(),
        "message": message(&paragraphs(sources, finding)),
        "locations": Vec::from_iter(locations.next()),
        "relatedLocations": locations.take(MOST_LOCATIONS).collect_vec(),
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
    json!({"text": text.replace("](", "\\](")})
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
