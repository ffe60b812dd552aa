//! Asks the solver about the pending pods that no simpler reason accounts for.

use std::cell::LazyCell;

use itertools::Itertools;

use super::Fit;
use super::problem::Unsatisfiable;
use crate::finding::Doubt;
use crate::kube::analysis::feasibility::{Feasibility, Solver};
use crate::kube::analysis::{Aim, Analysis, SetId, diagnose, start};
use crate::kube::controllers;
use crate::kube::state::{ClassId, Cluster, PodId};
use crate::meta::Located;

pub fn find(analysis: &Analysis, fit: &mut Fit) {
    let solver = &mut Solver::default();
    for id in fit.open(analysis) {
        if !fit.covers(id) && !is_surging(analysis, id) {
            judge(analysis, fit, id, solver);
            fit.covered.insert(id);
        }
    }
    // Their pods run, as a dump has them, but a rollout or a failure would seem to find no place.
    for (id, set, _) in analysis.running() {
        if !fit.covers(id) && is_partner_unseen(&analysis.settled, set.class) {
            fit.doubts.push((Doubt::MissingPartner, id));
            fit.covered.insert(id);
        }
    }
    fit.out_of_capacity = fit.unsatisfiable.iter().any(|it| it.core.is_only_capacity());
    if !fit.out_of_capacity {
        at_maximum(analysis, fit, solver);
    }
}

/// Whether the workload is in the middle of a rollout, with more pods than it will have in the end.
fn is_surging(analysis: &Analysis, id: SetId) -> bool {
    let set = &analysis.sets[id];
    analysis.is_releasing(id)
        || set.workload.is_some_and(|id| analysis.settled.headcount(id).total() > set.pods.value)
}

fn judge(analysis: &Analysis, fit: &mut Fit, id: SetId, solver: &mut Solver) {
    let (cluster, sets, pod) = (&analysis.settled, &analysis.sets, analysis.pending(id)[0]);
    let (set, partners) = (&sets[id], sets.partners(id).collect_vec());
    let is_absent = |other: SetId| {
        cluster.pod_index().members(sets[other].class).healthy == 0
            && !analysis.pending(other).is_empty()
    };
    if set.required(Aim::Together).next().is_some() {
        if partners.is_empty() {
            return fit.doubts.push((Doubt::MissingPartner, id));
        }
        if partners.iter().all(|&other| other != id && is_absent(other)) {
            // What keeps its partners out is the cause, unless that is this very set.
            let is_cycle = sets.chain(id, |_| true).last().is_some_and(|link| link.to == id);
            return fit.doubts.extend(is_cycle.then_some((Doubt::AffinityCycle, id)));
        }
    }
    let diagnosis = LazyCell::new(|| diagnose(cluster, pod));
    if cluster.class(set.class).priority < 0 && diagnosis.lacks_capacity() {
        return fit.doubts.push((Doubt::MayWait, id));
    }
    let lacks_the_same = |known: &&mut Unsatisfiable| {
        known.core.is_only_capacity()
            && cluster.pod(pod).member.is_some()
            && diagnosis.used_up().any(|name| known.core.resources.iter().any(|it| it == name))
    };
    if let Some(known) = fit.unsatisfiable.iter_mut().find(lacks_the_same) {
        return known.sets.push(id);
    }
    match prove(analysis, cluster, id, set.pods, pod, solver) {
        Ok(problem) if problem.core.is_only_capacity() && set.workload.is_none() => {
            fit.doubts.push((Doubt::MayWait, id));
        }
        Ok(problem) => {
            fit.covered.extend(&problem.sets);
            fit.unsatisfiable.push(problem);
        }
        Err(doubt) => fit.doubts.push((doubt, id)),
    }
}

/// Shows that no placement has a node for `pod`, while the set wants `pods`.
fn prove(
    analysis: &Analysis,
    cluster: &Cluster,
    id: SetId,
    pods: Located<u32>,
    pod: PodId,
    solver: &mut Solver,
) -> Result<Unsatisfiable, Doubt> {
    let core = match solver.ask(cluster, pod) {
        Feasibility::Impossible(core) => core,
        Feasibility::Missed { .. } => return Err(Doubt::PlacementExists),
        Feasibility::NoNode | Feasibility::Unknown => return Err(Doubt::SearchLimit),
        Feasibility::NotJudged(doubt) => return Err(doubt),
    };
    let others = core.classes.iter().filter_map(|&class| analysis.sets.with_class(cluster, class));
    let missing =
        |it| controllers::desired(cluster, it).saturating_sub(cluster.headcount(it).running);
    let pending = analysis.sets[id].workload.map_or(1, missing).max(1);
    Ok(Unsatisfiable {
        sets: [id].into_iter().chain(others).unique().collect(),
        pods,
        pending,
        core,
    })
}

/// Whether no node of the input has the pod that it must be beside, and not because that is scaled to 0.
fn is_partner_unseen(cluster: &Cluster, class: ClassId) -> bool {
    let (pod_index, Some(term)) = (cluster.pod_index(), cluster.class(class).affinity.first())
    else {
        return false;
    };
    let partners = pod_index.query(term.query);
    let exists = |&other: &ClassId| pod_index.members(other).existing > 0;
    partners.bound.iter().len() == 0
        && (partners.classes.is_empty() || partners.classes.iter().any(exists))
}

fn at_maximum(analysis: &Analysis, fit: &mut Fit, solver: &mut Solver) {
    for (id, _, workload) in analysis.running() {
        let Some(max) =
            analysis.simulated_max(id).filter(|_| !fit.covers(id) && !fit.covers_at_max(id))
        else {
            continue;
        };
        let found = analysis.what_if(|cluster| {
            start::scale(cluster, workload, max.value);
            prove(analysis, cluster, id, max, cluster.first_pending(workload)?, solver).ok()
        });
        if let Some(problem) = found {
            fit.unsatisfiable.push(problem);
            fit.covered_at_max.insert(id);
        }
    }
}
