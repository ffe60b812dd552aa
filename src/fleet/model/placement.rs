//! A ClusterResourcePlacement or ResourcePlacement, and the decisions already made for it.

use std::sync::Arc;

use super::policy::Policy;
use crate::meta::{Located, Metadata, Object, Selector, Text};
use crate::source::InputError;

#[derive(Clone)]
pub struct Placement {
    pub meta: Metadata,
    pub policy: Policy,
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

/// A key of the policy that KubeFleet does not know in that place.
#[derive(Clone)]
pub struct UnknownField {
    pub key: Located<Text>,
    /// How to mend it.
    pub help: String,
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

    /// Why the hub would refuse to update `existing` to this.
    pub fn refusal_as_update(&self, existing: &Placement) -> Option<InputError> {
        if let Some(error) = self.errors.first() {
            return Some(error.clone());
        }
        let (old, new) = (&existing.policy, &self.policy);
        let (span, message) = if old.kind != new.kind {
            (new.kind.span, format!("its type cannot change from {} to {}", *old.kind, *new.kind))
        } else {
            let lost = old.tolerations.iter().find(|old| !new.tolerations.contains(old))?;
            let which = lost.key.as_ref().map_or("every key".to_owned(), |key| format!("`{key}`"));
            (new.kind.span, format!("its toleration of {which} cannot be changed or removed"))
        };
        let help = "keep that as it is, or delete the placement and create it anew";
        Some(InputError::at(span, message).help(help))
    }
}

impl Object for Placement {
    fn applied_over(self, existing: &Self) -> Self {
        Self { replaces: Some(Arc::new(existing.clone())), ..self }
    }
}
