//! Which resources `--live` asks for. `docs/live.md` has the ClusterRole that allows just these.

use itertools::Itertools;

use crate::platform::Options;
use crate::source::Result;
use crate::workspace::kinds;

/// By group, the kinds that are read besides [`kinds::known`] and those of the operators.
const MORE_KINDS: &[(&str, &[&str])] = &[
    ("", &["ConfigMap"]),
    (
        "placement.kubernetes-fleet.io",
        &[
            "ClusterResourcePlacementDisruptionBudget",
            "ClusterResourcePlacementEviction",
            "ClusterResourceOverride",
            "ResourceOverride",
        ],
    ),
    ("placement.kubefleet.dev", &["ClusterPlacementPolicy", "PlacementPolicy"]),
];

/// The preferred version of a MemberCluster leaves out the cluster's namespaces.
const BETTER_VERSION: &str = "cluster.kubernetes-fleet.io/v1beta1";

pub struct Kind {
    group: String,
    kind: String,
}

pub struct Resource {
    /// Such as `deployments.apps`.
    pub name: String,
    /// For `kubectl get`: the name, with a version where that matters.
    pub argument: String,
}

/// A mapping's group has a dot, so no configuration can add Secrets.
pub fn wanted(options: &Options) -> Result<Vec<Kind>> {
    let more =
        MORE_KINDS.iter().flat_map(|&(group, kinds)| kinds.iter().map(move |&it| (group, it)));
    let fixed = kinds::known().map(|it| (it.group, it.kind)).chain(more);
    let fixed = fixed.map(|(group, kind)| (group.to_owned(), kind.to_owned()));
    let all = fixed.chain(crate::kube::operator_kinds(&options.operator_mappings)?);
    Ok(all.map(|(group, kind)| Kind { group, kind }).collect())
}

/// The groups that the server's `/apis` names, but that `kubectl api-resources` left out of its table.
pub fn unavailable_groups<'a>(wanted: &'a [Kind], table: &str, apis: &str) -> Vec<&'a str> {
    let is_unavailable = |group: &&str| {
        apis.contains(&format!("\"{group}/")) && !table.contains(&format!(" {group}/"))
    };
    wanted.iter().map(|it| &it.group[..]).unique().filter(is_unavailable).collect()
}

/// Those that the cluster has, by the table of `kubectl api-resources` and the server's `/apis`.
pub fn served(wanted: &[Kind], table: &str, apis: &str) -> Vec<Resource> {
    let resource = |row: &str| {
        // NAME, SHORTNAMES if there are any, APIVERSION, NAMESPACED, KIND.
        let [plural, .., api_version, _, kind] = row.split_whitespace().collect_vec()[..] else {
            return None;
        };
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        wanted.iter().find(|it| it.group == group && it.kind == kind)?;
        let name = if group.is_empty() { plural.to_owned() } else { format!("{plural}.{group}") };
        let argument = match BETTER_VERSION.split_once('/') {
            Some((its_group, version)) if its_group == group && apis.contains(BETTER_VERSION) => {
                format!("{plural}.{version}.{group}")
            }
            _ => name.clone(),
        };
        Some(Resource { name, argument })
    };
    table.lines().filter_map(resource).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::source::{Node, Sources, single_document};

    fn plural(kind: &str) -> String {
        let kind = kind.to_lowercase();
        match kind.strip_suffix('y') {
            Some(stem) => format!("{stem}ies"),
            None if kind.ends_with('s') || kind.ends_with("ch") => format!("{kind}es"),
            None => format!("{kind}s"),
        }
    }

    #[test]
    fn the_documented_cluster_role_allows_just_what_is_asked_for() {
        let page = include_str!("../../../docs/live.md");
        let role = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
        let (sources, id) = Sources::with_file("role", role);
        let role = single_document(sources.file(id)).unwrap().unwrap();
        let texts = |rule: &Node, key| {
            rule.items_of(key).unwrap().iter().map(|it| it.str().unwrap().to_owned()).collect_vec()
        };
        let mut allowed = BTreeSet::new();
        for rule in role.items_of("rules").unwrap() {
            assert_eq!(texts(rule, "verbs"), ["list"]);
            let groups = texts(rule, "apiGroups").into_iter();
            allowed.extend(groups.cartesian_product(texts(rule, "resources")));
        }
        let asked = wanted(&Options::default()).unwrap().into_iter();
        let asked: BTreeSet<_> = asked.map(|it| (it.group, plural(&it.kind))).collect();
        let differences = asked.symmetric_difference(&allowed).collect_vec();
        assert!(differences.is_empty(), "only in docs/live.md, or only asked for: {differences:?}");
        assert!(asked.iter().all(|(_, resource)| resource != "secrets"));
    }
}
