//! One scenario, or all of a kind at once: which pods stay where they are, and which may be anywhere.

use std::cell::Cell;

use itertools::Itertools;

use super::flock::{Flock, FlockId, Flocks, Stir};
use super::mass::Mass;
use crate::kube::state::{ClassId, KeyId, NodeId};

#[derive(Clone, Copy)]
pub enum Plot<'a> {
    Settling,
    /// Sorted.
    Failure(&'a [NodeId]),
    Drain(&'a NodeId),
    /// Any this many nodes fail or are drained.
    Anywhere(u32),
    Rollout(&'a [(FlockId, Stir)]),
}

pub struct Scene<'a> {
    pub flocks: &'a Flocks,
    pub plot: Plot<'a>,
    /// Of all the pods that may be anywhere.
    pub mass: Mass,
    pub steps: Cell<u64>,
}

impl<'a> Scene<'a> {
    /// `loose` is the mass of the pods that may be anywhere once the input has settled.
    pub fn new(flocks: &'a Flocks, plot: Plot<'a>, loose: &Mass) -> Self {
        let mut scene = Self { flocks, plot, mass: loose.clone(), steps: Cell::new(0) };
        let displaced = |node: &NodeId| {
            let residents = flocks.residents[node.index()].iter().map(|&at| &flocks.all[at]);
            let mut mass = Mass::default();
            residents.filter(|it| it.is_replaced()).for_each(|flock| mass.add(&flock.mass, 1));
            mass
        };
        match plot {
            Plot::Settling => flocks.all.iter().for_each(|flock| {
                scene
                    .mass
                    .add(&flock.mass, i64::from(flock.settling.pods) - i64::from(flock.loose));
            }),
            Plot::Failure(_) | Plot::Drain(_) => {
                scene.outage().iter().for_each(|node| scene.mass.add(&displaced(node), 1));
            }
            Plot::Anywhere(nodes) => {
                let mut most = Mass::default();
                flocks.nodes.iter().for_each(|node| most.raise_to(&displaced(node)));
                scene.mass.add(&most, nodes.into());
            }
            Plot::Rollout(stirs) => stirs.iter().for_each(|(at, stir)| {
                let flock = &flocks.all[*at];
                scene.mass.add(&flock.mass, i64::from(stir.pods) - i64::from(flock.loose));
            }),
        }
        scene
    }

    pub fn flock(&self, at: FlockId) -> &'a Flock {
        &self.flocks.all[at]
    }

    pub fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps as u64);
    }

    /// The nodes that are known to go, sorted.
    pub fn outage(&self) -> &'a [NodeId] {
        match self.plot {
            Plot::Failure(nodes) => nodes,
            Plot::Drain(node) => std::slice::from_ref(node),
            _ => &[],
        }
    }

    pub fn is_out(&self, node: NodeId) -> bool {
        self.outage().binary_search(&node).is_ok()
    }

    /// How many more nodes go, wherever that does most harm.
    pub fn wild_nodes(&self) -> u32 {
        if let Plot::Anywhere(nodes) = self.plot { nodes } else { 0 }
    }

    pub fn stir(&self, at: FlockId) -> Option<&'a Stir> {
        match self.plot {
            Plot::Settling => Some(&self.flock(at).settling),
            Plot::Rollout(stirs) => stirs.iter().find(|it| it.0 == at).map(|(_, stir)| stir),
            _ => None,
        }
    }

    /// Whether a rollout takes the flock's pods from their nodes, in an order left to chance.
    pub fn is_rolled(&self, at: FlockId) -> bool {
        matches!(self.plot, Plot::Rollout(_)) && self.stir(at).is_some()
    }

    /// A node for each pod of the flock that may stay there throughout.
    pub fn hosts(&self, at: FlockId) -> impl Iterator<Item = NodeId> {
        let flock = self.flock(at);
        self.spend(flock.anchored.len() / 8);
        let is_uprooted = self.is_rolled(at) && !flock.is_pinned;
        let lingers = matches!(self.plot, Plot::Drain(_)) && !flock.is_replaced();
        let staying =
            flock.hosts().filter(move |&it| !is_uprooted && (lingers || !self.is_out(it)));
        staying
            .chain(self.stir(at).filter(|it| it.surges).into_iter().flat_map(|it| it.sites.clone()))
    }

    /// The most pods of the flock that may be anywhere at one time, beside those of `hosts`.
    pub fn floating(&self, at: FlockId) -> u32 {
        let flock = self.flock(at);
        match self.stir(at) {
            Some(stir) => stir.pods,
            None if flock.is_replaced() => flock.loose + self.most_anchored_struck(flock),
            None => flock.loose,
        }
    }

    /// The classes of the flock's pods that need a node.
    pub fn arrivals(&self, at: FlockId) -> &'a [ClassId] {
        match (self.stir(at), self.plot) {
            (Some(stir), _) => &stir.classes,
            (None, Plot::Rollout(_)) => &[],
            (None, _) if self.floating(at) > 0 => &self.flock(at).replacements,
            (None, _) => &[],
        }
    }

    fn most_anchored_struck(&self, flock: &Flock) -> u32 {
        self.spend(flock.anchored.len() / 8);
        let struck = match self.plot {
            Plot::Anywhere(nodes) => {
                flock.hosts().counts().into_values().k_largest(nodes as usize).sum()
            }
            _ => flock.hosts().filter(|&node| self.is_out(node)).count(),
        };
        struck as u32
    }

    /// The most pods that the flock can have on the nodes that go.
    pub fn most_struck(&self, at: FlockId) -> u32 {
        let flock = self.flock(at);
        let mut loose = flock.loose;
        if self.wild_nodes() == 0 && self.outage().is_empty() {
            return 0;
        }
        // The pods of a dump need not have been placed by the rules that they carry.
        if loose > 0 && !flock.is_restless {
            let limits = self.self_repelling_keys(flock).filter_map(|key| self.domains_struck(key));
            loose = limits.fold(loose, u32::min);
        }
        self.most_anchored_struck(flock) + loose
    }

    /// The keys of which no two pods of the flock are given the same value.
    pub fn self_repelling_keys(&self, flock: &'a Flock) -> impl Iterator<Item = KeyId> {
        let repelling = move |class: &ClassId| {
            let terms = self.flocks.cluster.class(*class).anti_affinity.iter();
            terms
                .filter(move |it| self.flocks.matches_all(it.query, &flock.lasting))
                .map(|it| it.key)
        };
        self.spend(flock.lasting.len().pow(2) / 8);
        let keys = flock.lasting.first().into_iter().flat_map(repelling);
        keys.filter(move |key| flock.lasting.iter().all(|class| repelling(class).contains(key)))
    }

    /// In how many domains of the key nodes go. `None` if one that lacks the key may.
    pub fn domains_struck(&self, key: KeyId) -> Option<u32> {
        if let Plot::Anywhere(nodes) = self.plot {
            let key = self.flocks.cluster.topology().key(key);
            self.spend(self.flocks.nodes.len() / 64);
            return self.flocks.nodes.iter().all(|&it| key.domain(it).is_some()).then_some(nodes);
        }
        self.domains_among(key, self.outage())
    }

    /// Whether one of its pods runs on, untouched, from the settled input to the end.
    pub fn has_survivor(&self, at: FlockId) -> bool {
        self.stir(at).is_none() && self.most_struck(at) < self.flock(at).size
    }
}
