//! The rules and PDBs of a Canary's target that miss the pods of its primary.

use itertools::Itertools;

use super::separation;
use crate::kube::model::{Objects, Pdb, PodSelector, PodTerms, Release, Workload};
use crate::meta::{Labels, Text};
use crate::source::Span;

/// An affinity term or spread constraint.
pub struct Rule<'a> {
    pub span: Span,
    pub pods: &'a PodSelector,
    key: &'a Text,
    hard: bool,
    pub attracts: bool,
}

impl Rule<'_> {
    pub fn selects(&self, own: &Labels, labels: &Labels) -> bool {
        self.pods.for_pod(own).is_some_and(|selector| selector.matches(labels))
    }
}

/// Those that look at the workload's own namespace, in an order that Flagger's copy keeps.
fn rules<'a>(objects: &Objects, workload: &'a Workload) -> Vec<Rule<'a>> {
    let (spec, namespace) = (&workload.template.spec, workload.meta.name.namespace());
    let mut rules = Vec::new();
    let mut add = |terms: &'a PodTerms, attracts| {
        let required = terms.required.iter().map(|term| (term, true));
        let preferred = terms.preferred.iter().map(|soft| (&soft.term, false));
        for (term, hard) in required.chain(preferred) {
            if separation::reaches(objects, term, &namespace, &namespace) {
                let (span, pods, key) = (term.span, &term.pods, &term.topology_key.value);
                rules.push(Rule { span, pods, key, hard, attracts });
            }
        }
    };
    add(&spec.anti_affinity, false);
    add(&spec.affinity, true);
    rules.extend(spec.spread.iter().map(|spread| Rule {
        pods: &spread.pods,
        key: &spread.topology_key.value,
        span: spread.span,
        hard: spread.hard.value,
        attracts: false,
    }));
    rules
}

/// Each rule of the target that matches its own pods, with the primary's copy, which does not.
pub fn not_rewritten<'a>(objects: &'a Objects, release: &'a Release) -> Vec<(Rule<'a>, Rule<'a>)> {
    let target = objects.workloads.get(&release.canary.target);
    let Some(target) = target.filter(|target| !target.is_daemon_set()) else { return Vec::new() };
    let (own, primary) = (&target.template.labels, &release.promoted.template.labels);
    let working =
        rules(objects, &release.promoted).into_iter().filter(|copy| copy.selects(primary, primary));
    let working = working.collect_vec();
    let is_replaced = |rule: &Rule| {
        working.iter().any(|other| {
            (other.key, other.attracts) == (rule.key, rule.attracts) && other.hard >= rule.hard
        })
    };
    (rules(objects, target).into_iter().zip(rules(objects, &release.promoted)))
        .filter(|(rule, _)| rule.selects(own, own) && !is_replaced(rule))
        .collect()
}

/// Each PDB that selects the pods of a target, where no PDB selects those of its primary.
pub fn pdbs_on_targets(objects: &Objects) -> Vec<(&Pdb, &Release)> {
    let by_namespace = objects.pdbs.iter().into_group_map_by(|pdb| &pdb.meta.name.namespace);
    let missed = objects.all_releases().filter_map(|release| {
        let pdbs = by_namespace.get(&release.primary.namespace)?;
        let selecting = |workload| {
            let labels = &objects.workloads.get(workload)?.template.labels;
            pdbs.iter().find(|pdb| pdb.selector.as_ref().is_some_and(|it| it.matches(labels)))
        };
        let pdb = selecting(&release.canary.target.value)
            .filter(|_| selecting(&release.primary).is_none())?;
        Some((&***pdb, &**release))
    });
    missed.unique_by(|(pdb, _)| &pdb.meta.name).collect()
}
