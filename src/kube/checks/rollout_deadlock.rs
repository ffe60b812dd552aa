//! `rollout-deadlock`: a rolling update that waits for a new pod which has no node.

use std::sync::Arc;

use itertools::Itertools;

use super::context::scaled;
use super::fix::Patch;
use super::halt::{Halt, is_as_dumped};
use super::obstacles::{Obstacles, spare_nodes};
use super::shared::{at_size, headcount};
use super::solver::Solver;
use super::{Context, Run, release_deadlock};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::controllers::{self, events};
use crate::kube::model::{
    Controller, HOSTNAME, IntOrPercent, REVISION_HASH, Rolling, Strategy, Workload,
};
use crate::kube::pod_sets::{PodSet, SetId};
use crate::kube::verify::trial;

use crate::kube::scheduler::Rejection;

use crate::kube::state::{Change, Cluster, WorkloadId};
use crate::kube::verify::Upset;
use crate::meta::Located;
use crate::sim::Seeded;

pub(super) static DOC: CheckDoc = CheckDoc {
    code: "rollout-deadlock",
    severity: Severity::Error,
    summary: "A rolling update waits for a new pod that has no node until an old one goes",
    explanation: "\
        With up to three replicas, the default `maxUnavailable` of 25% rounds down to 0: no old pod \
        stops until a new one runs. If anti-affinity, a host port, a hard spread constraint or plain \
        lack of room leaves no node for that extra pod, the update never ends. The first install \
        works, so it shows only at the next release. A DaemonSet with `maxSurge` and a host port \
        hangs on any cluster.\n\n\
        A Flagger release and an Argo Rollout are played whole, with the canary, preview or \
        primary pods that they run side by side.\n\n\
        Let an old pod go first with `maxUnavailable: 1`, or keep a node spare. It is a warning if \
        it happens only at an autoscaler's maximum, or depends on where the scheduler puts the pods.",
    bad: example!("--nodes 3", deployment!("web", 3, pod: [required!(podAntiAffinity: "web")])),
    good: example!(
        "--nodes 3",
        deployment!(
            "web", 3,
            spec: ["strategy: {rollingUpdate: {maxUnavailable: 1}}"],
            pod: [required!(podAntiAffinity: "web")]
        )
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

pub(super) const LET_ONE_GO: &str = "maxUnavailable: 1";
pub(super) const NO_SURGE: &str = "maxSurge: 0\nmaxUnavailable: 1";

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let plain = context.sets.iter().filter_map(|(id, set)| Some((id, set.workload?))).filter(
        |&(id, workload)| {
            let cluster = &context.settled;
            !context.explained.contains(&id)
                && controllers::rolls_plainly(cluster, workload)
                && cluster.workload(workload).spec.rolls_by_itself()
        },
    );
    let mut solver = Solver::default();
    let as_dumped = is_as_dumped(&context.settled);
    let mut findings = Vec::new();
    for (id, workload) in plain.collect_vec() {
        if let Some(finding) = beside_itself(context, id, workload) {
            findings.push(finding);
        } else if let Some((pods, mut stuck)) = halt(context, id, workload, &mut solver)
            && !is_told_elsewhere(context, &stuck.obstacles)
        {
            stuck.certain |= as_dumped;
            findings.push(finding(context, id, workload, pods, &stuck));
        }
    }
    findings.extend(release_deadlock::findings(context, &mut solver));
    findings
}

/// By `single-writer-rollout` or `unsatisfiable`.
fn is_told_elsewhere(context: &Context, obstacles: &Obstacles) -> bool {
    obstacles.rejections.iter().any(|rejection| matches!(rejection, Rejection::ClaimInUse(_)))
        || context.out_of_room && !obstacles.lacking().is_empty()
}

/// The size at which the workload's rollout halts: as it is, or else at its maximum.
fn halt(
    context: &mut Context,
    id: SetId,
    workload: WorkloadId,
    solver: &mut Solver,
) -> Option<(Located<u32>, Halt)> {
    let set = &context.sets[id];
    if !context.has_nodes() || set.pods.value == 0 {
        return None;
    }
    if !context.pending(id).is_empty() {
        return Some((set.pods, describe(&context.settled, workload, solver)?));
    }
    if context.is_large && (set.daemon || spare_nodes(&context.settled, set.class, 1) > 0) {
        return None;
    }
    let mut play = |cluster: &mut Cluster| {
        cluster.first_pending(workload).is_none().then_some(())?;
        trial(cluster, Upset::Rollout(workload), &mut Seeded::default(), |after, _| {
            describe(after, workload, solver).filter(|_| !lost_its_place(after))
        })
    };
    play(&mut context.settled).map(|stuck| (set.pods, stuck)).or_else(|| {
        let max = set
            .grows_to()
            .filter(|_| !context.is_large && !context.explained_at_max.contains(&id))?;
        Some((max, scaled(&mut context.settled, workload, max.value, play)?))
    })
}

/// Whether a pod that was pending before took a place that the rollout freed. That pod is the fault.
fn lost_its_place(after: &Cluster) -> bool {
    let changes = after.journal().iter();
    let made = changes.clone().find(|(_, change)| *change == Change::Created).map(|&(pod, _)| pod);
    changes
        .into_iter()
        .any(|&(pod, change)| matches!(change, Change::Bound(..)) && Some(pod) < made)
}

fn describe(cluster: &Cluster, workload: WorkloadId, solver: &mut Solver) -> Option<Halt> {
    let pod = cluster.first_pending(workload)?;
    Some(Halt::of(cluster, workload, pod, solver, Obstacles::are_certain))
}

/// A DaemonSet whose new pod must start on a node that its old one bars. No number of nodes helps.
fn beside_itself(context: &Context, id: SetId, workload: WorkloadId) -> Option<Finding> {
    let set = Some(&context.sets[id])
        .filter(|set| set.daemon && (set.pods.value > 0 || !context.has_nodes()))?;
    let surge =
        context.settled.workload(workload).spec.rolling()?.max_surge.filter(|it| !it.is_zero())?;
    let port =
        set.spec.host_ports.first().map(|port| (port.span, format!("host port {}", port.port)));
    let term = set
        .avoids(id, HOSTNAME)
        .filter(|rule| !rule.term.pods.match_label_keys.iter().any(|key| &**key == REVISION_HASH));
    let (span, cause) = port.or(term.map(|rule| (rule.term.span, "anti-affinity".to_owned())))?;
    let message = format!(
        "{} cannot roll out: a new pod must start beside the old one, which its {cause} forbids",
        set.name
    );
    let finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(surge.span, "the old pod stays until the new one runs")
        .label(span, "but a node takes only one of them")
        .help("stop the old pod first")
        .patch(&set.name, "spec.updateStrategy.rollingUpdate", NO_SURGE);
    Some(finding)
}

fn finding(
    context: &mut Context,
    id: SetId,
    workload: WorkloadId,
    pods: Located<u32>,
    stuck: &Halt,
) -> Finding {
    let (set, spec) = (&context.sets[id], context.settled.workload(workload).spec.clone());
    let message = format!(
        "{} cannot roll out at {}: {}, and the old pods wait for a new one to run",
        set.name,
        headcount(set, pods.value),
        stuck.obstacles.clause("")
    );
    let mut finding = stuck
        .obstacles
        .label(at_size(Finding::new(&DOC, message), set, pods))
        .subject(set.name.to_string());
    if let Some(rolling) = spec.rolling() {
        let (span, text) = match rolling.max_unavailable {
            Some(written) => (written.span, "too few old pods may stop"),
            None => (rolling.span, "with the default maxUnavailable"),
        };
        finding = finding.label(span, text);
    }
    finding = stuck.tell(finding);
    let mend =
        scaled(&mut context.settled, workload, pods.value, |cluster| mend(cluster, set, workload));
    let field = if set.daemon {
        "spec.updateStrategy.rollingUpdate"
    } else {
        "spec.strategy.rollingUpdate"
    };
    context.on_these_nodes(match mend {
        Some(yaml) if pods.value == 1 => finding
            .help("make room for a second pod, or stop the old one first and bear a short outage")
            .patch(&set.name, field, yaml),
        Some(yaml) => finding
            .help("let one old pod stop first, or keep a node spare")
            .patch(&set.name, field, yaml),
        None => finding.help("make room for the new pod: stopping an old one first is not enough"),
    })
}

/// The least change of pace with which the rollout finishes.
fn mend(cluster: &mut Cluster, set: &PodSet, workload: WorkloadId) -> Option<&'static str> {
    let spec = cluster.workload(workload).spec.clone();
    let written = spec.rolling()?;
    let count = |pods| Some(written.with(IntOrPercent::Count(pods)));
    let options = [(LET_ONE_GO, written.max_surge), (NO_SURGE, count(0))];
    let finishes = |&(_, max_surge): &(_, _)| {
        let mut changed = Workload::clone(&spec);
        if let Controller::Deployment { strategy, .. } | Controller::DaemonSet { strategy } =
            &mut changed.controller
        {
            strategy.value = Strategy::Rolling(Rolling { max_surge, max_unavailable: count(1) });
        }
        let before = cluster.checkpoint();
        cluster.update_workload(workload, |state| state.spec = Arc::new(changed));
        controllers::settle(cluster, &mut Seeded::default());
        let done = events::rollout(cluster, workload, &mut Seeded::default());
        cluster.rollback(&before);
        done
    };
    options.into_iter().skip(usize::from(set.daemon)).find(finishes).map(|(yaml, _)| yaml)
}
