//! Finds the files of a command, and reads them into environments.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::config::Config;
use super::environment::{Environment, Workspace};
use super::read::{self, Loader, Plan, Unrendered};
use crate::finding::{Checked, InputNote, Notes};
use crate::source::{self, Excluded, Found, InputError, Result, Sources};
use crate::words;

/// The file of an `apply` event.
pub struct Change {
    pub name: String,
    pub path: PathBuf,
}

/// What to read. The rest is in the [`Config`].
pub struct Request<'a> {
    pub paths: &'a [PathBuf],
    /// The file that standard input stands for.
    pub stdin_filename: Option<&'a Path>,
    pub changes: &'a [Change],
    /// The only environment that is wanted.
    pub environment: Option<&'a str>,
    /// Whether folders that repeat one another are environments. If not, the later counts.
    pub splits_folders: bool,
}

pub fn load(
    request: &Request,
    config: &Config,
    sources: &mut Sources,
    notes: &mut Notes,
) -> Result<Workspace> {
    let options = config.options()?;
    let mut workspace = Workspace::default();
    let files = find_files(request, config, notes, &mut workspace.errors);
    let mut unrendered = Unrendered::among(&files, notes);
    let mut loader = Loader::new(&options);
    let read = loader.read_files(&files, &mut unrendered, sources, notes)?;
    if read.is_empty() && loader.errors.is_empty() && workspace.errors.is_empty() {
        workspace.errors.push(nothing_recognised(request.paths, notes));
    }
    let (duplicates, folders) = loader.definitions.split(&read, sources)?;
    workspace.duplicates = duplicates;
    workspace.ignores = std::mem::take(&mut loader.ignores);
    workspace.errors.append(&mut loader.errors);
    workspace.unapplied_patches = unrendered.into_patches();
    let mut secrets = std::mem::take(&mut loader.secrets);

    let splits = request.splits_folders || request.environment.is_some();
    let plans = select(if splits { folders } else { Vec::new() }, request.environment)?;
    let mut finish = |mut loader: Loader, name, sources: &mut Sources| {
        for Change { name, path } in request.changes {
            loader.read_change(name, path, sources, notes)?;
        }
        secrets.append(&mut loader.secrets);
        let (platforms, notes) = loader.finish(&mut workspace.errors);
        workspace.environments.push(Environment { name, platforms, notes });
        Ok(())
    };
    if plans.is_empty() {
        finish(loader, None, sources)?;
    } else {
        drop(loader);
        for Plan { name, files } in plans {
            let mut loader = Loader::new(&options);
            files.iter().for_each(|&file| loader.read_again(file, sources));
            finish(loader, Some(name), sources)?;
        }
    }
    read::erase(secrets, sources);
    count(&workspace, notes);
    Ok(workspace)
}

/// Like [`load`], for one file that is not on disk.
#[cfg(fuzzing)]
pub fn load_bytes(
    path: &str,
    bytes: &[u8],
    options: &crate::platform::Options,
    sources: &mut Sources,
) -> Workspace {
    let (mut loader, mut workspace) = (Loader::new(options), Workspace::default());
    let found = Found { path: path.into(), real_path: path.into(), named: true, is_stdin: false };
    let (text, notes) = (bytes.to_vec().into(), &mut Notes::default());
    loader.read_text(&found, text, &mut Unrendered::default(), sources, notes);
    read::erase(std::mem::take(&mut loader.secrets), sources);
    let (platforms, notes) = loader.finish(&mut workspace.errors);
    workspace.environments.push(Environment { name: None, platforms, notes });
    workspace
}

fn find_files(
    request: &Request,
    config: &Config,
    notes: &mut Notes,
    errors: &mut Vec<InputError>,
) -> Vec<Found> {
    // A file to apply may lie in a folder of the input, and is no part of it.
    let later = request.changes.iter().map(|change| &*change.path).chain(request.stdin_filename);
    let paths = later.filter_map(|path| path.canonicalize().ok()).collect();
    let excluded = Excluded { patterns: config.exclude.clone(), paths };
    let mut walk = source::walk(request.paths, &excluded);
    errors.append(&mut walk.errors);
    let hidden = walk.git_ignored.iter().filter(|path| path.is_dir() || read::is_opened(path));
    notes.about(InputNote::HiddenByGitignore, hidden.map(|path| source::path_name(path)));
    if let Some(name) = request.stdin_filename {
        walk.files.iter_mut().filter(|found| found.is_stdin).for_each(|found| found.call(name));
    }
    walk.files
}

fn select(mut plans: Vec<Plan>, wanted: Option<&str>) -> Result<Vec<Plan>> {
    let Some(wanted) = wanted else { return Ok(plans) };
    let names = plans.iter().map(|plan| &plan.name).collect_vec();
    if !names.iter().any(|name| *name == wanted) {
        let error = format!("there is no environment `{}`", words::excerpt(wanted));
        return Err(InputError::new(error).help(words::suggest(wanted, names)));
    }
    plans.retain(|plan| plan.name == wanted);
    Ok(plans)
}

fn nothing_recognised(paths: &[PathBuf], notes: &Notes) -> InputError {
    let help = match notes.unchecked().next() {
        Some(entry) => format!("{} must be rendered first: pass --render", entry.id),
        None => "it reads Proxmox HA files, Kubernetes and KubeFleet objects, Terraform plans in \
                 JSON, and plans with `apiVersion: ha-rules/v1`"
            .to_owned(),
    };
    InputError::new(format!("nothing in {} was recognised", words::paths(paths))).help(help)
}

/// A workload counts in each environment that has it. The nodes are those of the largest.
fn count(workspace: &Workspace, notes: &mut Notes) {
    let each = || workspace.environments.iter().filter_map(|it| it.notes.checked);
    notes.checked = Some(Checked {
        workloads: each().map(|checked| checked.workloads).sum(),
        nodes: each().map(|checked| checked.nodes).max().unwrap_or(0),
    });
    notes.environments = workspace.environments.iter().filter_map(|it| it.name.clone()).collect();
}
