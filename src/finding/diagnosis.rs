//! Why a pod has no node, as plain data. `report::diagnosis` has the words.

use std::fmt;

use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Diagnosis {
    /// A scheduling gate keeps the scheduler from trying.
    Gated(Span),
    /// Every node has failed or is being drained.
    NoNodeLeft,
    /// No node would take the pod, even if it were empty.
    NoSuitableNode(Vec<Obstacle>),
    /// Every one of these domains already runs a pod of the same workload.
    OwnPodsEverywhere { domains: usize, topology: Topology, obstacles: Vec<Obstacle> },
    /// Some nodes suit the pod, but other pods are in the way.
    Blocked(Vec<Obstacle>),
}

/// A rule or shortage without which some node would take the pod.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ObstacleKind {
    Cordon,
    Taint,
    /// `nodeSelector`, `nodeName` or required node affinity.
    NodeSelector,
    VolumeLocation,
    /// The same, where only the default of `--volumes` puts it there.
    AssumedVolumeLocation,
    /// No volume can be bound to a claim.
    NoVolume,
    /// The node can attach no more volumes.
    VolumeLimit,
    /// A `ReadWriteOncePod` claim that another pod mounts.
    VolumeInUse,
    HostPort,
    /// A new node would take the pod, but its pool has as many as it may.
    PoolAtMaximum,
    /// Too little of the resource with this name.
    Resource(String),
    Spread(Topology),
    Affinity(Topology),
    AntiAffinity(Topology),
    /// The required anti-affinity of a pod that is already there.
    OthersAntiAffinity(Topology),
}

/// What a topology key divides the cluster into.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topology {
    Node,
    Zone,
    Other(String),
}

/// Why it is not certain that a pending pod can have no node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    /// Each workload needs another to be there first.
    AffinityCycle,
    /// The scheduler misses a valid placement.
    PlacementExists,
    SearchLimit,
    /// The pods clash on the nodes from `--nodes`, but select different labels.
    DifferentNodeLabels,
    /// Other new nodes than the autoscaler picks here might do.
    DependsOnAutoscaler,
    /// The input lacks the pods that its required affinity asks for.
    MissingPartner,
    /// It has another scheduler, or a scheduling gate.
    NotDefaultScheduler,
    /// It has no workload or a negative priority, so it is meant to wait for capacity.
    MayWait,
}

/// A cause that many findings have, which the terminal shows once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SharedCause {
    /// The workload has a pod in every domain of the `nodes` from `--nodes`.
    NoSpareNode { nodes: usize, topology: Topology },
}

impl Diagnosis {
    pub fn obstacles(&self) -> &[Obstacle] {
        match self {
            Self::Gated(_) | Self::NoNodeLeft => &[],
            Self::NoSuitableNode(obstacles)
            | Self::OwnPodsEverywhere { obstacles, .. }
            | Self::Blocked(obstacles) => obstacles,
        }
    }

    pub fn spans_mut(&mut self) -> Vec<&mut Span> {
        match self {
            Self::Gated(gate) => vec![gate],
            Self::NoNodeLeft => Vec::new(),
            Self::NoSuitableNode(obstacles)
            | Self::OwnPodsEverywhere { obstacles, .. }
            | Self::Blocked(obstacles) => {
                obstacles.iter_mut().flat_map(|it| &mut it.span).collect()
            }
        }
    }

    pub fn has(&self, is_it: impl Fn(&ObstacleKind) -> bool) -> bool {
        self.obstacles().iter().any(|obstacle| is_it(&obstacle.kind))
    }

    /// The resources that other pods have used up.
    pub fn used_up(&self) -> impl Iterator<Item = &str> {
        let obstacles = if let Self::Blocked(obstacles) = self { &obstacles[..] } else { &[] };
        obstacles.iter().filter_map(|obstacle| match &obstacle.kind {
            ObstacleKind::Resource(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn lacks_capacity(&self) -> bool {
        self.used_up().next().is_some()
    }

    /// What the cluster needs one more of: a node, unless only rules by a wider key are in the way.
    pub fn scarce_topology(&self) -> Topology {
        let mut each = self.obstacles().iter().map(|obstacle| obstacle.kind.keeps_apart_by());
        let first = each.next().flatten();
        first.filter(|_| each.all(|other| other == first)).cloned().unwrap_or(Topology::Node)
    }

    /// Keeps the places of rules only, so that pods which lack the same resource share a diagnosis.
    pub fn without_shortage_spans(mut self) -> Self {
        if let Self::NoSuitableNode(obstacles) | Self::Blocked(obstacles) = &mut self {
            let is_shortage = |it: &&mut Obstacle| {
                matches!(
                    it.kind,
                    ObstacleKind::Resource(_) | ObstacleKind::Taint | ObstacleKind::Cordon
                )
            };
            obstacles.iter_mut().filter(is_shortage).for_each(|obstacle| obstacle.span = None);
        }
        self
    }
}

impl ObstacleKind {
    /// The domains of which each takes only one of the pods, if this is such a rule.
    pub fn keeps_apart_by(&self) -> Option<&Topology> {
        match self {
            Self::AntiAffinity(topology) | Self::OthersAntiAffinity(topology) => Some(topology),
            Self::HostPort => Some(&Topology::Node),
            _ => None,
        }
    }
}

/// The name of one domain.
impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Node => f.write_str("node"),
            Self::Zone => f.write_str("zone"),
            Self::Other(key) => write!(f, "`{key}` domain"),
        }
    }
}

/// `pods` alone would read as the pods themselves.
pub fn resource_name(name: &str) -> &str {
    if name == "pods" { "pod slots" } else { name }
}
