//! GitLab's Code Quality report, which a merge request shows.

use rustc_hash::FxHashMap;
use serde_json::json;

use super::escape::printable;
use super::json::to_text;
use super::notes::Wording;
use super::{LintReport, environments};
use crate::finding::Severity;
use crate::triage::{Identity, UNCHECKED};

/// `in_repository` turns a file's name into its path from the top of the repository.
pub fn lint(report: &LintReport, in_repository: &dyn Fn(&str) -> String) -> String {
    let &LintReport { sources, triaged, errors, notes, .. } = report;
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
    let unchecked = notes.unchecked().map(|entry| {
        let identity = Identity { code: UNCHECKED.to_owned(), subjects: vec![entry.id.clone()] };
        let reason = Wording::from(&entry.reason).reason;
        let span = entry.span.map(|span| sources.set_by(span).span);
        (identity, "info", format!("{} was not checked. {reason}.", entry.id), span)
    });
    // GitLab keeps one issue of each fingerprint, and by it tells the new ones from the old.
    let mut seen = FxHashMap::default();
    let issues =
        errors.chain(findings).chain(unchecked).map(|(identity, severity, description, span)| {
            let hash = identity.hash_value();
            let nth = seen.entry(hash).and_modify(|nth| *nth += 1).or_insert(1);
            // GitLab needs a path and a line for every issue.
            let path =
                span.map_or(".".to_owned(), |span| in_repository(sources.file(span.file).name()));
            let line = span.and_then(|span| sources.known_position(span)).map_or(1, |at| at.line);
            json!({
                "description": printable(&description),
                "check_name": identity.code,
                "fingerprint": format!("{hash:016x}:{nth}"),
                "severity": severity,
                "location": {"path": path, "lines": {"begin": line}},
            })
        });
    to_text(&issues.collect::<Vec<_>>())
}
