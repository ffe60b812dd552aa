//! Keeps custom resources, for the mappings of their operators.

use std::sync::Arc;

use super::Context;
use crate::kube::model::CustomResource;
use crate::meta::{Metadata, TypeMeta};
use crate::source::{Node, Tree};

/// All that a mapping can look at. Annotations are left out: they may hold the whole object again.
const KEPT: [&[&str]; 6] = [
    &["metadata", "name"],
    &["metadata", "namespace"],
    &["metadata", "labels"],
    &["spec"],
    &["status", "created"],
    &["configuration", "kubernetes"],
];

/// Keys by which the ConfigMap of Zalando's Postgres operator is known.
const ZALANDO_KEYS: [&str; 6] = [
    "cluster_name_label",
    "enable_pod_antiaffinity",
    "enable_pod_disruption_budget",
    "pod_antiaffinity_preferred_during_scheduling",
    "pod_antiaffinity_topology_key",
    "pod_role_label",
];

pub fn resource(
    meta: Metadata,
    root: &Node,
    of: TypeMeta,
    context: &mut Context,
) -> CustomResource {
    let mut kept = Tree::map::<&str>([], meta.span);
    let is_unmapped = context.is_unmapped.as_ref().is_some_and(|is_unmapped| is_unmapped(of));
    for path in KEPT.into_iter().filter(|_| !is_unmapped) {
        root.at(path).into_iter().for_each(|node| kept.set(path, node.to_tree()));
    }
    CustomResource {
        meta,
        group: context.texts.text(of.group),
        kind: context.texts.text(of.kind),
        root: Arc::new(kept),
        live: None,
    }
}

/// That operator takes its settings from either kind, so its ConfigMap is kept as the other.
pub fn zalando_settings(meta: &Metadata, config_map: &Node) -> Option<CustomResource> {
    let data = config_map.get("data")?;
    let mut root = None;
    for (key, value) in ZALANDO_KEYS.into_iter().filter_map(|key| Some((key, data.get(key)?))) {
        let root = root.get_or_insert_with(|| Tree::map::<&str>([], meta.span));
        root.set(&["configuration", "kubernetes", key], value.to_tree());
    }
    let (group, kind) = ("acid.zalan.do".into(), "OperatorConfiguration".into());
    Some(CustomResource { root: Arc::new(root?), meta: meta.clone(), group, kind, live: None })
}
