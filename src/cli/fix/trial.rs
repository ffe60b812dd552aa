//! Tries some fixes, and tells what got worse.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::candidates::{self, Candidate};
use super::input::{Input, Judged};
use crate::diff::{self, Graded};
use crate::edit::Edit;
use crate::finding::{Applied, Finding, SkipReason};
use crate::source::Result;
use crate::triage::Identity;
use crate::verify::{Question, impact};
use crate::workspace::{Config, Rewriter};

/// One finding can hide another. How many times the fixes of what comes to light are added.
const MOST_FOLLOW_UPS: usize = 3;

pub struct Regression {
    /// What got worse, to tell which fix did it.
    pub subjects: Vec<String>,
    pub reason: SkipReason,
}

/// The input with the fixes of `batch`, or at least one way in which it is worse than `before`.
pub fn attempt(
    batch: &[Candidate],
    input: &Input,
    before: &Judged,
    rewriter: &mut Rewriter,
) -> Result<(Judged, Vec<Applied>), Vec<Regression>> {
    let mut applied = batch.iter().map(|it| it.applied(&before.sources)).collect_vec();
    let mut tried: FxHashSet<_> = batch.iter().map(|it| it.id.clone()).collect();
    let mut after = with_fixes(batch, input, before, rewriter)?;
    let expected = without(&before.findings, batch);
    let new_in = |after: &Judged| {
        let mut new =
            diff::compare_findings((&expected, &before.sources), (&after.findings, &after.sources))
                .new;
        new.retain(|finding| !awaits_manager(finding, batch));
        new
    };
    let mut new = new_in(&after);
    for _ in 0..MOST_FOLLOW_UPS {
        let findings = follow_ups(&new, input, &after);
        let fixes = findings
            .iter()
            .filter_map(|it| candidates::candidate(it, input, &after, rewriter).ok());
        let fixes = fixes.filter(|it| !tried.contains(&it.id)).collect();
        let fixes = candidates::independent(fixes, &after.sources);
        if fixes.is_empty() {
            break;
        }
        let Ok(next) = with_fixes(&fixes, input, &after, rewriter) else { break };
        applied.extend(fixes.iter().map(|it| it.applied(&after.sources)));
        tried.extend(fixes.into_iter().map(|it| it.id));
        (new, after) = (new_in(&next), next);
    }

    let fixed: FxHashSet<_> = batch.iter().map(|it| Identity::from_finding(it.finding)).collect();
    let findings = new.into_iter().map(|finding| {
        let reason = match fixed.contains(&Identity::from_finding(&finding)) {
            true => SkipReason::FindingStays,
            false => {
                SkipReason::NewFinding { code: finding.code, subjects: finding.subjects.clone() }
            }
        };
        Regression { subjects: finding.subjects, reason }
    });
    let mut regressions = findings.collect_vec();
    // An entry may go by its line, which fixes move.
    if after.unchecked.len() > before.unchecked.len() {
        let new = after.unchecked.difference(&before.unchecked).sorted();
        regressions.extend(
            new.map(|id| Regression {
                subjects: vec![id.clone()],
                reason: SkipReason::BreaksInput,
            }),
        );
    }
    if regressions.is_empty() {
        regressions = worse_grades(before, &after, input.config)
            .ok_or_else(|| unattributed(SkipReason::BreaksInput))?;
    }
    if regressions.is_empty() { Ok((after, applied)) } else { Err(regressions) }
}

fn with_fixes(
    batch: &[Candidate],
    input: &Input,
    before: &Judged,
    rewriter: &mut Rewriter,
) -> Result<Judged, Vec<Regression>> {
    let edits = batch.iter().flat_map(|it| it.edits.clone()).collect_vec();
    let overlay = rewriter.apply(&edits, &before.overlay, &before.sources).map_err(unattributed)?;
    input.judge(overlay).ok_or_else(|| unattributed(SkipReason::BreaksInput))
}

fn unattributed(reason: SkipReason) -> Vec<Regression> {
    vec![Regression { subjects: Vec::new(), reason }]
}

/// The findings that should be left.
fn without(findings: &[Finding], batch: &[Candidate]) -> Vec<Finding> {
    let key = |it: &Finding| (it.code, it.subjects.clone(), it.message.clone(), it.main_span());
    let fixed: FxHashSet<_> = batch.iter().map(|it| key(it.finding)).collect();
    findings.iter().filter(|it| !fixed.contains(&key(it))).cloned().collect()
}

/// The fixes of the new findings, and then the others about the same things: two misplaced fields
/// may make sense only together.
fn follow_ups(new: &[Finding], input: &Input, after: &Judged) -> Vec<Finding> {
    let subjects: FxHashSet<_> = new.iter().flat_map(|it| &it.subjects).collect();
    let new: FxHashSet<_> = new.iter().map(Identity::from_finding).collect();
    let mut findings = candidates::fixable(input, &after.findings);
    findings.retain(|it| it.subjects.iter().any(|subject| subjects.contains(subject)));
    findings.sort_by_cached_key(|it| !new.contains(&Identity::from_finding(it)));
    findings
}

/// `None` if the two cannot be compared.
fn worse_grades(before: &Judged, after: &Judged, config: &Config) -> Option<Vec<Regression>> {
    let [old, new] = [before, after].map(|it| it.workspace.environments.iter().map(|it| &it.name));
    let (indexes, mut worse) = (0..old.len(), Vec::new());
    old.eq(new).then_some(())?;
    for index in indexes {
        worse.extend(worse_in([(before, index), (after, index)], config).ok()?);
    }
    Some(worse)
}

/// In the environment at `index` of each side.
fn worse_in(sides: [(&Judged, usize); 2], config: &Config) -> Result<Vec<Regression>> {
    let question = &config.with_ignores(impact::default_question());
    let graders = sides.map(|(side, index)| move |it: &Question| side.grade(index, it));
    let (before, after) =
        (Graded::new(&graders[0], question)?, Graded::new(&graders[1], question)?);
    // What ran nowhere, or was not there, had nothing to lose.
    let rows = before.grids.iter().flat_map(|grid| &grid.rows);
    let idle: FxHashSet<_> = rows.filter(|row| row.wanted == 0).map(|row| &row.id).collect();
    let worse = diff::compare_grades(&before, &after, &|_| false, question)?.worse.into_iter();
    let regressions =
        worse.filter(|it| it.before.is_some() && !idle.contains(&it.id)).map(|it| Regression {
            subjects: vec![it.id.clone()],
            reason: SkipReason::WorseGrade {
                id: it.id,
                when: it.column.name(),
                before: it.before.unwrap_or_default().name(),
                after: it.after.name(),
            },
        });
    Ok(regressions.collect())
}

/// A Proxmox rule that a fix adds is broken until the manager has moved the guests, which is its purpose.
fn awaits_manager(finding: &Finding, batch: &[Candidate]) -> bool {
    let mut added = batch.iter().flat_map(|it| &it.edits).filter_map(Edit::added_rule);
    finding.code == "rule-violated" && added.any(|name| finding.subjects.contains(name))
}
