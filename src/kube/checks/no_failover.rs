//! `no-failover`: the loss of one node leaves a pod with nowhere to go.

use itertools::Itertools;

use super::Run;
use crate::finding::{
    Check, CheckDoc, Diagnosis, Finding, Notes, Obstacle, ObstacleKind, Severity, SharedCause,
};
use crate::kube::analysis::edits::{self, Candidate, PodTemplate};
use crate::kube::analysis::failures::{self, Stranded};
use crate::kube::analysis::{Analysis, MOST_LABELS, PodSet};
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "no-failover",
    severity: Severity::Warning,
    summary: "When one node fails, no other node can take a pod that it ran",
    explanation: "\
        The workload then has fewer pods until the node is back, and a second failure may stop it. \
        The usual causes are as many replicas with anti-affinity as there are nodes, a local volume, \
        too little spare capacity, and a hard spread constraint, for which a dead node still counts \
        as an empty domain.\n\n\
        Keep one spare node. The failures are simulated on the placement that `simulate` gives; \
        `verify` covers every other placement. A DaemonSet's pod on the failed node, pods without a \
        controller and pods of negative priority are not checked.",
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

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let only_node = analysis.objects.nodes.len() == 1 && !analysis.objects.has_autoscaler();
    let (shared, own): (Vec<_>, Vec<_>) = (failures::stranded(analysis).into_iter())
        .partition(|it| only_node || it.diagnosis.lacks_capacity());
    let for_capacity = for_capacity(analysis, &shared).filter(|_| !analysis.fit.out_of_capacity);
    let findings = own.into_iter().map(|one| for_rules(analysis, one)).chain(for_capacity);
    findings.map(|finding| analysis.on_these_nodes(finding)).collect()
}

fn for_rules(analysis: &Analysis, Stranded { set, node, diagnosis }: Stranded) -> Finding {
    let (set, node) = (&analysis.sets[set], analysis.settled.node(node).name());
    let finding = Finding::new(&DOC, format!("{} cannot replace a pod if {node} fails", set.name))
        .subject(set.name.to_string())
        .label(set.pods.span, set.count(set.pods.value));
    let topology = diagnosis.scarce_topology();
    let finding = match (&diagnosis, honor_taints(analysis, set, &diagnosis)) {
        (Diagnosis::NoSuitableNode(_) | Diagnosis::NoNodeLeft, _) => finding
            .help("let a second node take the pod, or accept that it goes down with this one"),
        (_, Some(candidate)) => finding
            .detail(
                "A dead node still counts as an empty domain, unless the constraint honors taints.",
            )
            .help("leave tainted nodes out of the count, or keep a spare node")
            .with_fix(candidate.fix),
        _ => finding.help(format!("keep a spare {topology}, or make the rule preferred")),
    };
    let needs_only_a_spare = analysis.objects.has_stand_in_nodes()
        && matches!(diagnosis, Diagnosis::OwnPodsEverywhere { .. });
    let nodes = analysis.objects.nodes.len();
    let shared_cause = needs_only_a_spare.then_some(SharedCause::NoSpareNode { nodes, topology });
    Finding { shared_cause, ..finding.because(diagnosis) }
}

fn honor_taints(analysis: &Analysis, set: &PodSet, diagnosis: &Diagnosis) -> Option<Candidate> {
    let [Obstacle { kind: ObstacleKind::Spread(_), span: Some(rule) }] = diagnosis.obstacles()
    else {
        return None;
    };
    set.spec
        .spread
        .iter()
        .find(|it| it.span == *rule && it.min_domains.is_none_or(|n| n.value == 1))?;
    edits::honor_taints(&PodTemplate::for_set(&analysis.settled, set)?, |span| span == *rule)
}

/// One finding for all that the rest of the cluster has no capacity for.
fn for_capacity(analysis: &Analysis, stranded: &[Stranded]) -> Option<Finding> {
    let node_name = |one: &Stranded| analysis.settled.node(one.node).name();
    let (node, names) =
        (node_name(stranded.first()?), analysis.sets.names(stranded.iter().map(|it| it.set)));
    let listed = words::list(&names);
    let obstacles = stranded.iter().flat_map(|it| it.diagnosis.obstacles()).unique();
    let obstacles = obstacles.take(MOST_LABELS).cloned().collect_vec();
    let mut finding = match obstacles.is_empty() {
        true => Finding::new(
            &DOC,
            format!("{node} is the only node, so nothing takes over {listed} if it fails"),
        ),
        false => Finding::new(
            &DOC,
            format!("{listed} cannot replace a pod if a node such as {node} fails"),
        )
        .because(Diagnosis::Blocked(obstacles)),
    };
    for one in stranded.iter().take(MOST_LABELS) {
        let text = format!("has fewer pods if {} fails", node_name(one));
        finding = finding.label(analysis.sets[one.set].pods.span, text);
    }
    Some(finding.subjects(names).help("add a node, so that one is spare"))
}
