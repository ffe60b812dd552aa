//! Judges the two sides of `diff`, environment by environment.

use std::cell::RefCell;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::judge;
use super::output::Failure;
use crate::diff::{self, Coverage, Diff, GradeChanges, Graded, Side};
use crate::finding::{DiffNote, InputNote, InputReason, Note, Notes, Reason, Unchecked};
use crate::source::{Result, Sources};
use crate::verify::Question;
use crate::verify::impact::Grid;
use crate::workspace::{Config, Environment, Sides, Versions};

/// Each trial in the search for a cause reads the environment again, so a large one gets few.
const MOST_TRIAL_BYTES: usize = 24 << 20;
const MOST_TRIALS: usize = 64;

/// `notes` gets those about the new side.
pub fn sides(
    sides: &mut Sides,
    config: &Config,
    question: &Question,
    sources: &Sources,
    notes: &mut Notes,
) -> Result<Diff, Failure> {
    let mut diff = Diff { unchanged: sides.unchanged.clone(), ..Diff::default() };
    let (old_files, new_files) = (sides.before_notes.clone(), notes.clone());
    let mut old =
        judge::findings(&mut sides.before, config, sources, &mut Notes::default()).findings;
    let new = judge::findings(&mut sides.after, config, sources, notes).findings;
    // An ignore may be for an environment that did not change.
    notes.remove(|note| matches!(note, Note::Input(InputNote::UnusedIgnore { .. })));
    if !sides.after.errors.is_empty() {
        return Err(Failure(sides.after.errors.clone()));
    }
    diff.is_base_unreadable = !sides.before.errors.is_empty();
    for error in &sides.before.errors {
        let place = error.span.map_or("the base".to_owned(), |span| sources.file_and_line(span));
        notes.add(DiffNote::BaseDoesNotParse);
        notes.not_checked(place, None, InputReason::BaseNotRead { error: error.message.clone() });
        old.clear();
    }
    diff.findings = diff::compare_findings((&old, sources), (&new, sources));

    let (mut coverages, mut in_new_environments) = (Vec::new(), None);
    for pair in sides.pairs.iter().filter(|_| !diff.is_base_unreadable) {
        let before =
            Judged::new(pair.before.map(|at| &sides.before.environments[at]), notes, sources);
        let after = Judged::new(pair.after.map(|at| &sides.after.environments[at]), notes, sources);
        let graders = [&before, &after].map(|side| move |it: &Question| side.grade(it));
        let (old, new) = (Graded::new(&graders[0], question)?, Graded::new(&graders[1], question)?);
        let (old_notes, new_notes) = (before.notes.borrow().clone(), after.notes.borrow().clone());
        let coverage =
            [Coverage::new(&old.grids, &old_notes), Coverage::new(&new.grids, &new_notes)];
        let edited = pair.versions.edited();
        let mut changes = diff::compare_grades(&old, &new, &edited, question)?;
        changes.worse.retain(|change| !coverage[0].lacks_check_of(&change.id));
        find_causes(&mut changes, &pair.versions, question, sources);

        for (findings, sides, moved) in [
            (&mut diff.findings.new, [&new, &old], &changes.worse),
            (&mut diff.findings.fixed, [&old, &new], &changes.better),
        ] {
            notes.about(
                DiffNote::FindingsByChance,
                diff::set_aside_chance(findings, sides, moved, &edited),
            );
        }
        diff.columns.extend(new.grids.iter().flat_map(|grid| grid.columns.keys()));
        notes.extend_in(after.environment.and_then(|it| it.name.as_ref()), &new_notes);
        let rows = new.grids.iter().flat_map(|grid| &grid.rows).map(|row| &row.id);
        notes.about(DiffNote::NotCheckedBefore, rows.filter(|id| coverage[0].lacks_check_of(id)));
        notes.about(DiffNote::ColumnOnOneSide, unshared_columns(&old.grids, &new.grids));
        notes.about(DiffNote::Unconfirmed, changes.unconfirmed);
        diff.worse.extend(changes.worse);
        diff.better.extend(changes.better);
        let new_input = newly_unchecked(&old_notes, &new_notes, sides);
        if pair.before.is_none() {
            in_new_environments = in_new_environments.or(new_input.clone());
        }
        let name = after.environment.or(before.environment).and_then(|it| it.name.as_ref());
        coverages.push((coverage, new_input, pair.after.is_none(), name));
    }
    let in_files = newly_unchecked(&old_files, &new_files, sides);
    for ([before, after], own, is_removed, name) in coverages {
        // What no longer renders may go by another name.
        let renamed = in_new_environments.as_ref().filter(|_| is_removed);
        let new_input = own.as_ref().or(renamed).or(in_files.as_ref());
        diff.no_longer_checked.extend(diff::no_longer_checked(&before, &after, new_input, name));
    }
    diff.tidy();
    Ok(diff)
}

/// One side's environment, if it has one, and what grading it has noted.
struct Judged<'a> {
    environment: Option<&'a Environment>,
    notes: RefCell<Notes>,
    sources: &'a Sources,
}

impl<'a> Judged<'a> {
    fn new(environment: Option<&'a Environment>, all: &Notes, sources: &'a Sources) -> Self {
        let mut notes = Notes::default();
        notes.accept = all.accept.clone();
        Self { environment, notes: notes.into(), sources }
    }

    fn grade(&self, question: &Question) -> Result<Vec<Grid>> {
        let Some(environment) = self.environment else { return Ok(Vec::new()) };
        let mut notes = environment.notes.clone();
        let grids = judge::grids(environment, question, self.sources, &mut notes);
        self.notes.borrow_mut().extend(&notes);
        grids
    }
}

fn find_causes(
    changes: &mut GradeChanges,
    versions: &Versions,
    question: &Question,
    sources: &Sources,
) {
    if changes.worse.is_empty() && changes.better.is_empty() {
        return;
    }
    let (ids, differences) = versions.differences(sources);
    let trials = (MOST_TRIAL_BYTES / versions.bytes(sources).max(1)).min(MOST_TRIALS);
    for (changes, milder) in
        [(&mut changes.worse, Side::Before), (&mut changes.better, Side::After)]
    {
        let trial = |positions: &[usize], question: &Question| {
            let taken = positions.iter().map(|&at| ids[at]).collect();
            let between = versions.between(milder, &taken, sources)?;
            judge::grids(&between, question, sources, &mut between.notes.clone())
        };
        diff::find_causes(changes, &differences, &trial, trials, question);
    }
}

fn unshared_columns(old: &[Grid], new: &[Grid]) -> BTreeSet<&'static str> {
    let pairs = old.iter().cartesian_product(new).filter(|(old, new)| old.platform == new.platform);
    let columns = pairs.flat_map(|(old, new)| {
        let all = old.columns.keys().chain(new.columns.keys());
        all.filter(|it| old.columns.contains_key(it) != new.columns.contains_key(it))
    });
    columns.map(|column| column.name()).collect()
}

/// A chart, file or the like that only the new side leaves unchecked.
fn newly_unchecked(old: &Notes, new: &Notes, sides: &Sides) -> Option<Unchecked> {
    // Some go by their file and line, and lines move.
    let without_line = |id: &str| {
        id.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':').unwrap_or(id).to_owned()
    };
    let old = old.unchecked().chain(old.accepted());
    let mut known = old.map(|entry| sides.renamed(&without_line(&entry.id))).counts();
    let mut inputs = new.unchecked().filter(|entry| matches!(entry.reason, Reason::Input(_)));
    let is_new = |entry: &&Unchecked| {
        let left = known.entry(without_line(&entry.id)).or_default();
        left.checked_sub(1).map(|fewer| *left = fewer).is_none()
    };
    inputs.find(is_new).cloned()
}
