//! What `verify` needs of Proxmox. The manager leaves nothing to chance, so playing a scenario
//! once decides it.

mod cause;
mod failure;
mod proof;
mod remedy;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use itertools::Itertools;

pub use self::failure::Failure;
use super::assumptions;
use super::cluster::Cluster;
use super::ids::{NodeId, ResourceId, RuleId};
use super::manager::{Manager, State};
use crate::finding::Notes;
use crate::platform::PlatformKind;
use crate::sim::{Chooser, LookupError};
use crate::verify::{
    self, Claim, Counterexample, Loss, Outline, Played, Proof, Proposal, Question, Require, Site,
    Trial, Watcher, World,
};

/// About how often the manager looks at each resource in one scenario.
const STEPS_PER_RESOURCE: u64 = 4;

pub fn run(
    cluster: &Arc<Cluster>,
    question: &Question,
    watcher: Watcher,
    notes: &mut Notes,
) -> Result<Claim, LookupError> {
    let claim = verify::verify(&ProxmoxWorld::new(cluster.clone()), question, watcher, notes)?;
    assumptions::of_simulation(cluster, notes);
    if question.failures > 0 {
        match question.require {
            Require::Recovery => assumptions::of_quorum(cluster, notes),
            Require::Uptime => notes.add(
                "--require uptime judges the instant of failure. A Proxmox cluster that loses \
                 quorum stops a minute later, which only --require recovery checks.",
            ),
        }
    }
    Ok(claim)
}

#[derive(Clone)]
struct ProxmoxWorld {
    manager: Manager,
    /// Whether the rules sent resources round in circles in the first settling.
    is_restless: bool,
}

/// What a scenario loses, and the state that it ends in.
enum Ending {
    Down(Manager, Vec<ResourceId>),
    Staying(Manager, Vec<ResourceId>),
    /// Negative rules, each with its running resources, all of which were on the failed nodes.
    Dark(Vec<(RuleId, Vec<ResourceId>)>),
}

impl ProxmoxWorld {
    fn new(cluster: Arc<Cluster>) -> Self {
        Self { manager: Manager::new(cluster), is_restless: false }
    }

    fn cluster(&self) -> &Cluster {
        self.manager.cluster()
    }

    fn steps(&self) -> u64 {
        (self.cluster().nodes.len() + self.cluster().resources.len()) as u64 * STEPS_PER_RESOURCE
    }

    /// Each negative rule in force that has several running resources, with those.
    fn kept_apart(&self) -> impl Iterator<Item = (RuleId, Vec<ResourceId>)> {
        let rules = &self.cluster().rules;
        let runs = |it: &ResourceId| {
            let service = self.manager.service(*it);
            service.is_managed() && service.is_running()
        };
        let negative = rules.in_force().filter(|&rule| rules.enabled.is_negative(rule));
        negative
            .map(move |rule| {
                (rule, rules.enabled.members(rule).iter().copied().filter(runs).collect_vec())
            })
            .filter(|(_, running)| running.len() > 1)
    }

    fn ending(&self, trial: &Trial, require: Require) -> Ending {
        let manager = &self.manager;
        match (trial, require) {
            (Trial::Settle | Trial::Rollout(_), _) => {
                let is_moving = |state| self.is_restless && matches!(state, State::Migrate { .. });
                let moving = manager.resources_where(|it| is_moving(it.state));
                Ending::Down(manager.clone(), manager.lost().merge(moving).dedup().collect())
            }
            (Trial::Fail(nodes), Require::Recovery) => {
                let failure = Failure::play(manager, nodes.iter().copied().map(NodeId::new));
                let lost = failure.lost(manager);
                Ending::Down(failure.after, lost)
            }
            (Trial::Fail(nodes), Require::Uptime) => {
                let is_struck = |it: &ResourceId| {
                    let node = manager.service(*it).node;
                    node.is_some_and(|node| nodes.binary_search(&node.index()).is_ok())
                };
                Ending::Dark(
                    self.kept_apart().filter(|(_, set)| set.iter().all(is_struck)).collect(),
                )
            }
            (Trial::Drain(node), _) => {
                let (mut after, node) = (manager.clone(), NodeId::new(*node));
                after.set_maintenance(node, true);
                after.settle();
                let staying = after.running_on(node).filter(|_| after.has_quorum()).collect();
                Ending::Staying(after, staying)
            }
        }
    }
}

impl World for ProxmoxWorld {
    type Change = remedy::Change;

    fn outline(&self, question: &Question) -> Outline {
        let cluster = self.cluster();
        let site = |node: NodeId| Site {
            name: cluster.node_name(node).to_owned(),
            domain: question
                .domain
                .as_ref()
                .and_then(|key| cluster.label(node, key))
                .map(Into::into),
            is_up: self.manager.node(node).up,
        };
        Outline {
            platform: PlatformKind::Proxmox,
            noun: "node",
            nodes: cluster.node_ids().map(site).collect(),
            has_drains: true,
            rollouts: Vec::new(),
            has_ties: false,
            requirement: match question.require {
                Require::Recovery => "every resource that should run is recovered",
                Require::Uptime => "one of each set of resources kept apart stays up",
            },
        }
    }

    fn settle(&mut self, _: &mut dyn Chooser) -> u64 {
        self.is_restless = self.manager.settle().endless;
        self.steps()
    }

    fn play(&mut self, trial: &Trial, require: Require, _: &mut dyn Chooser) -> Played {
        let lost = match self.ending(trial, require) {
            Ending::Down(_, lost) | Ending::Staying(_, lost) => lost,
            Ending::Dark(sets) => sets.into_iter().flat_map(|(_, set)| set).unique().collect(),
        };
        let lost = lost.into_iter().map(|it| self.cluster().resource_name(it).to_owned());
        Played { lost: lost.collect(), steps: self.steps() }
    }

    fn explain(&mut self, trial: &Trial, require: Require, _: &mut dyn Chooser) -> Vec<Loss> {
        match self.ending(trial, require) {
            Ending::Down(after, lost) => cause::of_being_down(&after, &lost),
            Ending::Staying(after, lost) => cause::of_staying(&after, &lost),
            Ending::Dark(sets) => cause::of_going_dark(&self.manager, &sets),
        }
    }

    fn proof<'a>(&'a self, question: &'a Question) -> Box<dyn Proof + 'a> {
        Box::new(proof::Margins::new(self, question))
    }

    fn proposals(
        &self,
        question: &Question,
        found: &[Counterexample],
    ) -> Vec<Proposal<Self::Change>> {
        remedy::proposals(self.cluster(), question, found)
    }

    fn changed(&self, changes: &[&Self::Change]) -> Option<Self> {
        remedy::apply(self.cluster(), changes).map(|cluster| Self::new(Arc::new(cluster)))
    }
}
