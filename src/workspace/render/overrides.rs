//! For a fix that cannot be written to its source: the Helm values, or the patch, that make it.

use std::path::Path;

use itertools::Itertools;

use super::helm::values_used_in;
use crate::edit::{self, Edit, Fix, KeyPath, Operation, Step};
use crate::finding::Override;
use crate::source::{self, Sources};

/// `None` unless the fix is to rendered objects.
pub fn override_for(fix: &Fix, sources: &Sources) -> Option<Override> {
    let mut files = fix.edits.iter().map(|edit| sources.file(edit.target.span.file));
    if fix.edits.is_empty() || !files.all(|file| file.is_rendered()) {
        return None;
    }
    values(fix, sources)
        .or_else(|| Some(Override::Patches(edit::json_patches(sources, &fix.edits)?)))
}

/// If the object's template takes each field that the fix sets from a value of the same name.
fn values(fix: &Fix, sources: &Sources) -> Option<Override> {
    let target = fix.edits.iter().map(|edit| &edit.target).all_equal_value().ok()?;
    let template = sources.file(edit::rendered_from(sources, target)?);
    let chart = Path::new(template.name()).ancestors().find(|it| it.ends_with("templates"))?;
    let chart = chart.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    let text = source::read_path(template.real_path()).ok()??.content;
    let used = values_used_in(&text).unique().collect_vec();
    let in_values = |edit: &Edit| {
        let steps = edit.path.steps();
        let path = steps.iter().enumerate().rev().find_map(|(depth, step)| {
            let Step::Key(key) = step else { return None };
            let named = used.iter().filter(|it| it.rsplit('.').next() == Some(key));
            let rest: KeyPath = steps[depth + 1..].iter().cloned().collect();
            Some(KeyPath::from(*named.exactly_one().ok()?).join(rest))
        })?;
        // Helm replaces a list whole, and cannot move a key.
        let is_mergeable = path.steps().iter().all(|step| matches!(step, Step::Key(_)))
            && !matches!(edit.operation, Operation::MoveTo(_));
        is_mergeable.then(|| Edit { path, ..edit.clone() })
    };
    let edits: Vec<_> = fix.edits.iter().map(in_values).collect::<Option<_>>()?;
    Some(Override::Values { chart: source::path_name(chart), edits: Fix::new(fix.safety, edits) })
}
