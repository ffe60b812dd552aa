//! Searches for a placement of one pending pod together with all that run.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::certainty::{doubt, may_never_meet};
use super::encoding::{Batch, Encoding, may_return};
use super::unsat_core::UnsatCore;
use crate::finding::Doubt;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, Cluster, NodeId, PodId, Term, Usage};
use crate::solve::{Answer, Groups};

/// Pods times nodes, past which a search is not begun.
const LARGEST_PROBLEM: usize = 50_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Feasibility {
    /// No node could take the pod even if no other ran.
    NoNode,
    /// No placement holds the pod and those that run.
    Impossible(UnsatCore),
    /// One does. It has the pod on this node, and needs these moves of others.
    Missed { node: NodeId, moves: Vec<(PodId, NodeId)> },
    /// The search ran out.
    Unknown,
    /// The input cannot tell.
    NotJudged(Doubt),
}

/// Whether the subject and all running pods have a placement together, if no node is added.
pub(super) fn on_existing_nodes(cluster: &Cluster, subject: PodInfo, steps: u64) -> Feasibility {
    let cycle_state = CycleState::new(cluster, subject);
    if cluster.node_ids().all(|node| cycle_state.filter_alone(node).is_err()) {
        return Feasibility::NoNode;
    }
    if let Some(doubt) = doubt(cluster, subject.class) {
        return Feasibility::NotJudged(doubt);
    }
    let is_assumed = |&other: &ClassId| may_never_meet(cluster, subject.class, other);
    let mut pods = cluster
        .pod_ids()
        .filter(|&pod| cluster.pod(pod).node().is_some() && !cluster.pod(pod).terminating)
        .collect_vec();
    let (partners, had_choice) = pending_partners(cluster, subject.class);
    pods.extend(partners);
    match beside(cluster, subject, &pods, steps) {
        Feasibility::Impossible(..) if had_choice => Feasibility::Unknown,
        Feasibility::Impossible(core) if core.classes.iter().any(is_assumed) => {
            Feasibility::NotJudged(Doubt::DifferentNodeLabels)
        }
        answer => answer,
    }
}

/// A pending pod for each required affinity that no running pod meets, as when two wait for each
/// other. Also whether a different one could have been taken.
fn pending_partners(cluster: &Cluster, class: ClassId) -> (Vec<PodId>, bool) {
    let (pod_index, mut classes) = (cluster.pod_index(), vec![class]);
    let (mut partners, mut had_choice, mut next) = (Vec::new(), false, 0);
    while let Some(&needy) = classes.get(next) {
        next += 1;
        let Some(Term { query, .. }) = cluster.class(needy).affinity.first() else { continue };
        if pod_index.query(*query).bound.iter().len() > 0
            || classes.iter().any(|&class| pod_index.matches(*query, class))
        {
            continue;
        }
        let matching =
            cluster.pending_pods().filter(|&pod| pod_index.matches(*query, cluster.pod(pod).class));
        let mut choices =
            matching.unique_by(|&pod| (cluster.pod(pod).class, cluster.pod(pod).pinned));
        if let Some(pod) = choices.next() {
            partners.push(pod);
            classes.push(cluster.pod(pod).class);
            had_choice |= choices.next().is_some();
        }
    }
    (partners, had_choice)
}

fn beside(cluster: &Cluster, subject: PodInfo, running: &[PodId], steps: u64) -> Feasibility {
    let tied = tied_by_rules(cluster, subject.class, running);
    let (near, far): (Vec<_>, Vec<_>) =
        running.iter().partition(|&&pod| tied.contains(&cluster.pod(pod).class));
    let search =
        |movable: &[PodId], fixed: &[PodId]| search(cluster, subject, movable, fixed, steps);
    // The two small searches settle most cases: without the other pods, and around them.
    match search(&near, &[]) {
        answer if far.is_empty() || matches!(answer, Feasibility::Impossible(..)) => answer,
        _ => match search(&near, &far) {
            missed @ Feasibility::Missed { .. } => missed,
            _ => search(running, &[]),
        },
    }
}

/// The classes that hard rules tie to this one, directly or through others.
fn tied_by_rules(cluster: &Cluster, class: ClassId, running: &[PodId]) -> FxHashSet<ClassId> {
    let classes =
        running.iter().map(|&pod| cluster.pod(pod).class).chain([class]).unique().collect_vec();
    let present: FxHashSet<_> = classes.iter().copied().collect();
    let (mut by_query, mut by_port, mut by_claim) = (
        FxHashMap::default(),
        FxHashMap::<_, Vec<_>>::default(),
        FxHashMap::<_, Vec<_>>::default(),
    );
    for &id in &classes {
        let rules = cluster.class(id);
        for term in rules
            .affinity
            .iter()
            .chain(&rules.anti_affinity)
            .chain(rules.hard_spread.iter().map(|spread| &spread.term))
        {
            let matched = || {
                cluster
                    .pod_index()
                    .query(term.query)
                    .classes
                    .iter()
                    .filter(|class| present.contains(class))
                    .map(|class| class.index())
                    .collect_vec()
            };
            by_query.entry(term.query).or_insert_with(matched).push(id.index());
        }
        rules.spec().host_ports.iter().for_each(|port| {
            by_port.entry((port.port, port.protocol)).or_default().push(id.index())
        });
        rules
            .sole_claims
            .iter()
            .for_each(|claim| by_claim.entry(claim).or_default().push(id.index()));
    }
    let groups = Groups::new(
        by_query
            .into_values()
            .chain(by_port.into_values())
            .chain(by_claim.into_values())
            .chain([vec![class.index()]]),
    );
    groups
        .all()
        .iter()
        .filter(|group| group.members.contains(&class.index()))
        .flat_map(|group| &group.members)
        .map(|&at| ClassId::at(at))
        .collect()
}

fn search(
    cluster: &Cluster,
    subject: PodInfo,
    movable: &[PodId],
    fixed: &[PodId],
    steps: u64,
) -> Feasibility {
    if (movable.len() + 1).saturating_mul(cluster.node_slots()) > LARGEST_PROBLEM {
        return Feasibility::Unknown;
    }
    let mut taken = vec![Usage::default(); cluster.node_slots()];
    for (pod, node) in fixed.iter().filter_map(|&pod| Some((pod, cluster.pod(pod).node()?))) {
        taken[node.index()].add(&cluster.class_of(pod).usage, 1);
    }
    // The subject's batch is the first. A pod that could not return to its node, or belongs to it, stays.
    let mut members: IndexMap<_, Vec<PodId>> =
        IndexMap::from([((subject.class, subject.pinned), Vec::new())]);
    let mut cycle_states = FxHashMap::default();
    for &id in movable {
        let pod = cluster.pod(id);
        let cycle_state = cycle_states
            .entry(pod.class)
            .or_insert_with(|| CycleState::new(cluster, PodInfo::new(pod.class)));
        let tied_to = pod
            .node()
            .filter(|&node| pod.is_daemon(cluster) || !may_return(cycle_state, node))
            .or(pod.pinned);
        members.entry((pod.class, tied_to)).or_default().push(id);
    }
    let batches = members.iter().enumerate().map(|(at, (&(class, tied_to), pods))| Batch {
        class,
        tied_to,
        pods: pods.len() + usize::from(at == 0),
    });
    let encoding = Encoding::new(cluster, &batches.collect_vec(), &taken);
    match encoding.problem.solve(steps) {
        Answer::Yes(placement) => moves_to(cluster, members.values().zip(placement)),
        Answer::Unknown => Feasibility::Unknown,
        Answer::No => {
            let blamed = encoding
                .problem
                .conflicts(steps)
                .into_iter()
                .take(1)
                .flat_map(|conflict| conflict.rules);
            let classes = members.keys().map(|&(class, _)| class).collect_vec();
            let rules = blamed.map(|rule| encoding.rules[rule].clone());
            Feasibility::Impossible(UnsatCore::new(cluster, rules, &classes))
        }
    }
}

/// Leaves each pod where it is if its batch has a place there. The place left over is the subject's.
fn moves_to<'a>(
    cluster: &Cluster,
    batches: impl Iterator<Item = (&'a Vec<PodId>, Vec<usize>)>,
) -> Feasibility {
    let (mut moves, mut spare) = (Vec::new(), None);
    for (pods, nodes) in batches {
        let mut places = BTreeMap::<NodeId, usize>::new();
        nodes.into_iter().for_each(|node| *places.entry(NodeId::at(node)).or_default() += 1);
        let mut stays = |pod: PodId| {
            cluster
                .pod(pod)
                .node()
                .and_then(|node| places.get_mut(&node))
                .filter(|left| **left > 0)
                .map(|left| *left -= 1)
                .is_some()
        };
        let moving = pods.iter().copied().filter(|&pod| !stays(pod)).collect_vec();
        let mut open = places.into_iter().flat_map(|(node, left)| std::iter::repeat_n(node, left));
        moves.extend(moving.into_iter().zip(open.by_ref()));
        spare = spare.or(open.next());
    }
    spare.map_or(Feasibility::Unknown, |node| Feasibility::Missed { node, moves })
}
