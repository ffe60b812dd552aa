//! The one argument from scores. Suppose that displaced pods do fill some nodes. That takes most of
//! those pods, so an empty node elsewhere stays nearly empty all along. A pod for which that node is
//! then sure to score higher never came to the others.

use itertools::Itertools;

use super::demand::Weight;
use super::fit::FitProof;
use super::groups::GroupId;
use super::state::ProofState;
use crate::kube::model::{Amount, Resources};
use crate::kube::scheduler::{CycleState, PodInfo, is_no_less_preferred, score_range};
use crate::kube::state::{ClassId, KeyId, NodeId, Pull, Usage};

/// How many of the emptiest nodes are tried.
const MOST_BETTER_NODES: usize = 4;

/// A node, and the least and the most CPU and memory that its pods take up.
struct UsageRange {
    node: NodeId,
    usage: [Usage; 2],
}

pub struct ScoreArgument<'s, 'a> {
    state: &'s ProofState<'a>,
    crowded: Vec<UsageRange>,
    better_nodes: Vec<UsageRange>,
    /// By resource, the most that floating pods take of a better node.
    taken: Vec<Amount>,
}

impl<'s, 'a> FitProof<'s, 'a> {
    /// What follows if `floating` pods that weigh `cost` end on these nodes.
    pub fn score_argument(
        &self,
        nodes: &[NodeId],
        cost: Weight,
        floating: &[(GroupId, u32)],
    ) -> Option<ScoreArgument<'s, 'a>> {
        let (state, groups) = (self.state, self.state.groups);
        if !groups.uses_scores || state.outage().is_empty() {
            return None;
        }
        let weight = self.demand.weight();
        let spare = std::array::from_fn(|at| weight[at] - cost[at].max(0));
        let taken = groups.units.most_asked(&self.demand, spare);
        let mut extra = Usage::default();
        extra.requests.cpu = groups.units.amount(&taken, Resources::CPU);
        extra.requests.memory = groups.units.amount(&taken, Resources::MEMORY);
        // A container that asks for nothing is scored as if it asked for a little.
        let classes = floating.iter().flat_map(|&(at, _)| &state.group(at).classes);
        let usages = classes.inspect(|_| state.spend(1)).map(|&it| &groups.cluster.class(it).usage);
        let unasked = usages.fold((0, 0), |(cpu, memory), it| {
            (cpu.max(it.scored.0 - it.requests.cpu), memory.max(it.scored.1 - it.requests.memory))
        });
        extra.scored = (
            extra.requests.cpu + taken[0] * unasked.0,
            extra.requests.memory + taken[0] * unasked.1,
        );
        // The demand may leave out pods that cannot get to any node that would take this one.
        let is_better_node = |node: &NodeId| {
            !state.is_out(*node)
                && !nodes.contains(node)
                && groups.suitable.suits(self.pod.class, *node)
        };
        state.spend(groups.nodes.len());
        let better_nodes = groups.nodes.iter().copied().filter(is_better_node);
        let better_nodes =
            better_nodes.k_largest_by_key(MOST_BETTER_NODES, |it| &groups.free[it.index()][1..]);
        let better_nodes = better_nodes.map(|node| {
            let mut usage_range = state.usage_range(node);
            usage_range.usage[1].add(&extra, 1);
            usage_range
        });
        let crowded = nodes.iter().map(|&node| state.usage_range(node)).collect();
        Some(ScoreArgument { state, crowded, better_nodes: better_nodes.collect(), taken })
    }
}

impl ProofState<'_> {
    /// Without the floating pods.
    fn usage_range(&self, node: NodeId) -> UsageRange {
        let [mut least, mut most] = <[Usage; 2]>::default();
        let usage = |class: ClassId| &self.groups.cluster.class(class).usage;
        for &at in self.groups.residents[node.index()].iter().dedup() {
            let group = self.group(at);
            self.spend(1);
            for &(_, class) in group.anchored_on(node) {
                least.add(usage(class), self.is_steady(at).into());
                most.add(usage(class), 1);
            }
            if group.settling.sites.binary_search(&node).is_ok() {
                group.settling.classes.iter().for_each(|&class| most.add(usage(class), 1));
            }
        }
        UsageRange { node, usage: [least, most] }
    }
}

impl ScoreArgument<'_, '_> {
    /// Whether no floating pod of the group goes to one of the crowded nodes.
    pub fn draws_away(&self, at: GroupId) -> bool {
        let (group, cluster) = (self.state.group(at), &self.state.groups.cluster);
        let draws = |&class: &ClassId| {
            let cycle_state = CycleState::new(cluster, PodInfo::new(class));
            let score = |it: &UsageRange| {
                self.state.spend(2);
                score_range(&cycle_state.class.usage, cluster.node(it.node), &it.usage)
            };
            let better_nodes =
                self.better_nodes.iter().filter(|it| self.has_capacity(&cycle_state, it.node));
            let better_nodes = better_nodes.map(|it| (it.node, score(it)[0])).collect_vec();
            let mut open =
                self.crowded.iter().filter(|it| self.state.groups.suitable.suits(class, it.node));
            open.all(|crowded| {
                let most = score(crowded)[1];
                let mut emptier = better_nodes.iter().filter(|&&(_, least)| least > most);
                emptier.any(|&(better_node, _)| {
                    self.is_as_good(at, &cycle_state, better_node, crowded.node)
                })
            })
        };
        // Loose pods were placed before the event, among other neighbours.
        group.loose == 0 && group.replacements.iter().all(draws)
    }

    fn has_capacity(&self, cycle_state: &CycleState, better_node: NodeId) -> bool {
        let groups = self.state.groups;
        let needs = groups.units.needs(&groups.cluster, cycle_state.subject.class);
        let left =
            groups.free[better_node.index()].iter().zip(&self.taken).map(|(all, it)| all - it);
        left.zip(needs).all(|(left, need)| need == 0 || need <= left)
            && cycle_state.class.spec().host_ports.is_empty()
            && cycle_state.class.claims.is_empty()
            && groups.suitable.suits(cycle_state.subject.class, better_node)
    }

    /// Whether, capacity aside, the better node fits whenever the other node does, and no score is lower.
    fn is_as_good(
        &self,
        own: GroupId,
        cycle_state: &CycleState,
        better_node: NodeId,
        other: NodeId,
    ) -> bool {
        let (class, groups) = (cycle_state.class, self.state.groups);
        let pod_index = groups.cluster.pod_index();
        let order = |draws: bool| if draws { [other, better_node] } else { [better_node, other] };
        let spread = class.hard_spread.iter().chain(&class.soft_spread).map(|it| &it.term);
        let terms = spread.chain(&class.anti_affinity).map(|term| (false, term));
        let mut terms = terms
            .chain(class.affinity.iter().map(|term| (true, term)))
            .chain(class.preferred.iter().map(|(weight, term)| (*weight > 0, term)));
        let queries = pod_index.members(cycle_state.subject.class).queries.iter();
        let mut aimed = queries.flat_map(|&query| &pod_index.query(query).carried);
        is_no_less_preferred(cycle_state, better_node, other)
            && terms.all(|(draws, term)| {
                let times = |class| pod_index.matches(term.query, class).into();
                let counted = (&groups.matched(term.query)[..], times);
                self.has_no_more(own, cycle_state, term.key, order(draws), counted)
            })
            && aimed.all(|id| {
                let term = pod_index.carried(*id);
                let draws = matches!(term.pull, Pull::Weight(weight) if weight > 0);
                let carriers = groups.by_term.get(id).into_iter().flatten().copied().dedup();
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
        own: GroupId,
        cycle_state: &CycleState,
        key: KeyId,
        nodes: [NodeId; 2],
        (counted, times): (&[GroupId], impl Fn(ClassId) -> usize),
    ) -> bool {
        let (state, topology) = (self.state, cycle_state.cluster.topology());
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
            !state.is_out(node)
                && state.groups.suitable.suits(cycle_state.subject.class, node)
                && keys.all(|key| key.domain(node).is_some())
        };
        let (mut most, mut least) = (0, 0);
        for &at in counted {
            let group = state.group(at);
            state.spend(1 + (group.anchored.len() + group.classes.len()) / 4);
            let hosts = group.hosts().filter(|&node| !(group.is_replaced() && state.is_out(node)));
            let staying = hosts.filter(|&node| key.domain(node) == first).count();
            let pods = staying + state.floating(at).saturating_sub((at == own).into()) as usize;
            most += pods * group.classes.iter().map(|&it| times(it)).max().unwrap_or(0);
            let sure = group.anchored.iter().filter(|&&(node, _)| {
                state.is_steady(at) && key.domain(node) == second && is_seen(node)
            });
            least += sure.map(|&(_, class)| times(class)).sum::<usize>();
        }
        first == second || most <= least
    }
}
