//! The workloads of an input, and those that no command can judge.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::sources::{Source, sources};
use super::{admission, delivery, hostnames};
use crate::finding::{KubeReason, Notes};
use crate::kube::model::{Objects, OperatorGap, Other};
use crate::source::Span;

/// A label under one of these makes a pod wait for the rest of its gang.
const GANG_LABELS: [&str; 2] = ["scheduling.x-k8s.io/", "kueue.x-k8s.io/"];

/// A pod of no controller counts as one. To be called once `notes` has all that is not modelled.
pub fn judged_workloads(objects: &Objects, notes: &Notes) -> usize {
    let unchecked: FxHashSet<_> = notes.unchecked().map(|entry| &entry.id).collect();
    let names: FxHashSet<_> = sources(objects, objects).map(|source| source.workload).collect();
    names
        .iter()
        .filter(|name| unchecked.is_empty() || !unchecked.contains(&name.to_string()))
        .count()
}

/// For the objects of the input, or of a change to it. References are looked up in `all`.
pub fn not_modelled(objects: &Objects, all: &Objects, notes: &mut Notes) {
    delivery::note_objects(objects, all, notes);
    for source in sources(objects, all) {
        if let Some((span, reason)) = unmodelled_field(&source) {
            notes.not_checked(source.workload, Some(span), reason);
        }
    }
    for (name, span) in hostnames::on_unknown_hosts(objects, all) {
        notes.not_checked(name, Some(span), KubeReason::UnknownHostname);
    }
    admission::note_references(objects, all, notes);
    operators(objects, all, notes);
    for (name, gap) in objects.operator_gaps.names().zip(objects.operator_gaps.iter()) {
        let reason = match gap.value.clone() {
            OperatorGap::UnexpectedShape => KubeReason::UnexpectedShape,
            OperatorGap::Declared { reason, help } => KubeReason::Operator { reason, help },
            OperatorGap::ChangeNotApplied => KubeReason::CustomResourceChanged,
            OperatorGap::NotDumped => KubeReason::CustomResourceNotDumped,
            OperatorGap::SelectsByRole => KubeReason::SelectsByRole,
        };
        notes.not_checked(name, Some(gap.span), reason);
    }
}

fn unmodelled_field(&Source { span, labels, spec, .. }: &Source) -> Option<(Span, KubeReason)> {
    let in_gang =
        labels.iter().any(|(key, _)| GANG_LABELS.iter().any(|gang| key.starts_with(gang)));
    let fields = [
        (spec.other_scheduler.as_ref().map(|name| name.span), KubeReason::OtherScheduler),
        (spec.gang.or(in_gang.then_some(span)), KubeReason::GangScheduling),
        (spec.scheduling_gates.first().map(|gate| gate.span), KubeReason::SchedulingGates),
        (spec.resource_claims, KubeReason::ResourceClaims),
    ];
    fields.into_iter().find_map(|(span, reason)| Some((span?, reason)))
}

/// An object that controls a pod or workload of the input is judged through those.
fn operators(objects: &Objects, all: &Objects, notes: &mut Notes) {
    let makers = objects
        .others
        .names()
        .zip(objects.others.iter())
        .filter_map(|(name, other)| (**other == Other::MakesPods).then_some(name));
    let makers = makers.collect_vec();
    if makers.is_empty() {
        return;
    }
    let owned = all.workloads.iter().map(|it| &it.meta).chain(all.pods.iter().map(|it| &it.meta));
    let owners: FxHashSet<_> = owned.filter_map(|meta| meta.owner.as_ref()).collect();
    for name in makers {
        // An owner reference has the kind without its group.
        let kind = name.kind.split('.').next().unwrap_or_default();
        if !owners.contains(&name.sibling(kind, name.name.clone())) {
            let span = objects.custom_resources.get(name).map(|it| it.meta.span);
            notes.not_checked(name, span, KubeReason::MayMakePods);
        }
    }
}
