//! The user's own severity for each code.

use std::collections::BTreeMap;

use crate::finding::{Catalogue, Finding, Severity};
use crate::source::{InputError, Result};
use crate::words;

/// Stands for a code in `--deny warnings`.
const WARNINGS: &str = "warnings";
/// Stands for a code in `--deny unchecked`.
pub const UNCHECKED: &str = "unchecked";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

impl Level {
    pub const NAMES: [(&str, Level); 3] =
        [("allow", Level::Allow), ("warn", Level::Warn), ("deny", Level::Deny)];
}

#[derive(Clone, Default)]
pub struct Levels(BTreeMap<&'static str, Level>);

impl Levels {
    /// `name` is a code, or `warnings` for whatever is a warning once the codes have their levels,
    /// or `unchecked`.
    pub fn set(&mut self, name: &str, level: Level, catalogue: &Catalogue) -> Result<()> {
        let key = match name {
            WARNINGS => WARNINGS,
            UNCHECKED => UNCHECKED,
            "warning" => {
                let error = InputError::new("there is no check `warning`");
                return Err(error.help(words::did_you_mean(WARNINGS)));
            }
            code => catalogue.find(code)?.code,
        };
        self.0.insert(key, level);
        Ok(())
    }

    /// Gives the finding its severity, and tells whether it is to be shown.
    pub(super) fn apply(&self, finding: &mut Finding) -> bool {
        match self.0.get(finding.code) {
            Some(Level::Allow) => return false,
            Some(Level::Warn) => finding.severity = Severity::Warning,
            Some(Level::Deny) => finding.severity = Severity::Error,
            None => {}
        }
        finding.severity == Severity::Error || self.0.get(WARNINGS) != Some(&Level::Allow)
    }

    /// What it means that something was not checked.
    pub fn unchecked(&self) -> Level {
        self.0.get(UNCHECKED).copied().unwrap_or(Level::Warn)
    }

    pub fn fails(&self, finding: &Finding) -> bool {
        finding.severity == Severity::Error || self.0.get(WARNINGS) == Some(&Level::Deny)
    }
}
