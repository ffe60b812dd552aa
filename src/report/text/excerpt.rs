//! The few lines around a diagnostic's labels, offered to miette as its source.
//!
//! Given whole files, miette would rescan them for each diagnostic, and panic on a very long line.

use std::ops::Range;

use miette::{LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::visible::{Shown, is_context};
use crate::finding::Label;
use crate::report::escape::printable;
use crate::source::{FileId, Position, SourceFile, Sources, Span};

/// Bytes looked at on each side of a label in a long line, and the most that is underlined.
const REACH: usize = 100;

/// Labels with no more lines than this between their excerpts share one.
const NEAR_LINES: usize = 3;

/// A run of one file's text.
struct Excerpt {
    name: String,
    first_line: usize,
    /// Where it lies in the source that miette sees.
    offset: usize,
    text: String,
}

#[derive(Default)]
pub(super) struct Excerpts {
    excerpts: Vec<Excerpt>,
    pub labels: Vec<LabeledSpan>,
    /// The true position of each label.
    positions: Vec<Position>,
}

impl Excerpts {
    /// The first label's file comes first.
    pub fn new(sources: &Sources, labels: &[&Label]) -> Self {
        let mut excerpts = Excerpts::default();
        let Some(main) = labels.first().map(|label| label.span) else { return excerpts };
        let mut sorted = labels.to_vec();
        sorted.sort_by_key(|label| (label.span.file != main.file, label.span));
        let mut runs: Vec<(FileId, Range<usize>, Vec<&Label>)> = Vec::new();
        for label in sorted {
            let text = sources.file(label.span.file).text();
            let around = surroundings(text, &first_line(text, label.span.range()));
            match runs.last_mut() {
                Some((file, run, labels))
                    if *file == label.span.file && is_near(text, run, &around) =>
                {
                    run.end = run.end.max(around.end);
                    labels.push(label);
                }
                _ => runs.push((label.span.file, around, vec![label])),
            }
        }
        for (file, run, labels) in runs {
            excerpts.add(sources.file(file), run, &labels, main);
        }
        excerpts
    }

    fn add(&mut self, file: &SourceFile, run: Range<usize>, labels: &[&Label], main: Span) {
        let underlined = labels.iter().map(|label| first_line(file.text(), label.span.range()));
        let underlined: Vec<_> = underlined.collect();
        let shown = Shown::new(file.text(), run.clone(), &underlined);
        let offset = self.excerpts.last().map_or(0, |last| last.offset + last.text.len() + 2);
        for (label, range) in labels.iter().zip(underlined) {
            let span = offset + shown.offset(range.start)..offset + shown.offset(range.end);
            let text = (!label.text.is_empty()).then(|| printable(&label.text).into_owned());
            self.labels.push(match label.span == main {
                true => LabeledSpan::new_primary_with_span(text, span),
                false => LabeledSpan::new_with_span(text, span),
            });
            self.positions.push(file.position(label.span.range().start));
        }
        self.excerpts.push(Excerpt {
            name: printable(file.name()).into_owned(),
            first_line: file.position(run.start).line,
            offset,
            text: shown.text + "\n",
        });
    }
}

fn is_near(text: &str, first: &Range<usize>, second: &Range<usize>) -> bool {
    let between = text.get(first.end..second.start).unwrap_or_default();
    between.len() < 2 * REACH && between.lines().count() <= NEAR_LINES
}

impl SourceCode for Excerpts {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds = |excerpt: &&Excerpt| {
            excerpt.offset <= span.offset()
                && span.offset() + span.len() <= excerpt.offset + excerpt.text.len()
        };
        // Refusing a span across excerpts keeps miette from joining them.
        let excerpt = self.excerpts.iter().find(holds).ok_or(MietteError::OutOfBounds)?;
        let mut start = Position { line: excerpt.first_line, column: 1 };
        if lines_before == 0 {
            // miette asks this way for the position in a snippet's heading.
            let label = self.labels.iter().position(|label| label.inner() == span);
            start = label.map_or(start, |label| self.positions[label]);
        }
        Ok(Box::new(MietteSpanContents::new_named(
            excerpt.name.clone(),
            excerpt.text.as_bytes(),
            (excerpt.offset, excerpt.text.len()).into(),
            start.line - 1,
            start.column - 1,
            excerpt.text.lines().count(),
        )))
    }
}

fn first_line(text: &str, range: Range<usize>) -> Range<usize> {
    let start = text.floor_char_boundary(range.start);
    let end = text.floor_char_boundary(range.end.min(start + REACH));
    let mut line = text[start..end].lines().next().unwrap_or_default().trim_end();
    // A span that ends inside quotes looks cut off without the closing one.
    if line.matches(['"', '\'']).count() % 2 == 1
        && text[start + line.len()..].starts_with(['"', '\''])
    {
        line = &text[start..start + line.len() + 1];
    }
    start..start + line.len()
}

/// The label's line, and the one before if that only names what the line belongs to.
fn surroundings(text: &str, label: &Range<usize>) -> Range<usize> {
    let line_start = |offset: usize| {
        let earliest = text.floor_char_boundary(offset.saturating_sub(REACH));
        let newline = text[earliest..offset].rfind('\n').map(|index| earliest + index + 1);
        newline.or((earliest == 0).then_some(0)).ok_or(earliest)
    };
    let start = match line_start(label.start) {
        Ok(0) => 0,
        Ok(own) => line_start(own - 1).ok().filter(|&s| is_context(&text[s..own])).unwrap_or(own),
        Err(clipped) => clipped,
    };
    let ahead = &text[label.end..text.floor_char_boundary(label.end + REACH)];
    start..label.end + ahead.find(['\r', '\n']).unwrap_or(ahead.len())
}
