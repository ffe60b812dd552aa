//! A file as it was read, and with the edits so far.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::change::Format;
use super::changed_ranges::{ChangedRange, ChangedRanges};
use super::replacement::{Replacement, line_start, replaced};
use super::unused_values::unused_values;
use crate::source::{Sources, Text};

/// By real path.
pub type EditedFiles = BTreeMap<PathBuf, EditedFile>;

#[derive(Clone)]
pub struct EditedFile {
    pub name: String,
    pub before: Arc<Text>,
    pub after: Arc<Text>,
    format: Format,
    changed: ChangedRanges,
}

impl EditedFile {
    pub fn new(name: String, format: Format, before: Arc<Text>) -> Self {
        Self { name, format, after: before.clone(), before, changed: ChangedRanges::default() }
    }

    pub fn replace(&mut self, replacements: &[Replacement]) {
        let content = replaced(&self.after.content, replacements);
        self.after = Arc::new(Text { content, saved_as: self.before.saved_as });
        self.changed = self.changed.then(replacements);
    }

    /// Runs of whole lines, outside of which nothing has changed.
    pub fn changed_lines(&self) -> Vec<ChangedRange> {
        let (text, mut runs) = (&self.before.content, Vec::<ChangedRange>::new());
        for ChangedRange { old, new } in self.changed.iter() {
            let last = runs.pop_if(|last| old.start <= last.old.end);
            let end = match &last {
                Some(last) if old.end < last.old.end => last.old.end,
                _ => text[old.end..].find('\n').map_or(text.len(), |at| old.end + at + 1),
            };
            let (old_start, new_start) = last.map_or_else(
                || {
                    let start = line_start(text, old.start);
                    (start, new.start - (old.start - start))
                },
                |last| (last.old.start, last.new.start),
            );
            runs.push(ChangedRange {
                old: old_start..end,
                new: new_start..new.end + end - old.end,
            });
        }
        runs
    }

    /// Before and after, in order: the values that no output may show.
    pub fn unused_values(&self) -> [Vec<Range<usize>>; 2] {
        let mut sources = Sources::default();
        let files = [&self.before, &self.after]
            .map(|text| sources.add(String::new(), PathBuf::new(), Text::clone(text)));
        unused_values(files.map(|id| sources.file(id)), self.format)
    }
}
