//! Reads `spec.resourceSelectors`, and finds what the hub would refuse in them.

use super::validator::Validator;
use crate::fleet::model::NamespaceSelector;
use crate::meta::Located;
use crate::source::{Node, Result};

const MOST_SELECTORS: usize = 100;
const KEYS: [&str; 6] = ["group", "version", "kind", "name", "labelSelector", "selectionScope"];
/// The `selectionScope` that lets a ClusterResourcePlacement select what is inside one namespace.
const WITH_SELECTORS: &str = "NamespaceWithResourceSelectors";

/// By group: the built-in kinds that are namespaced, and those that are not. Only the hub knows
/// the scope of a custom kind.
const SCOPES: [(&str, &[&str], &[&str]); 11] = [
    (
        "",
        &[
            "ConfigMap",
            "Endpoints",
            "LimitRange",
            "PersistentVolumeClaim",
            "Pod",
            "ResourceQuota",
            "Secret",
            "Service",
            "ServiceAccount",
        ],
        &["Namespace", "Node", "PersistentVolume"],
    ),
    (
        "admissionregistration.k8s.io",
        &[],
        &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
    ),
    ("apiextensions.k8s.io", &[], &["CustomResourceDefinition"]),
    ("apps", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"], &[]),
    ("autoscaling", &["HorizontalPodAutoscaler"], &[]),
    ("batch", &["CronJob", "Job"], &[]),
    ("networking.k8s.io", &["Ingress", "NetworkPolicy"], &["IngressClass"]),
    ("policy", &["PodDisruptionBudget"], &[]),
    ("rbac.authorization.k8s.io", &["Role", "RoleBinding"], &["ClusterRole", "ClusterRoleBinding"]),
    ("scheduling.k8s.io", &[], &["PriorityClass"]),
    ("storage.k8s.io", &[], &["CSIDriver", "StorageClass"]),
];

/// The namespaces that the placement selects.
pub fn read(
    spec: &Node,
    is_namespaced: bool,
    validator: &mut Validator,
) -> Result<Vec<Located<NamespaceSelector>>> {
    let selectors = validator.items(spec, "resourceSelectors", MOST_SELECTORS)?;
    if selectors.is_empty() {
        let error = spec.get("resourceSelectors").unwrap_or(spec).error("it selects no resources");
        validator.refuse(error.help("add an entry to `resourceSelectors`"));
    }
    let (mut namespaces, mut looks_inside) = (Vec::new(), None);
    for selector in selectors {
        validator.known_keys(selector, &KEYS)?;
        for key in ["group", "version", "kind"] {
            validator.required(selector, key)?.map(Node::str).transpose()?;
        }
        let name = validator.texts.optional(selector, "name")?;
        let labels = validator.label_selector(selector)?;
        if let (Some(_), Some(both)) = (&name, selector.get("labelSelector")) {
            let error = both.error("a resource selector has both `name` and `labelSelector`");
            validator.refuse(error.help("keep one of the two"));
        }
        let other_scopes = ["NamespaceOnly", "NamespaceWithResources"];
        let scope =
            validator.place_of(WITH_SELECTORS, selector.get("selectionScope"), &other_scopes)?;
        if group_and_kind(selector) == ("", "Namespace") {
            looks_inside = looks_inside.or(scope.map(|_| selector));
            namespaces.push(match name {
                Some(name) => Located::new(NamespaceSelector::Named(name.value), name.span),
                None => Located::new(NamespaceSelector::Labelled(labels), selector.span()),
            });
        }
    }
    let has_one_name =
        matches!(&namespaces[..], [one] if matches!(one.value, NamespaceSelector::Named(_)));
    match looks_inside {
        Some(selector) if !has_one_name => {
            let message = format!("with {WITH_SELECTORS}, it must select one Namespace, by name");
            validator.refuse(selector.error(message).help("give each namespace its own placement"));
        }
        Some(_) if !is_namespaced => {}
        _ => selectors.iter().for_each(|one| check_scope(one, is_namespaced, validator)),
    }
    Ok(namespaces)
}

fn group_and_kind<'n>(selector: &'n Node) -> (&'n str, &'n str) {
    let text = |key| selector.get(key).and_then(Node::as_str).unwrap_or_default();
    (text("group"), text("kind"))
}

fn check_scope(selector: &Node, is_namespaced: bool, validator: &mut Validator) {
    let (group, kind) = group_and_kind(selector);
    let Some((_, namespaced, cluster_scoped)) = SCOPES.iter().find(|known| known.0 == group) else {
        return;
    };
    let written = selector.get("kind").unwrap_or(selector);
    if is_namespaced && cluster_scoped.contains(&kind) {
        let message =
            format!("a ResourcePlacement cannot select a {kind}, which is cluster-scoped");
        validator.refuse(written.error(message).help("select it in a ClusterResourcePlacement"));
    } else if !is_namespaced && namespaced.contains(&kind) {
        let message =
            format!("a ClusterResourcePlacement cannot select a {kind}, which is namespaced");
        let help = "select its Namespace instead, or use a ResourcePlacement in that namespace";
        validator.refuse(written.error(message).help(help));
    }
}
