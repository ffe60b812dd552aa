//! `drain-blocked`: a PodDisruptionBudget keeps a drain from finishing.

use itertools::Itertools;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, KubeLintNote, Notes, Severity};
use crate::kube::analysis::drains::{self, Awaited, BlockedDrain};
use crate::kube::analysis::{Analysis, MOST_LABELS, PodSet, SetId, edits, misplaced};
use crate::kube::model::{Pdb, PdbLimit};
use crate::kube::state::PdbId;
use crate::meta::{IntOrPercent, Located};
use crate::source::Span;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "drain-blocked",
    severity: Severity::Warning,
    summary: "A PodDisruptionBudget never allows an eviction, or waits for a replacement pod that has no node",
    explanation: "\
        `kubectl drain`, node upgrades and the cluster autoscaler then wait for ever. It happens \
        when `minAvailable` is as high as the replicas, also by rounding: percentages round up, so \
        75% of 3 is 3. An autoscaled workload is checked at its minimum. A PDB that selects only \
        some pods of a workload, such as one StatefulSet ordinal, counts `maxUnavailable` and \
        percentages against all its replicas.\n\n\
        It also happens when a node runs more of the pods than the PDB lets go at once, and no other \
        node can take the first replacement. So it does when a pod of a dump is not ready, and the \
        PDB allows no eviction without it. Those drains are simulated on the placement that \
        `simulate` gives.\n\n\
        `maxUnavailable: 1` works at every size. To stay available during a drain, also run at least \
        two replicas. A PDB that an operator owns gets a note instead.",
    bad: example!("", deployment!("web", 1), pdb!("web", "minAvailable: 1", "web")),
    good: example!("", deployment!("web", 1), pdb!("web", "maxUnavailable: 1", "web")),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, notes: &mut Notes) -> Vec<Finding> {
    let (mut findings, mut blocked) = (Vec::new(), drains::blocked(analysis));
    for (id, pdb, mut sets) in analysis.pdbs() {
        // Without nodes a DaemonSet has no pods, but it will have.
        sets.retain(|&set| analysis.sets[set].pods.value > 0 || analysis.sets[set].daemon);
        let found = allows_no_eviction(analysis, id, pdb, &sets)
            .or_else(|| Some(waits_for_a_pod(analysis, pdb, &sets, blocked.remove(&id)?)));
        match found.filter(|_| !misplaced::has_unknown_field(&analysis.objects, &pdb.meta.name)) {
            Some(_) if pdb.meta.owner.is_some() => {
                notes.about(KubeLintNote::PdbOwnedByOperator, [&pdb.meta.name]);
            }
            found => findings.extend(found),
        }
    }
    findings
}

/// The fewest pods that the set runs with.
fn fewest(set: &PodSet) -> Located<u32> {
    set.autoscaler.as_ref().map(|scaler| scaler.min).filter(|min| min.value > 0).unwrap_or(set.pods)
}

fn limit_span(pdb: &Pdb) -> Span {
    pdb.limit.map_or(pdb.meta.span, |limit| limit.span)
}

/// Even when all pods are healthy.
fn allows_no_eviction(analysis: &Analysis, id: PdbId, pdb: &Pdb, ids: &[SetId]) -> Option<Finding> {
    let sets = ids.iter().map(|&set| &analysis.sets[set]).collect_vec();
    // Drains pass over the pods of DaemonSets.
    let first = sets.iter().find(|set| !set.daemon)?;
    let pods = sets.iter().map(|set| fewest(set).value).fold(0, u32::saturating_add);
    let selected = ids
        .iter()
        .zip(&sets)
        .map(|(&at, set)| analysis.selected_part(id, at).unwrap_or(fewest(set).value));
    let selected = selected.fold(0, u32::saturating_add);
    let is_bare = |set: &&PodSet| {
        set.workload.is_none() && !analysis.settled.class(set.class).admitted_pod.foreign_owner
    };
    let has_daemons = sets.iter().any(|set| set.daemon);
    let (cause, can_be_fixed) = match pdb.limit.map(|limit| limit.value) {
        _ if selected == 0 => return None,
        None => ("it has neither minAvailable nor maxUnavailable".to_owned(), true),
        Some(PdbLimit::MinAvailable(IntOrPercent::Count(least))) => {
            let more_may_come =
                has_daemons && !analysis.has_nodes() || analysis.selects_foreign_pods(pdb);
            (least >= selected && !more_may_come).then_some(())?;
            let cause = format!("{least} must stay available, out of {selected}");
            (cause, !has_daemons && !sets.iter().any(is_bare))
        }
        Some(limit) if has_daemons || sets.iter().all(is_bare) => {
            (format!("`{limit}` works only for pods whose owners have replicas"), false)
        }
        Some(limit @ PdbLimit::MaxUnavailable(portion)) if portion.is_zero() => {
            (format!("it has `{limit}`"), true)
        }
        Some(limit) if selected < pods && limit.needed(pods) >= selected => (
            format!(
                "it selects {selected} of the {pods} pods, but `{limit}` counts against all {pods}"
            ),
            true,
        ),
        Some(limit @ PdbLimit::MinAvailable(share)) if limit.needed(pods) >= pods => {
            (format!("{share} of {pods} rounds up to {pods}, so all must stay available"), true)
        }
        Some(_) => return None,
    };
    let (name, names) = (&pdb.meta.name, analysis.sets.names(ids.iter().copied()));
    let message =
        format!("{name} never allows the eviction of a pod of {}: {cause}", words::list(&names));
    let mut finding = Finding::new(&DOC, message)
        .subject(name.to_string())
        .subjects(names)
        .label(limit_span(pdb), "allows no eviction")
        .detail("A drain of any node that runs one of them waits for ever.");
    for set in sets.iter().take(MOST_LABELS) {
        let (pods, least) = (fewest(set), if set.autoscaler.is_some() { "as few as " } else { "" });
        finding = finding.label(pods.span, format!("{least}{}", set.count(pods.value)));
    }
    let fix = edits::allow_one_eviction(pdb).fix;
    let by_operator = analysis.objects.operated.get(name).and_then(|it| it.help.as_ref());
    Some(match pods {
        _ if let Some(help) = by_operator => finding.help(help).with_fix(fix),
        _ if !can_be_fixed => finding.help(
            "select only pods of workloads with replicas, or set `minAvailable` below the number of pods",
        ),
        _ if selected < pods => finding
            .help("select all pods of the workload, and allow one eviction at a time")
            .with_fix(select_all(analysis, id, &sets, fix)),
        1 if first.workload.is_some() => finding
            .help("allow one eviction; to stay available meanwhile, run a second replica too")
            .with_fix(fix),
        _ => finding.help("allow one eviction at a time").with_fix(fix),
    })
}

/// Unless another PDB would then select the same pods.
fn select_all(analysis: &Analysis, id: PdbId, sets: &[&PodSet], limit: Fix) -> Option<Fix> {
    let (cluster, [set]) = (&analysis.settled, sets) else { return None };
    let classes = cluster.pods_of(set.workload?).map(|pod| cluster.pod(pod).class);
    classes.flat_map(|class| cluster.pdbs_of(class)).all(|other| other == id).then_some(())?;
    let selector = edits::selector(&cluster.workload(set.workload?).spec.selector);
    let edit = edits::object(&cluster.pdb(id).spec.meta).set("spec.selector", selector);
    Some(Fix::new(Safety::Unsafe, limit.edits.into_iter().chain([edit])))
}

fn waits_for_a_pod(analysis: &Analysis, pdb: &Pdb, sets: &[SetId], drain: BlockedDrain) -> Finding {
    let (set, node) = (&analysis.sets[drain.set], analysis.settled.node(drain.node).name());
    let (name, event) = (&pdb.meta.name, words::shell_word(&format!("drain {node}")));
    let finding = |awaited: String| {
        Finding::new(&DOC, format!("{name} blocks the drain of {node}, as it waits for {awaited}"))
            .subject(name.to_string())
            .subjects(analysis.sets.names([drain.set].into_iter().chain(sets.iter().copied())))
            .label(limit_span(pdb), "allows no more evictions until that pod is ready")
            .label(set.pods.span, set.count(set.pods.value))
            .detail(format!("`ha-rules simulate` shows it with `--event {event}`."))
    };
    analysis.on_these_nodes(match drain.awaited {
        Awaited::Unready(pod) => finding(format!("{pod}, which is not ready"))
            .help("make that pod ready before the drain"),
        Awaited::Replacement(diagnosis) => finding(format!("a replacement pod of {}", set.name))
            .help(format!(
                "keep a spare {}, or allow more evictions at once",
                diagnosis.scarce_topology()
            ))
            .because(diagnosis),
    })
}
