//! A single node failure that leaves something with nowhere to go.

use std::sync::Arc;

use super::Run;
use super::shared::{MOST_LABELS, on_given_nodes, with_rules};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, ProxmoxNote, Severity};
use crate::proxmox::analysis::{Shortage, SingleFailures, Weakness};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::{NodeId, RuleId};
use crate::proxmox::manager::{Manager, NodeState};
use crate::verify::Placement;

static DOC: CheckDoc = CheckDoc {
    code: "no-failover",
    severity: Severity::Warning,
    summary: "One node failure leaves a resource with nowhere to go",
    explanation: "\
        The rules can be met now, but not once a node is gone: three resources kept apart on \
        three nodes, or a strict rule with one node. A rule that is not strict can do it too, \
        since Proxmox never tries a lower priority while a node of the higher one is online. The \
        resource waits in `recovery` until the node returns. Losing quorum with one node loses \
        everything. Where the input has sizes and Ceph's monitors, the check also finds a node with too little \
        memory for the guests that come to it, or Ceph without a majority.\n\n\
        Where the input gives the resources' places, the check also finds failures that the \
        manager mishandles although a placement exists. Add a spare node to the cluster or to \
        the node rule, or keep fewer resources apart.",
    bad: Example {
        flags: "--nodes 3",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: db-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102,vm:103\n",
        )],
    },
    good: Example {
        flags: "--nodes 4",
        files: &[(
            "rules.cfg",
            "\
                resource-affinity: db-apart\n\
                \taffinity negative\n\
                \tresources vm:101,vm:102,vm:103\n",
        )],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(cluster: &Arc<Cluster>, notes: &mut Notes) -> Vec<Finding> {
    let Some(SingleFailures { settled, weaknesses, needed_for_quorum }) =
        SingleFailures::new(cluster)
    else {
        return Vec::new();
    };
    let findings = weaknesses.iter().map(|(shortage, weakness)| match shortage {
        Shortage::Rules(rules, placement) => ruled_out(cluster, rules, *placement, weakness),
        shortage => cannot_run(cluster, shortage, weakness),
    });
    let findings = findings.map(|it| without_nodes(it, &settled, |node| !node.is_online()));
    let quorum = quorum(cluster, &needed_for_quorum, notes);
    findings.chain(quorum.map(|it| without_nodes(it, &settled, |node| !node.up))).collect()
}

/// Says so if a finding rests on nodes that are out of use in the input.
fn without_nodes(finding: Finding, settled: &Manager, is_out: fn(NodeState) -> bool) -> Finding {
    let cluster = settled.cluster();
    match cluster.node_names(cluster.node_ids().filter(|&node| is_out(settled.node(node)))) {
        none if none.is_empty() => finding,
        out => finding.detail(format!("Not counted, as down or in maintenance already: {out}.")),
    }
}

fn losing(cluster: &Cluster, nodes: impl ExactSizeIterator<Item = NodeId>) -> String {
    match nodes.len() {
        1 => format!("losing {}", cluster.node_names(nodes)),
        all if all == cluster.nodes.len() => "losing any one node".to_owned(),
        _ => format!("losing any one of {}", cluster.node_names(nodes)),
    }
}

fn cannot_run(cluster: &Cluster, shortage: &Shortage, weakness: &Weakness) -> Finding {
    let guests = cluster.resource_names(weakness.resources.iter().copied());
    let (what, subject, help) = match shortage {
        Shortage::Memory => (
            "too little memory",
            "memory",
            "add memory or a node, steer large guests with a node rule, or pass --overcommit",
        ),
        Shortage::Ceph => (
            "no disks, since Ceph stops",
            "ceph",
            "run at least three Ceph monitors, on different nodes",
        ),
        _ => (
            "nothing to recover it, since HA is disarmed",
            "disarmed",
            "run `ha-manager crm-command arm-ha`",
        ),
    };
    let losing = losing(cluster, weakness.nodes.iter().copied());
    let mut finding = Finding::new(&DOC, format!("{losing} leaves {guests} with {what}"))
        .subject(subject)
        .help(help);
    for &resource in weakness.resources.iter().take(MOST_LABELS) {
        if let Some(span) = cluster.span_of(resource) {
            finding = finding.label(span, "cannot run afterwards");
        }
    }
    weakness.examples.iter().take(3).fold(finding, Finding::detail)
}

fn ruled_out(
    cluster: &Cluster,
    rules: &[RuleId],
    placement: Placement,
    weakness: &Weakness,
) -> Finding {
    let enabled = &cluster.rules.enabled;
    let names = |wanted: &dyn Fn(RuleId) -> bool| {
        cluster.rule_names(rules.iter().copied().filter(|&it| wanted(it)))
    };
    let negative = names(&|rule| enabled.is_negative(rule));
    let limiting = names(&|rule| enabled.node_rule(rule).is_some());
    let lax = names(&|rule| enabled.node_rule(rule).is_some_and(|nodes| !nodes.strict));
    let some = if negative.is_empty() || weakness.resources.len() == 1 { "" } else { "one of " };
    let message = format!(
        "{} leaves {some}{} with nowhere to go",
        losing(cluster, weakness.nodes.iter().copied()),
        cluster.resource_names(weakness.resources.iter().copied()),
    );
    let cause = match placement {
        Placement::Impossible if lax.is_empty() => {
            "No placement on the other nodes meets these rules.".to_owned()
        }
        Placement::Impossible => format!(
            "Strict or not, Proxmox tries only the nodes of {lax} while one of them is online."
        ),
        Placement::Missed | Placement::NeedsMoves => "The rules could be met if running resources moved, but the manager never moves them for that."
            .to_owned(),
        Placement::Unknown => {
            "The search ran out before it could tell whether the rules can be met.".to_owned()
        }
    };
    let finding = with_rules(Finding::new(&DOC, message), cluster, rules)
        .detail(cause)
        .detail("What finds no node waits in `recovery` until the failed one is back.");
    let help = match (limiting.is_empty(), negative.is_empty()) {
        (true, _) => format!("add a spare node, or keep fewer resources apart in {negative}"),
        (false, true) => format!("add another node to {limiting}, or make it not strict"),
        (false, false) => {
            format!("add another node to {limiting}, or keep fewer resources apart in {negative}")
        }
    };
    on_given_nodes(finding.help(help), cluster)
}

fn quorum(cluster: &Cluster, needed: &[NodeId], notes: &mut Notes) -> Option<Finding> {
    let (_, votes) = (needed.first()?, cluster.votes());
    let losing = losing(cluster, needed.iter().copied());
    if cluster.declared.voting.is_none() {
        notes.about(
            ProxmoxNote::QuorumWithoutCorosync,
            needed.iter().map(|&it| cluster.node_name(it)),
        );
        return None;
    }
    let finding = Finding::new(
        &DOC,
        format!("{losing} loses quorum, and with it every HA resource"),
    )
    .subject("quorum")
    .detail(format!(
        "It takes {} of the {} votes. Without them nothing is recovered, and every node with an \
             active resource resets itself.",
        votes.needed, votes.all
    ))
    .help("add a node or a QDevice, and keep all nodes up");
    Some(needed.iter().fold(finding, |finding, &node| {
        match cluster.declared.nodes.get(cluster.node_name(node)).and_then(|facts| facts.span) {
            Some(span) => finding.label(span, "the others cannot do without its vote"),
            None => finding,
        }
    }))
}
