//! Finds the files under the paths given: each once, in a fixed order.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::decode::{Text, unreadable};
use super::error::InputError;

/// What lies beside `priv` in `/etc/pve`, or in the folder of one of its nodes.
const PROXMOX_MARKS: [&str; 13] = [
    ".members",
    "authkey.pub",
    "corosync.conf",
    "datacenter.cfg",
    "ha/groups.cfg",
    "ha/manager_status",
    "ha/resources.cfg",
    "ha/rules.cfg",
    "lxc",
    "pve-root-ca.pem",
    "qemu-server",
    "storage.cfg",
    "user.cfg",
];

/// Proxmox keeps its keys and passwords in `priv`.
fn is_never_entered(path: &Path) -> bool {
    let is_in_proxmox = || PROXMOX_MARKS.iter().any(|mark| path.with_file_name(mark).exists());
    path.ends_with(".git") || path.ends_with("priv") && is_in_proxmox()
}

/// What output calls a path: with `/` between folders on every system.
pub fn path_name(path: &Path) -> String {
    path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

pub struct Found {
    /// As the user would write it; `-` is standard input.
    pub path: PathBuf,
    /// With links resolved; empty for standard input.
    pub real_path: PathBuf,
    /// Named on the command line, rather than met in a folder.
    pub named: bool,
    pub is_stdin: bool,
    /// What to read in place of the file.
    pub text: Option<Text>,
}

impl Found {
    pub fn name(&self) -> String {
        if self.real_path.as_os_str().is_empty() { "<stdin>".into() } else { path_name(&self.path) }
    }

    /// Lets standard input stand for a file.
    pub fn call(&mut self, path: &Path) {
        self.path = path.to_owned();
        self.real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    }
}

/// What to leave out of a folder, by real path. A path that is named is read all the same.
#[derive(Clone, Default)]
pub struct Excluded {
    pub patterns: Option<Gitignore>,
    pub paths: Vec<PathBuf>,
    /// If there are any, no link is followed out of these folders.
    pub outside_of: Vec<PathBuf>,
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

#[derive(Default)]
pub struct Walk {
    pub files: Vec<Found>,
    /// One for each path that could not be read.
    pub errors: Vec<InputError>,
    /// The outermost files and folders that a `.gitignore` hid.
    pub git_ignored: Vec<PathBuf>,
    /// Those that [`Excluded::outside_of`] stopped.
    pub links_out: Vec<PathBuf>,
}

pub fn walk(paths: &[PathBuf], excluded: &Excluded) -> Walk {
    let mut walker = Walker { excluded, walk: Walk::default(), seen: FxHashSet::default() };
    for path in paths {
        let is_stdin = path == Path::new("-");
        let named =
            |real_path| Found { path: path.clone(), real_path, named: true, is_stdin, text: None };
        if is_stdin {
            walker.add(named(PathBuf::new()));
            continue;
        }
        // A pipe, as from `<(helm template ...)`, has no real path.
        let real_path = path.canonicalize().unwrap_or_else(|_| path.clone());
        match path.metadata() {
            // As from `/etc/pve/*`.
            Ok(metadata) if metadata.is_dir() && is_never_entered(&real_path) => {}
            Ok(metadata) if metadata.is_dir() => walker.folder(path, real_path),
            Ok(_) => walker.add(named(real_path)),
            Err(error) => walker.walk.errors.push(unreadable(&path_name(path), &error)),
        }
    }
    walker.walk
}

struct Walker<'a> {
    excluded: &'a Excluded,
    walk: Walk,
    seen: FxHashSet<PathBuf>,
}

/// What lies under one folder. No link is followed.
#[derive(Default)]
struct Listing {
    /// Each as it would be written, and with links resolved.
    files: Vec<(PathBuf, PathBuf)>,
    links: Vec<PathBuf>,
    git_ignored: Vec<PathBuf>,
    errors: Vec<InputError>,
}

impl Walker<'_> {
    fn add(&mut self, found: Found) {
        if self.seen.insert(found.real_path.clone()) {
            self.walk.files.push(found);
        }
    }

    fn add_met(&mut self, path: &Path, real_path: PathBuf) {
        self.add(Found {
            path: without_dot(path),
            real_path,
            named: false,
            is_stdin: false,
            text: None,
        });
    }

    /// Links come after all else, so that a file goes by its own name and a loop leads nowhere new.
    fn folder(&mut self, path: &Path, real_path: PathBuf) {
        let mut walked = vec![real_path.clone()];
        let mut links = VecDeque::from(self.files_under(path, &real_path));
        while let Some(link) = links.pop_front() {
            let Ok(target) = link.canonicalize() else { continue };
            let bounds = &self.excluded.outside_of;
            if !bounds.is_empty() && !bounds.iter().any(|folder| target.starts_with(folder)) {
                self.walk.links_out.push(without_dot(&link));
                continue;
            }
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
        // In a repository, a `.gitignore` above it does not count.
        let above = real_root.ancestors().take_while_inclusive(|it| !it.join(".git").exists());
        let mut rules = above.skip(1).filter_map(gitignore).collect_vec();
        rules.reverse();
        let mut listing = Listing::default();
        self.list(root, real_root, Some(&rules), &mut listing);
        if listing.files.is_empty() && listing.links.is_empty() {
            // A folder that git ignores whole, such as rendered output, was named on purpose.
            listing = Listing::default();
            self.list(root, real_root, None, &mut listing);
        }
        listing.files.into_iter().for_each(|(path, real_path)| self.add_met(&path, real_path));
        self.walk.git_ignored.append(&mut listing.git_ignored);
        self.walk.errors.append(&mut listing.errors);
        listing.links
    }

    /// `rules` are those of the folders above, outermost first; `None` to obey no `.gitignore`.
    fn list(&self, folder: &Path, real: &Path, rules: Option<&[Gitignore]>, listing: &mut Listing) {
        let entries = folder.read_dir().and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
        let entries = match entries {
            Ok(entries) => entries.into_iter().sorted_by_key(std::fs::DirEntry::file_name),
            Err(error) => return listing.errors.push(unreadable(&path_name(folder), &error)),
        };
        let with_own = rules.and_then(|rules| Some([rules, &[gitignore(real)?]].concat()));
        let rules = with_own.as_deref().or(rules);
        for entry in entries {
            let (path, real_path) = (entry.path(), real.join(entry.file_name()));
            let Ok(kind) = entry.file_type() else { continue };
            if self.excluded.covers(&real_path, kind.is_dir()) || path.ends_with(".gitignore") {
                continue;
            }
            let verdicts = rules.iter().flat_map(|rules| rules.iter().rev());
            let mut verdicts = verdicts.map(|rule| rule.matched(&real_path, kind.is_dir()));
            if verdicts.find(|verdict| !verdict.is_none()).is_some_and(|it| it.is_ignore()) {
                listing.git_ignored.push(without_dot(&path));
            } else if kind.is_dir() {
                self.list(&path, &real_path, rules, listing);
            } else if kind.is_symlink() {
                listing.links.push(path);
            } else if kind.is_file() {
                listing.files.push((path, real_path));
            }
        }
    }
}

/// Only a plain file is opened: a pipe of that name would never end.
fn gitignore(folder: &Path) -> Option<Gitignore> {
    let path = folder.join(".gitignore");
    path.is_file().then(|| Gitignore::new(path).0)
}

fn without_dot(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}
