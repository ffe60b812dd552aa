//! `ha-rules lint --fix`. Fixes are tried in memory, and only those that are kept are written.

mod candidates;
mod input;
mod search;
mod trial;

use clap::Args;
use rustc_hash::FxHashSet;

use self::input::Input;
use self::search::Search;
use super::session::Session;
use crate::finding::{Fixing, SkipReason, Unwritable};
use crate::report::{UnifiedDiff, text};
use crate::source::InputError;
use crate::triage::Baseline;
use crate::workspace::{self, Config, Overlay, Request, Rewriter};

#[derive(Args)]
#[command(next_help_heading = "Fixes")]
pub struct FixFlags {
    /// Apply the fixes that make nothing worse, and report what is left
    #[arg(long)]
    pub fix: bool,
    /// With --fix, print a unified diff and write nothing
    #[arg(long, requires = "fix", conflicts_with = "write_baseline")]
    pub dry_run: bool,
    /// With --fix, also apply fixes that change what the author meant
    #[arg(long, requires = "fix")]
    unsafe_fixes: bool,
}

pub struct Fixed {
    /// `None` if the input could not be read.
    pub fixing: Option<Fixing>,
    /// For reading the input once more, as it now is.
    pub overlay: Overlay,
    /// Why files that should have been written were not.
    pub errors: Vec<InputError>,
}

/// Findings that `baseline` lists are left alone.
pub fn run(
    flags: &FixFlags,
    request: Request,
    config: &Config,
    baseline: Option<&Baseline>,
    session: &Session,
) -> Fixed {
    let mut rewriter = Rewriter::new(request.paths, config.render);
    let (sources, unsafe_fixes) = (&session.sources, flags.unsafe_fixes);
    let input = Input { request, config, sources, baseline, unsafe_fixes };
    let overlay = Overlay::default();
    let (edited, mut fixing) = loop {
        // What could not be read may be the very thing that a fix makes worse.
        let Some(start) = input.judge(overlay.clone()) else {
            let error =
                InputError::new("nothing was fixed: --fix must read every file and environment");
            return Fixed { fixing: None, overlay, errors: vec![error] };
        };
        let (edited, fixing) = Search::new(&input, &mut rewriter, start).run();
        // The fixes were judged together, so the others are judged again without that file's.
        if flags.dry_run || !rewriter.find_changed(&edited.files) {
            break (edited, fixing);
        }
    };
    fixing.is_dry_run = flags.dry_run;
    let (files, mut errors) = match flags.dry_run {
        true => (edited.files.into_values().collect(), Vec::new()),
        false => workspace::write_files(&edited.files),
    };
    let written: FxHashSet<_> = files.iter().map(|file| &file.name).collect();
    fixing.applied.retain(|fix| fix.files.iter().all(|name| written.contains(name)));
    errors.extend(fixing.skipped.iter().find_map(|skipped| match &skipped.reason {
        SkipReason::File { name, why: Unwritable::ChangedSinceRead } => {
            Some(InputError::new(format!("{name} has changed since it was read")))
        }
        _ => None,
    }));
    Fixed { fixing: Some(Fixing { files, ..fixing }), overlay, errors }
}

/// Returns the diff alone, so that it can be piped. The rest goes to standard error.
pub fn dry_run(fixing: &Fixing, session: &Session) -> String {
    let diff = UnifiedDiff::new(&fixing.files);
    session.print_aside(&text::fixing(fixing, &diff.inexact, session.error_look));
    diff.text
}
