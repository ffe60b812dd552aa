//! `budget-breaks-quorum`: a PodDisruptionBudget lets too many members of a quorum system go at once.

use itertools::Itertools;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::quorums::{self, Quorum};
use crate::kube::analysis::{Analysis, SetId, edits};
use crate::kube::model::{Pdb, PdbLimit, QuorumMembership};
use crate::kube::state::PdbId;
use crate::words;

static DOC: CheckDoc = CheckDoc {
    code: "budget-breaks-quorum",
    severity: Severity::Warning,
    summary: "A PodDisruptionBudget lets so many members of a quorum system go at once that the rest are no majority",
    explanation: "\
        A drain or a node upgrade evicts as many pods as the PDB allows. If that is two of three \
        members, the system stops until they are back. Percentages round up, so \
        `maxUnavailable: 50%` of 3 is 2. A `minAvailable` that was right for three members is too \
        low for five.\n\n\
        Allow no more than the system can lose. Galera is left alone, since a member that stops \
        cleanly leaves its cluster.",
    bad: example!("", etcd!(3), pdb!("etcd", "maxUnavailable: 50%", "etcd")),
    good: example!("", etcd!(3), pdb!("etcd", "maxUnavailable: 1", "etcd")),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let mut quorums = quorums::all(analysis);
    quorums.retain(|quorum| quorum.need.membership != QuorumMembership::LeavesOnCleanStop);
    let by_set =
        quorums.iter().enumerate().flat_map(|(at, it)| it.sets.iter().map(move |&set| (set, at)));
    let by_set = by_set.into_group_map();
    let mut findings = Vec::new();
    for (id, pdb, sets) in analysis.pdbs().take_while(|_| !quorums.is_empty()) {
        let guarded = sets.iter().filter_map(|set| by_set.get(set)).flatten().unique();
        findings.extend(guarded.filter_map(|&at| judge(analysis, id, pdb, &sets, &quorums[at])));
    }
    findings
}

fn judge(
    analysis: &Analysis,
    id: PdbId,
    pdb: &Pdb,
    sets: &[SetId],
    quorum: &Quorum,
) -> Option<Finding> {
    let (limit, name) = (pdb.limit?, &pdb.meta.name);
    let wanted = |&set: &SetId| analysis.sets[set].pods.value;
    let selected = |set: &SetId| analysis.selected_part(id, *set).unwrap_or(wanted(set));
    let expected = sets.iter().map(wanted).fold(0, u32::saturating_add);
    let allowed = sets
        .iter()
        .map(selected)
        .fold(0, u32::saturating_add)
        .saturating_sub(limit.needed(expected));
    let going =
        allowed.min(sets.iter().filter(|set| quorum.sets.contains(set)).map(selected).sum());
    let (members, spare) = (quorum.members, quorum.spare());
    (going > spare).then_some(())?;
    let names = analysis.sets.names(quorum.sets.iter().copied());
    let message = format!(
        "{name} lets {going} of the {members} members of {} go at once, but it needs {} to serve",
        words::list(&names),
        members - spare
    );
    let finding = Finding::new(&DOC, message)
        .subject(name.to_string())
        .subjects(names)
        .label(limit.span, format!("allows {}", words::count(allowed, "eviction")))
        .label(quorum.need.need.span, quorum.need.basis.describe());
    if spare == 0 {
        return Some(finding.help("add members: it cannot lose even one"));
    }
    let target = edits::object(&pdb.meta);
    let old = matches!(limit.value, PdbLimit::MinAvailable(_))
        .then(|| target.remove("spec.minAvailable"));
    let fix =
        Fix::new(Safety::Safe, old.into_iter().chain([target.set("spec.maxUnavailable", spare)]));
    Some(finding.help(format!("allow at most {}", words::count(spare, "eviction"))).with_fix(fix))
}
