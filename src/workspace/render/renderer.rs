//! Renders the roots in turn, and tells which files are left as plain manifests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::context::{Context, Record};
use super::environments::{Environments, Rendered};
use super::follow::follow;
use super::repository::{self, Repository};
use super::root::{Root, Start};
use super::survey::Survey;
use super::tools::Tools;
use super::tree::Tree;
use crate::edit::EditedFiles;
use crate::finding::{InputNote, Notes};
use crate::meta::ObjectName;
use crate::source::{Found, Result, Sources};
use crate::workspace::kinds::Deployer;

/// The environment of the manifests that belong to no root.
pub const PLAIN_FILES: &str = "files";

pub struct Settings<'a> {
    /// `--charts`, as a real path.
    pub charts: Option<&'a Path>,
    /// With `--fetch`, the folder that downloads are kept in.
    pub cache: Option<&'a Path>,
    pub namespace: Option<&'a str>,
    /// Rendered in place of the files on disk.
    pub edited: Option<&'a EditedFiles>,
}

/// The roots of the repositories that hold these paths.
pub fn repositories(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().filter_map(|path| repository::root_of(path)).unique().collect()
}

/// Takes out of `files` whatever belongs to a root.
pub fn render(
    repositories: &[PathBuf],
    files: &mut Vec<Found>,
    settings: &Settings,
    sources: &mut Sources,
    notes: &mut Notes,
) -> Result<Vec<Rendered>> {
    let tools = Tools::new();
    let mut by_root = IndexMap::<&PathBuf, Vec<PathBuf>>::new();
    for found in files.iter().filter(|found| !found.is_stdin && found.real_path.is_file()) {
        let root = repositories.iter().filter(|root| found.real_path.starts_with(root)).max();
        root.into_iter()
            .for_each(|root| by_root.entry(root).or_default().push(found.real_path.clone()));
    }
    let mut environments = Environments::default();
    for (root, own_files) in by_root {
        let repository =
            Repository::new(root.clone(), settings.edited.cloned().unwrap_or_default());
        let survey = Survey::new(&repository, &own_files);
        let context = Context {
            repository: &repository,
            tools: &tools,
            charts: settings.charts,
            cache: settings.cache,
            namespace: settings.namespace.unwrap_or(ObjectName::DEFAULT_NAMESPACE),
            knows_own_url: survey.knows_own_url(),
        };
        let (record, started) = Default::default();
        let mut renderer = Renderer {
            context,
            survey,
            settings,
            environments: &mut environments,
            record,
            started,
            has_failed: false,
        };
        renderer.render_all(&own_files, notes);
        tools.check()?;
        let own: BTreeSet<_> = own_files.iter().collect();
        files.retain(|found| {
            match own.contains(&found.real_path).then(|| renderer.owner(&found.real_path)) {
                Some(Owner::Root) => false,
                Some(Owner::LeavesItOut) if !found.named => {
                    notes.about(InputNote::NotDeployed, [found.name()]);
                    false
                }
                _ => true,
            }
        });
    }
    Ok(environments.write(sources))
}

#[derive(PartialEq)]
enum Owner {
    Root,
    LeavesItOut,
    None,
}

struct Renderer<'a> {
    context: Context<'a>,
    survey: Survey<'a>,
    settings: &'a Settings<'a>,
    environments: &'a mut Environments,
    /// Of all that was rendered so far.
    record: Record,
    /// The roots among it.
    started: BTreeSet<PathBuf>,
    /// Whether some of it, which is in this repository, could not be rendered.
    has_failed: bool,
}

impl Renderer<'_> {
    /// Whatever may deploy a root comes before it.
    fn render_all(&mut self, files: &[PathBuf], notes: &mut Notes) {
        let [first, second] = self.survey.deploying_roots();
        self.render_roots(first);
        self.render_roots(second);
        self.render_roots(self.survey.kustomize_roots());
        self.render_roots(self.survey.kustomizations_without_top());
        self.render_roots(self.plain_releases(files).into_iter().collect());
        self.render_roots(self.undeployed_charts(notes));
    }

    /// Where something deploys a chart with values of its own, the defaults would mislead.
    fn undeployed_charts(&self, notes: &mut Notes) -> Vec<Root> {
        let (repository, mut roots) = (self.context.repository, self.survey.chart_roots());
        roots.retain(|root| self.is_due(root));
        let unfollowed = self.survey.unfollowed(self.has_failed);
        let named = roots
            .extract_if(.., |root| unfollowed.names(&root.path, repository.relative(&root.path)));
        notes.about(InputNote::ChartValuesUnknown, named.map(|root| repository.name(&root.path)));
        roots
    }

    fn is_due(&self, root: &Root) -> bool {
        let is_started = root.path.is_dir() && self.started.contains(&root.path);
        !root.is_reached_in(&self.record) && !is_started
    }

    fn render_roots(&mut self, mut roots: Vec<Root>) {
        roots.retain(|root| self.is_due(root));
        let (context, sources) = (&self.context, &self.survey.sources);
        let render = |root: &Root| {
            let (mut deployed, mut record) =
                (follow(context, root.render(context), sources), Record::default());
            deployed.iter_mut().for_each(|it| record.take_paths(&mut it.record));
            (deployed, record)
        };
        let (deployed, mut records): (Vec<_>, Vec<_>) = roots.par_iter().map(render).unzip();
        for (index, (root, deployed)) in roots.iter().zip(deployed).enumerate() {
            let mut others =
                roots.iter().zip(&records).filter(|(other, _)| other.path != root.path);
            if others.any(|(_, record)| root.is_reached_in(record)) {
                records[index] = Record::default();
            } else {
                let mut unchecked = deployed.iter().flat_map(|it| &it.record.unchecked);
                self.has_failed |= unchecked.any(|(_, reason)| !reason.is_elsewhere());
                self.environments.add(root, deployed, self.settings.namespace);
            }
        }
        records.iter_mut().for_each(|record| self.record.take_paths(record));
        self.started.extend(roots.into_iter().map(|root| root.path));
    }

    /// The HelmReleases among the plain manifests, with what they may take values from.
    fn plain_releases(&self, files: &[PathBuf]) -> Option<Root> {
        let repository = self.context.repository;
        let objects = |words: &[&str], is_wanted: fn(&Tree) -> bool| {
            let plain = files
                .iter()
                .filter(|file| repository.is_manifest(file) && self.owner(file) == Owner::None);
            let documents = plain
                .filter(|file| repository.mentions(file, words))
                .filter_map(|file| repository.documents(file).ok());
            documents
                .flat_map(|all| all.iter().filter(|it| is_wanted(it)).cloned().collect_vec())
                .collect_vec()
        };
        let mut releases =
            objects(&["HelmRelease"], |it| it.deployer() == Some(Deployer::HelmRelease));
        releases.first()?;
        releases.extend(objects(&["ConfigMap", "Secret"], |it| {
            matches!(it.kind(), "ConfigMap" | "Secret")
        }));
        let name = PLAIN_FILES.to_owned();
        Some(Root {
            unique_name: name.clone(),
            name,
            path: PathBuf::new(),
            start: Start::Objects(releases),
        })
    }

    fn owner(&self, file: &Path) -> Owner {
        let is_in_root = || self.survey.is_below_kustomization(file) || self.record.names(file);
        if self.record.used.contains(file)
            || self.survey.is_listed(file)
            || self.survey.chart_of(file).is_some()
        {
            Owner::Root
        } else if is_in_root()
            && self.context.repository.is_manifest(file)
            && !self.survey.describes_cluster(file)
        {
            Owner::LeavesItOut
        } else {
            Owner::None
        }
    }
}
