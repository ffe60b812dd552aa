//! `rollout-deadlock` for a Canary's release and a Rollout's update, which run two sides at once.

use itertools::Itertools;

use super::context::scaled;
use super::halt::{Halt, is_as_dumped};
use super::obstacles::spare_nodes;
use super::rollout_deadlock::DOC;
use super::shared::at_size;
use super::solver::Solver;
use super::{Context, canary_affinity_not_rewritten, release_remedies};
use crate::finding::Finding;
use crate::kube::controllers;
use crate::kube::model::Workload;
use crate::kube::verify::trial;

use crate::kube::state::{Change, Cluster, Pair, WorkloadId};
use crate::kube::verify::Upset;
use crate::meta::ObjectName;
use crate::sim::Seeded;
use crate::source::Span;
use crate::words;

/// A release that has come to a halt.
struct Stuck {
    /// What must run at once, and how much of it does.
    arithmetic: String,
    halt: Halt,
    /// Whether old pods of the same workload are among those that stay.
    replacing: bool,
}

pub fn findings(context: &mut Context, solver: &mut Solver) -> Vec<Finding> {
    let mut subjects = controllers::rollout_subjects(&context.settled);
    subjects.retain(|&(_, id)| {
        context.has_nodes() && !controllers::rolls_plainly(&context.settled, id)
    });
    subjects.iter().filter_map(|(name, id)| finding(context, name, *id, solver)).collect()
}

fn finding(
    context: &mut Context,
    name: &ObjectName,
    id: WorkloadId,
    solver: &mut Solver,
) -> Option<Finding> {
    let pair = context.settled.pair(id);
    let serving = pair.as_ref().map_or(id, |pair| pair.primary);
    let (own, set) = (context.sets.of_workload(id)?, context.sets.of_workload(serving)?);
    if context.explained.contains(&own) || context.explained.contains(&set) {
        return None;
    }
    let set = &context.sets[set];
    let cluster = &mut context.settled;
    let under_way = controllers::is_releasing(cluster, id) || !cluster.workload(id).old.is_empty();
    let mut play = |cluster: &mut Cluster| {
        cluster.first_pending(serving).is_none().then_some(())?;
        trial(cluster, Upset::Rollout(id), &mut Seeded::default(), |after, _| {
            describe(after, id, solver)
        })
    };
    let twice = 2 * set.pods.value as usize + 1;
    let (pods, stuck) = if under_way {
        (set.pods, describe(cluster, id, solver)?)
    } else if context.is_large && spare_nodes(cluster, set.class, twice) == twice {
        return None;
    } else {
        play(cluster).map(|stuck| (set.pods, stuck)).or_else(|| {
            let max = set.grows_to().filter(|_| !context.is_large)?;
            Some((max, scaled(cluster, serving, max.value, play)?))
        })?
    };
    // That finding is the cause, and says that the release is stuck.
    let misses =
        |pair: &Pair| canary_affinity_not_rewritten::fires(&context.objects, &pair.release);
    let misses = pair.as_ref().is_some_and(misses);
    if misses && !stuck.halt.certain {
        return None;
    }
    let spec = context.settled.workload(id).spec.clone();
    let message = format!("{name} cannot roll out: {}", stuck.arithmetic);
    let subjects = [name, &spec.meta.name].into_iter().unique().map(ToString::to_string);
    let mut finding = stuck
        .halt
        .obstacles
        .label(at_size(Finding::new(&DOC, message), set, pods))
        .subjects(subjects);
    if let Some((span, text)) = strategy(&spec).filter(|_| stuck.replacing) {
        finding = finding.label(span, text);
    }
    if let Some(pair) = &pair {
        finding =
            finding.label(pair.release.canary.target.span, "Flagger runs this beside its primary");
    }
    finding = stuck.halt.tell(finding);
    finding = release_remedies::offer(context, id, pods.value, finding);
    if misses && finding.fix.is_none() {
        finding = finding.help("mend the rule that `canary-affinity-not-rewritten` points at");
    }
    Some(context.on_these_nodes(finding))
}

fn strategy(workload: &Workload) -> Option<(Span, &'static str)> {
    match workload.rolling() {
        Some(pace) => Some((
            pace.max_unavailable.map_or(pace.span, |written| written.span),
            "this sets the pace",
        )),
        None => Some((workload.argo()?.strategy.span, "old pods stay until the new ones run")),
    }
}

fn describe(cluster: &Cluster, id: WorkloadId, solver: &mut Solver) -> Option<Stuck> {
    let pair = cluster.pair(id);
    let awaited = pair.as_ref().map_or(Some(id), |pair| controllers::awaited(cluster, pair))?;
    let pod = cluster.first_pending(awaited)?;
    let new = cluster.revision_headcount(awaited, &cluster.workload(awaited).current);
    let old = cluster.headcount(awaited).running - new.running;
    let (noun, other_side) = match &pair {
        Some(pair) if awaited == pair.target => ("canary pod", Some((pair.primary, "primary pod"))),
        Some(pair) => ("new primary pod", Some((pair.target, "canary pod"))),
        None => ("new pod", None),
    };
    let other_side = other_side.map(|(side, noun)| (cluster.headcount(side).running, noun));
    let staying = [(old, "old one")].into_iter().chain(other_side).filter(|&(pods, _)| pods > 0);
    let staying = staying.map(|(pods, noun)| words::count(pods, noun)).collect_vec();
    if staying.is_empty() {
        return None;
    }
    let fitting = match new.running {
        0 => "none fits".to_owned(),
        1 => "only 1 fits".to_owned(),
        pods => format!("only {pods} fit"),
    };
    // With nothing bound or deleted yet, and every pod where the input puts it, nothing was left to chance.
    let as_dumped = cluster.journal().iter().all(|(_, change)| *change == Change::Created)
        && is_as_dumped(cluster);
    Some(Stuck {
        arithmetic: format!(
            "it must run {} beside {}, and {fitting}",
            words::count(new.total(), noun),
            words::list(staying)
        ),
        halt: Halt::of(cluster, id, pod, solver, |_| as_dumped),
        replacing: old > 0,
    })
}
