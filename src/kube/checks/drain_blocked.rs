//! `drain-blocked`: a disruption budget that never lets a pod go.

use itertools::Itertools;

use super::fix::Patch;
use super::pdbs::{selections, selects_foreign_pods};
use super::shared::{MOST_LABELS, headcount};
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::assumptions::about;
use crate::kube::model::{IntOrPercent, Pdb, PdbLimit};
use crate::kube::pod_sets::PodSet;
use crate::meta::Located;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "drain-blocked",
    severity: Severity::Warning,
    summary: "A disruption budget never lets a pod go, even when all are healthy",
    explanation: "\
        `kubectl drain`, node upgrades and the cluster autoscaler then wait for ever. It happens when \
        `minAvailable` is as high as the replicas, also by rounding: percentages round up, so 75% of \
        3 is 3. An autoscaled workload is judged at its minimum.\n\n\
        `maxUnavailable: 1` works at every size. To stay available during a drain, also run at least \
        two replicas. A budget that an operator owns is left to that operator.",
    bad: example!("", deployment!("web", 1), pdb!("web", "minAvailable: 1", "web")),
    good: example!("", deployment!("web", 1), pdb!("web", "maxUnavailable: 1", "web")),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(context: &mut Context, notes: &mut Notes) -> Vec<Finding> {
    let (mut findings, mut managed) = (Vec::new(), Vec::new());
    for (pdb, selected) in selections(context) {
        let sets = selected.into_iter().map(|id| &context.sets[id]);
        // Without nodes a DaemonSet has no pods, but it will have.
        let sets = sets.filter(|set| set.pods.value > 0 || set.daemon).collect_vec();
        match blocks(context, pdb, &sets) {
            Some(_) if pdb.meta.owner.is_some() => managed.push(&pdb.meta.name),
            found => findings.extend(found),
        }
    }
    about(
        notes,
        "These budgets let no pod go at present, but their operators may lift that for a drain",
        managed,
    );
    findings
}

/// The fewest pods that the set runs with.
fn fewest(set: &PodSet) -> Located<u32> {
    set.autoscaler.as_ref().map(|scaler| scaler.min).filter(|min| min.value > 0).unwrap_or(set.pods)
}

fn blocks(context: &Context, pdb: &Pdb, sets: &[&PodSet]) -> Option<Finding> {
    // Drains pass over the pods of DaemonSets.
    let first = sets.iter().find(|set| !set.daemon)?;
    let pods = sets.iter().map(|set| fewest(set).value).fold(0, u32::saturating_add);
    let is_bare = |set: &&PodSet| {
        set.workload.is_none() && !context.settled.class(set.class).admitted_pod.foreign_owner
    };
    let has_daemons = sets.iter().any(|set| set.daemon);
    let (cause, mendable) = match pdb.limit.map(|limit| limit.value) {
        None => ("it has neither minAvailable nor maxUnavailable".to_owned(), true),
        Some(PdbLimit::MinAvailable(IntOrPercent::Count(least))) => {
            let more_may_come =
                has_daemons && !context.has_nodes() || selects_foreign_pods(context, pdb);
            (least >= pods && !more_may_come).then_some(())?;
            (
                format!("{least} must stay available, out of {pods}"),
                !has_daemons && !sets.iter().any(is_bare),
            )
        }
        Some(limit) if has_daemons || sets.iter().all(is_bare) => {
            (format!("`{limit}` works only for pods whose owners have replicas"), false)
        }
        Some(limit @ PdbLimit::MaxUnavailable(portion)) if portion.is_zero() => {
            (format!("it has `{limit}`"), true)
        }
        Some(limit @ PdbLimit::MinAvailable(share)) if limit.needed(pods) >= pods => {
            (format!("{share} of {pods} rounds up to {pods}, so all must stay available"), true)
        }
        Some(_) => return None,
    };
    let (name, guarded) = (&pdb.meta.name, words::list(sets.iter().map(|set| &set.name).unique()));
    let mut finding =
        Finding::new(&DOC, format!("{name} never lets a pod of {guarded} go: {cause}"))
            .subject(name.to_string())
            .subjects(sets.iter().map(|set| set.name.to_string()).unique())
            .label(pdb.limit.map_or(pdb.meta.span, |limit| limit.span), "allows no eviction")
            .detail("A drain of any node that runs one of them waits for ever.");
    for set in sets.iter().take(MOST_LABELS) {
        let least = if set.autoscaler.is_some() { "as few as " } else { "" };
        finding = finding
            .label(fewest(set).span, format!("{least}{}", headcount(set, fewest(set).value)));
    }
    if !mendable {
        return Some(finding.help("select only pods of workloads with replicas, or give `minAvailable` a number below that of the pods"));
    }
    let help = match pods {
        1 if first.workload.is_some() => {
            "allow one eviction; to stay available meanwhile, run a second replica too"
        }
        _ => "allow one eviction at a time",
    };
    let drops_least =
        pdb.limit.is_some_and(|limit| matches!(limit.value, PdbLimit::MinAvailable(_)));
    let yaml =
        if drops_least { "minAvailable: null\nmaxUnavailable: 1" } else { "maxUnavailable: 1" };
    Some(finding.help(help).patch(name, "spec", yaml))
}
