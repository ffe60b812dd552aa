//! Which findings are new and which are fixed. Where a finding is written plays no part.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::finding::{Finding, Severity};
use crate::source::Sources;
use crate::triage::Identity;

#[derive(Default)]
pub struct FindingChanges {
    /// Each with the environments in which it is new.
    pub new: Vec<Finding>,
    pub fixed: Vec<Finding>,
    /// How many of the new side's were there before.
    pub known: usize,
}

/// A finding in one environment.
struct Occurrence<'a> {
    index: usize,
    finding: &'a Finding,
    environment: Option<&'a String>,
    subjects: Vec<String>,
    is_matched: bool,
}

/// A finding is known if one of its code was about the same subjects, or about more. A warning
/// that has become an error is new. Each side comes with the sources that it points into.
pub fn compare_findings(
    before: (&[Finding], &Sources),
    after: (&[Finding], &Sources),
) -> FindingChanges {
    let (mut old, mut new) = (occurrences(before), occurrences(after));
    type Matches = fn(&Occurrence, &Occurrence) -> bool;
    fn is_no_graver(old: &Occurrence, new: &Occurrence) -> bool {
        old.finding.severity == Severity::Error || new.finding.severity == Severity::Warning
    }
    // The closest matches first, so that of several alike the right one is left over.
    let passes: [Matches; 3] = [
        |old, new| {
            (&old.subjects, &old.finding.message, old.finding.severity)
                == (&new.subjects, &new.finding.message, new.finding.severity)
        },
        |old, new| old.subjects == new.subjects && is_no_graver(old, new),
        |old, new| includes(old, new) && is_no_graver(old, new),
    ];
    for matches in passes {
        pair_off(&mut old, &new, matches).into_iter().for_each(|it| new[it].is_matched = true);
    }
    // One that has grown is new, and not also fixed.
    pair_off(&mut old, &new, |old, new| includes(new, old));
    let new = unmatched(&new);
    FindingChanges { known: after.0.len() - new.len(), new, fixed: unmatched(&old) }
}

fn includes(one: &Occurrence, other: &Occurrence) -> bool {
    other.subjects.iter().all(|subject| one.subjects.binary_search(subject).is_ok())
}

fn occurrences<'a>((findings, sources): (&'a [Finding], &Sources)) -> Vec<Occurrence<'a>> {
    let each = findings.iter().enumerate().flat_map(|(index, finding)| {
        let mut subjects = Identity::from_finding(finding).subjects;
        // Folders that repeat one another go by their paths, which a rename changes.
        let file = finding.main_span().map(|span| Path::new(sources.file(span.file).name()));
        if finding.code == "duplicate-definition"
            && file.is_some_and(|file| subjects.iter().any(|subject| file.starts_with(subject)))
        {
            subjects.clear();
        }
        let environments = finding.environments.iter().map(Some).pad_using(1, |_| None);
        environments.map(move |environment| Occurrence {
            index,
            finding,
            environment,
            subjects: subjects.clone(),
            is_matched: false,
        })
    });
    each.collect()
}

/// Marks each old one that has a match, and returns the positions of the new ones that matched.
fn pair_off(
    old: &mut [Occurrence],
    new: &[Occurrence],
    matches: impl Fn(&Occurrence, &Occurrence) -> bool,
) -> Vec<usize> {
    let keys = |it: &Occurrence| {
        let subjects = it.subjects.iter().cloned().pad_using(1, |_| String::new());
        subjects.map(|subject| (it.finding.code, it.environment.cloned(), subject)).collect_vec()
    };
    let mut by_subject = FxHashMap::<_, Vec<usize>>::default();
    for (position, occurrence) in old.iter().enumerate().filter(|(_, it)| !it.is_matched) {
        keys(occurrence)
            .into_iter()
            .for_each(|it| by_subject.entry(it).or_default().push(position));
    }
    let mut matched = Vec::new();
    for (position, occurrence) in new.iter().enumerate().filter(|(_, it)| !it.is_matched) {
        // The shortest list first, since a subject that many findings share has a long one.
        let lists = keys(occurrence).into_iter().filter_map(|key| by_subject.get(&key));
        let mut candidates = lists.sorted_by_key(|list| list.len()).flatten();
        if let Some(&found) =
            candidates.find(|&&it| !old[it].is_matched && matches(&old[it], occurrence))
        {
            old[found].is_matched = true;
            matched.push(position);
        }
    }
    matched
}

fn unmatched(all: &[Occurrence]) -> Vec<Finding> {
    let findings = all.chunk_by(|one, other| one.index == other.index).filter_map(|occurrences| {
        let left = occurrences.iter().filter(|it| !it.is_matched).collect_vec();
        let environments = left.iter().filter_map(|it| it.environment.cloned()).collect();
        Some(Finding { environments, ..left.first()?.finding.clone() })
    });
    findings.collect()
}
