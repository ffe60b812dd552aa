//! Traces the solver's refusal of a pod back to the classes and the lines behind it.

use itertools::Itertools;

use super::encoding::Rule;
use crate::kube::state::{ClassId, Cluster};
use crate::source::Span;

/// A few rules and resources that together leave no placement. Empty if they were not found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnsatCore {
    /// Those that have the rules, or that the rules are about.
    pub classes: Vec<ClassId>,
    pub rules: Vec<(Span, RuleKind)>,
    pub resources: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuleKind {
    NodeSelector,
    Affinity,
    AntiAffinity,
    Spread,
    HostPort,
    SingleWriterVolume,
}

impl RuleKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::NodeSelector => "a node selector or node affinity",
            Self::Affinity => "required affinity",
            Self::AntiAffinity => "required anti-affinity",
            Self::Spread => "a spread constraint",
            Self::HostPort => "a host port",
            Self::SingleWriterVolume => "a ReadWriteOncePod claim",
        }
    }
}

impl UnsatCore {
    /// The rules number their batches as `classes` are listed.
    pub(super) fn new(
        cluster: &Cluster,
        rules: impl Iterator<Item = Rule>,
        classes: &[ClassId],
    ) -> Self {
        let mut core = Self::default();
        for rule in rules {
            let (batch, span, kind) = match rule {
                Rule::Resource(name) => {
                    core.resources.push(name);
                    continue;
                }
                Rule::Nodes(batch) => {
                    let span = cluster.class(classes[batch]).nodes.spans().next();
                    (batch, span, RuleKind::NodeSelector)
                }
                Rule::Affinity(batch, span) => (batch, Some(span), RuleKind::Affinity),
                Rule::AntiAffinity(batch, span) => (batch, Some(span), RuleKind::AntiAffinity),
                Rule::Spread(batch, span) => (batch, Some(span), RuleKind::Spread),
                Rule::Port(batch, span) => (batch, Some(span), RuleKind::HostPort),
                Rule::SoleClaim(batch, span) => (batch, Some(span), RuleKind::SingleWriterVolume),
            };
            core.rules.extend(span.map(|span| (span, kind)));
            let others = classes.iter().filter(|&&other| {
                span.is_some_and(|span| concerns(cluster, classes[batch], span, other))
            });
            core.classes.extend([&classes[batch]].into_iter().chain(others));
        }
        core.classes = core.classes.into_iter().unique().collect();
        core.rules = core.rules.into_iter().unique().collect();
        core
    }

    pub fn is_only_capacity(&self) -> bool {
        !self.resources.is_empty() && self.rules.is_empty()
    }
}

/// Whether the rule that `own` has at this place is about pods of the `other` class.
fn concerns(cluster: &Cluster, own: ClassId, rule: Span, other: ClassId) -> bool {
    let (own, theirs) = (cluster.class(own), cluster.class(other));
    let mut terms = own.affinity.iter().chain(&own.anti_affinity);
    let mut ports = own.spec().host_ports.iter().cartesian_product(&theirs.spec().host_ports);
    terms.any(|term| term.span == rule && cluster.pod_index().matches(term.query, other))
        || ports.any(|(port, rival)| port.span == rule && port.clashes_with(rival))
        || own.sole_claims.iter().any(|it| it.span == rule && theirs.sole_claims.contains(it))
}
