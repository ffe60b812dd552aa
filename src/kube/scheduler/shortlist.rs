//! Finds the best nodes without judging all of them.
//!
//! For one pod, few nodes are special: those that host the pods that its rules are about, that its rules
//! name, or that an event has marked. The others differ from the rest of their group in free room alone.
//! So each group sends just its roomiest node to the filters and scores, and what room is worth to each
//! size of pod is kept from one pod to the next.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::plugins::node_resources;
use super::{Attempt, Sample};
use crate::kube::model::{Amount, Resources};
use crate::kube::state::{Cluster, NodeId, Usage};

/// Past this many bytes of scores, all are forgotten.
const MOST_CACHED: usize = 32 << 20;

/// What each node's free room is worth to each size of pod. Losing it changes no answer.
#[derive(Clone, Debug, Default)]
pub struct RoomScores {
    by_size: FxHashMap<(Resources, (Amount, Amount)), Worth>,
    groups: usize,
}

#[derive(Clone, Debug, Default)]
struct Worth {
    /// By seat: 0 if the pod does not fit, or else 1 plus the two scores for resources.
    seats: Vec<u8>,
    /// The time of the usage log up to which they are true.
    as_of: usize,
}

impl RoomScores {
    fn up_to_date(&mut self, cluster: &Cluster, pod: &Usage) -> &mut [u8] {
        let (topology, log) = (cluster.topology(), cluster.usage_log());
        if self.groups != topology.groups().len()
            || self.by_size.len() * topology.order().len() > MOST_CACHED
        {
            *self = Self { groups: topology.groups().len(), ..Self::default() };
        }
        let worth = self.by_size.entry((pod.requests.clone(), pod.scored)).or_default();
        let of = |node| node_resources::worth(pod, cluster.node(node));
        match log.since(worth.as_of).filter(|changed| changed.len() < worth.seats.len()) {
            Some(changed) => {
                changed.iter().for_each(|&node| worth.seats[topology.seat(node)] = of(node))
            }
            None => worth.seats = topology.order().iter().copied().map(of).collect(),
        }
        worth.as_of = log.now();
        &mut worth.seats
    }
}

impl Attempt<'_> {
    /// The nodes that fit and share the top score, in an order that the state alone fixes.
    pub fn best_nodes(&self, cache: &mut RoomScores) -> Vec<NodeId> {
        if let Some(named) = self.named_nodes() {
            let fitting = self.fitting(named.iter().copied().map(Sample::alone));
            return self.winners(fitting).into_iter().map(|sample| sample.node).collect();
        }
        let (topology, special) = (self.cluster.topology(), self.special_nodes());
        let seats = cache.up_to_date(self.cluster, &self.class.usage);
        let hidden: Vec<_> = special
            .ones()
            .map(NodeId::at)
            .map(|node| (node, std::mem::take(&mut seats[topology.seat(node)])))
            .collect();
        let alone =
            hidden.iter().filter(|(_, worth)| *worth > 0).map(|&(node, _)| Sample::alone(node));
        let roomiest = topology.groups().iter().filter_map(|group| {
            let (top, with_room) = top_and_count(&seats[group.clone()]);
            let seat = memchr::memchr(top, &seats[group.clone()]).filter(|_| top > 0)?;
            Some(Sample { node: topology.order()[group.start + seat], stands_for: with_room })
        });
        let mut best = Vec::new();
        for Sample { node, .. } in self.winners(self.fitting(alone.chain(roomiest))) {
            if special.contains(node.index()) {
                best.push(node);
            } else {
                let group = topology.groups()[topology.group_of(node)].clone();
                let (top, members) = (seats[topology.seat(node)], &topology.order()[group.clone()]);
                best.extend(memchr::memchr_iter(top, &seats[group]).map(|seat| members[seat]));
            }
        }
        hidden.into_iter().for_each(|(node, worth)| seats[topology.seat(node)] = worth);
        best
    }

    fn fitting(&self, samples: impl Iterator<Item = Sample>) -> Vec<Sample> {
        samples
            .filter(|sample| {
                self.cluster.node(sample.node).exists() && self.filter(sample.node).is_ok()
            })
            .collect()
    }

    fn winners(&self, fitting: Vec<Sample>) -> Vec<Sample> {
        if fitting.len() < 2 {
            fitting
        } else {
            self.score(&fitting).best().map(|at| fitting[at]).collect()
        }
    }

    /// Samples that cover every node, as far as labels and taints go.
    pub fn survey(&self) -> Vec<Sample> {
        let (topology, special) = (self.cluster.topology(), self.singled_out());
        let mut ordinary: Vec<_> = topology.groups().iter().map(ExactSizeIterator::len).collect();
        let mut samples = Vec::new();
        for node in special.ones().map(NodeId::at) {
            ordinary[topology.group_of(node)] -= 1;
            samples.extend(self.cluster.node(node).exists().then_some(Sample::alone(node)));
        }
        for (group, stands_for) in topology.groups().iter().zip(ordinary) {
            let node =
                topology.order()[group.clone()].iter().find(|node| !special.contains(node.index()));
            samples.extend(node.map(|&node| Sample { node, stands_for }));
        }
        samples
    }

    /// The nodes that differ from their group, for this pod, by their labels, name or marks.
    fn singled_out(&self) -> FixedBitSet {
        let mut special = FixedBitSet::with_capacity(self.cluster.node_slots());
        let named =
            self.class.nodes.singled_out.iter().chain(self.named_nodes().unwrap_or_default());
        special.extend(named.copied().chain(self.cluster.marked_nodes()).map(NodeId::index));
        special
    }

    /// Those, and the nodes that differ by what they host.
    fn special_nodes(&self) -> FixedBitSet {
        let (cluster, class) = (self.cluster, self.class);
        let (census, topology) = (cluster.census(), cluster.topology());
        let terms = class
            .affinity
            .iter()
            .chain(&class.anti_affinity)
            .chain(class.preferred.iter().map(|(_, term)| term));
        let spread =
            class.hard_spread.iter().chain(&class.soft_spread).map(|constraint| &constraint.term);
        let own = terms.chain(spread).map(|term| (term.key, &census.query(term.query).bound));
        let aimed = census.aimed_at(self.subject.class).map(|term| (term.key, &term.bound));
        let by_node = own
            .chain(aimed)
            .filter(|(key, _)| topology.key(*key).unique || topology.key(*key).is_hostname);
        let ports = class.spec().host_ports.iter().filter_map(|port| cluster.port_users(port));
        let mut special = self.singled_out();
        for hosts in by_node.map(|(_, hosts)| hosts).chain(ports) {
            hosts.nodes().for_each(|node| special.insert(node.index()));
        }
        for image in class.spec().images.iter().filter_map(|name| topology.image(name)) {
            image.nodes.iter().for_each(|node| special.insert(node.index()));
        }
        special.extend(cluster.nominees().map(|(node, _)| node.index()));
        special
    }
}

/// The highest worth, and how many are not zero. Short runs of bytes let the compiler use vector instructions.
fn top_and_count(seats: &[u8]) -> (u8, usize) {
    let top = seats.iter().fold(0, |top, &worth| top.max(worth));
    let count = |run: &[u8]| {
        usize::from(run.iter().fold(0_u8, |count, &worth| count + u8::from(worth > 0)))
    };
    (top, seats.chunks(224).map(count).sum())
}
