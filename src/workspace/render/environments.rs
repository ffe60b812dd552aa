//! Joins what the roots deploy into environments, and writes each out for the readers.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::follow::Deployed;
use super::object::UNKNOWN;
use super::root::{Root, Start};
use super::tree::{Place, Tree};
use super::yaml;
use crate::finding::{InputReason, Notes, RenderReason};
use crate::source::{FileId, SetBy, Sources};
use crate::workspace::kinds;

/// Keys under which no value changes where a pod runs.
const HARMLESS: [&str; 17] = [
    "annotations",
    "args",
    "command",
    "csi",
    "dnsConfig",
    "env",
    "envFrom",
    "hostAliases",
    "httpGet",
    "image",
    "lifecycle",
    "nfs",
    "schedule",
    "securityContext",
    "storage",
    "timeZone",
    "volumeMounts",
];

#[derive(Default)]
struct Contents {
    objects: Vec<Tree>,
    unchecked: Vec<(String, RenderReason)>,
    /// The ids of its workloads, by which two roots are told to be alternatives.
    workloads: FxHashSet<String>,
}

#[derive(Default)]
pub struct Environments(Vec<Part>);

/// What one root sends to one cluster.
struct Part {
    name: String,
    unique_name: String,
    contents: Contents,
}

pub struct Rendered {
    pub name: String,
    /// Its objects.
    pub file: FileId,
    pub notes: Notes,
}

impl Contents {
    fn add(&mut self, deployed: Deployed, namespace: Option<&str>) {
        self.unchecked.extend(deployed.record.unchecked);
        for mut object in deployed.objects {
            namespace.into_iter().for_each(|namespace| object.set_default_namespace(namespace));
            let is_read = kinds::known().any(|it| it.kind == object.kind() && it.kind != "Service");
            let is_unknown = |keys: &[&str], text: &str| {
                text.contains(UNKNOWN) && !keys.iter().any(|key| HARMLESS.contains(key))
            };
            if object.deployer().is_some() || matches!(object.kind(), "ConfigMap" | "Secret") {
                continue;
            }
            if (is_read || object.makes_pods()) && object.get("spec").any_text(&is_unknown) {
                self.unchecked.push((object.id(), RenderReason::UnknownValue));
                continue;
            }
            self.workloads.extend(object.makes_pods().then(|| object.id()));
            self.objects.push(object);
        }
    }
}

impl Environments {
    pub fn add(&mut self, root: &Root, deployed: Vec<Deployed>, namespace: Option<&str>) {
        let mut by_destination = IndexMap::<_, Contents>::new();
        for mut deployed in deployed {
            by_destination.entry(deployed.destination.take()).or_default().add(deployed, namespace);
        }
        by_destination
            .retain(|_, contents| !contents.objects.is_empty() || !contents.unchecked.is_empty());
        let is_named_by_values = by_destination.len() == 1
            && matches!(root.start, Start::Chart { values_file: Some(_) });
        for (destination, contents) in by_destination {
            self.0.push(match destination.filter(|_| !is_named_by_values) {
                Some(name) => {
                    Part { unique_name: format!("{}@{name}", root.unique_name), name, contents }
                }
                None => Part {
                    name: root.name.clone(),
                    unique_name: root.unique_name.clone(),
                    contents,
                },
            });
        }
    }

    /// Parts of one name are one environment, but for those that define the same workload.
    pub fn write(self, sources: &mut Sources) -> Vec<Rendered> {
        let owned = self
            .0
            .iter()
            .flat_map(|part| part.contents.workloads.iter().map(|id| (&part.name, id)));
        let counts = owned.counts();
        let clashes =
            |part: &Part| part.contents.workloads.iter().any(|id| counts[&(&part.name, id)] > 1);
        let mut by_name = BTreeMap::<_, Vec<&Contents>>::new();
        for part in &self.0 {
            let name = if clashes(part) { &part.unique_name } else { &part.name };
            by_name.entry(name).or_default().push(&part.contents);
        }
        let mut writer = Writer { sources, files: FxHashMap::default() };
        by_name.into_iter().map(|(name, parts)| writer.environment(name, &parts)).collect()
    }
}

struct Writer<'a> {
    sources: &'a mut Sources,
    /// By name, and whether it is the copy with lines.
    files: FxHashMap<(String, bool), FileId>,
}

impl Writer<'_> {
    fn environment(&mut self, name: &str, parts: &[&Contents]) -> Rendered {
        let (mut text, mut set_by, mut notes) = (String::new(), Vec::new(), Notes::default());
        let mut latest = FxHashMap::default();
        for object in parts.iter().flat_map(|part| &part.objects) {
            // Many apps bring their Namespace, and to apply one thing twice is no mistake.
            let earlier = latest.insert(object.id(), object).filter(|_| !object.name().is_empty());
            if earlier.is_none_or(|earlier| {
                earlier != object && object.kind() != "Namespace"
                    || earlier.at("metadata.labels") != object.at("metadata.labels")
            }) {
                let origin = object.get("kind").place.as_ref().map(Place::without_line);
                let mut on_line = |tree: &Tree| {
                    set_by.push(tree.place.as_ref().or(origin.as_ref()).map(|it| self.set_by(it)))
                };
                yaml::write(object, &mut text, &mut on_line);
            }
        }
        for (id, reason) in parts.iter().flat_map(|part| &part.unchecked) {
            notes.not_checked(id, None, InputReason::Render(reason.clone()));
        }
        let file = self.sources.add_rendered(format!("<rendered {name}>"), text, set_by);
        Rendered { name: name.to_owned(), file, notes }
    }

    fn set_by(&mut self, Place { file, range, is_override }: &Place) -> SetBy {
        let id = self.files.entry((file.name.clone(), range.is_some())).or_insert_with(|| {
            let (name, real_path) = (file.name.clone(), file.real_path.clone());
            match range {
                Some(_) => self.sources.add(name, real_path, file.text.clone().into_bytes().into()),
                None => self.sources.add_without_lines(name, real_path).file,
            }
        });
        let span = self.sources.file(*id).span(range.clone().unwrap_or_default());
        SetBy { span, is_override: *is_override }
    }
}
