//! The fixes that can be tried, and which of them can be tried at once.

use std::path::PathBuf;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::input::{Input, Judged};
use crate::edit::{self, Edit, KeyPath, Operation, Safety};
use crate::finding::{Applied, Finding, Notes, Severity, SkipReason};
use crate::source::Sources;
use crate::workspace::Rewriter;

/// What makes a fix the same one after other fixes have moved its lines.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FixId {
    code: &'static str,
    subjects: Vec<String>,
    environments: Vec<String>,
    /// With the name of the file and the id of the object.
    edits: Vec<(String, String, KeyPath, Operation)>,
}

impl FixId {
    pub fn new(finding: &Finding, sources: &Sources) -> Self {
        let edits = finding.fix.iter().flat_map(|fix| &fix.edits).cloned();
        let edits = edits.map(|Edit { target, path, operation }| {
            (sources.file(target.span.file).name().to_owned(), target.id, path, operation)
        });
        let Finding { code, subjects, environments, .. } = finding.clone();
        Self { code, subjects, environments, edits: edits.collect() }
    }

    /// What its finding names, and the objects that it changes.
    pub fn subjects(&self) -> impl Iterator<Item = &String> {
        self.subjects.iter().chain(self.edits.iter().map(|(_, id, ..)| id))
    }
}

pub struct Candidate<'a> {
    pub finding: &'a Finding,
    pub id: FixId,
    /// Aimed at the text that is to be rewritten.
    pub edits: Vec<Edit>,
}

impl Candidate<'_> {
    pub fn applied(&self, sources: &Sources) -> Applied {
        let files = self.edits.iter().map(|edit| sources.file(edit.target.span.file).name());
        let (code, subjects) = (self.finding.code, self.finding.subjects.clone());
        Applied { code, subjects, files: files.unique().map(str::to_owned).collect() }
    }

    /// The objects that it changes. A rendered one is also the manifest that it comes from, so that
    /// two environments do not each fix what they share.
    fn objects(&self, sources: &Sources) -> Vec<(PathBuf, String)> {
        let path = |file| sources.file(file).real_path().to_owned();
        let written = self.edits.iter().map(|it| (path(it.target.span.file), it.target.id.clone()));
        let targets = self.finding.fix.iter().flat_map(|fix| &fix.edits).map(|it| it.target.span);
        let manifests = targets.filter(|span| sources.file(span.file).is_rendered()).map(|span| {
            let name = sources.set_by(span).span;
            (path(name.file), sources.file_line_and_column(name))
        });
        written.chain(manifests).collect()
    }

    fn is_in_override(&self, sources: &Sources) -> bool {
        let first = self.finding.fix.as_ref().and_then(|fix| fix.edits.first());
        let manifest = first.map(|edit| sources.set_by(edit.target.span).span.file);
        self.edits.iter().any(|edit| Some(edit.target.span.file) != manifest)
    }
}

/// Those that `lint` shows with a fix.
pub fn fixable(input: &Input, findings: &[Finding]) -> Vec<Finding> {
    let mut findings = findings.to_vec();
    if let Some(baseline) = input.baseline {
        baseline.clone().apply(&mut findings, &mut Notes::default());
    }
    let is_shown = |finding: &Finding| {
        input
            .request
            .environment
            .is_none_or(|name| finding.environments.iter().any(|it| it == name))
    };
    findings.retain(|finding| finding.fix.is_some() && is_shown(finding));
    findings
}

pub fn candidate<'a>(
    finding: &'a Finding,
    input: &Input,
    judged: &Judged,
    rewriter: &mut Rewriter,
) -> Result<Candidate<'a>, SkipReason> {
    let Judged { sources, workspace, overlay, .. } = judged;
    let fix =
        finding.fix.as_ref().filter(|fix| !fix.edits.is_empty()).ok_or(SkipReason::IsCommand)?;
    let edits = edit::in_source(sources, &fix.edits).map_err(SkipReason::Edit)?;
    rewriter.check(&edits, workspace, overlay, sources)?;
    if fix.safety == Safety::Unsafe && !input.unsafe_fixes {
        return Err(SkipReason::NeedsUnsafeFixes);
    }
    Ok(Candidate { finding, id: FixId::new(finding, sources), edits })
}

/// At most one for each object, since a fix can make another needless, or move what it is aimed at.
pub fn independent<'a>(mut all: Vec<Candidate<'a>>, sources: &Sources) -> Vec<Candidate<'a>> {
    all.sort_by_key(|it| {
        let is_unsafe = it.finding.fix.as_ref().is_some_and(|fix| fix.safety == Safety::Unsafe);
        (is_unsafe, it.finding.severity != Severity::Error, it.is_in_override(sources))
    });
    let mut taken = FxHashSet::default();
    all.retain(|candidate| {
        let objects = candidate.objects(sources);
        let is_free = objects.iter().all(|object| !taken.contains(object));
        taken.extend(objects.into_iter().filter(|_| is_free));
        is_free
    });
    all
}
