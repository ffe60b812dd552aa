//! What a check says about itself: the text behind `explain` and the check reference.

use itertools::Itertools;

use super::Severity;
use crate::progress;

/// Input that shows a check. Tests lint it, so it must be complete.
pub struct Example {
    /// Flags after `ha-rules lint .`, such as `--nodes 3`.
    pub flags: &'static str,
    /// Each file's path and text.
    pub files: &'static [(&'static str, &'static str)],
}

impl Example {
    pub fn command(&self) -> String {
        format!("ha-rules lint . {}", self.flags).trim_end().to_owned()
    }
}

/// Platforms that share a code each describe it in their own terms.
pub struct CheckDoc {
    pub code: &'static str,
    pub severity: Severity,
    /// When it fires: one line, without a full stop.
    pub summary: &'static str,
    /// Why that hurts and how to fix it, in paragraphs of Markdown.
    pub explanation: &'static str,
    /// Raises this code.
    pub bad: Example,
    /// The same, fixed.
    pub good: Example,
}

/// A check of one platform, whose checks all have the function type `Run`.
///
/// The platform calls `inventory::collect!(Check<Run>)` once, and each check's file calls
/// `inventory::submit!`, so that its `mod` line is all that adding it takes.
pub struct Check<Run> {
    pub doc: &'static CheckDoc,
    pub run: Run,
}

impl<Run> Check<Run>
where
    Self: inventory::Collect,
{
    /// The platform's checks by code, since the order of registration is not fixed.
    fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>.into_iter().sorted_by_key(|check| check.doc.code)
    }

    /// The same, as a task that shows how far they have got.
    pub fn in_turn() -> impl Iterator<Item = &'static Self> {
        progress::counted("Running checks", Self::all().collect_vec())
    }

    pub fn docs() -> Vec<&'static CheckDoc> {
        Self::all().map(|check| check.doc).collect()
    }
}
