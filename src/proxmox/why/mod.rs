//! The answer of `why`: the manager's choice for one resource, node by node.

mod nodes;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::cluster::Cluster;
use super::describe::{self, Obstacles};
use super::ids::{NodeId, ResourceId};
use super::manager::{Decided, Health, Manager, Mode, Outage, Selector, State};
use crate::answer::Why;
use crate::source::{InputError, Result};

struct NodeChoice<'a> {
    manager: &'a Manager,
    health: Health<'a>,
    cluster: &'a Cluster,
    selector: Selector<'a>,
    resource: ResourceId,
    choice: Option<(NodeId, Decided)>,
    preferred: FixedBitSet,
    scores: Vec<f64>,
}

pub fn why(cluster: &Arc<Cluster>, resource: ResourceId) -> Result<Why> {
    let id = cluster.resource_name(resource).to_owned();
    if cluster.nodes.is_empty() {
        let error = InputError::new("nothing lists the Proxmox nodes");
        return Err(error.help("add corosync.conf, or pass --nodes"));
    }
    if !cluster.resources[resource].is_managed() {
        let error = InputError::new(format!("HA does not manage {id}, so no rule applies to it"));
        return Err(error.help("it must be in ha/resources.cfg, in a state other than `ignored`"));
    }
    let manager = Manager::new(cluster.clone());
    let selector = manager.selector();
    let is_recovering = manager.service(resource).state == State::Recovery;
    let choice = selector.select(resource, if is_recovering { Mode::Best } else { Mode::Stay });
    let (preferred, scores) = (selector.preferred(resource), selector.scores(resource));
    let case = NodeChoice {
        manager: &manager,
        health: manager.health(),
        cluster,
        selector,
        resource,
        choice,
        preferred,
        scores,
    };
    let obstacles = || Obstacles::new(&case.selector, resource).describe(cluster);
    Ok(Why {
        id,
        summary: [Some(case.standing()), case.partners(), case.after_failure()]
            .into_iter()
            .flatten()
            .collect(),
        nodes: cluster.node_ids().map(|node| case.judge(node)).collect(),
        best: choice.iter().map(|&(node, _)| cluster.node_name(node).to_owned()).collect(),
        message: choice.is_none().then(obstacles),
        preemption: None,
    })
}

impl NodeChoice<'_> {
    fn standing(&self) -> String {
        let (name, service) =
            (self.cluster.titled(self.resource), self.manager.service(self.resource));
        let winner = self.choice.map(|(node, _)| self.cluster.node_name(node));
        let Some(node) = service.node else {
            return format!(
                "The input does not say where {name} is, so this is the choice as in recovery."
            );
        };
        let (here, is_up) = (self.cluster.node_name(node), self.manager.node(node).up);
        match winner {
            _ if !self.manager.has_quorum() => {
                format!(
                    "{name} is listed on {here}, but there is {}.",
                    describe::lost_quorum(self.manager)
                )
            }
            _ if self.manager.disarmed().is_some() => {
                format!("{name} is on {here}. HA is disarmed, so nothing moves it.")
            }
            _ if service.state == State::Error => {
                format!(
                    "{name} is in the error state on {here}. Nothing moves it until it is disabled."
                )
            }
            Some(winner) if !is_up => {
                format!("{name} is on {here}, which is down; {winner} would take it.")
            }
            None if !is_up => {
                format!("{name} is on {here}, which is down, and no node would take it.")
            }
            _ if !service.should_run() => {
                format!("{name} is stopped on {here}. Rules move it only once it is started.")
            }
            Some(winner) if winner == here => format!("{name} is on {here}, and stays there."),
            Some(winner) => {
                format!("{name} is on {here}, and the manager will move it to {winner}.")
            }
            None => format!("{name} is on {here}. No node fits, so it stays there regardless."),
        }
    }

    /// Whom it is kept with and apart from, which the table shows only where they have a place.
    fn partners(&self) -> Option<String> {
        let (cluster, rules) = (self.cluster, &self.cluster.rules);
        let together =
            rules.kept_with(&self.resource).iter().copied().filter(|&it| it != self.resource);
        let apart = rules.negative_partners(self.resource).map(|(_, partner)| partner).unique();
        let sides = [
            ("with", cluster.resource_names(together)),
            ("apart from", cluster.resource_names(apart)),
        ];
        let sides = sides.iter().filter(|(_, names)| !names.is_empty());
        let kept = sides.map(|(how, names)| format!("{how} {names}")).join(", and ");
        (!kept.is_empty()).then(|| format!("It is kept {kept}."))
    }

    /// Where it goes if the node that it settles on fails.
    fn after_failure(&self) -> Option<String> {
        self.cluster.given_node(self.resource)?;
        let mut manager = self.manager.clone();
        manager.settle();
        let service = *manager.service(self.resource);
        let node = service.node.filter(|_| service.is_running() && manager.has_quorum())?;
        manager.set_up(node, false);
        manager.settle();
        let health = manager.health();
        let fate = match health.outage(self.resource) {
            None => format!(
                "it ends on {}",
                self.cluster.node_names(manager.service(self.resource).node)
            ),
            Some(Outage::NoQuorum) => format!("there is {}", describe::lost_quorum(&manager)),
            Some(outage) => {
                let why = describe::outage(&manager.selector(), &health, self.resource, outage);
                format!("it stays down: {why}")
            }
        };
        Some(format!("If {} fails, {fate}.", self.cluster.node_name(node)))
    }
}
