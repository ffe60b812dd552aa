//! Reads and writes the files that flags name.

use std::io::{self, Write};
use std::path::Path;

use super::interrupt::InterruptGuard;
use crate::source::{self, FileId, InputError, Node, Result, Sources};

/// Reads a file that a flag names, such as a scenario or a baseline.
pub fn open(path: &Path, sources: &mut Sources) -> Result<FileId> {
    let name = path.display().to_string();
    let text = source::read_path(path)?.ok_or_else(|| source::not_text(&name))?;
    Ok(sources.add(name, path.to_owned(), text))
}

/// Visits the documents of another tool's file, as far as they parse. That tool reports the rest.
pub(super) fn skim(path: &Path, mut visit: impl FnMut(&Node)) {
    let mut sources = Sources::default();
    let Some(id) = path.is_file().then(|| open(path, &mut sources).ok()).flatten() else { return };
    let _ = source::for_each_document(sources.file(id), |document| {
        visit(&document.root);
        Ok(())
    });
}

/// Creates or replaces a file, through any link. A reader sees the old content or the new, never a
/// part. The file keeps its permissions, and an interrupt leaves no temporary file.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let failed = |cause: &str| InputError::new(format!("cannot write {}: {cause}", path.display()));
    match path.metadata() {
        // Renaming over a device or a pipe would replace it, not write to it.
        Ok(metadata) if !metadata.is_file() => Err(failed("it is not a plain file")),
        Ok(metadata) if metadata.permissions().readonly() => Err(failed("it is read-only")),
        Err(_) if path.is_symlink() => Err(failed("it is a link that leads nowhere")),
        _ => replace(path, content).map_err(|error| failed(&source::cause_of(&error))),
    }
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let _guard = InterruptGuard::new();
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    let (builder, old) = (tempfile::Builder::new(), path.metadata().ok());
    let mut file = match old {
        Some(_) => builder.tempfile_in(folder)?,
        // Made like any new file, since a temporary one would be readable by its owner alone.
        None => builder.make_in(folder, |path| std::fs::File::create_new(path))?,
    };
    file.write_all(content)?;
    if let Some(old) = old {
        // Only root may set the owner; others can still keep the group.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let give_to = |owner| fchown(file.as_file(), owner, Some(old.gid()));
            let _ = give_to(Some(old.uid())).or_else(|_| give_to(None));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}
