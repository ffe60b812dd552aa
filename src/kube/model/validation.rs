//! The placement fields that are well-formed, but that the API server rejects.

use super::containers::{Containers, Side};
use super::pod::{PodSelector, PodSpec};
use super::refusal::InvalidField;
use crate::meta::syntax::{is_label_key, is_label_value};
use crate::meta::{Effect, Labels, Located, Requirement, Text};

type Found = Option<Located<InvalidField>>;

/// The first such field of a pod with these labels.
pub fn invalid_field(spec: &PodSpec, labels: &Labels) -> Found {
    let terms = spec.pod_terms().map(|term| term.with(&term.pods));
    let mut selectors = terms.chain(spec.spread.iter().map(|spread| spread.with(&spread.pods)));
    let mut keys = spec.pod_terms().map(|term| &term.topology_key);
    (spec.invalid.clone())
        .or_else(|| tolerations(spec))
        .or_else(|| spec.node_requirements().find_map(requirement))
        .or_else(|| selectors.find_map(|pods| pod_selector(pods, labels)))
        .or_else(|| {
            let key = keys.find(|key| breaks(is_label_key, key))?;
            Some(key.with(InvalidField::TopologyKey(key.value.clone())))
        })
        .or_else(|| resources(&spec.containers))
}

/// Text with a `$` or `{{` is a variable that Flux, envsubst or the like replaces before it is applied.
fn breaks(syntax: fn(&str) -> bool, text: &str) -> bool {
    !syntax(text) && !text.contains('$') && !text.contains("{{")
}

fn label<'a>(
    key: Option<&Text>,
    mut values: impl Iterator<Item = &'a Text>,
) -> Option<InvalidField> {
    let key = key.filter(|key| breaks(is_label_key, key)).cloned().map(InvalidField::LabelKey);
    key.or_else(|| {
        values.find(|it| breaks(is_label_value, it)).cloned().map(InvalidField::LabelValue)
    })
}

fn requirement(rule: &Located<Requirement>) -> Found {
    label(Some(&rule.key), rule.values.iter()).map(|field| rule.with(field))
}

fn tolerations(spec: &PodSpec) -> Found {
    spec.tolerations.iter().find_map(|it| {
        let seconds = it.temporary && it.effect != Some(Effect::NoExecute);
        let field = seconds.then_some(InvalidField::TolerationSeconds);
        Some(it.with(field.or_else(|| label(it.key.as_ref(), it.taint_value.iter()))?))
    })
}

fn pod_selector(pods: Located<&PodSelector>, labels: &Labels) -> Found {
    let (matched, mismatched) = (&pods.match_label_keys, &pods.mismatch_label_keys);
    let Some(selector) = &pods.selector else {
        let has_keys = !(matched.is_empty() && mismatched.is_empty());
        return has_keys.then(|| pods.with(InvalidField::LabelKeysWithoutSelector));
    };
    if let Some(key) = matched.iter().find(|key| mismatched.contains(key)) {
        return Some(pods.with(InvalidField::LabelKeyInBothLists(key.clone())));
    }
    selector.requirements.iter().find_map(|rule| {
        let twice = matched.contains(&rule.key) && labels.get(&rule.key).is_some();
        let twice = twice.then(|| rule.with(InvalidField::LabelKeyInSelector(rule.key.clone())));
        twice.or_else(|| requirement(rule))
    })
}

fn resources(containers: &Containers) -> Found {
    let below = containers.pod_level.requests.iter().find(|(name, own)| {
        containers.sum(Side::Request, name).is_some_and(|sum| sum.value > own.value)
    });
    let below =
        below.map(|(name, own)| own.with(InvalidField::PodRequestBelowContainers(name.clone())));
    below.or_else(|| {
        containers.list.iter().map(|it| &it.resources).find_map(|it| {
            let mut exact = it.requests.iter().filter(|(name, _)| cannot_be_overcommitted(name));
            let (name, own) = exact.find(|(name, own)| it.limits.get(name) != Some(*own))?;
            Some(own.with(InvalidField::ExtendedResourceLimit(name.clone())))
        })
    })
}

fn cannot_be_overcommitted(resource: &str) -> bool {
    resource.starts_with("hugepages-")
        || resource.contains('/') && !resource.contains("kubernetes.io/")
}
