//! Objects that stand for other objects, which only rendering brings into view.

use crate::finding::InputReason;
use crate::meta::{ObjectName, TypeMeta};
use crate::source::Node;
use crate::workspace::kinds::{self, Deployer};

/// The id of such an object, and why it is not checked.
pub fn not_followed(root: &Node) -> Option<(String, InputReason)> {
    let TypeMeta { group, kind } = TypeMeta::read(root)?;
    let reason = match (group, kind) {
        _ if kinds::deployer(group, kind).is_some() => InputReason::NotFollowed,
        ("helm.cattle.io", "HelmChart")
        | ("helm.fluxcd.io", "HelmRelease")
        | ("helm.crossplane.io", "Release")
        | ("fluxcd.controlplane.io", "ResourceSet")
        | ("kappctrl.k14s.io", "App")
        | ("packaging.carvel.dev", "PackageInstall")
        | ("operators.coreos.com", "Subscription") => InputReason::OtherInstaller,
        _ => return None,
    };
    let field = |key| root.at(&["metadata", key]).and_then(Node::as_str);
    // In a dump, what it installed is in the dump too.
    if field("uid").is_some() {
        return None;
    }
    let namespace = field("namespace").unwrap_or(ObjectName::DEFAULT_NAMESPACE);
    let name = ObjectName::namespaced(kind.to_lowercase(), namespace, field("name")?);
    Some((name.to_string(), reason))
}

/// The folders that a Flux Kustomization or an Application patches, from the repository's root.
pub fn patched_paths<'a>(root: &'a Node) -> Vec<&'a str> {
    let patches = |settings: Option<&Node>| {
        let keys =
            ["patches", "patchesStrategicMerge", "patchesJson6902", "components", "replicas"];
        let has =
            |key: &&str| settings.is_some_and(|it| it.items_of(key).is_ok_and(|it| !it.is_empty()));
        keys.iter().any(has)
    };
    let Some((meta, spec)) = TypeMeta::read(root).zip(root.get("spec")) else { return Vec::new() };
    match kinds::deployer(meta.group, meta.kind) {
        Some(Deployer::Kustomization) if patches(Some(spec)) => {
            vec![spec.get("path").and_then(Node::as_str).unwrap_or_default()]
        }
        Some(Deployer::Application) => {
            let sources =
                spec.items_of("sources").unwrap_or_default().iter().chain(spec.get("source"));
            let patched = sources.filter(|source| patches(source.get("kustomize")));
            patched.filter_map(|source| source.get("path")?.as_str()).collect()
        }
        _ => Vec::new(),
    }
}
