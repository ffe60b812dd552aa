//! Shows the findings that have one cause as one.

use std::borrow::Cow;

use itertools::Itertools;

use crate::finding::{Finding, Label, SharedCause};
use crate::words;

/// Each group takes the place of its first finding.
pub fn grouped(findings: &[Finding]) -> Vec<Cow<'_, Finding>> {
    let key = |it: &Finding| Some((it.code, it.severity, it.shared_cause.clone()?));
    let groups = findings.iter().filter_map(|it| Some((key(it)?, it))).into_group_map();
    let shown = findings.iter().filter_map(|finding| {
        match key(finding).map(|key| (&groups[&key], key.2)) {
            Some((group, cause)) if group.len() > 1 => {
                std::ptr::eq(group[0], finding).then(|| Cow::Owned(together(group, &cause)))
            }
            _ => Some(Cow::Borrowed(finding)),
        }
    });
    shown.collect()
}

fn together(group: &[&Finding], cause: &SharedCause) -> Finding {
    let SharedCause::NoSpareNode { nodes, topology } = cause;
    let main_label = |finding: &&Finding| {
        let (main, subject) = (finding.labels.first()?, finding.subjects.first()?);
        Some(Label { span: main.span, text: format!("{subject} has {}", main.text) })
    };
    let message = format!(
        "{} workloads cannot replace a pod if a node fails: each already runs a pod in every available {topology}",
        group.len()
    );
    let detail = format!(
        "This assumes the {} from `--nodes`. `--full` shows each of these {} on its own.",
        words::count(nodes, "node"),
        words::count(group.len(), group[0].severity.name())
    );
    let labels = group.iter().filter_map(main_label).collect();
    Finding { message, details: vec![detail], labels, ..group[0].clone() }
}
