//! Reads and writes the file of `--baseline` and `--write-baseline`.

use std::path::Path;

use super::session::Session;
use crate::finding::{Finding, InputNote};
use crate::report::json;
use crate::source::{InputError, Result, Sources};
use crate::triage::Baseline;
use crate::{words, workspace};

pub fn read(path: &Path, sources: &mut Sources) -> Result<Baseline> {
    let help = format!("write it first, with --write-baseline {}", words::shell_path(path));
    let id =
        workspace::open(path, sources).map_err(|e| if path.exists() { e } else { e.help(help) })?;
    Baseline::read(sources.file(id))
}

/// Only a new file, an empty one or a baseline is written.
pub fn check_replaceable(path: &Path) -> Result<()> {
    let has_content = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    if has_content && read(path, &mut Sources::default()).is_err() {
        let error = InputError::new(format!("{} exists and is not a baseline", path.display()));
        return Err(
            error.help("give --write-baseline another file name, or delete this file first")
        );
    }
    Ok(())
}

pub fn write(path: &Path, findings: &[Finding], session: &mut Session) -> Result<Baseline> {
    let baseline = Baseline::accepting(findings);
    workspace::write_atomically(path, json::baseline(&baseline).as_bytes())?;
    session.notes.add(InputNote::BaselineWritten { findings: findings.len(), path: path.into() });
    Ok(baseline)
}
