//! What a class is made from.

use std::sync::Arc;

use super::WorkloadId;
use crate::kube::model::{Admitted, PodSpec};
use crate::meta::{Labels, Located, Requirement, Text};

/// A pod as the API server stores it, less its name.
#[derive(Clone, Debug)]
pub struct AdmittedPod {
    pub namespace: Text,
    pub labels: Labels,
    pub spec: Located<Arc<PodSpec>>,
    /// Those of the spec, and those that a StatefulSet adds.
    pub claims: Vec<Located<Text>>,
    /// The `nodeName` of a template.
    pub node: Option<Located<Text>>,
    pub workload: Option<WorkloadId>,
    /// The selector of the ReplicaSet or StatefulSet that controls it.
    pub owner_selector: Vec<Requirement>,
    /// It has a controller, but one that is not modelled.
    pub foreign_owner: bool,
    pub daemon: bool,
    pub admitted: Admitted,
}
