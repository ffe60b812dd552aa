//! Volumes that are tied to a label which the nodes from `--nodes` or of a pool leave unknown.

use std::collections::HashMap;

use itertools::Itertools;

use super::admission::owners;
use crate::finding::{KubeReason, Notes};
use crate::kube::model::{NodeSelector, Objects, Reach, Storage, Volume, ZONE_LABELS};
use crate::meta::{Located, Requirement, Text};
use crate::verify::{Question, Require};

pub fn note_unknown_labels(objects: &Objects, question: &Question, notes: &mut Notes) {
    if !objects.has_stand_in_nodes() && objects.pools.is_empty() {
        return;
    }
    let free = objects.volumes.iter().filter(|it| it.reserved_for.is_none() && !it.is_released);
    let free: HashMap<_, _> =
        free.filter_map(|it| Some((&it.class, of_volume(it, objects)?))).collect();
    for owner in owners(objects, objects) {
        let namespace = owner.name.namespace();
        let unknown = |claim: &Text| {
            if let Some(volume) = objects.bound_volume(&namespace, claim) {
                return of_volume(volume, objects);
            }
            let storage = objects.storage(objects.claim_spec(&namespace, claim, owner.workload)?);
            let allowed = storage.class.and_then(|class| class.allowed_topologies.as_ref());
            (free.get(&storage.class_name).cloned())
                .or_else(|| of_rules(rules(allowed), objects))
                .or_else(|| of_new_volume(&storage, objects, question))
        };
        for claim in owner.claims(objects).iter().unique() {
            if let Some(reason) = unknown(claim) {
                notes.guess(owner.name, Some(claim.span), reason);
            }
        }
    }
}

fn rules(selector: Option<&Located<NodeSelector>>) -> impl Iterator<Item = &Located<Requirement>> {
    selector.into_iter().flat_map(|it| &it.terms).flat_map(|term| &term.labels)
}

fn of_rules<'a>(
    mut rules: impl Iterator<Item = &'a Located<Requirement>>,
    objects: &Objects,
) -> Option<KubeReason> {
    Some(KubeReason::UnknownLabel(rules.find(|rule| !objects.can_judge(rule))?.key.to_string()))
}

fn of_volume(volume: &Volume, objects: &Objects) -> Option<KubeReason> {
    of_rules(rules(volume.node_affinity.as_ref()).chain(&volume.zones), objects)
}

/// Without `--zones`, the nodes from `--nodes` are as good as one zone.
fn of_new_volume(storage: &Storage, objects: &Objects, question: &Question) -> Option<KubeReason> {
    let labels = match storage.reach.as_ref()? {
        Reach::Label(labels) => labels,
        Reach::TwoZones => ZONE_LABELS,
        Reach::Everywhere | Reach::Node | Reach::NamedLabel(_) => return None,
    };
    let follows_pod = storage.class.is_none_or(|class| class.waits_for_pod);
    if storage.is_assumed || follows_pod && !moves_pods(question) {
        return None;
    }
    let unknown = labels.iter().find(|label| objects.pools_leave_unknown(label))?;
    let is_shown = |label: &&str| {
        objects.knows_node_label(label)
            && (objects.pools.iter().any(|pool| pool.listed_values(label).is_some())
                || objects.nodes.iter().any(|node| node.labels.get(label).is_some()))
    };
    (!labels.iter().any(is_shown)).then(|| KubeReason::UnknownVolumeDomain((*unknown).to_owned()))
}

/// Whether the answer depends on a pod finding a node a second time.
fn moves_pods(question: &Question) -> bool {
    question.failures > 0 && question.require != Require::Uptime
        || question.drains
        || question.rollouts
        || question.upgrade
        || !question.events.is_empty()
}
