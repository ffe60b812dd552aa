//! When automatic rebalancing acts: once the imbalance has lasted, and while nothing else moves.

use rustc_hash::FxHashSet;

use super::Rounds;
use crate::proxmox::declared::Scheduler;
use crate::proxmox::ids::ResourceId;
use crate::proxmox::manager::rebalance::Balance;
use crate::proxmox::manager::service::{Service, State};

/// A round takes ten seconds, and fencing about two minutes.
const ROUNDS_UNTIL_FENCING: u32 = 12;

/// Far more than a cluster needs to even out.
const ROUNDS_PER_RESOURCE: usize = 16;

#[derive(Default)]
pub struct Progress {
    rounds: u32,
    /// For how many rounds the imbalance has been above the threshold.
    held: u32,
    /// The resources whose queued move is the rebalancer's.
    pub moved: FxHashSet<ResourceId>,
}

impl Rounds<'_> {
    fn rebalances(&self) -> bool {
        let options = self.cluster.declared.scheduling.auto_rebalance;
        options.enabled
            && (options.threshold > 0.0 || options.margin > 0.0)
            && self.is_armed
            && self.usage.scheduler != Scheduler::Basic
    }

    pub(super) fn rebalancing_rounds(&self) -> usize {
        if self.rebalances() { self.services.len() * ROUNDS_PER_RESOURCE } else { 0 }
    }

    /// With nothing else going on, the rest of the hold duration passes at once.
    pub(super) fn rebalance_when_idle(&mut self) -> bool {
        let hold_rounds = self.cluster.declared.scheduling.auto_rebalance.hold_rounds;
        self.rebalancing.held > 0 && self.rebalance(hold_rounds - self.rebalancing.held)
    }

    /// Lets some rounds pass, and tells whether a move was queued.
    pub(super) fn rebalance(&mut self, rounds: u32) -> bool {
        let options = self.cluster.declared.scheduling.auto_rebalance;
        let moves = |it: &Service| it.queued.is_some() || matches!(it.state, State::Migrate { .. });
        self.rebalancing.rounds = self.rebalancing.rounds.saturating_add(rounds);
        let is_fencing_due =
            self.awaits_fencing && !self.fencing && self.rebalancing.rounds > ROUNDS_UNTIL_FENCING;
        if !self.rebalances() || is_fencing_due || self.services.iter().any(moves) {
            return false;
        }
        let selector = self.selector();
        let balance = Balance::new(&selector);
        let is_uneven = balance.imbalance() > options.threshold;
        let held = if is_uneven { self.rebalancing.held + rounds } else { 0 };
        let is_due = is_uneven && held >= options.hold_rounds;
        let best = is_due.then(|| balance.best_move()).flatten();
        let queued = best.and_then(|(leader, target)| {
            Some((leader, target, selector.movers(leader, target).ok()?))
        });
        self.rebalancing.held = if is_due { 0 } else { held };
        let Some((leader, target, movers)) = queued else { return false };
        if !self.try_migration(leader, target) {
            return false;
        }
        movers.iter().for_each(|&mover| self.services[mover].queued = Some(target));
        self.rebalancing.moved.extend(movers);
        true
    }
}
