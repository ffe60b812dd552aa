//! Finds the sets of which not even one pod fits into an empty cluster.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Fit;
use super::problem::Unschedulable;
use crate::kube::analysis::feasibility::{Batch, Encoding};
use crate::kube::analysis::{Aim, Analysis, PodRule, PodSet, SetId, growth};
use crate::kube::assumptions;
use crate::kube::scheduler::{CycleState, PodInfo};
use crate::kube::state::Usage;
use crate::meta::{Located, Operator, Requirement};
use crate::solve::{Answer, DEFAULT_STEPS};

/// With more partners than this to choose from, the general search decides.
const MOST_PARTNERS: usize = 8;
/// How many requirements are compared in pairs.
const MOST_REQUIREMENTS: usize = 100;

type Rule<'a> = &'a Located<Requirement>;

pub fn find(analysis: &Analysis, fit: &mut Fit) {
    let wanted = analysis
        .sets
        .iter()
        .filter(|&(id, set)| (set.pods.value > 0 || set.is_idle_job()) && !fit.covers(id));
    let found = wanted.filter_map(|(id, set)| {
        Some((id, contradictory(set).or_else(|| no_common_partner(analysis, id))?))
    });
    record(found.collect(), fit);
    // These are listed as not checked.
    let named = assumptions::on_unknown_hosts(&analysis.objects, &analysis.objects);
    let named: FxHashSet<_> = named.into_iter().map(|(name, _)| name).collect();
    let named = analysis.sets.iter().filter(|(_, set)| named.contains(&set.name));
    fit.covered.extend(named.map(|(id, _)| id));
    let jobs = analysis
        .sets
        .iter()
        .filter(|&(id, set)| set.is_idle_job() && analysis.has_nodes() && !fit.covers(id));
    let open = fit.open(analysis).into_iter().chain(jobs.map(|(id, _)| id));
    record(open.filter_map(|id| Some((id, no_suitable_node(analysis, id)?))).collect(), fit);
    // Partners come last: one that has no node itself is the cause for those that need it.
    let open = fit.open(analysis).into_iter();
    record(open.filter_map(|id| Some((id, far_from_partners(analysis, fit, id)?))).collect(), fit);
}

fn record(found: Vec<(SetId, Unschedulable)>, fit: &mut Fit) {
    fit.covered.extend(found.iter().map(|&(id, _)| id));
    fit.unschedulable.extend(found);
}

/// Two of the requirements that no set of labels meets together.
fn contradiction<'a>(rules: impl Iterator<Item = Rule<'a>>) -> Option<[Located<Requirement>; 2]> {
    let rules = rules.take(MOST_REQUIREMENTS).collect_vec();
    let excludes = |a: Rule, b: Rule| {
        a.key == b.key
            && a.operator == Operator::In
            && !a.values.iter().any(|value| b.accepts(Some(value)))
    };
    let mut pairs = rules.iter().flat_map(|&a| rules.iter().map(move |&b| [a, b]));
    pairs.find(|[a, b]| excludes(a, b)).map(|pair| pair.map(Clone::clone))
}

fn contradictory(set: &PodSet) -> Option<Unschedulable> {
    let selectors = set.required(Aim::Together).flat_map(|rule| &rule.term.pods.selector);
    if let Some(pair) = contradiction(selectors.flat_map(|selector| &selector.requirements)) {
        return Some(Unschedulable::ContradictoryAffinity(pair));
    }
    let terms = set.spec.node_affinity.as_ref()?.terms.iter();
    let each = terms.map(|term| contradiction(set.spec.node_selector.iter().chain(&term.labels)));
    each.collect::<Option<Vec<_>>>()?.pop().map(Unschedulable::ContradictoryNodeRules)
}

fn no_common_partner(analysis: &Analysis, id: SetId) -> Option<Unschedulable> {
    let (sets, terms) = (&analysis.sets, analysis.sets[id].required(Aim::Together));
    let matched =
        |rule: &PodRule| rule.selected.iter().copied().find(|&it| sets[it].pods.value > 0);
    let each = terms.map(|it| Some((it.term.span, matched(it)?))).collect::<Option<Vec<_>>>()?;
    (each.len() > 1 && sets.partners(id).next().is_none())
        .then_some(Unschedulable::NoCommonPartner(each))
}

fn no_suitable_node(analysis: &Analysis, id: SetId) -> Option<Unschedulable> {
    let cluster = &analysis.settled;
    let subjects = analysis.pending(id).iter().map(|&pod| PodInfo::for_pod(cluster, pod));
    let set = &analysis.sets[id];
    let subjects = subjects.chain(set.is_idle_job().then(|| PodInfo::new(set.class)));
    subjects.unique_by(|it| (it.class, it.pinned)).find_map(|subject| {
        let (cycle_state, mut rejected) =
            (CycleState::new(cluster, subject), IndexMap::<_, Vec<_>>::new());
        for node in subject
            .pinned
            .map_or_else(|| growth::nodes_and_possible(cluster).collect(), |node| vec![node])
        {
            rejected.entry(cycle_state.filter_alone(node).err()?).or_default().push(node);
        }
        Some(Unschedulable::NoSuitableNode(subject, rejected.into_iter().collect()))
    })
}

fn far_from_partners(analysis: &Analysis, fit: &Fit, id: SetId) -> Option<Unschedulable> {
    let (cluster, sets) = (&analysis.settled, &analysis.sets);
    // The general search knows of the nodes that can be added.
    growth::possible_nodes(cluster).is_empty().then_some(())?;
    let partners = sets.partners(id).take(MOST_PARTNERS + 1).collect_vec();
    let is_plain = |&other: &SetId| {
        other != id && !fit.covers(other) && sets[other].required(Aim::Together).next().is_none()
    };
    if partners.is_empty() || partners.len() > MOST_PARTNERS || !partners.iter().all(is_plain) {
        return None;
    }
    let pod = cluster.pod(*analysis.pending(id).first()?);
    let empty = vec![Usage::default(); cluster.node_slots()];
    for &other in &partners {
        // A pod that no controller would make again stays where it is.
        let hosts = cluster.pod_index().members(sets[other].class).bound.nodes();
        let tied_to = hosts.exactly_one().ok().filter(|_| sets[other].workload.is_none());
        let own = Batch { class: pod.class, pods: 1, tied_to: pod.pinned };
        let batches = [own, Batch { class: sets[other].class, pods: 1, tied_to }];
        if Encoding::new(cluster, &batches, &empty).problem.solve(DEFAULT_STEPS) != Answer::No {
            return None;
        }
    }
    let rule = sets[id].required(Aim::Together).next()?;
    Some(Unschedulable::FarFromPartners(rule.clone(), partners))
}
