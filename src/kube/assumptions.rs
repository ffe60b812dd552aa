//! Notes on what the input has and the model leaves out, or takes for granted.

use std::collections::BTreeSet;
use std::fmt::Display;

use itertools::Itertools;

use super::{admission_notes, delivery_notes};
// TRANSITION: goes once the simulation calls it by its own name.
pub use super::admission_notes::note_references as of_references;
use super::model::{Controller, Objects, Other, PodSpec, UNLIMITED};
use super::scheduler::SAMPLING_FROM;
use super::state::{Change, Cluster, Place, PodId, Removal};
use crate::finding::Notes;
use crate::meta::{ObjectName, Text};
use crate::words;

/// One note that ends in the names it is about, if there are any.
pub fn about<T: Display + Ord>(
    notes: &mut Notes,
    sentence: &str,
    names: impl IntoIterator<Item = T>,
) {
    let names: BTreeSet<_> = names.into_iter().collect();
    if !names.is_empty() {
        notes.add(format!("{sentence}: {}.", words::list(names)));
    }
}

/// Each pod spec of the input, under the name of its workload or owner.
fn specs(objects: &Objects) -> impl Iterator<Item = (&ObjectName, &PodSpec)> + Clone {
    let templates =
        objects.workloads.iter().map(|workload| (&workload.meta, &workload.template.spec));
    let pods = objects.pods.iter().filter(|pod| !pod.finished).map(|pod| (&pod.meta, &pod.spec));
    templates.chain(pods).map(|(meta, spec)| {
        (
            meta.owner.as_ref().filter(|_| &*meta.name.kind == "pod").unwrap_or(&meta.name),
            &*spec.value,
        )
    })
}

/// For any answer about where pods go.
pub fn of_placement(cluster: &Cluster, notes: &mut Notes) {
    let objects = cluster.objects();
    of_objects(objects, objects, notes);
    admission_notes::note_quotas(cluster, notes);
    if objects.nodes.len() >= SAMPLING_FROM {
        notes.add(format!("From {SAMPLING_FROM} nodes up, the real scheduler scores only some of the nodes that fit, so it may pick another. Here all are scored."));
    }
    let elsewhere = cluster
        .pod_ids()
        .map(|id| cluster.pod(id))
        .filter(|pod| pod.place == Place::Elsewhere && !objects.nodes.is_empty());
    let nodes = elsewhere.filter_map(|pod| Some(&pod.input()?.node.as_ref()?.value));
    about(
        notes,
        "Pods on nodes that the input does not list count as running, and are in nobody's way",
        nodes,
    );
}

/// For the objects of the input, or of a change to it. `all` is where their references are looked up.
pub fn of_objects(objects: &Objects, all: &Objects, notes: &mut Notes) {
    delivery_notes::of_objects(objects, all, notes);
    let with = |has: &dyn Fn(&PodSpec) -> bool| {
        specs(objects).filter(|(_, spec)| has(spec)).map(|(name, _)| name).collect_vec()
    };
    about(
        notes,
        "Pods with another schedulerName are placed as the default scheduler would place them",
        with(&|spec| spec.other_scheduler.is_some()),
    );
    about(
        notes,
        "Resource claims are not modelled, and are taken as met",
        with(&|spec| spec.resource_claims.is_some()),
    );
    about(
        notes,
        "Pods with scheduling gates stay pending, as nothing here lifts a gate",
        with(&|spec| !spec.scheduling_gates.is_empty()),
    );
    admission_notes::note_references(objects, all, notes);
    let others = |kind: Other| {
        objects
            .others
            .names()
            .zip(objects.others.iter())
            .filter(move |(_, other)| ***other == kind)
            .map(|(name, _)| name)
    };
    about(
        notes,
        "Pods that run only as a hook, such as the test of a chart, are left out",
        others(Other::Hook),
    );
    about(
        notes,
        "Pods that an operator creates count only where the input lists them",
        others(Other::MakesPods),
    );
    let overruled = objects.workloads.iter().filter(|workload| {
        let (scaler, written) = (all.autoscaler(&workload.meta.name), workload.written_replicas());
        scaler.zip(written).is_some_and(|(scaler, written)| {
            written.value > 0 && !(scaler.min.value..=scaler.max.value).contains(&written.value)
        })
    });
    about(
        notes,
        "`replicas` counts as written, though an autoscaler would bring it into its own range, for",
        overruled.map(|workload| &workload.meta.name),
    );
    let open = objects
        .nodes
        .names()
        .filter_map(|name| all.nodes.get(name))
        .filter(|node| node.span.is_some() && node.room.unlisted == UNLIMITED);
    about(
        notes,
        "Nodes without status.allocatable are taken to have room for everything",
        open.map(|node| &node.name),
    );
    let unknown = specs(objects)
        .filter(|_| all.has_stand_in_nodes())
        .flat_map(|(_, spec)| unknown_labels(spec, all));
    about(
        notes,
        "Rules that need a label which the stand-in nodes may or may not have are taken as met",
        unknown,
    );
}

/// The node labels that a pod's rules look at, and that stand-in nodes leave open.
fn unknown_labels<'a>(spec: &'a PodSpec, all: &'a Objects) -> impl Iterator<Item = &'a Text> {
    let rules = spec.node_wishes().filter(|rule| !all.can_judge(rule)).map(|rule| &rule.key);
    rules.chain(spec.topology_keys().map(|key| &key.value).filter(|key| !all.knows_node_label(key)))
}

/// For any answer that lets the cluster as given settle.
pub fn of_settling(cluster: &Cluster, notes: &mut Notes) {
    delivery_notes::of_events(cluster, notes);
    let inferred =
        cluster.workload_ids().map(|id| cluster.workload(id)).filter(|state| state.inferred);
    about(
        notes,
        "Owners that the input lacks are taken to want the pods that they have",
        inferred.map(|state| state.name()),
    );
    let unready = cluster.pod_ids().filter(|&id| {
        let pod = cluster.pod(id);
        pod.is_running()
            && !pod.ready
            && !pod.terminating
            && pod.input().is_some_and(|given| given.meta.live)
    });
    about(
        notes,
        "Bound pods count as ready, though the input says otherwise of",
        unready.map(|pod| cluster.pod_name(pod)),
    );
}

/// For the event that has just been played.
pub fn of_event(cluster: &Cluster, notes: &mut Notes) {
    let is_forced = |&(pod, change): &(PodId, Change)| {
        let Change::Removed(_, Place::On(node)) = change else { return false };
        let owner = cluster.pod(pod).workload().map(|id| &cluster.workload(id).spec.controller);
        matches!(owner, Some(Controller::StatefulSet(_))) && cluster.node(node).is_down()
    };
    if cluster.journal().iter().any(is_forced) {
        notes.add("A StatefulSet's pods on a failed node are taken to have been force-deleted. A real cluster does not replace them until someone does that.");
    }
    let unowned = cluster.journal().iter().filter_map(|&(id, change)| {
        let (pod, Change::Removed(why, _)) = (cluster.pod(id), change) else { return None };
        (why != Removal::Deleted && pod.member.is_none() && !pod.is_daemon(cluster))
            .then_some((id, why))
    });
    let unowned = unowned.collect_vec();
    about(
        notes,
        "Gone for good, as no controller of the input makes a replacement",
        unowned.iter().map(|&(pod, _)| cluster.pod_name(pod)),
    );
    let is_bare = |pod: PodId| !cluster.class_of(pod).admitted_pod.foreign_owner;
    if unowned.iter().any(|&(pod, why)| why == Removal::Evicted && is_bare(pod)) {
        notes.add("The drain is taken to run with --force. Without it, kubectl refuses to evict a pod that has no controller.");
    }
}
