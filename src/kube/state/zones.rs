//! Zones as the node controller sees them, and where it stops evicting because too many nodes are down.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;

use super::{Cluster, NodeId, NodeState};
use crate::kube::model::{REGION, ZONE};

/// `--large-cluster-size-threshold`: in a larger zone evictions only slow down.
const LARGE_ZONE: usize = 50;
/// `--unhealthy-zone-threshold`
const UNHEALTHY_PERCENT: usize = 55;
/// A zone with fewer nodes down is never unhealthy.
const LEAST_DOWN: usize = 3;
const EXCLUDED: &str = "node.kubernetes.io/exclude-disruption";

#[derive(Clone, Debug, Default)]
pub struct Zones {
    /// By node: its zone, and whether it counts toward the zone's health.
    nodes: Vec<(usize, bool)>,
    sizes: Vec<usize>,
    counted: usize,
}

pub struct StoppedEvictions<'a> {
    zones: &'a Zones,
    unhealthy: Vec<usize>,
    /// Every zone is wholly down, which the controller takes for a fault of its own.
    pub everywhere: bool,
}

impl Cluster {
    pub fn zones(&self) -> &Arc<Zones> {
        &self.index.zones
    }
}

impl Zones {
    pub(super) fn new(nodes: &[NodeState]) -> Self {
        let (mut zones, mut names) = (Self::default(), IndexSet::new());
        for node in nodes {
            let labels = &node.spec.labels;
            let label = |old, new| labels.get(old).or_else(|| labels.get(new));
            let (zone, _) = names.insert_full((
                label("failure-domain.beta.kubernetes.io/region", REGION),
                label("failure-domain.beta.kubernetes.io/zone", ZONE),
            ));
            let counts = is_counted(node);
            zones.sizes.resize(names.len(), 0);
            zones.sizes[zone] += usize::from(counts);
            zones.counted += usize::from(counts);
            zones.nodes.push((zone, counts));
        }
        zones
    }

    /// For a node that was added or deleted.
    pub(super) fn recount(&mut self, id: NodeId, node: &NodeState) {
        let (zone, counts) = &mut self.nodes[id.index()];
        let before = usize::from(std::mem::replace(counts, is_counted(node)));
        self.sizes[*zone] = self.sizes[*zone] + usize::from(*counts) - before;
        self.counted = self.counted + usize::from(*counts) - before;
    }

    /// Equal for nodes that the node controller cannot tell apart.
    pub fn place(&self, node: NodeId) -> (usize, bool) {
        self.nodes[node.index()]
    }

    /// With these nodes down, each named once.
    pub fn stopped_evictions(&self, down: &[NodeId]) -> StoppedEvictions<'_> {
        let counted = down.iter().map(|node| self.nodes[node.index()]).filter(|it| it.1);
        let by_zone = counted.clone().map(|(zone, _)| zone).sorted().dedup_with_count();
        let unhealthy = by_zone.filter(|&(down, zone)| is_unhealthy(down, self.sizes[zone]));
        StoppedEvictions {
            zones: self,
            unhealthy: unhealthy.map(|(_, zone)| zone).collect(),
            everywhere: self.counted > 0 && counted.count() == self.counted,
        }
    }

    /// Whether evictions stop somewhere for some choice of up to this many nodes that are down.
    pub fn may_stop_evictions(&self, down: usize) -> bool {
        let is_at_risk = |&size: &usize| is_unhealthy(down.min(size.saturating_sub(1)), size);
        (1..=down).contains(&self.counted) || self.sizes.iter().any(is_at_risk)
    }
}

impl StoppedEvictions<'_> {
    pub fn covers(&self, node: NodeId) -> bool {
        self.everywhere || self.unhealthy.contains(&self.zones.nodes[node.index()].0)
    }
}

fn is_counted(node: &NodeState) -> bool {
    node.exists() && node.spec.labels.get(EXCLUDED).is_none()
}

fn is_unhealthy(down: usize, size: usize) -> bool {
    (LEAST_DOWN..size).contains(&down)
        && size <= LARGE_ZONE
        && 100 * down >= UNHEALTHY_PERCENT * size
}

#[cfg(test)]
mod tests {
    use super::is_unhealthy;

    #[test]
    fn a_small_zone_is_unhealthy_from_three_nodes_and_55_percent_until_all_are_down() {
        let cases = [(2, 3), (3, 3), (3, 5), (3, 6), (11, 20), (10, 20), (40, 50), (40, 51)];
        let unhealthy = cases.map(|(down, size)| is_unhealthy(down, size));
        assert_eq!(unhealthy, [false, false, true, false, true, false, true, false]);
    }
}
