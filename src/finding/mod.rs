//! A finding as plain data, the description of a check, and notes.

mod catalogue;
mod check;
mod diagnosis;
mod fixing;
mod notes;

pub use catalogue::{Catalogue, Entry};
pub use check::{Check, CheckDoc, Example};
pub use diagnosis::{
    Diagnosis, Doubt, Obstacle, ObstacleKind, SharedCause, Topology, resource_name,
};
pub use fixing::{Applied, Fixing, Override, SkipReason, Skipped, Unwritable};
pub use notes::*;

use crate::edit::Fix;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
        }
    }
}

/// A few words on a place. The labels of a finding should read as one sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub code: &'static str,
    pub severity: Severity,
    /// What is wrong, in one sentence on one line.
    pub message: String,
    /// Why a pod has no node. `report::word_diagnoses` ends the message with it.
    pub diagnosis: Option<Diagnosis>,
    pub shared_cause: Option<SharedCause>,
    /// Further sentences: how it follows, what the platform will do, what was assumed.
    pub details: Vec<String>,
    /// How to fix it.
    pub help: String,
    pub fix: Option<Fix>,
    /// The rules or objects at fault. With the code they identify the finding in a baseline.
    pub subjects: Vec<String>,
    /// The main place first.
    pub labels: Vec<Label>,
    /// Those that it was found in. Empty if the input is not divided into environments.
    pub environments: Vec<String>,
}

impl Finding {
    pub fn new(check: &CheckDoc, message: impl Into<String>) -> Self {
        Self::error(check.code, message).severity(check.severity)
    }

    /// For what is shown as a finding, and comes from no check.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            message: message.into(),
            diagnosis: None,
            shared_cause: None,
            details: Vec::new(),
            help: String::new(),
            fix: None,
            subjects: Vec::new(),
            labels: Vec::new(),
            environments: Vec::new(),
        }
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn subject(self, subject: impl Into<String>) -> Self {
        self.subjects([subject])
    }

    pub fn subjects<S: Into<String>>(mut self, subjects: impl IntoIterator<Item = S>) -> Self {
        self.subjects.extend(subjects.into_iter().map(Into::into));
        self
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn because(mut self, diagnosis: Diagnosis) -> Self {
        self.diagnosis = Some(diagnosis);
        self
    }

    pub fn detail(mut self, sentence: impl Into<String>) -> Self {
        self.details.push(sentence.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    pub fn with_fix(mut self, fix: impl Into<Option<Fix>>) -> Self {
        self.fix = fix.into();
        self
    }

    pub fn main_span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }
}
