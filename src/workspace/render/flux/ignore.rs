//! The patterns by which Flux leaves files out of an artifact.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// One for each pattern, since the last that matches a file or any folder above it decides.
#[derive(Default)]
pub struct Patterns(Vec<Gitignore>);

impl Patterns {
    pub fn add<'a>(&mut self, folder: &Path, lines: impl IntoIterator<Item = &'a str>) {
        let pattern = |line| GitignoreBuilder::new(folder).add_line(None, line).ok()?.build().ok();
        self.0.extend(lines.into_iter().filter_map(pattern).filter(|it| !it.is_empty()));
    }

    pub fn hide(&self, file: &Path) -> bool {
        let above = self.0.iter().rev().filter(|it| file.starts_with(it.path()));
        let mut verdicts = above.map(|it| it.matched_path_or_any_parents(file, false));
        verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }
}
