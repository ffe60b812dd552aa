//! What each answer assumed, guessed or left out. `report::notes` has the words.

use itertools::Itertools;

use super::attachments::{Attached, Presence};
use super::cluster::Cluster;
use super::declared::{Attachment, AttachmentKind, Request, Scheduler};
use super::ids::ResourceId;
use crate::finding::{Notes, ProxmoxNote, ProxmoxReason};

pub fn for_lint(cluster: &Cluster, notes: &mut Notes) {
    about_input(cluster, notes);
    if cluster.nodes.is_empty() {
        return notes.add(ProxmoxNote::ChecksNeedNodes);
    }
    about_disks(cluster, notes);
    about_memory(cluster, notes);
}

pub fn for_rules(cluster: &Cluster, notes: &mut Notes) {
    about_grouping(cluster, notes);
    if cluster.nodes.is_empty() {
        notes.add(ProxmoxNote::DroppingNeedsNodes);
    }
}

pub fn for_written_rules(cluster: &Cluster, notes: &mut Notes) {
    let declared = &cluster.declared;
    let members =
        || declared.resources.values().filter_map(|it| Some((it, &it.group.as_ref()?.text)));
    let migrated = members().filter(|(_, group)| declared.groups.contains_key(*group));
    notes.about(ProxmoxNote::GroupsMigrated, migrated.clone().map(|(_, group)| group));
    let loses_failback = migrated.filter(|(it, _)| !declared.failback(it));
    notes.about(ProxmoxNote::MigrationTurnsFailbackOff, loses_failback.map(|(it, _)| &it.id.text));
    let in_use = members().map(|(_, group)| group).counts();
    notes.about(
        ProxmoxNote::UnusedGroups,
        declared.groups.keys().filter(|it| !in_use.contains_key(it)),
    );
    if !declared.misreadings.is_empty() {
        notes.add(ProxmoxNote::DiscardedLinesNotWritten);
    }
    about_dropped_rules(cluster, notes);
}

/// For `simulate`, `why` and `verify`, but for the places that the input lacks.
pub fn for_manager(cluster: &Cluster, notes: &mut Notes) {
    let declared = &cluster.declared;
    about_grouping(cluster, notes);
    about_dropped_rules(cluster, notes);
    if declared.has_stand_ins() {
        notes.about(ProxmoxNote::NodesFromFlag, cluster.nodes.iter().map(|node| &node.name));
    }
    if assumes_management(cluster) {
        notes.add(ProxmoxNote::NoResourceList);
    }
    let is_skipped = |&it: &ResourceId| {
        cluster.resources[it].request.is_none() && cluster.rules.enabled.naming(it).next().is_some()
    };
    let skipped = cluster.resource_ids().filter(is_skipped);
    notes.about(ProxmoxNote::RulesNameUnmanaged, skipped.map(|it| cluster.resource_name(it)));
    if declared.disarmed.is_some() {
        notes.add(ProxmoxNote::Disarmed);
    }
    about_scheduler(cluster, notes);
    about_local_files(cluster, notes);
    about_disks(cluster, notes);
    about_memory(cluster, notes);
}

pub fn for_simulation(cluster: &Cluster, notes: &mut Notes) {
    for_manager(cluster, notes);
    about_places(cluster, notes);
}

pub fn about_places(cluster: &Cluster, notes: &mut Notes) {
    guess_each(cluster, notes, ProxmoxReason::UnknownPlace, |it| lacks_place(cluster, it));
}

/// For an answer that turns on the count of votes.
pub fn for_quorum(cluster: &Cluster, notes: &mut Notes) {
    if cluster.declared.voting.is_none() {
        notes.add(ProxmoxNote::OneVoteEach);
    }
}

pub fn lacks_place(cluster: &Cluster, resource: ResourceId) -> bool {
    cluster.resources[resource].is_managed() && cluster.given_node(resource).is_none()
}

/// Whether some resource is only taken to be under HA, since no list of them says so.
pub fn assumes_management(cluster: &Cluster) -> bool {
    let mut managed = cluster.resources.iter().filter(|it| it.is_managed());
    managed.any(|it| !cluster.declared.resources.contains_key(&it.id))
}

/// Whether the input gives any size at all.
pub fn has_sizes(cluster: &Cluster) -> bool {
    cluster.nodes.iter().any(|node| node.size.is_known())
        || cluster.resources.iter().any(|it| it.memory > 0.0)
}

/// Whether the input has the configuration of any guest at all.
pub fn has_guest_configs(cluster: &Cluster) -> bool {
    cluster.declared.guests.values().any(|guest| guest.attachments.is_some())
}

fn guess_each(
    cluster: &Cluster,
    notes: &mut Notes,
    reason: ProxmoxReason,
    wanted: impl Fn(ResourceId) -> bool,
) {
    for resource in cluster.resource_ids().filter(|&it| wanted(it)) {
        notes.guess(cluster.resource_name(resource), cluster.span_of(resource), reason.clone());
    }
}

fn about_input(cluster: &Cluster, notes: &mut Notes) {
    let declared = &cluster.declared;
    let names = declared.guests.iter().filter_map(|(id, it)| Some((id.clone(), it.name.clone()?)));
    notes.names.extend(names.filter(|(_, name)| !name.is_empty()));
    if declared.status_text.is_some() && !declared.lists_rules && declared.groups.is_empty() {
        notes.not_checked("ha/rules.cfg", declared.status_text, ProxmoxReason::NoRules);
    }
    let places = declared.services.values().map(|status| &status.node);
    let places = places.chain(declared.guests.values().filter_map(|guest| guest.node.as_ref()));
    let is_foreign =
        |node: &&String| !cluster.nodes.is_empty() && cluster.find_node(node).is_none();
    notes
        .about(ProxmoxNote::GuestsOnUnknownNodes, places.map(|node| &node.text).filter(is_foreign));
    for (resource, group) in declared.unknown_groups().filter(|_| !declared.lists_groups) {
        notes.guess(&resource.id.text, Some(group.span), ProxmoxReason::UnknownGroup);
    }
}

fn about_grouping(cluster: &Cluster, notes: &mut Notes) {
    let (book, enabled) = (&cluster.rules, &cluster.rules.enabled);
    about_input(cluster, notes);
    for (group, _) in book.split_groups() {
        for &rule in &group.rules {
            let span = Some(enabled.get(rule).name.span);
            notes.guess(enabled.name(rule), span, ProxmoxReason::IncompleteMerge);
        }
    }
    if !cluster.declared.misreadings.is_empty() {
        notes.add(ProxmoxNote::DiscardedLines);
    }
}

fn about_dropped_rules(cluster: &Cluster, notes: &mut Notes) {
    let dropped = cluster.rules.enabled.ids().filter(|&it| !cluster.rules.is_in_force(it));
    notes.about(ProxmoxNote::DroppedRules, dropped.map(|rule| cluster.rules.enabled.name(rule)));
}

fn about_scheduler(cluster: &Cluster, notes: &mut Notes) {
    let (declared, configured) = (&cluster.declared, cluster.declared.scheduling.scheduler);
    match cluster.scheduler {
        used if used == configured => {}
        Scheduler::Basic => notes.guess("crs", None, ProxmoxReason::SchedulerNeedsSizes),
        _ => notes.guess("crs", None, ProxmoxReason::SchedulerNeedsUse),
    }
    for (reason, is_member) in
        [(ProxmoxReason::UnknownIfRunning, false), (ProxmoxReason::MemberAssumedRunning, true)]
    {
        guess_each(cluster, notes, reason, |it| {
            let (resource, guest) =
                (&cluster.resources[it], declared.guests.get(cluster.resource_name(it)));
            !resource.is_managed()
                && resource.is_in_service == is_member
                && guest.is_some_and(|guest| guest.running.is_none())
        });
    }
}

fn about_memory(cluster: &Cluster, notes: &mut Notes) {
    if !has_sizes(cluster) {
        return;
    }
    for node in cluster.nodes.iter().filter(|node| !node.size.is_known()) {
        let facts = cluster.declared.nodes.get(&node.name);
        if facts.is_none_or(|facts| !facts.down) {
            let span = facts.and_then(|facts| facts.span);
            notes.guess(format!("node/{}", node.name), span, ProxmoxReason::UnknownNodeSize);
        }
    }
    guess_each(cluster, notes, ProxmoxReason::UnknownGuestSize, |it| {
        cluster.resources[it].is_managed() && cluster.resources[it].memory == 0.0
    });
}

/// `lint` reports these as findings.
fn about_local_files(cluster: &Cluster, notes: &mut Notes) {
    for resource in
        cluster.resource_ids().filter(|&it| cluster.resources[it].request == Some(Request::Started))
    {
        let Some((home, _)) = cluster.given_node(resource) else { continue };
        let attached = Attached::new(cluster, resource, home);
        let may_lack = |it: &&Attachment| {
            cluster.admitted(resource).any(|node| attached.presence(it, node) == Presence::Unknown)
        };
        if let Some(file) = attached.all().iter().find(may_lack) {
            notes.guess(
                cluster.resource_name(resource),
                Some(file.key.span),
                ProxmoxReason::LocalFile,
            );
        }
    }
}

fn about_disks(cluster: &Cluster, notes: &mut Notes) {
    let declared = &cluster.declared;
    if !has_guest_configs(cluster) {
        return;
    }
    guess_each(cluster, notes, ProxmoxReason::NoGuestConfig, |it| {
        let guest = declared.guests.get(cluster.resource_name(it));
        cluster.resources[it].is_managed() && guest.is_none_or(|it| it.attachments.is_none())
    });
    for resource in cluster.resources.iter().filter(|it| it.is_managed()) {
        for attachment in &resource.attachments {
            let storage = attachment.storage().map(|name| declared.storages.get(name));
            let reason = match (&attachment.kind, storage) {
                (AttachmentKind::Mapped(id), _) if !declared.mappings.contains_key(id) => {
                    ProxmoxReason::UnknownMapping
                }
                (_, Some(None)) => ProxmoxReason::UnknownStorage,
                (AttachmentKind::Volume { .. }, Some(Some(storage)))
                    if storage.on_ceph && declared.ceph_monitors.is_empty() =>
                {
                    ProxmoxReason::UnknownMonitors
                }
                _ => continue,
            };
            notes.guess(&resource.id, Some(attachment.key.span), reason);
        }
    }
}
