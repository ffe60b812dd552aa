//! Counting arguments that spare playing a failure.

use itertools::Itertools;

use super::play::kept_apart;
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::ResourceId;
use crate::proxmox::lookup;
use crate::proxmox::manager::Service;
use crate::proxmox::simulation::ProxmoxSimulation;
use crate::sim::{Event, Scenario, Simulation};
use crate::verify::{Proof, Question, Require, ScenarioKind};

/// How many failures the settled cluster can surely take.
pub struct Margins<'a> {
    question: &'a Question,
    cluster: &'a Cluster,
    /// For each node: all that runs there is safe if fewer nodes than this fail, itself included.
    fatal: Vec<usize>,
    votes: Vec<u64>,
    /// The loss of this many votes costs quorum.
    fatal_votes: u64,
}

impl<'a> Margins<'a> {
    pub fn new(simulation: &'a ProxmoxSimulation, question: &'a Question) -> Self {
        let (manager, cluster) = (simulation.manager(), &**simulation.manager().cluster());
        let mut fatal =
            vec![if simulation.is_held_up() { 0 } else { usize::MAX }; cluster.nodes.len()];
        let mut limit = |resource: ResourceId, failures: usize| {
            if let Some(node) = manager.service(resource).node {
                fatal[node] = fatal[node].min(failures);
            }
        };
        let votes =
            cluster.node_ids().map(|it| cluster.nodes[it].votes * u32::from(manager.node(it).up));
        let votes = votes.map(u64::from).collect_vec();
        let fatal_votes = match question.require {
            Require::Recovery | Require::Available => {
                let selector = manager.selector();
                for resource in manager.resources_where(Service::should_run) {
                    let partners =
                        cluster.rules.negative_partners(resource).take(votes.len()).count();
                    let admitted = cluster.node_ids().filter(|&it| selector.allows(resource, it));
                    // Lower priorities are tried only when no node of the highest is left, and a
                    // partner in mid-migration holds two nodes.
                    let places = match partners {
                        0 => admitted.count(),
                        _ => {
                            selector.preferred(resource).count_ones(..).saturating_sub(2 * partners)
                        }
                    };
                    limit(resource, places);
                }
                let spare = (manager.votes_present() + 1).saturating_sub(cluster.votes().needed);
                spare.min(votes.iter().sum())
            }
            Require::Uptime => {
                for (_, set) in kept_apart(manager) {
                    let nodes = set.iter().map(|&it| manager.service(it).node).unique().count();
                    set.into_iter().for_each(|resource| limit(resource, nodes));
                }
                u64::MAX
            }
        };
        Self { question, cluster, fatal, votes, fatal_votes }
    }
}

impl Proof for Margins<'_> {
    fn covers_all(&self, kind: ScenarioKind) -> bool {
        let failures = kind.failures();
        failures > 0
            && self.question.domain.is_none()
            && self.fatal.iter().all(|&fatal| failures < fatal)
            && self.votes.iter().k_largest(failures).sum::<u64>() < self.fatal_votes
    }

    fn covers(&self, scenario: &Scenario, steps: &mut u64) -> bool {
        let [Event::Fail(nodes)] = &scenario.events[..] else { return false };
        let Ok(nodes) = lookup::nodes(self.cluster, nodes) else { return false };
        *steps += nodes.len() as u64;
        let failed = || nodes.iter().copied();
        failed().all(|node| nodes.len() < self.fatal[node])
            && failed().map(|node| self.votes[node]).sum::<u64>() < self.fatal_votes
    }
}
