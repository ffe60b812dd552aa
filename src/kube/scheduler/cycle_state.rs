//! One look at the cluster for one pod: counts are taken once, so that judging a node is a look-up.

use rustc_hash::FxHashMap;

use super::tally::Tally;
use crate::kube::state::{Class, ClassId, Cluster, Domain, NodeId, PodId, Usage};

/// The pod to be placed, which need not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PodInfo {
    pub class: ClassId,
    pub pinned: Option<NodeId>,
    pub pod: Option<PodId>,
}

impl PodInfo {
    pub fn new(class: ClassId) -> Self {
        Self { class, pinned: None, pod: None }
    }

    pub fn for_pod(cluster: &Cluster, pod: PodId) -> Self {
        let state = cluster.pod(pod);
        Self { class: state.class, pinned: state.pinned, pod: Some(pod) }
    }
}

/// A node, judged for itself and for others that are like it.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub node: NodeId,
    pub stands_for: usize,
}

impl Sample {
    pub fn alone(node: NodeId) -> Self {
        Self { node, stands_for: 1 }
    }
}

/// How the counts differ if some pods come to the node being judged, or leave it.
#[derive(Clone, Debug, Default)]
pub struct Shift {
    pub usage: Usage,
    pub port_clashes: i32,
    pub claim_users: i32,
    /// The pods that come (1) or leave (-1), where attach limits apply.
    pub moved: Vec<(PodId, i32)>,
    /// By hard constraint; empty while nothing has shifted.
    pub spread: Vec<i32>,
    pub partners: i32,
    pub avoided: i32,
    pub repelling: i32,
}

pub struct CycleState<'a> {
    pub cluster: &'a Cluster,
    pub subject: PodInfo,
    pub class: &'a Class,
    pub(super) spread: Vec<SpreadCounts>,
    pub(super) affinity: AffinityCounts<'a>,
}

/// The pods that count toward one hard constraint.
pub struct SpreadCounts {
    pub(super) pods: FxHashMap<Domain, i32>,
    /// How many domains have an eligible node.
    pub(super) domains: usize,
    /// The two lowest counts among those domains.
    pub(super) lowest: [i32; 2],
    pub(super) too_few_domains: bool,
    pub(super) counts_itself: bool,
}

pub struct AffinityCounts<'a> {
    /// By required affinity term.
    pub(super) partners: Vec<Tally<'a>>,
    /// Their sum over all terms and domains, if the pod is its own partner: with none, it may be the first.
    pub(super) partners_anywhere: Option<i32>,
    /// By required anti-affinity term.
    pub(super) avoided: Vec<Tally<'a>>,
    /// The pods whose required anti-affinity is about this one.
    pub(super) repelling: Vec<Tally<'a>>,
}
