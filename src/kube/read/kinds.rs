//! Refuses a slip in `kind` or `apiVersion`, which would otherwise pass for a kind that is not modelled.

use crate::meta::TypeMeta;
use crate::source::{Node, Result};
use crate::words;

/// The built-in kinds that are read, with their `apiVersion`.
const READ: [(&str, &str); 14] = [
    ("DaemonSet", "apps/v1"),
    ("Deployment", "apps/v1"),
    ("HorizontalPodAutoscaler", "autoscaling/v2"),
    ("Namespace", "v1"),
    ("Node", "v1"),
    ("PersistentVolume", "v1"),
    ("PersistentVolumeClaim", "v1"),
    ("Pod", "v1"),
    ("PodDisruptionBudget", "policy/v1"),
    ("PriorityClass", "scheduling.k8s.io/v1"),
    ("ReplicaSet", "apps/v1"),
    ("RuntimeClass", "node.k8s.io/v1"),
    ("Service", "v1"),
    ("StatefulSet", "apps/v1"),
];

/// All other kinds of the groups `apps` and `policy`.
const PASSED_OVER: [&str; 3] = ["ControllerRevision", "Eviction", "PodSecurityPolicy"];

/// For an object that no reader took.
pub fn refuse_slip(root: &Node, of: TypeMeta) -> Result<()> {
    if of.kind.ends_with("List") || PASSED_OVER.contains(&of.kind) {
        return Ok(());
    }
    let group_of = |version: &'static str| version.split_once('/').map_or("", |(group, _)| group);
    let built_in = READ.iter().any(|(_, version)| group_of(version) == of.group);
    match READ.iter().find(|(kind, _)| *kind == of.kind) {
        // The group of a custom kind always has a dot.
        Some((kind, version)) if built_in || !of.group.contains('.') => {
            let written = root.require("apiVersion")?;
            let message = format!("`{}` has no kind `{kind}`", words::excerpt(written.str()?));
            Err(written.error(message).help(format!("write `apiVersion: {version}`")))
        }
        None if built_in => {
            let error = root
                .require("kind")?
                .error(format!("there is no kind `{}`", words::excerpt(of.kind)));
            match words::closest(of.kind, READ.map(|(kind, _)| kind)) {
                Some(meant) => Err(error.help(format!("did you mean `{meant}`?"))),
                None if matches!(of.group, "apps" | "policy") => Err(error),
                None => Ok(()),
            }
        }
        _ => Ok(()),
    }
}
