//! Fields and well-known node labels that are misspelt, retired or at the wrong depth.

use itertools::Itertools;

use super::pod_sets::PodSet;
use crate::kube::model::{HOSTNAME, Objects, ZONE};
use crate::meta::{ObjectName, Text};
use crate::source::Span;

const WELL_KNOWN: [&str; 3] = [HOSTNAME, ZONE, "topology.kubernetes.io/region"];
const RETIRED_PREFIX: &str = "failure-domain.beta.kubernetes.io";
/// Prefixes that get mixed up with the right one.
const NEAR_PREFIXES: [&str; 6] = [
    "kubernetes.io",
    "topology.kubernetes.io",
    "beta.kubernetes.io",
    "failure-domain.kubernetes.io",
    "k8s.io",
    "topology.k8s.io",
];

/// A node label that no node has, and that is close to a well-known one.
pub struct WrongLabel<'a> {
    pub key: &'a Text,
    pub meant: &'static str,
    pub is_retired: bool,
    pub uses: Vec<Span>,
}

pub fn has_unknown_field(objects: &Objects, name: &ObjectName) -> bool {
    objects.unknown_fields.get(name).is_some_and(|unknown| !unknown.fields.is_empty())
}

/// Whether the set's rules are not what their author meant, so that they are not worth judging.
pub fn has_mistake(objects: &Objects, set: &PodSet) -> bool {
    has_unknown_field(objects, &set.name) || !wrong_labels(objects, set).is_empty()
}

pub fn wrong_labels<'a>(objects: &Objects, set: &'a PodSet) -> Vec<WrongLabel<'a>> {
    let in_terms = set.spec.topology_keys().map(|key| (&key.value, key.span));
    let keys = in_terms.chain(set.spec.node_wishes().map(|rule| (&rule.value.key, rule.span)));
    let keys = keys.into_group_map();
    let wrong = keys.iter().sorted().filter_map(|(&key, uses)| {
        let (meant, is_retired) = (meant(key)?, key.starts_with(RETIRED_PREFIX));
        // Charts name the old key beside the new one, to suit clusters of any age.
        let has_both = is_retired && keys.keys().any(|other| &***other == meant);
        (!has_both && objects.nodes.iter().all(|node| node.labels.get(key).is_none()))
            .then(|| WrongLabel { key, meant, is_retired, uses: uses.clone() })
    });
    wrong.collect()
}

/// The well-known key that this one is a typo for.
fn meant(key: &str) -> Option<&'static str> {
    let (prefix, name) = key.split_once('/').filter(|_| !WELL_KNOWN.contains(&key))?;
    let mixed_up = prefix == RETIRED_PREFIX || NEAR_PREFIXES.contains(&prefix);
    WELL_KNOWN.into_iter().find(|known| {
        let ending = known.rsplit('/').next().unwrap_or_default();
        let misspelt = || {
            key.len().abs_diff(known.len()) <= 2
                && strsim::osa_distance(&key.to_lowercase(), known) <= 2
        };
        // `node` is within two letters of `zone`, and a label of its own to some storage drivers.
        mixed_up && (name == ending || (name, ending) == ("host", "hostname"))
            || name != "node" && misspelt()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_typos_of_well_known_keys_are_caught() {
        for key in [
            "kubernetes.io/zone",
            "topology.kubernetes.io/zones",
            "failure-domain.beta.kubernetes.io/zone",
        ] {
            assert_eq!(meant(key), Some(ZONE), "{key}");
        }
        for key in
            ["kubernetes.io/hostName", "topology.kubernetes.io/hostname", "kubernets.io/hostname"]
        {
            assert_eq!(meant(key), Some(HOSTNAME), "{key}");
        }
        for key in [
            ZONE,
            "zone",
            "topology.kubernetes.io/rack",
            "topology.ebs.csi.aws.com/zone",
            "kubernetes.io/os",
        ] {
            assert_eq!(meant(key), None, "{key}");
        }
    }
}
