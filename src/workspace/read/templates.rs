//! Tells templates, of Helm and other tools, from manifests that are complete.

use crate::source::{InputError, SourceFile, Span};
use crate::words;

pub const RENDER_FIRST: &str =
    "this looks like a template: render it first, as in `helm template CHART | ha-rules lint -`";

/// The template that `helm template` names in a comment at the top of each document.
pub fn helm_source(file: &SourceFile, document: Span) -> Option<&str> {
    let lines = file.text()[document.range()].lines();
    let mut head = lines.take_while(|line| line.is_empty() || line.starts_with(['#', '-']));
    head.find_map(|line| line.strip_prefix("# Source: ")).map(str::trim)
}

pub fn has_template_marks(text: &str) -> bool {
    text.contains("{{") || text.contains("{%") || text.contains("<%")
}

/// Whether the syntax error is a tab or an invisible character that filling in would not remove.
pub fn is_stray_character(file: &SourceFile, error: &InputError) -> bool {
    let parts = error.span.and_then(|span| file.text().split_at_checked(span.range().start));
    parts.is_some_and(|(before, rest)| {
        let line = rest.lines().next().unwrap_or_default();
        let is_tab = line.starts_with('\t') && !has_template_marks(line);
        let is_in_action = before.rfind("{{") > before.rfind("}}");
        !is_in_action && (is_tab || line.starts_with(|c| words::invisible_name(c).is_some()))
    })
}

/// Whether the value that a reader refused is one that some tool has yet to fill in.
pub fn is_placeholder(file: &SourceFile, error: &InputError) -> bool {
    let value = error.span.and_then(|span| file.text().get(span.range())).unwrap_or_default();
    has_template_marks(value) || value.contains('$')
}
