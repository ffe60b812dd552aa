//! Finds the charts that Flux or Argo CD deploy with values that could not be had.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Survey;
use crate::source;
use crate::workspace::kinds;
use crate::workspace::render::tree::Tree;

/// The `chart` and `path` values in files whose Flux and Argo CD objects may not have been followed.
pub struct Unfollowed<'a>(Vec<(&'a Path, String)>);

impl<'a> Survey<'a> {
    /// If some rendering `has_failed`, any file may be among those that it would have led to.
    pub fn unfollowed(&self, has_failed: bool) -> Unfollowed<'a> {
        let is_misspelt = |it: &Tree| kinds::misspelt_deployer(it.group(), it.kind()).is_some();
        let is_unreadable = |file: &Path| {
            let documents = || self.repository.documents(file);
            self.chart_of(file).is_none()
                && documents().map_or(true, |all| all.iter().any(is_misspelt))
        };
        let is_suspect = |file: &&PathBuf| {
            self.repository.mentions(file, &["fluxcd.io/", "argoproj.io/v"])
                && self.repository.is_manifest(file)
                && (has_failed || is_unreadable(file))
        };
        let mut named = Vec::new();
        for path in self.files.iter().filter(is_suspect) {
            let Some(file) = self.repository.file(path) else { continue };
            named.extend(paths_in(&file.text).map(|it| (path.as_path(), it.to_owned())));
        }
        Unfollowed(named)
    }
}

impl Unfollowed<'_> {
    /// `relative` is the chart's path from the repository's root.
    pub fn names(&self, chart: &Path, relative: &Path) -> bool {
        let own = source::path_name(relative);
        self.0.iter().any(|(file, written)| {
            let is_named = match written.split_once(['{', '*', '$']) {
                Some((start, _)) => !start.is_empty() && own.starts_with(start),
                None => relative == Path::new(written),
            };
            is_named && !file.starts_with(chart)
        })
    }
}

/// From the repository's root. The text need not parse.
fn paths_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"':,}".contains(c));
    let pairs = words.filter(|word| !word.is_empty()).tuple_windows();
    pairs
        .filter(|(key, _)| matches!(key.trim_start_matches(['{', '[']), "chart" | "path"))
        .map(|(_, value)| value.trim_start_matches("./").trim_start_matches('/'))
}
