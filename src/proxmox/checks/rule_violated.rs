//! A current placement that breaks a rule in force.

use std::sync::Arc;

use itertools::Itertools;

use super::Run;
use super::shared::{MOST_LABELS, with_rules};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::ids::{NodeId, ResourceId, RuleId};
use crate::proxmox::manager::{Manager, State};
use crate::words;

const RULES: (&str, &str) = (
    "rules.cfg",
    "\
    resource-affinity: db-apart\n\
    \taffinity negative\n\
    \tresources vm:101,vm:102\n",
);

static DOC: CheckDoc = CheckDoc {
    code: "rule-violated",
    severity: Severity::Warning,
    summary: "The current placement breaks a rule in force",
    explanation: "\
        A running resource is off the nodes of its strict rule, apart from its positive \
        partners, or on a node with a negative one. With a new rule this shows the migrations \
        that applying it will set off. If the manager finds no better node, or `failback 0` \
        holds the resource, the rule stays broken; the finding says which.\n\n\
        This check needs the resources' places, from `manager_status`, `.vmlist` or the guests' \
        configurations.",
    bad: Example {
        flags: "--nodes 3",
        files: &[
            (
                "manager_status",
                "\
                {\"service_status\": {\n\
                \"vm:101\": {\"node\": \"node1\", \"state\": \"started\"},\n\
                \"vm:102\": {\"node\": \"node1\", \"state\": \"started\"}\n\
                }}\n",
            ),
            RULES,
        ],
    },
    good: Example {
        flags: "--nodes 3",
        files: &[
            (
                "manager_status",
                "\
                {\"service_status\": {\n\
                \"vm:101\": {\"node\": \"node1\", \"state\": \"started\"},\n\
                \"vm:102\": {\"node\": \"node2\", \"state\": \"started\"}\n\
                }}\n",
            ),
            RULES,
        ],
    },
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// Rules, and the resources whose places break them.
struct Violation {
    kind: Kind,
    rules: Vec<RuleId>,
    resources: Vec<ResourceId>,
}

#[derive(Clone, Copy)]
enum Kind {
    Split,
    Meeting,
    OffNodes,
}

fn run(cluster: &Arc<Cluster>, _: &mut Notes) -> Vec<Finding> {
    let given = Manager::new(cluster.clone());
    let violations = violations(&given);
    if violations.is_empty() {
        return Vec::new();
    }
    let mut settled = given.clone();
    settled.settle();
    violations.iter().map(|violation| finding(&given, &settled, violation)).collect()
}

/// The node that a resource runs on, unless it is about to stop, or on the move or on a lost node.
fn place(manager: &Manager, resource: ResourceId) -> Option<NodeId> {
    let service = manager.service(resource);
    let is_at_rest =
        service.should_run() && matches!(service.state, State::Started | State::RequestStart);
    service.node.filter(|&node| is_at_rest && manager.node(node).up)
}

fn violations(manager: &Manager) -> Vec<Violation> {
    let book = &manager.cluster().rules;
    let placed = |members: &[ResourceId]| {
        members.iter().copied().filter(|&it| place(manager, it).is_some()).collect_vec()
    };
    let groups =
        book.groups.iter().map(|group| (Kind::Split, group.rules.clone(), placed(&group.members)));
    let others = book.in_force().filter(|&rule| !book.enabled.is_positive(rule)).map(|rule| {
        let kind = if book.enabled.is_negative(rule) { Kind::Meeting } else { Kind::OffNodes };
        (kind, vec![rule], placed(book.enabled.members(rule)))
    });
    let all =
        groups.chain(others).map(|(kind, rules, resources)| Violation { kind, rules, resources });
    let narrowed = all.map(|it| Violation { resources: offenders(manager, &it), ..it });
    narrowed.filter(|violation| !violation.resources.is_empty()).collect()
}

/// Those of its resources that break its rules where the manager has them.
fn offenders(manager: &Manager, violation: &Violation) -> Vec<ResourceId> {
    let placed = violation.resources.iter().filter_map(|&it| Some((it, place(manager, it)?)));
    let company = placed.clone().counts_by(|(_, node)| node);
    let offends = |node: NodeId| match violation.kind {
        Kind::Split => company.len() > 1,
        Kind::Meeting => company[&node] > 1,
        Kind::OffNodes => !manager.cluster().rules.tiers[violation.rules[0]].admits(node),
    };
    placed.filter(|&(_, node)| offends(node)).map(|(resource, _)| resource).collect()
}

fn finding(given: &Manager, settled: &Manager, violation: &Violation) -> Finding {
    let cluster = given.cluster();
    let Violation { kind, rules, resources } = violation;
    let (names, rule) = (
        cluster.resource_names(resources.iter().copied()),
        cluster.rule_names(rules.iter().copied()),
    );
    let nodes = cluster.node_names(resources.iter().filter_map(|&it| place(given, it)).unique());
    let message = match kind {
        Kind::Split => format!("{names} are spread over {nodes}, against {rule}"),
        Kind::Meeting => format!("{names} share {nodes}, against {rule}"),
        Kind::OffNodes => format!("{rule} does not allow {names} on {nodes}"),
    };
    let mut finding = with_rules(Finding::new(&DOC, message), cluster, rules);
    for &resource in resources.iter().take(MOST_LABELS) {
        let Some((node, span)) = cluster.given_node(resource) else { continue };
        finding = finding.label(
            span,
            format!("{} is on {}", cluster.resource_name(resource), cluster.node_name(node)),
        );
    }
    let moves = resources.iter().filter_map(|&resource| {
        let node = place(settled, resource).filter(|&node| Some(node) != place(given, resource))?;
        Some(format!("{} to {}", cluster.resource_name(resource), cluster.node_name(node)))
    });
    let moves = words::list(moves);
    if moves.is_empty() || !offenders(settled, violation).is_empty() {
        return finding
            .detail("The manager will not fix this: it finds no better node, or failback is off.")
            .help(format!(
                "`ha-rules why {}` shows what keeps it there; or migrate it by hand",
                words::shell_word(cluster.resource_name(resources[0]))
            ));
    }
    finding
        .detail(format!("The manager will move {moves}."))
        .help("expect that migration, or make it yourself at a better time")
}
