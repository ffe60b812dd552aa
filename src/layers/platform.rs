//! Kubernetes for the commands, where it rests on Proxmox.

use super::KubernetesOnProxmox;
use super::guests::Guest;
use super::hosts::Hosts;
use super::remedy::Input;
use super::replicas_share_a_host;
use super::simulation::BothLayers;
use super::sizing::Resizer;
use super::world::{LayeredWorld, Subject};
use crate::answer::{RuleSet, Why};
use crate::finding::{Checked, Finding, Notes};
use crate::kube::KubeWorld;
use crate::platform::{Platform, PlatformKind, SizeRequest, Sizing};
use crate::sim::{Event, LookupError, Seeded, Simulation};
use crate::source::{Result, Sources};
use crate::verify::impact::{self, Grid};
use crate::verify::{self, PlatformResult, Question, ScenarioKind, Watcher};

impl KubernetesOnProxmox {
    fn hosts(&self) -> Hosts<'_> {
        Hosts { proxmox: self.proxmox.settled(), guests: &self.guests }
    }

    fn world<'a>(&'a self, kube: KubeWorld<'a>, subject: Subject) -> LayeredWorld<'a> {
        LayeredWorld::new(kube, self.hosts(), &self.dependencies, subject)
    }

    /// Each event, and after it what it does to the Nodes if it is one for Proxmox.
    fn as_kubernetes_sees(&self, question: &Question) -> Vec<Event> {
        let mut hosts = self.hosts();
        let events = question.events.iter().flat_map(|event| {
            let changes = hosts.apply(event, &mut Seeded(question.seed)).ok();
            [event.clone()].into_iter().chain(changes.map(|(_, changes)| Event::Machines(changes)))
        });
        events.collect()
    }
}

impl Platform for KubernetesOnProxmox {
    fn kind(&self) -> PlatformKind {
        PlatformKind::Kubernetes
    }

    fn runs_on(&self) -> Option<PlatformKind> {
        Some(PlatformKind::Proxmox)
    }

    fn checked(&self) -> Checked {
        self.kube.checked()
    }

    fn lint(&self, sources: &Sources, notes: &mut Notes) -> Result<Vec<Finding>> {
        let mut findings = self.kube.lint(sources, notes)?;
        let input = Input { kube: &self.kube.world(sources)?, hosts: &self.hosts() };
        findings.extend(replicas_share_a_host::run(input));
        Ok(findings)
    }

    fn rules(&self, notes: &mut Notes) -> Result<Option<RuleSet>> {
        self.kube.rules(notes)
    }

    fn why(&self, id: &str, notes: &mut Notes) -> Result<Why, LookupError> {
        self.kube.why(id, notes)
    }

    fn simulation(&self, notes: &mut Notes) -> Result<Option<Box<dyn Simulation + '_>>> {
        let hosts = Hosts { proxmox: self.proxmox.world(), guests: &self.guests };
        Ok(self.kube.simulation(notes)?.map(|kube| Box::new(BothLayers { hosts, kube }) as _))
    }

    fn impact(
        &self,
        sources: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<Grid>> {
        let world = self.world(self.kube.world(sources)?, Subject::Nodes);
        let grid =
            |_: &KubeWorld, notes: &mut Notes| impact::grid(&world, question, watcher, notes);
        Ok(Some(world.kube.graded(question, notes, grid)))
    }

    fn verify(
        &self,
        sources: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<PlatformResult>, LookupError> {
        let seen = Question { events: self.as_kubernetes_sees(question), ..question.clone() };
        let mut result = self.kube.verify(sources, &seen, watcher, notes)?;
        for example in result.iter_mut().flat_map(|it| &mut it.counterexamples) {
            example.events.retain(|event| !matches!(event, Event::Machines(_)));
        }
        Ok(result)
    }

    fn sizing(&self, request: &SizeRequest) -> Result<Option<Box<dyn Sizing>>> {
        Ok(self
            .kube
            .sizing(request)?
            .map(|kube| Box::new(Resizer { given: self.clone(), kube }) as _))
    }

    fn verify_hosts(
        &self,
        sources: &Sources,
        question: &Question,
        watcher: Watcher,
        notes: &mut Notes,
    ) -> Result<Option<PlatformResult>, LookupError> {
        // The pods of a guest that migrates notice nothing, and the claim about Proxmox covers that
        // it keeps running, provided that it judges that guest alone.
        let is_covered = |guest: &Guest| {
            guest.migrates_live && !guest.is_in_service && !question.ignored.contains(&guest.id)
        };
        let may_stop =
            !self.dependencies.is_empty() || !self.guests.by_node.values().all(is_covered);
        let (drains, upgrade) = (question.drains && may_stop, question.upgrade && may_stop);
        if question.failures == 0 && !drains && !upgrade {
            return Ok(None);
        }
        let question = Question { drains, upgrade, surge: 0, rollouts: false, ..question.clone() };
        let world = self.world(self.kube.world(sources)?, Subject::Hosts);
        let verify =
            |_: &KubeWorld, notes: &mut Notes| verify::verify(&world, &question, watcher, notes);
        let mut result = world.kube.graded(&question, notes, verify)?;
        notes.extend(&self.host_notes);
        result.coverage.retain(|row| row.kind != ScenarioKind::Settling);
        Ok(Some(result))
    }
}
