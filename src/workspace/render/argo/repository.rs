//! Tells whether an Argo CD source is this repository, and matches its paths.

use std::path::PathBuf;

use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;

use crate::finding::RenderReason;
use crate::workspace::render::context::Context;
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tree::Tree;

/// What `path` names in the source's repository. Forks and archives have no remote to compare
/// with, so there it is enough that the path exists.
pub fn find(context: &Context, source: &Tree, path: &str) -> Rendering<PathBuf> {
    let repository = context.repository;
    let is_ours = repository.has_remote(source.get("repoURL").text().unwrap_or_default());
    match repository.find(&repository.root, path) {
        found if is_ours => found,
        Err(RenderReason::MissingPath) => Err(RenderReason::OtherRepository),
        _ if context.knows_own_url => Err(RenderReason::OtherRepository),
        found => found,
    }
}

/// For the matchers that know no `**`: there it is two stars, and `a/**/b` does not match `a/b`.
pub fn plain_glob(pattern: &str, star_crosses_folders: bool) -> Rendering<GlobMatcher> {
    let single: String = pattern.chars().dedup_by(|a, b| [*a, *b] == ['*'; 2]).collect();
    glob(&single, star_crosses_folders)
}

pub fn glob(pattern: &str, star_crosses_folders: bool) -> Rendering<GlobMatcher> {
    let mut builder = GlobBuilder::new(pattern.trim_start_matches("./"));
    let glob = builder.literal_separator(!star_crosses_folders).build();
    Ok(glob.map_err(|_| RenderReason::UnsupportedSource)?.compile_matcher())
}
