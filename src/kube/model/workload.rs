//! The objects that make pods, and how each replaces them.

use std::sync::Arc;

use super::{ArgoRollout, ClaimTemplate, Delivery, Rolling, Template};

use super::{PodSelector, ROLLOUT_HASH, TEMPLATE_HASH};
use crate::meta::{Located, Metadata, Object, Selector, Text};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Workload {
    pub meta: Metadata,
    /// As written; [`super::Objects::replicas`] fills in what is left out.
    pub replicas: Option<Located<u32>>,
    pub selector: Located<Selector>,
    pub template: Arc<Template>,
    pub controller: Controller,
    /// Orders the ReplicaSets of one Deployment, from its revision annotation.
    pub revision: Option<u64>,
    /// A StatefulSet's `status.updateRevision`, or a Rollout's `status.currentPodHash`.
    pub update_revision: Option<Text>,
    /// The workload in the dump, when this manifest is a proposed change to it.
    pub live: Option<Arc<Workload>>,
}

impl Workload {
    /// Whether a new template reaches every pod with nobody's help.
    pub fn rolls_by_itself(&self) -> bool {
        match &self.controller {
            Controller::Deployment { paused, .. } => paused.is_none(),
            Controller::Rollout(rollout) => rollout.paused.is_none(),
            Controller::ReplicaSet => false,
            Controller::StatefulSet(set) => set.on_delete.is_none() && set.partition.is_none(),
            Controller::DaemonSet { strategy } => matches!(strategy.value, Strategy::Rolling(_)),
        }
    }

    /// The limits of a rolling update or of a canary without traffic routing, located at the strategy.
    pub fn rolling(&self) -> Option<Located<&Rolling>> {
        match &self.controller {
            Controller::Deployment { strategy, .. } | Controller::DaemonSet { strategy }
                if let Strategy::Rolling(rolling) = &strategy.value =>
            {
                Some(strategy.with(rolling))
            }
            Controller::Rollout(rollout)
                if let Delivery::Canary { rolling, .. } = &rollout.strategy.value =>
            {
                Some(rollout.strategy.with(rolling))
            }
            _ => None,
        }
    }

    pub fn argo(&self) -> Option<&ArgoRollout> {
        if let Controller::Rollout(rollout) = &self.controller { Some(rollout) } else { None }
    }

    /// `replicas` where a manifest sets it; a dump only reports it.
    pub fn written_replicas(&self) -> Option<Located<u32>> {
        let inherited = self.live.as_ref().and_then(|live| live.replicas).map(|live| live.span);
        self.replicas.filter(|own| !self.meta.live && Some(own.span) != inherited)
    }

    /// Also for one that is known only by its pods.
    pub fn is_stateful_set(&self) -> bool {
        &*self.meta.name.kind == "statefulset"
    }

    pub fn is_job(&self) -> bool {
        &*self.meta.name.kind == "job"
    }

    /// Whether the disruption controller can ask it for its number of replicas.
    pub fn has_scale(&self) -> bool {
        !self.is_daemon_set() && !self.is_job()
    }

    pub fn claim_templates(&self) -> &[ClaimTemplate] {
        if let Controller::StatefulSet(set) = &self.controller { &set.claim_templates } else { &[] }
    }

    /// A rule of a Rollout with `pod-template-hash` in `matchLabelKeys`. Its pods lack that label.
    pub fn ineffective_hash_key(&self) -> Option<Span> {
        let spec = &self.argo().and(Some(&self.template))?.spec;
        let terms = spec.pod_terms().map(|term| term.with(&term.pods));
        let mut rules = terms.chain(spec.spread.iter().map(|spread| spread.with(&spread.pods)));
        let has = |pods: &PodSelector, key| pods.match_label_keys.iter().any(|it| &**it == key);
        Some(rules.find(|pods| has(pods, TEMPLATE_HASH) && !has(pods, ROLLOUT_HASH))?.span)
    }

    pub fn is_daemon_set(&self) -> bool {
        matches!(self.controller, Controller::DaemonSet { .. })
    }
}

impl Object for Workload {
    fn applied_over(mut self, existing: &Self) -> Self {
        let live = existing.live.as_deref().unwrap_or(existing);
        if !live.meta.live {
            return self;
        }
        self.replicas = self.replicas.or(live.replicas);
        self.meta.owner = self.meta.owner.or_else(|| live.meta.owner.clone());
        self.live = Some(Arc::new(live.clone()));
        self
    }
}

/// A strategy that is left out is located at the workload's name.
#[derive(Clone, Debug)]
pub enum Controller {
    Deployment { strategy: Located<Strategy>, paused: Option<Span> },
    Rollout(Arc<ArgoRollout>),
    ReplicaSet,
    StatefulSet(StatefulSet),
    DaemonSet { strategy: Located<Strategy> },
}

#[derive(Clone, Debug)]
pub enum Strategy {
    Rolling(Rolling),
    /// Deployments only.
    Recreate,
    /// DaemonSets only.
    OnDelete,
}

#[derive(Clone, Debug, Default)]
pub struct StatefulSet {
    /// `podManagementPolicy: Parallel`.
    pub parallel: bool,
    pub on_delete: Option<Span>,
    /// A partition above 0: that many of the lowest pods keep the old revision.
    pub partition: Option<Located<u32>>,
    pub first_ordinal: u32,
    pub quorum_candidates: Vec<super::QuorumCandidate>,
    pub claim_templates: Vec<ClaimTemplate>,
    /// A `maxUnavailable` other than 1, which Kubernetes 1.34 ignores and 1.35 follows.
    pub max_unavailable: Option<Span>,
}
