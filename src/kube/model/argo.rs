//! Argo Rollouts: a workload whose updates go by canary steps or blue-green.

use std::sync::Arc;

use itertools::Itertools;

use super::HOSTNAME;
use super::argo_steps::Delivery;
use super::pod::{PodSelector, PodSpec, PodTerm, Template, Weighted};
use crate::finding::DeliveryReason;
use crate::meta::{
    IntOrPercent, Labels, Located, Metadata, Object, ObjectName, Requirement, Selector, Text,
};
use crate::source::Span;

/// The label by which a Rollout tells its revisions apart.
pub const ROLLOUT_HASH: &str = "rollouts-pod-template-hash";

#[derive(Clone, Debug)]
pub struct ArgoRollout {
    pub meta: Metadata,
    pub replicas: Option<Located<u32>>,
    pub selector: Option<Located<Selector>>,
    pub pods: PodSource,
    pub strategy: Located<Delivery>,
    /// Keeps new pods off the nodes of the stable revision.
    pub anti_affinity: Option<Located<Avoidance>>,
    pub role_labels: RoleLabels,
    /// `replicaProgressThreshold`: how many of a step's new pods must be ready, if not all.
    pub threshold: Option<Located<IntOrPercent>>,
    pub paused: Option<Span>,
    /// Why the controller rejects the spec. It then does nothing with the Rollout.
    pub invalid: Option<Located<Text>>,
    pub unmodelled: Option<Located<DeliveryReason>>,
    /// The revision annotation of a dump.
    pub revision: Option<u64>,
    /// `status.stableRS` and `status.currentPodHash`.
    pub stable_hash: Option<Text>,
    pub current_hash: Option<Text>,
    /// The Rollout in the dump, when this manifest is a proposed change to it.
    pub live: Option<Arc<ArgoRollout>>,
}

/// What pods get on top of their template's labels: `stableMetadata` and `canaryMetadata`, or
/// `activeMetadata` and `previewMetadata`.
#[derive(Clone, Debug, Default)]
pub struct RoleLabels {
    pub stable: Labels,
    pub new: Labels,
}

impl Object for ArgoRollout {
    fn applied_over(self, existing: &Self) -> Self {
        let live = existing.meta.live.then(|| Arc::new(existing.clone()));
        Self { live: live.or_else(|| existing.live.clone()), ..self }
    }
}

impl ArgoRollout {
    /// The Rollout as it is in the cluster, if the input has a dump.
    pub fn running(&self) -> &Self {
        self.live.as_deref().unwrap_or(self)
    }

    /// The labels that some of its pods have only during an update, on top of their template's.
    pub fn update_labels(&self) -> impl Iterator<Item = Labels> {
        let roles = &self.role_labels;
        let experiments = self.strategy.experiments().map(|template| {
            (if template.is_stable { &roles.stable } else { &roles.new }).merged(&template.labels)
        });
        std::iter::once(roles.new.clone())
            .chain(experiments)
            .filter(|labels| *labels != roles.stable)
    }

    /// How many of these new pods must be ready for a step to end.
    pub fn ready_needed(&self, pods: u32) -> u32 {
        self.threshold.map_or(pods, |threshold| threshold.rounded_up(pods))
    }

    /// The workload that `workloadRef` names.
    pub fn referenced(&self) -> Option<&ObjectName> {
        if let PodSource::WorkloadRef { from, .. } = &self.pods { Some(from) } else { None }
    }
}

#[derive(Clone, Debug)]
pub enum PodSource {
    Template(Arc<Template>),
    /// `workloadRef`.
    WorkloadRef {
        from: Located<ObjectName>,
        scale_down: ScaleDown,
    },
}

/// When Argo scales down the workload that `workloadRef` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScaleDown {
    Never,
    OnSuccess,
    Progressively,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Avoidance {
    Required,
    Preferred(i32),
}

impl PodSpec {
    /// With the term that Argo adds to keep off the nodes of the revision with this hash.
    pub fn avoiding(&self, hash: &Text, how: Located<Avoidance>) -> Self {
        let rule = how.with(Requirement::equals(ROLLOUT_HASH.into(), hash.clone()));
        let term = how.with(PodTerm {
            pods: PodSelector {
                selector: Some(how.with(Selector::new(vec![rule]))),
                match_label_keys: Vec::new(),
                mismatch_label_keys: Vec::new(),
            },
            topology_key: how.with(HOSTNAME.into()),
            namespaces: Vec::new(),
            namespace_selector: None,
        });
        let mut spec = self.clone();
        match how.value {
            Avoidance::Required => spec.anti_affinity.required.push(term),
            Avoidance::Preferred(weight) => {
                spec.anti_affinity.preferred.push(Weighted { weight, term });
            }
        }
        spec
    }

    /// Without such a term, as its Rollout's template has it.
    pub fn not_avoiding(&self) -> Self {
        let is_own = |term: &PodTerm| {
            let rules = term.pods.selector.iter().flat_map(|selector| &selector.requirements);
            !rules.exactly_one().is_ok_and(|rule| &*rule.key == ROLLOUT_HASH)
        };
        let mut spec = self.clone();
        spec.anti_affinity.required.retain(|term| is_own(term));
        spec.anti_affinity.preferred.retain(|preferred| is_own(&preferred.term));
        spec
    }
}
