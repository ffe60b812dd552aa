//! What `lint --fix` did, as plain data.

use crate::edit::{EditedFile, Fix, JsonPatch, Refusal};

#[derive(Default)]
pub struct Fixing {
    pub is_dry_run: bool,
    pub applied: Vec<Applied>,
    /// The findings that remain and have a fix.
    pub skipped: Vec<Skipped>,
    pub files: Vec<EditedFile>,
}

#[derive(Clone)]
pub struct Applied {
    pub code: &'static str,
    pub subjects: Vec<String>,
    pub files: Vec<String>,
}

pub struct Skipped {
    pub code: &'static str,
    pub subjects: Vec<String>,
    pub reason: SkipReason,
    /// For a rendered object whose source could not be edited.
    pub instead: Option<Override>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SkipReason {
    NeedsUnsafeFixes,
    /// The fix is a command, and no edit.
    IsCommand,
    Edit(Refusal),
    File {
        name: String,
        why: Unwritable,
    },
    FindingStays,
    NewFinding {
        code: &'static str,
        subjects: Vec<String>,
    },
    WorseGrade {
        id: String,
        when: &'static str,
        before: &'static str,
        after: &'static str,
    },
    /// The input can then not be read, or less of it can be checked.
    BreaksInput,
    TooManyTrials,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unwritable {
    /// Standard input, or a pipe.
    NotAFile,
    LiveProxmox,
    ReadOnly,
    ChangedSinceRead,
    /// With SOPS.
    Encrypted,
    /// Saving its text would change bytes that no edit touches.
    InvalidText,
    /// What else uses it was not judged.
    OutsidePaths,
    /// A Kustomize patch that was not applied may change it.
    Patched,
}

/// A change to rendered objects that leaves their source as it is.
pub enum Override {
    /// Edits whose paths are those of a chart's values.
    Values {
        chart: String,
        edits: Fix,
    },
    Patches(Vec<JsonPatch>),
}
