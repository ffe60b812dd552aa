//! Finds the patch or manifest that set a built value. Kustomize only tells each object's file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::workspace::render::repository::Repository;
use crate::workspace::render::trace::{self, Step};
use crate::workspace::render::tree::{Data, Place, Tree};

/// Something that sets `value` at `pointer`, in the objects of this kind and name.
struct Patch {
    kind: Option<String>,
    name: Option<String>,
    pointer: Vec<String>,
    value: Tree,
}

#[derive(Default)]
pub struct Tracer {
    /// The last to be applied comes first.
    patches: Vec<Patch>,
    /// The objects of the files that only the copy has.
    pub generated: FxHashMap<PathBuf, Arc<[Tree]>>,
}

impl Tracer {
    /// Call for a kustomization before those that it includes.
    pub fn add_patches(&mut self, repository: &Repository, folder: &Path, kustomization: &Tree) {
        let file = |path: &str| repository.find(folder, path).ok();
        let last_first = |key| kustomization.get(key).items().iter().rev();
        for entry in last_first("replicas") {
            self.add(None, entry.get("name"), "/spec/replicas", entry.get("count"));
        }
        for entry in
            ["patchesJson6902", "patches", "patchesStrategicMerge"].into_iter().flat_map(last_first)
        {
            let path = entry.get("path").text().or(entry.text());
            let from_file = path.and_then(file).and_then(|file| repository.documents(&file).ok());
            let inline =
                || entry.get("patch").parse_embedded().or(entry.parse_embedded()).map(Arc::from);
            for patch in from_file.or_else(inline).unwrap_or_default().iter().rev() {
                let (kind, name) = match entry.get("target") {
                    target if target.is_null() => (patch.get("kind"), patch.at("metadata.name")),
                    target => (target.get("kind"), target.get("name")),
                };
                for operation in
                    patch.items().iter().rev().filter(|it| it.get("op").text() != Some("test"))
                {
                    let pointer = operation.get("path").text().unwrap_or_default();
                    self.add(kind.text(), name, pointer, operation.get("value"));
                }
                self.add(kind.text(), name, "/spec", patch.get("spec"));
                self.add(kind.text(), name, "/data", patch.get("data"));
            }
        }
        // Helm values often come this way, and are parsed from the start of their file.
        for generator in last_first("configMapGenerator") {
            for written in generator.get("files").items().iter().filter_map(Tree::text) {
                let (key, path) = written.split_once('=').unwrap_or((written, written));
                let Some(file) = file(path).and_then(|path| repository.file(&path)) else {
                    continue;
                };
                let place = Some(Place { range: Some(0..0), ..Place::whole(&file) });
                let pointer = format!("/data/{}", key.rsplit('/').next().unwrap_or(key));
                self.add(
                    Some("ConfigMap"),
                    &Tree::default(),
                    &pointer,
                    &Tree { data: Data::Text(file.text.clone()), place },
                );
            }
        }
    }

    fn add(&mut self, kind: Option<&str>, name: &Tree, pointer: &str, value: &Tree) {
        // Either may be a regular expression, which is taken to match. The value must match too.
        let plain = |text: Option<&str>| {
            text.filter(|it| it.chars().all(|c| c.is_alphanumeric() || "-.".contains(c)))
                .map(str::to_owned)
        };
        let pointer =
            pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        if !value.is_null() {
            let (kind, name) = (plain(kind), plain(name.text()));
            self.patches.push(Patch {
                kind,
                name,
                pointer: pointer.collect(),
                value: value.clone(),
            });
        }
    }

    pub fn with_places(&self, repository: &Repository, root: &Path, object: &Tree) -> Tree {
        let origin = object.at("metadata.annotations").get("config.kubernetes.io/origin");
        let origin = origin.parse_embedded().and_then(|mut it| it.pop()).unwrap_or_default();
        let path =
            origin.get("path").text().or(origin.get("configuredIn").text()).unwrap_or_default();
        let path = repository.join(root, path).unwrap_or_default();
        let real = repository.real(&path).ok().flatten();
        let documents = self.generated.get(&path).cloned();
        let documents =
            documents.or_else(|| repository.documents(real.as_ref()?).ok()).unwrap_or_default();
        // Overlays add to the name at either end.
        let alike = documents
            .iter()
            .filter(|it| it.kind() == object.kind() && object.name().contains(it.name()));
        let written =
            alike.max_by_key(|it| (it.name().len(), it.namespace() == object.namespace()));
        let file = (written.and_then(|it| it.place.as_ref().map(Place::without_line)))
            .or_else(|| Some(Place::whole(&repository.file(real.as_ref()?)?)));
        let first_name = written.unwrap_or(object).name();
        let applies = |patch: &&Patch| {
            patch.kind.as_ref().is_none_or(|kind| kind == object.kind())
                && patch
                    .name
                    .as_ref()
                    .is_none_or(|it| object.name().contains(it) && it.contains(first_name))
        };
        let patches = self.patches.iter().filter(applies).collect_vec();
        let mut traced = trace::with_places(object, &|path, rendered| {
            let own = written.and_then(|written| trace::follow(written, path));
            let is_name = matches!(path, [Step::Key("metadata"), Step::Key("name")]);
            let own = own.filter(|own| {
                is_name || rendered.scalar().is_none() || trace::is_part_of(own, rendered)
            });
            let patched = patches.iter().find_map(|patch| patch.sets(path, rendered));
            patched.or_else(|| own?.place.clone()).or(file.clone())
        });
        traced.entry("metadata").entry("annotations").remove("config.kubernetes.io/origin");
        traced
    }
}

impl Patch {
    fn sets(&self, path: &[Step], rendered: &Tree) -> Option<Place> {
        let (start, rest) = path.split_at_checked(self.pointer.len())?;
        let leads_here = start.iter().zip(&self.pointer).all(|(step, wanted)| match step {
            Step::Key(key) => key == wanted,
            Step::Item(index, _) => wanted == "-" || wanted.parse() == Ok(*index),
        });
        let value = trace::follow(Some(&self.value).filter(|_| leads_here)?, rest)?;
        value.place.as_ref().filter(|_| trace::is_part_of(value, rendered)).map(Place::as_override)
    }
}
