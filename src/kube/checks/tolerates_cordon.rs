//! `tolerates-cordon`: a workload's pods can return to a node that is being drained.

use super::Run;
use crate::edit::{self, Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::PodTemplate;
use crate::kube::analysis::{Analysis, PodSet};
use crate::kube::model::UNSCHEDULABLE;
use crate::meta::{Effect, Taint};

static DOC: CheckDoc = CheckDoc {
    code: "tolerates-cordon",
    severity: Severity::Warning,
    summary: "A workload other than a DaemonSet tolerates the cordon, so it can return to a node being drained",
    explanation: "\
        A drain first cordons the node, with the taint `node.kubernetes.io/unschedulable:NoSchedule`. \
        A toleration with `operator: Exists` and no key matches that taint too. The replacement of an \
        evicted pod may then be scheduled on the same node, which is now the emptiest, and is still \
        there when the node is rebooted or deleted.\n\n\
        Tolerate only the taints that the pods need, each by its `key`.",
    bad: example!("", deployment!("web", 1, pod: ["tolerations: [{operator: Exists}]"])),
    good: example!("", deployment!("web", 1, pod: ["tolerations: [{key: gpu, operator: Exists}]"])),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let sets = analysis.sets.iter().map(|(_, set)| set);
    let replaced = sets.filter(|set| set.workload.is_some() && !set.daemon && set.pods.value > 0);
    replaced.filter_map(|set| finding(analysis, set)).collect()
}

fn finding(analysis: &Analysis, set: &PodSet) -> Option<Finding> {
    let (class, cordon) =
        (analysis.settled.class(set.class), Taint::new(UNSCHEDULABLE, Effect::NoSchedule));
    // With `nodeName`, the pods never meet the scheduler, and no toleration is the cause.
    let mut tolerations =
        class.nodes.tolerations.iter().filter(|_| class.admitted_pod.node.is_none());
    let toleration = tolerations.find(|toleration| toleration.tolerates(&cordon))?;
    let (label, help) = match toleration.key {
        Some(_) => ("this tolerates the cordon", "remove this toleration"),
        None => (
            "with no `key`, this tolerates the cordon too",
            "tolerate only the taints that the pods need, each by its `key`",
        ),
    };
    let message = format!(
        "{} tolerates the cordon, so its pods can return to a node that is being drained",
        set.name
    );
    // Without a key, only its author knows which taints it is for.
    let template =
        PodTemplate::for_set(&analysis.settled, set).filter(|_| toleration.key.is_some());
    let removal = template.and_then(|PodTemplate { target, .. }| {
        Some(target.remove(edit::paths_to(analysis.sources, &target, toleration.span).first()?))
    });
    Some(
        Finding::new(&DOC, message)
            .subject(set.name.to_string())
            .label(toleration.span, label)
            .help(help)
            .with_fix(removal.map(|edit| Fix::new(Safety::Unsafe, [edit]))),
    )
}
