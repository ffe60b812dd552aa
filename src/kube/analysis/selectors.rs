//! Anti-affinity terms and spread constraints that match no pod at all.

use itertools::Itertools;

use super::{Aim, Analysis, PodRule, SetId, separation};
use crate::meta::{Located, Operator, Requirement};

pub enum Miss {
    NoSelector,
    /// A spread constraint counts no pod with that.
    EmptySelector,
    OtherNamespace,
    /// The first requirement that the set's own pods do not meet.
    Label(Located<Requirement>),
}

pub fn misses<'a>(analysis: &'a Analysis, id: SetId) -> Vec<(&'a PodRule, Miss)> {
    let rules = analysis.sets[id].rules.iter().filter(|rule| rule.aim != Aim::Together);
    rules.filter_map(|rule| Some((rule, miss(analysis, id, rule)?))).collect()
}

fn miss(analysis: &Analysis, id: SetId, rule: &PodRule) -> Option<Miss> {
    let (cluster, term) = (&analysis.settled, &rule.term);
    let own = &cluster.class(analysis.sets[id].class).admitted_pod;
    let Some(selector) = term.pods.for_pod(&own.labels) else {
        return Some(Miss::NoSelector);
    };
    if selector.requirements.is_empty() && rule.aim == Aim::Spread {
        return Some(Miss::EmptySelector);
    }
    if !cluster.pod_index().query(rule.query).classes.is_empty()
        || analysis.objects.foreign_pods.iter().any(|pods| selector.matches(&pods.labels))
    {
        return None;
    }
    // Pods of a Rollout's update have labels that none has at rest.
    let rollout = analysis.sets[id].workload.and_then(|id| cluster.workload(id).spec.argo());
    if rollout
        .iter()
        .flat_map(|it| it.update_labels())
        .any(|added| selector.matches(&own.labels.merged(&added)))
    {
        return None;
    }
    let unmet =
        selector.requirements.iter().filter(|rule| !rule.matches(&own.labels)).collect_vec();
    let aims_at_others = |operator| matches!(operator, Operator::NotIn | Operator::DoesNotExist);
    match unmet.first() {
        // A manifest without a namespace gets one when it is installed, and labels of a namespace may be unknown.
        None if is_movable(analysis, id)
            || separation::reaches(&analysis.objects, term, &own.namespace, &own.namespace) =>
        {
            None
        }
        None => Some(Miss::OtherNamespace),
        _ if unmet
            .iter()
            .all(|rule| aims_at_others(rule.operator) || is_added_later(&rule.key)) =>
        {
            None
        }
        Some(first) => Some(Miss::Label((*first).clone())),
    }
}

fn is_movable(analysis: &Analysis, id: SetId) -> bool {
    let (objects, name) = (&analysis.objects, &analysis.sets[id].name);
    let pod = || objects.pods.get(name).map(|pod| &pod.meta);
    objects.workloads.get(name).map(|it| &it.meta).or_else(pod).is_some_and(|meta| meta.movable)
}

/// Controllers put these labels on pods.
fn is_added_later(key: &str) -> bool {
    key.ends_with("-hash")
        || key.ends_with("job-name")
        || key.ends_with("controller-uid")
        || key.ends_with("kubernetes.io/pod-name")
        || key.ends_with("kubernetes.io/pod-index")
}
