//! The events that change the configuration: `delete` and `apply`.

use std::collections::BTreeMap;

use super::{Attempt, ProxmoxSimulation};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{Declared, Request, Text};
use crate::proxmox::ids::ResourceId;
use crate::sim::{Action, Step};
use crate::words;

impl ProxmoxSimulation<'_> {
    pub(super) fn delete(&mut self, resource: ResourceId) -> Step {
        let old = self.manager.cluster().clone();
        let mut declared = old.declared.clone();
        declared.remove_resource(old.resource_name(resource));
        let cluster = Cluster::new(declared);
        let dropped = newly_dropped(&old, &cluster);
        let from = self.manager.service(resource).node.map(|node| old.node_name(node).to_owned());
        self.manager.reconfigure(cluster);
        let mut step = self.settle_after(None);
        let (id, reason) =
            (old.resource_name(resource).to_owned(), "it leaves HA and its rules".to_owned());
        step.actions
            .insert(0, Action { verb: "remove", id, workload: None, from, to: None, reason });
        step.details.extend(dropped.map(|dropped| format!("Proxmox now drops {dropped}.")));
        step
    }

    /// As through the API, which adds or replaces by name, and refuses what would drop a rule.
    pub(super) fn apply_change(&mut self, change: &Declared) -> Attempt {
        let old = self.manager.cluster().clone();
        let mut declared = old.declared.clone();
        declared.apply(change);
        let cluster = Cluster::new(declared);
        refuse_unknown_names(&cluster, change)?;
        if let Some(dropped) = newly_dropped(&old, &cluster) {
            return Err(format!("the change would drop {dropped}"));
        }
        if !change.misreadings.is_empty() {
            self.notes
                .add("Proxmox would discard or misread lines of an applied file: lint that file.");
        }
        if change.node_names().is_some() {
            self.notes
                .add("`apply` changes rules and resources only, not the nodes or the scheduler.");
        }
        let restated = change.resources.values();
        let restated =
            restated.filter_map(|it| Some((cluster.find_resource(&it.id.text)?, it.request)));
        let restated: Vec<(ResourceId, Request)> = restated.collect();
        self.manager.reconfigure(cluster);
        restated
            .into_iter()
            .for_each(|(resource, request)| self.manager.request(resource, request));
        let mut step = self.settle_after(None);
        let kept = old.declared.rules.keys().filter(|name| !change.rules.contains_key(*name));
        let kept = words::list(kept);
        if !change.rules.is_empty() && !kept.is_empty() {
            step.details
                .push(format!("Rules that the file does not name stay as they were: {kept}."));
        }
        Ok(step)
    }
}

/// Unlike the manager, the API checks that the resources and nodes of a rule exist.
fn refuse_unknown_names(cluster: &Cluster, change: &Declared) -> Result<(), String> {
    let declared = &cluster.declared;
    let is_unmanaged =
        |id: &&Text| declared.lists_resources && !declared.resources.contains_key(&id.text);
    for (name, rule) in &change.rules {
        if let Some(id) = rule.resources.iter().find(is_unmanaged) {
            return Err(format!("{name} names {}, which is no HA resource", id.text));
        }
        let mut nodes =
            rule.node_rule().into_iter().flat_map(|it| &it.nodes).map(|it| &it.name.text);
        if let Some(node) = nodes.find(|node| cluster.find_node(node).is_none()) {
            return Err(format!("{name} names {node}, which is no node of the cluster"));
        }
    }
    Ok(())
}

/// The rules that `new` drops and `old` did not, each with its checks.
fn newly_dropped(old: &Cluster, new: &Cluster) -> Option<String> {
    fn dropped(cluster: &Cluster) -> BTreeMap<&str, &Vec<&'static str>> {
        let (rules, enabled) = (&cluster.rules, &cluster.rules.enabled);
        let dropped = enabled.ids().filter(|&rule| !rules.is_in_force(rule));
        dropped.map(|rule| (enabled.name(rule), &rules.dropped[rule])).collect()
    }
    let before = dropped(old);
    let added = dropped(new).into_iter().filter(|(rule, _)| !before.contains_key(rule));
    let added = words::list(added.map(|(rule, codes)| format!("{rule} ({})", codes.join(", "))));
    (!added.is_empty()).then_some(added)
}
