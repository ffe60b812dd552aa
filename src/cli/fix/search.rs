//! Finds the fixes that make nothing worse, in few trials.
//!
//! All are tried at once. If that makes something worse, those that name it are tried apart from
//! the rest; if none does, each half is.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{self, Candidate, FixId};
use super::input::{Input, Judged};
use super::trial::{self, Regression};
use crate::edit::Refusal;
use crate::finding::{Applied, Finding, Fixing, SkipReason, Skipped, Unwritable};
use crate::progress::Task;
use crate::workspace::{self, Overlay, Rewriter};

/// In one pass over the fixes.
const MOST_FAILED_TRIALS: usize = 100;
/// Up to this many fixes that each seem to do harm are tried one by one, to be sure.
const MOST_CONFIRMED: usize = 4;

pub struct Search<'a> {
    input: &'a Input<'a>,
    rewriter: &'a mut Rewriter,
    /// With the fixes that are kept.
    current: Judged,
    applied: Vec<Applied>,
    /// In this pass.
    skipped: FxHashMap<FixId, SkipReason>,
    task: Task,
}

impl<'a> Search<'a> {
    pub fn new(input: &'a Input<'a>, rewriter: &'a mut Rewriter, current: Judged) -> Self {
        let (applied, skipped) = Default::default();
        Self { input, rewriter, current, applied, skipped, task: Task::new("Trying fixes") }
    }

    /// It ends with a pass that keeps nothing, and that is just what a second run would do. Each fix
    /// that is kept leaves fewer findings, so it does end.
    pub fn run(mut self) -> (Overlay, Fixing) {
        while self.pass() {}
        let findings = candidates::fixable(self.input, &self.current.findings);
        let skipped = findings.iter().map(|finding| self.describe(finding)).collect();
        (self.current.overlay, Fixing { applied: self.applied, skipped, ..Fixing::default() })
    }

    /// Returns whether a fix was kept.
    fn pass(&mut self) -> bool {
        self.skipped.clear();
        let (applied_before, mut failures) = (self.applied.len(), 0);
        let mut batches = Vec::<FxHashSet<FixId>>::new();
        while failures < MOST_FAILED_TRIALS {
            self.task.say(format_args!("Trying fixes: {} kept", self.applied.len()));
            let (only, findings) =
                (batches.pop(), candidates::fixable(self.input, &self.current.findings));
            let batch = self.batch(&findings, only.as_ref());
            if batch.is_empty() {
                if only.is_none() { break } else { continue }
            }
            match trial::attempt(&batch, self.input, &self.current, self.rewriter) {
                Ok((judged, applied)) => {
                    self.current = judged;
                    self.applied.extend(applied);
                }
                Err(regressions) => {
                    failures += 1;
                    batches.extend(self.divide(&batch, &regressions));
                }
            }
        }
        self.applied.len() > applied_before
    }

    fn batch<'f>(
        &mut self,
        findings: &'f [Finding],
        only: Option<&FxHashSet<FixId>>,
    ) -> Vec<Candidate<'f>> {
        let mut all = Vec::new();
        for finding in findings {
            let id = FixId::new(finding, &self.current.sources);
            if self.skipped.contains_key(&id) || only.is_some_and(|only| !only.contains(&id)) {
                continue;
            }
            match candidates::candidate(finding, self.input, &self.current, self.rewriter) {
                Ok(candidate) => all.push(candidate),
                Err(reason) => drop(self.skipped.insert(id, reason)),
            }
        }
        candidates::independent(all, &self.current.sources)
    }

    /// Skips the fixes that are to blame, or returns smaller batches, the next one last.
    fn divide(&mut self, batch: &[Candidate], regressions: &[Regression]) -> Vec<FxHashSet<FixId>> {
        let named = batch.iter().flat_map(|it| it.id.subjects().map(move |name| (name, &it.id)));
        let by_subject = named.into_group_map();
        let mut suspects = FxHashMap::default();
        for Regression { subjects, reason } in regressions {
            let fixes = subjects.iter().filter_map(|name| by_subject.get(name)).flatten();
            let only = if let [only] = batch {
                Some(&only.id)
            } else {
                fixes.copied().all_equal_value().ok()
            };
            if let Some(id) = only {
                suspects.entry(id).or_insert(reason);
            }
        }
        let ids = batch.iter().map(|it| it.id.clone());
        if suspects.len() == batch.len() && !(2..=MOST_CONFIRMED).contains(&batch.len()) {
            self.skipped.extend(suspects.into_iter().map(|(id, why)| (id.clone(), why.clone())));
            Vec::new()
        } else if (1..batch.len()).contains(&suspects.len()) {
            let (suspects, others) = ids.partition(|id| suspects.contains_key(id));
            vec![suspects, others]
        } else {
            let half = batch.len() / 2;
            vec![ids.clone().skip(half).collect(), ids.take(half).collect()]
        }
    }

    fn describe(&self, finding: &Finding) -> Skipped {
        let sources = &self.current.sources;
        let reason = self.skipped.get(&FixId::new(finding, sources)).cloned();
        let reason = reason.unwrap_or(SkipReason::TooManyTrials);
        let lacks_source = matches!(
            reason,
            SkipReason::Edit(
                Refusal::NoSourceLine | Refusal::NotFound | Refusal::Shared | Refusal::Unsupported
            ) | SkipReason::File { why: Unwritable::OutsidePaths, .. }
                | SkipReason::FindingStays
        );
        let fix = finding.fix.as_ref().filter(|_| lacks_source);
        let instead = fix.and_then(|fix| workspace::override_for(fix, sources));
        Skipped { code: finding.code, subjects: finding.subjects.clone(), reason, instead }
    }
}
