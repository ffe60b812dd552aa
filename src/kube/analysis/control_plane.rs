//! The control plane as a service.

use crate::kube::model::Component;
use crate::kube::state::{Cluster, NodeId};

use crate::verify::{Grade, ServiceResult};

/// How many members of each component serve at the start of a scenario, and the fewest since.
#[derive(Clone, Copy, Default)]
pub struct Serving {
    before: [u32; 2],
    fewest: [u32; 2],
}

impl Serving {
    pub fn new(cluster: &Cluster) -> Self {
        let before = Component::ALL.map(|it| cluster.serving(it).count() as u32);
        Self { before, fewest: before }
    }

    /// Takes in an instant at which these nodes are off, beside those that are down.
    pub fn add(&mut self, cluster: &Cluster, off: &[NodeId]) {
        for (fewest, component) in self.fewest.iter_mut().zip(Component::ALL) {
            *fewest = serving_without(cluster, component, off).min(*fewest);
        }
    }

    /// Takes in the instants of a later part of the scenario.
    pub fn extend(&mut self, later: Self) {
        self.fewest = [0, 1].map(|at| self.fewest[at].min(later.fewest[at]));
    }

    pub fn has_changed(&self, cluster: &Cluster) -> bool {
        self.fewest != self.before || Self::new(cluster).before != self.before
    }

    /// With the counts of the component that fares worse. `None` if the input shows neither.
    pub fn result(&self, cluster: &Cluster) -> Option<ServiceResult<Component>> {
        let results = Component::ALL.into_iter().enumerate().filter_map(|(at, component)| {
            let wanted = cluster.control_plane(component).count() as u32;
            let result = ServiceResult {
                need: component.need(),
                at_failure: self.fewest[at],
                worst: self.fewest[at],
                end: cluster.serving(component).count() as u32,
                ..ServiceResult::untouched(component, self.before[at], wanted)
            };
            (wanted > 0)
                .then(|| ServiceResult { is_bystander: result.grade() != Grade::Down, ..result })
        });
        results.rev().max_by_key(ServiceResult::grade)
    }
}

fn serving_without(cluster: &Cluster, component: Component, off: &[NodeId]) -> u32 {
    cluster.serving(component).filter(|node| node.is_none_or(|it| !off.contains(&it))).count()
        as u32
}

/// Whether it serves while these nodes are off.
pub fn survives(cluster: &Cluster, off: &[NodeId]) -> bool {
    Component::ALL.into_iter().all(|component| {
        let lost = cluster.serving(component).flatten().filter(|node| off.contains(node));
        Some(lost.count()) <= cluster.spare_members(component)
    })
}

/// The same, whichever this many nodes are.
pub fn survives_any(cluster: &Cluster, nodes: usize) -> bool {
    Component::ALL.into_iter().all(|it| Some(nodes) <= cluster.spare_members(it))
}

/// For each component, as few nodes as take it below its need.
pub fn smallest_failures(cluster: &Cluster) -> Vec<Vec<String>> {
    let nodes = |component| {
        let spare = cluster.spare_members(component).unwrap_or(0);
        let nodes = cluster.serving(component).flatten().take(spare.saturating_add(1));
        nodes.map(|node| cluster.node(node).name().to_string()).collect()
    };
    Component::ALL.map(nodes).into()
}
