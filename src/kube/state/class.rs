//! A class is all the pods that the scheduler cannot tell apart, with their rules in the form it works on.

use super::{AdmittedPod, CarriedId, KeyId, MountedClaim, NodeId, QueryId, QuotaCharge, Usage};
use crate::kube::model::{Node, NodeSelector, NodeTerm, PodSpec, Weighted};
use crate::meta::{Effect, Located, ObjectName, Requirement, Taint, Toleration};
use crate::source::Span;

/// An affinity or anti-affinity term.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub query: QueryId,
    pub key: KeyId,
    pub span: Span,
}

/// A topology spread constraint.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub term: Term,
    /// The empty selector matches the pod itself, yet counts no other.
    pub counts_pods: bool,
    pub max_skew: u32,
    pub min_domains: u32,
    pub honors_node_affinity: bool,
    pub honors_taints: bool,
}

/// What a pod asks of a node, whatever else runs there.
#[derive(Clone, Debug, Default)]
pub struct NodeRules {
    pub selector: Vec<Located<Requirement>>,
    pub affinity: Option<Located<NodeSelector>>,
    /// The only nodes that the scheduler looks at, sorted, if every required term names some.
    pub only: Option<Vec<NodeId>>,
    /// Whether those names contradict one another.
    pub names_conflict: bool,
    /// The node affinity of each bound volume, with the volume's name.
    pub volumes: Vec<(ObjectName, Located<NodeSelector>)>,
    /// What the zone labels of those volumes ask.
    pub volume_zones: Vec<(ObjectName, Located<Requirement>)>,
    pub preferred: Vec<Weighted<NodeTerm>>,
    pub tolerations: Vec<Located<Toleration>>,
    /// Nodes that these rules tell from the rest of their group.
    pub singled_out: Vec<NodeId>,
}

impl NodeRules {
    /// The rule, of `nodeSelector` or of required node affinity, that shuts the node out.
    pub fn unmet(&self, node: &Node) -> Option<Span> {
        let selector = self.selector.iter().find(|rule| !rule.matches(&node.labels));
        let affinity = || self.affinity.as_ref().filter(|affinity| !affinity.matches(node));
        selector.map(|rule| rule.span).or_else(|| affinity().map(|affinity| affinity.span))
    }

    /// The pod's required node affinity, and that of its volumes.
    pub fn affinities(&self) -> impl Iterator<Item = &Located<NodeSelector>> {
        self.affinity.iter().chain(self.volumes.iter().map(|(_, affinity)| affinity))
    }

    /// Where those and the `nodeSelector` are written.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.selector.iter().map(|rule| rule.span).chain(self.affinities().map(|it| it.span))
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.tolerates(taint))
    }

    /// The first taint that keeps new pods with these rules off a node.
    pub fn untolerated<'a>(&self, taints: &'a [Taint]) -> Option<&'a Taint> {
        taints
            .iter()
            .find(|taint| taint.effect != Effect::PreferNoSchedule && !self.tolerates(taint))
    }

    /// Whether the taints throw a running pod out, at once or when its `tolerationSeconds` are over.
    pub fn evicted_by(&self, taints: &[Taint]) -> bool {
        taints.iter().filter(|taint| taint.effect == Effect::NoExecute).any(|taint| {
            let toleration = self.tolerations.iter().find(|toleration| toleration.tolerates(taint));
            toleration.is_none_or(|toleration| toleration.temporary)
        })
    }
}

#[derive(Clone, Debug)]
pub struct Class {
    pub admitted_pod: AdmittedPod,
    pub priority: i32,
    /// What one pod takes up, overhead included.
    pub usage: Usage,
    pub nodes: NodeRules,
    pub quota_charges: Vec<QuotaCharge>,
    pub claims: Vec<MountedClaim>,
    /// The `ReadWriteOncePod` claims that it mounts.
    pub sole_claims: Vec<Located<ObjectName>>,
    /// Required affinity. Every term has the same query: the pods that match all of them.
    pub affinity: Vec<Term>,
    pub anti_affinity: Vec<Term>,
    /// Preferred terms, with negative weights for anti-affinity.
    pub preferred: Vec<(i32, Term)>,
    pub hard_spread: Vec<Constraint>,
    pub soft_spread: Vec<Constraint>,
    /// Whether `soft_spread` is the scheduler's own, for a pod that has no constraints.
    pub default_spread: bool,
    /// Its required anti-affinity as other pods meet it, in the order of `anti_affinity`.
    pub repels: Vec<CarriedId>,
}

impl Class {
    pub fn spec(&self) -> &PodSpec {
        &self.admitted_pod.spec
    }

    /// Whether another pod being bound, and not only one leaving, can make room for it.
    pub fn gains_from_bindings(&self) -> bool {
        !(self.affinity.is_empty() && self.hard_spread.is_empty())
    }
}
