//! A revision's files in a temporary folder. The checkout and its index are only read.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use itertools::Itertools;
use tempfile::TempDir;

use super::interrupt::InterruptGuard;
use super::process::{self, Limits, Program, RunError};
use crate::source::{self, InputError, Result};
use crate::words;

const LIMITS: Limits = Limits { time: Duration::from_secs(600), output_bytes: 1 << 30 };
/// With these, git runs no hook and writes nothing beside the index that it is given.
const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
];
/// What versions of git say of a file that a partial clone has left on the server.
const NOT_FETCHED: [&str; 2] = ["promisor remote", "unable to read sha1 file"];
const SUBMODULE_MODE: &str = "160000 ";

/// A commit of the repository that holds the working folder.
pub struct Revision {
    git: Program,
    /// Real paths, like all that are passed around.
    pub root: PathBuf,
    pub working_folder: PathBuf,
    commit: String,
}

impl Revision {
    pub fn find(name: &str) -> Result<Self> {
        let git = Program::require("git", "--base", "https://git-scm.com/downloads")?;
        let working_folder = Path::new(".").canonicalize().map_err(cannot_copy)?;
        let root = run(&git, &working_folder, None, &["rev-parse", "--show-toplevel"]);
        let root = root.map_err(|error| match error.message.contains("not a git repository") {
            true => InputError::new("--base needs a Git repository, and this folder is in none")
                .help("`cd` into the checkout, or compare two folders: ha-rules diff BEFORE AFTER"),
            false => error,
        })?;
        let root = Path::new(&root).canonicalize().map_err(cannot_copy)?;
        let commit = format!("{name}^{{commit}}");
        let arguments = ["rev-parse", "--verify", "--quiet", "--end-of-options", &commit];
        match run(&git, &root, None, &arguments) {
            Ok(commit) => Ok(Self { git, root, working_folder, commit }),
            Err(_) => Err(unknown_revision(&git, &root, name)),
        }
    }

    /// From the working folder, if `path` is in the repository. It need not exist.
    pub fn relative(&self, path: &Path) -> Option<PathBuf> {
        let absolute = self.working_folder.join(path);
        let real = absolute.ancestors().find_map(|known| {
            Some(known.canonicalize().ok()?.join(absolute.strip_prefix(known).ok()?))
        });
        let real = real.filter(|real| real.starts_with(&self.root))?;
        let mut above = self.working_folder.ancestors().enumerate();
        let (levels_up, rest) =
            above.find_map(|(levels, folder)| Some((levels, real.strip_prefix(folder).ok()?)))?;
        let steps = std::iter::repeat_n(Component::ParentDir, levels_up).chain(rest.components());
        Some(steps.pad_using(1, |_| Component::CurDir).collect())
    }

    pub fn export(&self) -> Result<Export> {
        let guard = InterruptGuard::new();
        let folder = tempfile::Builder::new().prefix("ha-rules-").tempdir().map_err(cannot_copy)?;
        let real = folder.path().canonicalize().map_err(cannot_copy)?;
        let mut export =
            Export { real, missing_submodules: Vec::new(), _folder: folder, _guard: guard };
        self.write_tree(&self.root, &self.commit, &mut export)?;
        // Rendering finds the root by `.git`, and tells the repository's own sources by its remotes.
        let urls =
            run(&self.git, &self.root, None, &["config", "--get-regexp", r"^remote\..*\.url$"]);
        let urls = urls.unwrap_or_default();
        let urls = urls.lines().filter_map(|line| line.split_once(' '));
        let urls = urls.map(|(_, url)| format!("url = {url}\n")).join("");
        export.write(&self.root.join(".git/config"), urls.as_bytes())?;
        Ok(export)
    }

    fn write_tree(&self, root: &Path, commit: &str, export: &mut Export) -> Result<()> {
        let (index, copy) = (export.real.join("index"), export.copy_of(root));
        fs::create_dir_all(&copy).map_err(cannot_copy)?;
        let git = |arguments: &[&str]| run(&self.git, root, Some(&index), arguments);
        git(&["read-tree", commit])?;
        git(&["checkout-index", "--all", &format!("--prefix={}/", copy.display())])?;
        let entries = git(&["ls-files", "--stage", "-z"])?;
        for entry in entries.split('\0').filter_map(|it| it.strip_prefix(SUBMODULE_MODE)) {
            let Some((commit, path)) = entry.split_once(" 0\t") else { continue };
            let folder = root.join(path);
            // One that is not checked out is empty on the new side too.
            if folder.join(".git").exists() && self.write_tree(&folder, commit, export).is_err() {
                export.missing_submodules.push(path.to_owned());
            }
        }
        Ok(())
    }
}

/// The copy has each file at its whole path under a temporary folder, so that every relative path
/// means the same in it.
pub struct Export {
    real: PathBuf,
    /// Those whose commit is not in their checkout.
    pub missing_submodules: Vec<String>,
    _folder: TempDir,
    _guard: InterruptGuard,
}

impl Export {
    pub fn copy_of(&self, real_path: &Path) -> PathBuf {
        let names = real_path.components().filter(|it| matches!(it, Component::Normal(_)));
        self.real.join("files").join(names.collect::<PathBuf>())
    }

    /// Adds a file that the revision lacks.
    pub fn write(&self, real_path: &Path, content: &[u8]) -> Result<()> {
        let copy = self.copy_of(real_path);
        self.make_folder(copy.parent().unwrap_or(&copy))?;
        let mut file = fs::File::create_new(copy).map_err(cannot_copy)?;
        std::io::Write::write_all(&mut file, content).map_err(cannot_copy)
    }

    /// Leaves out the revision's version of what is read from the checkout.
    pub fn remove(&self, real_path: &Path) -> Result<()> {
        match self.copy_of(real_path).canonicalize() {
            Ok(copy) if !copy.starts_with(&self.real) => Ok(()),
            Ok(copy) if copy.is_dir() => fs::remove_dir_all(copy).map_err(cannot_copy),
            Ok(copy) => fs::remove_file(copy).map_err(cannot_copy),
            Err(_) => Ok(()),
        }
    }

    /// Does the work in the copy of `folder`, so that both sides name their files alike.
    pub fn within<T>(&self, folder: &Path, work: impl FnOnce() -> T) -> Result<T> {
        let copy = self.copy_of(folder);
        self.make_folder(&copy)?;
        std::env::set_current_dir(copy).map_err(cannot_copy)?;
        let result = work();
        std::env::set_current_dir(folder).map_err(cannot_copy)?;
        Ok(result)
    }

    /// A link in the revision must not lead this out of the copy.
    fn make_folder(&self, copy: &Path) -> Result<()> {
        let real = copy.ancestors().find_map(|folder| folder.canonicalize().ok());
        match real.is_some_and(|real| real.starts_with(&self.real)) {
            true => fs::create_dir_all(copy).map_err(cannot_copy),
            false => Err(InputError::new("in the base, a link leads out of the repository")
                .help("run ha-rules in the top folder of the repository")),
        }
    }
}

/// From the top of the repository that holds the file, if one does.
pub fn path_in_repository(name: &str) -> String {
    let real = Path::new(name).canonicalize().unwrap_or_default();
    let root = real.ancestors().skip(1).filter(|it| it.is_absolute() && it.join(".git").exists());
    // A submodule's files are shown in the repository around it.
    let root = root.clone().find(|it| it.join(".git").is_dir()).or(root.clone().next());
    let inside = root.and_then(|root| real.strip_prefix(root).ok());
    inside.map_or(name.trim_start_matches("./").to_owned(), source::path_name)
}

fn cannot_copy(error: std::io::Error) -> InputError {
    InputError::new(format!("cannot copy the base revision: {}", source::cause_of(&error)))
}

fn unknown_revision(git: &Program, root: &Path, name: &str) -> InputError {
    let ask = |arguments: &[&str]| run(git, root, None, arguments).unwrap_or_default();
    let shown = words::excerpt(name);
    let branch = name.split(['~', '^']).next().unwrap_or(name);
    let remotes = ask(&["remote"]);
    let on_remote = branch.split_once('/').filter(|(it, _)| remotes.lines().contains(it));
    let is_commit = branch.len() >= 7 && branch.chars().all(|c| c.is_ascii_hexdigit());
    let is_shallow = ask(&["rev-parse", "--is-shallow-repository"]) == "true";
    let remote = remotes.lines().find_or_first(|it| *it == "origin");
    let has_branch = !ask(&["rev-parse", "--verify", "-q", "--end-of-options", branch]).is_empty();
    let fetch = match (on_remote, remote) {
        (_, None) => None,
        _ if has_branch => is_shallow.then(|| vec!["--unshallow".to_owned()]),
        (Some((remote, own)), _) => {
            Some(vec![remote.into(), format!("{own}:refs/remotes/{branch}")])
        }
        (_, Some(remote)) if is_commit => Some(vec![remote.into(), branch.into()]),
        (_, Some(remote)) => Some(vec![remote.into(), format!("{branch}:{branch}")]),
    };
    let help = match fetch.filter(|_| !name.starts_with('-')) {
        Some(fetch) => {
            let fetch = fetch.iter().map(|word| words::shell_word(word)).join(" ");
            format!("if the name is right, get it with `git fetch {fetch}`")
        }
        None => "`git log --oneline --all --decorate` lists the commits and branches".to_owned(),
    };
    let clone = if is_shallow { "this shallow clone" } else { "this repository" };
    InputError::new(format!("{clone} has no revision `{shown}`")).help(help)
}

/// What git printed, without the last line end.
fn run(git: &Program, folder: &Path, index: Option<&Path>, arguments: &[&str]) -> Result<String> {
    let settings = SETTINGS.iter().flat_map(|setting| ["-c", setting]);
    let mut command = git.command(settings.chain(arguments.iter().copied()));
    // A hook's environment names the repository from its own working folder, and names its index.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.current_dir(folder).envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    command.envs([("LC_ALL", "C"), ("GIT_ALLOW_PROTOCOL", "none"), ("GIT_LFS_SKIP_SMUDGE", "1")]);
    let failed = |cause: &str| InputError::new(format!("`git {}` failed: {cause}", arguments[0]));
    match process::run(command, LIMITS) {
        Ok(printed) => Ok(String::from_utf8_lossy(&printed).trim_end_matches('\n').to_owned()),
        Err(RunError::Failed { stderr, .. })
            if NOT_FETCHED.iter().any(|it| stderr.contains(it)) =>
        {
            Err(InputError::new("this clone lacks files of the base revision")
                .help("if it is a partial clone, get them with `git fetch --refetch --no-filter`"))
        }
        Err(RunError::Failed { stderr, .. }) => {
            Err(failed(&stderr.lines().take(4).map(str::trim).join(" ")))
        }
        Err(RunError::Io(error)) => Err(failed(&source::cause_of(&error))),
        Err(_) => Err(failed("it passed a limit on time or output")),
    }
}
