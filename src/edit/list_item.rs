//! Finds the lines of one item of a long top-level list, such as a plan's `rules`, so that an edit
//! costs that item and not the whole document.

use std::ops::Range;

use super::change::{Edit, Operation};
use super::path::{KeyPath, Step};
use super::replacement::{line_end, line_start};
use crate::source::{ObjectText, SourceFile, Value};

/// The item that holds the edit's target, and the edit from that item's root.
pub(super) fn narrowed<'a>(file: &'a SourceFile, edit: &Edit) -> Option<(ObjectText<'a>, Edit)> {
    let [Step::Key(_), Step::Item { field, value }, rest @ ..] = edit.path.steps() else {
        return None;
    };
    let is_inside = match edit.operation {
        Operation::Remove => true,
        Operation::Set(_) | Operation::Append(_) => !rest.is_empty(),
        _ => false,
    };
    // Only the whole document can tell what an alias shares.
    let offset = edit.target.span.range().start;
    let lines =
        (is_inside && !file.text().contains('*')).then(|| item_lines(file.text(), offset))??;
    let item = ObjectText::around(file, offset)?.embedded(lines);
    let list = item.object_at(offset)?;
    let Value::List(items) = list.value() else { return None };
    let name = field.iter().try_fold(items.first()?, |node, key| node.get(key))?;
    let edit = Edit { path: KeyPath(rest.to_vec()), ..edit.clone() };
    (name.as_str() == Some(value)).then_some((item, edit))
}

/// From the dash of the block list item that has a key on the line of `offset`, to its last text.
fn item_lines(text: &str, offset: usize) -> Option<Range<usize>> {
    let depth = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let has_text = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let is_item = |line: &str| line.trim_start().starts_with("- ");
    let line = |start: usize| &text[start..line_end(text, start)];
    let mut start = line_start(text, offset);
    if !is_item(line(start)) {
        let own = depth(line(start));
        while !has_text(line(start)) || depth(line(start)) >= own {
            start = line_start(text, start.checked_sub(1)?);
        }
    }
    let dash = depth(Some(line(start)).filter(|it| is_item(it))?);
    let later = text[start..].match_indices('\n').map(|(at, _)| start + at + 1);
    let inner = later.filter(|&at| has_text(line(at))).take_while(|&at| depth(line(at)) > dash);
    Some(start..line_end(text, inner.last().unwrap_or(start)))
}
