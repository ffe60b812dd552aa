//! One line a finding, as compilers print them, for editors and problem matchers.

use super::escape::{printable, without_commands};
use super::{LintReport, in_environments, origin};

pub fn lint(report: &LintReport) -> String {
    let sources = report.sources;
    let mut out = String::new();
    for finding in &report.triaged.findings {
        let place = finding
            .main_span()
            .map_or("ha-rules".to_owned(), |span| sources.file_line_and_column(span));
        let from = origin(sources, finding).map(|origin| format!(" (from {origin})"));
        let from = from.unwrap_or_default() + &in_environments(finding);
        let (severity, code, message) = (finding.severity.name(), finding.code, &finding.message);
        let line = format!("{place}: {severity}: {message}{from} [{code}]");
        out += &printable(&line);
        out.push('\n');
    }
    without_commands(out)
}
