//! A single node failure that leaves something with nowhere to go.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Run;
use super::shared::{on_given_nodes, with_rules};
use crate::finding::{Check, CheckDoc, Example, Finding, Notes, ProxmoxNote, Severity};
use crate::proxmox::cluster::Cluster;
use crate::proxmox::describe::Obstacles;
use crate::proxmox::ids::{NodeId, ResourceId, RuleId};
use crate::proxmox::manager::{Manager, NodeState, Selector, Service, State};
use crate::proxmox::placement::{problem, problem_on, strict_nodes};
use crate::proxmox::verify::Failure;
use crate::solve::{Answer, DEFAULT_STEPS};

static DOC: CheckDoc = CheckDoc {
    code: "no-failover",
    severity: Severity::Warning,
    summary: "One node failure leaves a resource with nowhere to go",
    explanation: "\
        The rules can be met now, but not once a node is gone: three resources kept apart on \
        three nodes, or a strict rule with one node. A rule that is not strict can do it too, \
        since Proxmox never tries a lower priority while a node of the higher one is online. The \
        resource waits in `recovery` until the node returns. Losing quorum with one node loses \
        everything.\n\n\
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

/// The solver is asked once for each node and each set of related resources.
const STEPS: u64 = DEFAULT_STEPS / 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Room {
    None,
    /// There is a placement, but only if resources on the surviving nodes move.
    Missed,
    Unknown,
}

/// The failures that one set of rules cannot take.
#[derive(Default)]
struct Weakness {
    nodes: BTreeSet<NodeId>,
    resources: BTreeSet<ResourceId>,
}

struct Search<'a> {
    cluster: &'a Cluster,
    /// By its first resource, whether a related set cannot be placed even with every node up.
    hopeless: FxHashMap<ResourceId, bool>,
    found: BTreeMap<(Vec<RuleId>, Room), Weakness>,
}

fn run(cluster: &Arc<Cluster>, notes: &mut Notes) -> Vec<Finding> {
    let mut settled = Manager::new(cluster.clone());
    if cluster.nodes.len() < 2 || settled.resources_where(Service::should_run).next().is_none() {
        return Vec::new();
    }
    settled.settle_as_if_quorate();

    let mut search = Search { cluster, hopeless: FxHashMap::default(), found: BTreeMap::new() };
    let mut needed_of_quorum = Vec::new();
    for node in cluster.node_ids().filter(|&node| settled.node(node).up) {
        let Failure { after, costs_quorum } = Failure::play(&settled, [node]);
        needed_of_quorum.extend(costs_quorum.then_some(node));
        let was_down = |it: &Service| it.state == State::Recovery && it.node.is_some();
        let lost = after.resources_where(is_waiting).filter(|&it| !was_down(settled.service(it)));
        let selector = after.selector();
        for set in cluster.related().around(lost) {
            search.explain(&after, &selector, node, set);
        }
    }
    let findings =
        search.found.iter().map(|((rules, room), it)| finding(cluster, rules, *room, it));
    let findings = findings.map(|it| without_nodes(it, &settled, |node| !node.is_online()));
    let quorum = quorum(cluster, &needed_of_quorum, notes);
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

fn is_waiting(service: &Service) -> bool {
    service.should_run() && service.state == State::Recovery
}

impl Search<'_> {
    /// Finds the rules behind the loss of some of a related set.
    fn explain(
        &mut self,
        after: &Manager,
        selector: &Selector,
        failed: NodeId,
        mut set: Vec<ResourceId>,
    ) {
        let cluster = self.cluster;
        set.retain(|&resource| after.service(resource).should_run());
        let is_hopeless = || {
            problem(cluster, &set, |rule| strict_nodes(cluster, rule)).solve(STEPS) == Answer::No
        };
        if *self.hopeless.entry(set[0]).or_insert_with(is_hopeless) {
            return;
        }
        let lost = set.iter().copied().filter(|&it| is_waiting(after.service(it))).collect_vec();
        let problem = problem_on(cluster, &set, &after.online());
        let room = match problem.solve(STEPS) {
            Answer::No => Room::None,
            // What the manager misses depends on where things are, which may be only assumed.
            _ if set.iter().any(|&it| cluster.given_node(it).is_none()) => return,
            Answer::Yes(_) => Room::Missed,
            Answer::Unknown => Room::Unknown,
        };
        if room != Room::None {
            let rules = lost.iter().flat_map(|&it| Obstacles::new(selector, it).rules());
            return self.add(rules.sorted().dedup().collect(), room, failed, lost);
        }
        for conflict in problem.conflicts(STEPS) {
            let rules = conflict.rules.into_iter().map(RuleId::new).collect_vec();
            let rivals = conflict.units.into_iter().map(|unit| set[unit]).collect_vec();
            // A single resource without a node stands for all that are kept with it.
            let resources = match &rivals[..] {
                [only] => cluster
                    .rules
                    .kept_with(only)
                    .iter()
                    .copied()
                    .filter(|it| lost.binary_search(it).is_ok())
                    .collect(),
                _ => rivals,
            };
            self.add(rules, room, failed, resources);
        }
    }

    fn add(&mut self, rules: Vec<RuleId>, room: Room, node: NodeId, resources: Vec<ResourceId>) {
        // With every other node out of use already, no rule is to blame.
        if !rules.is_empty() && !resources.is_empty() {
            let weakness = self.found.entry((rules, room)).or_default();
            weakness.nodes.insert(node);
            weakness.resources.extend(resources);
        }
    }
}

fn losing(cluster: &Cluster, nodes: impl ExactSizeIterator<Item = NodeId>) -> String {
    match nodes.len() {
        1 => format!("losing {}", cluster.node_names(nodes)),
        all if all == cluster.nodes.len() => "losing any one node".to_owned(),
        _ => format!("losing any one of {}", cluster.node_names(nodes)),
    }
}

fn finding(cluster: &Cluster, rules: &[RuleId], room: Room, weakness: &Weakness) -> Finding {
    let enabled = &cluster.rules.enabled;
    let of_kind = |wanted: &dyn Fn(RuleId) -> bool| {
        cluster.rule_names(rules.iter().copied().filter(|&it| wanted(it)))
    };
    let negative = of_kind(&|rule| enabled.is_negative(rule));
    let limiting = of_kind(&|rule| enabled.node_rule(rule).is_some());
    let lax = of_kind(&|rule| enabled.node_rule(rule).is_some_and(|nodes| !nodes.strict));
    let some = if negative.is_empty() || weakness.resources.len() == 1 { "" } else { "one of " };
    let message = format!(
        "{} leaves {some}{} with nowhere to go",
        losing(cluster, weakness.nodes.iter().copied()),
        cluster.resource_names(weakness.resources.iter().copied()),
    );
    let cause = match room {
        Room::None if lax.is_empty() => {
            "No placement on the other nodes meets these rules.".to_owned()
        }
        Room::None => format!(
            "Strict or not, Proxmox tries only the nodes of {lax} while one of them is online."
        ),
        Room::Missed => "There would be room if running resources made way, but the manager never \
                         moves them for that."
            .to_owned(),
        Room::Unknown => {
            "The search ran out before telling whether there would be room.".to_owned()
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
