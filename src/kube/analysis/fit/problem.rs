//! The reasons why a set of pods cannot be scheduled.

use crate::kube::analysis::feasibility::UnsatCore;
use crate::kube::analysis::pod_sets::{PodRule, SetId};
use crate::kube::scheduler::{PodInfo, Rejection};
use crate::kube::state::NodeId;
use crate::meta::{Located, Requirement};
use crate::source::Span;

/// Required affinity puts `a` and `b` together, and a term of `a` keeps them apart.
pub struct Conflict {
    pub a: SetId,
    pub b: SetId,
    pub apart: PodRule,
    pub together: Vec<AffinityLink>,
}

/// Each pod of `from` needs a pod of `to` in its domain.
pub struct AffinityLink {
    pub from: SetId,
    pub to: SetId,
    pub span: Span,
}

/// Why not even one pod fits into an empty cluster.
pub enum Unschedulable {
    /// No node can have both labels.
    ContradictoryNodeRules([Located<Requirement>; 2]),
    /// No partner pod can have both labels.
    ContradictoryAffinity([Located<Requirement>; 2]),
    /// Each affinity term matches a set, but no set matches them all.
    NoCommonPartner(Vec<(Span, SetId)>),
    /// Each node is ruled out, for these reasons.
    NoSuitableNode(PodInfo, Vec<(Rejection, Vec<NodeId>)>),
    /// None of its nodes is in a domain that one of these partners can use.
    FarFromPartners(PodRule, Vec<SetId>),
}

pub enum TooFewDomains {
    /// Each member needs domains of its own, and all together can use only `domains`.
    Apart { rule: Option<PodRule>, port: Option<u16>, members: Vec<Member>, domains: usize },
    /// With fewer domains than `minDomains`, each takes no more than `maxSkew` pods.
    BelowMinDomains {
        set: SetId,
        pods: Located<u32>,
        rule: PodRule,
        min_domains: u32,
        max_skew: u32,
        domains: usize,
    },
}

pub struct Member {
    pub set: SetId,
    /// How many domains it takes up.
    pub pods: Located<u32>,
    /// Where it is written that it keeps away from the others.
    pub rule: Option<Span>,
}

/// The solver has shown that no placement exists.
pub struct Unsatisfiable {
    /// The one whose pod is pending first, then the others that are involved.
    pub sets: Vec<SetId>,
    /// The size of the first.
    pub pods: Located<u32>,
    /// How many of those the scheduler leaves pending.
    pub pending: u32,
    pub core: UnsatCore,
}
