//! Finds objects that no reader would take because of a mistake in `kind` or `apiVersion`.

use crate::finding::InputReason;
use crate::meta::TypeMeta;
use crate::source::{self, Document, Node, Result, Span};
use crate::words;
use crate::workspace::kinds::{self, Known, is_built_in, is_near, is_near_group, known};

/// All other kinds of the groups `apps` and `policy`.
const PASSED_OVER: [&str; 3] = ["ControllerRevision", "Eviction", "PodSecurityPolicy"];

/// An error where the API server would surely refuse the object, and a reason where that is likely.
pub fn find(root: &Node) -> Result<Option<InputReason>> {
    let Some(written) = TypeMeta::read(root) else { return Ok(without_type(root)) };
    let TypeMeta { group, kind } = written;
    let group = if group == "extensions" { "apps" } else { group };
    let is_exact = known().any(|it| it.kind == kind && it.group == group);
    if is_exact || kind.ends_with("List") || PASSED_OVER.contains(&kind) || group == "ha-rules" {
        return Ok(None);
    }
    if (group, kind) == ("template.openshift.io", "Template") || (group, kind) == ("", "Template") {
        return Ok(holds_objects(root.get("objects")).then_some(InputReason::OpenShiftTemplate));
    }
    if let Some(meant) = kinds::misspelt_deployer(group, kind) {
        return Ok(root.get("spec").map(|_| wrong_type(meant)));
    }
    let is_known_group = known().any(|it| it.group == group);
    if let Some(meant) = known().find(|it| it.kind == kind) {
        if is_built_in(group) && root.get("metadata").is_some() {
            let version = root.require("apiVersion")?;
            let message = format!("`{}` has no kind `{kind}`", words::excerpt(version.str()?));
            let help = format!("write `apiVersion: {}`", meant.api_version);
            return Err(version.error(message).help(help));
        }
        let is_likely = is_known_group || is_near_group(group, meant.group);
        return Ok(is_likely.then_some(wrong_type(meant)));
    }
    let near = known().filter(|it| is_near(kind, it.kind));
    let meant = near.min_by_key(|it| it.group != group);
    if is_known_group && is_built_in(group) {
        let error =
            root.require("kind")?.error(format!("there is no kind `{}`", words::excerpt(kind)));
        return match meant {
            Some(meant) => Err(error.help(words::did_you_mean(meant.kind))),
            None if matches!(written.group, "apps" | "policy") => Err(error),
            None => Ok(None),
        };
    }
    Ok(meant.filter(|meant| is_near_group(group, meant.group)).map(wrong_type))
}

fn wrong_type(Known { api_version, kind, .. }: Known) -> InputReason {
    InputReason::WrongType { api_version, kind }
}

/// For a document that lacks `kind`, `apiVersion` or both.
fn without_type(root: &Node) -> Option<InputReason> {
    if holds_objects(Some(root)) || holds_objects(root.get("items")) {
        return Some(InputReason::ObjectsOutsideList);
    }
    let metadata = root.get("metadata")?;
    metadata.get("name").or(metadata.get("generateName"))?;
    let value = |key| {
        let entry = root.entries().ok()?.iter().find(|entry| is_near(entry.key(), key));
        entry?.as_str()
    };
    // A kustomization of Kustomize's own needs no type, and has no `spec`.
    let known = || known().chain(kinds::deployers().filter(|_| root.get("spec").is_some()));
    let is_ours = match (value("kind"), value("apiVersion")) {
        (Some(kind), _) => known().any(|it| is_near(kind, it.kind)),
        (None, Some(version)) => {
            let group = version.split_once('/').map_or("", |(group, _)| group);
            known().any(|it| it.group == group) && root.get("data").is_none()
        }
        (None, None) => ["template", "containers", "jobTemplate", "selector", "resourceSelectors"]
            .iter()
            .any(|key| root.at(&["spec", key]).is_some()),
    };
    is_ours.then_some(InputReason::MissingType)
}

fn holds_objects(list: Option<&Node>) -> bool {
    let items = list.and_then(|list| list.items().ok()).unwrap_or_default();
    let named = items.iter().filter(|item| item.get("metadata").is_some());
    named.filter_map(TypeMeta::read).any(|item| known().any(|it| it.kind == item.kind))
}

/// Where an object starts that the next one overwrites, because no `---` stands between them.
pub fn object_dropped_from(document: &Document) -> Option<Span> {
    let repeats = |key| {
        let own = document.root.get(key)?.key_span();
        document.repeated_keys.iter().find(|repeated| repeated.second == own)
    };
    repeats("metadata").and(repeats("kind")).map(|kind| kind.first)
}

/// For text that does not parse.
pub fn may_bear_on_placement(text: &str) -> bool {
    const HARMLESS: [&str; 8] = [
        "ConfigMap",
        "Secret",
        "Ingress",
        "ServiceAccount",
        "Role",
        "RoleBinding",
        "ClusterRole",
        "ClusterRoleBinding",
    ];
    source::declared_kinds(text).any(|kind| !HARMLESS.contains(&kind))
}
