//! Required terms whose `namespaceSelector` asks for labels that the input does not show.

use std::cell::LazyCell;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sources::{Source, sources};
use crate::finding::{KubeReason, Notes};
use crate::kube::model::{Objects, PodTerm, Truth};
use crate::meta::{Labels, ObjectName, Operator, Text};

/// The labels of the pods whose Namespace the input lacks: all under `None`, and again by label.
type Unlisted<'a> = FxHashMap<Option<(&'a Text, &'a Text)>, Vec<(Text, &'a Labels)>>;

pub fn note_unlisted(objects: &Objects, notes: &mut Notes) {
    let unlisted = LazyCell::new(|| unlisted(objects));
    for source in sources(objects, objects) {
        let terms = source.spec.affinity.required.iter().chain(&source.spec.anti_affinity.required);
        for term in terms {
            if let Some(selector) = &term.namespace_selector
                && !selector.requirements.is_empty()
                && may_match(term, &source, &unlisted, objects) == Some(true)
            {
                notes.guess(&source.workload, Some(selector.span), KubeReason::NamespaceNotListed);
            }
        }
    }
}

fn unlisted(objects: &Objects) -> Unlisted<'_> {
    let mut unlisted = Unlisted::default();
    for (namespace, labels) in
        sources(objects, objects).map(|it| (it.workload.namespace(), it.labels)).unique()
    {
        if objects
            .namespaces
            .get(&ObjectName::cluster_scoped("namespace", namespace.clone()))
            .is_none()
        {
            for label in labels.iter().map(Some).chain([None]) {
                unlisted.entry(label).or_default().push((namespace.clone(), labels));
            }
        }
    }
    unlisted
}

/// Whether it is up to the labels of some namespace if the term is about a pod there.
fn may_match(term: &PodTerm, own: &Source, unlisted: &Unlisted, objects: &Objects) -> Option<bool> {
    let (namespaces, pods) = (term.namespace_selector.as_ref()?, term.pods.for_pod(own.labels)?);
    let labels = match pods.requirements.iter().find(|rule| rule.operator == Operator::In) {
        Some(rule) => rule.values.iter().map(|value| Some((&rule.key, value))).collect(),
        None => vec![None],
    };
    Some(labels.iter().filter_map(|label| unlisted.get(label)).flatten().any(
        |(namespace, labels)| {
            pods.matches(labels)
                && !term.namespaces.contains(namespace)
                && objects.selects_namespace(namespaces, namespace) == Truth::Maybe
        },
    ))
}
