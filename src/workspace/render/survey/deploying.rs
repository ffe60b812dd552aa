//! Finds the roots that hold Flux or Argo CD objects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Survey, folder_of};
use crate::workspace::kinds::Deployer;
use crate::workspace::render::root::{Root, Start, word_after};
use crate::workspace::render::tree::Tree;
use crate::workspace::render::{argo, kustomize};

const CLUSTER_FOLDERS: [&str; 4] = ["clusters", "overlays", "envs", "environments"];

impl Survey<'_> {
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
        let charts: BTreeSet<_> = charts
            .filter(|(_, file)| self.repository.mentions(file, &words))
            .map(|it| it.0)
            .collect();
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

    pub(super) fn paths_named_by(&self, object: &Tree) -> Vec<PathBuf> {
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
}
