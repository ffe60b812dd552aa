//! Reads and writes the file of `--baseline` and `--write-baseline`.

use std::io::{self, Write};
use std::path::Path;

use super::session::Session;
use crate::finding::Finding;
use crate::report::json;
use crate::source::{self, InputError, Result};
use crate::triage::Baseline;
use crate::{words, workspace};

pub fn read(path: &Path, session: &mut Session) -> Result<Baseline> {
    let help = format!("write it first, with --write-baseline {}", words::shell_path(path));
    let id = workspace::open(path, &mut session.sources)
        .map_err(|e| if path.exists() { e } else { e.help(help) })?;
    Baseline::read(session.sources.file(id))
}

pub fn write(path: &Path, findings: &[Finding], session: &mut Session) -> Result<Baseline> {
    let (baseline, name) = (Baseline::of(findings), path.display());
    let unwritable = |cause: &str| InputError::new(format!("cannot write {name}: {cause}"));
    // Renaming over a device or a pipe would replace it, not write to it.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(unwritable("it is not a plain file"));
    }
    replace_atomically(path, &json::baseline(&baseline))
        .map_err(|error| unwritable(&source::cause_of(&error)))?;
    let (findings, word) = (words::count(findings.len(), "finding"), words::shell_path(path));
    session.notes.add(format!("Wrote {findings} to {name}. From now on, pass --baseline {word}."));
    Ok(baseline)
}

/// A reader sees the old file or the new one, never a part.
fn replace_atomically(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Made like any new file, since a temporary one would be readable by its owner alone.
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(folder.unwrap_or(Path::new(".")), create)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}
