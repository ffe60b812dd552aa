//! A node upgrade: each node in turn is drained, and then uncordoned or replaced by its copy.

use itertools::Itertools;

use super::{events, manager, node_lifecycle};
use crate::kube::state::{Change, Cluster, NodeId, PodId};
use crate::sim::{Chooser, Tie, TieKind};

/// How far an upgrade got. The journal has all of it.
#[derive(Default)]
pub struct Upgraded {
    /// Each node that was drained in place, with the length of the journal while it was out.
    pub out: Vec<(NodeId, usize)>,
    /// The node whose drain is blocked, and then those that it never came to.
    pub unfinished: Vec<NodeId>,
}

/// What a search must know of a node to tell how the upgrade goes on.
#[derive(Hash)]
enum Stage {
    /// With its position in the step.
    Next(usize),
    CopyOfNext(usize),
    Done,
    Deleted,
}

struct Upgrade<'a> {
    cluster: &'a mut Cluster,
    chooser: &'a mut dyn Chooser,
    journal: Vec<(PodId, Change)>,
    unevicted: Vec<PodId>,
    upgraded: Upgraded,
}

/// With a surge, that many copies are added, and their originals go, before the next copies come.
/// The nodes go by name, unless the chooser says otherwise. Also gives the pods that block a drain.
pub fn upgrade(
    cluster: &mut Cluster,
    nodes: &[NodeId],
    surge: usize,
    chooser: &mut dyn Chooser,
) -> (Vec<PodId>, Upgraded) {
    let mut left = nodes.iter().copied().sorted_by_key(|&it| cluster.node(it).name()).collect_vec();
    let mut upgrade = Upgrade {
        cluster,
        chooser,
        journal: Vec::new(),
        unevicted: Vec::new(),
        upgraded: Upgraded::default(),
    };
    while !left.is_empty() && upgrade.unevicted.is_empty() {
        let step = (0..surge.clamp(1, left.len())).map(|_| upgrade.pick(&mut left)).collect_vec();
        upgrade.step(&step, surge > 0);
    }
    upgrade.upgraded.unfinished.extend(left);
    upgrade.cluster.replace_journal(upgrade.journal);
    (upgrade.unevicted, upgrade.upgraded)
}

impl Upgrade<'_> {
    fn pick(&mut self, left: &mut Vec<NodeId>) -> NodeId {
        let name = |at: usize| self.cluster.node(left[at]).name().to_string();
        let (kind, subject) = (TieKind::Order, Tie::UPGRADE);
        let tie = Tie { kind, subject, options: left.len(), name: &name };
        let next = if left.len() > 1 { self.chooser.pick(&tie) } else { 0 };
        left.remove(next)
    }

    fn step(&mut self, nodes: &[NodeId], has_surge: bool) {
        let likeness = nodes.iter().map(|&node| self.cluster.likeness(node)).collect_vec();
        for (at, &node) in nodes.iter().enumerate() {
            self.cluster.tell_apart(node, (likeness[at], Stage::Next(at)));
        }
        let mut copies = Vec::new();
        if has_surge {
            self.event(|cluster, chooser| {
                cluster.begin_event();
                for (at, &node) in nodes.iter().enumerate() {
                    let copy = cluster.add_copy(node);
                    cluster.tell_apart(copy, (likeness[at], Stage::CopyOfNext(at)));
                    copies.push(copy);
                }
                node_lifecycle::sync(cluster);
                manager::settle(cluster, chooser);
            });
        }
        for (at, &node) in nodes.iter().enumerate() {
            let unevicted = self.event(|cluster, chooser| events::drain(cluster, &[node], chooser));
            if !unevicted.is_empty() {
                (self.unevicted, self.upgraded.unfinished) = (unevicted, nodes[at..].to_vec());
                return;
            }
            self.cluster
                .tell_apart(copies.get(at).copied().unwrap_or(node), (likeness[at], Stage::Done));
            if has_surge {
                self.cluster.tell_apart(node, Stage::Deleted);
                self.event(|cluster, chooser| {
                    cluster.begin_event();
                    cluster.remove_node(node);
                    node_lifecycle::sync(cluster);
                    manager::settle(cluster, chooser);
                });
            } else {
                self.upgraded.out.push((node, self.journal.len()));
                self.event(|cluster, chooser| events::undrain(cluster, &[node], chooser));
            }
        }
    }

    fn event<R>(&mut self, event: impl FnOnce(&mut Cluster, &mut dyn Chooser) -> R) -> R {
        let result = event(self.cluster, self.chooser);
        self.journal.extend(self.cluster.journal());
        result
    }
}
