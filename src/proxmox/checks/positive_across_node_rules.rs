//! A group kept together under more than one node rule.

use std::sync::Arc;

use super::Run;
use super::shared::{MOST_LABELS, named_by, names, take_out, what_proxmox_does, with_rules};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::RuleId;
use crate::proxmox::rules::{Fault, Group};

static DOC: CheckDoc = CheckDoc {
    code: "positive-across-node-rules",
    severity: Severity::Error,
    summary: "Resources kept together are spread over more than one node rule",
    explanation: "\
        Resources that positive rules keep together inherit one node rule from whichever of them \
        has it. If they are in several, even ones that list the same nodes, Proxmox drops those \
        node rules and every positive rule of the group.\n\n\
        Put the group in one node rule. Naming one member is enough.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: app-nodes\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n\
                \n\
                node-affinity: db-nodes\n\
                \tnodes node1,node2\n\
                \tresources vm:102\n\
                \n\
                resource-affinity: app-with-db\n\
                \taffinity positive\n\
                \tresources vm:101,vm:102\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: app-nodes\n\
                \tnodes node1,node2\n\
                \tresources vm:101,vm:102\n\
                \n\
                resource-affinity: app-with-db\n\
                \taffinity positive\n\
                \tresources vm:101,vm:102\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let findings = cluster.rules.faults.iter().filter_map(|fault| match fault {
        Fault::AcrossNodeRules { group, node_rules } => {
            Some(finding(cluster, &cluster.rules.checked_groups[*group], node_rules))
        }
        _ => None,
    });
    findings.collect()
}

fn finding(cluster: &Cluster, group: &Group, node_rules: &[RuleId]) -> Finding {
    let enabled = &cluster.rules.enabled;
    let members = cluster.resource_names(group.members.iter().copied());
    let message = format!(
        "{} node rules apply to the group of {members}, and Proxmox allows one",
        node_rules.len()
    );
    let mut finding = with_rules(Finding::new(&DOC, message), cluster, &group.rules);
    for &rule in node_rules.iter().take(MOST_LABELS) {
        let held = named_by(cluster, rule, &group.members);
        let label = format!(
            "the node rule {} names {}",
            enabled.name(rule),
            cluster.resource_names(held.iter().copied())
        );
        finding = finding.label(enabled.span_of(rule, held[0]), label);
    }
    finding
        .subjects(names(cluster, node_rules))
        .detail(what_proxmox_does(cluster, &[&group.rules, node_rules].concat(), None))
        .help("keep the group in one node rule; its other members inherit that rule")
        .with_fix(take_out(cluster, &group.members, &node_rules[1..]))
}
