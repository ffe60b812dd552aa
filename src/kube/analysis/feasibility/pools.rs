//! Whether a placement exists, where autoscalers can add nodes.

use itertools::Itertools;

use super::search::{Feasibility, on_existing_nodes};
use crate::finding::Doubt;
use crate::kube::analysis::growth;
use crate::kube::controllers::autoscaler;
use crate::kube::model::ZONE;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId};

/// The most nodes that are added for one search.
const MOST_ADDED: usize = 500;

const DOUBT: Feasibility = Feasibility::NotJudged(Doubt::DependsOnAutoscaler);

/// Whether the subject and all running pods have a placement together, if those could be scheduled
/// again. None is certain only if there is none with every node that could be added.
pub fn check(cluster: &Cluster, subject: PodInfo, steps: u64) -> Feasibility {
    let (answer, possible) =
        (on_existing_nodes(cluster, subject, steps), growth::possible_nodes(cluster));
    if possible.is_empty() {
        return answer;
    }
    let cycle_state = CycleState::new(cluster, subject);
    let (usable, others): (Vec<_>, Vec<_>) =
        possible.into_iter().partition(|&node| cycle_state.filter_alone(node).is_ok());
    let are_full = cluster.pools().iter().all(|pool| pool.room() == 0);
    match answer {
        Feasibility::Missed { .. } if has_limits(cluster) => DOUBT,
        Feasibility::NoNode if usable.is_empty() => answer,
        Feasibility::Impossible(ref core) if are_full && core.is_only_capacity() => answer,
        Feasibility::NoNode | Feasibility::Impossible(_) => {
            on_more_nodes(cluster, subject, (&usable, &others), steps)
        }
        _ => answer,
    }
}

/// The solver knows nothing of Karpenter's limits, so a placement that it finds may pass them.
pub(super) fn has_limits(cluster: &Cluster) -> bool {
    cluster.added_nodes().any(|node| cluster.limiting_pool(node).is_some())
}

/// With as many nodes of each kind that the subject can use as could matter.
fn on_more_nodes(
    cluster: &Cluster,
    subject: PodInfo,
    (usable, others): (&[NodeId], &[NodeId]),
    steps: u64,
) -> Feasibility {
    let pods = cluster.pod_ids().count() + 1;
    let most = |node: NodeId| {
        let pool = cluster.pool_of(node)?;
        let template = cluster.node(node).template?;
        let added = growth::added_to(cluster, &pool.spec);
        let unlike = added.filter(|&it| cluster.node(it).template != Some(template)).count();
        Some((template, (pool.room() as usize).saturating_add(unlike).min(pods)))
    };
    // Karpenter counts a domain even if the subject can never go there.
    let is_karpenter =
        |node: &&NodeId| cluster.pool_of(**node).is_some_and(|it| it.spec.karpenter.is_some());
    let counted =
        others.iter().filter(is_karpenter).filter_map(|&it| Some((cluster.node(it).template?, 1)));
    let wanted = usable.iter().filter_map(|&node| most(node)).chain(counted).collect_vec();
    if wanted.iter().map(|&(_, count)| count).sum::<usize>() > MOST_ADDED {
        return DOUBT;
    }
    let mut grown = cluster.clone();
    grown.reserve_for(&wanted.iter().map(|&(id, count)| (id, count + 1)).collect_vec());
    for &(template, count) in &wanted {
        (0..count).for_each(|_| _ = autoscaler::add_node(&mut grown, template));
    }
    let Feasibility::Impossible(core) = on_existing_nodes(&grown, subject, steps) else {
        return DOUBT;
    };
    let workload = |class| grown.class(class).admitted_pod.workload;
    let involves_others = !core.resources.is_empty()
        || core.classes.iter().any(|&class| workload(class) != workload(subject.class));
    // Other pods could make way by going to nodes that the subject cannot use.
    let is_certain = (others.is_empty() || !involves_others)
        && !growth::may_add_domains(cluster, ZONE)
        && core.classes.iter().all(|class| class.index() < cluster.class_ids().count());
    if is_certain { Feasibility::Impossible(core) } else { DOUBT }
}
