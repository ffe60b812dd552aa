//! `budget-selects-nothing`: a PodDisruptionBudget that almost matches a workload.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, KubeLintNote, Notes, Severity};
use crate::kube::analysis::pdbs::selector_span;
use crate::kube::analysis::{Analysis, canaries, edits, misplaced, releases};
use crate::kube::model::{Other, Pdb, Release, Workload};
use crate::meta::{Labels, Operator, Requirement};

static DOC: CheckDoc = CheckDoc {
    code: "budget-selects-nothing",
    severity: Severity::Warning,
    summary: "A PodDisruptionBudget almost matches a workload of the input, but selects no pod",
    explanation: "\
        A drain may then evict all the replicas at once. The PDB almost matches a workload without a \
        PDB if that workload has the same name, has the labels on itself but not on its pods, \
        differs in one label by a typo, or is in another namespace. A PDB on the target of a Flagger Canary \
        is reported too, unless one covers the primary: between releases only the primary has pods.\n\n\
        A PDB that is close to no workload may be for pods that an operator creates, and only gets a \
        note.",
    bad: example!("", deployment!("web", 1), pdb!("web", "maxUnavailable: 1", "wbe")),
    good: example!("", deployment!("web", 1), pdb!("web", "maxUnavailable: 1", "web")),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

/// How many workloads one PDB is compared with: in its namespace, and outside.
const MOST_COMPARED: usize = 500;

fn run(analysis: &Analysis, notes: &mut Notes) -> Vec<Finding> {
    let on_targets = canaries::pdbs_on_targets(&analysis.objects);
    let (mut idle, busy): (Vec<_>, Vec<_>) =
        analysis.pdbs().partition(|(.., sets)| sets.is_empty());
    let released = releases::temporary_pods(&analysis.objects);
    idle.retain(|(_, pdb, _)| {
        let in_namespace = released.get(&pdb.meta.name.namespace()).into_iter().flatten();
        !pdb.selector.iter().cartesian_product(in_namespace).any(|(it, labels)| it.matches(labels))
    });
    let guarded: FxHashSet<_> = busy.into_iter().flat_map(|(.., sets)| sets).collect();
    let unguarded = analysis
        .sets
        .iter()
        .filter(|(id, set)| !guarded.contains(id) && !set.daemon && !idle.is_empty());
    let unguarded = unguarded
        .filter_map(|(_, set)| Some(&*analysis.settled.workload(set.workload?).spec))
        .collect_vec();
    let by_namespace =
        unguarded.iter().copied().into_group_map_by(|workload| &workload.meta.name.namespace);
    let others = analysis.objects.others.names().zip(analysis.objects.others.iter());
    let operated: FxHashSet<_> = others
        .filter(|(_, kind)| ***kind == Other::MakesPods)
        .map(|(name, _)| &name.namespace)
        .collect();
    let mut findings =
        on_targets.into_iter().map(|(pdb, release)| misses_primary(pdb, release)).collect_vec();
    let mut unknown = Vec::new();
    for (_, pdb, _) in &idle {
        if analysis.selects_foreign_pods(pdb)
            || misplaced::has_unknown_field(&analysis.objects, &pdb.meta.name)
        {
            continue;
        }
        let namespace = &pdb.meta.name.namespace;
        let neighbours =
            || by_namespace.get(namespace).into_iter().flatten().copied().take(MOST_COMPARED);
        let may_be_operated = operated.contains(namespace) || pdb.meta.owner.is_some();
        let near = (neighbours()
            .find(|workload| is_namesake(pdb, workload) && pdb.meta.owner.is_none()))
        .or_else(|| {
            neighbours().find(|workload| !may_be_operated && is_one_typo_away(pdb, workload))
        });
        let mut anywhere = unguarded.iter().take(MOST_COMPARED);
        if let Some(workload) = near {
            findings.push(wrong_labels(pdb, workload));
        } else if let Some(workload) = anywhere.find(|it| !may_be_operated && is_elsewhere(pdb, it))
        {
            findings.push(wrong_namespace(pdb, workload));
        } else {
            unknown.push(&pdb.meta.name);
        }
    }
    notes.about(KubeLintNote::PdbSelectsNoPod, unknown);
    findings
}

fn is_namesake(pdb: &Pdb, workload: &Workload) -> bool {
    let name = &*pdb.meta.name.name;
    let bare =
        name.strip_suffix("-pdb").or(name.strip_suffix("-budget")).or(name.strip_prefix("pdb-"));
    bare.unwrap_or(name) == &*workload.meta.name.name
}

fn is_one_typo_away(pdb: &Pdb, workload: &Workload) -> bool {
    let (Some(selector), labels) = (&pdb.selector, &workload.template.labels) else {
        return false;
    };
    let unmet = selector.requirements.iter().filter(|rule| !rule.matches(labels));
    selector.matches(&workload.meta.labels)
        || unmet.exactly_one().is_ok_and(|rule| is_typo(rule, labels))
}

/// A misspelt value, or the right value under another key.
fn is_typo(rule: &Requirement, labels: &Labels) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| c.is_ascii_digit(), "");
    // `db-1` and `db-2`, or `zone-a` and `zone-b`, are siblings.
    let stem = |text: &str| {
        text.rsplit_once('-').filter(|(_, end)| end.len() == 1).map(|(stem, _)| stem.to_owned())
    };
    let misspelt = |wanted: &str, has: &str| {
        let siblings = (letters(wanted) == letters(has) && !wanted.eq_ignore_ascii_case(has))
            || stem(wanted).is_some_and(|it| Some(it) == stem(has));
        !siblings
            && wanted.len() > 2
            && wanted.len().max(has.len()) < 64
            && strsim::osa_distance(&wanted.to_lowercase(), &has.to_lowercase())
                <= 1 + wanted.len() / 12
    };
    let names_it = |key: &str| key.ends_with("app") || key.ends_with("name");
    rule.operator == Operator::In
        && rule.values.iter().any(|wanted| match labels.get(&rule.key) {
            Some(has) => misspelt(wanted, has),
            None => labels.iter().any(|(key, has)| {
                has == wanted && (misspelt(&rule.key, key) || names_it(key) && names_it(&rule.key))
            }),
        })
}

/// An object without a namespace gets one when it is installed, so only two written ones can differ.
fn is_elsewhere(pdb: &Pdb, workload: &Workload) -> bool {
    !(pdb.meta.movable || workload.meta.movable || pdb.meta.live)
        && (pdb.selector.as_ref())
            .is_some_and(|it| !it.requirements.is_empty() && it.matches(&workload.template.labels))
}

fn finding(pdb: &Pdb, workload: &Workload, cause: &str) -> Finding {
    let (name, meant) = (&pdb.meta.name, &workload.meta.name);
    Finding::new(&DOC, format!("{name} selects no pod, but almost matches {meant}: {cause}"))
        .subjects([name.to_string(), meant.to_string()])
}

fn wrong_labels(pdb: &Pdb, workload: &Workload) -> Finding {
    let labels = &workload.template.labels;
    let unmet =
        pdb.selector.iter().flat_map(|it| &it.requirements).find(|rule| !rule.matches(labels));
    let cause = unmet.map_or("it has no selector".to_owned(), |rule| {
        format!("its pods do not have `{}`", rule.value)
    });
    finding(pdb, workload, &cause)
        .label(unmet.map_or(selector_span(pdb), |rule| rule.span), "matches no pod")
        .label(labels.span, "the labels of the pods")
        .help("give the PDB the workload's own selector")
        .with_fix(Fix::new(
            Safety::Safe,
            [edits::object(&pdb.meta).set("spec.selector", edits::selector(&workload.selector))],
        ))
}

fn wrong_namespace(pdb: &Pdb, workload: &Workload) -> Finding {
    let edit = edits::object(&pdb.meta).set("metadata.namespace", &*workload.meta.name.namespace());
    finding(pdb, workload, "a PDB covers only its own namespace")
        .label(pdb.meta.span, format!("in {}", pdb.meta.name.namespace()))
        .label(workload.meta.span, format!("in {}", workload.meta.name.namespace()))
        .help("move the PDB to the workload's namespace")
        .with_fix(Fix::new(Safety::Unsafe, [edit]))
}

fn misses_primary(pdb: &Pdb, release: &Release) -> Finding {
    let (name, target, primary) = (&pdb.meta.name, &release.canary.target, &release.primary);
    let labels = &release.promoted.template.labels;
    let unmet =
        pdb.selector.iter().flat_map(|it| &it.requirements).find(|rule| !rule.matches(labels));
    let message = format!(
        "{name} protects nothing between releases: it selects {}, but not {primary}",
        target.value
    );
    let selector = &release.promoted.selector;
    Finding::new(&DOC, message)
        .subjects([name.to_string(), target.to_string()])
        .label(unmet.map_or(selector_span(pdb), |rule| rule.span), "matches only the canary's pods")
        .label(target.span, "Flagger scales this to 0, and does not copy the PDB")
        .help(format!("select the primary's pods, with `{}`", selector.value))
        .with_fix(Fix::new(
            Safety::Safe,
            [edits::object(&pdb.meta).set("spec.selector", edits::selector(selector))],
        ))
}
