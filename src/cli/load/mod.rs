//! Reads the paths of a command into one cluster of each platform.

mod duplicate_definition;
mod file;
mod skipped;
mod unrendered;

use std::mem::take;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::duplicate_definition::Definitions;
use self::skipped::Skipped;
use self::unrendered::Kustomizations;
use super::config::Config;
use super::session::Session;
use crate::finding::{Catalogue, Finding, Notes};
use crate::platform::{Options, Platform, Reader, Registration};
use crate::source::{self, Found, InputError, Result};
use crate::triage::Ignore;
use crate::words;

/// In the order that they are offered input: Kubernetes takes any object, so it comes last.
const PLATFORMS: &[Registration] =
    &[crate::proxmox::PLATFORM, crate::fleet::PLATFORM, crate::kube::PLATFORM];

pub fn catalogue() -> Catalogue {
    let docs = PLATFORMS.iter().sorted_by_key(|platform| platform.kind).flat_map(|platform| {
        (platform.checks)().into_iter().map(|doc| (platform.kind.name(), doc))
    });
    Catalogue::new(docs.chain([("Any platform", &duplicate_definition::DOC)]))
}

/// The file of an `apply` event.
pub struct Change {
    pub name: String,
    pub path: PathBuf,
}

pub struct Input {
    pub platforms: Vec<Box<dyn Platform>>,
    /// What could not be read. The platforms hold the rest.
    pub errors: Vec<InputError>,
    /// Those written beside rules and objects.
    pub ignores: Vec<Ignore>,
    duplicates: Vec<Finding>,
}

impl Input {
    /// The findings of every platform. One that cannot be judged adds to the errors.
    pub fn lint(&mut self, notes: &mut Notes) -> Vec<Finding> {
        let results = self.platforms.iter().map(|platform| platform.lint(notes));
        let (findings, errors): (Vec<_>, Vec<_>) = results.partition_result();
        self.errors.extend(errors);
        findings.into_iter().flatten().chain(self.duplicates.drain(..)).collect()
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
    session: &mut Session,
) -> Result<Input> {
    let options = config.options()?;
    let mut loader = Loader::new(session);
    // A file to apply may lie in a folder of the input, and is no part of it.
    let later = changes.iter().filter_map(|change| change.path.canonicalize().ok()).collect_vec();
    let excluded =
        |path: &Path| config.excludes(path) || later.iter().any(|change| path.starts_with(change));
    loader.read_all(paths, source::walk(paths, &excluded))?;
    let (definitions, ignores) = (take(&mut loader.definitions), take(&mut loader.ignores));
    for Change { name, path } in changes {
        loader.readers.iter_mut().for_each(|reader| reader.begin_change(name));
        let paths = std::slice::from_ref(path);
        loader.read_all(paths, source::walk(paths, &|_| false))?;
    }
    (loader.definitions, loader.ignores) = (definitions, ignores);
    Ok(loader.finish(&options))
}

/// Like [`load`], for one file that is not on disk.
#[cfg(fuzzing)]
pub fn load_bytes(path: &str, bytes: &[u8], options: &Options, session: &mut Session) -> Input {
    let mut loader = Loader::new(session);
    let found = Found { path: path.into(), real_path: path.into(), named: true };
    loader.read_text(&found, bytes.to_vec().into());
    loader.finish(options)
}

struct Loader<'s> {
    session: &'s mut Session,
    readers: Vec<Box<dyn Reader>>,
    kustomizations: Kustomizations,
    definitions: Definitions,
    ignores: Vec<Ignore>,
    skipped: Skipped,
    errors: Vec<InputError>,
}

impl<'s> Loader<'s> {
    fn new(session: &'s mut Session) -> Self {
        Self {
            session,
            readers: PLATFORMS.iter().map(|platform| (platform.reader)()).collect(),
            kustomizations: Kustomizations::default(),
            definitions: Definitions::default(),
            ignores: Vec::new(),
            skipped: Skipped::default(),
            errors: Vec::new(),
        }
    }

    fn read_all(&mut self, paths: &[PathBuf], found: Vec<Result<Found>>) -> Result<()> {
        let (files, unreadable): (Vec<_>, Vec<_>) = found.into_iter().partition_result();
        self.errors.extend(unreadable);
        self.kustomizations = Kustomizations::among(&files);
        let mut recognised = false;
        for found in &files {
            recognised |= self.read_found(found);
            self.definitions.check_room(0)?;
        }
        if !recognised && self.errors.is_empty() {
            self.errors.push(self.nothing_recognised(paths));
        }
        Ok(())
    }

    fn nothing_recognised(&self, paths: &[PathBuf]) -> InputError {
        let names = paths.iter().map(|path| match path.to_str() {
            Some("-") => "standard input".to_owned(),
            _ => path.display().to_string(),
        });
        let expected = "it reads Proxmox HA files, Kubernetes and KubeFleet objects, Terraform \
                        plans in JSON, and plans with `apiVersion: ha-rules/v1`";
        InputError::new(format!("nothing in {} was recognised", words::list(names)))
            .help(self.skipped.sentences().next().unwrap_or(expected.to_owned()))
    }

    fn finish(self, options: &Options) -> Input {
        let Loader { session, readers, definitions, ignores, skipped, mut errors, .. } = self;
        skipped.sentences().for_each(|sentence| session.notes.add(sentence));
        let duplicates = definitions.findings(&session.sources);
        let finished = readers.into_iter().map(|reader| reader.finish(options, &mut session.notes));
        let (platforms, failures): (Vec<_>, Vec<_>) = finished.partition_result();
        errors.extend(failures);
        let platforms = platforms.into_iter().flatten().sorted_by_key(|p| p.kind()).collect();
        Input { platforms, errors, ignores, duplicates }
    }
}
