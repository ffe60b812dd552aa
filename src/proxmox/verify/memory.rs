//! The N+1 table: the memory in use on each survivor of a node's failure.

use itertools::Itertools;
use rayon::prelude::*;

use crate::proxmox::simulation::ProxmoxSimulation;
use crate::sim::{Event, NodeSelection, Seeded, Simulation};
use crate::verify::impact::MemoryAfter;

/// The first row is the start. Empty if no node's memory is known.
pub fn after_each_failure(settled: &ProxmoxSimulation) -> Vec<MemoryAfter> {
    let start = MemoryAfter { failed: None, survivors: settled.snapshot().memory };
    if start.survivors.is_empty() {
        return Vec::new();
    }
    let (manager, cluster) = (settled.manager(), settled.manager().cluster());
    let up = cluster.node_ids().filter(|&node| manager.node(node).up).collect_vec();
    let rows = up.into_par_iter().filter_map(|node| {
        let (mut simulation, name) = (settled.clone(), cluster.node_name(node).to_owned());
        let failure = Event::Fail(NodeSelection::Named(vec![name.clone()]));
        simulation.apply(&failure, &mut Seeded::default()).ok()?;
        Some(MemoryAfter { failed: Some(name), survivors: simulation.snapshot().memory })
    });
    [start].into_par_iter().chain(rows).collect()
}
