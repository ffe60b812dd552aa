//! Why a pending pod has no node. A cause is a rule or shortage without which it would have one.

use itertools::Itertools;

use crate::finding::{Diagnosis, Obstacle, ObstacleKind, Topology};
use crate::kube::model::{HOSTNAME, ZONE};
use crate::kube::scheduler::{CycleState, PodInfo, Rejection, VolumeRejection};
use crate::kube::state::{ClassId, Cluster, NodeId, PodId, Term, VolumeFault};

/// A node, and all that keeps the pod off it.
type Rejected = (NodeId, Vec<Rejection>);

pub fn topology(key: &str) -> Topology {
    match key {
        HOSTNAME => Topology::Node,
        ZONE => Topology::Zone,
        _ => Topology::Other(key.to_owned()),
    }
}

/// How many nodes could take one more pod of the class right now, counting no further than `enough`.
pub fn spare_nodes(cluster: &Cluster, class: ClassId, enough: usize) -> usize {
    let cycle_state = CycleState::new(cluster, PodInfo::new(class));
    nodes_in_strides(cluster).filter(|&node| cycle_state.filter(node).is_ok()).take(enough).count()
}

/// Every node, for a search that stops early. A pool's nodes lie together, and strides soon reach each pool.
pub fn nodes_in_strides(cluster: &Cluster) -> impl Iterator<Item = NodeId> {
    let (slots, stride) = (cluster.node_slots(), cluster.node_slots().isqrt());
    let nodes = (0..stride).flat_map(move |first| (first..slots).step_by(stride));
    nodes.map(NodeId::at).filter(|&node| cluster.node(node).exists())
}

/// Nodes that failed or were drained in the scenario are no cause, and are left out.
pub fn diagnose(cluster: &Cluster, pod: PodId) -> Diagnosis {
    let mut cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, pod));
    cycle_state.count_karpenter_domains();
    let full =
        cluster.model_nodes().filter(|&node| !cluster.is_in_outage(node)).filter_map(|node| {
            let pool = cluster.pool_of(node).filter(|_| !cluster.is_below_max(node))?;
            let span = pool.spec.max.map(|max| max.span);
            cycle_state
                .filter(node)
                .is_ok()
                .then_some(Obstacle { kind: ObstacleKind::PoolAtMaximum, span })
        });
    let mut diagnosis = by_nodes(&cycle_state);
    match &mut diagnosis {
        Diagnosis::Gated(_) | Diagnosis::NoNodeLeft => {}
        Diagnosis::NoSuitableNode(obstacles)
        | Diagnosis::OwnPodsEverywhere { obstacles, .. }
        | Diagnosis::Blocked(obstacles) => obstacles.extend(full.unique()),
    }
    diagnosis
}

/// The nodes that an autoscaler can still add count too.
fn by_nodes(cycle_state: &CycleState) -> Diagnosis {
    let cluster = cycle_state.cluster;
    let has_room = |&node: &NodeId| cluster.is_below_max(node) && !cluster.is_in_outage(node);
    if let Some(gate) = cycle_state.class.spec().scheduling_gates.first() {
        return Diagnosis::Gated(gate.span);
    }
    let is_out = |id| {
        let node = cluster.node(id);
        node.conditions.failed || node.conditions.cordoned && node.spec.cordon.is_none()
    };
    let (mut suitable, mut unsuitable) = (Vec::new(), Vec::new());
    for node in cluster
        .node_ids()
        .filter(|&node| !is_out(node))
        .chain(cluster.model_nodes().filter(has_room))
    {
        match cycle_state.filter_alone(node) {
            Ok(()) => suitable.push((node, cycle_state.all_rejections(node))),
            Err(rejection) => unsuitable.push((node, vec![rejection])),
        }
    }
    suitable.retain(|(_, rejections)| !rejections.is_empty());
    let Some(fewest) = suitable.iter().map(|(_, rejections)| rejections.len()).min() else {
        return match unsuitable.is_empty() {
            true => Diagnosis::NoNodeLeft,
            false => Diagnosis::NoSuitableNode(obstacles(cycle_state, unsuitable.iter())),
        };
    };
    // Only the nodes that are nearest to taking the pod tell what would help.
    let nearest = suitable.iter().filter(|(_, rejections)| rejections.len() == fewest);
    let obstacles = obstacles(cycle_state, nearest);
    match filled_by_own_pods(cycle_state, &suitable) {
        Some((domains, topology)) => Diagnosis::OwnPodsEverywhere { domains, topology, obstacles },
        None => Diagnosis::Blocked(obstacles),
    }
}

fn obstacles<'a>(
    cycle_state: &CycleState,
    rejected: impl Iterator<Item = &'a Rejected>,
) -> Vec<Obstacle> {
    let each = rejected.flat_map(|(node, all)| all.iter().map(move |one| (*node, one)));
    let kinds = each.unique_by(|&(_, rejection)| rejection).sorted_by_key(|&(_, it)| it);
    kinds.flat_map(|(node, rejection)| describe(cycle_state, node, rejection)).unique().collect()
}

fn describe(cycle_state: &CycleState, node: NodeId, rejection: &Rejection) -> Vec<Obstacle> {
    let class = cycle_state.class;
    let reasons = cycle_state.explain(node, rejection);
    let by_term = |kind: fn(Topology) -> ObstacleKind, term: &Term| {
        let key = &cycle_state.cluster.topology().key(term.key).name;
        vec![Obstacle { kind: kind(topology(key)), span: Some(term.span) }]
    };
    let kind = match rejection {
        Rejection::Resources { lacking, .. } => {
            let kinds = lacking.iter().cloned().map(ObstacleKind::Resource);
            return kinds.zip(reasons).map(|(kind, it)| Obstacle { kind, span: it.span }).collect();
        }
        Rejection::Spread(at) | Rejection::SpreadLabel(at) => {
            return by_term(ObstacleKind::Spread, &class.hard_spread[*at].term);
        }
        Rejection::Affinity(at) => return by_term(ObstacleKind::Affinity, &class.affinity[*at]),
        Rejection::AntiAffinity(at) => {
            return by_term(ObstacleKind::AntiAffinity, &class.anti_affinity[*at]);
        }
        Rejection::Repelled => match cycle_state.others_term(node) {
            Some(term) => return by_term(ObstacleKind::OthersAntiAffinity, term),
            None => ObstacleKind::OthersAntiAffinity(Topology::Node),
        },
        Rejection::Cordoned => ObstacleKind::Cordon,
        Rejection::Taint => ObstacleKind::Taint,
        Rejection::NotNamed | Rejection::NodeAffinity => ObstacleKind::NodeSelector,
        Rejection::Port(_) => ObstacleKind::HostPort,
        Rejection::VolumeAffinity(VolumeRejection::Claim(_, fault))
            if *fault != VolumeFault::Elsewhere =>
        {
            ObstacleKind::NoVolume
        }
        Rejection::VolumeAffinity(VolumeRejection::Limit(_)) => ObstacleKind::VolumeLimit,
        Rejection::VolumeAffinity(VolumeRejection::Claim(at, _))
            if class.claims[*at].unbound.as_ref().is_some_and(|claim| claim.is_assumed) =>
        {
            ObstacleKind::AssumedVolumeLocation
        }
        Rejection::ClaimInUse(_) => ObstacleKind::VolumeInUse,
        Rejection::VolumeAffinity(_) | Rejection::VolumeZone(_) => ObstacleKind::VolumeLocation,
    };
    vec![Obstacle { kind, span: reasons.first().and_then(|reason| reason.span) }]
}

/// If by one rule a pod of its own workload is in the way on every node: how many domains those are.
fn filled_by_own_pods(
    cycle_state: &CycleState,
    suitable: &[Rejected],
) -> Option<(usize, Topology)> {
    let cluster = cycle_state.cluster;
    let own = cycle_state.class.admitted_pod.workload?;
    let everywhere = suitable.first()?.1.iter().filter(|rule| {
        suitable.iter().all(|(node, all)| {
            let pod = all.contains(rule).then(|| cycle_state.obstacle(*node, rule)).flatten();
            pod.is_some_and(|pod| cluster.pod(pod).workload() == Some(own))
        })
    });
    let domains = everywhere.map(|rule| match rule {
        Rejection::AntiAffinity(at) => {
            let key = cluster.topology().key(cycle_state.class.anti_affinity[*at].key);
            let domains = suitable.iter().map(|&(node, _)| key.domain(node));
            (domains.unique().count(), topology(&key.name))
        }
        _ => (suitable.len(), Topology::Node),
    });
    domains.min_by_key(|(domains, _)| *domains)
}
