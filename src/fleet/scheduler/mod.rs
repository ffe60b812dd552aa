//! KubeFleet's scheduling cycles for one placement, after `pkg/scheduler/framework`.

mod filters;
mod property;
mod ranking;
mod refusal;
mod spread;

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

pub use property::Abort;
pub use ranking::{Preferences, Rank};
pub use refusal::{Filter, Refusal};
pub use spread::Spreads;

use super::hub::{Members, Slot};
use super::input::ClusterId;
use super::placement::Score;
use super::policy::PlacementType;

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
    pub slot: &'a Slot,
    pub namespace: Namespace<'a>,
}

/// The clusters that a placement gains, in the order picked.
pub type Picks = Vec<(ClusterId, Score)>;

impl Cycle<'_> {
    /// Runs cycles until the placement is full or no cluster is left for it.
    pub fn pick(&self) -> Result<Picks, Abort> {
        let unscored =
            |ids: Vec<ClusterId>| ids.into_iter().map(|id| (id, Score::default())).collect();
        match *self.slot.spec.policy.kind {
            PlacementType::All => self.candidates().map(unscored),
            PlacementType::Fixed => Ok(unscored(self.named_and_eligible())),
            PlacementType::Best => match self.slot.lacking() {
                0 => Ok(Vec::new()),
                lacking => self.pick_best(lacking),
            },
        }
    }

    fn named_and_eligible(&self) -> Vec<ClusterId> {
        (self.slot.spec.policy.cluster_names.iter())
            .filter_map(|name| self.members.named(name))
            .filter(|member| member.unfit().is_none() && !self.slot.holds(member.id))
            .map(|member| member.id)
            .collect()
    }

    /// The clusters that pass every filter but spread.
    fn candidates(&self) -> Result<Vec<ClusterId>, Abort> {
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
    fn pick_best(&self, lacking: usize) -> Result<Picks, Abort> {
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
        while picks.len() < lacking {
            let offers = groups.iter().enumerate().filter_map(|(group, ranks)| {
                let rank = ranks.last()?;
                Some((rank.with_spread(spreads.score(rank.cluster).ok()?), group))
            });
            let Some((winner, group)) = offers.max() else { break };
            groups[group].pop();
            spreads.count(winner.cluster);
            picks.push((winner.cluster, winner.score));
            // With spread each pick is a cycle, and the first gives up the old policy's clusters.
            if picks.len() == 1 && !self.slot.spec.policy.spread.is_empty() {
                for group in &mut groups {
                    group.iter_mut().for_each(|rank| rank.held_before = false);
                    group.sort_unstable();
                }
            }
        }
        Ok(picks)
    }
}
