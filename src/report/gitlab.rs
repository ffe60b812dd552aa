//! GitLab's Code Quality report, which a merge request shows.

use serde_json::json;

use super::escape::printable;
use super::json::to_text;
use super::notes::Wording;
use super::{Fingerprints, LintReport, in_environments};
use crate::finding::Severity;
use crate::triage::{Identity, UNCHECKED};

/// `in_repository` turns a file's name into its path from the top of the repository.
pub fn lint(report: &LintReport, in_repository: &dyn Fn(&str) -> String) -> String {
    let &LintReport { sources, triaged, errors, notes, .. } = report;
    let findings = triaged.findings.iter().map(|finding| {
        let severity = if finding.severity == Severity::Error { "critical" } else { "minor" };
        let description = format!("{}{}", finding.message, in_environments(finding));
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
    let mut fingerprints = Fingerprints::default();
    let issues =
        errors.chain(findings).chain(unchecked).map(|(identity, severity, description, span)| {
            // GitLab needs a path and a line for every issue.
            let path =
                span.map_or(".".to_owned(), |span| in_repository(sources.file(span.file).name()));
            let line = span.and_then(|span| sources.known_position(span)).map_or(1, |at| at.line);
            json!({
                "description": printable(&description),
                "check_name": identity.code,
                "fingerprint": fingerprints.next(&identity),
                "severity": severity,
                "location": {"path": path, "lines": {"begin": line}},
            })
        });
    to_text(&issues.collect::<Vec<_>>())
}
