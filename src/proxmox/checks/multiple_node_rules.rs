//! A resource in more than one node rule.

use std::sync::Arc;

use super::Run;
use super::shared::{MOST_LABELS, names, take_out, what_proxmox_does};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::rules::Fault;

static DOC: CheckDoc = CheckDoc {
    code: "multiple-node-rules",
    severity: Severity::Error,
    summary: "A resource is in more than one node-affinity rule",
    explanation: "\
        A resource can be in one node-affinity rule only. Proxmox does not combine them: it \
        drops every rule that the resource is in, which also frees all their other resources. A \
        legacy group counts as a node rule named `ha-group-NAME`.\n\n\
        Keep the resource in one rule. To rank nodes, give them priorities there, as in \
        `node1:2,node2:1`.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: first-choice\n\
                \tnodes node1\n\
                \tresources vm:101\n\
                \n\
                node-affinity: second-choice\n\
                \tnodes node2\n\
                \tresources vm:101\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: ranked\n\
                \tnodes node1:2,node2:1\n\
                \tresources vm:101\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let findings = cluster.rules.faults.iter().filter_map(|fault| match fault {
        Fault::MultipleNodeRules { rules, resources } => Some(finding(cluster, rules, resources)),
        _ => None,
    });
    findings.collect()
}

fn finding(cluster: &Cluster, rules: &[RuleId], resources: &[ResourceId]) -> Finding {
    let enabled = &cluster.rules.enabled;
    let shared = cluster.resource_names(resources.iter().copied());
    let verb = if resources.len() == 1 { "is" } else { "are" };
    let message = format!("{shared} {verb} in {} node rules, and Proxmox allows one", rules.len());
    let mut finding = Finding::new(&DOC, message)
        .subjects(names(cluster, rules))
        .detail(what_proxmox_does(cluster, rules, None))
        .help(format!("keep {shared} in one of them; priorities there can rank the nodes"))
        .with_fix(take_out(cluster, resources, &rules[1..]));
    for (position, &rule) in rules.iter().enumerate().take(MOST_LABELS) {
        let lead = if position == 0 { "in" } else { "and in" };
        finding = finding
            .label(enabled.span_of(rule, resources[0]), format!("{lead} {}", enabled.name(rule)));
    }
    finding
}
