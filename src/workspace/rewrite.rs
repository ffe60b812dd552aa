//! Decides which files `--fix` may rewrite, and writes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::environment::Workspace;
use super::files::write_atomically;
use super::interrupt::InterruptGuard;
use super::overlay::Overlay;
use crate::edit::{self, Edit, EditedFile, EditedFiles};
use crate::finding::{SkipReason, Unwritable};
use crate::source::{self, InputError, SourceFile, Sources, Text};

/// Where Proxmox mounts its cluster file system. A write there takes effect on every node at once.
const LIVE_PROXMOX: &str = "/etc/pve";

pub struct Rewriter {
    /// What the command line names, as real paths. `None` unless `--render` may read other files.
    paths: Option<Vec<PathBuf>>,
    /// Each file as it was first read, by real path.
    originals: BTreeMap<PathBuf, Result<Arc<Text>, Unwritable>>,
}

impl Rewriter {
    pub fn new(paths: &[PathBuf], is_rendering: bool) -> Self {
        let real = paths.iter().filter_map(|path| path.canonicalize().ok());
        Self { paths: is_rendering.then(|| real.collect()), originals: BTreeMap::new() }
    }

    /// Whether the edits could be made in `input`, which was read with `overlay`.
    pub fn check(
        &mut self,
        edits: &[Edit],
        input: &Workspace,
        overlay: &Overlay,
        sources: &Sources,
    ) -> Result<(), SkipReason> {
        for (file, edits) in by_file(edits, sources) {
            let path = file.real_path();
            if overlay.is_stream(path) {
                return Err(unwritable(file, Unwritable::NotAFile));
            } else if input.unapplied_patches.may_change(path) {
                return Err(unwritable(file, Unwritable::Patched));
            }
            self.original(file)?;
            edit::replacements(file, edits).map_err(SkipReason::Edit)?;
        }
        Ok(())
    }

    /// `overlay` with edits that have passed [`Self::check`].
    pub fn apply(
        &mut self,
        edits: &[Edit],
        overlay: &Overlay,
        sources: &Sources,
    ) -> Result<Overlay, SkipReason> {
        let mut overlay = overlay.clone();
        for (file, edits) in by_file(edits, sources) {
            let original = self.original(file)?;
            let unedited = || EditedFile::new(file.name().into(), edits[0].target.format, original);
            let edited = overlay.files.entry(file.real_path().into()).or_insert_with(unedited);
            if edited.after.content != file.text() {
                return Err(unwritable(file, Unwritable::ChangedSinceRead));
            }
            edited.replace(&edit::replacements(file, edits).map_err(SkipReason::Edit)?);
        }
        Ok(overlay)
    }

    /// Whether something else has written to one of the files. It is then left alone from now on.
    pub fn find_changed(&mut self, files: &EditedFiles) -> bool {
        let changed = files.iter().filter(|(path, file)| has_changed(path, file));
        let changed = changed.map(|(path, _)| (path.clone(), Err(Unwritable::ChangedSinceRead)));
        let changed = changed.collect_vec();
        self.originals.extend(changed.iter().cloned());
        !changed.is_empty()
    }

    fn original(&mut self, file: &SourceFile) -> Result<Arc<Text>, SkipReason> {
        let path = file.real_path();
        let is_named = |paths: &Vec<_>| paths.iter().any(|named| path.starts_with(named));
        let read = || match self.paths.as_ref().is_none_or(is_named) {
            true => read_to_rewrite(path, file.text()),
            false => Err(Unwritable::OutsidePaths),
        };
        let original = self.originals.entry(path.to_owned()).or_insert_with(read);
        original.clone().map_err(|why| unwritable(file, why))
    }
}

/// Returns why each of the others could not be written. An interrupt waits until all is done.
pub fn write_files(files: &EditedFiles) -> (Vec<EditedFile>, Vec<InputError>) {
    let _guard = InterruptGuard::new();
    let write = |(path, file): (&PathBuf, &EditedFile)| {
        if has_changed(path, file) {
            let message = format!("{} has changed since it was read, and is left alone", file.name);
            return Err(InputError::new(message).help("run the command again"));
        }
        write_atomically(path, &file.after.to_bytes()).map(|()| file.clone())
    };
    files.iter().map(write).partition_result()
}

/// Rendering reads a file once more, so one path can have several ids.
fn by_file<'a>(edits: &'a [Edit], sources: &'a Sources) -> Vec<(&'a SourceFile, Vec<&'a Edit>)> {
    let mut files = BTreeMap::new();
    for edit in edits {
        let file = sources.file(edit.target.span.file);
        files.entry(file.real_path()).or_insert((file, Vec::new())).1.push(edit);
    }
    files.into_values().collect()
}

fn unwritable(file: &SourceFile, why: Unwritable) -> SkipReason {
    SkipReason::File { name: file.name().to_owned(), why }
}

fn has_changed(path: &Path, file: &EditedFile) -> bool {
    !std::fs::read(path).is_ok_and(|bytes| bytes == file.before.to_bytes())
}

/// SOPS keeps a checksum of all values, also of those in plain text, and needs it to decrypt.
fn is_encrypted(text: &str) -> bool {
    source::declared(text, "mac").any(|value| value == "ENC")
}

/// `expected` is the text that was judged.
fn read_to_rewrite(path: &Path, expected: &str) -> Result<Arc<Text>, Unwritable> {
    if path.starts_with(LIVE_PROXMOX) {
        return Err(Unwritable::LiveProxmox);
    }
    let bytes = std::fs::read(path).map_err(|_| Unwritable::ChangedSinceRead)?;
    let text = Text::from(bytes.clone());
    // Renaming over a file needs no right to write to it, and root has that right to any.
    let is_read_only = path.metadata().is_ok_and(|file| file.permissions().readonly())
        || std::fs::File::options().write(true).open(path).is_err();
    if text.content != expected {
        Err(Unwritable::ChangedSinceRead)
    } else if is_encrypted(expected) {
        Err(Unwritable::Encrypted)
    } else if is_read_only {
        Err(Unwritable::ReadOnly)
    } else if text.to_bytes() != bytes {
        Err(Unwritable::InvalidText)
    } else {
        Ok(text.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::{Format, Replacement};

    #[test]
    fn a_live_proxmox_file_is_not_even_opened() {
        let live = Path::new("/etc/pve/ha/rules.cfg");
        assert_eq!(read_to_rewrite(live, ""), Err(Unwritable::LiveProxmox));
    }

    #[test]
    fn a_file_that_has_changed_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("app.yaml");
        std::fs::write(&path, "a: 1\n").unwrap();
        let before = read_to_rewrite(&path, "a: 1\n").unwrap();
        let mut file = EditedFile::new("app.yaml".into(), Format::Document, before);
        file.replace(&[Replacement { range: 3..4, text: "2".into() }]);
        let files = EditedFiles::from([(path.clone(), file)]);

        std::fs::write(&path, "a: 3\n").unwrap();
        assert_eq!(read_to_rewrite(&path, "a: 1\n"), Err(Unwritable::ChangedSinceRead));
        assert!(Rewriter::new(&[], false).find_changed(&files));
        let (written, errors) = write_files(&files);
        assert!(written.is_empty() && errors[0].message.starts_with("app.yaml has changed"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "a: 3\n");
    }
}
