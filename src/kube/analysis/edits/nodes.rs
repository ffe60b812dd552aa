//! A remedy that is no edit to a manifest: one more node.

use itertools::Itertools;

use crate::kube::model::{Objects, ZONE};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId, WorkloadId};
use crate::meta::{ObjectName, Text};
use crate::verify::fresh_name;

/// In how many of the existing zones a node is proposed.
const MOST_ZONES: usize = 3;

/// A copy of a node, in `zone` if one is given.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NewNode {
    pub like: Text,
    pub zone: Option<Text>,
    pub is_new_zone: bool,
}

impl NewNode {
    /// Copies of nodes that the workload can use, in the smallest zones first.
    pub fn candidates(cluster: &Cluster, needy: Option<WorkloadId>) -> Vec<Self> {
        let cycle_state =
            needy.map(|id| CycleState::new(cluster, PodInfo::new(cluster.current_class(id))));
        // A pool that makes its own nodes gets another by its count or its maximum.
        let is_single = |&it: &NodeId| {
            cluster
                .pool_of(it)
                .is_none_or(|pool| pool.spec.max.is_none() && cluster.node(it).spec.span.is_some())
        };
        let usable = cluster.node_ids().filter(is_single).filter(|&node| match &cycle_state {
            Some(cycle_state) => cycle_state.filter_alone(node).is_ok(),
            None => !cluster.node(node).conditions.cordoned,
        });
        let by_zone =
            usable.map(|id| &cluster.node(id).spec).into_group_map_by(|it| it.labels.get(ZONE));
        let by_size = by_zone.into_iter().sorted_by_key(|(zone, nodes)| (nodes.len(), *zone));
        let copies = by_size.take(MOST_ZONES).map(|(zone, nodes)| Self {
            like: nodes[0].name.clone(),
            zone: zone.cloned(),
            is_new_zone: false,
        });
        let mut copies = copies.collect_vec();
        let mut terms = cycle_state.iter().flat_map(|it| &it.class.spec().anti_affinity.required);
        if terms.any(|term| &*term.topology_key.value == ZONE)
            && let Some(first) = copies.first().filter(|first| first.zone.is_some())
        {
            let zones = || cluster.objects().nodes.iter().filter_map(|it| it.labels.get(ZONE));
            let zone = fresh_name(|name| zones().any(|zone| &**zone == name));
            copies.insert(
                0,
                Self { like: first.like.clone(), zone: Some(zone.into()), is_new_zone: true },
            );
        }
        copies
    }

    pub fn add_to(&self, objects: &mut Objects) -> Option<()> {
        let id = |name: &str| ObjectName::cluster_scoped("node", Text::from(name));
        let name = Text::from(fresh_name(|name| objects.nodes.get(&id(name)).is_some()));
        let mut node = objects.nodes.get(&id(&self.like))?.copy_named(name.clone());
        if let Some(zone) = &self.zone {
            node.labels = node.labels.with(ZONE, zone.clone());
        }
        objects.nodes.insert(id(&name), true, node);
        Some(())
    }
}
