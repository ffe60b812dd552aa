//! A message with its source lines, drawn by miette.

use miette::{GraphicalReportHandler, GraphicalTheme, MietteDiagnostic, Report};
use textwrap::{WordSeparator, WordSplitter};

use super::excerpt::Excerpts;
use super::page::{Page, Tone, WIDTH};
use crate::finding::{Label, Severity};
use crate::report::escape::printable;
use crate::source::Sources;
use crate::words;

/// Labels drawn unless `--full` is given.
const MOST_LABELS: usize = 12;

pub(super) struct Diagnostic<'a> {
    pub severity: Severity,
    pub code: Option<&'a str>,
    pub message: &'a str,
    pub labels: &'a [Label],
}

impl Diagnostic<'_> {
    pub fn draw(&self, page: &mut Page, sources: &Sources) {
        let shown = if page.look.full { self.labels.len() } else { MOST_LABELS };
        let (quoted, cited): (Vec<_>, Vec<_>) =
            self.labels.iter().take(shown).partition(|l| sources.file(l.span.file).is_quotable());
        if self.code.is_none() && self.labels.is_empty() {
            return page.heading(Tone::Bad, &format!("error: {}", self.message));
        }
        page.gap();
        page.drawn(&self.snippets(Excerpts::new(sources, &quoted), page.look.colour));
        for label in cited {
            let mut place = sources.file_and_line(label.span);
            place.extend(sources.origin(label.span).map(|origin| format!(" ({origin})")));
            page.paragraph("    at ", format!("{place}: {}", label.text).trim_end_matches(": "));
        }
        page.more(self.labels.len().saturating_sub(shown));
        let mut origins = quoted.iter().filter_map(|l| sources.origin(l.span)).collect::<Vec<_>>();
        origins.dedup();
        if !origins.is_empty() {
            page.paragraph("  from: ", &words::list(origins));
        }
    }

    fn snippets(&self, excerpts: Excerpts, colour: bool) -> String {
        let code = self.code.map(|code| format!("[{code}]")).unwrap_or_default();
        let diagnostic = MietteDiagnostic::new(printable(self.message))
            .with_code(format!("{}{code}", self.severity.name()))
            .with_labels(excerpts.labels.clone())
            .with_severity(match self.severity {
                Severity::Error => miette::Severity::Error,
                Severity::Warning => miette::Severity::Warning,
            });
        let report = Report::new(diagnostic).with_source_code(excerpts);
        let theme =
            if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme)
            .with_width(WIDTH)
            .with_links(false)
            .with_break_words(false)
            .with_word_separator(WordSeparator::AsciiSpace)
            .with_word_splitter(WordSplitter::NoHyphenation);
        let mut drawn = String::new();
        // Every label lies in an excerpt, and writing to a string cannot fail.
        let _ = handler.render_report(&mut drawn, report.as_ref());
        let lines = drawn.lines().map(str::trim_end).filter(|line| !line.is_empty());
        lines.flat_map(|line| [line, "\n"]).collect()
    }
}
