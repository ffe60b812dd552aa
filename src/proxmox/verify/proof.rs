//! Counting arguments that spare playing a scenario. They use no guest's present node, so they also
//! cover every valid start where the input gives none.

use itertools::Itertools;

use crate::proxmox::analysis::{self, Subject};
use crate::proxmox::attachments::Presence;
use crate::proxmox::ids::{NodeId, ResourceId};
use crate::proxmox::manager::{Manager, Selector, Service};
use crate::sim::Scenario;
use crate::verify::{Proof, Question, Require, ScenarioKind};

/// How many nodes may be out at once. Each limit is the fewest that could do harm.
pub struct Margins {
    require: Require,
    /// The numbers of nodes in the question's domains, largest first.
    domains: Vec<usize>,
    /// To leave some guest without a node that it can run on.
    no_node: usize,
    /// To take a service with several members below its need.
    interrupting: usize,
    /// To cost quorum, or Ceph its majority.
    halting: usize,
    /// Whether a service with several members has containers, which restart when they move.
    restarts_members: bool,
    /// Rules alone never keep a guest moving: each move ends a conflict, or gains priority or
    /// partners. Rebalancing can work against them.
    comes_to_rest: bool,
}

impl Margins {
    pub fn new(manager: &Manager, question: &Question) -> Self {
        let (cluster, selector) = (manager.cluster(), manager.selector());
        let domains = match &question.domain {
            Some(key) => cluster
                .node_ids()
                .filter_map(|it| cluster.label(it, key))
                .counts()
                .into_values()
                .sorted()
                .rev()
                .collect(),
            None => vec![1; cluster.nodes.len()],
        };
        // The margins know nothing of guests outside HA, nor of what depends on what.
        let mut members = cluster.services.iter().flat_map(|it| &it.members);
        let is_countable =
            cluster.dependencies.is_empty() && members.all(|&it| manager.service(it).should_run());
        let is_plain = manager.is_active()
            && manager.lost().next().is_none()
            && fits_anywhere(manager)
            && is_countable;
        let spare = manager
            .resources_where(Service::should_run)
            .map(|it| spare_nodes(manager, &selector, it));
        let redundant = analysis::services(manager).into_iter().filter(|it| it.wanted > 1);
        let restarts_members =
            redundant.clone().any(|it| it.id.members().iter().any(|&it| cluster.is_container(it)));
        let interrupting = redundant.map(|it| {
            let nodes = it.id.members().iter().map(|&member| manager.service(member).node);
            // Only a rule keeps members apart wherever they start.
            let is_placed = |&member: &ResourceId| cluster.given_node(member).is_some();
            let is_certain =
                !matches!(it.id, Subject::Named(..)) || it.id.members().iter().all(is_placed);
            if is_certain && nodes.clone().all_unique() {
                (it.wanted + 1).saturating_sub(it.needed()) as usize
            } else {
                0
            }
        });
        Self {
            require: question.require,
            domains,
            no_node: if is_plain { spare.min().unwrap_or(usize::MAX) } else { 0 },
            interrupting: if is_countable && manager.lost().next().is_none() {
                interrupting.min().unwrap_or(usize::MAX)
            } else {
                0
            },
            halting: halting(manager),
            restarts_members,
            comes_to_rest: !cluster.declared.scheduling.auto_rebalance.enabled,
        }
    }

    /// Whether no guest's place decides a scenario of this kind. The votes are left aside.
    pub fn holds_from_any_start(&self, kind: ScenarioKind) -> bool {
        let out = self.nodes_out(kind);
        match (kind, self.require) {
            (ScenarioKind::Settling, _) => self.no_node > 0,
            (ScenarioKind::Rollout, _) => true,
            (ScenarioKind::Failure | ScenarioKind::Failures(_), Require::Uptime) => {
                out < self.interrupting
            }
            (_, Require::Uptime) if self.restarts_members => false,
            _ => out < self.no_node,
        }
    }

    fn nodes_out(&self, kind: ScenarioKind) -> usize {
        self.domains.iter().take(kind.failures()).sum::<usize>().max(1)
    }
}

impl Proof for Margins {
    fn covers_all(&self, kind: ScenarioKind) -> bool {
        let is_judged_at_once = kind.failures() > 0 && self.require == Require::Uptime;
        let keeps_votes =
            kind == ScenarioKind::Drain || is_judged_at_once || self.nodes_out(kind) < self.halting;
        let may_oscillate = kind.failures() == 0 && !self.comes_to_rest;
        kind != ScenarioKind::Settling
            && self.holds_from_any_start(kind)
            && keeps_votes
            && !may_oscillate
    }

    /// A single scenario is decided by playing it.
    fn covers(&self, _: &Scenario, _: &mut u64) -> bool {
        false
    }
}

/// Once the manager is at rest each negative partner holds one node. Lower priorities are tried
/// only when no node of the highest is left, so with partners only the highest counts.
fn spare_nodes(manager: &Manager, selector: &Selector, resource: ResourceId) -> usize {
    let cluster = manager.cluster();
    let allowed = || cluster.node_ids().filter(|&node| selector.allows(resource, node));
    if let Some(attached) = manager.service(resource).attached(cluster, resource) {
        let is_tied = |node: NodeId| {
            attached.blocks_migration(node, true).is_some()
                || attached.all().iter().any(|it| attached.presence(it, node) != Presence::There)
        };
        if !attached.all().is_empty() && allowed().any(is_tied) {
            return 0;
        }
    }
    let partners = cluster.rules.negative_partners(resource).map(|(_, partner)| partner).unique();
    match partners.filter(|&it| manager.service(it).is_managed()).take(cluster.nodes.len()).count()
    {
        0 => allowed().count(),
        partners => selector.preferred(resource).count_ones(..).saturating_sub(partners),
    }
}

/// Whether any node could hold all the HA guests, on top of its own others.
fn fits_anywhere(manager: &Manager) -> bool {
    let cluster = manager.cluster();
    let counted =
        manager.resources_where(|it| it.should_run() || it.is_running() || it.first_node.is_some());
    let all: f64 = counted.map(|it| cluster.resources[it].memory).sum();
    cluster.node_ids().filter_map(|node| cluster.memory_limit(node)).all(|limit| all <= limit)
}

fn halting(manager: &Manager) -> usize {
    let cluster = manager.cluster();
    let fewest_until = |mut order: Vec<NodeId>, is_lost: &dyn Fn(&Manager) -> bool| {
        let mut after = manager.clone();
        order.retain(|&node| manager.node(node).up);
        let survived = order.iter().take_while(|&&node| {
            after.set_up(node, false);
            !is_lost(&after)
        });
        survived.count() + 1
    };
    let by_votes =
        cluster.node_ids().sorted_by_key(|&node| std::cmp::Reverse(cluster.nodes[node].votes));
    let monitors = cluster.declared.ceph_monitors.iter().filter_map(|host| cluster.find_node(host));
    let quorum = fewest_until(by_votes.collect(), &|after| !after.has_quorum());
    match cluster.declared.ceph_monitors.is_empty() {
        true => quorum,
        false => {
            quorum.min(fewest_until(monitors.collect(), &|after| !cluster.has_ceph(after.is_up())))
        }
    }
}
