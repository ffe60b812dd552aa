//! `budgets-overlap`: two PodDisruptionBudgets select one pod.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Run;
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::pdbs::selector_span;
use crate::kube::analysis::{Analysis, MOST_LABELS, SetId};
use crate::kube::state::PdbId;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "budgets-overlap",
    severity: Severity::Error,
    summary: "Two PodDisruptionBudgets select one pod, so it can never be evicted",
    explanation: "\
        The eviction API refuses a pod that has more than one PDB, whatever they allow, so a drain \
        of its node fails. A PDB with the selector `{}` covers its whole namespace.\n\n\
        Delete one of the PDBs, or narrow its selector.",
    bad: example!(
        "",
        deployment!("web", 1),
        pdb!("web", "maxUnavailable: 1", "web"),
        pdb!("web-too", "maxUnavailable: 50%", "web"),
    ),
    good: example!("", deployment!("web", 1), pdb!("web", "maxUnavailable: 1", "web")),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let cluster = &analysis.settled;
    let mut overlaps = BTreeMap::<_, Vec<SetId>>::new();
    for class in cluster.pod_ids().map(|pod| cluster.pod(pod).class).dedup().unique() {
        let pdbs = cluster.pdbs_of(class);
        let set =
            analysis.sets.with_class(cluster, class).filter(|&set| !analysis.sets[set].daemon);
        if let Some(set) = set.filter(|_| pdbs.len() > 1) {
            overlaps.entry(pdbs).or_default().push(set);
        }
    }
    overlaps.iter().map(|(pdbs, sets)| finding(analysis, pdbs, sets)).collect()
}

fn finding(analysis: &Analysis, pdbs: &[PdbId], sets: &[SetId]) -> Finding {
    let pdbs = pdbs.iter().map(|&id| &analysis.settled.pdb(id).spec).collect_vec();
    let names = pdbs.iter().map(|pdb| pdb.meta.name.to_string()).collect_vec();
    let pods = words::list(analysis.sets.names(sets.iter().copied()));
    let message = format!(
        "{} select the same pods, so no pod of {pods} can ever be evicted",
        words::list(&names)
    );
    let mut finding = Finding::new(&DOC, message)
        .subjects(names)
        .detail("Kubernetes refuses to evict a pod that has more than one PDB.")
        .help("delete all but one of these PDBs, or narrow their selectors");
    for pdb in pdbs.iter().rev().take(MOST_LABELS) {
        finding = finding.label(selector_span(pdb), format!("{} selects them", pdb.meta.name.name));
    }
    let class = analysis.settled.class(analysis.sets[sets[0]].class);
    let labels = class
        .admitted_pod
        .workload
        .map(|id| analysis.settled.workload(id).spec.template.labels.span);
    labels.into_iter().fold(finding, |finding, span| finding.label(span, "by these labels"))
}
