//! Living with findings: levels, ignores and baselines.

mod baseline;
mod ignore;
mod levels;

pub use baseline::{Baseline, Identity};
pub use ignore::{ANNOTATION, Ignore};
pub use levels::{Level, Levels, UNCHECKED};

use crate::finding::{Catalogue, Finding, Notes, Severity};
use crate::source::Sources;

/// The findings to show, and how many were set aside.
#[derive(Default)]
pub struct Triaged {
    pub findings: Vec<Finding>,
    pub ignored: usize,
    pub baselined: usize,
}

pub struct Triage<'a> {
    pub levels: &'a Levels,
    pub ignores: &'a [Ignore],
    pub catalogue: &'a Catalogue,
    pub sources: &'a Sources,
}

impl Triage<'_> {
    /// Sorts the findings into reading order, and applies the ignores and levels.
    pub fn apply(&self, mut findings: Vec<Finding>, notes: &mut Notes) -> Triaged {
        findings.sort_by(|a, b| {
            (a.main_span(), a.code, &a.message).cmp(&(b.main_span(), b.code, &b.message))
        });
        let found = findings.len();
        let unused = ignore::remove_ignored(&mut findings, self.ignores).into_iter();
        let unused = unused.filter_map(|ignore| ignore.unused_note(self.sources, self.catalogue));
        unused.for_each(|note| notes.add(note));
        findings.retain_mut(|finding| self.levels.apply(finding));
        Triaged { ignored: found - findings.len(), findings, baselined: 0 }
    }
}

impl Triaged {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
