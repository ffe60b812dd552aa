//! `--allow`, `--warn` and `--deny`.

use clap::Args;
use itertools::Itertools;

use crate::source::{InputError, Result};
use crate::triage::{Level, Levels, UNCHECKED};
use crate::workspace;

/// A command's flags that override the configured levels.
pub trait LevelFlags {
    /// Each code that was given, with its level.
    fn given(&self) -> Vec<(&str, Level)>;

    fn override_levels(&self, levels: &mut Levels) -> Result<()> {
        let given = self.given();
        for (code, level) in &given {
            if given.iter().any(|other| other.0 == *code && other.1 != *level) {
                return Err(InputError::new(format!("the flags give `{code}` two levels")));
            }
            levels.set(code, *level, &workspace::catalogue())?;
        }
        Ok(())
    }
}

/// For the commands that show findings.
#[derive(Args)]
pub struct CheckFlags {
    /// Do not report this check; `unchecked` accepts whatever could not be checked
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Report this check as a warning
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    warn: Vec<String>,
    /// Report this check as an error; `warnings` or `unchecked` makes any of those fail the run
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    deny: Vec<String>,
}

impl LevelFlags for CheckFlags {
    fn given(&self) -> Vec<(&str, Level)> {
        [(&self.allow, Level::Allow), (&self.warn, Level::Warn), (&self.deny, Level::Deny)]
            .into_iter()
            .flat_map(|(codes, level)| codes.iter().map(move |code| (code.as_str(), level)))
            .collect_vec()
    }
}

/// For the commands that have no other levels.
#[derive(Args)]
pub struct UncheckedFlags {
    /// Accept whatever could not be checked
    #[arg(long, value_name = "WHAT", value_parser = [UNCHECKED], conflicts_with = "deny")]
    allow: Option<String>,
    /// Exit 1 if anything could not be checked
    #[arg(long, value_name = "WHAT", value_parser = [UNCHECKED])]
    deny: Option<String>,
}

impl LevelFlags for UncheckedFlags {
    fn given(&self) -> Vec<(&str, Level)> {
        let flags = [(&self.allow, Level::Allow), (&self.deny, Level::Deny)].into_iter();
        flags.filter_map(|(code, level)| Some((code.as_deref()?, level))).collect()
    }
}
