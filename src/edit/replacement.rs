//! Changes to text, and the lines that they are measured in.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub range: Range<usize>,
    pub text: String,
}

impl Replacement {
    pub(super) fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub(super) fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::new(at..at, text)
    }

    /// Where an offset of the changed text was before. New text was where it is put.
    pub(super) fn offset_before(&self, offset: usize) -> usize {
        match offset.checked_sub(self.range.start + self.text.len()) {
            Some(past) => self.range.end + past,
            None => offset.min(self.range.start),
        }
    }
}

/// `replacements` are in order and do not overlap.
pub fn replaced(text: &str, replacements: &[Replacement]) -> String {
    let (mut new, mut end) = (String::new(), 0);
    for replacement in replacements {
        new.extend([&text[end..replacement.range.start], &replacement.text]);
        end = replacement.range.end;
    }
    new + &text[end..]
}

pub(super) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |index| index + 1)
}

/// Before the line break.
pub(super) fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\r', '\n']).map_or(text.len(), |index| offset + index)
}

pub(super) fn column(text: &str, offset: usize) -> usize {
    offset - line_start(text, offset)
}

/// The white space before `offset`, if nothing else is before it on its line.
pub(super) fn indentation(text: &str, offset: usize) -> Option<&str> {
    Some(&text[line_start(text, offset)..offset]).filter(|before| before.trim().is_empty())
}

/// The line break that `text` uses.
pub(super) fn line_break(text: &str) -> &'static str {
    if text.find('\n').is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// Removes the lines that `range` touches. A text without a final line break stays so.
pub(super) fn remove_lines(text: &str, range: Range<usize>) -> Replacement {
    let start = line_start(text, range.start);
    let range = match text[range.end..].find('\n') {
        Some(index) => start..range.end + index + 1,
        None => text[..start].trim_end_matches(['\r', '\n']).len()..text.len(),
    };
    Replacement::new(range, "")
}
