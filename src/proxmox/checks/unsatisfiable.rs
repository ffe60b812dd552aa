//! Rules that pass Proxmox's checks, and still cannot all be met.

use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::{on_given_nodes, with_rules};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, ProxmoxNote, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::placement::{problem, strict_nodes};
use crate::solve::{Answer, Conflict, DEFAULT_STEPS};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "unsatisfiable",
    severity: Severity::Error,
    summary: "No placement at all meets the rules, though each rule alone could",
    explanation: "\
        Proxmox checks rules one or two at a time, so it accepts some sets that no placement can \
        meet: four resources kept apart in pairs on three nodes, or a strict node rule that a \
        group inherits. A resource then stays where it breaks a rule, or waits in `recovery` \
        after a failure.\n\n\
        The finding names a smallest set of rules that conflict. Loosen any one of them, or add \
        a node.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: db-node\n\
                \tnodes node1\n\
                \tresources vm:101\n\
                \tstrict 1\n\
                \n\
                node-affinity: backup-node\n\
                \tnodes node1\n\
                \tresources vm:103\n\
                \tstrict 1\n\
                \n\
                resource-affinity: app-with-db\n\
                \taffinity positive\n\
                \tresources vm:101,vm:102\n\
                \n\
                resource-affinity: app-not-with-backup\n\
                \taffinity negative\n\
                \tresources vm:102,vm:103\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: db-node\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n\
                \tstrict 1\n\
                \n\
                node-affinity: backup-node\n\
                \tnodes node1,node2,node3\n\
                \tresources vm:103\n\
                \tstrict 1\n\
                \n\
                resource-affinity: app-with-db\n\
                \taffinity positive\n\
                \tresources vm:101,vm:102\n\
                \n\
                resource-affinity: app-not-with-backup\n\
                \taffinity negative\n\
                \tresources vm:102,vm:103\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, notes: &mut Notes) -> Vec<Finding> {
    if cluster.nodes.is_empty() {
        return Vec::new();
    }
    // A strict rule without one known node cannot be met even alone, which `unknown-node` tells.
    let limit = |rule| strict_nodes(cluster, rule).filter(|nodes| !nodes.is_clear());
    let in_negative_rules =
        cluster.resource_ids().filter(|&it| !cluster.rules.bindings[it].apart.is_empty());
    let (mut findings, mut unsettled) = (Vec::new(), Vec::new());
    for mut resources in cluster.related().around(in_negative_rules) {
        resources.retain(|&resource| cluster.resources[resource].is_managed());
        let problem = problem(cluster, &resources, limit);
        match problem.solve(DEFAULT_STEPS) {
            Answer::Yes(_) => {}
            Answer::Unknown => unsettled.extend(resources),
            Answer::No => {
                let conflicts = problem.conflicts(DEFAULT_STEPS);
                findings.extend(conflicts.iter().map(|it| finding(cluster, &resources, it)));
            }
        }
    }
    notes.about(ProxmoxNote::SearchRanOut, unsettled.iter().map(|&it| cluster.resource_name(it)));
    findings
}

fn finding(cluster: &Cluster, resources: &[ResourceId], conflict: &Conflict) -> Finding {
    let rules = conflict.rules.iter().copied().map(RuleId::new).collect_vec();
    let message = format!(
        "no placement of {} on {} meets all of these {} rules",
        cluster.resource_names(conflict.units.iter().map(|&unit| resources[unit])),
        words::count(cluster.nodes.len(), "node"),
        rules.len(),
    );
    let is_limited = rules.iter().any(|&rule| cluster.rules.enabled.node_rule(rule).is_some());
    let help = if is_limited { "allow another node, or loosen" } else { "add a node, or loosen" };
    let mut finding = with_rules(Finding::new(&DOC, message), cluster, &rules)
        .help(format!("{help} one of {}", cluster.rule_names(rules.iter().copied())));
    if conflict.minimal {
        finding = finding.detail("Without any one of them, the rest can be met.");
    }
    let finding = finding.detail(
        "Proxmox's own checks miss this and keep them all: a resource stays where it breaks a rule, \
         and is not recovered if its node fails.",
    );
    on_given_nodes(finding, cluster)
}
