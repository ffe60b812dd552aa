//! `--allow unchecked` and `--deny unchecked`.

use clap::Args;

use crate::finding::{InputNote, Notes};
use crate::source::{InputError, Result};
use crate::triage::{Level, Levels, UNCHECKED};
use crate::{words, workspace};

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

impl UncheckedFlags {
    pub fn override_levels(&self, levels: &mut Levels) -> Result<()> {
        let given = [(&self.allow, Level::Allow), (&self.deny, Level::Deny)].into_iter();
        given
            .filter(|(flag, _)| flag.is_some())
            .try_for_each(|(_, level)| levels.set(UNCHECKED, level, &workspace::catalogue()))
    }
}

/// Whether the run fails for what was not checked. If so, a note says it.
pub fn is_denied(levels: &Levels, notes: &mut Notes) -> bool {
    let is_denied = levels.unchecked() == Level::Deny && notes.unchecked().next().is_some();
    if is_denied {
        notes.add(InputNote::UncheckedDenied);
    }
    is_denied
}

pub fn nothing_to_judge(verb: &str, notes: &Notes) -> InputError {
    let help = match words::list(notes.unchecked().map(|entry| &entry.id)) {
        ids if ids.is_empty() => "add manifests or a dump of the cluster".to_owned(),
        ids => format!("`ha-rules lint` on the same input tells how to bring in {ids}"),
    };
    InputError::new(format!(
        "there is nothing to {verb}: the input has no workloads that can be checked"
    ))
    .help(help)
}
