//! The notes: what each answer assumed, skipped or does not model.

use itertools::Itertools;

use super::cluster::Cluster;
use super::declared::{RuleKind, Scheduler};
use super::ids::ResourceId;
use crate::finding::Notes;
use crate::words;

pub fn of_lint(cluster: &Cluster, notes: &mut Notes) {
    of_reading(cluster, notes);
    if cluster.nodes.is_empty() {
        notes.add(
            "Nothing lists the Proxmox nodes, so the checks that need them did not run \
             (too-few-nodes, unsatisfiable, no-failover, unknown-node, rule-violated, \
             guest-tied-to-node). Add corosync.conf, or pass --nodes.",
        );
    }
}

pub fn of_rules(cluster: &Cluster, notes: &mut Notes) {
    of_grouping(cluster, notes);
    if cluster.nodes.is_empty() {
        notes.add(
            "Nothing lists the Proxmox nodes, so no rule was dropped for too-few-nodes. Add \
             corosync.conf, or pass --nodes.",
        );
    }
}

pub fn of_written_rules(cluster: &Cluster, notes: &mut Notes) {
    if !cluster.declared.groups.is_empty() {
        notes.add("Legacy groups are not written: Proxmox turns them into rules itself.");
    }
    if !cluster.declared.misreadings.is_empty() {
        notes.add("Lines that Proxmox would discard are not written. `ha-rules lint` shows them.");
    }
    of_dropped_rules(cluster, notes);
}

pub fn of_why(cluster: &Cluster, notes: &mut Notes) {
    of_manager(cluster, notes);
    if let Some(unplaced) = names(cluster, |it| lacks_place(cluster, it)) {
        notes.add(format!(
            "The input gives no place for {unplaced}, so no node is taken to hold them."
        ));
    }
}

/// For `simulate` and `verify`.
pub fn of_simulation(cluster: &Cluster, notes: &mut Notes) {
    of_manager(cluster, notes);
    if let Some(unplaced) = names(cluster, |it| lacks_place(cluster, it)) {
        notes.add(format!(
            "The input gives no place for {unplaced}, so one was assumed from the rules. \
             ha/manager_status has the real places."
        ));
    }
}

/// For an answer that turns on the count of votes.
pub fn of_quorum(cluster: &Cluster, notes: &mut Notes) {
    if cluster.declared.voting.is_none() {
        notes.add(
            "Without corosync.conf, each node was given one vote, and no QDevice was assumed.",
        );
    }
}

fn of_reading(cluster: &Cluster, notes: &mut Notes) {
    let declared = &cluster.declared;
    let avoiding = declared
        .rules
        .values()
        .filter(|it| !it.disabled && matches!(it.kind, RuleKind::AvoidNodes(_)));
    let avoiding = words::list(avoiding.map(|rule| &rule.name.text));
    if !avoiding.is_empty() {
        notes.add(format!(
            "Negative node rules are newer than pve-ha-manager 5.2.0 and not modelled. Left out: {avoiding}."
        ));
    }
    let places = declared.services.values().map(|status| &status.node);
    let places = places.chain(declared.guests.values().filter_map(|guest| guest.node.as_ref()));
    let is_foreign =
        |node: &&String| !cluster.nodes.is_empty() && cluster.find_node(node).is_none();
    let foreign = words::list(places.map(|node| &node.text).filter(is_foreign).unique());
    if !foreign.is_empty() {
        let nodes = cluster.node_names(cluster.node_ids());
        notes.add(format!(
            "The input puts guests on {foreign}, but the nodes are {nodes}. Those places were \
             passed over."
        ));
    }
    let named = declared.resources.values().filter_map(|it| Some(&it.group.as_ref()?.text));
    let missing = words::list(named.filter(|group| !declared.groups.contains_key(*group)).unique());
    if !missing.is_empty() {
        notes.add(format!(
            "Resources name legacy groups that the input lacks ({missing}), which therefore bind \
             nothing. Add ha/groups.cfg."
        ));
    }
}

fn of_grouping(cluster: &Cluster, notes: &mut Notes) {
    of_reading(cluster, notes);
    if cluster.rules.misgrouping.is_some() {
        notes.add(
            "Proxmox does not join all connected positive rules, as this answer does, so the \
             cluster's own may differ. `ha-rules lint` shows where (incomplete-merge).",
        );
    }
    if !cluster.declared.misreadings.is_empty() {
        notes.add(
            "Proxmox will discard or misread some lines. `ha-rules lint` shows them (ignored-by-proxmox).",
        );
    }
}

fn of_dropped_rules(cluster: &Cluster, notes: &mut Notes) {
    let dropped = cluster
        .rule_names(cluster.rules.enabled.ids().filter(|&it| !cluster.rules.is_in_force(it)));
    if !dropped.is_empty() {
        notes.add(format!("Proxmox drops {dropped}. `ha-rules lint` says why."));
    }
}

fn of_manager(cluster: &Cluster, notes: &mut Notes) {
    let declared = &cluster.declared;
    of_grouping(cluster, notes);
    of_dropped_rules(cluster, notes);
    if declared.has_stand_ins() {
        let nodes = cluster.node_names(cluster.node_ids());
        notes.add(format!(
            "The Proxmox nodes are those of --nodes ({nodes}), all taken to be online."
        ));
    }
    let is_assumed = |it: ResourceId| {
        cluster.resources[it].is_managed()
            && !declared.resources.contains_key(cluster.resource_name(it))
    };
    if names(cluster, is_assumed).is_some() {
        notes.add(
            "Without ha/resources.cfg, each resource that is named was taken to be managed by HA, \
             with failback on, and started unless it is known to be stopped.",
        );
    }
    let is_skipped = |it: ResourceId| {
        cluster.resources[it].request.is_none() && cluster.rules.enabled.naming(it).next().is_some()
    };
    if let Some(skipped) = names(cluster, is_skipped) {
        notes.add(format!(
            "Rules name what HA does not manage, which the manager skips: {skipped}."
        ));
    }
    let is_outside = |it: ResourceId| {
        let guest = declared.guests.get(cluster.resource_name(it));
        !cluster.resources[it].is_managed() && guest.is_some_and(|guest| !guest.running)
    };
    let shows_running = declared.guests.values().any(|guest| guest.running);
    if let Some(outside) = names(cluster, is_outside).filter(|_| !shows_running) {
        notes.add(format!(
            "Guests outside HA count as load while they run. Taken to be off: {outside}. \
             The output of `pvesh get /cluster/resources --output-format json` tells."
        ));
    }
    of_scheduler(cluster, notes);
}

fn of_scheduler(cluster: &Cluster, notes: &mut Notes) {
    let (declared, scheduling) = (&cluster.declared, cluster.declared.scheduling);
    if scheduling.scheduler == Scheduler::Basic {
        return;
    }
    if scheduling.auto_rebalance {
        notes.add("Automatic rebalancing is not modelled: the cluster may make further moves to even out its load.");
    }
    if !cluster.scores_by_size {
        return notes.add(
            "The scheduler weighs the nodes' sizes, which the input lacks, so the basic scheduler \
             stood in. Add the output of `pvesh get /cluster/resources --output-format json`.",
        );
    }
    if scheduling.scheduler == Scheduler::Dynamic {
        notes.add("The dynamic scheduler's measured load is not modelled, so the static scheduler stood in.");
    }
    let has_size = |it| {
        declared.guests.get(cluster.resource_name(it)).is_some_and(|guest| guest.size.is_some())
    };
    if let Some(unknown) = names(cluster, |it| cluster.resources[it].is_managed() && !has_size(it))
    {
        notes.add(format!(
            "The input gives no size for {unknown}, so 1 CPU and 512 MiB were assumed."
        ));
    }
}

fn lacks_place(cluster: &Cluster, resource: ResourceId) -> bool {
    cluster.resources[resource].is_managed() && cluster.given_node(resource).is_none()
}

fn names(cluster: &Cluster, wanted: impl Fn(ResourceId) -> bool) -> Option<String> {
    let names = cluster.resource_names(cluster.resource_ids().filter(|&it| wanted(it)));
    (!names.is_empty()).then_some(names)
}
