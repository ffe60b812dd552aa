//! Counts the pods that each need a node, or a zone, of their own.

use std::cell::RefCell;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Fit;
use crate::kube::analysis::diagnosis::nodes_in_strides;
use crate::kube::analysis::feasibility::may_never_meet;
use crate::kube::analysis::{Aim, Analysis, PodRule, SetId, growth};
use crate::kube::model::{HOSTNAME, HostPort};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::QueryId;
use crate::meta::Located;
use crate::source::Span;

/// How many sets with rules of their own are tried as members of one clique.
const MOST_TRIED: usize = 256;

/// What keeps pods apart.
#[derive(Clone, Copy)]
pub enum Exclusion<'a> {
    Term(&'a PodRule),
    Port(&'a Located<HostPort>),
}

/// Sets that are all apart from one another, each with the number of domains that it takes up.
pub struct Clique<'a> {
    pub exclusion: Exclusion<'a>,
    pub members: Vec<(SetId, Located<u32>)>,
}

/// Finds the cliques around a set. DaemonSets are in none: they grow with the nodes.
pub struct Cliques<'a> {
    analysis: &'a Analysis<'a>,
    port_users: IndexMap<&'a HostPort, Vec<SetId>>,
    /// The sets that a term selects, made on first use.
    selected: RefCell<FxHashMap<QueryId, FixedBitSet>>,
}

impl<'a> Exclusion<'a> {
    pub fn key(self) -> &'a str {
        if let Exclusion::Term(rule) = self { rule.key() } else { HOSTNAME }
    }

    /// Where it is written that `a` keeps away from `b` in this way, if it does.
    pub fn between(self, analysis: &Analysis, a: SetId, b: SetId) -> Option<Span> {
        let sets = &analysis.sets;
        match self {
            Exclusion::Term(rule) => sets[a].avoids(b, rule.key()).map(|rule| rule.term.span),
            Exclusion::Port(port) => {
                sets[a].spec.host_ports.iter().find(|own| *own == port).map(|own| own.span)
            }
        }
    }
}

impl<'a> Cliques<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let mut port_users = IndexMap::<_, Vec<_>>::new();
        for (id, set) in analysis.sets.iter() {
            set.spec
                .host_ports
                .iter()
                .for_each(|port| port_users.entry(&port.value).or_default().push(id));
        }
        Self { analysis, port_users, selected: RefCell::default() }
    }

    pub fn exclusions(&self, id: SetId) -> impl Iterator<Item = Exclusion<'a>> + use<'a> {
        let set = &self.analysis.sets[id];
        let ports = set.spec.host_ports.iter().map(Exclusion::Port);
        let all = set.required(Aim::Apart).map(Exclusion::Term).chain(ports);
        all.filter(move |_| !set.daemon && set.pods.value > 0)
    }

    /// The sets that the exclusion is about.
    pub fn about(&self, exclusion: Exclusion<'a>) -> impl Iterator<Item = SetId> {
        let sets: &[SetId] = match exclusion {
            Exclusion::Term(rule) => &rule.selected,
            Exclusion::Port(port) => &self.port_users[&port.value],
        };
        sets.iter().copied()
    }

    /// The set on its own, with this many pods.
    pub fn alone(&self, id: SetId, exclusion: Exclusion<'a>, pods: Located<u32>) -> Clique<'a> {
        let apart = exclusion.between(self.analysis, id, id).is_some();
        Clique { exclusion, members: vec![(id, if apart { pods } else { pods.with(1) })] }
    }

    /// The clique, with each further set that is apart from all its members.
    pub fn grown(&self, mut clique: Clique<'a>, fit: &Fit) -> Clique<'a> {
        let (analysis, exclusion, first) = (self.analysis, clique.exclusion, clique.members[0].0);
        let may_join = |&other: &SetId| {
            let set = &analysis.sets[other];
            (other != first && !set.daemon && set.pods.value > 0)
                && !fit.covers(other)
                && !analysis.is_releasing(other)
        };
        let class = |set: SetId| analysis.sets[set].class;
        let may_meet = |a, b| !may_never_meet(&analysis.settled, class(a), class(b));
        let with_pods = |other| self.alone(other, exclusion, analysis.sets[other].pods).members;
        // Sets that carry one term and match it are apart without trying each pair.
        let carries = |other: SetId| match exclusion {
            Exclusion::Term(rule) => {
                let mut own = analysis.sets[other].required(Aim::Apart);
                rule.selects(first)
                    && own.any(|own| (own.query, own.key()) == (rule.query, rule.key()))
            }
            Exclusion::Port(_) => true,
        };
        let (alike, others): (Vec<_>, Vec<_>) =
            self.about(exclusion).filter(may_join).partition(|&other| carries(other));
        let meets_first = |&other: &SetId| may_meet(first, other);
        clique.members.extend(alike.into_iter().filter(meets_first).flat_map(with_pods));
        let mut members = None;
        for other in others.into_iter().take(MOST_TRIED).filter(meets_first) {
            let members: &mut FixedBitSet = members.get_or_insert_with(|| clique.sets().collect());
            let rest = self.not_avoided(other, exclusion.key(), members.clone());
            if rest.ones().all(|member| exclusion.between(analysis, member, other).is_some()) {
                clique.members.extend(with_pods(other));
                members.grow_and_insert(other);
            }
        }
        clique
    }

    /// Those of `sets` that no required term of this set keeps it away from.
    fn not_avoided(&self, id: SetId, key: &str, mut sets: FixedBitSet) -> FixedBitSet {
        let mut selected = self.selected.borrow_mut();
        for rule in self.analysis.sets[id].required(Aim::Apart).filter(|rule| rule.key() == key) {
            let all = || rule.selected.iter().copied().collect();
            sets.difference_with(selected.entry(rule.query).or_insert_with(all));
        }
        sets
    }
}

impl Clique<'_> {
    pub fn sets(&self) -> impl Iterator<Item = SetId> {
        self.members.iter().map(|&(id, _)| id)
    }

    pub fn needs(&self) -> usize {
        self.members.iter().map(|(_, pods)| pods.value as usize).sum()
    }

    /// How many domains its pods can use, if those are too few. A node without the key takes any number.
    pub fn shortage(&self, analysis: &Analysis) -> Option<usize> {
        let (cluster, mut domains, needs) = (&analysis.settled, FxHashSet::default(), self.needs());
        let (possible, mut growing) = (growth::possible_nodes(cluster), IndexMap::new());
        for class in self.sets().map(|id| analysis.sets[id].class).collect_vec() {
            let cycle_state = CycleState::new(cluster, PodInfo::new(class));
            let nodes = nodes_in_strides(cluster).chain(possible.iter().copied());
            for node in nodes.filter(|&node| cycle_state.filter_alone(node).is_ok()) {
                let is_new_host = !cluster.node(node).exists() && self.exclusion.key() == HOSTNAME;
                if let Some(pool) = cluster.pool_of(node).filter(|_| is_new_host) {
                    growing.insert(&pool.spec.name, pool);
                    continue;
                }
                let node = &cluster.node(node).spec;
                domains.insert(match self.exclusion {
                    Exclusion::Term(rule) => node.labels.get(rule.key())?,
                    Exclusion::Port(_) => &node.name,
                });
                if domains.len() >= needs {
                    return None;
                }
            }
        }
        let more = growing.values().map(|pool| {
            let added = growth::added_to(cluster, &pool.spec);
            let unusable = added.filter(|&node| !domains.contains(cluster.node(node).name()));
            (pool.room() as usize).saturating_add(unusable.count())
        });
        Some(more.fold(domains.len(), usize::saturating_add)).filter(|all| (1..needs).contains(all))
    }
}
