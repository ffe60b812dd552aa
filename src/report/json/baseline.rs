//! The baseline file.

use serde::Serialize;

use super::to_text;
use crate::triage::{Baseline, Identity};

#[derive(Serialize)]
struct File<'a> {
    version: u32,
    findings: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    code: &'a str,
    subjects: &'a [String],
    severity: &'a str,
    count: usize,
}

pub fn baseline(baseline: &Baseline) -> String {
    let entries = baseline.entries().map(|(Identity { code, subjects }, severity, count)| Entry {
        code,
        subjects,
        severity: severity.name(),
        count,
    });
    to_text(&File { version: Baseline::VERSION, findings: entries.collect() })
}
