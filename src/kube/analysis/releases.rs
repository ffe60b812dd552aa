//! The pods that exist only during a release.

use rustc_hash::FxHashMap;

use crate::kube::model::Objects;
use crate::meta::{Labels, Text};

/// By namespace: the labels of Flagger's canary pods, and of a Rollout's new and experiment pods.
/// A selector that matches only these selects nothing at rest, and is no mistake.
pub fn temporary_pods(objects: &Objects) -> FxHashMap<Text, Vec<Labels>> {
    let mut found = FxHashMap::<_, Vec<_>>::default();
    let targets = objects.all_releases().map(|release| &release.canary.target.value);
    for workload in
        targets.chain(objects.rollouts.names()).filter_map(|name| objects.workloads.get(name))
    {
        let (labels, all) =
            (&workload.template.labels, found.entry(workload.meta.name.namespace()).or_default());
        match workload.argo() {
            Some(rollout) => all.extend(rollout.update_labels().map(|added| labels.merged(&added))),
            None => all.push(labels.value.clone()),
        }
    }
    found
}
