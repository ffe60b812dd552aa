//! Flagger's Canary, and the primary that Flagger 1.44 makes of its target.

use std::sync::Arc;

use super::{Objects, PodSelector, PodSpec, Template, Workload};
use crate::meta::{Labels, Located, Metadata, Object, ObjectName, Requirement, Selector, Text};

/// The default of Flagger's `-selector-labels`.
const SELECTOR_LABELS: [&str; 3] = ["app", "name", "app.kubernetes.io/name"];

#[derive(Clone, Debug)]
pub struct Canary {
    pub meta: Metadata,
    pub target: Located<ObjectName>,
    /// `autoscalerRef`: Flagger copies that autoscaler for the primary.
    pub autoscaler: Option<ObjectName>,
    /// The percentage of the target's pods that must be available for a release to go on.
    pub canary_threshold: u32,
    pub primary_threshold: u32,
}

impl Object for Canary {}

impl Canary {
    pub fn primary(&self) -> ObjectName {
        self.target.sibling(self.target.kind.clone(), primary_name(&self.target.name))
    }
}

pub fn primary_name(name: &str) -> Text {
    format!("{name}-primary").into()
}

/// How the Flagger controller is set up.
#[derive(Clone, Debug)]
pub struct Flagger {
    pub selector_labels: Vec<Text>,
}

impl Default for Flagger {
    fn default() -> Self {
        Self { selector_labels: SELECTOR_LABELS.map(Text::from).into() }
    }
}

impl Flagger {
    /// With no labels, those of Flagger's default.
    pub fn new(selector_labels: &[String]) -> Self {
        match selector_labels {
            [] => Self::default(),
            labels => {
                Self { selector_labels: labels.iter().map(|key| Text::from(&**key)).collect() }
            }
        }
    }

    /// The one label that tells target from primary. Without it the Canary never initialises.
    pub fn chosen_label<'w>(&self, target: &'w Workload) -> Option<&'w Located<Requirement>> {
        let written = &target.selector.requirements[..target.selector.match_labels];
        self.selector_labels.iter().find_map(|key| written.iter().find(|rule| rule.key == *key))
    }

    /// The copy of `target` that serves between releases. Its spans lie in the target.
    pub fn primary(&self, target: &Workload, replicas: u32) -> Option<Workload> {
        let chosen = self.chosen_label(target)?;
        let value = primary_name(chosen.values.first()?);
        let labels: Labels =
            (target.template.labels.value.with(chosen.key.clone(), value.clone()).iter())
                .filter(|(key, _)| !key.contains("toolkit.fluxcd.io"))
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect();
        let mut spec = PodSpec::clone(&target.template.spec);
        if !target.is_daemon_set() {
            self.rewrite(&mut spec, &target.meta.name.name);
        }
        let name = &target.meta.name;
        let requirements = vec![chosen.with(Requirement::equals(chosen.key.clone(), value))];
        Some(Workload {
            meta: Metadata {
                name: name.sibling(name.kind.clone(), primary_name(&name.name)),
                live: false,
                owner: None,
                ..target.meta.clone()
            },
            replicas: Some(Located::new(
                replicas.max(1),
                target.replicas.map_or(target.meta.span, |written| written.span),
            )),
            selector: target.selector.with(Selector { requirements, match_labels: 1 }),
            template: Arc::new(Template {
                labels: target.template.labels.with(labels),
                spec: target.template.spec.with(Arc::new(spec)),
                ..Template::clone(&target.template)
            }),
            live: None,
            ..target.clone()
        })
    }

    /// Pod affinity and node affinity are left as they are.
    fn rewrite(&self, spec: &mut PodSpec, name: &Text) {
        let anti = &mut spec.anti_affinity;
        let preferred = anti.preferred.iter_mut().map(|weighted| &mut weighted.term);
        let terms = anti.required.iter_mut().chain(preferred).map(|term| &mut term.value.pods);
        for pods in terms.chain(spec.spread.iter_mut().map(|spread| &mut spread.value.pods)) {
            *pods = self.rewritten(pods, name);
        }
    }

    /// A value gains `-primary` only under a selector label, and only if it is the target's name.
    pub fn rewritten(&self, pods: &PodSelector, name: &Text) -> PodSelector {
        let mut pods = pods.clone();
        for rule in pods.selector.iter_mut().flat_map(|selector| &mut selector.value.requirements) {
            let rule = &mut rule.value;
            if self.selector_labels.contains(&rule.key)
                && let Ok(at) = rule.values.binary_search(name)
            {
                rule.values[at] = primary_name(name);
                rule.values.sort();
                rule.values.dedup();
            }
        }
        pods
    }
}

impl Objects {
    /// The primary that Flagger would make of this Canary's target as it now stands.
    pub fn fresh_primary(&self, canary: &Canary) -> Option<Workload> {
        let target = self.workloads.get(&canary.target)?;
        let scaler = canary.autoscaler.as_ref().and_then(|name| self.autoscalers.get(name));
        let least = scaler.map_or(0, |scaler| scaler.min.value);
        self.flagger.primary(target, self.replicas(target).max(least))
    }
}
