//! `stale-nomination`: a pod's `nominatedNodeName` reserves capacity that it cannot use.

use itertools::Itertools;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::{Analysis, edits};
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::{Cluster, NodeId, PodId, Removal};

use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "stale-nomination",
    severity: Severity::Warning,
    summary: "A pod's `nominatedNodeName` reserves capacity that it cannot use",
    explanation: "\
        After a preemption, the scheduler reserves capacity on the node for the pending pod, against all pods \
        of its priority or lower. If something else took that capacity, the nomination only keeps others \
        out. Schedulers before 1.24 never cleared it, and none does for a pod with `preemptionPolicy: \
        Never`.\n\n\
        Clear the field, or delete the pod. A pod that fits once the terminating pods are gone, or \
        that can still preempt on that node, is not reported.",
    bad: example!(
        "--nodes 1 --node-size cpu=4",
        pod!("urgent", "urgent", 2, ["nodeName: node1"]),
        pod!("report", "report", 3, [], "nominatedNodeName: node1"),
    ),
    good: example!(
        "--nodes 1 --node-size cpu=4",
        pod!("urgent", "urgent", 2, ["nodeName: node1"]),
        pod!("report", "report", 3, []),
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// How many other pending pods are tried, to name those that a nomination keeps out.
const MOST_TRIED: usize = 200;

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let given = &analysis.given;
    let nominees = given.nominees().filter(|&(_, pod)| !given.pod(pod).terminating).collect_vec();
    if nominees.is_empty() {
        return Vec::new();
    }
    let cluster = &mut given.clone();
    let leaving = cluster.pod_ids().filter(|&pod| cluster.pod(pod).terminating).collect_vec();
    leaving.into_iter().for_each(|pod| cluster.remove_pod(pod, Removal::Deleted));
    let findings = nominees.into_iter().filter_map(|(node, pod)| finding(cluster, node, pod));
    findings.map(|finding| analysis.on_these_nodes(finding)).collect()
}

fn finding(cluster: &mut Cluster, node: NodeId, pod: PodId) -> Option<Finding> {
    let cycle_state = CycleState::new(cluster, PodInfo::for_pod(cluster, pod));
    let rejection = cycle_state.filter(node).err()?;
    if cycle_state.could_preempt_on(node) {
        return None;
    }
    let (name, host) = (cluster.pod_name(pod), cluster.node(node).name().clone());
    let reason = cycle_state.explain(node, &rejection).into_iter().next()?;
    let cause =
        reason.detail.map_or(reason.text.clone(), |detail| format!("{} ({detail})", reason.text));
    let edit = edits::object(&cluster.pod(pod).input()?.meta).remove("status.nominatedNodeName");
    let mut finding = Finding::new(
        &DOC,
        format!("{name} reserves capacity on {host} that it cannot use: {cause}"),
    )
    .subject(name.to_string())
    .label(
        cluster.pod(pod).input()?.nominated.as_ref()?.span,
        "reserved against pods of this priority or lower",
    )
    .help("delete the pod, or clear the field with `kubectl patch --subresource=status`")
    .with_fix(Fix::new(Safety::Safe, [edit]));
    finding = reason
        .span
        .into_iter()
        .fold(finding, |finding, span| finding.label(span, "but this cannot be met there"));
    let kept_out = kept_out(cluster, node, pod);
    if !kept_out.is_empty() {
        let names = words::list(kept_out.into_iter().map(|pod| cluster.pod_name(pod)));
        finding = finding.detail(format!("Without the nomination, {host} could take {names}."));
    }
    Some(finding)
}

fn kept_out(cluster: &mut Cluster, node: NodeId, nominee: PodId) -> Vec<PodId> {
    let fits = |cluster: &Cluster, pod| {
        CycleState::new(cluster, PodInfo::for_pod(cluster, pod)).filter(node).is_ok()
    };
    let others = cluster.pending_pods().take(MOST_TRIED);
    let mut waiting = others.filter(|&pod| pod != nominee && !fits(cluster, pod)).collect_vec();
    let before = cluster.checkpoint();
    cluster.clear_nomination(nominee);
    waiting.retain(|&pod| fits(cluster, pod));
    cluster.rollback(&before);
    waiting
}
