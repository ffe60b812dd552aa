//! Lets the plain lines of a Helm template be edited as YAML.

use super::replacement::{Replacement, line_end, line_start};
use crate::source::SourceFile;

/// A copy in which every offset is the same. A line that starts with an action is a comment, and
/// a value that holds one is a word.
pub(super) fn as_yaml(template: &SourceFile) -> SourceFile {
    let lines = template.text().split_inclusive('\n').map(|line| {
        let Some(action) = line.find("{{") else { return line.to_owned() };
        let value = line[..action].find(": ").map(|at| at + 2);
        let (start, filler) = match value.or(line[..action].find("- ").map(|at| at + 2)) {
            Some(start) => (start, "x"),
            None => (0, "#"),
        };
        let end = line.trim_end().len();
        format!("{}{}{}", &line[..start], filler.repeat(end - start), &line[end..])
    });
    template.with_text(lines.collect())
}

/// A new line could land inside an `if` or a `with`, so only a plain line may change.
pub(super) fn allows(template: &str, Replacement { range, text }: &Replacement) -> bool {
    let last = template.floor_char_boundary(range.end.saturating_sub(1)).max(range.start);
    let lines = &template[line_start(template, range.start)..line_end(template, last)];
    !text.contains('\n') && !lines.contains("{{")
}
