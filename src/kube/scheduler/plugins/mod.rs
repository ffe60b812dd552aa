//! The plugins of the default profile, after `pkg/scheduler/framework/plugins` of Kubernetes 1.34.

pub mod image_locality;
pub mod inter_pod_affinity;
pub mod node_affinity;
pub mod node_ports;
pub mod node_resources;
pub mod node_volume_limits;
pub mod taints;
pub mod topology_spread;
pub mod volumes;

use super::{CycleState, Sample};
use crate::kube::state::NodeId;

/// The highest score that a plugin gives.
const MAX: i64 = 100;

/// Scores the nodes that fit, in their order. `None` if the plugin has nothing to say about this pod.
type Scorer = fn(&CycleState, &[Sample]) -> Option<Vec<i64>>;

/// Name, weight and function.
const SCORERS: [(&str, i64, Scorer); 7] = [
    ("TaintToleration", 3, taints::score),
    ("NodeAffinity", 2, node_affinity::score),
    ("NodeResourcesFit", 1, node_resources::score_free_room),
    ("PodTopologySpread", 2, topology_spread::score),
    ("InterPodAffinity", 2, inter_pod_affinity::score),
    ("NodeResourcesBalancedAllocation", 1, node_resources::score_balance),
    ("ImageLocality", 1, image_locality::score),
];

/// Weighted scores, in the order of the nodes that were scored.
pub struct Scores {
    pub by_plugin: Vec<(&'static str, Vec<i64>)>,
    pub totals: Vec<i64>,
}

impl Scores {
    /// The positions that share the top total.
    pub fn best(&self) -> impl Iterator<Item = usize> {
        let top = self.totals.iter().max();
        (0..self.totals.len()).filter(move |&at| Some(&self.totals[at]) == top)
    }
}

pub fn score(cycle_state: &CycleState, fitting: &[Sample]) -> Scores {
    let mut all =
        Scores { by_plugin: Vec::with_capacity(SCORERS.len()), totals: vec![0; fitting.len()] };
    for (name, weight, scorer) in SCORERS {
        let Some(mut scores) = scorer(cycle_state, fitting) else { continue };
        for (score, total) in scores.iter_mut().zip(&mut all.totals) {
            *score *= weight;
            *total += *score;
        }
        all.by_plugin.push((name, scores));
    }
    all
}

/// Whether no plugin that looks at the node alone, and not at its pods, prefers the other one.
pub fn is_no_less_preferred(cycle_state: &CycleState, node: NodeId, other: NodeId) -> bool {
    let scorers: [Scorer; 3] = [taints::score, node_affinity::score, image_locality::score];
    let both = [node, other].map(Sample::alone);
    scorers.iter().filter_map(|scorer| scorer(cycle_state, &both)).all(|it| it[0] >= it[1])
}

/// Scales raw scores so that the highest becomes [`MAX`].
fn normalized(mut raw: Vec<i64>) -> Vec<i64> {
    if let Some(top) = raw.iter().copied().max().filter(|&top| top > 0) {
        raw.iter_mut().for_each(|score| *score = MAX * *score / top);
    }
    raw
}
