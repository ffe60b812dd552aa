//! Lines that Proxmox discards or misreads. The readers find them.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::MOST_LABELS;
use crate::edit::{Fix, Safety, Target};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::{Declared, LegacyGroup, WrittenIn};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "ignored-by-proxmox",
    severity: Severity::Warning,
    summary: "Proxmox will discard or misread this line",
    explanation: "\
        Proxmox only logs a line that it does not understand, and carries on without it. `strict \
        yes` leaves a rule not strict, `disable 0` disables it, and one bad item voids a whole \
        list. Only a completely empty line ends a section, so CRLF line endings or a stray space \
        hide the sections that follow. One unknown option voids a whole line of datacenter.cfg. \
        A `group` line that names no group can make Proxmox drop real rules.\n\n\
        `ha-rules` reads values as Proxmox does, and mistakes of layout as their author meant. \
        Write the line as the finding says.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: licensed\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n\
                \tstrict yes\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: licensed\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n\
                \tstrict 1\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let findings = cluster.declared.misreadings.iter().map(|misreading| {
        let finding = Finding::new(&DOC, &misreading.message)
            .subject(&misreading.subject)
            .label(misreading.label.span, &misreading.label.text)
            .help(&misreading.help)
            .with_fix(misreading.fix.clone());
        misreading.consequence.iter().fold(finding, Finding::detail)
    });
    findings.chain(missing_groups(cluster)).collect()
}

/// The manager invents an empty node rule for a group that does not exist, and that rule can make
/// it drop real ones.
fn missing_groups(cluster: &Cluster) -> Vec<Finding> {
    let declared = &cluster.declared;
    let by_group = declared.unknown_groups().into_group_map_by(|(_, group)| &group.text);
    if by_group.is_empty() {
        return Vec::new();
    }
    let [without, with] = [false, true]
        .map(|lists_groups| Cluster::new(Declared { lists_groups, ..declared.clone() }));
    let is_kept = |cluster: &Cluster| {
        cluster
            .rules
            .in_force()
            .map(|it| cluster.rules.enabled.name(it).to_owned())
            .collect::<BTreeSet<_>>()
    };
    let kept_without = is_kept(&without);
    let findings =
        by_group.into_iter().sorted_by_key(|(group, _)| *group).filter_map(|(group, members)| {
            let invented = LegacyGroup::rule_name(group);
            let blamed = with.rules.faults.iter().map(|fault| with.rules.blamed_by(fault));
            let beside = blamed
                .filter(|rules| rules.iter().any(|&it| with.rules.enabled.name(it) == invented));
            let names = beside.flatten().map(|rule| with.rules.enabled.name(rule));
            let dropped = names.filter(|&name| kept_without.contains(name)).unique().collect_vec();
            let (message, known) =
                (format!("there is no HA group {group}"), declared.groups.keys());
            let mut finding = match (declared.lists_groups, dropped.is_empty()) {
                (false, true) => return None,
                (false, false) => Finding::new(&DOC, format!("the input has no HA group {group}"))
                    .detail("Add ha/groups.cfg if the group exists. If it does not:"),
                (true, _) => Finding::new(&DOC, message),
            };
            for (resource, line) in members.iter().take(MOST_LABELS) {
                finding = finding.label(line.span, format!("{} names it", resource.id.text));
            }
            finding = finding
                .subjects(members.iter().map(|(it, _)| &it.id.text))
                .subjects(dropped.iter().copied())
                .detail(format!(
                    "The manager makes an empty node rule {invented} for it, and turns failback on."
                ));
            if !dropped.is_empty() {
                let dropped = words::list(&dropped);
                finding = finding.detail(format!(
                    "Because of that rule it drops {dropped}, and the GUI shows no error."
                ));
            }
            let meant = words::closest(group, known);
            let edits = members.iter().filter(|(it, _)| it.written_in == WrittenIn::Section).map(
                |(it, _)| {
                    let target = Target::section(&it.id.text, it.id.span);
                    meant.map_or(target.remove("group"), |meant| target.set("group", meant))
                },
            );
            let fix = Some(Fix::new(Safety::Unsafe, edits))
                .filter(|it| declared.lists_groups && !it.edits.is_empty());
            let (finding, help) = (finding.with_fix(fix), meant.map(words::did_you_mean));
            Some(finding.help(help.unwrap_or("remove the `group` line".to_owned())))
        });
    findings.collect()
}
