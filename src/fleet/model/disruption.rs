//! Evictions of a ClusterResourcePlacement, and the disruption budget that limits them.

use crate::meta::{IntOrPercent, Located, Metadata, Object, ObjectName, Text};
use crate::source::InputError;

/// A ClusterResourcePlacementDisruptionBudget. It covers the placement of the same name.
#[derive(Clone)]
pub struct DisruptionBudget {
    pub meta: Metadata,
    /// Without one, no eviction is allowed.
    pub limit: Option<Located<DisruptionLimit>>,
    /// Why the hub would refuse it, whatever its placement.
    pub errors: Vec<InputError>,
}

#[derive(Clone, Copy)]
pub enum DisruptionLimit {
    MinAvailable(IntOrPercent),
    MaxUnavailable(IntOrPercent),
}

impl DisruptionBudget {
    pub fn placement(&self) -> ObjectName {
        cluster_placement(&self.meta.name.name)
    }

    /// PickAll has no number of clusters that a percentage or a maximum could count from.
    pub fn error_with_pick_all(&self) -> Option<InputError> {
        let limit = self.limit?;
        let field = match limit.value {
            DisruptionLimit::MinAvailable(IntOrPercent::Count(_)) => return None,
            DisruptionLimit::MinAvailable(_) => "a percentage",
            DisruptionLimit::MaxUnavailable(_) => "`maxUnavailable`",
        };
        let message = format!("the disruption budget of a PickAll placement cannot have {field}");
        Some(InputError::at(limit.span, message).help("write `minAvailable` with a number"))
    }
}

impl Object for DisruptionBudget {}

/// A ClusterResourcePlacementEviction that the hub has yet to act on.
#[derive(Clone)]
pub struct Eviction {
    pub meta: Metadata,
    pub placement: Located<ObjectName>,
    pub cluster: Text,
}

impl Object for Eviction {}

pub fn cluster_placement(name: &Text) -> ObjectName {
    ObjectName::cluster_scoped("clusterresourceplacement", name.clone())
}
