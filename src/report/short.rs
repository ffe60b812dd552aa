//! One line a finding, as compilers print them, for editors and problem matchers.

use super::escape::{printable, without_commands};
use super::{LintReport, origin};

pub fn lint(report: &LintReport) -> String {
    let sources = report.sources;
    let mut out = String::new();
    for finding in &report.triaged.findings {
        let place = finding.main_span().map_or("ha-rules".to_owned(), |span| {
            format!("{}:{}", sources.file_and_line(span), sources.position(span).column)
        });
        let from = origin(sources, finding).map(|origin| format!(" (from {origin})"));
        let (severity, code, message) = (finding.severity.name(), finding.code, &finding.message);
        let line = format!("{place}: {severity}: {message}{} [{code}]", from.unwrap_or_default());
        out += &printable(&line);
        out.push('\n');
    }
    without_commands(out)
}
