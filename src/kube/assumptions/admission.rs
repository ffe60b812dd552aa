//! Notes on the classes, claims, quotas and newer fields that the input leaves open.

use itertools::Itertools;

use crate::finding::{KubeNote, KubeReason, Notes};
use crate::kube::model::{Controller, Objects, PodSpec, Workload};
use crate::kube::state::Cluster;
use crate::meta::{Located, ObjectName, Text};

/// Something that makes pods, or a pod whose owner the input lacks.
pub struct Owner<'a> {
    pub name: &'a ObjectName,
    spec: &'a PodSpec,
    pub workload: Option<&'a Workload>,
}

impl Owner<'_> {
    /// Those that its pods mount.
    pub fn claims(&self, all: &Objects) -> Vec<Located<Text>> {
        let has_pods = self.workload.is_none_or(|it| all.replicas(it) > 0);
        let made = self.workload.into_iter().flat_map(|it| made_claims(it, all));
        self.spec.claims.iter().filter(|_| has_pods).cloned().chain(made).collect()
    }
}

/// A ReplicaSet of a dump is left to its Deployment.
pub fn owners<'a>(objects: &'a Objects, all: &'a Objects) -> impl Iterator<Item = Owner<'a>> {
    let is_known = |owner: &Option<ObjectName>| {
        owner.as_ref().is_some_and(|it| all.workloads.get(it).is_some())
    };
    let workloads = objects.workloads.iter().filter(move |it| !is_known(&it.meta.owner));
    let workloads = workloads.map(|it| Owner {
        name: &it.meta.name,
        spec: &it.template.spec,
        workload: Some(it),
    });
    let pods = objects.pods.iter().filter(move |it| !it.finished && !is_known(&it.meta.owner));
    workloads.chain(pods.map(|pod| Owner {
        name: pod.meta.owner.as_ref().filter(|it| &*it.kind != "node").unwrap_or(&pod.meta.name),
        spec: &pod.spec,
        workload: None,
    }))
}

/// For the objects of the input, or of a change to it. `all` is where their references are looked up.
pub fn note_references(objects: &Objects, all: &Objects, notes: &mut Notes) {
    for owner in owners(objects, all) {
        let spec = owner.spec;
        let priority = spec.priority_class.as_deref().filter(|name| {
            spec.priority.is_none()
                && all.priority_class(name).is_none()
                && !all.lists_priority_classes()
        });
        notes.about(KubeNote::UnknownPriorityClass, priority);
        let runtime = spec.runtime_class.as_deref().filter(|_| {
            spec.overhead.is_none()
                && all.runtime_class(spec).is_none()
                && !all.lists_runtime_classes()
        });
        notes.about(KubeNote::UnknownRuntimeClass, runtime);
        note_newer_fields(&owner, all, notes);
        note_claims(&owner, all, notes);
    }
}

fn note_newer_fields(Owner { name, spec, workload }: &Owner, all: &Objects, notes: &mut Notes) {
    if let Some(toleration) = spec.tolerations.iter().find(|it| it.is_numeric) {
        notes.not_checked(name, Some(toleration.span), KubeReason::NumericToleration);
    }
    if let Some(request) = spec.requests.sources.iter().find(|it| all.is_device_resource(it)) {
        notes.not_checked(name, Some(request.span), KubeReason::DeviceResource);
    }
    if let Some(Controller::StatefulSet(set)) = workload.map(|it| &it.controller)
        && set.max_unavailable.is_some()
    {
        notes.guess(name, set.max_unavailable, KubeReason::StatefulSetMaxUnavailable);
    }
}

fn note_claims(owner: &Owner, all: &Objects, notes: &mut Notes) {
    let namespace = owner.name.namespace();
    let note = |claim: &Located<Text>| {
        let reason = match all.claim_spec(&namespace, claim, owner.workload) {
            _ if all.bound_volume(&namespace, claim).is_some() => return,
            Some(spec) if all.storage(spec).is_assumed => KubeReason::UnknownStorageClass,
            None if all.volume_scope.is_none() => KubeReason::UnknownClaim,
            None => return notes.about(KubeNote::UnknownClaim, [owner.name]),
            Some(_) => return,
        };
        notes.guess(owner.name, Some(claim.span), reason);
    };
    owner.claims(all).iter().for_each(note);
}

/// The claims that a StatefulSet's `volumeClaimTemplates` give its pods.
pub fn made_claims<'a>(
    workload: &'a Workload,
    all: &Objects,
) -> impl Iterator<Item = Located<Text>> + use<'a> {
    let ordinals = match &workload.controller {
        Controller::StatefulSet(set) => {
            set.first_ordinal..set.first_ordinal + all.replicas(workload)
        }
        _ => 0..0,
    };
    let each = workload.claim_templates().iter().cartesian_product(ordinals);
    each.map(|(template, ordinal)| template.claim(&workload.meta.name.name, ordinal))
}

/// For a cluster as given: the quotas of which a dump reports more use than its pods explain.
pub fn note_quotas(given: &Cluster, notes: &mut Notes) {
    for quota in given.objects().quotas.iter() {
        let mut limits = quota.limits.iter().enumerate();
        // `count/pods` includes the pods that have finished.
        let unexplained = limits.find(|(at, limit)| {
            &*limit.key.value != "count/pods"
                && limit.reported_use.is_some_and(|used| used > given.quota_used(quota, *at))
        });
        if let Some((_, limit)) = unexplained {
            notes.guess(
                &quota.meta.name,
                Some(limit.key.span),
                KubeReason::QuotaUsedByUnlistedPods,
            );
        }
    }
}
