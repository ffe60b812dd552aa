//! A node rule that names a node which is not in the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Run;
use super::shared::{MOST_LABELS, joined, on_given_nodes};
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::declared::RuleChange;
use crate::proxmox::ids::RuleId;
use crate::proxmox::placement::strict_nodes;
use crate::source::Span;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "unknown-node",
    severity: Severity::Warning,
    summary: "A rule names a node that the cluster lacks",
    explanation: "\
        The API refuses to write such a rule, but nothing checks a file that was edited by hand, \
        or a node that was removed later. The manager simply never uses the node, \
        so the rule offers fewer nodes than it seems to. A strict rule \
        without any real node leaves its resources nowhere to be recovered.\n\n\
        Correct the name, or take it out of the rule.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: db-nodes\n\
                \tnodes node1,nod2\n\
                \tresources vm:101\n",
        )],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                node-affinity: db-nodes\n\
                \tnodes node1,node2\n\
                \tresources vm:101\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let enabled = &cluster.rules.enabled;
    let mut mentions: BTreeMap<&str, Vec<(RuleId, Span)>> = BTreeMap::new();
    for rule in enabled.ids().filter(|_| !cluster.nodes.is_empty()) {
        let listed =
            enabled.node_rule(rule).into_iter().flat_map(|it| &it.nodes).map(|it| &it.name);
        for node in listed.filter(|node| cluster.find_node(&node.text).is_none()) {
            mentions.entry(&node.text).or_default().push((rule, node.span));
        }
    }
    mentions.into_iter().map(|(node, mentions)| finding(cluster, node, &mentions)).collect()
}

fn finding(cluster: &Cluster, node: &str, mentions: &[(RuleId, Span)]) -> Finding {
    let enabled = &cluster.rules.enabled;
    let rules = || mentions.iter().map(|&(rule, _)| rule);
    let mut finding = Finding::new(&DOC, format!("the cluster has no node {node}"))
        .subjects(rules().map(|rule| enabled.name(rule)))
        .subject(node)
        .help(words::suggest(node, cluster.nodes.iter().map(|it| &it.name)));
    for &(rule, span) in mentions.iter().take(MOST_LABELS) {
        finding = finding.label(span, format!("named by {}", enabled.name(rule)));
    }
    let leaves_no_node =
        |&rule: &RuleId| strict_nodes(cluster, rule).is_some_and(|it| it.is_clear());
    let no_node = cluster.rule_names(rules().filter(leaves_no_node));
    let finding = finding.detail(match no_node.is_empty() {
        true => "Proxmox keeps it in the rule, and never uses it.".to_owned(),
        false => format!(
            "That leaves no node at all under {no_node}, so nothing there can be recovered."
        ),
    });
    let fix = joined(rules().map(|rule| renaming(cluster, node, rule)));
    on_given_nodes(finding.with_fix(fix), cluster)
}

/// Writes the most similar node in its place, if the rule lacks that node.
fn renaming(cluster: &Cluster, node: &str, rule: RuleId) -> Option<Fix> {
    let listed = cluster.rules.enabled.node_rule(rule)?;
    let meant = words::closest(node, cluster.nodes.iter().map(|it| &it.name));
    let meant = meant.filter(|it| listed.listed(it).is_none())?;
    let mut nodes = listed.nodes.clone();
    nodes
        .iter_mut()
        .filter(|it| it.name.text == node)
        .for_each(|it| it.name.text.clone_from(meant));
    RuleChange::Nodes(nodes).fix(cluster.rules.enabled.get(rule), Safety::Unsafe)
}
