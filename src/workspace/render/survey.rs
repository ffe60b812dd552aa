//! Finds the roots among the files, without running anything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::flux::Objects;
use super::repository::{Repository, is_yaml_or_json};
use super::root::{Root, Start, word_after};
use super::tree::Tree;
use super::{argo, helm, kustomize};
use crate::source;
use crate::workspace::kinds::{self, Deployer};
use crate::workspace::kustomization::{self, Kustomization};

const OVERLAY_FOLDERS: [&str; 3] = ["overlays", "envs", "environments"];
const CLUSTER_FOLDERS: [&str; 4] = ["clusters", "overlays", "envs", "environments"];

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
                || !survey.mentions(file, &["fluxcd.io/", "argoproj.io/v"])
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

    fn mentions(&self, file: &Path, words: &[&str]) -> bool {
        let text = is_yaml_or_json(file).then(|| self.repository.file(file)).flatten();
        text.is_some_and(|file| words.iter().any(|word| file.text.contains(word)))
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
        let mut sources = self.deployers.iter().flat_map(|(_, object)| argo::sources(object));
        sources
            .any(|it| it.get("repoURL").text().is_some_and(|url| self.repository.has_remote(url)))
    }

    /// The roots with Flux or Argo CD objects: first those that no other seems to name, then the rest.
    pub fn deploying_roots(&self) -> [Vec<Root>; 2] {
        let named =
            self.deployers.iter().map(|(_, object)| self.paths_named_by(object)).collect_vec();
        // Each root with the paths that its own objects name.
        let mut roots = BTreeMap::<(PathBuf, String), (Root, Vec<&PathBuf>)>::new();
        for ((file, object), named) in self.deployers.iter().zip(&named) {
            for root in self.roots_holding(file, object, named) {
                let is_bootstrap = matches!(root.start, Start::Objects(_));
                let key = (root.path.clone(), root.unique_name.clone());
                let (old, mut paths) =
                    roots.remove(&key).map_or((None, Vec::new()), |it| (Some(it.0), it.1));
                paths.extend(named);
                roots.insert(key, (old.filter(|_| !is_bootstrap).unwrap_or(root), paths));
            }
        }
        let words = ["kind: Application", "kustomize.toolkit.fluxcd.io/v"];
        let is_template = |file: &&PathBuf| file.iter().any(|part| part == "templates");
        let charts = self
            .files
            .iter()
            .filter(is_template)
            .filter_map(|file| Some((self.chart_of(file)?, file)));
        let charts: BTreeSet<_> =
            charts.filter(|(_, file)| self.mentions(file, &words)).map(|it| it.0).collect();
        let charts = self.chart_roots().into_iter().filter(|root| charts.contains(&*root.path));

        let counts = roots
            .values()
            .flat_map(|(_, paths)| paths.iter().map(|path| path.to_path_buf()))
            .counts();
        let mut tiers = [Vec::new(), Vec::new()];
        for (mut root, own) in roots.into_values().chain(charts.map(|root| (root, Vec::new()))) {
            let by_anyone: usize = root.path.ancestors().filter_map(|it| counts.get(it)).sum();
            let by_itself = own.iter().filter(|path| root.path.starts_with(path)).count();
            if let Start::FluxFolder { named } = &mut root.start {
                named.extend(own.into_iter().filter(|path| !root.path.starts_with(path)).cloned());
            }
            tiers[usize::from(by_anyone > by_itself)].push(root);
        }
        tiers
    }

    fn paths_named_by(&self, object: &Tree) -> Vec<PathBuf> {
        let of_flux = (object.deployer() == Some(Deployer::Kustomization))
            .then(|| object.at("spec.path").text().unwrap_or("."));
        let paths = argo::sources(object)
            .iter()
            .filter_map(|source| source.get("path").text())
            .chain(of_flux);
        paths.filter_map(|path| self.repository.find(&self.repository.root, path).ok()).collect()
    }

    fn roots_holding(&self, file: &Path, object: &Tree, named: &[PathBuf]) -> Vec<Root> {
        let mut tops = self.tops_above(file);
        if tops.is_empty()
            && (self.users.contains_key(file) || self.kustomizations.contains_key(folder_of(file)))
        {
            // Only a component lists it, or its kustomization leaves it out.
            return Vec::new();
        }
        if object.deployer() != Some(Deployer::Kustomization) {
            if !tops.is_empty() {
                return tops.into_iter().map(|folder| self.kustomize_root(folder)).collect();
            }
            let (name, unique_name) = ("in-cluster".to_owned(), object.name().to_owned());
            return vec![Root {
                name,
                unique_name,
                path: file.to_owned(),
                start: Start::Objects(vec![object.clone()]),
            }];
        }
        tops.extend(tops.is_empty().then(|| folder_of(file)));
        let entry = |top: &Path| {
            let folder = if top.ends_with("flux-system") && top != self.repository.root {
                folder_of(top)
            } else {
                top
            };
            let start = match kustomize::file_in(folder) {
                _ if named.iter().any(|path| path == folder) => {
                    Start::Objects(vec![object.clone()])
                }
                Some(_) => Start::Kustomization,
                None => Start::FluxFolder { named: Vec::new() },
            };
            let own_name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let name =
                word_after(&CLUSTER_FOLDERS, self.repository.relative(folder)).unwrap_or(own_name);
            Root { name, unique_name: self.repository.name(folder), path: folder.to_owned(), start }
        };
        tops.into_iter().map(entry).collect()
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
