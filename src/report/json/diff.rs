//! The document of `diff`. The example of each worse grade is also a scenario file.

use serde::Serialize;

use super::lint::{self, Finding};
use super::verify::{Choice, Loss};
use super::{Location, Unchecked, document};
use crate::diff::{self, DifferenceKind, GradeChange};
use crate::report::diff::{self as wording, DiffReport};
use crate::source::Sources;
use crate::verify::Grade;

#[derive(Serialize)]
struct Body<'a> {
    findings: Vec<Finding<'a>>,
    fixed: Vec<Finding<'a>>,
    worse: Vec<Change<'a>>,
    better: Vec<Change<'a>>,
    /// False if the base could not be read.
    compared: bool,
    unchanged_environments: &'a [String],
}

#[derive(Serialize)]
struct Change<'a> {
    id: &'a str,
    /// Null for what is no longer checked.
    when: Option<&'static str>,
    /// Null for a new service.
    before: Option<&'static str>,
    after: &'static str,
    environments: &'a [String],
    /// Null unless one difference explains it.
    change: Option<Difference<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<Example<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unchecked: Option<Unchecked<'a>>,
}

#[derive(Serialize)]
struct Difference<'a> {
    message: String,
    /// The side that the location is in.
    side: &'static str,
    location: Location<'a>,
}

#[derive(Serialize)]
struct Example<'a> {
    events: Vec<String>,
    seed: u64,
    choices: Vec<Choice<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    loss: Option<Loss<'a>>,
}

pub fn diff(&DiffReport { diff, sources, notes, .. }: &DiffReport) -> String {
    let unchecked = diff.no_longer_checked.iter().map(|it| Change {
        id: &it.id,
        when: None,
        before: Some("checked"),
        after: "unchecked",
        environments: &it.environments,
        change: None,
        example: None,
        unchecked: Some(Unchecked::from(&it.entry)),
    });
    let body = Body {
        findings: diff.findings.new.iter().map(|it| lint::convert(sources, it)).collect(),
        fixed: diff.findings.fixed.iter().map(|it| lint::convert(sources, it)).collect(),
        worse: diff.worse.iter().map(|it| change(it, sources)).chain(unchecked).collect(),
        better: diff.better.iter().map(|it| change(it, sources)).collect(),
        compared: !diff.is_base_unreadable,
        unchanged_environments: &diff.unchanged,
    };
    document(body, notes)
}

fn change<'a>(change: &'a GradeChange, sources: &'a Sources) -> Change<'a> {
    let GradeChange { id, column, before, after, example, causes, environments, .. } = change;
    let difference = |it: &diff::Difference| Difference {
        message: wording::what(it),
        side: if it.kind == DifferenceKind::Removed { "before" } else { "after" },
        location: Location::new(sources, it.span),
    };
    Change {
        id,
        when: Some(column.name()),
        before: before.map(Grade::name),
        after: after.name(),
        environments,
        change: causes.first().filter(|_| causes.len() == 1).map(difference),
        example: Some(Example {
            events: example.run.events.iter().map(ToString::to_string).collect(),
            seed: example.run.seed,
            choices: example.run.choices.iter().map(Choice::from).collect(),
            loss: example.loss.as_ref().map(|loss| Loss::new(loss, example.grade(), sources)),
        }),
        unchecked: None,
    }
}
