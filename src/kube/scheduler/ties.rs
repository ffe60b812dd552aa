//! Puts to the chooser the questions that Kubernetes leaves to chance.

use std::collections::VecDeque;

use fixedbitset::{Block, FixedBitSet};
use indexmap::IndexMap;

use super::PodInfo;
use super::symmetry::{Options, Queued, TieSymmetry};
use crate::kube::state::{Cluster, NodeId, PodId};
use crate::sim::{Chooser, OptionNames, Tie, TieKind};

/// The pods that a round of scheduling has yet to try, with alike ones in one line.
pub type Lines = VecDeque<VecDeque<PodId>>;

/// The line whose first pod is tried next.
pub fn line(cluster: &Cluster, lines: &Lines, queued: &Queued, chooser: &mut dyn Chooser) -> usize {
    if lines.len() < 2 {
        return 0;
    }
    let name = FirstPods { cluster, lines };
    let tie = Tie { kind: TieKind::Order, subject: "", options: lines.len(), name: &name };
    let firsts = || lines.iter().map(|line| line[0]).collect();
    chooser.pick_with(&tie, &TieSymmetry { cluster, queued, options: Options::Pods(&firsts) })
}

struct FirstPods<'a> {
    cluster: &'a Cluster,
    lines: &'a Lines,
}

impl OptionNames for FirstPods<'_> {
    fn at(&self, line: usize) -> String {
        self.cluster.pod_name(self.lines[line][0]).to_string()
    }

    /// There may be a line for each workload, so most are ruled out without spelling their names.
    fn position(&self, name: &str, lines: usize) -> Option<usize> {
        let own = name.splitn(3, '/').last()?;
        let may_be =
            |line: usize| own.starts_with(self.cluster.pod_name_start(self.lines[line][0]));
        (0..lines).find(|&line| may_be(line) && self.at(line) == name)
    }
}

/// Who acts next, of this many. `harmless` finds one whose going first rules out no outcome.
pub fn turn(
    cluster: &Cluster,
    queued: &Queued,
    (count, name): (usize, &dyn OptionNames),
    harmless: &dyn Fn() -> Option<usize>,
    chooser: &mut dyn Chooser,
) -> usize {
    if count < 2 {
        return 0;
    }
    let tie = Tie { kind: TieKind::Turn, subject: "", options: count, name };
    chooser
        .pick_with(&tie, &TieSymmetry { cluster, queued, options: Options::Turns(count, harmless) })
}

/// One of the nodes that are equally good for the subject. With `queued`, it is to be bound there.
pub fn node(
    cluster: &Cluster,
    subject: PodInfo,
    nodes: &[NodeId],
    queued: Option<&Queued>,
    chooser: &mut dyn Chooser,
) -> Option<NodeId> {
    if nodes.len() < 2 {
        return nodes.first().copied();
    }
    let id = subject.pod.map(|pod| cluster.pod_name(pod).to_string()).unwrap_or_default();
    let name = |at: usize| cluster.node(nodes[at]).name().to_string();
    let tie = Tie { kind: TieKind::Node, subject: &id, options: nodes.len(), name: &name };
    let picked = match subject.pod.zip(queued) {
        Some((pod, queued)) => chooser
            .pick_with(&tie, &TieSymmetry { cluster, queued, options: Options::Nodes(pod, nodes) }),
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

/// The same as [`some`], for one pod on each of these nodes, without listing them all.
pub fn some_by_node(
    cluster: &Cluster,
    subject: &str,
    mut nodes: FixedBitSet,
    pod_on: impl Fn(NodeId) -> Option<PodId>,
    count: usize,
    chooser: &mut dyn Chooser,
) -> Vec<PodId> {
    let all = nodes.count_ones(..);
    if count >= all {
        return nodes.ones().map(NodeId::at).filter_map(pod_on).collect();
    }
    let mut take = |options| {
        let pod = |at| pod_on(nth_node(&nodes, at)?);
        let name = |at| pod(at).map(|pod| cluster.pod_name(pod).to_string()).unwrap_or_default();
        let at = chooser.pick(&Tie { kind: TieKind::Victim, subject, options, name: &name });
        let node = nth_node(&nodes, at)?;
        nodes.remove(node.index());
        pod_on(node)
    };
    (0..count).filter_map(|taken| take(all - taken)).collect()
}

/// Passes over whole words of the set by their count.
fn nth_node(nodes: &FixedBitSet, mut nth: usize) -> Option<NodeId> {
    for (word, first) in nodes.as_slice().iter().zip((0..).step_by(Block::BITS as usize)) {
        match nth.checked_sub(word.count_ones() as usize) {
            Some(later) => nth = later,
            None => return (first..nodes.len()).filter(|&at| nodes[at]).nth(nth).map(NodeId::at),
        }
    }
    None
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
    let mut groups: VecDeque<_> = alike.into_values().collect();
    let mut taken = Vec::new();
    while taken.len() < count && !groups.is_empty() {
        let name = |at: usize| {
            groups[at].last().map(|&pod| cluster.pod_name(pod).to_string()).unwrap_or_default()
        };
        let tie = Tie { kind: TieKind::Victim, subject, options: groups.len(), name: &name };
        let at = if groups.len() > 1 { chooser.pick(&tie) } else { 0 };
        // The group goes to the back, so that a chooser that always answers alike does not empty one node.
        let Some(mut group) = groups.remove(at) else { break };
        taken.extend(group.pop());
        groups.extend((!group.is_empty()).then_some(group));
    }
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nth_node_is_found_in_any_word() {
        let nodes: FixedBitSet = [0, 63, 64, 300, 301].into_iter().collect();
        let found = (0..6).map(|nth| nth_node(&nodes, nth).map(NodeId::index));
        assert!(found.eq([Some(0), Some(63), Some(64), Some(300), Some(301), None]));
    }
}
