//! `replicas-not-spread`: nothing keeps a workload's replicas off one node.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::fix::{self, Patch};
use super::shared::domain;
use super::{Context, Run};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::model::{Allocatable, HOSTNAME};
use crate::kube::pod_sets::{Aim, PodRule, PodSet, SetId};
use crate::kube::state::WorkloadId;
use crate::meta::Located;

static DOC: CheckDoc = CheckDoc {
    code: "replicas-not-spread",
    severity: Severity::Warning,
    summary: "Nothing keeps a workload's replicas off one node",
    explanation: "\
        The scheduler leans a little towards spreading replicas, but free room or a cached image can \
        outweigh that. Then one failure takes them all.\n\n\
        Any anti-affinity term or spread constraint that matches the workload's own pods counts, \
        preferred ones too, unless all the nodes have one value of its key, or it is hard and its \
        `maxSkew` is as high as the replicas. So does a host port. A spread constraint with \
        `ScheduleAnyway` is the safe choice: it never keeps a pod pending or \
        holds up a release.",
    bad: example!("--nodes 3", deployment!("web", 2)),
    good: example!(
        "--nodes 3",
        deployment!("web", 2, pod: [spread!("web", "kubernetes.io/hostname", "ScheduleAnyway")])
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(context: &mut Context, _: &mut Notes) -> Vec<Finding> {
    let (objects, mut findings) = (&context.objects, Vec::new());
    let rooms = objects.nodes.iter().map(|node| &node.room).unique().collect_vec();
    let mut dividing = FxHashMap::default();
    for (id, set) in context.sets.iter() {
        let Some((workload, replicas)) = replicated(context, id) else { continue };
        let own = set.rules.iter().filter(|rule| rule.aim != Aim::Together && rule.selects(id));
        let divides = |rule: &&PodRule| {
            *dividing.entry(rule.key().to_owned()).or_insert_with(|| divides(context, rule.key()))
        };
        if own.clone().filter(|rule| too_lax(set, rule).is_none()).find(divides).is_none()
            && may_share_a_node(context, id, replicas.value, &rooms)
        {
            findings.push(finding(context, id, workload, replicas, &own.collect_vec()));
        }
    }
    findings
}

/// A workload that has, or may get, several replicas. A Canary counts by the one that users write.
fn replicated(context: &Context, id: SetId) -> Option<(WorkloadId, Located<u32>)> {
    let set = &context.sets[id];
    let workload = set.workload.filter(|_| !set.daemon && !context.explained.contains(&id))?;
    let serving = match context.objects.release_of(&set.name) {
        Some(release) if release.primary == set.name => return None,
        Some(release) => {
            &context.sets
                [context.sets.of_workload(context.settled.workload_named(&release.primary)?)?]
        }
        None => set,
    };
    let replicas = Some(serving.pods).filter(|pods| pods.value > 1).or(serving.grows_to())?;
    Some((workload, replicas))
}

/// The `maxSkew` of a hard constraint that lets all the set's pods into one domain, and counts no others.
/// Unlike a soft one, it has no say in the scores either.
fn too_lax(set: &PodSet, rule: &PodRule) -> Option<Located<u32>> {
    let spread = set.spec.spread.iter().find(|it| it.span == rule.term.span && it.hard.value)?;
    let most = set.grows_to().unwrap_or(set.pods).value;
    (rule.selected.len() == 1
        && spread.min_domains.is_none()
        && (2..=spread.max_skew.value).contains(&most))
    .then_some(spread.max_skew)
}

/// Whether a rule with this key tells any of the nodes from another.
fn divides(context: &Context, key: &str) -> bool {
    let objects = &context.objects;
    objects.nodes.len() < 2
        || !objects.knows_node_label(key)
        || !objects.nodes.iter().map(|node| node.labels.get(key)).all_equal()
}

/// False if something else keeps the pods apart, or if they are meant to be together.
fn may_share_a_node(context: &Context, id: SetId, replicas: u32, rooms: &[&Allocatable]) -> bool {
    let (cluster, set) = (&context.settled, &context.sets[id]);
    let class = cluster.class(set.class);
    let holds_all = |room: &&Allocatable| {
        class
            .usage
            .requests
            .iter()
            .all(|(name, each)| each * i128::from(replicas) <= room.get(name))
    };
    let pods = set.workload.into_iter().flat_map(|workload| cluster.pods_of(workload));
    let tied = pods.filter(|&pod| !cluster.class_of(pod).nodes.volumes.is_empty());
    set.spec.host_ports.is_empty()
        && class.admitted_pod.node.is_none()
        && !set.required(Aim::Together).any(|rule| rule.key() == HOSTNAME && rule.selects(id))
        && (rooms.is_empty() || rooms.iter().any(holds_all))
        && tied.map(|pod| &cluster.class_of(pod).nodes.volumes[0].1).all_equal()
}

fn finding(
    context: &Context,
    id: SetId,
    workload: WorkloadId,
    replicas: Located<u32>,
    idle: &[&PodRule],
) -> Finding {
    let (set, state) = (&context.sets[id], context.settled.workload(workload));
    let message = format!("nothing keeps the replicas of {} off one node", set.name);
    let mut finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(replicas.span, format!("all {} may share a node", replicas.value))
        .help("spread them by hostname");
    let mut rests_on_nodes = false;
    for rule in idle {
        if let Some(skew) = too_lax(set, rule) {
            finding = finding.label(skew.span, "this allows that");
            continue;
        }
        rests_on_nodes = true;
        let text =
            match context.objects.nodes.iter().any(|node| node.labels.get(rule.key()).is_some()) {
                true => format!("all nodes are in one {}", domain(rule.key())),
                false => "no node has this label".to_owned(),
            };
        finding = finding.label(rule.term.topology_key.span, text);
    }
    let constraint = fix::spread_by_host(state, "whenUnsatisfiable: ScheduleAnyway");
    let finding =
        finding.offer(fix::of_pods(context, id, "topologySpreadConstraints", &constraint));
    if rests_on_nodes { context.on_these_nodes(finding) } else { finding }
}
