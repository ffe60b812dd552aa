//! The rule or shortage behind each loss, and whether the manager missed a way out.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::proxmox::cluster::Cluster;
use crate::proxmox::describe::{self, Obstacles};
use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::manager::{Manager, State};
use crate::proxmox::placement::{problem, strict_nodes};
use crate::solve::{Constraint, DEFAULT_STEPS};
use crate::verify::{Cause, Loss, Placement};

/// The solver is asked for each counterexample and each set of related resources.
const STEPS: u64 = DEFAULT_STEPS / 100;

pub fn of_being_down(after: &Manager, lost: &[ResourceId]) -> Vec<Loss> {
    let cluster = after.cluster();
    if !after.has_quorum() {
        let detail = format!("There is {}.", describe::lost_quorum(after));
        let summary = "the cluster has no quorum, so it recovers nothing, and its nodes reset";
        let down =
            |&it| Loss { detail: Some(detail.clone()), ..plain(cluster, it, "is down", summary) };
        return lost.iter().map(down).collect();
    }
    let losses = for_want_of_a_node(after, lost, "stays in recovery");
    let losses = lost.iter().zip(losses).map(|(&it, loss)| match after.service(it).state {
        State::Recovery => loss,
        State::Migrate { .. } => {
            plain(cluster, it, "never stops migrating", "the rules send it round in circles")
        }
        State::Error => {
            plain(cluster, it, "is down", "it failed to start, and is in the error state")
        }
        _ => plain(cluster, it, "is down", "the manager leaves it alone until its node is back"),
    });
    losses.collect()
}

pub fn of_staying(after: &Manager, staying: &[ResourceId]) -> Vec<Loss> {
    for_want_of_a_node(after, staying, "cannot leave, which blocks the drain")
}

pub fn of_going_dark(before: &Manager, sets: &[(RuleId, Vec<ResourceId>)]) -> Vec<Loss> {
    let cluster = before.cluster();
    let losses = sets.iter().flat_map(|(rule, set)| {
        let name = cluster.rules.enabled.name(*rule);
        let nodes = set.iter().filter_map(|&it| before.service(it).node).sorted().dedup();
        let detail = format!("They run on {}.", cluster.node_names(nodes));
        set.iter().map(move |&resource| Loss {
            id: cluster.resource_name(resource).to_owned(),
            effect: "goes down with all that it is kept apart from".to_owned(),
            detail: Some(detail.clone()),
            cause: Cause {
                summary: format!("one failure can take every resource of {name}"),
                places: vec![describe::rule_label(cluster, *rule)],
            },
            placement: None,
        })
    });
    losses.unique_by(|loss| loss.id.clone()).collect()
}

fn plain(cluster: &Cluster, resource: ResourceId, effect: &str, summary: &str) -> Loss {
    Loss {
        id: cluster.resource_name(resource).to_owned(),
        effect: effect.to_owned(),
        detail: None,
        cause: Cause { summary: summary.to_owned(), places: Vec::new() },
        placement: None,
    }
}

fn for_want_of_a_node(after: &Manager, lost: &[ResourceId], effect: &str) -> Vec<Loss> {
    let (cluster, selector) = (after.cluster(), after.selector());
    let mut placements = FxHashMap::default();
    for set in cluster.related().around(lost.iter().copied()) {
        let placement = placement(after, &set);
        placements.extend(set.into_iter().map(|resource| (resource, placement)));
    }
    let loss = |&resource: &ResourceId| {
        let obstacles = Obstacles::new(&selector, resource);
        let rules = obstacles.rules();
        let summary = match rules[..] {
            [] => "no node is online".to_owned(),
            [only] => format!("{} leaves it no node", cluster.rules.enabled.name(only)),
            _ => format!("{} leave it no node", cluster.rule_names(rules.iter().copied())),
        };
        let places = rules.iter().map(|&rule| describe::rule_label(cluster, rule)).collect();
        let id = cluster.resource_name(resource).to_owned();
        Loss {
            detail: Some(format!("For {id}, {}.", obstacles.describe(cluster))),
            id,
            effect: effect.to_owned(),
            cause: Cause { summary, places },
            placement: placements.get(&resource).copied(),
        }
    };
    lost.iter().map(loss).collect()
}

/// Whether the resource rules and the strict node rules can be met on the nodes that are online.
fn placement(after: &Manager, related: &[ResourceId]) -> Placement {
    let (cluster, online) = (after.cluster(), after.online());
    let set = related.iter().copied().filter(|&it| after.service(it).should_run()).collect_vec();
    let mut free = problem(cluster, &set, |rule| strict_nodes(cluster, rule));
    online.zeroes().for_each(|node| free.set_usable(node, false));
    let mut pinned = free.clone();
    for (unit, &resource) in set.iter().enumerate() {
        let service = after.service(resource);
        if let Some(node) = service.node.filter(|it| service.is_running() && online[it.index()]) {
            let mut nodes = FixedBitSet::with_capacity(online.len());
            nodes.insert(node.index());
            pinned.require(usize::MAX, Constraint::Allowed { units: vec![unit], nodes });
        }
    }
    Placement::of(&pinned.solve(STEPS), || free.solve(STEPS))
}
