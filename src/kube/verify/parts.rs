//! What makes a search over ties smaller: nodes that are alike, and workloads that never meet.

use std::sync::Arc;

use itertools::{Either, Itertools};
use rustc_hash::{FxHashMap, FxHashSet};

use super::proof;
use crate::kube::analysis::lookup;
use crate::kube::controllers;
use crate::kube::model::{Allocatable, HOSTNAME, POOL, Protocol};
use crate::kube::state::{ClassId, Cluster, NodeId, QueryId, WorkloadId};
use crate::meta::ObjectName;
use crate::solve::Groups;

/// For each node, the first that no rule or score can tell from it, and that fails with it.
pub fn likeness(given: &Cluster, domain: Option<&str>) -> Arc<[usize]> {
    let Some(cluster) = proof::with_every_class(given) else {
        return (0..given.node_slots()).collect();
    };
    let named = cluster.class_ids().flat_map(|id| {
        let rules = &cluster.class(id).nodes;
        rules.singled_out.iter().chain(rules.only.iter().flatten())
    });
    let members =
        cluster.objects().control_plane.iter().filter_map(|it| cluster.node_named(&it.node));
    let named: FxHashSet<NodeId> = named.copied().chain(members).collect();
    let mut firsts = FxHashMap::default();
    let first = |id: NodeId| {
        let node = &cluster.node(id).spec;
        let domain = domain.map(|label| node.labels.get(label));
        let attach_limits =
            cluster.attach_limits().iter().map(|it| it.limits[id.index()]).collect_vec();
        let traits = (
            attach_limits,
            cluster.topology().group_of(id),
            &node.allocatable,
            &node.images,
            domain,
            node.labels.get(POOL),
        );
        let eviction = (cluster.zones().place(id), cluster.dead_node_stays(id));
        let alone = (named.contains(&id) || cluster.has_finished_job_pods(id)).then_some(id);
        *firsts.entry((traits, eviction, alone)).or_insert(id.index())
    };
    cluster.node_ids().map(first).collect()
}

/// Tells apart the nodes whose labels differ, since a copy shares those with its original alone.
pub fn by_labels(cluster: &Cluster, likeness: &[usize]) -> Arc<[usize]> {
    let mut firsts = FxHashMap::default();
    let first = |(at, &like): (usize, &usize)| {
        let labels = (at < cluster.node_slots())
            .then(|| cluster.node(NodeId::at(at)).spec.labels.without(HOSTNAME));
        *firsts.entry((like, labels)).or_insert(at)
    };
    likeness.iter().enumerate().map(first).collect()
}

/// Whether it can matter to a drain which pod started first: a pod that moves may preempt, or a
/// controller has pods to delete.
pub fn age_may_matter(cluster: &Cluster) -> bool {
    let priority = |pod| cluster.class_of(pod).priority;
    let moving = cluster.pod_ids().filter(|&pod| !cluster.pod(pod).is_daemon(cluster));
    moving.map(priority).max() > cluster.pod_ids().map(priority).min()
        || cluster.workload_ids().any(|id| !cluster.workload(id).old.is_empty())
}

/// The positions of the workloads, in groups that cannot affect one another. Empty if there is
/// only one: wherever capacity can run out, or even change a score, all pods affect one another.
pub fn unrelated_groups(given: &Cluster) -> Vec<Vec<usize>> {
    let unlimited = Allocatable::unlimited();
    let is_separable = given.node_ids().all(|node| given.node(node).spec.allocatable == unlimited)
        && given.pod_ids().next().is_none()
        && !given.objects().has_autoscaler();
    let settled = is_separable.then(|| proof::with_every_class(given)).flatten();
    settled.as_ref().and_then(related).filter(|all| all.len() > 1).unwrap_or_default()
}

/// A copy of the cluster for each group, with only its workloads. Without groups, one whole copy.
pub fn split(given: &Cluster, groups: Vec<Vec<usize>>) -> impl Iterator<Item = Cluster> {
    if groups.is_empty() {
        return Either::Left(std::iter::once_with(|| given.clone()));
    }
    Either::Right(groups.into_iter().map(|group| {
        let group = FxHashSet::from_iter(group);
        let others = given.workload_ids().filter(|id| !group.contains(&id.index()));
        let others: FxHashSet<_> = others.map(|id| given.workload(id).name()).collect();
        let mut part = given.clone();
        part.delete_objects(|name| others.contains(name));
        part
    }))
}

/// What pods of different workloads can have in common.
#[derive(PartialEq, Eq, Hash)]
enum Shared<'a> {
    Query(QueryId),
    Port(u16, Protocol),
    Claim(&'a ObjectName),
    Quota(usize),
    /// Free volumes, or the attach limits of nodes.
    Storage,
}

/// The positions of the workloads, in groups. `None` if a webhook may tie any to any, or a
/// Rollout gives pods labels that no class has yet.
fn related(cluster: &Cluster) -> Option<Vec<Vec<usize>>> {
    let relabels = cluster.objects().rollouts.iter().any(|it| it.update_labels().next().is_some());
    if relabels || !cluster.webhooks().is_empty() {
        return None;
    }
    let owner = |class: ClassId| cluster.class(class).admitted_pod.workload.map(WorkloadId::index);
    let matched =
        |query| cluster.pod_index().query(query).classes.iter().copied().filter_map(owner);
    let mut sharers = FxHashMap::<Shared, Vec<usize>>::default();
    for id in cluster.class_ids() {
        let class = cluster.class(id);
        let spread = class.hard_spread.iter().chain(&class.soft_spread).map(|it| &it.term);
        let preferred = class.preferred.iter().map(|(_, term)| term);
        let terms =
            class.anti_affinity.iter().chain(preferred).chain(spread).map(|term| term.query);
        // Each required affinity term also draws the pods that it matches.
        let carried = cluster.pod_index().members(id).carries.iter();
        let carried = carried.map(|&term| cluster.pod_index().carried(term).query);
        let pdbs = cluster.pdbs_of(id).into_iter().map(|it| cluster.pdb(it).query);
        let queries =
            terms.chain(carried).chain(pdbs).chain(class.affinity.iter().map(|it| it.query));
        for query in queries {
            sharers
                .entry(Shared::Query(query))
                .or_insert_with(|| matched(query).collect())
                .extend(owner(id));
        }
        let ports = class.spec().host_ports.iter().map(|it| Shared::Port(it.port, it.protocol));
        let quotas = class.quota_charges.iter().map(|it| Shared::Quota(it.slot));
        let volumes = class.claims.iter().map(|it| {
            let competes = it.limited_driver.is_some()
                || it.unbound.as_ref().is_some_and(|it| it.free_volumes.is_some());
            if competes { Shared::Storage } else { Shared::Claim(&it.name) }
        });
        for shared in ports
            .chain(quotas)
            .chain(volumes)
            .chain(class.sole_claims.iter().map(|claim| Shared::Claim(claim)))
        {
            sharers.entry(shared).or_default().extend(owner(id));
        }
    }
    let released = cluster.workload_ids().map(|id| {
        controllers::rolled_with(cluster, id)
            .into_iter()
            .chain(crate::kube::analysis::service_members(cluster, id))
            .map(WorkloadId::index)
            .collect_vec()
    });
    let dependent = cluster.objects().dependencies.iter().map(|it| {
        let both = [&it.service, &it.on].map(|id| lookup::workload_in_full(cluster, id));
        both.into_iter().flatten().map(WorkloadId::index).collect_vec()
    });
    let groups = Groups::new(sharers.into_values().chain(released).chain(dependent));
    let groups = groups.all().iter().map(|group| group.members.iter().copied().sorted().collect());
    Some(groups.sorted().collect())
}
