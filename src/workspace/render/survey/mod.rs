//! Finds the roots among the files, without running anything.

mod deploying;
mod unfollowed;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::flux::Objects;
use super::repository::{Repository, is_yaml_or_json};
use super::root::{Root, Start, word_after};
use super::tree::Tree;
use super::{argo, helm};
use crate::source;
use crate::workspace::kinds::{self, Deployer};
use crate::workspace::kustomization::{self, Kustomization};

const OVERLAY_FOLDERS: [&str; 3] = ["overlays", "envs", "environments"];

/// Every path in it is a real one.
pub struct Survey<'a> {
    repository: &'a Repository,
    files: &'a [PathBuf],
    /// Their folders, and whether each is a component.
    kustomizations: BTreeMap<PathBuf, bool>,
    /// For a file or folder, the kustomizations that list it.
    users: BTreeMap<PathBuf, Vec<PathBuf>>,
    charts: BTreeSet<PathBuf>,
    /// Flux Kustomizations, Applications and ApplicationSets, each with its file.
    deployers: Vec<(&'a Path, Tree)>,
    /// Flux's sources as they are written.
    pub sources: Objects,
}

impl<'a> Survey<'a> {
    pub fn new(repository: &'a Repository, files: &'a [PathBuf]) -> Self {
        let (kustomizations, users, deployers, sources) = Default::default();
        let charts = files
            .iter()
            .filter(|file| file.ends_with("Chart.yaml"))
            .map(|file| folder_of(file).to_owned());
        let mut survey = Self {
            repository,
            files,
            kustomizations,
            users,
            charts: charts.collect(),
            deployers,
            sources,
        };
        for file in files.iter().filter(|file| kustomization::is_file_name(file)) {
            let Some(read) = Kustomization::read(file) else { continue };
            survey.kustomizations.insert(folder_of(file).to_owned(), read.is_component);
            for path in read
                .references
                .iter()
                .filter_map(|it| repository.find(folder_of(file), &it.path).ok())
            {
                survey.users.entry(path).or_default().push(folder_of(file).to_owned());
            }
        }
        for file in files {
            if survey.chart_of(file).is_some()
                || !repository.mentions(file, &["fluxcd.io/", "argoproj.io/v"])
            {
                continue;
            }
            for object in repository.documents(file).unwrap_or_default().iter() {
                if object.deployer().is_some_and(|kind| kind != Deployer::HelmRelease) {
                    survey.deployers.push((file, object.clone()));
                } else if object.group().starts_with("source.") {
                    survey.sources.add(object);
                }
            }
        }
        survey.find_own_sources();
        survey
    }

    /// A Kustomization that deploys its own file has this repository as its source, whatever the
    /// remotes are called.
    fn find_own_sources(&mut self) {
        for (file, object) in &self.deployers {
            let named = self.paths_named_by(object);
            if named.iter().any(|path| *path != self.repository.root && file.starts_with(path)) {
                self.sources.trust(object.at("spec.sourceRef"), object);
            }
        }
    }

    /// The outermost one.
    pub fn chart_of<'p>(&self, file: &'p Path) -> Option<&'p Path> {
        file.ancestors().filter(|folder| self.charts.contains(*folder)).last()
    }

    /// Whether it is a kustomization, or one lists it.
    pub fn is_listed(&self, file: &Path) -> bool {
        self.users.contains_key(file)
            || kustomization::is_file_name(file)
                && self.kustomizations.contains_key(folder_of(file))
    }

    pub fn is_below_kustomization(&self, file: &Path) -> bool {
        file.ancestors().any(|folder| self.kustomizations.contains_key(folder))
    }

    pub fn knows_own_url(&self) -> bool {
        let applications = self.deployers.iter().flat_map(|(_, it)| [it, it.at("spec.template")]);
        let mut sources = applications.flat_map(argo::sources);
        sources
            .any(|it| it.get("repoURL").text().is_some_and(|url| self.repository.has_remote(url)))
    }

    /// The kustomizations that lead to `file`, and that no other lists.
    fn tops_above<'s>(&'s self, file: &'s Path) -> Vec<&'s Path> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![file]);
        while let Some(path) = pending.pop() {
            let users = self.users.get(path).into_iter().flatten().map(|user| &**user);
            pending.extend(users.filter(|user| reached.insert(*user)));
        }
        reached.into_iter().filter(|folder| self.is_top(folder)).collect()
    }

    /// One that only lists itself is a root, so that its failure is reported.
    fn is_top(&self, folder: &Path) -> bool {
        let mut users = self.users.get(folder).into_iter().flatten();
        self.kustomizations.get(folder) == Some(&false) && users.all(|user| user == folder)
    }

    pub fn kustomize_roots(&self) -> Vec<Root> {
        self.kustomizations
            .keys()
            .filter(|it| self.is_top(it))
            .map(|it| self.kustomize_root(it))
            .collect()
    }

    /// Those that list one another in a circle have no top.
    pub fn kustomizations_without_top(&self) -> Vec<Root> {
        let lost = self.kustomizations.iter().filter(|(folder, is_component)| {
            let mut users = self.users.get(*folder).into_iter().flatten();
            !**is_component
                && self.tops_above(folder).is_empty()
                && users.any(|it| self.kustomizations.get(it) == Some(&false))
        });
        lost.map(|(folder, _)| self.kustomize_root(folder)).collect()
    }

    fn kustomize_root(&self, folder: &Path) -> Root {
        let unique_name = self.repository.name(folder);
        let name = word_after(&OVERLAY_FOLDERS, self.repository.relative(folder))
            .unwrap_or(unique_name.clone());
        Root { name, unique_name, path: folder.to_owned(), start: Start::Kustomization }
    }

    /// One for each `values-NAME.yaml` of a chart, or else one for its defaults.
    pub fn chart_roots(&self) -> Vec<Root> {
        let about = |folder: &Path| {
            self.repository.optional_document(&folder.join("Chart.yaml")).unwrap_or_default()
        };
        let mut parts = BTreeSet::new();
        for chart in &self.charts {
            let about = about(chart);
            let written = about
                .get("dependencies")
                .items()
                .iter()
                .filter_map(|it| it.get("repository").text());
            parts.extend(
                written.filter_map(|url| {
                    self.repository.find(chart, url.strip_prefix("file://")?).ok()
                }),
            );
        }
        let is_subchart = |chart: &Path| {
            folder_of(chart).ends_with("charts") && helm::is_chart(folder_of(folder_of(chart)))
        };
        let is_library = |chart: &Path| about(chart).get("type").text() == Some("library");
        let values_files = self.files.iter().filter_map(|file| {
            let name = file
                .file_stem()?
                .to_str()?
                .strip_prefix("values-")
                .filter(|_| is_yaml_or_json(file))?;
            Some((folder_of(file), (name, file)))
        });
        let values_files = values_files.into_group_map();
        let mut roots = Vec::new();
        for chart in self
            .charts
            .iter()
            .filter(|it| !parts.contains(*it) && !is_subchart(it) && !is_library(it))
        {
            let root = |name: Option<&str>, file: Option<&PathBuf>| {
                let unique_name = self.repository.name(file.unwrap_or(chart));
                let start = Start::Chart { values_file: file.cloned() };
                Root {
                    name: name.map_or(unique_name.clone(), str::to_owned),
                    unique_name,
                    path: chart.clone(),
                    start,
                }
            };
            match values_files.get(&**chart) {
                Some(files) => {
                    roots.extend(files.iter().map(|(name, file)| root(Some(name), Some(file))))
                }
                None => roots.push(root(None, None)),
            }
        }
        roots
    }

    /// Nodes and pools describe the cluster, wherever they lie.
    pub fn describes_cluster(&self, file: &Path) -> bool {
        let text = self.repository.file(file);
        text.is_some_and(|file| source::declared_kinds(&file.text).any(kinds::describes_nodes))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
