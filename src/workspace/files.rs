//! The files that flags name.

use std::path::Path;

use crate::source::{self, FileId, Result, Sources};

/// Reads a file that a flag names, such as a scenario or a baseline.
pub fn open(path: &Path, sources: &mut Sources) -> Result<FileId> {
    let name = path.display().to_string();
    let text = source::read_path(path)?.ok_or_else(|| source::not_text(&name))?;
    Ok(sources.add(name, path.to_owned(), text))
}
