//! Finds the files of a command, and reads them into environments.

use std::mem::take;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::config::Config;
use super::environment::{Environment, Workspace};
use super::live::{self, Cluster};
use super::overlay::Overlay;
use super::read::{self, Loader, Plan, Unrendered};
use super::render::{self, PLAIN_FILES, Rendered};
use crate::finding::{Checked, InputNote, InputReason, Notes, RenderReason};
use crate::source::{self, Excluded, FileId, Found, InputError, Result, Sources};
use crate::words;

/// The file of an `apply` event.
pub struct Change {
    pub name: String,
    pub path: PathBuf,
}

/// What to read. The rest is in the [`Config`], which a repository can set; these it cannot.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub paths: &'a [PathBuf],
    /// The cluster of `--live`, which serves every environment.
    pub live: Option<Cluster<'a>>,
    /// The file that standard input stands for.
    pub stdin_filename: Option<&'a Path>,
    pub changes: &'a [Change],
    /// The only environment that is wanted.
    pub environment: Option<&'a str>,
    /// Whether folders that repeat one another are environments. If not, the later counts.
    pub splits_folders: bool,
    /// The folder of `--charts`.
    pub charts: Option<&'a Path>,
    pub fetches: bool,
    /// What to read in place of the disk and the cluster.
    pub overlay: Option<&'a Overlay>,
}

/// What an environment is read from.
#[derive(Default)]
pub(super) struct Contents {
    /// Empty if the input is not divided into environments.
    pub name: String,
    pub files: Vec<FileId>,
    /// Of these, only nodes, pools and dumps are read.
    pub cluster_files: Vec<FileId>,
    pub rendered: Option<Rendered>,
}

/// The input, rendered and divided into environments.
pub(super) struct Discovered {
    /// An environment without a name is in it already. The others are yet to be read.
    pub workspace: Workspace,
    pub contents: Vec<Contents>,
    /// The plain files with nodes, pools or objects of a dump.
    pub cluster_files: Vec<FileId>,
    /// Nothing was recognised, which is the workspace's only error.
    pub is_empty: bool,
}

pub fn load(
    request: &Request,
    config: &Config,
    sources: &mut Sources,
    notes: &mut Notes,
) -> Result<Workspace> {
    // First, so that a cluster out of reach is reported before a long rendering.
    let dump = request.live.map(|cluster| {
        let dump =
            |sources: &mut _, notes: &mut _| live::dump(cluster, &config.options, sources, notes);
        match request.overlay {
            Some(overlay) => overlay.cluster(sources, notes, dump),
            None => dump(sources, notes),
        }
    });
    let dump = dump.transpose()?;
    let Discovered { mut workspace, contents, .. } =
        discover(request, config, dump, sources, notes)?;
    for contents in contents.iter().filter(|contents| !contents.name.is_empty()) {
        let environment =
            read_environment(contents, dump, request, config, sources, notes, &mut workspace)?;
        workspace.environments.push(environment);
    }
    count(&workspace, notes);
    Ok(workspace)
}

pub(super) fn discover(
    request: &Request,
    config: &Config,
    dump: Option<FileId>,
    sources: &mut Sources,
    notes: &mut Notes,
) -> Result<Discovered> {
    let mut workspace = Workspace::default();
    let (files, rendered) = gather(request, config, sources, notes, &mut workspace)?;
    let options = config.options(None)?;
    let mut unrendered = Unrendered::among(&files, notes);
    let mut loader = Loader::new(&options, config.render);
    let read = loader.read_files(&files, &mut unrendered, sources, notes)?;
    workspace.errors.append(&mut loader.errors);
    let has_paths = !request.paths.is_empty();
    let is_empty = read.is_empty() && rendered.is_empty() && workspace.errors.is_empty();
    if has_paths && is_empty {
        workspace.errors.push(nothing_recognised(request.paths, config, notes));
    }
    let (duplicates, mut folders) = loader.definitions.split(&read, sources)?;
    workspace.duplicates = duplicates;
    workspace.ignores = take(&mut loader.ignores);
    if !config.render {
        unrendered.add_deployers(&read, sources);
    }
    workspace.unapplied_patches = unrendered.into_patches();

    folders.retain(|_| request.splits_folders || request.environment.is_some() || config.render);
    if config.render && has_paths && folders.is_empty() && (loader.has_more || rendered.is_empty())
    {
        folders.push(Plan { name: PLAIN_FILES.to_owned(), files: read.clone() });
    }
    let all = contents(folders, rendered, &loader.cluster_files);
    let unknown = config.environments.keys().filter(|name| !all.iter().any(|it| it.name == **name));
    notes.about(InputNote::UnknownEnvironments, unknown);
    let (mut contents, cluster_files) =
        (select(all, request.environment)?, loader.cluster_files.clone());
    if contents.is_empty() {
        contents.push(Contents { files: read, ..Contents::default() });
        let environment = finish(loader, dump, request, sources, notes, &mut workspace)?;
        workspace.environments.push(environment);
    }
    Ok(Discovered { workspace, contents, cluster_files, is_empty })
}

/// Adds its errors and ignores to `workspace`.
pub(super) fn read_environment(
    Contents { name, files, cluster_files, rendered }: &Contents,
    dump: Option<FileId>,
    request: &Request,
    config: &Config,
    sources: &mut Sources,
    notes: &mut Notes,
    workspace: &mut Workspace,
) -> Result<Environment> {
    let options = config.options(Some(name))?;
    let (mut loader, mut duplicates) = (Loader::new(&options, config.render), Vec::new());
    cluster_files.iter().for_each(|&file| loader.read_again(file, true, sources));
    files.iter().for_each(|&file| loader.read_again(file, false, sources));
    if let Some(rendered) = &rendered {
        take(&mut loader.definitions);
        loader.read_rendered(rendered.file, sources);
        duplicates = loader.definitions.split(&[rendered.file], sources)?.0;
        workspace.ignores.append(&mut loader.ignores);
    }
    let mut environment = finish(loader, dump, request, sources, notes, workspace)?;
    rendered.iter().for_each(|rendered| environment.notes.extend(&rendered.notes));
    Ok(Environment { name: Some(name.clone()), duplicates, ..environment })
}

/// Like [`load`], for one file that is not on disk.
#[cfg(fuzzing)]
pub fn load_bytes(
    path: &str,
    bytes: &[u8],
    options: &crate::platform::Options,
    sources: &mut Sources,
) -> Workspace {
    let (mut loader, mut workspace) = (Loader::new(options, false), Workspace::default());
    let found = Found {
        path: path.into(),
        real_path: path.into(),
        named: true,
        is_stdin: false,
        text: None,
    };
    let (text, notes) = (bytes.to_vec().into(), &mut Notes::default());
    loader.read_text(&found, text, &mut Unrendered::default(), sources, notes);
    let (platforms, notes) = loader.finish(&mut workspace.errors);
    workspace.environments.push(Environment { platforms, notes, ..Environment::default() });
    workspace
}

/// The plain files, and what was rendered from the others.
fn gather(
    request: &Request,
    config: &Config,
    sources: &mut Sources,
    notes: &mut Notes,
    workspace: &mut Workspace,
) -> Result<(Vec<Found>, Vec<Rendered>)> {
    if !config.render && (request.fetches || request.charts.is_some()) {
        return Err(InputError::new("--fetch and --charts are for rendering").help("add --render"));
    }
    let charts = request.charts.map(|path| {
        let folder = path.canonicalize().ok().filter(|folder| folder.is_dir());
        folder.ok_or_else(|| InputError::new(format!("{} is not a folder", path.display())))
    });
    let (charts, cache) =
        (charts.transpose()?, request.fetches.then(render::cache_folder).transpose()?);
    // These may lie in a folder of the input, and are no part of it.
    let others = request.changes.iter().map(|change| &*change.path).chain(request.stdin_filename);
    let others = others.filter_map(|path| path.canonicalize().ok());
    let paths = others.chain(charts.clone()).chain(cache.clone()).collect();
    let repositories = if config.render { render::repositories(request.paths) } else { Vec::new() };
    let mut walk = source::walk(
        request.paths,
        &Excluded { patterns: config.exclude.clone(), paths, outside_of: repositories.clone() },
    );
    workspace.errors.append(&mut walk.errors);
    let hidden = walk.git_ignored.iter().filter(|path| path.is_dir() || read::is_opened(path));
    notes.about(InputNote::HiddenByGitignore, hidden.map(|path| source::path_name(path)));
    if let Some(name) = request.stdin_filename {
        walk.files.iter_mut().filter(|found| found.is_stdin).for_each(|found| found.call(name));
    }
    if let Some(overlay) = request.overlay {
        walk.files.iter_mut().try_for_each(|found| overlay.fill(found))?;
    }
    for link in walk.links_out.iter().filter(|link| read::is_opened(link)) {
        notes.not_checked(
            source::path_name(link),
            None,
            InputReason::Render(RenderReason::OutsideRepository),
        );
    }
    if !config.render {
        return Ok((walk.files, Vec::new()));
    }
    let (charts, cache, namespace) =
        (charts.as_deref(), cache.as_deref(), config.options.namespace.as_deref());
    let edited = request.overlay.map(|overlay| &overlay.files);
    let settings = render::Settings { charts, cache, namespace, edited };
    let rendered = render::render(&repositories, &mut walk.files, &settings, sources, notes)?;
    Ok((walk.files, rendered))
}

/// Empty if the input is one environment without a name.
fn contents(
    folders: Vec<Plan>,
    rendered: Vec<Rendered>,
    cluster_files: &[FileId],
) -> Vec<Contents> {
    let is_shared =
        |file: &&FileId| folders.iter().all(|plan| plan.files.binary_search(file).is_ok());
    let cluster_files = cluster_files.iter().filter(is_shared).copied().collect_vec();
    let mut plain = folders
        .into_iter()
        .map(|Plan { name, files }| Contents { name, files, ..Contents::default() })
        .collect_vec();
    let mut all = Vec::new();
    for rendered in rendered {
        let contents = match plain.iter().position(|it| it.name == rendered.name) {
            Some(index) => plain.remove(index),
            None => Contents {
                name: rendered.name.clone(),
                cluster_files: cluster_files.clone(),
                ..Contents::default()
            },
        };
        all.push(Contents { rendered: Some(rendered), ..contents });
    }
    all.extend(plain);
    all
}

fn select(mut all: Vec<Contents>, wanted: Option<&str>) -> Result<Vec<Contents>> {
    let Some(wanted) = wanted else { return Ok(all) };
    check_name(wanted, &all.iter().map(|contents| contents.name.clone()).collect_vec())?;
    all.retain(|contents| contents.name == wanted);
    Ok(all)
}

pub(super) fn check_name(wanted: &str, names: &[String]) -> Result<()> {
    if !names.iter().any(|name| name == wanted) {
        let error = format!("there is no environment `{}`", words::excerpt(wanted));
        return Err(InputError::new(error).help(words::suggest(wanted, names)));
    }
    Ok(())
}

fn finish(
    mut loader: Loader,
    live_dump: Option<FileId>,
    request: &Request,
    sources: &mut Sources,
    notes: &mut Notes,
    workspace: &mut Workspace,
) -> Result<Environment> {
    if let Some(dump) = live_dump {
        workspace.ignores.extend(loader.read_live(dump, sources)?);
    }
    for Change { name, path } in request.changes {
        loader.read_change(name, path, sources, notes)?;
    }
    let short_names = take(&mut loader.short_names);
    let (platforms, notes) = loader.finish(&mut workspace.errors);
    Ok(Environment { platforms, notes, short_names, ..Environment::default() })
}

fn nothing_recognised(paths: &[PathBuf], config: &Config, notes: &Notes) -> InputError {
    let help = match notes.unchecked().next().filter(|_| !config.render) {
        Some(entry) => format!("{} must be rendered first: pass --render", entry.id),
        None => "it reads Proxmox HA files, Kubernetes and KubeFleet objects, Terraform plans in \
                 JSON, and plans with `apiVersion: ha-rules/v1`"
            .to_owned(),
    };
    InputError::new(format!("nothing in {} was recognised", words::paths(paths))).help(help)
}

/// A workload counts in each environment that has it. The nodes are those of the largest.
pub(super) fn count(workspace: &Workspace, notes: &mut Notes) {
    let each = || workspace.environments.iter().filter_map(|it| it.notes.checked);
    notes.checked = Some(Checked {
        workloads: each().map(|checked| checked.workloads).sum(),
        nodes: each().map(|checked| checked.nodes).max().unwrap_or(0),
    });
    notes.environments = workspace.environments.iter().filter_map(|it| it.name.clone()).collect();
}
