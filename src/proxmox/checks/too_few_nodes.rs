//! A negative rule with more resources than the cluster has nodes.

use std::sync::Arc;

use super::Run;
use super::shared::{on_given_nodes, what_proxmox_does};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::RuleId;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "too-few-nodes",
    severity: Severity::Error,
    summary: "A negative rule keeps more resources apart than there are nodes",
    explanation: "\
        Each resource of a negative rule needs a node of its own. If the cluster has too few, \
        online or not, Proxmox drops the whole rule, and then keeps none of them apart.\n\n\
        Add nodes, or split the rule into smaller ones that hold the resources which really must \
        not meet.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: web-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102,vm:103,vm:104\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: web-a-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102\n\
                \n\
                resource-affinity: web-b-apart\n\
                \taffinity negative\n\
                \tresources vm:103,vm:104\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    cluster.rules.dropped_for(DOC.code).map(|rule| finding(cluster, rule)).collect()
}

fn finding(cluster: &Cluster, id: RuleId) -> Finding {
    let (rule, name) = (cluster.rules.enabled.get(id), cluster.rules.enabled.name(id));
    let (needed, nodes) = (rule.resources.len(), words::count(cluster.nodes.len(), "node"));
    let (missing, most) = (words::count(needed - cluster.nodes.len(), "node"), cluster.nodes.len());
    let message = format!("{name} keeps {needed} resources apart, but the cluster has {nodes}");
    let finding = Finding::new(&DOC, message)
        .subject(name)
        .label(rule.resources_span, format!("these need {needed} nodes"))
        .detail(what_proxmox_does(cluster, &[id], None))
        .help(format!("add {missing}, or split it into rules of at most {most}; to survive a failure, you need one node more"));
    on_given_nodes(finding, cluster)
}
