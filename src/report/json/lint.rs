//! `lint --format json`

use serde::Serialize;

use super::fixing::Fixing;
use super::{Error, Location, document};
use crate::edit::{self, Safety};
use crate::finding::{self, Severity};
use crate::report::{LintReport, fix};
use crate::source::Sources;

#[derive(Serialize)]
struct Body<'a> {
    findings: Vec<Finding<'a>>,
    summary: Summary,
    errors: Vec<Error<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixes: Option<Fixing<'a>>,
}

#[derive(Serialize)]
struct Summary {
    errors: usize,
    warnings: usize,
    ignored: usize,
    baselined: usize,
}

#[derive(Serialize)]
pub(super) struct Finding<'a> {
    code: &'a str,
    severity: &'a str,
    message: &'a str,
    details: &'a [String],
    help: &'a str,
    fix: Option<Fix>,
    subjects: &'a [String],
    locations: Vec<Location<'a>>,
    environments: &'a [String],
}

#[derive(Serialize)]
pub(super) struct Fix {
    target: Option<String>,
    text: String,
    safe: bool,
}

impl Fix {
    pub fn new(fix: &edit::Fix) -> Self {
        let (target, safe) = (fix::target(fix).map(str::to_owned), fix.safety == Safety::Safe);
        Self { target, text: fix::text(fix), safe }
    }
}

pub fn lint(report: &LintReport) -> String {
    let LintReport { sources, triaged, errors, notes, fixing } = report;
    let body = Body {
        findings: triaged.findings.iter().map(|finding| convert(sources, finding)).collect(),
        summary: Summary {
            errors: triaged.count(Severity::Error),
            warnings: triaged.count(Severity::Warning),
            ignored: triaged.ignored,
            baselined: triaged.baselined,
        },
        errors: Error::list(sources, errors),
        fixes: fixing.map(Fixing::new),
    };
    document(body, notes)
}

pub(super) fn convert<'a>(sources: &'a Sources, finding: &'a finding::Finding) -> Finding<'a> {
    let location = |label: &'a finding::Label| Location {
        label: Some(label.text.as_str().into()),
        ..Location::new(sources, label.span)
    };
    Finding {
        code: finding.code,
        severity: finding.severity.name(),
        message: &finding.message,
        details: &finding.details,
        help: &finding.help,
        fix: finding.fix.as_ref().map(Fix::new),
        subjects: &finding.subjects,
        environments: &finding.environments,
        locations: finding.labels.iter().map(location).collect(),
    }
}
