//! KubeFleet: which member clusters a placement gets, and why not the others.
//!
//! The behaviour was read from KubeFleet's source at revision `e160c1c`.

mod assumptions;
mod checks;
mod hub;
mod model;
mod read;
mod scheduler;
mod shortfall;
mod simulation;
mod state;
mod verify;
mod why;

use crate::answer::{RuleSet, Why};
use crate::finding::{Checked, Finding, Notes};
use crate::platform::{Platform, PlatformKind, Registration};
use crate::sim::{LookupError, Simulation};
use crate::source::{Result, Sources};
use crate::verify::impact::Grid;
use crate::verify::{PlatformResult, Question, Watcher};
use hub::Hub;
use model::Fleet;

pub const PLATFORM: Registration = Registration {
    kind: PlatformKind::KubeFleet,
    reader: || Box::<read::FleetReader>::default(),
    checks: checks::docs,
};

impl Platform for Fleet {
    fn kind(&self) -> PlatformKind {
        PlatformKind::KubeFleet
    }

    fn checked(&self) -> Checked {
        let judged = self.input.placements.iter().filter(|one| one.unchecked().is_none());
        Checked { workloads: judged.count(), nodes: self.input.clusters.len() }
    }

    fn lint(&self, _: &Sources, notes: &mut Notes) -> Result<Vec<Finding>> {
        let mut hub = Hub::new(self);
        if self.has_clusters() {
            hub.settle_input();
        }
        hub.note_assumptions(notes);
        Ok(checks::run(&hub))
    }

    fn rules(&self, _notes: &mut Notes) -> Result<Option<RuleSet>> {
        Ok(None)
    }

    fn why(&self, id: &str, notes: &mut Notes) -> Result<Why, LookupError> {
        let hub = Hub::new(self);
        let answer = why::explain(&hub, hub.find_placement(id)?);
        hub.note_assumptions(notes);
        Ok(answer)
    }

    fn simulation(&self, notes: &mut Notes) -> Result<Option<Box<dyn Simulation + '_>>> {
        let hub = Hub::new(self);
        if !self.has_clusters() {
            hub.note_assumptions(notes);
            return Ok(None);
        }
        Ok(Some(Box::new(hub)))
    }

    fn impact(
        &self,
        _: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<Grid>> {
        let mut hub = Hub::new(self);
        let grid = self
            .has_clusters()
            .then(|| crate::verify::impact::grid(&hub, question, watcher, notes));
        hub.settle_input();
        hub.note_assumptions(notes);
        Ok(grid)
    }

    fn verify(
        &self,
        _: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<PlatformResult>, LookupError> {
        let hub = Hub::new(self);
        if !self.has_clusters() {
            hub.note_assumptions(notes);
            return Ok(None);
        }
        verify::run(hub, question, watcher, notes).map(Some)
    }
}
