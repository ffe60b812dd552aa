//! Finds the files under the paths given: each once, in a fixed order.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use ignore::{DirEntry, WalkBuilder};
use rustc_hash::FxHashSet;

use super::decode::unreadable;
use super::{InputError, Result};

/// Proxmox keeps its keys and passwords in `priv`.
fn is_never_entered(path: &Path) -> bool {
    path.ends_with("priv") || path.ends_with(".git")
}

pub struct Found {
    /// As the user would write it; `-` is standard input.
    pub path: PathBuf,
    /// With links resolved; empty for standard input.
    pub real_path: PathBuf,
    /// Named on the command line, rather than met in a folder.
    pub named: bool,
}

impl Found {
    /// What output calls it, with `/` between folders on every system.
    pub fn name(&self) -> String {
        if self.is_standard_input() {
            return "<stdin>".to_owned();
        }
        self.path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn is_standard_input(&self) -> bool {
        self.named && self.path == Path::new("-")
    }
}

/// What to leave out of a folder, by real path. A path that is named is read all the same.
#[derive(Clone, Default)]
pub struct Excluded {
    pub patterns: Option<Gitignore>,
    pub paths: Vec<PathBuf>,
}

impl Excluded {
    fn covers(&self, real_path: &Path, is_folder: bool) -> bool {
        let matches = |patterns: &Gitignore| {
            real_path.starts_with(patterns.path())
                && patterns.matched(real_path, is_folder).is_ignore()
        };
        is_never_entered(real_path)
            || self.paths.iter().any(|path| path == real_path)
            || self.patterns.as_ref().is_some_and(matches)
    }
}

/// The files in `paths`, and an error for each path that could not be read.
pub fn walk(paths: &[PathBuf], excluded: &Excluded) -> Vec<Result<Found>> {
    let mut walker = Walker { excluded, found: Vec::new(), seen: FxHashSet::default() };
    for path in paths {
        if path == Path::new("-") {
            walker.add(Found { path: path.clone(), real_path: PathBuf::new(), named: true });
            continue;
        }
        // A pipe, as from `<(helm template ...)`, has no real path.
        let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        match path.metadata() {
            // As from `/etc/pve/*`.
            Ok(metadata) if metadata.is_dir() && is_never_entered(&real_path) => {}
            Ok(metadata) if metadata.is_dir() => walker.folder(path, real_path),
            Ok(_) => walker.add(Found { path: path.clone(), real_path, named: true }),
            Err(error) => walker.found.push(Err(unreadable(&path.display().to_string(), &error))),
        }
    }
    walker.found
}

struct Walker<'a> {
    excluded: &'a Excluded,
    found: Vec<Result<Found>>,
    seen: FxHashSet<PathBuf>,
}

impl Walker<'_> {
    fn add(&mut self, found: Found) {
        if self.seen.insert(found.real_path.clone()) {
            self.found.push(Ok(found));
        }
    }

    fn add_met(&mut self, path: &Path, real_path: PathBuf) {
        let path = path.strip_prefix(".").unwrap_or(path).to_owned();
        self.add(Found { path, real_path, named: false });
    }

    /// Links come after all else, so that a file goes by its own name and a loop leads nowhere new.
    fn folder(&mut self, path: &Path, real_path: PathBuf) {
        let mut walked = vec![real_path.clone()];
        let mut links = VecDeque::from(self.files_under(path, &real_path));
        while let Some(link) = links.pop_front() {
            let Ok(target) = link.canonicalize() else { continue };
            let mut way = target.ancestors().take_while(|step| !real_path.starts_with(step));
            if way.any(|step| self.excluded.covers(step, step.is_dir())) {
                continue;
            }
            let overlaps = |root: &PathBuf| target.starts_with(root) || root.starts_with(&target);
            if target.is_file() {
                self.add_met(&link, target);
            } else if target.is_dir() && !walked.iter().any(overlaps) {
                links.extend(self.files_under(&link, &target));
                walked.push(target);
            }
        }
    }

    /// Adds the plain files, and returns the links.
    fn files_under(&mut self, root: &Path, real_root: &Path) -> Vec<PathBuf> {
        let mut entries = self.list(root, real_root, true);
        if entries.is_empty() {
            // A folder that git ignores whole, such as rendered output, was named on purpose.
            entries = self.list(root, real_root, false);
        }
        let mut links = Vec::new();
        for entry in entries {
            match entry {
                Ok(entry) if entry.path_is_symlink() => links.push(entry.into_path()),
                Ok(entry) => self.add_met(entry.path(), real_path_of(&entry, root, real_root)),
                Err(error) => self.found.push(Err(InputError::new(error.to_string()))),
            }
        }
        links
    }

    fn list(
        &self,
        root: &Path,
        real_root: &Path,
        obey_gitignore: bool,
    ) -> Vec<Result<DirEntry, ignore::Error>> {
        let is_read = |entry: &DirEntry| {
            let file_or_link = entry.file_type().is_some_and(|t| t.is_file() || t.is_symlink());
            entry.depth() > 0 && file_or_link && entry.file_name() != ".gitignore"
        };
        let (excluded, roots) = (self.excluded.clone(), (root.to_owned(), real_root.to_owned()));
        let is_entered = move |entry: &DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            !excluded.covers(&real_path_of(entry, &roots.0, &roots.1), is_folder)
        };
        WalkBuilder::new(root)
            .standard_filters(false)
            .git_ignore(obey_gitignore)
            .parents(obey_gitignore)
            // In a repository this keeps a `.gitignore` above it, as in a home folder, from counting.
            .require_git(real_root.ancestors().any(|folder| folder.join(".git").exists()))
            .sort_by_file_name(Ord::cmp)
            .filter_entry(is_entered)
            .build()
            .filter(|entry| entry.as_ref().map_or_else(ignore::Error::is_io, is_read))
            .collect()
    }
}

/// A walk follows no link, so only its root needs resolving.
fn real_path_of(entry: &DirEntry, root: &Path, real_root: &Path) -> PathBuf {
    real_root.join(entry.path().strip_prefix(root).unwrap_or(entry.path()))
}
