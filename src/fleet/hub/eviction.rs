//! Evictions and drains, after `pkg/controllers/clusterresourceplacementeviction` and
//! `kubectl fleet draincluster`.

use std::fmt;

use itertools::Itertools;

use super::{Hub, Move};
use crate::fleet::model::{Batch, ClusterId, DisruptionBudget, DisruptionLimit, PlacementType};
use crate::fleet::state::HubPlacement;
use crate::meta::ObjectName;

/// Why a placement stays on a cluster that it was to leave.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blocker {
    PickFixed,
    Namespaced,
    NotRolledOut,
    DisruptionBudget,
    InvalidDisruptionBudget,
    ToleratesCordon,
}

impl Blocker {
    pub fn is_budget(self) -> bool {
        matches!(self, Self::DisruptionBudget | Self::InvalidDisruptionBudget)
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::PickFixed => "KubeFleet cannot evict a PickFixed placement",
            Self::Namespaced => "KubeFleet cannot evict a ResourcePlacement",
            Self::NotRolledOut => "it cannot be evicted before it is rolled out there",
            Self::DisruptionBudget => "its disruption budget allows no eviction",
            Self::InvalidDisruptionBudget => "its disruption budget is not valid for PickAll",
            Self::ToleratesCordon => "it tolerates the cordon taint, and is picked again",
        })
    }
}

#[derive(Clone)]
pub struct Blocked {
    pub placement: ObjectName,
    pub cluster: ClusterId,
    pub blocker: Blocker,
}

/// What some evictions did.
#[derive(Default)]
pub struct Evicted {
    pub moves: Vec<Move>,
    pub blocked: Vec<Blocked>,
}

/// How many more of its clusters the placement may lose.
pub fn disruptions_allowed(budget: &DisruptionBudget, placement: &HubPlacement) -> usize {
    let wanted = placement.wanted() as u32;
    match budget.limit.map(|limit| limit.value) {
        Some(DisruptionLimit::MinAvailable(least)) => {
            placement.rolled_out.count().saturating_sub(least.rounded_up(wanted) as usize)
        }
        Some(DisruptionLimit::MaxUnavailable(most)) => {
            (most.rounded_up(wanted) as usize).saturating_sub(placement.to_add().len())
        }
        None => 0,
    }
}

impl Hub<'_> {
    /// Schedules the input, and then runs the evictions that it has.
    pub fn settle_input(&mut self) -> Evicted {
        let moves = self.schedule_all();
        let evicted = self.run_evictions(&self.fleet().input);
        Evicted { moves: moves.into_iter().chain(evicted.moves).collect(), ..evicted }
    }

    pub fn eviction_blocker(
        &self,
        placement: &HubPlacement,
        cluster: ClusterId,
    ) -> Option<Blocker> {
        if placement.spec.namespace().is_some() {
            return Some(Blocker::Namespaced);
        } else if placement.kind() == PlacementType::PickFixed {
            return Some(Blocker::PickFixed);
        } else if !placement.is_on(cluster) {
            return Some(Blocker::NotRolledOut);
        }
        let budget = self.disruption_budgets.get(&placement.spec.meta.name)?;
        if placement.kind() == PlacementType::PickAll && budget.error_with_pick_all().is_some() {
            return Some(Blocker::InvalidDisruptionBudget);
        }
        (disruptions_allowed(budget, placement) == 0).then_some(Blocker::DisruptionBudget)
    }

    /// An eviction of a placement that is not on the cluster does nothing.
    pub fn run_evictions(&mut self, batch: &Batch) -> Evicted {
        let mut evicted = Evicted::default();
        for eviction in batch.evictions.iter() {
            if let Some(cluster) = self.fleet().cluster_id(&eviction.cluster) {
                self.evict_all(vec![eviction.placement.value.clone()], cluster, &mut evicted);
            }
        }
        evicted
    }

    /// Taints the clusters, and evicts every ClusterResourcePlacement from each in turn.
    pub fn drain(&mut self, clusters: &[ClusterId]) -> Evicted {
        clusters.iter().for_each(|&id| self.members.set_cordoned(id, true));
        let mut evicted = Evicted::default();
        for &cluster in clusters {
            let names = self.placements.keys().filter(|name| name.namespace.is_none()).cloned();
            let gone = self.evict_all(names.collect(), cluster, &mut evicted);
            // A ResourcePlacement goes only if its namespace does.
            let staying =
                self.placements.iter().filter(|(_, one)| self.has_resources(one, cluster));
            for (name, _) in staying {
                let blocker = match name.namespace {
                    Some(_) => Blocker::Namespaced,
                    None if gone.binary_search(name).is_ok() => Blocker::ToleratesCordon,
                    None => continue,
                };
                evicted.blocked.push(Blocked { placement: name.clone(), cluster, blocker });
            }
        }
        self.blocked_drains.extend(evicted.blocked.iter().cloned());
        evicted
    }

    /// Returns the placements that were evicted, in the order given.
    fn evict_all(
        &mut self,
        names: Vec<ObjectName>,
        cluster: ClusterId,
        evicted: &mut Evicted,
    ) -> Vec<ObjectName> {
        let bound = names.into_iter().filter_map(|name| {
            let placement = self.placements.get(&name)?;
            (placement.holds(cluster) || placement.is_on(cluster))
                .then(|| (self.eviction_blocker(placement, cluster), name))
        });
        let mut gone = Vec::new();
        for (blocker, placement) in bound.collect_vec() {
            match blocker {
                Some(blocker) => evicted.blocked.push(Blocked { placement, cluster, blocker }),
                None => {
                    evicted.moves.extend(self.delete_binding(&placement, cluster));
                    gone.push(placement);
                }
            }
        }
        evicted.moves.extend(self.schedule(gone.clone()));
        gone
    }
}
