//! Objects that stand for other objects, which only rendering brings into view.

use crate::finding::InputReason;
use crate::meta::{ObjectName, TypeMeta};
use crate::source::Node;
use crate::workspace::kinds;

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
