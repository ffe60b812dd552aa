//! Tells templates, of Helm and other tools, from manifests that are complete.

use crate::source::{InputError, SourceFile, Span};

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

/// Whether the value that a reader refused is one that some tool has yet to fill in.
pub fn is_placeholder(file: &SourceFile, error: &InputError) -> bool {
    let value = error.span.and_then(|span| file.text().get(span.range())).unwrap_or_default();
    has_template_marks(value) || value.contains('$')
}
