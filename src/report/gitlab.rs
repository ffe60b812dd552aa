//! GitLab's Code Quality report, which a merge request shows.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::escape::printable;
use super::json::to_text;
use super::{LintReport, environments};
use crate::finding::Severity;
use crate::source::{Sources, Span};
use crate::triage::Identity;

pub fn lint(&LintReport { sources, triaged, errors, .. }: &LintReport) -> String {
    let findings = triaged.findings.iter().map(|finding| {
        let names = environments(finding).map(|names| format!(" (in {names})")).unwrap_or_default();
        let severity = if finding.severity == Severity::Error { "critical" } else { "minor" };
        let description = format!("{}{names}", finding.message);
        (Identity::from_finding(finding), severity, description, finding.main_span())
    });
    let errors = errors.iter().map(|error| {
        let subjects = vec![error.message.clone()];
        let identity = Identity { code: "unreadable-input".to_owned(), subjects };
        (identity, "blocker", error.message.clone(), error.span)
    });
    // GitLab keeps one issue of each fingerprint, and by it tells the new ones from the old.
    let mut seen = FxHashMap::default();
    let issues = errors.chain(findings).map(|(identity, severity, description, span)| {
        let hash = identity.hash_value();
        let nth = seen.entry(hash).and_modify(|nth| *nth += 1).or_insert(1);
        json!({
            "description": printable(&description),
            "check_name": identity.code,
            "fingerprint": format!("{hash:016x}:{nth}"),
            "severity": severity,
            "location": location(sources, span),
        })
    });
    to_text(&issues.collect::<Vec<_>>())
}

/// GitLab needs a path and a line for every issue, and a path without `./`.
fn location(sources: &Sources, span: Option<Span>) -> Value {
    let path = span.map_or(".", |span| sources.file(span.file).name().trim_start_matches("./"));
    let line = span.and_then(|span| sources.known_position(span)).map_or(1, |at| at.line);
    json!({"path": path, "lines": {"begin": line}})
}
