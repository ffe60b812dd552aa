//! Lets `--fix` read the same input again and again, with edits that are not on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::edit::EditedFiles;
use crate::finding::Notes;
use crate::source::{self, FileId, Found, Result, Sources, Text};

#[derive(Clone, Default)]
pub struct Overlay {
    pub files: EditedFiles,
    /// Shared by all copies.
    read_once: Arc<Mutex<ReadOnce>>,
}

/// What a second reading would not give again.
#[derive(Default)]
struct ReadOnce {
    /// Standard input and pipes, by real path.
    streams: BTreeMap<PathBuf, Text>,
    /// The name and text of the dump of `--live`.
    cluster: Option<(String, String, Notes)>,
}

impl Overlay {
    pub(super) fn is_stream(&self, real_path: &Path) -> bool {
        self.read_once().streams.contains_key(real_path)
    }

    /// Gives `found` its text, unless that is to be read from disk.
    pub(super) fn fill(&self, found: &mut Found) -> Result<()> {
        if !found.is_stdin && (!found.named || found.real_path.is_file()) {
            found.text = self.files.get(&found.real_path).map(|file| Text::clone(&file.after));
            return Ok(());
        }
        if !self.is_stream(&found.real_path) {
            let text = super::read::text(found)?.ok_or_else(|| source::not_text(&found.name()))?;
            self.read_once().streams.insert(found.real_path.clone(), text);
        }
        found.text = self.read_once().streams.get(&found.real_path).cloned();
        Ok(())
    }

    /// Calls `dump` the first time only.
    pub(super) fn cluster(
        &self,
        sources: &mut Sources,
        notes: &mut Notes,
        dump: impl FnOnce(&mut Sources, &mut Notes) -> Result<FileId>,
    ) -> Result<FileId> {
        let cluster = &mut self.read_once().cluster;
        if let Some((name, text, own_notes)) = cluster {
            notes.extend(own_notes);
            return Ok(sources.add_rendered(name.clone(), text.clone(), Vec::new()));
        }
        let id = dump(sources, notes)?;
        let file = sources.file(id);
        *cluster = Some((file.name().to_owned(), file.text().to_owned(), notes.clone()));
        Ok(id)
    }

    fn read_once(&self) -> MutexGuard<'_, ReadOnce> {
        self.read_once.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
