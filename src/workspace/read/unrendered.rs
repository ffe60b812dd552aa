//! Tells templates, of Helm and other tools, from manifests that are complete.

use std::path::{Path, PathBuf};

use crate::source::{Found, InputError, SourceFile, Span};

pub const RENDER_FIRST: &str =
    "this looks like a template: render it first, as in `helm template CHART | ha-rules lint -`";

/// Each with the folder to render.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unrendered {
    Helm(PathBuf),
    Kustomize(PathBuf),
    /// Of some other tool.
    Template,
}

/// A file under a chart's `templates` that has template actions, even if it parses.
pub fn helm_template(found: &Found, text: &str) -> Option<Unrendered> {
    if found.named || !text.contains("{{") {
        return None;
    }
    let templates =
        found.real_path.ancestors().enumerate().filter(|(_, f)| f.ends_with("templates"));
    let mut charts = templates.filter(|(_, folder)| folder.with_file_name("Chart.yaml").is_file());
    let (depth, _) = charts.next()?;
    let chart = (0..=depth).fold(found.path.clone(), |path, _| parent(&path));
    Some(Unrendered::Helm(chart))
}

/// The folder above `path`, as the user would write it.
pub fn parent(path: &Path) -> PathBuf {
    match (path.file_name(), path.parent()) {
        (Some(_), Some(parent)) if parent != Path::new("") => parent.to_owned(),
        (Some(_), _) => ".".into(),
        (None, _) => path.strip_prefix(".").unwrap_or(path).join(".."),
    }
}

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
