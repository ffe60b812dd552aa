//! `no-failover`: the loss of one node leaves a pod with nowhere to go.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::fix::{self, Patch};
use super::obstacles::{Obstacles, spare_nodes};
use super::shared::{MOST_LABELS, headcount};
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Fix, Notes, Severity};
use crate::kube::pod_sets::{Aim, PodSet, SetId};
use crate::kube::scheduler::Rejection;
use crate::kube::state::{Cluster, NodeId};
use crate::kube::verify::trial;
use crate::kube::verify::{Lost, Upset};
use crate::sim::Seeded;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "no-failover",
    severity: Severity::Warning,
    summary: "When one node fails, a pod that it ran has nowhere to go",
    explanation: "\
        The workload then runs short until the node is back, and a second failure may end it. The \
        usual causes are as many replicas kept apart as there are nodes, a local volume, too little \
        spare room, and a hard spread constraint, for which a dead node still counts as an empty \
        domain.\n\n\
        Keep one node spare. The failures are played on the placement that `simulate` gives; \
        `verify` covers every other. DaemonSets, pods without a controller and pods of negative \
        priority are not judged.",
    bad: example!(
        "--nodes 3",
        deployment!(
            "web", 3,
            pod: [spread!("web", "kubernetes.io/hostname", "DoNotSchedule", "matchLabelKeys: [pod-template-hash]")]
        )
    ),
    good: example!(
        "--nodes 3",
        deployment!(
            "web", 3,
            pod: [spread!(
                "web", "kubernetes.io/hostname", "DoNotSchedule",
                "matchLabelKeys: [pod-template-hash]", "nodeTaintsPolicy: Honor"
            )]
        )
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// The first failure found that a workload does not recover from.
struct Stranded {
    set: SetId,
    node: NodeId,
    obstacles: Obstacles,
}

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let mut open: FxHashSet<_> = context
        .running()
        .filter(|&(id, set, _)| must_recover(context, set) && !context.is_releasing(id))
        .map(|(id, ..)| id)
        .collect();
    let mut stranded = Vec::new();
    for node in worth_failing(context) {
        let (cluster, sets) = (&mut context.settled, &context.sets);
        let set_of = |cluster: &Cluster, pod| sets.of_class(cluster, cluster.pod(pod).class);
        if !cluster
            .node(node)
            .pods
            .iter()
            .filter_map(|&pod| set_of(cluster, pod))
            .any(|set| open.contains(&set))
        {
            continue;
        }
        trial(cluster, Upset::Fail(&[node]), &mut Seeded::default(), |after, lost| {
            let lost = lost.iter().filter_map(|lost| match lost {
                Lost::Workload(id) => Some((sets.of_workload(*id)?, after.first_pending(*id)?)),
                _ => None,
            });
            let lost = lost.collect_vec();
            for &(set, pod) in lost.iter().filter(|(set, _)| open.contains(set)).collect_vec() {
                let obstacles = Obstacles::of(after, pod);
                let is_lost = |other| other != set && lost.iter().any(|&(id, _)| id == other);
                let follows =
                    obstacles.rejections.iter().any(|it| matches!(it, Rejection::Affinity(_)));
                if !(follows && sets.partners(set).any(is_lost)) {
                    open.remove(&set);
                    stranded.push(Stranded { set, node, obstacles });
                }
            }
        });
    }
    let only_node = context.objects.nodes.len() == 1;
    let (shared, own): (Vec<_>, Vec<_>) =
        stranded.into_iter().partition(|it| only_node || !it.obstacles.lacking().is_empty());
    let findings = own
        .iter()
        .map(|one| of_rules(context, one))
        .chain(of_room(context, &shared).filter(|_| !context.out_of_room));
    findings.map(|finding| context.on_these_nodes(finding)).collect()
}

/// Pods of negative priority are there to make way.
fn must_recover(context: &Context, set: &PodSet) -> bool {
    !set.daemon && context.settled.class(set.class).priority >= 0
}

/// In a large cluster, only a node of each workload that has fewer than two nodes to spare.
fn worth_failing(context: &Context) -> Vec<NodeId> {
    let cluster = &context.settled;
    if !context.is_large {
        return cluster.node_ids().collect();
    }
    let tight = context
        .running()
        .filter(|(_, set, _)| !set.daemon && spare_nodes(cluster, set.class, 2) < 2);
    let hosts =
        tight.filter_map(|(.., id)| cluster.pods_of(id).find_map(|pod| cluster.pod(pod).node()));
    hosts.sorted().dedup().collect()
}

fn of_rules(context: &Context, Stranded { set: id, node, obstacles }: &Stranded) -> Finding {
    let (cluster, set) = (&context.settled, &context.sets[*id]);
    let message = format!(
        "{} cannot replace a pod if {} fails: {}",
        set.name,
        cluster.node(*node).name(),
        obstacles.clause("other ")
    );
    let finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(set.pods.span, headcount(set, set.pods.value));
    let mut finding = obstacles.label(finding);
    if obstacles.rejections.is_empty() {
        let hosted = cluster.node(*node).pods.iter().map(|&pod| cluster.class_of(pod));
        let own = hosted.filter(|class| class.admitted_pod.workload == set.workload).take(1);
        for span in own.flat_map(|class| class.nodes.spans()) {
            finding = finding.label(span, "this limits its nodes");
        }
        return finding
            .help("let a second node take it, or accept that it goes down with this one");
    }
    match heed_taints(context, *id, obstacles) {
        Some(fix) => finding
            .detail("A dead node still counts as an empty domain, unless the constraint heeds its taints.")
            .help("leave tainted nodes out of the count, or keep a node spare")
            .offer(Some(fix)),
        None => finding.help("keep a node spare, or make the rule a preference"),
    }
}

fn heed_taints(context: &Context, id: SetId, obstacles: &Obstacles) -> Option<Fix> {
    let [Rejection::Spread(at)] = obstacles.rejections[..] else { return None };
    let set = &context.sets[id];
    let spread = context
        .settled
        .class(set.class)
        .hard_spread
        .get(at)
        .filter(|it| !it.honors_taints && it.min_domains == 1)?;
    let rule = set.required(Aim::Spread).find(|rule| rule.term.span == spread.term.span)?;
    fix::of_rule(context, id, rule, "nodeTaintsPolicy: Honor")
}

/// One finding for all that the rest of the cluster has no room for.
fn of_room(context: &Context, stranded: &[Stranded]) -> Option<Finding> {
    let (first, sets) = (stranded.first()?, &context.sets);
    let (node, names) =
        (context.settled.node(first.node).name(), sets.names(stranded.iter().map(|it| it.set)));
    let lacking = stranded.iter().flat_map(|it| it.obstacles.lacking()).unique().collect_vec();
    let message = match &lacking[..] {
        [] => format!(
            "{node} is the only node, so nothing takes over {} if it fails",
            words::list(&names)
        ),
        _ => format!(
            "if a node such as {node} fails, the others lack the {} to take over {}",
            words::list(lacking),
            words::list(&names)
        ),
    };
    let mut finding =
        Finding::new(&DOC, message).subjects(names).help("add a node, so that one is spare");
    for one in stranded.iter().take(MOST_LABELS) {
        let text = format!("runs short if {} fails", context.settled.node(one.node).name());
        finding = one.obstacles.label(finding.label(sets[one.set].pods.span, text));
    }
    Some(finding)
}
