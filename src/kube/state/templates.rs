//! What a pod of a dump shows of the template that it was made from.

use std::sync::Arc;

use super::made::{POD_INDEX, POD_NAME};
use crate::kube::model::{Pod, PodSpec, Template};
use crate::meta::{Located, Text};

/// The template that would make another such pod, less the claims that are named after it.
pub fn template_of(pod: &Pod) -> Template {
    let labels = pod.meta.labels.without(POD_NAME).without(POD_INDEX);
    let mut spec = pod.spec.clone();
    if own_claims(pod).next().is_some() {
        Arc::make_mut(&mut spec.value).claims.retain(|claim| claim_template(claim, pod).is_none());
    }
    Template {
        labels: Located::new(labels, pod.meta.span),
        spec,
        node: None,
        digest: 0,
        node_holds: pod.node_holds.clone(),
    }
}

fn claim_template<'a>(claim: &'a str, pod: &Pod) -> Option<&'a str> {
    claim.strip_suffix(&*pod.meta.name.name)?.strip_suffix('-')
}

pub fn own_claims(pod: &Pod) -> impl Iterator<Item = Located<Text>> {
    pod.spec.claims.iter().filter_map(|claim| Some(claim.with(claim_template(claim, pod)?.into())))
}

/// Admission may add containers, pin a digest or swap the registry, but seldom changes a name or tag.
pub fn runs_images(pod: &PodSpec, template: &PodSpec) -> bool {
    fn short(image: &Text) -> Option<&str> {
        image.split('@').next()?.rsplit('/').next()
    }
    template
        .images
        .iter()
        .all(|wanted| pod.images.iter().any(|image| short(image) == short(wanted)))
}

/// Whether the pod could have been made from the template, by what admission leaves alone.
pub fn keeps_rules(pod: &PodSpec, template: &PodSpec) -> bool {
    pod.pod_terms().count() == template.pod_terms().count()
        && pod.anti_affinity.required.len() == template.anti_affinity.required.len()
        && pod.spread.len() == template.spread.len()
        && template.node_selector.iter().all(|rule| pod.node_selector.contains(rule))
        && template
            .requests
            .total
            .iter()
            .all(|(name, amount)| pod.requests.total.get(name) >= amount)
}
