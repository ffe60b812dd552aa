//! Storage quotas and generic ephemeral volumes, which the model leaves out.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::admission::made_claims;
use crate::finding::{KubeNote, KubeReason, Notes};
use crate::kube::model::Objects;
use crate::kube::state::owners;
use crate::meta::{ObjectName, Text};
use crate::source::Span;

/// `written` are the objects that have either, and where.
pub fn note_storage(written: &[(ObjectName, Span)], all: &Objects, notes: &mut Notes) {
    let with_new_claims = LazyCell::new(|| namespaces_with_new_claims(all));
    let with_templates = LazyCell::new(|| {
        let sets = all.workloads.iter().filter(|it| !it.claim_templates().is_empty());
        sets.map(|it| it.meta.name.namespace()).collect::<FxHashSet<_>>()
    });
    for &(ref name, span) in written {
        if all.quotas.get(name).is_none() {
            if let Some(workload) = workload(name, all) {
                notes.not_checked(workload, Some(span), KubeReason::EphemeralVolume);
            }
        } else if with_new_claims.contains(&name.namespace()) {
            notes.not_checked(name, Some(span), KubeReason::StorageQuota);
        } else if with_templates.contains(&name.namespace()) {
            notes.about(KubeNote::StorageQuotaIgnored, [name]);
        }
    }
}

/// The name under which the object's pods are judged, if they are.
fn workload(name: &ObjectName, all: &Objects) -> Option<ObjectName> {
    if let Some(pod) = all.pods.get(name) {
        return (!pod.finished).then(|| owners::workload_name(pod, all));
    }
    let is_workload = |it: &_| !owners::belongs_to_deployment(it, all);
    let is_judged = all.workloads.get(name).is_some_and(|it| is_workload(it))
        || all.jobs.get(name).is_some_and(|job| job.wanted > 0);
    is_judged.then(|| name.clone())
}

/// A quota can refuse only a claim that does not exist yet.
fn namespaces_with_new_claims(all: &Objects) -> FxHashSet<Text> {
    let written = all.claims.iter().map(|it| &it.meta).filter(|meta| !meta.live);
    let sets = all.workloads.iter().filter(|it| {
        made_claims(it, all).any(|claim| all.claim(&it.meta.name.namespace(), &claim).is_none())
    });
    written.chain(sets.map(|it| &it.meta)).map(|meta| meta.name.namespace()).collect()
}
