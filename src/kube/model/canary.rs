//! Flagger's Canary, and the primary that Flagger 1.44 makes of its target.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{PodSelector, PodSpec, Template, Workload};
use crate::finding::DeliveryReason;
use crate::meta::{Labels, Located, Metadata, Object, ObjectName, Requirement, Selector, Text};

/// The default of Flagger's `-selector-labels`.
const SELECTOR_LABELS: [&str; 3] = ["app", "name", "app.kubernetes.io/name"];
/// The node label that Flagger has a DaemonSet ask for, so that it runs nowhere.
const SCALE_TO_ZERO: &str = "flagger.app/scale-to-zero";

#[derive(Clone, Debug)]
pub struct Canary {
    pub meta: Metadata,
    pub target: Located<ObjectName>,
    /// `autoscalerRef`: Flagger copies that autoscaler for the primary.
    pub autoscaler: Option<ObjectName>,
    /// `primaryScalerReplicas`, which take the place of the autoscaler's own in that copy.
    pub primary_min: Option<Located<u32>>,
    pub primary_max: Option<Located<u32>>,
    /// The percentage of the target's pods that must be available for a release to go on.
    pub canary_threshold: u32,
    pub primary_threshold: u32,
    /// `skipAnalysis`, with which Flagger never waits for the primary.
    pub skips_analysis: bool,
    /// `suspend`, with which Flagger leaves the target and any primary alone.
    pub suspended: bool,
    /// `revertOnDeletion`: deleting the Canary gives the target the primary's replicas.
    pub reverts: bool,
    pub unmodelled: Option<Located<DeliveryReason>>,
    pub phase: ReportedPhase,
}

/// What a dump's `status.phase` says of a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportedPhase {
    Progressing,
    Promoting,
    /// Between releases.
    Idle,
    Other,
}

impl Object for Canary {
    fn applied_over(self, existing: &Self) -> Self {
        Self { phase: existing.phase, ..self }
    }
}

impl Canary {
    pub fn primary(&self) -> ObjectName {
        self.target.sibling(self.target.kind.clone(), primary_name(&self.target.name))
    }
}

/// A Canary that Flagger can act on.
#[derive(Clone, Debug)]
pub struct Release {
    pub canary: Arc<Canary>,
    pub primary: ObjectName,
    /// What a promotion of the target, as it now stands, makes of the primary.
    pub promoted: Arc<Workload>,
}

/// Each release, under the names of its target and of its primary.
pub type Releases = FxHashMap<ObjectName, Arc<Release>>;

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
        spec.node_selector.retain(|rule| &*rule.key != SCALE_TO_ZERO);
        if !target.is_daemon_set() {
            self.rewrite(&mut spec, &target.meta.name.name);
        }
        let name = &target.meta.name;
        let requirements = vec![chosen.with(Requirement::equals(chosen.key.clone(), value))];
        Some(Workload {
            meta: Metadata {
                name: name.sibling(name.kind.clone(), primary_name(&name.name)),
                live: false,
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

impl Template {
    /// The template of a DaemonSet that Flagger has scaled to zero, as it was before.
    pub fn without_scale_to_zero(&self) -> Option<Self> {
        let at = self.spec.node_selector.iter().position(|rule| &*rule.key == SCALE_TO_ZERO)?;
        let mut template = self.clone();
        Arc::make_mut(&mut template.spec.value).node_selector.remove(at);
        Some(template)
    }
}
