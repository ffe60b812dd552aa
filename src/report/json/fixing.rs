//! What `lint --fix` adds to the document of `lint`.

use serde::Serialize;

use crate::finding;
use crate::report::fixing::{instead, reason};
use crate::report::unified_diff::{UnifiedDiff, hunks};

#[derive(Serialize)]
pub(super) struct Fixing<'a> {
    dry_run: bool,
    applied: Vec<Applied<'a>>,
    skipped: Vec<Skipped<'a>>,
    files: Vec<File<'a>>,
    diff: String,
}

#[derive(Serialize)]
struct Applied<'a> {
    code: &'a str,
    subjects: &'a [String],
    files: &'a [String],
}

#[derive(Serialize)]
struct Skipped<'a> {
    code: &'a str,
    subjects: &'a [String],
    reason: String,
    instead: Option<Instead>,
}

#[derive(Serialize)]
struct Instead {
    help: String,
    text: String,
}

#[derive(Serialize)]
struct File<'a> {
    file: &'a str,
    changes: Vec<Change>,
}

/// From `line` of the new text, so many lines stand in place of so many.
#[derive(Serialize)]
struct Change {
    line: usize,
    added: usize,
    removed: usize,
}

impl<'a> Fixing<'a> {
    pub fn new(fixing: &'a finding::Fixing) -> Self {
        let applied = fixing.applied.iter().map(|it| Applied {
            code: it.code,
            subjects: &it.subjects,
            files: &it.files,
        });
        let skipped = fixing.skipped.iter().map(|it| Skipped {
            code: it.code,
            subjects: &it.subjects,
            reason: reason(&it.reason),
            instead: it.instead.as_ref().map(instead).map(|(help, text)| Instead { help, text }),
        });
        let files = fixing.files.iter().map(|file| {
            let changes = hunks(file).into_iter().map(|hunk| {
                let [old, new] = hunk.lines;
                Change { line: new.start + 1, added: new.len(), removed: old.len() }
            });
            File { file: &file.name, changes: changes.collect() }
        });
        Self {
            dry_run: fixing.is_dry_run,
            applied: applied.collect(),
            skipped: skipped.collect(),
            files: files.collect(),
            diff: UnifiedDiff::new(&fixing.files).text,
        }
    }
}
