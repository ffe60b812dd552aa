//! A resource rule over a node rule that ranks its nodes.

use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::{MOST_LABELS, named_by, names, what_proxmox_does, with_rules};
use crate::edit::Safety;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::ids::RuleId;
use crate::proxmox::rules::Fault;

static DOC: CheckDoc = CheckDoc {
    code: "priorities-with-affinity",
    severity: Severity::Error,
    summary: "A resource of a resource-affinity rule is in a node rule with several priorities",
    explanation: "\
        Proxmox cannot weigh node priorities against keeping resources together or apart. If any \
        resource of a resource-affinity rule is in a node rule whose nodes differ in priority, \
        it drops the resource rule and every node rule that touches it, ranked or not.\n\n\
        Give the nodes of the node rule one priority, or take the resource out of one of the two \
        rules.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: db-nodes\n\
                \tnodes node1:2,node2:1\n\
                \tresources vm:101\n\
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
                node-affinity: db-nodes\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n\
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
        Fault::Priorities { rule, node_rules } => Some(finding(cluster, *rule, node_rules)),
        _ => None,
    });
    findings.collect()
}

fn finding(cluster: &Cluster, rule: RuleId, node_rules: &[RuleId]) -> Finding {
    let enabled = &cluster.rules.enabled;
    let ranks = |&it: &RuleId| enabled.node_rule(it).is_some_and(|nodes| nodes.has_priorities());
    let ranking = cluster.rule_names(node_rules.iter().copied().filter(ranks));
    let message =
        format!("{} cannot be combined with the node priorities of {ranking}", enabled.name(rule));
    let mut finding = with_rules(Finding::new(&DOC, message), cluster, &[rule]);
    for &id in node_rules.iter().take(MOST_LABELS) {
        let Some(nodes) = enabled.node_rule(id) else { continue };
        let shared = cluster.resource_names(named_by(cluster, id, enabled.members(rule)));
        finding = match nodes.has_priorities() {
            true => {
                finding.label(nodes.span, format!("{} ranks these for {shared}", enabled.name(id)))
            }
            false => finding.label(
                nodes.span,
                format!("{} is dropped too, since it names {shared}", enabled.name(id)),
            ),
        };
    }
    if let Ok(only) = node_rules.iter().copied().filter(ranks).exactly_one()
        && let Some(nodes) = enabled.node_rule(only)
    {
        let level = RuleChange::Nodes(nodes.without_priorities());
        finding = finding.with_fix(level.fix(enabled.get(only), Safety::Unsafe));
    }
    finding
        .subjects(names(cluster, node_rules))
        .detail(what_proxmox_does(cluster, &[&[rule], node_rules].concat(), None))
        .help(format!("give all nodes of {ranking} one priority, or keep the resources in only one kind of rule"))
}
