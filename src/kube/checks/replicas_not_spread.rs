//! `replicas-not-spread`: all replicas of a workload may be scheduled on the same node.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Run;
use crate::edit::{Fix, Safety};
use crate::finding::{Check, CheckDoc, Finding, Notes, Severity};
use crate::kube::analysis::edits::{PodTemplate, Strength};
use crate::kube::analysis::{
    Aim, Analysis, PodRule, PodSet, SetId, misplaced, selectors, topology, webhooks,
};
use crate::kube::model::{Allocatable, HOSTNAME, ZONE};
use crate::kube::state::WorkloadId;
use crate::meta::Located;

static DOC: CheckDoc = CheckDoc {
    code: "replicas-not-spread",
    severity: Severity::Warning,
    summary: "All replicas of a workload may be scheduled on the same node",
    explanation: "\
        The scheduler slightly prefers to spread replicas, but free capacity or a cached image can \
        outweigh that. Then one node failure takes them all.\n\n\
        Any anti-affinity term or spread constraint that matches the workload's own pods counts, \
        preferred ones too, unless all the nodes have one value of its key, or it is hard and its \
        `maxSkew` is as high as the replicas. So does a host port. A spread constraint with \
        `ScheduleAnyway` is the safe choice: it never keeps a pod pending or blocks a release.",
    bad: example!("--nodes 3", deployment!("web", 2)),
    good: example!(
        "--nodes 3",
        deployment!("web", 2, pod: [spread!("web", "kubernetes.io/hostname", "ScheduleAnyway")])
    ),
};

inventory::submit!(Check::<Run> { doc: &DOC, run });

fn run(analysis: &Analysis, _: &mut Notes) -> Vec<Finding> {
    let (objects, mut findings) = (&analysis.objects, Vec::new());
    let sizes = objects.nodes.iter().map(|node| &node.allocatable).unique().collect_vec();
    let backends = webhooks::backends(objects, &analysis.settled);
    let weak = backends.iter().filter(|it| webhooks::weakness(&analysis.settled, it).is_some());
    let weak_backends: FxHashSet<_> = weak.flat_map(|it| &it.workloads).collect();
    let mut dividing = FxHashMap::default();
    let zones = objects.nodes.iter().map(|node| node.labels.get(ZONE));
    let has_zones = zones.collect::<Option<FxHashSet<_>>>().is_some_and(|all| all.len() > 1);
    for (id, set) in analysis.sets.iter() {
        let Some((workload, replicas)) = replicated(analysis, id) else { continue };
        let own = set.rules.iter().filter(|rule| rule.aim != Aim::Together && rule.selects(id));
        let divides = |rule: &&PodRule| {
            *dividing.entry(rule.key().to_owned()).or_insert_with(|| divides(analysis, rule.key()))
        };
        if own.clone().filter(|rule| too_lax(set, rule).is_none()).find(divides).is_none()
            && may_share_a_node(analysis, id, replicas.value, &sizes)
            && !objects.has_hidden_rules(&set.name)
            // Each of these is a more exact cause.
            && !weak_backends.contains(&workload)
            && !objects.service_need(&set.name).is_some_and(|need| need.is_quorum())
            && !misplaced::has_mistake(objects, set)
            && selectors::misses(analysis, id).is_empty()
        {
            findings.push(finding(analysis, id, workload, replicas, &own.collect_vec(), has_zones));
        }
    }
    findings
}

/// A workload that has, or may get, several replicas. A Canary counts by the one that users write.
fn replicated(analysis: &Analysis, id: SetId) -> Option<(WorkloadId, Located<u32>)> {
    let set = &analysis.sets[id];
    let workload = set.workload.filter(|_| !set.daemon && !analysis.is_excluded(id))?;
    let serving = match analysis.objects.release_of(&set.name) {
        Some(release) if release.primary == set.name => return None,
        Some(release) => {
            &analysis.sets
                [analysis.sets.with_workload(analysis.settled.workload_named(&release.primary)?)?]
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
fn divides(analysis: &Analysis, key: &str) -> bool {
    let objects = &analysis.objects;
    objects.nodes.len() < 2
        || !objects.knows_node_label(key)
        || !objects.nodes.iter().map(|node| node.labels.get(key)).all_equal()
}

/// False if something else keeps the pods apart, or if they are meant to be together.
fn may_share_a_node(analysis: &Analysis, id: SetId, replicas: u32, sizes: &[&Allocatable]) -> bool {
    let (cluster, set) = (&analysis.settled, &analysis.sets[id]);
    let class = cluster.class(set.class);
    let holds_all = |size: &&Allocatable| {
        class
            .usage
            .requests
            .iter()
            .all(|(name, each)| each * i128::from(replicas) <= size.get(name))
    };
    let pods = set.workload.into_iter().flat_map(|workload| cluster.pods_of(workload));
    let tied = pods.filter(|&pod| !cluster.class_of(pod).nodes.volumes.is_empty());
    set.spec.host_ports.is_empty()
        && class.admitted_pod.node.is_none()
        && !set.required(Aim::Together).any(|rule| rule.key() == HOSTNAME && rule.selects(id))
        && (sizes.is_empty() || sizes.iter().any(holds_all))
        && tied.map(|pod| &cluster.class_of(pod).nodes.volumes[0].1).all_equal()
}

fn finding(
    analysis: &Analysis,
    id: SetId,
    workload: WorkloadId,
    replicas: Located<u32>,
    idle: &[&PodRule],
    has_zones: bool,
) -> Finding {
    let (set, state) = (&analysis.sets[id], analysis.settled.workload(workload));
    let message = format!("all replicas of {} may be scheduled on the same node", set.name);
    let mut finding = Finding::new(&DOC, message)
        .subject(set.name.to_string())
        .label(replicas.span, format!("all {} may share a node", replicas.value))
        .help("spread them by hostname");
    let mut assumes_nodes = false;
    for rule in idle {
        if let Some(skew) = too_lax(set, rule) {
            finding = finding.label(skew.span, "this allows that");
            continue;
        }
        assumes_nodes = true;
        let text =
            match analysis.objects.nodes.iter().any(|node| node.labels.get(rule.key()).is_some()) {
                true => format!("all nodes are in one {}", topology(rule.key())),
                false => "no node has this label".to_owned(),
            };
        finding = finding.label(rule.term.topology_key.span, text);
    }
    let template = PodTemplate::for_workload(&analysis.settled, workload);
    // A pod's first constraint turns off the scheduler's own, which spread it over zones too.
    let keys =
        [HOSTNAME].into_iter().chain((has_zones && set.spec.spread.is_empty()).then_some(ZONE));
    let fix = |it: PodTemplate| {
        Fix::new(Safety::Safe, keys.map(|key| it.spread(state, key, Strength::Preferred)))
    };
    let finding = finding.with_fix(template.map(fix));
    if assumes_nodes { analysis.on_these_nodes(finding) } else { finding }
}
