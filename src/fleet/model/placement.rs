//! A ClusterResourcePlacement or ResourcePlacement, and the decisions already made for it.

use std::sync::Arc;

use super::policy::{PlacementType, Policy};
use super::strategy::Strategy;
use crate::edit::KeyPath;
use crate::finding::FleetReason;
use crate::meta::{Located, Metadata, Object, Selector, Text};
use crate::source::{InputError, Span};

#[derive(Clone)]
pub struct Placement {
    pub meta: Metadata,
    pub policy: Policy,
    /// `spec.policy` is written.
    pub has_policy: bool,
    pub strategy: Strategy,
    /// Where `statusReportingScope: NamespaceAccessible` is written.
    pub reports_in_namespace: Option<Span>,
    pub number_of_clusters: Option<Located<u32>>,
    /// The namespaces that a ClusterResourcePlacement takes to its clusters.
    pub namespaces: Vec<Located<NamespaceSelector>>,
    /// The clusters that its status names.
    pub decisions: Vec<Decision>,
    /// Why the hub would refuse it.
    pub errors: Vec<InputError>,
    pub unknown_fields: Vec<UnknownField>,
    /// The object of a dump that this manifest is a change to.
    pub replaces: Option<Arc<Placement>>,
}

#[derive(Clone)]
pub enum NamespaceSelector {
    Named(Text),
    Labelled(Selector),
}

/// A key of the spec that KubeFleet does not know in that place.
#[derive(Clone)]
pub struct UnknownField {
    pub key: Located<Text>,
    pub help: String,
    /// Its path, and the one that was meant, if it is misspelt or at the wrong depth. Any other
    /// key may be newer than this model.
    pub correction: Option<(KeyPath, KeyPath)>,
}

/// A cluster that the scheduler chose, or gave up, before the input was taken.
#[derive(Clone)]
pub struct Decision {
    pub cluster: Text,
    pub state: DecisionState,
    pub score: Option<Score>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DecisionState {
    Deleted,
    /// No longer chosen, and not yet removed.
    Unscheduled,
    /// Chosen, and not yet rolled out.
    Scheduled,
    Bound,
}

/// Compared field by field, never summed.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    pub spread: i32,
    pub affinity: i32,
}

impl Placement {
    /// A ResourcePlacement's namespace, which its clusters must have.
    pub fn namespace(&self) -> Option<&Text> {
        self.meta.name.namespace.as_ref()
    }

    /// The version that the hub has before any manifest of the input is applied.
    pub fn on_hub(&self) -> &Placement {
        self.replaces.as_deref().unwrap_or(self)
    }

    /// Why its clusters may not be where its resources run.
    pub fn unchecked(&self) -> Option<Located<FleetReason>> {
        let at = |span: Option<Span>, reason| Some(Located::new(reason, span?));
        // The hub knew every field of a dump.
        let newer =
            self.unknown_fields.iter().find(|field| self.meta.live || field.correction.is_none());
        at(self.strategy.external, FleetReason::ExternalStrategy)
            .or_else(|| at(self.strategy.reports_diff, FleetReason::ReportDiff))
            .or_else(|| newer.map(|it| it.key.with(FleetReason::UnknownField(it.key.to_string()))))
    }

    /// Why the hub would refuse to update `existing` to this.
    pub fn refusal_as_update(&self, existing: &Placement) -> Option<InputError> {
        if let Some(error) = self.errors.first() {
            return Some(error.clone());
        }
        let (old, new) = (&existing.policy, &self.policy);
        // The hub adds the default policy itself, and `kubectl apply` leaves that in place.
        let is_default =
            existing.meta.live && *old == Policy::with_type(old.kind.with(PlacementType::PickAll));
        let mut span = new.kind.span;
        let message = if existing.has_policy && !self.has_policy && !is_default {
            "its `policy` cannot be removed".to_owned()
        } else if old.kind != new.kind {
            format!("its type cannot change from {} to {}", *old.kind, *new.kind)
        } else if existing.strategy.external.is_some() && self.strategy.external.is_none() {
            span = self.meta.span;
            "its strategy cannot change from External to RollingUpdate".to_owned()
        } else if existing.reports_in_namespace.is_some() != self.reports_in_namespace.is_some() {
            span = self.reports_in_namespace.unwrap_or(self.meta.span);
            "its `statusReportingScope` cannot change".to_owned()
        } else {
            let lost = old.tolerations.iter().find(|old| !new.tolerations.contains(old))?;
            let which = lost.key.as_ref().map_or("every key".to_owned(), |key| format!("`{key}`"));
            format!("its toleration of {which} cannot be changed or removed")
        };
        let help = "keep that as it is, or delete the placement and create it again";
        Some(InputError::at(span, message).help(help))
    }
}

impl Object for Placement {
    fn applied_over(self, existing: &Self) -> Self {
        Self { replaces: Some(Arc::new(existing.clone())), ..self }
    }
}
