//! Says what an event did to pods, beyond its actions: which stay on dead nodes, and what data is lost.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::waiting::why_stranded;
use crate::kube::state::{Change, Cluster, PodId, Removal};

use crate::kube::analysis;
use crate::verify::ScenarioResult;
use crate::words;

/// Sentences on the event that has just ended. `pending_before` is sorted.
pub fn details(cluster: &Cluster, pending_before: &[PodId]) -> Vec<String> {
    let removed = |wanted: Removal| {
        let journal = cluster.journal().iter();
        journal.filter_map(move |&(pod, change)| {
            matches!(change, Change::Removed(why, _) if why == wanted).then_some(pod)
        })
    };
    let mut stranded = BTreeMap::<_, Vec<_>>::new();
    for pod in removed(Removal::Stranded) {
        if let Some(why) = why_stranded(cluster, pod) {
            stranded.entry(why).or_default().push(cluster.pod_name(pod));
        }
    }
    let stranded = stranded.into_iter().map(|(why, pods)| format!("{}: {why}.", words::list(pods)));
    let mut sentences = stranded.collect_vec();
    if cluster.is_control_plane_down() {
        sentences
            .insert(0, "The control plane is down, so no pod is replaced or scheduled.".to_owned());
    }
    sentences.extend(dependents(cluster));
    let erased = removed(Removal::Evicted).filter_map(|pod| {
        let volumes = &cluster.class_of(pod).spec().empty_dirs;
        (!volumes.is_empty()).then(|| format!("{} ({})", cluster.pod_name(pod), volumes.join(", ")))
    });
    let erased = erased.collect_vec();
    if !erased.is_empty() {
        sentences.push(format!(
            "The drain erases the emptyDir volumes of {}. kubectl asks for --delete-emptydir-data.",
            words::list(erased)
        ));
    }
    let still = cluster.pending_pods().filter(|pod| pending_before.binary_search(pod).is_ok());
    let still = still.map(|pod| cluster.pod_name(pod)).collect_vec();
    if !still.is_empty() {
        sentences.push(format!("Already pending before this event: {}.", words::list(still)));
    }
    sentences
}

/// The services that do not serve because one that they depend on is down.
fn dependents(cluster: &Cluster) -> Option<String> {
    let dependencies = Some(&cluster.objects().dependencies).filter(|it| !it.is_empty())?;
    let short = analysis::unplaced(cluster).into_iter().map(|it| it.with_id(it.id.name(cluster)));
    let mut state = ScenarioResult { services: short.collect(), ..ScenarioResult::default() };
    dependencies.propagate(&mut state, |id| analysis::untouched(cluster, id));
    let down = state.services.iter().filter(|it| it.grade() > it.own_grade());
    let down = words::list(down.map(|it| &it.id));
    (!down.is_empty()).then(|| format!("Down, because what they depend on is down: {down}."))
}
