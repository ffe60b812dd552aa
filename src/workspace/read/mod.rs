//! Reads the paths of a command into one cluster of each platform.

mod definitions;
mod file;
mod kustomize;
mod repeats;
mod secrets;
mod skipped;
mod unrendered;

use std::mem::take;
use std::path::PathBuf;

use itertools::Itertools;

use self::definitions::Definitions;
use self::kustomize::Kustomizations;
use self::repeats::Environments;
use self::skipped::Skipped;
use super::config::Config;
use super::platforms::PLATFORMS;
use crate::finding::{Checked, Finding, Notes};
use crate::platform::{Options, Platform, Reader};
use crate::source::{self, Excluded, Found, InputError, Result, Sources};
use crate::triage::Ignore;
use crate::words;

/// The file of an `apply` event.
pub struct Change {
    pub name: String,
    pub path: PathBuf,
}

/// One cluster of each platform.
pub struct Environment {
    pub platforms: Vec<Box<dyn Platform>>,
}

pub struct Workspace {
    pub environment: Environment,
    /// What could not be read. The platforms hold the rest.
    pub errors: Vec<InputError>,
    /// Those written beside rules and objects.
    pub ignores: Vec<Ignore>,
    duplicates: Vec<Finding>,
    environments: Environments,
    kustomizations: Kustomizations,
}

impl Workspace {
    /// The findings of every platform. One that cannot be judged adds to the errors.
    pub fn lint(&mut self, sources: &Sources, notes: &mut Notes) -> Vec<Finding> {
        let results = self.environment.platforms.iter().map(|platform| platform.lint(notes));
        let (findings, errors): (Vec<_>, Vec<_>) = results.partition_result();
        self.errors.extend(errors);
        let (mixed, findings): (Vec<_>, Vec<_>) = (findings.into_iter().flatten())
            .partition(|finding| self.environments.are_mixed_in(finding, sources));
        if !mixed.is_empty() {
            let mixed = words::count(mixed.len(), "finding");
            notes.add(format!("Left out {mixed} that would set one environment against another."));
        }
        let findings = findings.into_iter().map(|it| self.kustomizations.qualify(it, sources));
        findings.chain(self.duplicates.drain(..)).collect()
    }

    /// For the commands that show no findings.
    pub fn note_duplicates(&self, notes: &mut Notes) {
        if !self.duplicates.is_empty() {
            let subjects = self.duplicates.iter().flat_map(|finding| &finding.subjects).unique();
            notes.add(format!(
                "Where something is defined twice the later counts ({}); `ha-rules lint` shows where.",
                words::list(subjects)
            ));
        }
    }
}

pub fn load(
    paths: &[PathBuf],
    changes: &[Change],
    config: &Config,
    sources: &mut Sources,
    notes: &mut Notes,
) -> Result<Workspace> {
    let options = config.options()?;
    let mut loader = Loader::new(sources, notes);
    // A file to apply may lie in a folder of the input, and is no part of it.
    let later = changes.iter().filter_map(|change| change.path.canonicalize().ok()).collect();
    let excluded = Excluded { patterns: config.exclude.clone(), paths: later };
    loader.read_all(paths, &excluded)?;
    let (definitions, ignores) = (take(&mut loader.definitions), take(&mut loader.ignores));
    for Change { name, path } in changes {
        loader.readers.iter_mut().for_each(|reader| reader.begin_change(name));
        loader.read_all(std::slice::from_ref(path), &Excluded::default())?;
    }
    (loader.definitions, loader.ignores) = (definitions, ignores);
    Ok(loader.finish(&options))
}

/// Like [`load`], for one file that is not on disk.
#[cfg(fuzzing)]
pub fn load_bytes(
    path: &str,
    bytes: &[u8],
    options: &Options,
    sources: &mut Sources,
    notes: &mut Notes,
) -> Workspace {
    let mut loader = Loader::new(sources, notes);
    let found = Found { path: path.into(), real_path: path.into(), named: true };
    loader.read_text(&found, bytes.to_vec().into());
    loader.finish(options)
}

struct Loader<'s> {
    sources: &'s mut Sources,
    notes: &'s mut Notes,
    readers: Vec<Box<dyn Reader>>,
    kustomizations: Kustomizations,
    definitions: Definitions,
    ignores: Vec<Ignore>,
    skipped: Skipped,
    errors: Vec<InputError>,
}

impl<'s> Loader<'s> {
    fn new(sources: &'s mut Sources, notes: &'s mut Notes) -> Self {
        Self {
            sources,
            notes,
            readers: PLATFORMS.iter().map(|platform| (platform.reader)()).collect(),
            kustomizations: Kustomizations::default(),
            definitions: Definitions::default(),
            ignores: Vec::new(),
            skipped: Skipped::default(),
            errors: Vec::new(),
        }
    }

    fn read_all(&mut self, paths: &[PathBuf], excluded: &Excluded) -> Result<()> {
        let found = source::walk(paths, excluded);
        let (files, unreadable): (Vec<_>, Vec<_>) = found.into_iter().partition_result();
        self.errors.extend(unreadable);
        self.kustomizations = Kustomizations::among(&files);
        let (mut recognised, mut unknown) = (false, Vec::new());
        for found in &files {
            let errors_before = self.errors.len();
            if self.read_found(found) {
                recognised = true;
            } else if found.named && self.errors.len() == errors_before {
                unknown.push(found);
            }
            self.definitions.check_room(0)?;
        }
        if !recognised && self.errors.is_empty() {
            self.errors.push(self.nothing_recognised(paths));
        } else {
            self.note_unknown(unknown);
        }
        Ok(())
    }

    /// A file that was named but holds nothing known, as when `helm template` fails in a pipe.
    fn note_unknown(&mut self, mut files: Vec<&Found>) {
        files.retain(|found| self.kustomizations.judge(found).is_none());
        if !files.is_empty() {
            let paths = files.iter().map(|found| found.path.clone()).collect_vec();
            self.notes.add(format!("Nothing in {} was recognised.", words::paths(&paths)));
        }
    }

    fn nothing_recognised(&self, paths: &[PathBuf]) -> InputError {
        let expected = "it reads Proxmox HA files, Kubernetes and KubeFleet objects, Terraform \
                        plans in JSON, and plans with `apiVersion: ha-rules/v1`";
        InputError::new(format!("nothing in {} was recognised", words::paths(paths)))
            .help(self.skipped.sentences().next().unwrap_or(expected.to_owned()))
    }

    fn finish(self, options: &Options) -> Workspace {
        let Loader {
            sources,
            notes,
            readers,
            kustomizations,
            definitions,
            ignores,
            skipped,
            mut errors,
        } = self;
        skipped.sentences().for_each(|sentence| notes.add(sentence));
        let (duplicates, environments) = definitions.judge(sources);
        let finished = readers.into_iter().map(|reader| reader.finish(options, notes));
        let (platforms, failures): (Vec<_>, Vec<_>) = finished.partition_result();
        errors.extend(failures);
        let platforms = platforms.into_iter().flatten().sorted_by_key(|p| p.kind()).collect_vec();
        let checked = platforms.iter().map(|platform| platform.checked());
        notes.checked = Some(checked.fold(Checked::default(), |all, one| Checked {
            workloads: all.workloads + one.workloads,
            nodes: all.nodes + one.nodes,
        }));
        Workspace {
            environment: Environment { platforms },
            errors,
            ignores,
            duplicates,
            environments,
            kustomizations,
        }
    }
}
