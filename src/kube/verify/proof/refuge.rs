//! The one argument from scores. Suppose that displaced pods do shut some nodes. That takes most
//! of them, so a roomy node elsewhere, a refuge, stays roomy all along. A pod to which the refuge
//! is then sure to look better never came to those nodes.

use itertools::Itertools;

use super::flock::FlockId;
use super::mass::Weight;
use super::place::{Quest, ROUNDING};
use super::scene::Scene;
use crate::kube::model::{Amount, Resources};
use crate::kube::scheduler::{CycleState, PodInfo, is_as_inviting, worth_between};
use crate::kube::state::{ClassId, KeyId, NodeId, Pull, Usage};

/// How many of the roomiest nodes are tried.
const MOST_REFUGES: usize = 4;

/// A node, and the least and the most CPU and memory that its pods take up.
struct Gauge {
    node: NodeId,
    usage: [Usage; 2],
}

pub struct Lure<'s, 'a> {
    scene: &'s Scene<'a>,
    crowded: Vec<Gauge>,
    refuges: Vec<Gauge>,
    /// By resource, the most that floating pods take of a refuge.
    taken: Vec<Amount>,
}

impl<'s, 'a> Quest<'s, 'a> {
    /// What follows if `floating` pods that weigh `cost` end on these nodes.
    pub fn lure(
        &self,
        nodes: &[NodeId],
        cost: Weight,
        floating: &[(FlockId, u32)],
    ) -> Option<Lure<'s, 'a>> {
        let (scene, flocks) = (self.scene, self.scene.flocks);
        if !flocks.heeds_scores || scene.outage().is_empty() {
            return None;
        }
        let weight = self.mass.weight();
        let spare = std::array::from_fn(|at| weight[at] * (1.0 + ROUNDING) - cost[at].max(0.0));
        let taken = flocks.scale.most_asked(&self.mass, spare);
        let mut extra = Usage::default();
        extra.requests.cpu = flocks.scale.amount(&taken, Resources::CPU);
        extra.requests.memory = flocks.scale.amount(&taken, Resources::MEMORY);
        // A container that asks for nothing is scored as if it asked for a little.
        let classes = floating.iter().flat_map(|&(at, _)| &scene.flock(at).classes);
        let usages = classes.inspect(|_| scene.spend(1)).map(|&it| &flocks.cluster.class(it).usage);
        let unasked = usages.fold((0, 0), |(cpu, memory), it| {
            (cpu.max(it.scored.0 - it.requests.cpu), memory.max(it.scored.1 - it.requests.memory))
        });
        extra.scored = (
            extra.requests.cpu + taken[0] * unasked.0,
            extra.requests.memory + taken[0] * unasked.1,
        );
        // The mass may leave out pods that cannot get to any node that would take this one.
        let is_refuge = |node: &NodeId| {
            !scene.is_out(*node)
                && !nodes.contains(node)
                && self.cycle_state.filter_alone(*node).is_ok()
        };
        scene.spend(flocks.nodes.len());
        let refuges = flocks.nodes.iter().copied().filter(is_refuge);
        let refuges = refuges.k_largest_by_key(MOST_REFUGES, |it| &flocks.free[it.index()][1..]);
        let refuges = refuges.map(|node| {
            let mut gauge = scene.gauge(node);
            gauge.usage[1].add(&extra, 1);
            gauge
        });
        let crowded = nodes.iter().map(|&node| scene.gauge(node)).collect();
        Some(Lure { scene, crowded, refuges: refuges.collect(), taken })
    }
}

impl Scene<'_> {
    /// Without the floating pods.
    fn gauge(&self, node: NodeId) -> Gauge {
        let [mut least, mut most] = <[Usage; 2]>::default();
        let usage = |class: ClassId| &self.flocks.cluster.class(class).usage;
        for &at in self.flocks.residents[node.index()].iter().dedup() {
            let flock = self.flock(at);
            self.spend(1);
            for &(_, class) in flock.anchored_on(node) {
                least.add(usage(class), self.is_steady(at).into());
                most.add(usage(class), 1);
            }
            if flock.settling.sites.binary_search(&node).is_ok() {
                flock.settling.classes.iter().for_each(|&class| most.add(usage(class), 1));
            }
        }
        Gauge { node, usage: [least, most] }
    }
}

impl Lure<'_, '_> {
    /// Whether no floating pod of the flock goes to one of the crowded nodes.
    pub fn draws_away(&self, at: FlockId) -> bool {
        let (flock, cluster) = (self.scene.flock(at), &self.scene.flocks.cluster);
        let draws = |&class: &ClassId| {
            let cycle_state = CycleState::new(cluster, PodInfo::new(class));
            let worth = |it: &Gauge| {
                self.scene.spend(2);
                worth_between(&cycle_state.class.usage, cluster.node(it.node), &it.usage)
            };
            let refuges = self.refuges.iter().filter(|it| self.has_room(&cycle_state, it.node));
            let refuges = refuges.map(|it| (it.node, worth(it)[0])).collect_vec();
            let mut open =
                self.crowded.iter().filter(|it| cycle_state.filter_alone(it.node).is_ok());
            open.all(|crowded| {
                let most = worth(crowded)[1];
                let mut roomier = refuges.iter().filter(|&&(_, least)| least > most);
                roomier.any(|&(refuge, _)| self.is_as_good(at, &cycle_state, refuge, crowded.node))
            })
        };
        // Loose pods were placed before the event, among other neighbours.
        flock.loose == 0 && flock.replacements.iter().all(draws)
    }

    fn has_room(&self, cycle_state: &CycleState, refuge: NodeId) -> bool {
        let flocks = self.scene.flocks;
        let needs = flocks.scale.needs(&flocks.cluster, cycle_state.subject.class);
        let left = flocks.free[refuge.index()].iter().zip(&self.taken).map(|(all, it)| all - it);
        left.zip(needs).all(|(left, need)| need == 0 || need <= left)
            && cycle_state.class.spec().host_ports.is_empty()
            && cycle_state.filter_alone(refuge).is_ok()
    }

    /// Whether, room aside, the refuge fits whenever the other node does, and no score is lower.
    fn is_as_good(
        &self,
        own: FlockId,
        cycle_state: &CycleState,
        refuge: NodeId,
        other: NodeId,
    ) -> bool {
        let (class, flocks) = (cycle_state.class, self.scene.flocks);
        let pod_index = flocks.cluster.pod_index();
        let order = |draws: bool| if draws { [other, refuge] } else { [refuge, other] };
        let spread = class.hard_spread.iter().chain(&class.soft_spread).map(|it| &it.term);
        let terms = spread.chain(&class.anti_affinity).map(|term| (false, term));
        let mut terms = terms
            .chain(class.affinity.iter().map(|term| (true, term)))
            .chain(class.preferred.iter().map(|(weight, term)| (*weight > 0, term)));
        let queries = pod_index.members(cycle_state.subject.class).queries.iter();
        let mut aimed = queries.flat_map(|&query| &pod_index.query(query).carried);
        is_as_inviting(cycle_state, refuge, other)
            && terms.all(|(draws, term)| {
                let times = |class| pod_index.matches(term.query, class).into();
                let counted = (&flocks.matched(term.query)[..], times);
                self.has_no_more(own, cycle_state, term.key, order(draws), counted)
            })
            && aimed.all(|id| {
                let term = pod_index.carried(*id);
                let draws = matches!(term.pull, Pull::Weight(weight) if weight > 0);
                let carriers = flocks.by_term.get(id).into_iter().flatten().copied().dedup();
                let times =
                    |class| pod_index.members(class).carries.iter().filter(|&it| it == id).count();
                let counted = (&carriers.collect_vec()[..], times);
                self.has_no_more(own, cycle_state, term.key, order(draws), counted)
            })
    }

    /// Whether the first node's domain never has more of the counted pods than the second's, while
    /// one of `own` is being placed. `times` says how often a pod of a class counts.
    fn has_no_more(
        &self,
        own: FlockId,
        cycle_state: &CycleState,
        key: KeyId,
        nodes: [NodeId; 2],
        (counted, times): (&[FlockId], impl Fn(ClassId) -> usize),
    ) -> bool {
        let (scene, topology) = (self.scene, cycle_state.cluster.topology());
        let key = topology.key(key);
        let [first @ Some(_), second @ Some(_)] = nodes.map(|node| key.domain(node)) else {
            return false;
        };
        // Soft spread counts by node even where nodes share a hostname.
        if key.is_hostname && !key.unique {
            return false;
        }
        // Spread constraints pass over the pods on some nodes, but on none of these.
        let is_seen = |node| {
            let mut keys = cycle_state.class.soft_spread.iter().map(|it| topology.key(it.term.key));
            !scene.is_out(node)
                && cycle_state.filter_alone(node).is_ok()
                && keys.all(|key| key.domain(node).is_some())
        };
        let (mut most, mut least) = (0, 0);
        for &at in counted {
            let flock = scene.flock(at);
            scene.spend(1 + (flock.anchored.len() + flock.classes.len()) / 4);
            let hosts = flock.hosts().filter(|&node| !(flock.is_replaced() && scene.is_out(node)));
            let staying = hosts.filter(|&node| key.domain(node) == first).count();
            let pods = staying + scene.floating(at).saturating_sub((at == own).into()) as usize;
            most += pods * flock.classes.iter().map(|&it| times(it)).max().unwrap_or(0);
            let sure = flock.anchored.iter().filter(|&&(node, _)| {
                scene.is_steady(at) && key.domain(node) == second && is_seen(node)
            });
            least += sure.map(|&(_, class)| times(class)).sum::<usize>();
        }
        first == second || most <= least
    }
}
