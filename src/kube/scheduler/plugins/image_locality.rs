//! `ImageLocality`: favours nodes that have the pod's images, the more so the more nodes have them.

use super::MAX;
use crate::kube::model::Amount;
use crate::kube::scheduler::{CycleState, Sample};

const SMALLEST: Amount = 23 << 20;
const LARGEST_PER_CONTAINER: Amount = 1000 << 20;

pub fn score(cycle_state: &CycleState, fitting: &[Sample]) -> Option<Vec<i64>> {
    let (cluster, names) = (cycle_state.cluster, &cycle_state.class.spec().images);
    let images: Vec<_> = names.iter().filter_map(|name| cluster.topology().image(name)).collect();
    if images.is_empty() {
        return None;
    }
    let nodes = cluster.objects().nodes.len() as f64;
    let largest = LARGEST_PER_CONTAINER * names.len() as Amount;
    let score = |sample: &Sample| {
        let cached = images.iter().filter(|image| image.nodes.binary_search(&sample.node).is_ok());
        let sum: Amount = cached
            .map(|image| (image.size as f64 * (image.nodes.len() as f64 / nodes)) as Amount)
            .sum();
        (Amount::from(MAX) * (sum.clamp(SMALLEST, largest) - SMALLEST) / (largest - SMALLEST))
            as i64
    };
    Some(fitting.iter().map(score).collect())
}
