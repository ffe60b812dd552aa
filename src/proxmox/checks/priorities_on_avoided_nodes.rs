//! A negative node rule that gives its nodes priorities.

use std::sync::Arc;

use super::Run;
use super::shared::what_proxmox_does;
use crate::edit::Safety;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::ids::RuleId;

static DOC: CheckDoc = CheckDoc {
    code: "priorities-on-avoided-nodes",
    severity: Severity::Error,
    summary: "A negative node rule gives a priority to a node that it avoids",
    explanation: "\
        A node rule with `affinity negative` lists the nodes to keep off, and they cannot be \
        ranked. If any has a priority other than 0, Proxmox drops the rule.\n\n\
        Remove the priorities. To rank nodes, list the wanted ones in a positive rule instead.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: not-on-old-hardware\n\
                \taffinity negative\n\
                \tnodes node1:2,node2:1\n\
                \tresources vm:101\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: not-on-old-hardware\n\
                \taffinity negative\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    cluster.rules.dropped_for(DOC.code).filter_map(|rule| finding(cluster, rule)).collect()
}

fn finding(cluster: &Cluster, id: RuleId) -> Option<Finding> {
    let (avoided, name) = (cluster.rules.enabled.node_rule(id)?, cluster.rules.enabled.name(id));
    let finding = Finding::new(&DOC, format!("{name} gives priorities to nodes that it avoids"))
        .subject(name)
        .label(avoided.span, "a negative rule takes names only")
        .detail(what_proxmox_does(cluster, &[id], None))
        .help("remove the priorities");
    let plain = RuleChange::Nodes(avoided.without_priorities());
    Some(finding.with_fix(plain.fix(cluster.rules.enabled.get(id), Safety::Safe)))
}
