//! How many members of a quorum system the hard rules let one node or zone hold.

use std::sync::Arc;

use itertools::Itertools;

use super::{Aim, Analysis, PodRule, SetId};
use crate::kube::model::{HOSTNAME, ServiceNeed, ZONE};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, NodeId};

pub struct Quorum<'a> {
    pub need: &'a ServiceNeed,
    pub sets: Vec<SetId>,
    pub members: u32,
}

/// One node or zone that may hold too many members.
pub struct Concentration {
    /// The hostname or zone label.
    pub key: &'static str,
    /// `None` if the input has no nodes.
    pub name: Option<String>,
    pub held: u32,
    /// How many such nodes or zones the members can use. `None` if the input has no nodes.
    pub domains: Option<usize>,
}

/// Pods of one set that can use the same nodes.
struct Batch {
    set: SetId,
    pods: u32,
    /// Sorted.
    nodes: Vec<NodeId>,
}

/// Those with several members, each once.
pub fn all<'a>(analysis: &'a Analysis) -> Vec<Quorum<'a>> {
    let needs =
        analysis.sets.iter().filter_map(|(_, set)| analysis.objects.service_need(&set.name));
    let quorums =
        needs.filter(|need| need.is_quorum()).unique_by(|need| Arc::as_ptr(need)).map(|need| {
            let workloads =
                need.members.iter().filter_map(|name| analysis.settled.workload_named(name));
            let sets = workloads.filter_map(|id| analysis.sets.with_workload(id)).collect_vec();
            let members =
                sets.iter().map(|&set| analysis.sets[set].pods.value).fold(0, u32::saturating_add);
            Quorum { need, sets, members }
        });
    quorums.filter(|quorum| quorum.members > 1).collect()
}

impl Quorum<'_> {
    /// How many members it can lose.
    pub fn spare(&self) -> u32 {
        self.members.saturating_sub(self.need.need.members(self.members))
    }

    /// A node that may hold more members than the system can lose, and then such a zone.
    pub fn concentrations(&self, analysis: &Analysis) -> Vec<Concentration> {
        let batches = self.batches(analysis);
        if !analysis.has_nodes() {
            let held = most_held(analysis, &batches, None);
            return Vec::from_iter((held > self.spare()).then_some(Concentration {
                key: HOSTNAME,
                name: None,
                held,
                domains: None,
            }));
        }
        let cluster = &analysis.settled;
        let usable =
            batches.iter().flat_map(|batch| &batch.nodes).copied().sorted().dedup().collect_vec();
        let zone = |node: &NodeId| cluster.node(*node).spec.labels.get(ZONE);
        let has_zones = !cluster.node_ids().filter_map(|node| zone(&node)).all_equal();
        let by_zone = usable.iter().copied().filter(|_| has_zones).into_group_map_by(zone);
        let zones = by_zone
            .into_iter()
            .filter_map(|(zone, nodes)| Some((zone?.to_string(), nodes)))
            .sorted();
        // Nodes that no rule tells apart hold the same, so a few of each are enough.
        let kinds = usable.iter().unique_by(|&&node| {
            (
                zone(&node),
                batches.iter().map(|it| it.nodes.binary_search(&node).is_ok()).collect_vec(),
                &cluster.node(node).spec.allocatable,
            )
        });
        let nodes =
            kinds.map(|&node| (cluster.node(node).name().to_string(), vec![node])).collect_vec();
        let zones = zones.collect_vec();
        [(HOSTNAME, usable.len(), nodes), (ZONE, zones.len(), zones)]
            .into_iter()
            .filter_map(|(key, count, domains)| {
                let held = domains
                    .into_iter()
                    .map(|(name, nodes)| (most_held(analysis, &batches, Some(&nodes)), name));
                let (held, name) = held
                    .rev()
                    .max_by_key(|(held, _)| *held)
                    .filter(|(held, _)| *held > self.spare())?;
                Some(Concentration { key, name: Some(name), held, domains: Some(count) })
            })
            .collect()
    }

    /// A pod of a dump may be tied by its volume. Any other gets its volume wherever it first lands.
    fn batches(&self, analysis: &Analysis) -> Vec<Batch> {
        let cluster = &analysis.settled;
        let batch = |set, class: ClassId, pods| {
            let cycle_state = CycleState::new(cluster, PodInfo::new(class));
            let nodes = cluster.node_ids().filter(|&node| cycle_state.filter_alone(node).is_ok());
            Batch { set, pods, nodes: nodes.collect() }
        };
        let mut batches = Vec::new();
        for &id in &self.sets {
            let set = &analysis.sets[id];
            let pods = set.workload.into_iter().flat_map(|workload| cluster.pods_of(workload));
            let given = pods.map(|pod| cluster.pod(pod)).filter(|pod| pod.input().is_some());
            let classes =
                given.map(|pod| pod.class).take(set.pods.value as usize).sorted().collect_vec();
            let others = set.pods.value - classes.len() as u32;
            batches.extend(
                classes
                    .into_iter()
                    .dedup_with_count()
                    .map(|(pods, class)| batch(id, class, pods as u32)),
            );
            batches.extend((others > 0).then(|| batch(id, set.class, others)));
        }
        batches
    }
}

/// The most members on these nodes. Without nodes, the most on any one node.
fn most_held(analysis: &Analysis, batches: &[Batch], nodes: Option<&[NodeId]>) -> u32 {
    let mut left = batches
        .iter()
        .map(|batch| batch.set)
        .dedup()
        .map(|set| {
            let reaching = batches.iter().filter(|batch| {
                batch.set == set
                    && nodes.is_none_or(|nodes| {
                        nodes.iter().any(|it| batch.nodes.binary_search(it).is_ok())
                    })
            });
            (set, reaching.map(|batch| batch.pods).sum::<u32>().min(capacity(analysis, set, nodes)))
        })
        .collect_vec();
    let mut held = 0;
    // Each step takes the rule that holds the most pods back, with the sets that it binds.
    while let Some(&(first, pods)) = left.first() {
        let rules = left
            .iter()
            .flat_map(|&(set, _)| analysis.sets[set].rules.iter().map(move |rule| (set, rule)));
        let limits = rules.filter(|(_, rule)| rule.hard).filter_map(|(set, rule)| match rule.aim {
            Aim::Apart => kept_apart(analysis, rule, &left, nodes),
            Aim::Spread => spread(analysis, set, rule, &left, nodes),
            Aim::Together => None,
        });
        let total = |sets: &[SetId]| {
            left.iter().filter(|(set, _)| sets.contains(set)).map(|it| it.1).sum::<u32>()
        };
        let best = limits.max_by_key(|(sets, limit)| total(sets).saturating_sub(*limit));
        let (sets, limit) = best.unwrap_or((vec![first], pods));
        held += total(&sets).min(limit);
        left.retain(|(set, _)| !sets.contains(set));
    }
    held
}

/// How many pods of the set fit by size and host ports.
fn capacity(analysis: &Analysis, set: SetId, nodes: Option<&[NodeId]>) -> u32 {
    let (cluster, set) = (&analysis.settled, &analysis.sets[set]);
    let most = if set.spec.host_ports.is_empty() { u32::MAX } else { 1 };
    let fits = |&node: &NodeId| {
        let requests = cluster.class(set.class).usage.requests.iter().filter(|(_, each)| *each > 0);
        let counts =
            requests.map(|(name, each)| cluster.node(node).spec.allocatable.get(name) / each);
        counts.map(|count| u32::try_from(count).unwrap_or(u32::MAX)).fold(most, u32::min)
    };
    nodes.map_or(most, |nodes| nodes.iter().map(fits).fold(0, u32::saturating_add))
}

/// The sets whose pods all keep out of one another's domains of the rule's key, and how many such
/// domains the nodes have. A label that the input leaves unknown counts in the rule's favour.
fn kept_apart(
    analysis: &Analysis,
    rule: &PodRule,
    left: &[(SetId, u32)],
    nodes: Option<&[NodeId]>,
) -> Option<(Vec<SetId>, u32)> {
    let avoids = |a: SetId, b| analysis.sets[a].avoids(b, rule.key()).is_some();
    let mut sets = Vec::new();
    for &(set, pods) in left {
        if (pods < 2 || avoids(set, set))
            && sets.iter().all(|&other| avoids(set, other) || avoids(other, set))
        {
            sets.push(set);
        }
    }
    let domains = match nodes.filter(|_| analysis.objects.knows_node_label(rule.key())) {
        Some(nodes) => {
            let values =
                nodes.iter().map(|&node| analysis.settled.node(node).spec.labels.get(rule.key()));
            values.collect::<Option<Vec<_>>>()?.into_iter().unique().count() as u32
        }
        None => 1,
    };
    (!sets.is_empty()).then_some((sets, domains))
}

/// The sets that carry a constraint and count towards it, and how many pods it lets onto the nodes.
fn spread(
    analysis: &Analysis,
    id: SetId,
    rule: &PodRule,
    left: &[(SetId, u32)],
    nodes: Option<&[NodeId]>,
) -> Option<(Vec<SetId>, u32)> {
    let (cluster, set) = (&analysis.settled, &analysis.sets[id]);
    let carries = |other: SetId| {
        analysis.sets[other]
            .required(Aim::Spread)
            .any(|it| it.key() == rule.key() && it.selected == rule.selected)
    };
    let sets = left
        .iter()
        .map(|it| it.0)
        .filter(|&other| rule.selects(other) && carries(other))
        .collect_vec();
    let skew = set
        .spec
        .spread
        .iter()
        .find(|it| it.hard.value && *it.topology_key.value == *rule.key())?
        .max_skew
        .value;
    sets.contains(&id).then_some(())?;
    let mut constraints = cluster.class(set.class).hard_spread.iter();
    let Some((nodes, constraint)) = nodes.zip(
        constraints
            .find(|it| cluster.topology().key(it.term.key).name == rule.term.topology_key.value),
    ) else {
        return Some((sets, skew));
    };
    let (cycle_state, key) = (
        CycleState::new(cluster, PodInfo::new(set.class)),
        cluster.topology().key(constraint.term.key),
    );
    let count = |nodes: &mut dyn Iterator<Item = NodeId>| {
        nodes
            .filter(|&it| cycle_state.is_eligible(constraint, it))
            .map(|it| key.domain(it))
            .unique()
            .count() as u32
    };
    let (inside, all) = (count(&mut nodes.iter().copied()), count(&mut cluster.node_ids()));
    let pods =
        rule.selected.iter().map(|&it| analysis.sets[it].pods.value).fold(0, u32::saturating_add);
    let limit = if all < constraint.min_domains {
        inside.saturating_mul(skew)
    } else {
        most_under_skew(pods, skew, inside, all)
    };
    constraint.counts_pods.then_some((sets, limit))
}

/// Of `pods` spread over `all` domains, the most that `inside` of those domains can hold.
pub fn most_under_skew(pods: u32, skew: u32, inside: u32, all: u32) -> u32 {
    let with_minimum = |least: u32| {
        inside.saturating_mul(least.saturating_add(skew)).min(pods - (all - inside) * least)
    };
    (0..=pods / all.max(1)).map(with_minimum).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skew_bounds_one_domain_and_several() {
        assert_eq!([3, 4, 5, 7].map(|pods| most_under_skew(pods, 1, 1, 3)), [1, 2, 2, 3]);
        assert_eq!(most_under_skew(5, 2, 1, 3), 3);
        assert_eq!(most_under_skew(5, 1, 2, 4), 3);
        assert_eq!(most_under_skew(3, 1, 1, 1), 3);
    }
}
