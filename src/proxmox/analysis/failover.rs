//! Every single node failure, with its losses grouped by their cause.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::timeline::Timeline;
use crate::proxmox::cluster::Cluster;
use crate::proxmox::describe::{self, Obstacles};
use crate::proxmox::ids::{NodeId, ResourceId, RuleId};
use crate::proxmox::manager::{Manager, Outage, Selector, Service};
use crate::proxmox::placement::{problem, problem_on, strict_nodes};
use crate::proxmox::simulation::ProxmoxSimulation;
use crate::sim::{Event, NodeSelection, Seeded, Simulation};
use crate::solve::{Answer, DEFAULT_STEPS};
use crate::verify::Placement;

/// The solver is asked once for each node and each set of related resources.
const STEPS: u64 = DEFAULT_STEPS / 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shortage {
    Rules(Vec<RuleId>, Placement),
    Memory,
    Ceph,
    Disarmed,
}

/// The failures that share one cause.
#[derive(Default)]
pub struct Weakness {
    pub nodes: BTreeSet<NodeId>,
    pub resources: BTreeSet<ResourceId>,
    /// A sentence for each node that runs out of memory.
    pub examples: BTreeSet<String>,
}

pub struct SingleFailures {
    pub settled: Manager,
    /// Found as if there were always quorum, so that the rules are judged apart from the votes.
    pub weaknesses: IndexMap<Shortage, Weakness>,
    pub needed_for_quorum: Vec<NodeId>,
}

#[derive(Default)]
struct Search {
    /// By its first resource, whether a related set cannot be placed even with every node up.
    unsatisfiable: FxHashMap<ResourceId, bool>,
    found: IndexMap<Shortage, Weakness>,
}

impl SingleFailures {
    /// `None` if there is nothing to fail over, or nowhere to.
    pub fn new(cluster: &Arc<Cluster>) -> Option<Self> {
        let changes = BTreeMap::new();
        let mut settled = ProxmoxSimulation::new(cluster, &changes);
        settled
            .manager()
            .resources_where(Service::should_run)
            .next()
            .filter(|_| cluster.nodes.len() > 1)?;
        settled.disregard_quorum();
        settled.settle(&mut Seeded(0));
        let (manager, mut search) = (settled.manager(), Search::default());
        let up = cluster.node_ids().filter(|&node| manager.node(node).up);
        for node in up.clone() {
            let failure =
                Event::Fail(NodeSelection::Named(vec![cluster.node_name(node).to_owned()]));
            search.explain(&Timeline::play(&settled, &[failure], &mut Seeded(0)).ok()?, node);
        }
        let needed_for_quorum = up.filter(|&node| manager.needs_for_quorum(node)).collect();
        Some(Self { settled: manager.clone(), weaknesses: search.found, needed_for_quorum })
    }
}

impl Search {
    fn explain(&mut self, timeline: &Timeline, failed: NodeId) {
        let (after, lost) = (timeline.end(), timeline.certain_losses());
        if lost.is_empty() {
            return;
        }
        let (health, selector) = (after.health(), after.selector());
        let mut waiting = Vec::new();
        for resource in lost {
            match health.outage(resource) {
                Some(Outage::NoNode) => waiting.push(resource),
                Some(Outage::NoMemory(node)) => {
                    let (failed_name, why) =
                        (after.cluster().node_name(failed), describe::overfull(&health, node));
                    self.add(Shortage::Memory, failed, [resource])
                        .examples
                        .insert(format!("Without {failed_name}, {why}."));
                }
                Some(Outage::NoCeph) => _ = self.add(Shortage::Ceph, failed, [resource]),
                Some(Outage::Disarmed) => _ = self.add(Shortage::Disarmed, failed, [resource]),
                // `guest-tied-to-node` reports a failed start, on the line that causes it.
                _ => {}
            }
        }
        for set in after.cluster().related().around(waiting.iter().copied()) {
            let lost = set.iter().copied().filter(|it| waiting.binary_search(it).is_ok()).collect();
            self.blame_rules(after, &selector, failed, set, lost);
        }
    }

    /// Finds the rules behind the loss of some of a related set.
    fn blame_rules(
        &mut self,
        after: &Manager,
        selector: &Selector,
        failed: NodeId,
        mut set: Vec<ResourceId>,
        lost: Vec<ResourceId>,
    ) {
        let cluster = after.cluster();
        set.retain(|&resource| after.service(resource).should_run());
        let is_unsatisfiable = || {
            problem(cluster, &set, |rule| strict_nodes(cluster, rule)).solve(STEPS) == Answer::No
        };
        if *self.unsatisfiable.entry(set[0]).or_insert_with(is_unsatisfiable) {
            return;
        }
        let problem = problem_on(cluster, &set, &after.online());
        let placement = match problem.solve(STEPS) {
            Answer::No => Placement::Impossible,
            Answer::Yes(_) => Placement::NeedsMoves,
            Answer::Unknown => Placement::Unknown,
        };
        let mut blame = |rules: Vec<RuleId>, resources: Vec<ResourceId>| {
            // With every other node out of use already, no rule is to blame.
            if !rules.is_empty() && !resources.is_empty() {
                self.add(Shortage::Rules(rules, placement), failed, resources);
            }
        };
        if placement != Placement::Impossible {
            let rules = lost.iter().flat_map(|&it| Obstacles::new(selector, it).rules());
            return blame(rules.sorted().dedup().collect(), lost);
        }
        for conflict in problem.conflicts(STEPS) {
            let in_conflict = conflict.units.into_iter().map(|unit| set[unit]).collect_vec();
            // A single resource without a node stands for all that are kept with it.
            let resources = match &in_conflict[..] {
                [only] => cluster
                    .rules
                    .kept_with(only)
                    .iter()
                    .copied()
                    .filter(|it| lost.binary_search(it).is_ok())
                    .collect(),
                _ => in_conflict,
            };
            blame(conflict.rules.into_iter().map(RuleId::new).collect(), resources);
        }
    }

    fn add(
        &mut self,
        shortage: Shortage,
        node: NodeId,
        lost: impl IntoIterator<Item = ResourceId>,
    ) -> &mut Weakness {
        let weakness = self.found.entry(shortage).or_default();
        weakness.nodes.insert(node);
        weakness.resources.extend(lost);
        weakness
    }
}
