//! `misplaced-field`: a placement field or well-known topology key that is misspelt, retired or astray.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::model::{HOSTNAME, PodSpec, UnknownField, ZONE};

use crate::meta::{Located, ObjectName, Text};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "misplaced-field",
    severity: Severity::Warning,
    summary: "A placement field or well-known topology key is misspelt, retired or at the wrong depth",
    explanation: "\
        `kubectl apply` refuses an unknown field, but Helm and other clients that do not ask for \
        strict validation have it dropped, and the pods run without the rule. The other checks, \
        `simulate` and `why` read the manifest without the field too.\n\n\
        Nothing refuses a wrong topology key. No node has it, so anti-affinity by it does nothing, \
        and a hard spread constraint keeps every pod pending. A key that a node of the input has is \
        never reported.",
    bad: example!("", deployment!("web", 1, spec: ["nodeSelector: {disk: ssd}"])),
    good: example!("", deployment!("web", 1, pod: ["nodeSelector: {disk: ssd}"])),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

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

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let objects = &context.objects;
    let slips = objects
        .slips
        .iter()
        .flat_map(|slips| slips.fields.iter().map(|slip| of_field(&slips.meta.name, slip)));
    let (mut findings, mut seen) = (slips.collect_vec(), FxHashSet::default());
    for (_, set) in context.sets.iter() {
        let keys = node_keys(&set.spec);
        let wrong = keys
            .iter()
            .filter(|key| seen.insert(key.span))
            .filter_map(|key| Some((&key.value, (key, meant(key)?))));
        for (key, uses) in wrong.into_group_map().into_iter().sorted_by_key(|(key, _)| *key) {
            let (meant, retired) = (uses[0].1, key.starts_with(RETIRED_PREFIX));
            // Charts name the old key beside the new one, to suit clusters of any age.
            let has_both = retired && keys.iter().any(|other| &*other.value == meant);
            if !has_both && objects.nodes.iter().all(|node| node.labels.get(key).is_none()) {
                let what = if retired { "the retired label" } else { "the unknown label" };
                let finding =
                    Finding::new(&DOC, format!("{} places its pods by {what} `{key}`", set.name))
                        .subject(set.name.to_string())
                        .help(format!("write `{meant}`"));
                let text = if retired {
                    "newer nodes lack this label"
                } else {
                    "Kubernetes sets no such label"
                };
                findings.push(
                    uses.iter().fold(finding, |finding, (key, _)| finding.label(key.span, text)),
                );
            }
        }
    }
    findings
}

fn of_field(name: &ObjectName, slip: &UnknownField) -> Finding {
    let key = words::excerpt(&slip.key);
    let help = match &slip.home {
        Some(home) => format!("move it into {home}"),
        None => format!("did you mean `{}`?", slip.meant),
    };
    Finding::new(&DOC, format!("{name} has `{key}` where Kubernetes knows no such field"))
        .subject(name.to_string())
        .label(slip.span, "refused by kubectl, or else dropped")
        .help(help)
}

/// The node labels that a pod's rules look at.
fn node_keys(spec: &PodSpec) -> Vec<Located<Text>> {
    let of_rules = spec.node_wishes().map(|rule| rule.with(rule.key.clone()));
    spec.topology_keys().cloned().chain(of_rules).collect()
}

/// The well-known key that this one is a slip for.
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
    fn only_slips_of_well_known_keys_are_caught() {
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
