//! Shows that a pod finds a node wherever the others go, and without preempting.
//!
//! To shut it out, the pods that may be anywhere must close or fill every node that would take it.
//! Each can close one domain and take up its own room, and no more.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::flock::{FlockId, Stir};
use super::limits::{Arrival, Berth, Ceiling, Limit};
use super::mass::{Mass, Weight, outweighs};
use super::scene::{Plot, Scene};
use crate::kube::controllers;
use crate::kube::model::Amount;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{ClassId, Domain, KeyId, NodeId};

/// How many nodes are looked at first. Each further look takes in four times as many.
const FIRST_LOOK: usize = 12;
/// Far more than the rounding of sums can come to.
pub const ROUNDING: f64 = 1e-9;

/// One pod's search for a node.
pub struct Quest<'s, 'a> {
    pub scene: &'s Scene<'a>,
    pub pod: Arrival,
    pub cycle_state: CycleState<'a>,
    limits: Vec<Limit<'a>>,
    needs: Vec<Amount>,
    /// Of the other pods that may be anywhere.
    pub mass: Mass,
}

/// The nodes that the pod is sent to.
pub enum Target<'t> {
    /// It may take any of these.
    Any(&'t dyn Fn(NodeId) -> bool),
    /// Other pods decide which of these domains it must go to.
    Each { key: KeyId, domains: Vec<Domain>, spread: Option<usize> },
}

impl<'a> Scene<'a> {
    /// Whether every pod of the flock that needs a node finds one.
    pub fn places(&self, flock: FlockId) -> bool {
        self.arrivals(flock).iter().all(|&class| {
            let quest = Quest::new(self, Arrival { flock, class });
            quest.is_some_and(|mut quest| match self.stir(flock) {
                Some(stir) if self.flock(flock).is_pinned => quest.fits_each_site(stir),
                _ => quest.succeeds() || quest.leave_out_strangers() && quest.succeeds(),
            })
        })
    }
}

impl<'s, 'a> Quest<'s, 'a> {
    fn new(scene: &'s Scene<'a>, pod: Arrival) -> Option<Self> {
        let (flocks, flock) = (scene.flocks, scene.flock(pod.flock));
        scene.spend(8);
        let mut mass = scene.mass.clone();
        mass.add(&flock.mass, -i64::from(!flock.is_pinned));
        Some(Self {
            cycle_state: CycleState::new(&flocks.cluster, PodInfo::new(pod.class)),
            limits: scene.limits(pod)?,
            needs: flocks.scale.needs(&flocks.cluster, pod.class),
            scene,
            pod,
            mass,
        })
    }

    fn succeeds(&self) -> bool {
        let class = self.cycle_state.class;
        let is_near = self.near_lasting_partners();
        let mut spreads = (0..class.hard_spread.len()).filter(|_| class.affinity.is_empty());
        self.reaches(&Target::Any(&is_near))
            || self.where_partners_may_be().is_some_and(|target| self.reaches(&target))
            || spreads.any(|at| self.emptiest_domain(at).is_some_and(|it| self.reaches(&it)))
    }

    /// Counts only the pods that can get to a node of this one's, as with a pool of its own.
    /// False if that is all of them.
    fn leave_out_strangers(&mut self) -> bool {
        let (scene, cluster) = (self.scene, self.cycle_state.cluster);
        let own = cluster.node_ids().filter(|&it| self.cycle_state.filter_alone(it).is_ok());
        let own = own.collect_vec();
        scene.spend(cluster.node_slots());
        if own.len() == cluster.node_slots() {
            return false;
        }
        let intrudes = |&class: &ClassId| {
            let cycle_state = CycleState::new(cluster, PodInfo::new(class));
            own.iter().inspect(|_| scene.spend(1)).any(|&it| cycle_state.filter_alone(it).is_ok())
        };
        self.mass = Mass::default();
        for (at, flock) in scene.flocks.all.iter().enumerate() {
            let pods = scene.floating(at).saturating_sub((at == self.pod.flock).into());
            // Pods that the input places may be where their rules would not let them.
            let is_uprooted = flock.is_restless || scene.is_rolled(at);
            if pods > 0 && (is_uprooted || flock.classes.iter().any(intrudes)) {
                self.mass.add(&flock.mass, pods.into());
            }
        }
        true
    }

    fn reaches(&self, target: &Target) -> bool {
        let spread = if let Target::Each { spread, .. } = target { *spread } else { None };
        let (waived, limits): (Vec<_>, Vec<_>) =
            self.limits.iter().partition(|limit| spread.is_some() && limit.spread == spread);
        let (mut berths, mut rest) = (Vec::new(), &self.scene.flocks.nodes[..]);
        let mut look = FIRST_LOOK;
        loop {
            let nodes;
            (nodes, rest) = rest.split_at(look.min(rest.len()));
            look *= 4;
            self.scene.spend(nodes.len());
            let wanted = nodes.iter().filter(|&&node| match target {
                Target::Any(is_wanted) => is_wanted(node),
                Target::Each { .. } => true,
            });
            berths.extend(wanted.filter_map(|&node| self.berth(node, &limits)));
            let one_stays_open = |berths: &[Berth], ceiling| {
                let cost = self.cost_to_shut(berths, &limits, ceiling);
                outweighs(cost, self.mass.weight())
                    || rest.is_empty() && self.too_few_come(berths, cost)
            };
            let is_reached = match target {
                Target::Any(_) => one_stays_open(&berths, None),
                Target::Each { key, domains, .. } => {
                    let ceiling = spread.zip(waived.first()).map(|(at, limit)| Ceiling {
                        query: self.cycle_state.class.hard_spread[at].term.query,
                        pods: limit.pods() / domains.len().max(1) as u32,
                    });
                    let key = self.cycle_state.cluster.topology().key(*key);
                    let mut grouped = FxHashMap::<_, Vec<Berth>>::default();
                    berths
                        .iter()
                        .for_each(|it| grouped.entry(key.domain(it.node)).or_default().push(*it));
                    domains.iter().all(|&domain| {
                        let berths = grouped.get(&Some(domain));
                        berths.is_some_and(|berths| one_stays_open(berths, ceiling))
                    })
                }
            };
            if is_reached || rest.is_empty() {
                return is_reached;
            }
        }
    }

    fn berth(&self, node: NodeId, limits: &[&Limit]) -> Option<Berth> {
        let (scene, flocks) = (self.scene, self.scene.flocks);
        if scene.is_out(node)
            || limits.iter().any(|limit| limit.bars(node))
            || self.cycle_state.filter_alone(node).is_err()
        {
            return None;
        }
        let mut free = Cow::from(&flocks.free[node.index()][..]);
        let mut give_back = |needs: Vec<Amount>| {
            free.to_mut().iter_mut().zip(needs).for_each(|(free, need)| *free += need);
        };
        let rolled = if let Plot::Rollout(stirs) = scene.plot { stirs } else { &[] };
        let others = rolled.iter().map(|&(at, _)| at).filter(|&at| !scene.flock(at).is_pinned);
        let own = scene.is_alone_on_its_node(self.pod.flock).then_some(self.pod.flock);
        for flock in others.chain(own).map(|at| scene.flock(at)) {
            for &(_, class) in flock.anchored_on(node) {
                give_back(flocks.scale.needs(&flocks.cluster, class));
            }
            if flock.settling.sites.binary_search(&node).is_ok() {
                give_back(flock.mass.totals().collect());
            }
        }
        Some(Berth { node, cost: flocks.scale.cost_to_fill(&free, &self.needs, &self.mass)? })
    }

    /// The least weight that it takes to fill the berths that no limit can close.
    fn cost_to_shut(
        &self,
        berths: &[Berth],
        limits: &[&Limit],
        ceiling: Option<Ceiling>,
    ) -> Weight {
        let closed =
            limits.iter().map(|it| it.most_closed(self.scene, berths, ceiling)).collect_vec();
        std::array::from_fn(|measure| {
            let weight = self.mass.weight()[measure];
            // More than all the weight is as good as any more.
            let most = if weight > 0.0 { weight * 1.01 } else { 1.0 };
            let costs = || berths.iter().map(|berth| (berth.node, berth.cost[measure].min(most)));
            let dearest = |costs: Vec<f64>, count| -> f64 {
                costs.into_iter().k_largest_by(count, f64::total_cmp).sum()
            };
            let total: f64 = costs().map(|(_, cost)| cost).sum();
            let (mut left, mut nodes) = (total, self.scene.wild_nodes() as usize);
            for (limit, &domains) in limits.iter().zip(&closed) {
                if limit.is_by_node() {
                    nodes += domains;
                } else if domains > 0 {
                    left -= dearest(limit.by_domain(costs()), domains);
                }
            }
            left -= dearest(costs().map(|(_, cost)| cost).collect(), nodes.min(berths.len()));
            left - total * ROUNDING
        })
    }

    /// A pinned pod has no choice, so nothing may be able to take its node.
    fn fits_each_site(&mut self, stir: &Stir) -> bool {
        let (scene, class) = (self.scene, self.cycle_state.class);
        let flock = scene.flock(self.pod.flock);
        let is_plain = flock
            .workload
            .is_none_or(|id| controllers::rolls_plainly(self.cycle_state.cluster, id));
        // Two pinned flocks that roll together could each take the room that the other frees.
        let is_only_one = !matches!(scene.plot, Plot::Rollout([_, _, ..]));
        if !class.affinity.is_empty() || !class.hard_spread.is_empty() || !is_only_one {
            return false;
        }
        match scene.plot {
            // It is there from the start, and so is scheduled before all of lower priority.
            Plot::Settling if !flock.is_restless && is_plain => {
                self.mass = Mass::default();
                scene.spend(scene.flocks.all.len() / 4);
                for other in &scene.flocks.all {
                    let priority = |&it| self.cycle_state.cluster.class(it).priority;
                    if other.classes.iter().any(|it| priority(it) >= class.priority) {
                        self.mass.add(&other.mass, other.settling.pods.into());
                    }
                }
            }
            // It takes the room of a pod of the same template, around which the others were placed.
            Plot::Rollout(_) if !stir.surges && flock.anchored.is_empty() && !flock.is_restless => {
                self.mass = Mass::default();
            }
            _ => {}
        }
        scene.spend(stir.sites.len());
        let limits = self.limits.iter().collect_vec();
        stir.sites.iter().all(|&node| {
            let cost = self.berth(node, &limits).map(|it| self.cost_to_shut(&[it], &limits, None));
            cost.is_some_and(|cost| outweighs(cost, self.mass.weight()))
        })
    }
}
