//! A negative node rule that lists as many nodes as the cluster has.

use std::sync::Arc;

use super::Run;
use super::shared::{on_given_nodes, what_proxmox_does};
use crate::edit::Safety;
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::ids::RuleId;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "avoids-every-node",
    severity: Severity::Error,
    summary: "A negative node rule lists as many nodes as the cluster has",
    explanation: "\
        A node rule with `affinity negative` lists the nodes to keep off. If it lists as many \
        names as the cluster has nodes, Proxmox drops it, strict or not. It counts names, so a \
        node that has left the cluster counts too.\n\n\
        Take at least one name out of the list.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: not-on-old-hardware\n\
                \taffinity negative\n\
                \tnodes node1,node2,node3\n\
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
                \tnodes node1\n\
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
    let (listed, all) = (words::count(avoided.nodes.len(), "node"), cluster.nodes.len());
    let names = avoided.nodes.iter().map(|node| &node.name.text);
    let help = match words::list(names.filter(|name| cluster.find_node(name).is_none())) {
        none if none.is_empty() => {
            "leave out at least one node, for its resources to run on".to_owned()
        }
        gone => format!("remove what is not a node of the cluster: {gone}"),
    };
    let finding = Finding::new(&DOC, format!("{name} avoids {listed}, and the cluster has {all}"))
        .subject(name)
        .label(avoided.span, "Proxmox counts no node as left")
        .detail(what_proxmox_does(cluster, &[id], None))
        .help(help);
    let real: Vec<_> = avoided
        .nodes
        .iter()
        .filter(|it| cluster.find_node(&it.name.text).is_some())
        .cloned()
        .collect();
    // A name that is no node may be a mistyped one, which the rule would then stop avoiding.
    let fix = (1..all)
        .contains(&real.len())
        .then(|| RuleChange::Nodes(real).fix(cluster.rules.enabled.get(id), Safety::Unsafe));
    Some(on_given_nodes(finding.with_fix(fix.flatten()), cluster))
}
