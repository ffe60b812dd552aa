//! What `--fix` changes, as a unified diff. It has no context lines, since those may hold secrets.

use std::ops::Range;

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::escape::{printable, printable_with_tabs, without_commands};
use crate::edit::EditedFile;
use crate::source::Encoding;

#[derive(Default)]
pub struct UnifiedDiff {
    pub text: String,
    /// The files that `patch` could not apply it to.
    pub inexact: Vec<String>,
}

/// Lines that give way to others, before and after.
pub(super) struct Hunk {
    /// From 0.
    pub lines: [Range<usize>; 2],
    bytes: [Range<usize>; 2],
}

impl UnifiedDiff {
    pub fn new(files: &[EditedFile]) -> Self {
        let mut diff = Self::default();
        for file in files {
            let (text, is_exact) = file_diff(file);
            diff.text += &text;
            diff.inexact.extend((!is_exact).then(|| file.name.clone()));
        }
        diff
    }
}

pub(super) fn hunks(file: &EditedFile) -> Vec<Hunk> {
    let texts = [&file.before.content, &file.after.content];
    let (mut hunks, mut counted, mut first_lines) = (Vec::new(), [0, 0], [0, 0]);
    for run in file.changed_lines() {
        let runs = [run.old, run.new];
        let lines = [0, 1].map(|side| {
            first_lines[side] += texts[side][counted[side]..runs[side].start].matches('\n').count();
            counted[side] = runs[side].start;
            texts[side][runs[side].clone()].split_inclusive('\n').collect_vec()
        });
        let starts = [0, 1].map(|side| {
            let ends = lines[side].iter().scan(runs[side].start, |end, line| {
                *end += line.len();
                Some(*end)
            });
            [runs[side].start].into_iter().chain(ends).collect_vec()
        });
        let mut next = [0, 0];
        for operation in capture_diff_slices(Algorithm::Myers, &lines[0], &lines[1]) {
            let (tag, old, new) = operation.as_tag_tuple();
            let own = [next[0]..next[0] + old.len(), next[1]..next[1] + new.len()];
            next = [own[0].end, own[1].end];
            hunks.extend((tag != DiffTag::Equal).then(|| Hunk {
                lines:
                    [0, 1].map(|it| first_lines[it] + own[it].start..first_lines[it] + own[it].end),
                bytes: [0, 1].map(|it| starts[it][own[it].start]..starts[it][own[it].end]),
            }));
        }
    }
    hunks
}

/// With whether it has the file's own bytes.
fn file_diff(file: &EditedFile) -> (String, bool) {
    let (saved_as, unused) = (file.before.saved_as, file.unused_values());
    let mut is_exact = !saved_as.has_cr_line_ends
        && matches!(saved_as.encoding, Encoding::Utf8 | Encoding::Utf8WithBom);
    let (a, b) = if file.name.starts_with('/') { ("", "") } else { ("a/", "b/") };
    // The tab tells `patch` where a name with spaces ends.
    let name =
        format!("{}{}", printable(&file.name), if file.name.contains(' ') { "\t" } else { "" });
    let mut diff = format!("--- {a}{name}\n+++ {b}{name}\n");
    for Hunk { lines, bytes } in hunks(file) {
        diff += &format!("@@ -{} +{} @@\n", numbers(&lines[0]), numbers(&lines[1]));
        for (side, (sign, text)) in
            [('-', &file.before), ('+', &file.after)].into_iter().enumerate()
        {
            let mut start = bytes[side].start;
            for line in text.content[bytes[side].clone()].split_inclusive('\n') {
                let content = line.trim_end_matches(['\r', '\n']);
                let shown = shown(content, start, &unused[side]);
                let has_mark = start == 0 && saved_as.encoding == Encoding::Utf8WithBom;
                let mark = if has_mark { "\u{feff}" } else { "" };
                diff += &format!("{sign}{mark}{shown}{}", &line[content.len()..]);
                diff += if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                is_exact &= shown == content;
                start += line.len();
            }
        }
    }
    let safe = without_commands(diff.clone());
    let is_exact = is_exact && safe == diff;
    (safe, is_exact)
}

fn numbers(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// The line that is at `start`, with `…` for each part of it that is `unused`.
fn shown(line: &str, start: usize, unused: &[Range<usize>]) -> String {
    let unused = &unused[unused.partition_point(|it| it.end <= start)..];
    let (mut shown, mut end) = (String::new(), 0);
    for hidden in unused.iter().take_while(|it| it.start < start + line.len()) {
        shown.extend([&line[end..hidden.start.saturating_sub(start).max(end)], "…"]);
        end = (hidden.end - start).clamp(end, line.len());
    }
    printable_with_tabs(&(shown + &line[end..]))
}
