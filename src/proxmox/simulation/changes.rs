//! The events that change the configuration, as the API takes them: `delete` and `apply`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Attempt, ProxmoxSimulation, refuse};
use crate::finding::ProxmoxNote;
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{Declared, Rule, Text};
use crate::proxmox::ids::ResourceId;
use crate::sim::{Action, Step};
use crate::words;

/// Each rule costs a check of all rules, so a longer file is taken in this many parts.
const MOST_CHECKS: usize = 200;

impl ProxmoxSimulation<'_> {
    pub(super) fn delete_resource(&mut self, resource: ResourceId) -> Attempt {
        self.require_ha_resource(resource)?;
        let cluster = self.manager.cluster();
        let id = cluster.resource_name(resource).to_owned();
        let from = self.manager.service(resource).node.map(|it| cluster.node_name(it).to_owned());
        let mut declared = cluster.declared.clone();
        declared.remove_resource(&id);
        let mut step = self.reconfigure(declared, &[]);
        let reason = "it leaves HA and its rules".to_owned();
        step.actions
            .insert(0, Action { verb: "remove", id, workload: None, from, to: None, reason });
        Ok(step)
    }

    pub(super) fn delete_rule(&mut self, name: &str) -> Attempt {
        self.require_quorum()?;
        let mut declared = self.manager.cluster().declared.clone();
        declared.rules.shift_remove(name);
        Ok(self.reconfigure(declared, &[]))
    }

    /// The API adds or replaces by name, one rule at a time, so it can refuse half way.
    pub(super) fn apply_change(&mut self, change: &Declared) -> Attempt {
        self.require_quorum()?;
        let old = self.manager.cluster().clone();
        let mut declared = old.declared.clone();
        declared.apply_resources(change);
        let (rules, mut taken) = (change.rules.values().collect_vec(), Vec::new());
        let refusal = rules.chunks(rules.len().div_ceil(MOST_CHECKS).max(1)).find_map(|part| {
            let mut next = declared.clone();
            next.rules.extend(part.iter().map(|&rule| (rule.name.text.clone(), rule.clone())));
            let next = Cluster::new(next);
            let refusal = part.iter().find_map(|rule| refusal(&next, rule));
            if refusal.is_none() {
                declared = next.declared;
                taken.extend(part.iter().map(|rule| &rule.name.text));
            }
            refusal
        });
        if !change.misreadings.is_empty() {
            self.notes.add(ProxmoxNote::AppliedFileMisread);
        }
        if change.node_names().is_some() {
            self.notes.add(ProxmoxNote::ApplyLeavesNodes);
        }
        let requested = change.resources.keys().collect_vec();
        let mut step = self.reconfigure(declared, &requested);
        let kept =
            words::list(old.declared.rules.keys().filter(|it| !change.rules.contains_key(*it)));
        if let Some(why) = refusal {
            refuse(&mut step, &why);
            let taken = words::list(taken);
            let half_way =
                format!("The API takes one rule at a time, and has already taken {taken}.");
            step.details.extend((!taken.is_empty()).then_some(half_way));
        } else if !rules.is_empty() && !kept.is_empty() {
            step.details
                .push(format!("Rules that the file does not name stay as they were: {kept}."));
        }
        Ok(step)
    }

    /// The state of the `requested` resources is asked for anew, whatever `start` or `stop` said.
    fn reconfigure(&mut self, declared: Declared, requested: &[&String]) -> Step {
        let old = self.manager.cluster().clone();
        self.manager.reconfigure(Cluster::new(declared));
        let new = self.manager.cluster().clone();
        for resource in requested.iter().filter_map(|id| new.find_resource(id)) {
            new.resources[resource]
                .request
                .into_iter()
                .for_each(|it| self.manager.request(resource, it));
        }
        let mut step = self.settle_after(None);
        let (before, after) = (dropped(&old), dropped(&new));
        let added = after.iter().filter(|(rule, _)| !before.contains_key(*rule));
        let added = words::list(added.map(|(rule, codes)| format!("{rule} ({codes})")));
        step.details.extend((!added.is_empty()).then(|| format!("Proxmox now drops {added}.")));
        let is_back = |rule: &&&str| {
            !after.contains_key(**rule)
                && new.declared.rules.get(**rule).is_some_and(|it| !it.disabled)
        };
        let back = words::list(before.keys().filter(is_back));
        step.details.extend((!back.is_empty()).then(|| format!("No longer dropped: {back}.")));
        step
    }
}

/// Why the API would not write `rule`, given the cluster with it. Unlike the manager, the API
/// checks that the resources and nodes exist.
fn refusal(cluster: &Cluster, rule: &Rule) -> Option<String> {
    let (declared, name) = (&cluster.declared, rule.name.text.as_str());
    if !declared.groups.is_empty() {
        return Some("no rule can be created or changed while groups.cfg holds a group".to_owned());
    }
    let is_unmanaged =
        |id: &&Text| declared.lists_resources && !declared.resources.contains_key(&id.text);
    if let Some(id) = rule.resources.iter().find(is_unmanaged) {
        return Some(format!("{name} names {}, which is not an HA resource", id.text));
    }
    let mut nodes = rule.node_rule().into_iter().flat_map(|it| &it.nodes).map(|it| &it.name.text);
    if let Some(node) = nodes.find(|node| cluster.find_node(node).is_none()) {
        return Some(format!("{name} names {node}, which is not a node of the cluster"));
    }
    dropped(cluster).get(name).map(|codes| format!("{name} would be dropped ({codes})"))
}

/// The rules that Proxmox drops, each with the codes of its checks.
fn dropped(cluster: &Cluster) -> BTreeMap<&str, String> {
    let book = &cluster.rules;
    let codes = book.misgrouping.as_ref().map_or(&book.dropped, |it| &it.dropped);
    let dropped = book.enabled.ids().filter(|&rule| !codes[rule].is_empty());
    dropped.map(|rule| (book.enabled.name(rule), codes[rule].join(", "))).collect()
}
