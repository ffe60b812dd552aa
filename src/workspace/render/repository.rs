//! The checkout. Every path that its content names is resolved here, and must stay inside it.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::tools::Content;
use super::tree::{File, Tree};
use crate::edit::EditedFiles;
use crate::finding::RenderReason;
use crate::source::{self, Excluded, InputError};

pub type Rendering<T> = Result<T, RenderReason>;

pub struct Repository {
    /// A real path, like all that are passed around.
    pub root: PathBuf,
    working_folder: PathBuf,
    /// Their addresses, as [`same_url`] compares them.
    remotes: Vec<String>,
    edited: EditedFiles,
    files: Memo<Option<Arc<File>>>,
    documents: Memo<Rendering<Arc<[Tree]>>>,
}

type Memo<T> = Mutex<FxHashMap<PathBuf, T>>;

/// The lock is not held meanwhile, since parsing runs on the same threads as its callers.
fn remembered<T: Clone>(memo: &Memo<T>, path: &Path, make: impl FnOnce() -> T) -> T {
    let lock = || memo.lock().unwrap_or_else(PoisonError::into_inner);
    let known = lock().get(path).cloned();
    known.unwrap_or_else(|| {
        let made = make();
        lock().entry(path.to_owned()).or_insert(made).clone()
    })
}

/// The nearest folder with a `.git`; else the working folder, if it holds `path`.
pub fn root_of(path: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().ok()?;
    let with_git = path.ancestors().find(|folder| folder.join(".git").exists());
    let working = working_folder();
    let with_git = with_git.or(Some(&*working).filter(|folder| path.starts_with(folder)));
    with_git.or(path.ancestors().find(|it| it.is_dir())).map(Path::to_owned)
}

fn working_folder() -> PathBuf {
    Path::new(".").canonicalize().unwrap_or_default()
}

impl Repository {
    pub fn new(root: PathBuf, edited: EditedFiles) -> Self {
        let (files, documents) = Default::default();
        Self {
            remotes: remotes(&root),
            root,
            working_folder: working_folder(),
            edited,
            files,
            documents,
        }
    }

    pub fn has_remote(&self, url: &str) -> bool {
        self.remotes.contains(&plain_url(url))
    }

    pub fn contains(&self, real_path: &Path) -> bool {
        let inside = real_path.strip_prefix(&self.root);
        inside.is_ok_and(|inside| !inside.iter().any(|part| part.eq_ignore_ascii_case(".git")))
    }

    /// `folder/written` with each `..` taken away, as Go joins paths. Links are not resolved.
    pub fn join(&self, folder: &Path, written: &str) -> Rendering<PathBuf> {
        let mut path = folder.to_owned();
        for part in Path::new(written).components() {
            match part {
                Component::Normal(name) => path.push(name),
                Component::CurDir => {}
                Component::ParentDir if path != self.root => drop(path.pop()),
                _ => return Err(RenderReason::OutsideRepository),
            }
        }
        Ok(path)
    }

    /// With links resolved. `None` if there is nothing at `path`.
    pub fn real(&self, path: &Path) -> Rendering<Option<PathBuf>> {
        match path.canonicalize() {
            Ok(real) if !self.contains(&real) => Err(RenderReason::OutsideRepository),
            real => Ok(real.ok()),
        }
    }

    /// What `written` names from `folder`, or from the root if it starts with a slash.
    pub fn find(&self, folder: &Path, written: &str) -> Rendering<PathBuf> {
        let folder = if written.starts_with('/') { &self.root } else { folder };
        let path = self.join(folder, written.trim_start_matches('/'))?;
        self.real(&path)?.ok_or(RenderReason::MissingPath)
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// As the user would write it, from the working folder.
    pub fn name(&self, path: &Path) -> String {
        let common = self.working_folder.ancestors().enumerate();
        let mut common = common.filter(|(_, it)| self.contains(it) || *it == self.working_folder);
        let relative = common.find_map(|(levels_up, folder)| {
            Some(PathBuf::from("../".repeat(levels_up)).join(path.strip_prefix(folder).ok()?))
        });
        let name = source::path_name(relative.as_deref().unwrap_or(path));
        if name.is_empty() { ".".to_owned() } else { name.trim_end_matches('/').to_owned() }
    }

    /// The files at any depth, by the paths that they are met under. None is opened.
    pub fn files_under(&self, folder: &Path) -> Vec<PathBuf> {
        let excluded = Excluded { outside_of: vec![self.root.clone()], ..Excluded::default() };
        let walk = source::walk(&[folder.to_owned()], &excluded);
        walk.files.into_iter().map(|found| found.path).chain(walk.links_out).collect()
    }

    /// What Helm and Kustomize are given for this file.
    pub fn content(&self, real_path: &Path) -> Content {
        match self.edited.get(real_path) {
            Some(file) => Content::Text(file.after.content.clone()),
            None => Content::Copy(real_path.to_owned()),
        }
    }

    pub fn file(&self, real_path: &Path) -> Option<Arc<File>> {
        remembered(&self.files, real_path, || {
            let text = match self.content(real_path) {
                Content::Text(text) => text,
                Content::Copy(path) => {
                    path.is_file().then(|| source::read_path(&path))?.ok()??.content
                }
            };
            Some(Arc::new(File { name: self.name(real_path), real_path: real_path.into(), text }))
        })
    }

    pub fn documents(&self, real_path: &Path) -> Rendering<Arc<[Tree]>> {
        remembered(&self.documents, real_path, || {
            let file = self.file(real_path).ok_or(RenderReason::MissingPath)?;
            let not_parsed = |(line, InputError { message, help, .. })| RenderReason::NotParsed {
                place: format!("{}:{line}", file.name),
                error: message,
                help,
            };
            Tree::parse_file(&file).map(Arc::from).map_err(not_parsed)
        })
    }

    /// The first document; null if the file has none.
    pub fn document(&self, real_path: &Path) -> Rendering<Tree> {
        Ok(self.documents(real_path)?.first().cloned().unwrap_or_default())
    }

    /// Like [`Self::document`], for a file that need not be there.
    pub fn optional_document(&self, path: &Path) -> Rendering<Tree> {
        self.real(path)?.map_or(Ok(Tree::default()), |real| self.document(&real))
    }

    /// Whether the file is YAML or JSON with an `apiVersion` and a `kind`. It need not parse.
    pub fn is_manifest(&self, real_path: &Path) -> bool {
        is_yaml_or_json(real_path) && self.has_objects(real_path)
    }

    /// Whether the file is YAML or JSON with one of these words.
    pub fn mentions(&self, real_path: &Path, words: &[&str]) -> bool {
        let file = is_yaml_or_json(real_path).then(|| self.file(real_path)).flatten();
        file.is_some_and(|file| words.iter().any(|word| file.text.contains(word)))
    }

    pub fn has_objects(&self, real_path: &Path) -> bool {
        let has = |file: &File, key| source::declared(&file.text, key).next().is_some();
        self.file(real_path).is_some_and(|file| has(&file, "apiVersion") && has(&file, "kind"))
    }
}

/// The addresses of the remotes, but not those of submodules.
fn remotes(root: &Path) -> Vec<String> {
    let read = |path: PathBuf| path.is_file().then(|| std::fs::read_to_string(path).ok()).flatten();
    // In a worktree or submodule, `.git` is a file that names the real folder.
    let link = read(root.join(".git")).unwrap_or_default();
    let git = root.join(link.strip_prefix("gitdir:").map_or(".git", str::trim));
    let git = git.join(read(git.join("commondir")).unwrap_or_default().trim());
    let (mut is_submodule, mut urls) = (false, Vec::new());
    for line in read(git.join("config")).unwrap_or_default().lines().map(str::trim) {
        if line.starts_with('[') {
            is_submodule = line.starts_with("[submodule");
        } else if let Some((key, url)) = line.split_once('=').filter(|_| !is_submodule) {
            urls.extend((key.trim() == "url").then(|| plain_url(url)));
        }
    }
    urls
}

pub fn is_yaml_or_json(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|it| ending == *it))
}

pub fn same_url(a: &str, b: &str) -> bool {
    plain_url(a) == plain_url(b)
}

/// Without scheme, user, case and `.git`.
fn plain_url(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let url = url.split_once("://").map_or(&url[..], |(_, rest)| rest);
    let url = url.split_once('@').map_or(url, |(_, rest)| rest);
    url.trim_end_matches('/').trim_end_matches(".git").replacen(":22/", "/", 1).replace(':', "/")
}
