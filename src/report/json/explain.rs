//! `explain --format json`

use indexmap::IndexMap;
use serde::Serialize;

use super::document;
use crate::finding::{self, CheckDoc, Entry, Notes};

#[derive(Serialize)]
struct Body<'a> {
    checks: Vec<Check<'a>>,
}

/// One code on one platform.
#[derive(Serialize)]
struct Check<'a> {
    code: &'a str,
    platform: &'a str,
    severity: &'a str,
    summary: &'a str,
    explanation: &'a str,
    bad: Example<'a>,
    good: Example<'a>,
}

#[derive(Serialize)]
struct Example<'a> {
    command: String,
    files: IndexMap<&'a str, &'a str>,
}

pub fn explain(entries: &[Entry]) -> String {
    let docs = entries.iter().flat_map(|entry| &entry.docs);
    let checks = docs.map(|(platform, doc)| check(platform, doc)).collect();
    document(Body { checks }, &Notes::default())
}

fn check<'a>(platform: &'a str, doc: &'a CheckDoc) -> Check<'a> {
    let example = |example: &finding::Example| Example {
        command: example.command(),
        files: example.files.iter().copied().collect(),
    };
    Check {
        code: doc.code,
        platform,
        severity: doc.severity.name(),
        summary: doc.summary,
        explanation: doc.explanation.trim(),
        bad: example(&doc.bad),
        good: example(&doc.good),
    }
}
