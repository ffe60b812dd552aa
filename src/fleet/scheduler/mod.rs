//! KubeFleet's scheduling cycles for one placement, after `pkg/scheduler/framework`.

mod affinity;
mod filters;
mod property;
mod ranking;
mod rejection;
mod spread;

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

pub use ranking::{Preferences, Rank};
pub use rejection::{Filter, Rejection};
pub use spread::Spreads;

use super::model::{ClusterId, PlacementType, Score};
use super::state::{CycleError, HubPlacement, Members, Picks};

/// Which clusters pass the namespace filter beyond those that list the namespace.
#[derive(Clone, Copy)]
pub enum Namespace<'a> {
    AsListed,
    /// A ClusterResourcePlacement has brought it to these.
    BroughtTo(&'a FixedBitSet),
    /// For asking what the filter costs a placement.
    Everywhere,
}

/// What a cycle sees.
#[derive(Clone, Copy)]
pub struct Cycle<'a> {
    pub members: &'a Members<'a>,
    pub placement: &'a HubPlacement,
    pub namespace: Namespace<'a>,
}

impl Cycle<'_> {
    /// Runs cycles until the placement is full or no cluster is left for it.
    pub fn pick(&self) -> Result<Picks, CycleError> {
        let unscored =
            |ids: Vec<ClusterId>| ids.into_iter().map(|id| (id, Score::default())).collect();
        match *self.placement.spec.policy.kind {
            PlacementType::PickAll => self.candidates().map(unscored),
            PlacementType::PickFixed => Ok(unscored(self.named_and_eligible())),
            PlacementType::PickN => match self.placement.missing() {
                0 => Ok(Vec::new()),
                missing => self.pick_best(missing),
            },
        }
    }

    fn named_and_eligible(&self) -> Vec<ClusterId> {
        (self.placement.spec.policy.cluster_names.iter())
            .filter_map(|name| self.members.named(name))
            .filter(|member| member.ineligible().is_none() && !self.placement.holds(member.id))
            .map(|member| member.id)
            .collect()
    }

    /// The clusters that pass every filter but spread.
    fn candidates(&self) -> Result<Vec<ClusterId>, CycleError> {
        let mut passed = Vec::new();
        for member in self.members.iter() {
            if self.filter(member)?.is_none() {
                passed.push(member.id);
            }
        }
        Ok(passed)
    }

    /// Only the spread score changes from pick to pick, and it is the same for all clusters that
    /// lie in the same domains. So each such group is ranked once, and offers its best.
    fn pick_best(&self, missing: usize) -> Result<Picks, CycleError> {
        let candidates = self.candidates()?;
        let preferences = Preferences::new(self)?;
        let mut spreads = Spreads::new(self);
        let mut groups: BTreeMap<Vec<Option<usize>>, Vec<Rank>> = BTreeMap::new();
        for member in candidates.into_iter().filter_map(|id| self.members.get(id)) {
            groups.entry(spreads.domains_of(member.id)).or_default().push(preferences.rank(member));
        }
        let mut groups: Vec<Vec<Rank>> = groups.into_values().collect();
        groups.iter_mut().for_each(|group| group.sort_unstable());

        let mut picks = Picks::new();
        while picks.len() < missing {
            let offers = groups.iter().enumerate().filter_map(|(group, ranks)| {
                let rank = ranks.last()?;
                Some((rank.with_spread(spreads.score(rank.cluster).ok()?), group))
            });
            let Some((winner, group)) = offers.max() else { break };
            groups[group].pop();
            spreads.count(winner.cluster);
            picks.push((winner.cluster, winner.score));
            // With spread each pick is a cycle, and the first gives up the old policy's clusters.
            if picks.len() == 1 && !self.placement.spec.policy.spread.is_empty() {
                for group in &mut groups {
                    group.iter_mut().for_each(|rank| rank.held_before = false);
                    group.sort_unstable();
                }
            }
        }
        Ok(picks)
    }
}
