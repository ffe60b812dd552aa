//! What a `kustomization.yaml` refers to. What it does with that is left to Kustomize.

use std::path::Path;

use super::files::skim;
use crate::source::Node;

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Keys that can change any field of an object.
const PATCHING: [&str; 7] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replicas",
    "replacements",
    "transformers",
    "vars",
];
/// Other keys that can change where pods go, or what selects them.
const CHANGING: [&str; 8] = [
    "components",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "labels",
    "commonLabels",
    "generators",
    "helmCharts",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A file of manifests, or the folder of a base or component.
    Resource,
    /// A patch, or other settings that are no manifests.
    Patch,
    /// The configuration of a generator, transformer or validator.
    Plugin,
}

const LISTS: [(&str, Role); 11] = [
    ("resources", Role::Resource),
    ("bases", Role::Resource),
    ("components", Role::Resource),
    ("patches", Role::Patch),
    ("patchesStrategicMerge", Role::Patch),
    ("patchesJson6902", Role::Patch),
    ("replacements", Role::Patch),
    ("configurations", Role::Patch),
    ("transformers", Role::Plugin),
    ("generators", Role::Plugin),
    ("validators", Role::Plugin),
];

pub struct Reference {
    pub role: Role,
    /// From the kustomization's folder, or a URL.
    pub path: String,
}

#[derive(Default)]
pub struct Kustomization {
    pub references: Vec<Reference>,
    pub is_component: bool,
    pub has_components: bool,
    pub has_patches: bool,
    pub changes_objects: bool,
}

pub fn is_file_name(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
}

impl Kustomization {
    /// `None` if the file holds Flux's kind of the same name.
    pub fn read(path: &Path) -> Option<Self> {
        let mut read = Some(Self::default());
        skim(path, |root| {
            let version = root.get("apiVersion").and_then(Node::as_str).unwrap_or_default();
            read = (!version.contains("fluxcd.io")).then(|| Self::from_node(root));
        });
        read
    }

    fn from_node(root: &Node) -> Self {
        let references = LISTS.iter().flat_map(|&(key, role)| {
            let items = root.items_of(key).unwrap_or_default().iter();
            let paths = items.filter_map(|item| item.get("path").unwrap_or(item).as_str());
            paths.map(move |path| Reference { role, path: path.to_owned() })
        });
        let has =
            |key: &&str| root.get(key).is_some_and(|it| !it.items().is_ok_and(<[_]>::is_empty));
        Self {
            references: references.collect(),
            is_component: root.get("kind").and_then(Node::as_str) == Some("Component"),
            has_components: has(&"components"),
            has_patches: PATCHING.iter().any(has),
            changes_objects: PATCHING.iter().chain(&CHANGING).any(has),
        }
    }
}

/// Whether Kustomize would download this, or run `git` for it.
pub fn is_remote(path: &str) -> bool {
    let path = path.to_lowercase();
    let start = path.split(['/', '\n']).next().unwrap_or_default();
    start.ends_with(':') && path[start.len()..].starts_with("//")
        || start.starts_with("git::")
        || start.contains('@') && !start.contains(' ')
        || start == "github.com"
        || start.starts_with("github.com:")
}

/// A URL as output may show it: with no user, password or token.
pub fn without_login(url: &str) -> String {
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |end| end + 3));
    let host_end = rest.find('/').unwrap_or(rest.len());
    let rest = rest[..host_end].rfind('@').map_or(rest, |at| &rest[at + 1..]);
    let version = query.split('&').find(|it| it.starts_with("ref=") || it.starts_with("version="));
    format!("{scheme}{rest}{}", version.map(|it| format!("?{it}")).unwrap_or_default())
}
