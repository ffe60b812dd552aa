//! What every rendering needs, and what it reports besides its objects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::repository::Repository;
use super::tools::Tools;
use crate::finding::RenderReason;

pub struct Context<'a> {
    pub repository: &'a Repository,
    pub tools: &'a Tools,
    /// `--charts`
    pub charts: Option<&'a Path>,
    /// With `--fetch`, the folder that downloads are kept in.
    pub cache: Option<&'a Path>,
    /// `--namespace`, or `default`.
    pub namespace: &'a str,
    /// Whether some Application names one of the Git remotes. If so, the others are foreign.
    pub knows_own_url: bool,
}

#[derive(Default)]
pub struct Record {
    /// The files that were read, and the folders of the charts and kustomizations.
    pub used: BTreeSet<PathBuf>,
    /// The files and folders that Flux or Argo CD take manifests from.
    pub named: BTreeSet<PathBuf>,
    /// By id.
    pub unchecked: Vec<(String, RenderReason)>,
}

impl Record {
    pub fn take_paths(&mut self, other: &mut Record) {
        self.used.extend(std::mem::take(&mut other.used));
        self.named.extend(std::mem::take(&mut other.named));
    }

    pub fn names(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.named.contains(it))
    }

    /// What failed to render makes no objects, and is listed under `id`.
    pub fn or_unchecked<T: Default>(&mut self, id: String, result: Result<T, RenderReason>) -> T {
        result.unwrap_or_else(|reason| {
            self.unchecked.push((id, reason));
            T::default()
        })
    }
}
