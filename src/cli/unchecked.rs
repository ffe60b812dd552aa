//! What it means for a run that something was not checked.

use crate::finding::{InputNote, Notes};
use crate::source::InputError;
use crate::triage::{Level, Levels};
use crate::words;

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
