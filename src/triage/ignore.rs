//! Findings that the user has accepted, each with a reason.

use rustc_hash::FxHashMap;

use crate::finding::{Catalogue, Finding, InputNote};
use crate::source::{Sources, Span};
use crate::words;

/// The annotation's key, and the marker in a Proxmox comment.
pub const ANNOTATION: &str = "ha-rules/ignore";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ignore {
    /// As written: an ignore beside an object may name a code that a later release brings.
    /// `None` accepts everything about the subject.
    pub code: Option<String>,
    /// `None` stands for any.
    pub subject: Option<String>,
    pub span: Span,
}

impl Ignore {
    /// The value of the annotation: `CODE: reason`, one a line.
    pub fn from_annotation(subject: &str, value: &str, span: Span) -> Vec<Ignore> {
        value.lines().flat_map(|entry| Self::parse(subject, entry, span)).collect()
    }

    /// A comment with any number of `ha-rules/ignore CODE: reason` in it.
    pub fn from_comment(subject: &str, comment: &str, span: Span) -> Vec<Ignore> {
        let entries = comment.split(ANNOTATION).skip(1);
        entries.flat_map(|e| Self::parse(subject, e.trim_start_matches(':'), span)).collect()
    }

    fn parse(subject: &str, entry: &str, span: Span) -> Vec<Ignore> {
        let codes = entry.split(':').next().unwrap_or_default().split(',');
        let codes = codes.filter_map(|code| code.split_whitespace().next());
        let subject = Some(subject.to_owned());
        codes
            .map(|code| Ignore { code: Some(code.to_owned()), subject: subject.clone(), span })
            .collect()
    }

    /// The note for an ignore that matched nothing. One without a code may be meant for `verify`.
    pub(super) fn unused_note(
        &self,
        sources: &Sources,
        catalogue: &Catalogue,
    ) -> Option<InputNote> {
        let (place, code) = (sources.file_and_line(self.span), words::excerpt(self.code.as_ref()?));
        let codes = catalogue.entries().iter().map(|entry| entry.code);
        Some(match catalogue.find(&code) {
            Ok(_) => InputNote::UnusedIgnore { code, subject: self.subject.clone(), place },
            Err(_) => {
                InputNote::IgnoreOfUnknownCode { meant: words::closest(&code, codes), code, place }
            }
        })
    }
}

/// Drops each finding that has the code and a subject of an ignore. Returns the unused ignores.
pub(super) fn remove_ignored<'a>(
    findings: &mut Vec<Finding>,
    ignores: &'a [Ignore],
) -> Vec<&'a Ignore> {
    let key = |ignore: &Ignore| (ignore.code.clone(), ignore.subject.clone());
    let mut used: FxHashMap<_, bool> = ignores.iter().map(|ignore| (key(ignore), false)).collect();
    findings.retain(|finding| {
        let mut ignored = false;
        for subject in finding.subjects.iter().cloned().map(Some).chain([None]) {
            for code in [Some(finding.code.to_owned()), None] {
                if let Some(used) = used.get_mut(&(code, subject.clone())) {
                    (*used, ignored) = (true, true);
                }
            }
        }
        !ignored
    });
    ignores.iter().filter(|ignore| !used[&key(ignore)]).collect()
}
