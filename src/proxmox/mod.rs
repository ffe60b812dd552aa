//! Proxmox VE's HA rules and manager, as of pve-ha-manager 5.2.5.
//!
//! `read` fills a `Declared`, by name and with spans. `cluster` numbers it, and `rules` works out
//! what is in force. `manager` says what will happen, `placement` what could.

mod analysis;
mod assumptions;
mod attachments;
mod checks;
mod cluster;
mod commands;
mod declared;
mod describe;
mod guests;
mod ids;
mod listing;
mod lookup;
mod manager;
mod placement;
mod read;
mod rules;
mod separation;
mod simulation;
mod sizing;
#[cfg(test)]
mod tests;
mod verify;
mod why;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::cluster::Cluster;
use self::declared::{Declared, Rule};
use self::read::ProxmoxReader;
use self::simulation::ProxmoxSimulation;
use crate::answer::{RuleSet, Why};
use crate::finding::{Checked, Finding, Notes, ProxmoxReason};
use crate::platform::{Platform, PlatformKind, Registration, SizeRequest, Sizing};
use crate::sim::{LookupError, Simulation};
use crate::source::{Result, Sources};
use crate::verify::impact::Grid;
use crate::verify::{PlatformResult, Question, Watcher};

pub use self::guests::GuestFacts;

pub use self::simulation::Power;
pub use self::verify::ProxmoxWorld;

pub const PLATFORM: Registration = Registration {
    kind: PlatformKind::Proxmox,
    reader: || Box::new(ProxmoxReader::default()),
    checks: checks::docs,
};

#[derive(Clone)]
pub struct Proxmox {
    cluster: Arc<Cluster>,
    /// What each `apply` event brings, by the name of its file.
    changes: BTreeMap<String, Declared>,
}

impl Platform for Proxmox {
    fn kind(&self) -> PlatformKind {
        PlatformKind::Proxmox
    }

    fn checked(&self) -> Checked {
        let managed = self.cluster.resources.iter().filter(|it| it.request.is_some());
        Checked {
            workloads: managed.count() + self.cluster.services.len(),
            nodes: self.cluster.nodes.len(),
        }
    }

    fn lint(&self, _: &Sources, notes: &mut Notes) -> Result<Vec<Finding>> {
        assumptions::for_lint(&self.cluster, notes);
        Ok(checks::run(&self.cluster, notes))
    }

    fn rules(&self, notes: &mut Notes) -> Result<Option<RuleSet>> {
        assumptions::for_rules(&self.cluster, notes);
        listing::rule_set(&self.cluster).map(Some)
    }

    fn rules_cfg(&self, notes: &mut Notes) -> Option<String> {
        assumptions::for_written_rules(&self.cluster, notes);
        let rules = self.cluster.declared.rules_after_migration();
        let has_nodes = |rule: &&Rule| rule.node_rule().is_none_or(|it| !it.nodes.is_empty());
        Some(write::rules_cfg(rules.values().filter(has_nodes)))
    }

    fn why(&self, id: &str, notes: &mut Notes) -> Result<Why, LookupError> {
        let why = why::why(&self.cluster, lookup::resource(&self.cluster, id)?)?;
        assumptions::for_simulation(&self.cluster, notes);
        Ok(why)
    }

    fn simulation(&self, notes: &mut Notes) -> Result<Option<Box<dyn Simulation + '_>>> {
        let simulation = || ProxmoxSimulation::new(&self.cluster, &self.changes);
        Ok(self.has_nodes(notes).then(|| Box::new(simulation()) as _))
    }

    fn impact(
        &self,
        _: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<Grid>> {
        let has_nodes = self.has_nodes(notes);
        Ok(has_nodes
            .then(|| verify::impact(&self.cluster, &self.changes, question, watcher, notes)))
    }

    fn verify(
        &self,
        _: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<PlatformResult>, LookupError> {
        let has_nodes = self.has_nodes(notes);
        has_nodes
            .then(|| verify::run(&self.cluster, &self.changes, question, watcher, notes))
            .transpose()
    }

    fn sizing(&self, request: &SizeRequest) -> Result<Option<Box<dyn Sizing>>> {
        Ok(request.pool.is_none().then(|| Box::new(sizing::Resizer::new(self, request)) as _))
    }
}

impl Proxmox {
    /// Without any, no resource is checked.
    fn has_nodes(&self, notes: &mut Notes) -> bool {
        if self.cluster.nodes.is_empty() {
            let reason = ProxmoxReason::NoNodes;
            let managed = self.cluster.resources.iter().filter(|it| it.is_managed());
            managed.for_each(|it| notes.not_checked(&it.id, None, reason.clone()));
        }
        !self.cluster.nodes.is_empty()
    }
}
