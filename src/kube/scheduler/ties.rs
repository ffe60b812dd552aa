//! Puts to the chooser the questions that Kubernetes leaves to chance.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::PodInfo;
use super::symmetry::{Lines, Options, Outlook};
use crate::kube::state::{Cluster, NodeId, PodId};
use crate::sim::{Chooser, Tie, TieKind};

/// The line whose first pod is tried next.
pub fn line(cluster: &Cluster, lines: &Lines, chooser: &mut dyn Chooser) -> usize {
    if lines.len() < 2 {
        return 0;
    }
    let name = |at: usize| cluster.pod_name(lines[at][0]).to_string();
    let tie = Tie { kind: TieKind::Order, subject: "", options: lines.len(), name: &name };
    let firsts = || lines.iter().map(|line| line[0]).collect();
    chooser.pick_with(&tie, &Outlook { cluster, lines, options: Options::Pods(&firsts) })
}

/// One of the nodes that are equally good for the subject. With `lines`, it is to be bound there.
pub fn node(
    cluster: &Cluster,
    subject: PodInfo,
    nodes: &[NodeId],
    lines: Option<&Lines>,
    chooser: &mut dyn Chooser,
) -> Option<NodeId> {
    if nodes.len() < 2 {
        return nodes.first().copied();
    }
    let id = subject.pod.map(|pod| cluster.pod_name(pod).to_string()).unwrap_or_default();
    let name = |at: usize| cluster.node(nodes[at]).name().to_string();
    let tie = Tie { kind: TieKind::Node, subject: &id, options: nodes.len(), name: &name };
    let picked = match subject.pod.zip(lines) {
        Some((pod, lines)) => chooser
            .pick_with(&tie, &Outlook { cluster, lines, options: Options::Nodes(pod, nodes) }),
        None => chooser.pick(&tie),
    };
    nodes.get(picked).copied()
}

/// `count` of the equally ranked pods, where their order makes no difference.
pub fn some(
    cluster: &Cluster,
    subject: &str,
    tied: &[PodId],
    count: usize,
    chooser: &mut dyn Chooser,
) -> Vec<PodId> {
    if count >= tied.len() {
        tied.to_vec()
    } else {
        in_turn(cluster, subject, tied, count, chooser)
    }
}

/// `count` of the equally ranked pods, one after another. Nothing is asked about alike pods of one node.
pub fn in_turn(
    cluster: &Cluster,
    subject: &str,
    tied: &[PodId],
    count: usize,
    chooser: &mut dyn Chooser,
) -> Vec<PodId> {
    let mut alike: IndexMap<_, Vec<PodId>, rustc_hash::FxBuildHasher> = IndexMap::default();
    for &id in tied {
        let pod = cluster.pod(id);
        alike
            .entry((pod.class, pod.node().or(pod.pinned), pod.member.map(|member| member.slot)))
            .or_default()
            .push(id);
    }
    let mut piles: VecDeque<_> = alike.into_values().collect();
    let mut taken = Vec::new();
    while taken.len() < count && !piles.is_empty() {
        let name = |at: usize| {
            piles[at].last().map(|&pod| cluster.pod_name(pod).to_string()).unwrap_or_default()
        };
        let tie = Tie { kind: TieKind::Victim, subject, options: piles.len(), name: &name };
        let at = if piles.len() > 1 { chooser.pick(&tie) } else { 0 };
        // The pile goes to the back, so that a chooser that always answers alike does not empty one node.
        let Some(mut pile) = piles.remove(at) else { break };
        taken.extend(pile.pop());
        piles.extend((!pile.is_empty()).then_some(pile));
    }
    taken
}
