//! A MemberCluster, and whether it is eligible.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::meta::{Located, Metadata, Object, Quantity, Taint, Text};
use crate::source::Span;

/// Seconds since 1970.
pub type Seconds = i64;

/// How long a cluster may be silent, or unhealthy, and still be picked.
const GRACE: Seconds = 5 * 60;

#[derive(Clone)]
pub struct Cluster {
    pub meta: Metadata,
    /// `None` if the key is left out, which on a live cluster leaves its taints alone.
    pub taints: Option<Vec<Located<Taint>>>,
    /// `None` for a hand-written cluster, which is taken as joined and healthy.
    pub status: Option<Arc<Status>>,
}

#[derive(Clone)]
pub struct Status {
    pub span: Span,
    pub agent: Option<Located<Agent>>,
    /// `None` if the cluster does not collect its namespaces.
    pub namespaces: Option<NamespaceReport>,
    /// By full property name, resource usage included.
    pub properties: FxHashMap<Text, Located<PropertyValue>>,
}

/// What the member agent last told the hub.
#[derive(Clone)]
pub struct Agent {
    pub heartbeat: Option<Located<Seconds>>,
    pub joined: Option<Located<Condition>>,
    pub healthy: Option<Located<Condition>>,
}

#[derive(Clone)]
pub struct Condition {
    pub is_true: bool,
    pub since: Option<Seconds>,
}

#[derive(Clone)]
pub struct NamespaceReport {
    /// The list, or the condition if there is no list.
    pub span: Span,
    /// Each namespace, and whether a placement made it.
    pub listed: Option<FxHashMap<Text, bool>>,
    /// It was read through the `v1` API, which leaves the list out.
    pub hidden: bool,
    /// False if the agent reached its cap, so that a namespace may exist and not be listed.
    pub complete: bool,
}

/// A property's value as written, and as a quantity if it is one.
#[derive(Clone, PartialEq)]
pub struct PropertyValue {
    pub text: Text,
    pub quantity: Option<Quantity>,
}

/// Why a cluster is not eligible.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ineligible {
    Leaving,
    NoAgent,
    Silent,
    NotJoined,
    HealthUnknown,
    Unhealthy,
}

impl Ineligible {
    /// The scheduler's own words, less its count of minutes.
    pub fn message(self) -> String {
        let cause = match self {
            Ineligible::Leaving => return "cluster has left the fleet".to_owned(),
            Ineligible::NoAgent => "member agent not online yet",
            Ineligible::Silent => "no recent heartbeat signals",
            Ineligible::NotJoined => "member agent not joined yet",
            Ineligible::HealthUnknown => "health condition from member agent is not available",
            Ineligible::Unhealthy => "unhealthy for a prolonged period of time",
        };
        format!("cluster is not connected to the fleet: {cause}")
    }
}

impl Cluster {
    pub fn name(&self) -> &Text {
        &self.meta.name.name
    }

    pub fn heartbeat(&self) -> Option<Seconds> {
        Some(self.status.as_ref()?.agent.as_ref()?.heartbeat?.value)
    }

    /// `None` unless the input shows what the scheduler knows of its namespaces.
    pub fn namespaces(&self) -> Option<&NamespaceReport> {
        self.status.as_ref()?.namespaces.as_ref().filter(|report| !report.hidden)
    }

    pub fn hides_namespaces(&self) -> bool {
        self.status.iter().flat_map(|status| &status.namespaces).any(|report| report.hidden)
    }

    pub fn property(&self, name: &str) -> Option<&Located<PropertyValue>> {
        self.status.as_ref()?.properties.get(name)
    }

    /// Why its status makes the cluster ineligible at the time `now`.
    pub fn health_problem(&self, now: Option<Seconds>) -> Option<Located<Ineligible>> {
        let status = self.status.as_ref()?;
        let Some(agent) = &status.agent else {
            return Some(Located::new(Ineligible::NoAgent, status.span));
        };
        let is_long_ago = |time: Seconds| now.is_some_and(|now| now - time > GRACE);
        if let Some(heartbeat) = agent.heartbeat.filter(|time| is_long_ago(time.value)) {
            return Some(heartbeat.with(Ineligible::Silent));
        }
        match (&agent.joined, &agent.healthy) {
            (None, _) => Some(agent.with(Ineligible::NotJoined)),
            (Some(joined), _) if !joined.is_true => Some(joined.with(Ineligible::NotJoined)),
            (_, None) => Some(agent.with(Ineligible::HealthUnknown)),
            (_, Some(healthy)) => {
                // Without both times, nothing shows that the trouble is recent.
                let is_recent = now.is_some() && healthy.since.is_some_and(|t| !is_long_ago(t));
                (!healthy.is_true && !is_recent).then(|| healthy.with(Ineligible::Unhealthy))
            }
        }
    }
}

impl Object for Cluster {
    /// A manifest says nothing of the status, nor of what others have set on a live cluster.
    fn applied_over(mut self, existing: &Self) -> Self {
        if existing.meta.live && !self.meta.live {
            self.meta.labels = existing.meta.labels.merged(&self.meta.labels);
            self.meta.terminating |= existing.meta.terminating;
            self.taints = self.taints.or_else(|| existing.taints.clone());
        }
        self.status = self.status.or_else(|| existing.status.clone());
        self
    }
}
