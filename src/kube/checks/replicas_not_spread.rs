//! `replicas-not-spread`: nothing keeps a workload's replicas off one node.

use super::fix::{self, Patch};
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::model::HOSTNAME;
use crate::kube::state::WorkloadId;

static DOC: CheckDoc = CheckDoc {
    code: "replicas-not-spread",
    severity: Severity::Warning,
    summary: "Nothing keeps a workload's replicas off one node",
    explanation: "\
        The scheduler leans a little towards spreading replicas, but free room or a cached image can \
        outweigh that. Then one failure takes them all.\n\n\
        Any anti-affinity term or spread constraint that matches the workload's own pods counts, \
        preferred ones too, unless all the nodes have one value of its key. So does a host port. A \
        spread constraint with `ScheduleAnyway` is the safe choice: it never keeps a pod pending or \
        holds up a release.",
    bad: example!("--nodes 3", deployment!("web", 2)),
    good: example!(
        "--nodes 3",
        deployment!("web", 2, pod: [spread!("web", "kubernetes.io/hostname", "ScheduleAnyway")])
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    context.given.workload_ids().filter_map(|id| finding(context, id)).collect()
}

fn finding(context: &Context, id: WorkloadId) -> Option<Finding> {
    let state = context.given.workload(id);
    let (workload, pod) = (&state.spec, &state.spec.template.spec);
    if state.replicas < 2 || pod.anti_affinity.iter().next().is_some() || !pod.spread.is_empty() {
        return None;
    }
    let (name, replicas) = (state.name(), state.replicas);
    let constraint = format!(
        "- topologyKey: {HOSTNAME}\n  maxSkew: 1\n  whenUnsatisfiable: ScheduleAnyway\n  labelSelector: {}",
        fix::selector(&workload.selector)
    );
    let message = format!("nothing keeps the {replicas} replicas of {name} off one node");
    let finding = Finding::new(&DOC, message)
        .subject(name.to_string())
        .label(
            workload.replicas.map_or(workload.meta.span, |written| written.span),
            "all may share a node",
        )
        .help("spread them by hostname")
        .patch(name, &format!("{}.topologySpreadConstraints", fix::POD), &constraint);
    Some(finding)
}
