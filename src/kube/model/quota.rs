//! ResourceQuota: how much the pods of a namespace may have together.

use super::containers::Side;
use super::pod::PodSpec;
use super::refusal::{QuotaExcess, Refusal};
use super::resources::{Amount, Resources};
use crate::meta::{Located, Metadata, Object, Operator, Requirement, Text};

#[derive(Clone, Debug)]
pub struct Quota {
    pub meta: Metadata,
    /// The entries of `hard` that are about pods.
    pub limits: Vec<QuotaLimit>,
    /// `scopes` and `scopeSelector`, each under the name of its scope. All must match.
    pub scopes: Vec<Requirement>,
}

impl Object for Quota {}

#[derive(Clone, Debug)]
pub struct QuotaLimit {
    pub key: Located<Text>,
    /// `None` if it counts pods.
    pub side: Option<Side>,
    pub resource: Text,
    pub hard: Amount,
    /// From `status.used` in a dump.
    pub reported_use: Option<Amount>,
}

impl QuotaLimit {
    /// What a key of `hard` measures, if it is about pods.
    pub fn measure(key: &str) -> Option<(Option<Side>, &str)> {
        let is_basic = |name: &str| Resources::is_compute(name) || name == "ephemeral-storage";
        match key.split_once('.') {
            _ if matches!(key, "pods" | "count/pods") => Some((None, Resources::PODS)),
            _ if is_basic(key) || key.starts_with("hugepages-") => Some((Some(Side::Request), key)),
            Some(("requests", name)) if name != "storage" => Some((Some(Side::Request), name)),
            Some(("limits", name)) if is_basic(name) => Some((Some(Side::Limit), name)),
            _ => None,
        }
    }

    /// What one pod uses of it.
    pub fn charge(&self, spec: &PodSpec, overhead: &Resources) -> Amount {
        let Some(side) = self.side else { return 1 };
        match spec.containers.total(side, &self.resource).map_or(0, |total| total.value) {
            0 if side == Side::Limit => 0,
            total => total + overhead.get(&self.resource),
        }
    }
}

impl Quota {
    /// `priority_class` is the one that the pod names, or else the default.
    pub fn applies_to(&self, spec: &PodSpec, priority_class: Option<&Text>) -> bool {
        self.scopes.iter().all(|scope| match &*scope.key {
            "BestEffort" => spec.containers.is_best_effort(),
            "NotBestEffort" => !spec.containers.is_best_effort(),
            "Terminating" => spec.has_deadline,
            "NotTerminating" => !spec.has_deadline,
            "PriorityClass" => scope.accepts(priority_class),
            "CrossNamespacePodAffinity" => {
                let crosses = spec
                    .pod_terms()
                    .any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some());
                crosses == (scope.operator == Operator::Exists)
            }
            _ => false,
        })
    }

    pub fn exceeded(&self, limit: &QuotaLimit, requested: Amount, used: Amount) -> Refusal {
        let QuotaLimit { key, resource, hard, .. } = limit.clone();
        Refusal::QuotaExceeded(Box::new(QuotaExcess {
            quota: self.meta.name.clone(),
            key,
            resource,
            requested,
            used,
            hard,
        }))
    }

    /// A container that lacks a request or limit for CPU or memory that this quota counts.
    pub fn missing_value(&self, spec: &PodSpec) -> Option<Refusal> {
        let containers = Some(&spec.containers).filter(|it| it.pod_level.is_empty())?;
        self.limits.iter().filter(|it| Resources::is_compute(&it.resource)).find_map(|limit| {
            let (side, mut list) = (limit.side?, containers.list.iter());
            let lacking = list.find(|it| it.resources.side(side).get(&limit.resource).is_none())?;
            Some(Refusal::QuotaNeedsValue {
                quota: self.meta.name.clone(),
                key: limit.key.clone(),
                container: lacking.name.clone(),
            })
        })
    }
}
