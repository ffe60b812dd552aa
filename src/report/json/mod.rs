//! The JSON documents. Scripts rely on them: add fields, never rename or drop one.

mod baseline;
mod diff;
mod explain;
mod fixing;
mod impact;
mod lint;
mod rules;
mod simulate;
mod size;
mod verify;
mod why;

use serde::Serialize;

pub use baseline::baseline;
pub use diff::diff;
pub use explain::explain;
pub use impact::impact;
pub use lint::lint;
pub use rules::rules;
pub use simulate::simulate;
pub use size::size;
pub use verify::verify;
pub use why::why;

use super::escape::is_unprintable;
use super::notes::{Wording, in_summary, sentences};
use crate::finding::{self, Notes};
use crate::source::{InputError, Sources, Span};

#[derive(Serialize)]
struct Document<'a, Body> {
    version: u32,
    #[serde(flatten)]
    body: Body,
    #[serde(flatten)]
    coverage: Option<Coverage<'a>>,
    notes: Vec<Note>,
}

#[derive(Serialize)]
struct Note {
    message: String,
}

#[derive(Serialize)]
struct Coverage<'a> {
    checked: Checked,
    unchecked: Vec<Unchecked<'a>>,
    /// What `--allow unchecked` or an ignore took out of `unchecked`.
    accepted: Vec<Unchecked<'a>>,
    environments: &'a [String],
}

#[derive(Serialize)]
struct Checked {
    workloads: usize,
    nodes: usize,
}

#[derive(Serialize)]
struct Unchecked<'a> {
    id: &'a str,
    reason: String,
    help: String,
}

impl<'a> From<&'a finding::Unchecked> for Unchecked<'a> {
    fn from(entry: &'a finding::Unchecked) -> Self {
        let Wording { reason, help } = Wording::from(&entry.reason);
        Self { id: &entry.id, reason, help }
    }
}

#[derive(Serialize)]
struct Location<'a> {
    file: &'a str,
    /// Null under `--render`, where only the file is known.
    line: Option<usize>,
    column: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<std::borrow::Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<&'a str>,
}

impl<'a> Location<'a> {
    fn new(sources: &'a Sources, span: Span) -> Self {
        let position = sources.known_position(span);
        Self {
            file: sources.file(span.file).name(),
            line: position.map(|at| at.line),
            column: position.map(|at| at.column),
            label: None,
            origin: sources.origin(span),
        }
    }
}

#[derive(Serialize)]
struct Error<'a> {
    message: &'a str,
    help: Option<&'a str>,
    location: Option<Location<'a>>,
}

impl<'a> Error<'a> {
    fn list(sources: &'a Sources, errors: &'a [InputError]) -> Vec<Self> {
        let convert = |error: &'a InputError| Error {
            message: &error.message,
            help: error.help.as_deref(),
            location: error.span.map(|span| Location::new(sources, span)),
        };
        errors.iter().map(convert).collect()
    }
}

/// What any command writes when it could not do its job.
pub fn errors(sources: &Sources, errors: &[InputError], notes: &Notes) -> String {
    #[derive(Serialize)]
    struct Body<'a> {
        errors: Vec<Error<'a>>,
    }
    document(Body { errors: Error::list(sources, errors) }, notes)
}

fn document(body: impl Serialize, notes: &Notes) -> String {
    let coverage = notes.checked.map(|checked| Coverage {
        checked: Checked { workloads: checked.workloads, nodes: checked.nodes },
        unchecked: notes.unchecked().map(Unchecked::from).collect(),
        accepted: notes.accepted().map(Unchecked::from).collect(),
        environments: &notes.environments,
    });
    let notes = in_summary(notes).chain(sentences(notes)).map(|message| Note { message }).collect();
    to_text(&Document { version: 1, body, coverage, notes })
}

/// JSON allows some characters raw that a terminal would act on, so those are escaped too.
pub(super) fn to_text(value: &impl Serialize) -> String {
    let mut text = serde_json::to_string_pretty(value).expect("every key is a string");
    text.push('\n');
    // A CI runner obeys `##[` and `##vso[` anywhere in its log.
    if text.contains("##") {
        text = text.replace("##[", "\\u0023#[").replace("##vso[", "\\u0023#vso[");
    }
    let is_raw = |c: char| c != '\n' && is_unprintable(c);
    if text.is_ascii() && !text.contains('\u{7f}') {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_raw(c) { escaped += &format!("\\u{:04x}", u32::from(c)) } else { escaped.push(c) }
    }
    escaped
}
