//! Gathers what a kustomization refers to. Kustomize has no switch for the network, so whatever
//! is remote, a plugin or outside the repository must be found here, before it runs.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::helm_charts;
use super::trace::Tracer;
use crate::finding::RenderReason;
use crate::source::path_name;
use crate::workspace::kustomization::{is_remote, without_login};
use crate::workspace::render::context::{Context, Record};
use crate::workspace::render::fetch;
use crate::workspace::render::repository::Rendering;
use crate::workspace::render::tools::{Content, Files, MOST_FILES};
use crate::workspace::render::tree::{Data, Place, Tree};
use crate::workspace::render::yaml;

const PARTS: [&str; 3] = ["components", "resources", "bases"];
const PLUGINS: [&str; 3] = ["generators", "transformers", "validators"];
/// The other keys, at any depth, under which Kustomize or a built-in plugin takes files.
const FILE_KEYS: [&str; 9] = [
    "path",
    "paths",
    "files",
    "env",
    "envs",
    "crds",
    "configurations",
    "patchesStrategicMerge",
    "targetFilePath",
];
/// Keys whose inner keys are the user's own, or name fields.
const FREE_KEYS: [&str; 9] = [
    "annotations",
    "commonAnnotations",
    "commonLabels",
    "fieldSpecs",
    "fields",
    "labels",
    "metadata",
    "options",
    "pairs",
];
/// Of kustomizations that include one another.
const MOST_DEPTH: usize = 100;

pub struct Copy<'a> {
    context: &'a Context<'a>,
    record: &'a mut Record,
    pub files: Files,
    pub tracer: Tracer,
    /// The first place that names a file which does not exist.
    pub missing: Option<String>,
    visited: FxHashSet<PathBuf>,
    depth: usize,
    /// Of the kustomizations that lead to the one being copied.
    namespaces: Vec<String>,
}

/// Go matches keys in any case, and by Unicode's rules.
fn is_among(key: &str, keys: &[&str]) -> bool {
    let key = key.to_lowercase().to_uppercase();
    keys.iter().any(|known| known.eq_ignore_ascii_case(&key))
}

impl<'a> Copy<'a> {
    pub fn new(context: &'a Context, record: &'a mut Record) -> Self {
        let (files, tracer, missing, visited) = Default::default();
        Self { context, record, files, tracer, missing, visited, depth: 0, namespaces: Vec::new() }
    }

    pub fn path_of(&self, path: &Path) -> PathBuf {
        Path::new("repository").join(self.context.repository.relative(path))
    }

    pub fn kustomization(
        &mut self,
        folder: &Path,
        written: Tree,
        mut objects: Vec<Tree>,
    ) -> Rendering<()> {
        if self.files.len() > MOST_FILES {
            return Err(RenderReason::past_limit(MOST_FILES, "files in one kustomization"));
        }
        if self.depth > MOST_DEPTH {
            return Err(RenderReason::past_limit(MOST_DEPTH, "levels of kustomizations"));
        }
        self.visited.insert(folder.to_owned());
        self.record.used.insert(folder.to_owned());
        self.tracer.add_patches(self.context.repository, folder, &written);
        let outer_namespaces = self.namespaces.len();
        self.namespaces.extend(written.get("namespace").text().map(str::to_owned));
        let mut copied = Tree::from([("resources", Data::List(Vec::new()).into())]);
        let entries = written.entries().filter(|(key, _)| !is_among(key, &["helmGlobals"]));
        // Components first, since their patches come after those of the bases.
        let (components, others): (Vec<_>, Vec<_>) =
            entries.partition(|(key, _)| *key == "components");
        for (key, value) in components.into_iter().chain(others) {
            if is_among(key, &PARTS) && value.scalar().is_none() {
                for item in value.items() {
                    let part = self.part(folder, item, is_among(key, &["components"]))?;
                    copied.entry(&key.to_lowercase()).list().extend(part);
                }
            } else if is_among(key, &PLUGINS) {
                for item in value.items() {
                    let plugin = self.plugin(folder, item, is_among(key, &["transformers"]))?;
                    copied.entry(key).list().extend(plugin);
                }
            } else if key == "helmCharts" {
                for chart in value.items() {
                    objects.extend(helm_charts::render(
                        self.context,
                        folder,
                        &written,
                        &self.namespaces,
                        chart,
                        self.record,
                    )?);
                }
            } else {
                self.files_in(folder, key, value)?;
                *copied.entry(key) = value.clone();
            }
        }
        self.namespaces.truncate(outer_namespaces);
        if !objects.is_empty() {
            copied.entry("resources").list().push(self.generated(folder, objects));
        }
        let text = Content::Text(yaml::text([&copied]));
        self.files.insert(self.path_of(folder).join("kustomization.yaml"), text);
        Ok(())
    }

    /// What the copy lists in place of this resource, base or component.
    fn part(&mut self, folder: &Path, item: &Tree, is_component: bool) -> Rendering<Option<Tree>> {
        let repository = self.context.repository;
        let Some(written) = item.text() else { return Ok(Some(item.clone())) };
        // Kustomize tries a URL before a file, but a file such as `a@b.yaml` before Git.
        if is_remote(written) && (written.contains(':') || !folder.join(written).is_file()) {
            if is_component {
                return Err(RenderReason::RemotePatch);
            }
            let fetched =
                fetch::base(self.context, written).and_then(|file| repository.documents(&file));
            let mut objects = self.record.or_unchecked(without_login(written), fetched).to_vec();
            for object in &mut objects {
                object
                    .for_each(&mut |it| it.place = item.place.as_ref().map(|it| it.without_line()));
            }
            return Ok((!objects.is_empty()).then(|| self.generated(folder, objects)));
        }
        let Some(real) = self.file(folder, written, item)?.filter(|real| real.is_dir()) else {
            return Ok(Some(item.clone()));
        };
        if !self.visited.contains(&real) {
            let inner = super::read(self.context, &real)?.ok_or(RenderReason::MissingPath)?;
            self.depth += 1;
            self.kustomization(&real, inner, Vec::new())?;
            self.depth -= 1;
        }
        // The copy has no links, so the folder is named by its real path.
        let up = "../".repeat(repository.relative(folder).iter().count());
        Ok(Some(format!("./{up}{}", path_name(repository.relative(&real)))[..].into()))
    }

    /// A built-in plugin, written inline. Without a transformer the result would be wrong, while
    /// without a generator it is only incomplete.
    fn plugin(
        &mut self,
        folder: &Path,
        item: &Tree,
        is_transformer: bool,
    ) -> Rendering<Option<Tree>> {
        let written = item.text().unwrap_or_default();
        let inline =
            item.parse_embedded().filter(|documents| documents.iter().any(Tree::is_object));
        let (id, documents) = match inline {
            Some(documents) => (self.context.repository.name(folder), documents),
            None if is_remote(written) => return Err(RenderReason::RemotePatch),
            None => {
                let real = self.context.repository.find(folder, written)?;
                self.record.used.insert(real.clone());
                let documents = real.is_file().then(|| self.context.repository.documents(&real));
                (
                    self.context.repository.name(&real),
                    documents.ok_or(RenderReason::Plugin)??.to_vec(),
                )
            }
        };
        let is_built_in = |it: &Tree| {
            it.get("apiVersion").text() == Some("builtin")
                && it.at("metadata.annotations").is_null()
                && !it.kind().starts_with("Helm")
        };
        if !documents.iter().all(is_built_in) {
            if is_transformer {
                return Err(RenderReason::Plugin);
            }
            self.record.unchecked.push((id, RenderReason::Plugin));
            return Ok(None);
        }
        documents.iter().try_for_each(|document| self.files_in(folder, "", document))?;
        Ok((!documents.is_empty()).then(|| yaml::text(&documents)[..].into()))
    }

    fn files_in(&mut self, folder: &Path, key: &str, value: &Tree) -> Rendering<()> {
        if is_among(key, &FREE_KEYS) {
            return Ok(());
        }
        if let Some(written) = value.text().filter(|_| is_among(key, &FILE_KEYS)) {
            let after_key = written.split_once('=').filter(|_| is_among(key, &["files"]));
            let path = after_key.map_or(written, |(_, path)| path);
            if is_remote(path) && path.contains("://") {
                return Err(RenderReason::RemotePatch);
            }
            self.file(folder, path, value)?;
        }
        value.items().iter().try_for_each(|item| self.files_in(folder, key, item))?;
        value.entries().try_for_each(|(key, inner)| self.files_in(folder, key, inner))
    }

    /// Copies a file, and returns the real path of whatever is there.
    fn file(
        &mut self,
        folder: &Path,
        written: &str,
        named_by: &Tree,
    ) -> Rendering<Option<PathBuf>> {
        let path = self.context.repository.join(folder, written)?;
        let real = self.context.repository.real(&path)?;
        if let Some(real) = real.as_ref().filter(|real| real.is_file()) {
            self.record.used.insert(real.clone());
            self.files.entry(self.path_of(&path)).or_insert(self.context.repository.content(real));
        }
        // An inline patch is tried as a path too.
        if real.is_none() && self.missing.is_none() && !written.contains(':') {
            self.missing = named_by.place.as_ref().map(Place::file_and_line);
        }
        Ok(real)
    }

    /// Adds a file of objects that the repository does not have, and returns its name.
    fn generated(&mut self, folder: &Path, objects: Vec<Tree>) -> Tree {
        let name = format!("ha-rules-generated-{}.yaml", self.files.len());
        self.files.insert(self.path_of(folder).join(&name), Content::Text(yaml::text(&objects)));
        self.tracer.generated.insert(folder.join(&name), objects.into());
        name[..].into()
    }
}
