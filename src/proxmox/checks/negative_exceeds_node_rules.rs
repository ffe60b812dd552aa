//! Node rules that list too few nodes for resources kept apart.

use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::{what_proxmox_does, with_rules};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::{ResourceId, RuleId};
use crate::proxmox::rules::Fault;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "negative-exceeds-node-rules",
    severity: Severity::Error,
    summary: "Node rules leave too few nodes for resources kept apart",
    explanation: "\
        The node rules over the resources of a negative rule must list, between them, at least \
        as many nodes as they hold of those resources. Proxmox counts only listed nodes, even \
        where a rule is not strict and so allows every other node. If they fall short, it drops \
        the negative rule and those node rules.\n\n\
        List more nodes, or take a resource out of the node rules.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: db-nodes\n\
                \tnodes node1\n\
                \tresources vm:101,vm:102\n\
                \n\
                resource-affinity: db-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: db-nodes\n\
                \tnodes node1,node2,node3\n\
                \tresources vm:101,vm:102\n\
                \n\
                resource-affinity: db-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let findings = cluster.rules.faults.iter().filter_map(|fault| match fault {
        Fault::ExceedsNodeRules { rule, node_rules, covered } => {
            Some(finding(cluster, *rule, node_rules, covered))
        }
        _ => None,
    });
    findings.collect()
}

fn finding(
    cluster: &Cluster,
    rule: RuleId,
    node_rules: &[RuleId],
    covered: &[ResourceId],
) -> Finding {
    let enabled = &cluster.rules.enabled;
    let lists = || node_rules.iter().filter_map(|&it| enabled.node_rule(it));
    let listed = lists()
        .flat_map(|list| list.offered(cluster.nodes.iter().map(|it| it.name.as_str())))
        .map(|it| it.0)
        .sorted()
        .dedup()
        .collect_vec();
    let message = format!(
        "{} keeps {} apart, but their node rules offer {}",
        enabled.name(rule),
        cluster.resource_names(covered.iter().copied()),
        if listed.is_empty() {
            "no node".to_owned()
        } else {
            format!("only {}", words::list(&listed))
        },
    );
    let rules = [&[rule], node_rules].concat();
    let mut finding = with_rules(Finding::new(&DOC, message), cluster, &rules);
    if lists().any(|list| !list.strict) {
        finding = finding
            .detail("Proxmox counts only the listed nodes, even of a rule that is not strict.");
    }
    let missing = words::count(covered.len() - listed.len(), "more node");
    finding.detail(what_proxmox_does(cluster, &rules, None)).help(format!(
        "allow at least {missing} in {}",
        cluster.rule_names(node_rules.iter().copied())
    ))
}
