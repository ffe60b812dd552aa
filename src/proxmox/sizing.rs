//! What `size` needs of Proxmox: the input with other stand-ins, or with nodes copied or left out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::Proxmox;
use super::cluster::Cluster;
use super::declared::{AttachmentKind, Declared, NodeFacts, NodeList};
use super::ids::{NodeId, ResourceId};
use super::manager::Manager;
use super::read::add_stand_ins;
use crate::platform::{
    NodeDifference, NodeRange, Resized, SizeRequest, SizedNodes, Sizing, StandIn, copy_name,
};
use crate::source::{Result, limits};
use crate::verify::Cause;
use crate::words;

pub struct Resizer {
    given: Arc<Cluster>,
    changes: BTreeMap<String, Declared>,
    /// `None` if the input lists its nodes.
    stand_in: Option<StandIn>,
    leaving: Vec<String>,
    copying: Vec<String>,
    /// The rules that Proxmox keeps if there are nodes enough.
    wanted_rules: BTreeSet<String>,
    range: NodeRange,
}

impl Resizer {
    pub(super) fn new(input: &Proxmox, request: &SizeRequest) -> Self {
        let given = &input.cluster;
        let is_listed = !given.nodes.is_empty() && !given.declared.has_stand_ins();
        let zones = given.nodes.iter().map(|node| &node.zone).unique().count();
        // Past this, each guest has a node and a spare one, and the nodes that are left a majority.
        let plenty = 2 * (given.resources.len() + request.question.failures) + 3;
        let plenty = plenty.saturating_mul(zones.max(request.stand_in.zones.unwrap_or(1)));
        let most = (given.nodes.len() + plenty).min(limits::PROXMOX_NODES);
        let listed = given.node_ids().filter(|_| is_listed);
        let (kept, removable): (Vec<_>, Vec<_>) = listed.partition(|&node| is_needed(given, node));
        let names =
            |ids: Vec<NodeId>| ids.iter().map(|&it| given.node_name(it).to_owned()).collect_vec();
        let kinds = given.nodes.iter().map(|it| words::gibibytes(it.size.bytes)).unique().count();
        let least = kept.len().max(1);
        let mut resizer = Self {
            given: given.clone(),
            changes: input.changes.clone(),
            stand_in: (!is_listed).then(|| named_by_rules(request.stand_in, given)),
            leaving: names(leaving(given, removable)),
            copying: names(copying(given, most.saturating_sub(given.nodes.len()))),
            wanted_rules: BTreeSet::new(),
            range: NodeRange {
                nodes: if is_listed { SizedNodes::Listed { kinds } } else { SizedNodes::StandIns },
                now: Some(given.nodes.len()).filter(|&count| count > 0),
                kept: names(kept),
                least,
                counted: least,
                most,
            },
        };
        let largest = Cluster::new(resizer.declared(most));
        resizer.wanted_rules = rules_in_force(&largest).collect();
        resizer.range.counted = least.max(resizer.counted(&largest));
        resizer
    }

    /// Proxmox drops a negative rule that has more resources than there are nodes.
    fn counted(&self, largest: &Cluster) -> usize {
        let rules = &largest.rules;
        let negative = rules.in_force().filter(|&rule| rules.enabled.is_negative(rule));
        negative.map(|rule| rules.enabled.members(rule).len()).max().unwrap_or(0)
    }

    fn declared(&self, count: usize) -> Declared {
        let mut declared = self.given.declared.clone();
        if let Some(stand_in) = &self.stand_in {
            declared.node_lists.remove(&NodeList::StandIn);
            declared.nodes.values_mut().for_each(|facts| facts.zone = None);
            add_stand_ins(&mut declared, &stand_in.resized(count));
            return declared;
        }
        let NodeDifference { left_out, copied } = self.difference(count);
        for names in declared.node_lists.values_mut() {
            names.retain(|name| !left_out.contains(name));
        }
        for original in copied.iter().filter_map(|name| self.given.find_node(name)) {
            add_copy(&mut declared, &self.given, original);
        }
        declared
    }

    /// The guests of the nodes that are left out get other nodes: those under HA where the manager
    /// would recover them, and the others where most memory is free.
    fn with_guests_moved(&self, cluster: Cluster) -> Arc<Cluster> {
        let cluster = Arc::new(cluster);
        let has_lost_node = |&it: &ResourceId| {
            self.given.given_node(it).is_some() && cluster.given_node(it).is_none()
        };
        let moved = cluster.resource_ids().filter(has_lost_node).collect_vec();
        if moved.is_empty() {
            return cluster;
        }
        let (mut manager, mut declared) = (Manager::new(cluster.clone()), cluster.declared.clone());
        manager.settle();
        let free = |node: NodeId| {
            let used: f64 = manager.running_on(node).map(|it| cluster.resources[it].memory).sum();
            (node, cluster.nodes[node].size.bytes - used)
        };
        let mut free = cluster.node_ids().filter(|&it| manager.node(it).up).map(free).collect_vec();
        for guest in moved {
            let node = manager.service(guest).node.or_else(|| {
                let is_unmanaged = !cluster.resources[guest].is_managed();
                let (node, free) =
                    free.iter_mut().filter(|_| is_unmanaged).max_by(|a, b| a.1.total_cmp(&b.1))?;
                *free -= cluster.resources[guest].memory;
                Some(*node)
            });
            let (id, Some(node)) = (cluster.resource_name(guest), node) else { continue };
            let in_status = declared.services.get_mut(id).map(|status| &mut status.node);
            let in_config = declared.guests.get_mut(id).and_then(|guest| guest.node.as_mut());
            for written in in_status.into_iter().chain(in_config) {
                cluster.node_name(node).clone_into(&mut written.text);
            }
            // Their measured use comes along.
            let facts = declared.nodes.get_mut(cluster.node_name(node));
            if let Some(measured) = facts.and_then(|facts| facts.measured.as_mut()) {
                *measured = *measured + cluster.resources[guest].measured;
            }
        }
        Arc::new(Cluster::new(declared))
    }
}

impl Sizing for Resizer {
    fn range(&self) -> &NodeRange {
        &self.range
    }

    fn with(&self, count: usize) -> Result<Resized> {
        let cluster = Cluster::new(self.declared(count));
        let rules = &cluster.rules;
        let is_dropped = |&rule: &_| {
            !rules.is_in_force(rule) && self.wanted_rules.contains(rules.enabled.name(rule))
        };
        if let Some(rule) = rules.enabled.ids().find(is_dropped).map(|id| rules.enabled.get(id)) {
            return Ok(Resized::DropsRule(Cause::Worded {
                summary: format!("Proxmox drops the rule {} for want of nodes", rule.name.text),
                places: vec![(
                    rule.resources_span,
                    "these can no longer be placed as it asks".to_owned(),
                )],
            }));
        }
        let cluster = self.with_guests_moved(cluster);
        Ok(Resized::Cluster(Box::new(Proxmox { cluster, changes: self.changes.clone() })))
    }

    fn difference(&self, count: usize) -> NodeDifference {
        match self.stand_in {
            Some(_) => NodeDifference::default(),
            None => {
                NodeDifference::new(self.given.nodes.len(), count, &self.leaving, &self.copying)
            }
        }
    }
}

/// Without `--nodes`, the first stand-ins are those that node rules name, unless those are `node1`...
fn named_by_rules(stand_in: &StandIn, cluster: &Cluster) -> StandIn {
    let rules = cluster.rules.enabled.ids().filter_map(|it| cluster.rules.enabled.node_rule(it));
    let named: BTreeSet<_> = rules.flat_map(|rule| &rule.nodes).map(|it| &it.name.text).collect();
    let is_default =
        |name: &&String| name.strip_prefix("node").is_some_and(|it| it.parse::<u32>().is_ok());
    match stand_in.names.is_empty() && !named.iter().any(is_default) {
        true => StandIn { names: named.into_iter().cloned().collect(), ..stand_in.clone() },
        false => stand_in.clone(),
    }
}

fn rules_in_force(cluster: &Cluster) -> impl Iterator<Item = String> {
    cluster.rules.in_force().map(|rule| cluster.rules.enabled.name(rule).to_owned())
}

/// Whether it has a Ceph monitor, or a guest with a device or disk that no other node has.
fn is_needed(cluster: &Cluster, node: NodeId) -> bool {
    let (declared, name) = (&cluster.declared, cluster.node_name(node));
    let guests = cluster
        .resource_ids()
        .filter(|&it| cluster.given_node(it).is_some_and(|(on, _)| on == node));
    let mut attachments = guests.flat_map(|it| &cluster.resources[it].attachments);
    declared.ceph_monitors.contains(name)
        || attachments.any(|it| match &it.kind {
            AttachmentKind::Device | AttachmentKind::HostPath | AttachmentKind::Mapped(_) => true,
            _ => it.storage().and_then(|it| declared.storages.get(it)).is_some_and(|storage| {
                storage.nodes.is_some()
                    || storage.local && matches!(it.kind, AttachmentKind::Volume { .. })
            }),
        })
}

/// First those that are down, then those that fewest rules ask for, from the largest zone and
/// with the least memory.
fn leaving(cluster: &Cluster, mut removable: Vec<NodeId>) -> Vec<NodeId> {
    let mut zones = cluster.nodes.iter().counts_by(|node| &node.zone);
    let rules = cluster.rules.in_force().filter_map(|rule| cluster.rules.enabled.node_rule(rule));
    let asked = rules.filter(|rule| !rule.negative).flat_map(|rule| &rule.nodes);
    let asked = asked.counts_by(|node| &node.name.text);
    let next = || {
        let at = removable.iter().position_min_by_key(|&id| {
            let node = &cluster.nodes[id];
            let is_up = cluster.declared.nodes.get(&node.name).is_none_or(|facts| !facts.down);
            (
                is_up,
                asked.get(&node.name),
                Reverse(zones[&node.zone]),
                node.size.bytes as u64,
                Reverse(id),
            )
        })?;
        let node = removable.remove(at);
        zones.entry(&cluster.nodes[node].zone).and_modify(|size| *size -= 1);
        Some(node)
    };
    std::iter::from_fn(next).collect()
}

/// The largest node of the smallest zone.
fn copying(cluster: &Cluster, copies: usize) -> Vec<NodeId> {
    let mut zones = cluster.nodes.iter().counts_by(|node| &node.zone);
    let next = || {
        let key = |&id: &NodeId| {
            (zones[&cluster.nodes[id].zone], Reverse(cluster.nodes[id].size.bytes as u64))
        };
        let node = cluster.node_ids().min_by_key(key)?;
        zones.entry(&cluster.nodes[node].zone).and_modify(|size| *size += 1);
        Some(node)
    };
    std::iter::from_fn(next).take(copies).collect()
}

/// It has the size, zone and storages of the original, one vote, and no guests. No rule names it.
fn add_copy(declared: &mut Declared, cluster: &Cluster, original: NodeId) {
    let (model, Some(&list)) = (&cluster.nodes[original], declared.node_lists.keys().next()) else {
        return;
    };
    let name = copy_name(&model.name, |name| declared.nodes.contains_key(name));
    let given = declared.nodes.get(&model.name).cloned().unwrap_or_default();
    *declared.list_node(list, &name) = NodeFacts {
        size: given.size,
        measured: given.measured.map(|_| model.overhead),
        zone: given.zone,
        ..NodeFacts::default()
    };
    let restricted = declared.storages.values_mut().filter_map(|storage| storage.nodes.as_mut());
    restricted
        .filter(|nodes| nodes.contains(&model.name))
        .for_each(|nodes| nodes.push(name.clone()));
}
