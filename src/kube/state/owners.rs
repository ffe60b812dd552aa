//! Gives the pods of a dump to their workloads and revisions, whichever owners the dump left out.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::templates::{keeps_rules, runs_images, template_of};
use super::{Membership, Revision, WorkloadId, WorkloadState, inferred};
use crate::kube::model::{
    Controller, Objects, Pod, REVISION_HASH, ROLLOUT_HASH, TEMPLATE_HASH, Template, Workload,
};
use crate::meta::{Labels, ObjectName, Text};

/// What the input shows of one revision.
#[derive(Default)]
struct Seen<'a> {
    replica_set: Option<&'a Workload>,
    /// Each with its position in the input.
    pods: Vec<(usize, &'a Pod)>,
}

/// A workload's revisions, by hash.
type Family<'a> = IndexMap<Text, Seen<'a>>;

/// Whether this ReplicaSet is a revision of a Deployment or Rollout of the input, and no workload of its own.
pub fn belongs_to_deployment(workload: &Workload, objects: &Objects) -> bool {
    let owner = workload
        .meta
        .owner
        .as_ref()
        .filter(|owner| matches!(&*owner.kind, "deployment" | "rollout"));
    matches!(workload.controller, Controller::ReplicaSet)
        && owner.is_some_and(|owner| objects.workloads.get(owner).is_some())
}

/// The workloads, and for each pod of the input its place in one.
pub fn assign(objects: &Objects) -> (Vec<WorkloadState>, Vec<Option<Membership>>) {
    let mut families: IndexMap<ObjectName, Family> = IndexMap::new();
    for workload in objects.workloads.iter() {
        match workload.meta.owner.clone().filter(|_| belongs_to_deployment(workload, objects)) {
            Some(deployment) => {
                families
                    .entry(deployment)
                    .or_default()
                    .entry(hash_of(workload))
                    .or_default()
                    .replica_set = Some(workload)
            }
            None => drop(families.entry(workload.meta.name.clone()).or_default()),
        }
    }
    for (at, pod) in objects.pods.iter().enumerate().filter(|(_, pod)| !pod.finished) {
        if let Some((workload, hash)) = revision_of(pod, objects) {
            families.entry(workload).or_default().entry(hash).or_default().pods.push((at, pod));
        }
    }
    let (mut workloads, mut memberships) = (Vec::new(), vec![None; objects.pods.len()]);
    for (name, mut family) in families {
        family.sort_by_cached_key(|_, seen| seen.age());
        let given = objects.workloads.get(&name).cloned();
        let pods =
            || family.values().flat_map(|seen| &seen.pods).map(|&(_, pod)| pod).collect_vec();
        let Some(spec) = given.clone().or_else(|| inferred::workload(&name, &pods(), objects))
        else {
            continue;
        };
        let is_restored = given.is_none() && inferred::is_restored(&spec);
        if is_restored {
            let pods = family.drain(..).flat_map(|(_, seen)| seen.pods).collect();
            family.insert(name.name.clone(), Seen { replica_set: None, pods });
        }
        let workload = WorkloadId::at(workloads.len());
        for (revision, seen) in (1..).zip(family.values()) {
            for (nth, &(at, pod)) in (0..).zip(&seen.pods) {
                let slot = match is_restored {
                    true => Some(nth),
                    false if spec.is_stateful_set() => inferred::ordinal(pod, &name),
                    false => Some(0),
                };
                memberships[at] = slot.map(|slot| Membership { workload, revision, slot });
            }
        }
        workloads
            .push(WorkloadState { inferred: given.is_none(), ..state(spec, &family, objects) });
    }
    tell_names_apart(&mut workloads);
    (workloads, memberships)
}

/// Where a namespace has workloads of one name and several kinds, puts the kind into the names of their pods.
pub fn tell_names_apart(workloads: &mut [WorkloadState]) {
    let bare = |state: &WorkloadState| (state.name().namespace.clone(), state.name().name.clone());
    let mut namesakes: FxHashMap<_, u32> = FxHashMap::default();
    for state in &*workloads {
        *namesakes.entry(bare(state)).or_default() += u32::from(!state.deleted);
    }
    for state in workloads {
        if namesakes[&bare(state)] > 1
            && state.pods_made == 0
            && &*state.name().kind != "statefulset"
        {
            state.stem = format!("{}-{}", state.name().name, state.name().kind).into();
        }
    }
}

/// The revision that a Deployment or Rollout has labelled a pod with.
pub fn hash_label(labels: &Labels) -> Option<&Text> {
    labels.get(ROLLOUT_HASH).or_else(|| labels.get(TEMPLATE_HASH))
}

pub fn hash_of(replica_set: &Workload) -> Text {
    hash_label(&replica_set.template.labels).unwrap_or(&replica_set.meta.name.name).clone()
}

/// The name under which a pod is judged: that of its workload or controller, or else its own.
pub fn workload_name(pod: &Pod, objects: &Objects) -> ObjectName {
    let owner = || pod.meta.owner.clone().filter(|owner| &*owner.kind != "node");
    let workload = revision_of(pod, objects).map(|(workload, _)| workload);
    workload.or_else(owner).unwrap_or_else(|| pod.meta.name.clone())
}

fn revision_of(pod: &Pod, objects: &Objects) -> Option<(ObjectName, Text)> {
    let label = |key| pod.meta.labels.get(key).cloned().unwrap_or_default();
    let Some(owner) = &pod.meta.owner else {
        // A StatefulSet adopts a pod that has the name of one of its own.
        let set = pod.meta.name.sibling("statefulset", pod.meta.name.name.rsplit_once('-')?.0);
        return objects
            .workloads
            .get(&set)?
            .selector
            .matches(&pod.meta.labels)
            .then(|| (set, label(REVISION_HASH)));
    };
    match (&*owner.kind, objects.workloads.get(owner)) {
        ("replicaset", Some(set)) if belongs_to_deployment(set, objects) => {
            Some((set.meta.owner.clone()?, hash_of(set)))
        }
        ("replicaset", Some(_)) => Some((owner.clone(), Text::default())),
        ("replicaset", None) => {
            let (kind, hash) = match pod.meta.labels.get(ROLLOUT_HASH) {
                Some(_) => ("rollout", ROLLOUT_HASH),
                None => ("deployment", TEMPLATE_HASH),
            };
            let deployment = owner.name.rsplit_once('-').map(|(name, _)| owner.sibling(kind, name));
            let deployment = deployment.filter(|name| objects.workloads.get(name).is_some());
            Some(deployment.map_or((owner.clone(), Text::default()), |name| (name, label(hash))))
        }
        ("deployment", Some(_)) => Some((owner.clone(), label(TEMPLATE_HASH))),
        ("statefulset", _) | ("daemonset", Some(_)) => Some((owner.clone(), label(REVISION_HASH))),
        ("daemonset" | "node", _) => None,
        // Only the Job tells whether it wants another pod.
        ("job", _) => objects.jobs.get(owner).map(|_| (owner.clone(), Text::default())),
        _ => Some((owner.clone(), Text::default())),
    }
}

impl Seen<'_> {
    /// Sorts older revisions first. A pod that has not started is the newest.
    fn age(&self) -> (Option<u64>, Option<u64>) {
        let first_start = self.pods.iter().map(|(_, pod)| pod.started.unwrap_or(u64::MAX)).min();
        (self.replica_set.and_then(|set| set.revision), first_start)
    }

    fn staying(&self) -> u32 {
        self.pods.iter().filter(|(_, pod)| !pod.meta.terminating).count() as u32
    }

    fn template(&self) -> Option<Arc<Template>> {
        let of_pod = || self.pods.first().map(|(_, pod)| Arc::new(template_of(pod)));
        self.replica_set.map(|set| set.template.clone()).or_else(of_pod)
    }

    fn is_live(&self) -> bool {
        self.replica_set.is_some_and(|set| set.meta.live)
            || self.pods.iter().any(|(_, pod)| pod.meta.live)
    }
}

/// The workload as it runs, and then with the proposed change applied, if there is one.
fn state(spec: Arc<Workload>, family: &Family, objects: &Objects) -> WorkloadState {
    let running = spec.live.as_ref().unwrap_or(&spec).clone();
    let mut state = WorkloadState::new(running.clone(), objects.replicas(&running));
    for (number, (hash, seen)) in (1..).zip(family) {
        let size = seen.replica_set.map_or_else(|| seen.staying(), |set| objects.replicas(set));
        let template = seen.template().unwrap_or_else(|| running.template.clone());
        state.old.push(Revision { size, ..Revision::new(number, hash.clone(), template) });
    }
    state.revisions_made += family.len() as u32;
    if let Some(at) = current_revision(&running, &state.old, family) {
        state.current = Revision { template: running.template.clone(), ..state.old.remove(at) };
    }
    if spec.live.is_some() {
        let replicas = objects.replicas(&spec);
        state.adopt_spec(spec);
        state.replicas = replicas;
    }
    state
}

/// Which of the revisions seen, if any, is that of the workload's template.
fn current_revision(workload: &Workload, seen: &[Revision], family: &Family) -> Option<usize> {
    if let Some(hash) = &workload.update_revision
        && seen.iter().any(|revision| !revision.hash.is_empty())
    {
        return seen.iter().position(|revision| revision.hash == *hash);
    }
    let template = &workload.template;
    let exact = seen.iter().rposition(|revision| revision.template.same_revision(template));
    exact.or_else(|| {
        seen.iter().zip(family.values()).rposition(|(revision, seen)| {
            let held_back = !workload.rolls_by_itself();
            if held_back && seen.replica_set.is_some() {
                return false;
            }
            let may_differ = held_back || seen.is_live() && !workload.meta.live;
            let made = &revision.template.spec;
            runs_images(made, &template.spec)
                && (!may_differ || keeps_rules(&made.not_avoiding(), &template.spec.not_avoiding()))
        })
    })
}
