//! Puts the rules in force to the solver: could these resources be placed at all?

use fixedbitset::FixedBitSet;

use super::cluster::Cluster;
use super::declared::RuleKind;
use super::ids::{ResourceId, RuleId};
use crate::solve::{Constraint, Problem, Topology};

/// The problem of placing `resources`, which must be sorted. Its units are their positions and its
/// rules are numbered as [`RuleId`]s. `limit` gives the nodes to which a node rule holds them.
pub fn problem(
    cluster: &Cluster,
    resources: &[ResourceId],
    limit: impl Fn(RuleId) -> Option<FixedBitSet>,
) -> Problem {
    let enabled = &cluster.rules.enabled;
    let mut problem = Problem::new(cluster.nodes.len());
    let mut named = Vec::new();
    for &resource in resources {
        let unit = problem.add_unit(1);
        let rules = enabled.naming(resource).filter(|&rule| cluster.rules.is_in_force(rule));
        named.extend(rules.map(|rule| (rule, unit)));
    }
    // By name, so that the placement found does not depend on the order in which rules are written.
    named.sort_unstable_by_key(|&(rule, unit)| (enabled.name(rule), unit));
    for members in named.chunk_by(|a, b| a.0 == b.0) {
        let (rule, units) = (members[0].0, members.iter().map(|&(_, unit)| unit).collect());
        let constraint = match enabled.get(rule).kind {
            RuleKind::Together => Some(Constraint::Together { units, over: Topology::NODE }),
            RuleKind::Apart => Some(Constraint::Apart { units, over: Topology::NODE }),
            _ => limit(rule).map(|nodes| Constraint::Allowed { units, nodes }),
        };
        if let Some(constraint) = constraint {
            problem.require(rule.index(), constraint);
        }
    }
    problem
}

/// The problem of placing `resources` as the manager would accept them: on the `online` nodes, and
/// there only on those of a node rule's highest priority.
pub fn problem_on(cluster: &Cluster, resources: &[ResourceId], online: &FixedBitSet) -> Problem {
    let mut problem =
        problem(cluster, resources, |rule| Some(cluster.rules.tiers[rule].highest(online)));
    online.zeroes().for_each(|node| problem.set_usable(node, false));
    problem
}

/// The cluster nodes of a strict node rule. Any other rule is no hard limit.
pub fn strict_nodes(cluster: &Cluster, rule: RuleId) -> Option<FixedBitSet> {
    cluster.rules.enabled.node_rule(rule).filter(|nodes| nodes.strict)?;
    let mut nodes = cluster.rules.tiers[rule].admitted();
    nodes.grow(cluster.nodes.len());
    Some(nodes)
}
