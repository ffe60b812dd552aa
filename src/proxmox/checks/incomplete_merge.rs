//! Connected positive rules that Proxmox fails to join.

use std::sync::Arc;

use super::Run;
use super::shared::{MOST_LABELS, names, resource_list};
use crate::edit::Safety;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::rules::Group;

static DOC: CheckDoc = CheckDoc {
    code: "incomplete-merge",
    severity: Severity::Warning,
    summary: "Proxmox will not join these connected positive rules into one group",
    explanation: "\
        Proxmox takes positive rules in order of their smallest resource, and adds each to the \
        first group that it overlaps. A rule that bridges two earlier groups joins only one of \
        them. The groups then share a resource, but Proxmox moves and checks them one by one, so \
        it can split them and miss conflicts. `ha-rules` answers for the group as it is written.\n\n\
        Replace the rules with one that lists all their resources.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: app-with-log\n\
                \taffinity positive\n\
                \tresources vm:101,vm:104\n\
                \n\
                resource-affinity: db-with-cache\n\
                \taffinity positive\n\
                \tresources vm:102,vm:103\n\
                \n\
                resource-affinity: cache-with-log\n\
                \taffinity positive\n\
                \tresources vm:103,vm:104\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: shop\n\
                \taffinity positive\n\
                \tresources vm:101,vm:102,vm:103,vm:104\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let split = cluster.rules.split_groups();
    split.iter().map(|(group, parts)| finding(cluster, group, parts)).collect()
}

fn finding(cluster: &Cluster, group: &Group, parts: &[&Group]) -> Finding {
    let enabled = &cluster.rules.enabled;
    let members = |group: &Group| cluster.resource_names(group.members.iter().copied());
    let message =
        format!("Proxmox will make {} groups of {}, not one", parts.len(), members(group));
    let mut finding = Finding::new(&DOC, message).subjects(names(cluster, &group.rules));
    let numbered = parts
        .iter()
        .zip(1..)
        .flat_map(|(part, number)| part.rules.iter().map(move |&it| (it, number)));
    for (rule, number) in numbered.take(MOST_LABELS) {
        finding =
            finding.label(enabled.get(rule).resources_span, format!("goes into group {number}"));
    }
    let shown = parts
        .iter()
        .zip(1..)
        .take(4)
        .map(|(part, number)| format!("Group {number} is {}.", members(part)));
    let name = enabled.name(group.rules[0]);
    finding = finding
        .detail(shown.collect::<Vec<_>>().join(" "))
        .detail("Proxmox moves and checks each group on its own, so it can split them and miss conflicts.")
        .help(format!("list all these resources in {name}, and remove the other rules"));
    let members = RuleChange::Resources(resource_list(cluster, group.members.iter().copied()));
    finding.with_fix(members.fix(enabled.get(group.rules[0]), Safety::Safe))
}
