//! Why a node cannot take a pod, in the scheduler's own words.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::kube::model::Resources;
use crate::kube::state::VolumeFault;

/// The scheduler says this of the pod, before it looks at any node.
const UNBOUND_IMMEDIATE: &str = "pod has unbound immediate PersistentVolumeClaims";

/// A number is the position of the rule in its list of the pod's class.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rejection {
    NotNamed,
    Cordoned,
    Taint,
    NodeAffinity,
    Port(usize),
    Resources {
        lacking: Vec<String>,
        /// The pod would not fit even if the node were empty.
        too_small: bool,
    },
    ClaimInUse(usize),
    VolumeAffinity(VolumeRejection),
    VolumeZone(usize),
    SpreadLabel(usize),
    Spread(usize),
    Affinity(usize),
    AntiAffinity(usize),
    /// By another pod's anti-affinity.
    Repelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum VolumeRejection {
    /// By the node's attach limit for the driver of this claim.
    Limit(usize),
    /// By a volume of the input.
    Bound(usize),
    /// By a claim whose volume is not in the input.
    Claim(usize, VolumeFault),
}

impl Rejection {
    /// Whether taking pods off the node could help.
    pub fn eviction_may_help(&self) -> bool {
        match self {
            Self::Resources { too_small, .. } => !too_small,
            Self::Port(_)
            | Self::ClaimInUse(_)
            | Self::VolumeAffinity(VolumeRejection::Limit(_))
            | Self::Spread(_)
            | Self::AntiAffinity(_)
            | Self::Repelled => true,
            _ => false,
        }
    }

    /// One reason, or one for each resource that is lacking.
    pub fn reasons(&self) -> Vec<String> {
        let reason = match self {
            Self::NotNamed => "node(s) didn't satisfy plugin(s) [NodeAffinity]",
            Self::Cordoned => "node(s) were unschedulable",
            Self::Taint => "node(s) had untolerated taint(s)",
            Self::NodeAffinity => "node(s) didn't match Pod's node affinity/selector",
            Self::Port(_) => "node(s) didn't have free ports for the requested pod ports",
            Self::Resources { lacking, .. } => {
                let reason = |name: &String| {
                    if name == Resources::PODS {
                        "Too many pods".into()
                    } else {
                        format!("Insufficient {name}")
                    }
                };
                return lacking.iter().map(reason).collect();
            }
            Self::ClaimInUse(_) => {
                "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
            }
            Self::VolumeAffinity(VolumeRejection::Limit(_)) => "node(s) exceed max volume count",
            Self::VolumeAffinity(VolumeRejection::Claim(_, VolumeFault::NoneToBind)) => {
                "node(s) didn't find available persistent volumes to bind"
            }
            Self::VolumeAffinity(VolumeRejection::Claim(_, VolumeFault::UnboundImmediate)) => {
                UNBOUND_IMMEDIATE
            }
            Self::VolumeAffinity(_) => "node(s) didn't match PersistentVolume's node affinity",
            Self::VolumeZone(_) => "node(s) had no available volume zone",
            Self::SpreadLabel(_) => {
                "node(s) didn't match pod topology spread constraints (missing required label)"
            }
            Self::Spread(_) => "node(s) didn't match pod topology spread constraints",
            Self::Affinity(_) => "node(s) didn't match pod affinity rules",
            Self::AntiAffinity(_) => "node(s) didn't match pod anti-affinity rules",
            Self::Repelled => "node(s) didn't satisfy existing pods anti-affinity rules",
        };
        vec![reason.to_owned()]
    }
}

/// The scheduler's message for a pod that every node rejects.
pub fn message(rejections: impl Iterator<Item = Rejection>, names_conflict: bool) -> String {
    let (mut nodes, mut counts) = (0, BTreeMap::<String, usize>::new());
    for (alike, rejection) in rejections.dedup_with_count() {
        nodes += alike;
        rejection
            .reasons()
            .into_iter()
            .for_each(|reason| *counts.entry(reason).or_default() += alike);
    }
    let mut items = counts.iter().map(|(reason, count)| format!("{count} {reason}")).sorted();
    match nodes {
        0 => "no nodes available to schedule pods".to_owned(),
        _ if counts.contains_key(UNBOUND_IMMEDIATE) => {
            format!("0/{nodes} nodes are available: {UNBOUND_IMMEDIATE}.")
        }
        _ if names_conflict => {
            format!("0/{nodes} nodes are available: pod affinity terms conflict.")
        }
        _ => format!("0/{nodes} nodes are available: {}.", items.join(", ")),
    }
}
