//! Counts the pods that each need a node, or a zone, of their own.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Context;
use crate::kube::model::{HOSTNAME, HostPort};
use crate::kube::pod_sets::{Aim, PodRule, SetId};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::meta::Located;
use crate::source::Span;

/// How many sets with rules of their own are tried as members of one crowd.
const MOST_TRIED: usize = 256;

/// What keeps pods apart.
#[derive(Clone, Copy)]
pub enum Barrier<'a> {
    Term(&'a PodRule),
    Port(&'a Located<HostPort>),
}

/// Sets that are all apart from one another, each with the number of domains that it takes up.
pub struct Crowd<'a> {
    pub barrier: Barrier<'a>,
    pub members: Vec<(SetId, Located<u32>)>,
}

/// Finds the crowds around a set. DaemonSets are in none: they grow with the nodes.
pub struct Crowds<'a> {
    context: &'a Context,
    port_users: IndexMap<&'a HostPort, Vec<SetId>>,
}

impl<'a> Barrier<'a> {
    pub fn key(self) -> &'a str {
        if let Barrier::Term(rule) = self { rule.key() } else { HOSTNAME }
    }

    /// Where it is written that `a` keeps away from `b` in this way, if it does.
    pub fn between(self, context: &Context, a: SetId, b: SetId) -> Option<Span> {
        let sets = &context.sets;
        match self {
            Barrier::Term(rule) => sets[a].avoids(b, rule.key()).map(|rule| rule.term.span),
            Barrier::Port(port) => {
                sets[a].spec.host_ports.iter().find(|own| *own == port).map(|own| own.span)
            }
        }
    }
}

impl<'a> Crowds<'a> {
    pub fn new(context: &'a Context) -> Self {
        let mut port_users = IndexMap::<_, Vec<_>>::new();
        for (id, set) in context.sets.iter() {
            set.spec
                .host_ports
                .iter()
                .for_each(|port| port_users.entry(&port.value).or_default().push(id));
        }
        Self { context, port_users }
    }

    pub fn barriers(&self, id: SetId) -> impl Iterator<Item = Barrier<'a>> + use<'a> {
        let set = &self.context.sets[id];
        let ports = set.spec.host_ports.iter().map(Barrier::Port);
        let all = set.required(Aim::Apart).map(Barrier::Term).chain(ports);
        all.filter(move |_| !set.daemon && set.pods.value > 0)
    }

    /// The sets that the barrier is about.
    pub fn behind(&self, barrier: Barrier<'a>) -> impl Iterator<Item = SetId> {
        let sets: &[SetId] = match barrier {
            Barrier::Term(rule) => &rule.selected,
            Barrier::Port(port) => &self.port_users[&port.value],
        };
        sets.iter().copied()
    }

    /// The set on its own, with this many pods.
    pub fn alone(&self, id: SetId, barrier: Barrier<'a>, pods: Located<u32>) -> Crowd<'a> {
        let apart = barrier.between(self.context, id, id).is_some();
        Crowd { barrier, members: vec![(id, if apart { pods } else { pods.with(1) })] }
    }

    /// The crowd, with each further set that is apart from all its members.
    pub fn grown(&self, mut crowd: Crowd<'a>) -> Crowd<'a> {
        let (context, barrier, first) = (self.context, crowd.barrier, crowd.members[0].0);
        let may_join = |&other: &SetId| {
            let set = &context.sets[other];
            (other != first && !set.daemon && set.pods.value > 0)
                && !context.explained.contains(&other)
                && !context.is_releasing(other)
        };
        let with_pods = |other| self.alone(other, barrier, context.sets[other].pods).members;
        // Sets that carry one term and match it are apart without trying each pair.
        let carries = |other: SetId| match barrier {
            Barrier::Term(rule) => {
                let mut own = context.sets[other].required(Aim::Apart);
                rule.selects(first)
                    && own.any(|own| (own.query, own.key()) == (rule.query, rule.key()))
            }
            Barrier::Port(_) => true,
        };
        let (alike, others): (Vec<_>, Vec<_>) =
            self.behind(barrier).filter(may_join).partition(|&other| carries(other));
        let meeting = alike.into_iter().filter(|&other| !context.may_never_meet(first, other));
        crowd.members.extend(meeting.flat_map(with_pods));
        for other in others.into_iter().take(MOST_TRIED) {
            let is_apart = |member| {
                let rule = barrier.between(context, member, other);
                rule.or_else(|| barrier.between(context, other, member)).is_some()
                    && !context.may_never_meet(member, other)
            };
            if crowd.sets().all(is_apart) {
                crowd.members.extend(with_pods(other));
            }
        }
        crowd
    }
}

impl Crowd<'_> {
    pub fn sets(&self) -> impl Iterator<Item = SetId> {
        self.members.iter().map(|&(id, _)| id)
    }

    pub fn needs(&self) -> usize {
        self.members.iter().map(|(_, pods)| pods.value as usize).sum()
    }

    /// How many domains its pods can use, if those are too few. A node without the key takes any number.
    pub fn shortage(&self, context: &Context) -> Option<usize> {
        let (cluster, mut domains, needs) = (&context.settled, FxHashSet::default(), self.needs());
        for class in self.sets().map(|id| context.sets[id].class).collect_vec() {
            let cycle_state = CycleState::new(cluster, PodInfo::new(class));
            for node in cluster.node_ids().filter(|&node| cycle_state.filter_alone(node).is_ok()) {
                let node = &cluster.node(node).spec;
                domains.insert(match self.barrier {
                    Barrier::Term(rule) => node.labels.get(rule.key())?,
                    Barrier::Port(_) => &node.name,
                });
                if domains.len() >= needs {
                    return None;
                }
            }
        }
        Some(domains.len()).filter(|&domains| domains > 0)
    }
}
