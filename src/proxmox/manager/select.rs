//! Choosing a node for one resource. `simulate`, `why` and the checks all go through here.

use std::borrow::Cow;
use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::score::{TIE, scores};
use super::service::{Cause, Service};
use super::usage::Usage;
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::{NodeId, ResourceId, RuleId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode<'a> {
    /// Keep the current node if it will do.
    Stay,
    /// Take the best node, as in recovery.
    Best,
    /// Take the best node but for these, where its start failed.
    Except(&'a [NodeId]),
}

/// The step of the choice that settled it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decided {
    NoFailback,
    Partners,
    MaintenanceNode,
    AlreadyThere,
    Score { candidates: usize },
}

/// Why the manager rejects a migrate command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NotManaged,
    NotOnline,
    /// The node rule does not admit the target.
    NotAllowed(RuleId),
    /// Failback would bring it straight back to a node of higher priority.
    NotPreferred(RuleId),
    NegativePartner {
        rule: RuleId,
        partner: ResourceId,
    },
}

pub struct Selector<'a> {
    pub cluster: &'a Cluster,
    pub services: &'a Vec<Service>,
    pub usage: Cow<'a, Usage>,
}

impl Selector<'_> {
    pub fn select(&self, resource: ResourceId, mode: Mode) -> Option<(NodeId, Decided)> {
        let service = &self.services[resource];
        let current = service.node.filter(|_| mode == Mode::Stay);
        let separate = self.separate(resource);
        if let Some(node) = current.filter(|_| !self.cluster.resources[resource].failback) {
            let with_partner = self.together(resource).any(|(there, _)| there == node);
            if self.allows(resource, node) && (with_partner || !separate.contains(node.index())) {
                return Some((node, Decided::NoFailback));
            }
        }

        let mut candidates = self.preferred(resource);
        candidates.difference_with(&separate);
        if let Mode::Except(failed) = mode {
            failed.iter().for_each(|node| candidates.remove(node.index()));
        }
        let is_candidate = |node: &NodeId| candidates.contains(node.index());
        // With no partner on a candidate, a group is split rather than left unplaced.
        let partners = self.together(resource).filter(|(node, _)| is_candidate(node));
        if let Some((node, _)) = partners.min_by_key(|&(node, count)| (Reverse(count), node)) {
            return Some((node, Decided::Partners));
        }
        if let Some(node) = service.maintenance_node.filter(is_candidate) {
            return Some((node, Decided::MaintenanceNode));
        }
        if let Some(node) = current.filter(is_candidate) {
            return Some((node, Decided::AlreadyThere));
        }

        let first = candidates.minimum()?;
        let scores = self.scores(resource);
        let better =
            |best: usize, node: usize| if scores[node] > scores[best] + TIE { node } else { best };
        let best = NodeId::new(candidates.ones().fold(first, better));
        Some((best, Decided::Score { candidates: candidates.count_ones(..) }))
    }

    /// Whether nothing draws the resource from this node, so that [`Mode::Stay`] would keep it there.
    /// That is so for most, and this tells it without making sets of nodes.
    pub fn is_at_rest(&self, resource: ResourceId, node: NodeId) -> bool {
        let rules = &self.cluster.rules;
        let is_preferred = rules.bindings[resource].node_rule.is_none_or(|rule| {
            let tier = rules.tiers[rule].highest_tier(&self.usage.online);
            tier.is_some_and(|tier| tier.contains(node.index()))
        });
        let mut is_separate = false;
        self.for_each_separate(resource, |other| is_separate |= other == node);
        is_preferred
            && !is_separate
            && self.usage.is_online(node)
            && self.services[resource].maintenance_node.is_none()
            && self.together(resource).all(|(there, _)| there == node)
    }

    /// The resources that a migrate command moves: this one and its positive partners.
    pub fn movers(&self, resource: ResourceId, target: NodeId) -> Result<Vec<ResourceId>, Refusal> {
        let (rules, services) = (&self.cluster.rules, self.services);
        let is_there =
            |it: ResourceId| services[it].is_managed() && services[it].node == Some(target);
        if !services[resource].is_managed() {
            return Err(Refusal::NotManaged);
        }
        if !self.usage.is_online(target) {
            return Err(Refusal::NotOnline);
        }
        if is_there(resource) {
            return Ok(Vec::new());
        }
        if let Some(rule) = rules.bindings[resource].node_rule {
            if !self.allows(resource, target) {
                return Err(Refusal::NotAllowed(rule));
            }
            if self.cluster.resources[resource].failback
                && !self.preferred(resource)[target.index()]
            {
                return Err(Refusal::NotPreferred(rule));
            }
        }
        if let Some((rule, partner)) = rules.negative_partners(resource).find(|it| is_there(it.1)) {
            return Err(Refusal::NegativePartner { rule, partner });
        }
        let moves = |&it: &ResourceId| {
            services[it].is_managed() && services[it].node.is_some_and(|node| node != target)
        };
        Ok(rules.kept_with(&resource).iter().copied().filter(moves).collect())
    }

    pub fn scores(&self, resource: ResourceId) -> Vec<f64> {
        scores(self.cluster, &self.usage, resource)
    }

    /// Whether the node is online and the resource's node rule admits it.
    pub fn allows(&self, resource: ResourceId, node: NodeId) -> bool {
        let rules = &self.cluster.rules;
        self.usage.is_online(node)
            && rules.bindings[resource].node_rule.is_none_or(|rule| rules.tiers[rule].admits(node))
    }

    /// The allowed nodes of the highest priority.
    pub fn preferred(&self, resource: ResourceId) -> FixedBitSet {
        match self.cluster.rules.bindings[resource].node_rule {
            Some(rule) => self.cluster.rules.tiers[rule].highest(&self.usage.online),
            None => self.usage.online.clone(),
        }
    }

    /// How many positive partners are on, or heading for, each node.
    pub fn together(&self, resource: ResourceId) -> impl Iterator<Item = (NodeId, i32)> {
        let own = self.usage.occupied(&self.services[resource]).last();
        let group = self.cluster.rules.bindings[resource].group;
        let members = group.into_iter().flat_map(|group| self.usage.groups[group].heading.counts());
        let partners =
            members.map(move |(node, count)| (node, count - i32::from(own == Some(node))));
        partners.filter(|&(_, count)| count > 0)
    }

    /// The nodes that negative partners occupy.
    pub fn separate(&self, resource: ResourceId) -> FixedBitSet {
        let mut nodes = FixedBitSet::with_capacity(self.cluster.nodes.len());
        self.for_each_separate(resource, |node| nodes.insert(node.index()));
        nodes
    }

    fn for_each_separate(&self, resource: ResourceId, mut rule_out: impl FnMut(NodeId)) {
        let rules = &self.cluster.rules;
        if let Some(group) = rules.bindings[resource].group {
            self.usage.groups[group].kept_apart.counts().for_each(|(node, _)| rule_out(node));
        }
        for (_, other) in rules.named_apart(resource) {
            match rules.bindings[other].group {
                Some(group) => {
                    self.usage.groups[group].occupied.counts().for_each(|it| rule_out(it.0))
                }
                None if self.services[other].is_managed() => {
                    self.usage.occupied(&self.services[other]).for_each(&mut rule_out);
                }
                None => {}
            }
        }
    }

    /// A negative partner that occupies the node, and the rule that makes it one.
    pub fn partner_on(&self, resource: ResourceId, node: NodeId) -> Option<(RuleId, ResourceId)> {
        if !self.separate(resource).contains(node.index()) {
            return None;
        }
        self.cluster.rules.negative_partners(resource).find(|&(_, partner)| {
            let partner = &self.services[partner];
            partner.is_managed() && partner.occupied().contains(&Some(node))
        })
    }

    /// Why a running resource cannot stay on `node`, given that the choice fell elsewhere.
    pub fn cause_to_leave(&self, resource: ResourceId, node: NodeId, decided: Decided) -> Cause {
        let node_rule = self.cluster.rules.bindings[resource].node_rule;
        if !self.usage.is_online(node) {
            Cause::Maintenance
        } else if let Some((rule, partner)) = self.partner_on(resource, node) {
            Cause::Apart { rule, partner }
        } else if let Some(rule) = node_rule.filter(|_| !self.preferred(resource)[node.index()]) {
            Cause::NodeRule(rule)
        } else {
            self.cause_to_arrive(resource, decided)
        }
    }

    pub fn cause_to_arrive(&self, resource: ResourceId, decided: Decided) -> Cause {
        match (decided, self.cluster.rules.bindings[resource].node_rule) {
            (Decided::Partners, _) => Cause::Together,
            (Decided::MaintenanceNode, ..) => Cause::BackFromMaintenance,
            (_, Some(rule)) if self.preferred(resource).count_ones(..) == 1 => {
                Cause::NodeRule(rule)
            }
            (Decided::Score { candidates }, ..) => Cause::Score { candidates },
            _ => Cause::Score { candidates: 1 },
        }
    }
}
