//! The shortcuts of the state and the scheduler against the plain way, on seeded clusters.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;

use super::model::{HOSTNAME, Objects, ZONE};
use super::read;
use super::scheduler::{CycleState, PodInfo, Sample};
use super::state::{Cluster, NodeId};
use crate::kube::controllers::{self, events};
use crate::meta::TypeMeta;
use crate::platform::ReadContext;
use crate::sim::Seeded;
use crate::source::{Sources, for_each_document};

const SEEDS: u64 = 60;
const APPS: usize = 6;

fn one<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn object(api: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\napiVersion: {api}\nkind: {kind}\nmetadata: {{name: {metadata}}}\n{rest}\n")
}

fn node(rng: &mut Rng, number: usize) -> String {
    let zone = one(rng, &["a", "a", "a", "b", "b", ""]);
    let zone = if zone.is_empty() { String::new() } else { format!("{ZONE}: {zone}") };
    let taint = one(
        rng,
        &["", "", "", "", "{key: t, effect: NoSchedule}", "{key: t, effect: PreferNoSchedule}"],
    );
    let image = one(rng, &["", "", "{names: ['big:1'], sizeBytes: 900000000}"]);
    let cpu = one(rng, &[2, 4]);
    let rest = format!(
        "spec: {{taints: [{taint}]}}\nstatus: {{allocatable: {{cpu: {cpu}, memory: 8Gi}}, images: [{image}]}}"
    );
    object("v1", "Node", &format!("n{number}, labels: {{{HOSTNAME}: n{number}, {zone}}}"), &rest)
}

/// Some fields of a pod spec, each with its comma.
fn rules(rng: &mut Rng, app: usize) -> String {
    let term = |rng: &mut Rng| {
        let about = if rng.bool() { app } else { rng.usize(..APPS) };
        let key = one(rng, &[HOSTNAME, HOSTNAME, ZONE]);
        format!("topologyKey: {key}, labelSelector: {{matchLabels: {{app: a{about}}}}}")
    };
    let kind = one(rng, &["podAffinity", "podAntiAffinity", "podAntiAffinity"]);
    let terms = match rng.bool() {
        true => format!("requiredDuringSchedulingIgnoredDuringExecution: [{{{}}}]", term(rng)),
        false => format!(
            "preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 9, podAffinityTerm: {{{}}}}}]",
            term(rng)
        ),
    };
    let when = one(rng, &["DoNotSchedule", "ScheduleAnyway"]);
    let taints = one(rng, &["Honor", "Ignore"]);
    let spread =
        format!("maxSkew: 1, whenUnsatisfiable: {when}, nodeTaintsPolicy: {taints}, {}", term(rng));
    let fields = [
        (2, format!("affinity: {{{kind}: {{{terms}}}}}")),
        (2, format!("topologySpreadConstraints: [{{{spread}}}]")),
        (4, "tolerations: [{key: t, operator: Exists}]".to_owned()),
        (4, "priority: 10".to_owned()),
        (
            8,
            format!(
                "nodeSelector: {{{}}}",
                one(rng, &["kubernetes.io/hostname: n1", "topology.kubernetes.io/zone: a"])
            ),
        ),
    ];
    fields
        .into_iter()
        .filter(|(odds, _)| rng.u8(..*odds) == 0)
        .map(|(_, field)| field + ", ")
        .collect()
}

fn workload(rng: &mut Rng, app: usize) -> String {
    let kind = ["DaemonSet", "StatefulSet"].get(app).unwrap_or(&"Deployment");
    let (cpu, image) = (one(rng, &["100m", "500m", "1"]), one(rng, &["big:1", "small:1"]));
    let port = one(rng, &["", "", "", "{containerPort: 80, hostPort: 80}"]);
    let container =
        format!("{{image: '{image}', ports: [{port}], resources: {{requests: {{cpu: {cpu}}}}}}}");
    let (replicas, rules) = (rng.u8(1..14), rules(rng, app));
    let selector = format!("selector: {{matchLabels: {{app: a{app}}}}}");
    let template = format!(
        "{{metadata: {{labels: {{app: a{app}}}}}, spec: {{{rules}containers: [{container}]}}}}"
    );
    let name = format!("a{app}");
    object(
        "apps/v1",
        kind,
        &name,
        &format!("spec: {{replicas: {replicas}, {selector}, template: {template}}}"),
    ) + &object(
        "policy/v1",
        "PodDisruptionBudget",
        &name,
        &format!("spec: {{maxUnavailable: 1, {selector}}}"),
    )
}

fn objects(text: &str) -> Objects {
    let (sources, file) = Sources::of("cluster.yaml", text);
    let (mut objects, mut context) = (Objects::default(), read::Context::default());
    for_each_document(sources.file(file), |document| {
        let (root, read_context) = (&document.root, &mut ReadContext::default());
        read::object(root, TypeMeta::of(root).unwrap(), &mut objects, &mut context, read_context)
    })
    .unwrap();
    objects.link();
    objects
}

/// A Canary, a Rollout and a fail-closed webhook, each on one of the Deployments.
fn delivery(rng: &mut Rng) -> String {
    let mut app = || format!("a{}", rng.usize(2..APPS));
    let (target, lender, backend) = (app(), app(), app());
    let avoid = "antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}";
    let strategy = match rng.bool() {
        true => format!("blueGreen: {{{avoid}}}"),
        false => "canary: {steps: [{setWeight: 30}]}".to_owned(),
    };
    let rollout = format!(
        "spec: {{replicas: 3, workloadRef: {{name: {lender}, scaleDown: progressively}}, strategy: {{{strategy}}}}}"
    );
    let rule = "operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [pods]";
    let hooks = format!(
        "webhooks: [{{name: h, clientConfig: {{service: {{name: s}}}}, rules: [{{{rule}}}]}}]"
    );
    [
        object(
            "flagger.app/v1beta1",
            "Canary",
            "c",
            &format!("spec: {{targetRef: {{name: {target}}}}}"),
        ),
        object("argoproj.io/v1alpha1", "Rollout", "r", &rollout),
        object("v1", "Service", "s", &format!("spec: {{selector: {{app: {backend}}}}}")),
        object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "w", &hooks),
    ]
    .concat()
}

fn settled(rng: &mut Rng) -> Cluster {
    let nodes = (0..rng.usize(4..16)).map(|number| node(rng, number)).join("");
    let workloads = (0..APPS).map(|app| workload(rng, app)).join("");
    let delivery = if rng.u8(..3) == 0 { delivery(rng) } else { String::new() };
    let mut objects = objects(&(nodes + &workloads + &delivery));
    objects.derive_workloads(|_| true);
    let mut cluster = Cluster::new(Arc::new(objects)).unwrap();
    events::start(&mut cluster, &mut Seeded(0));
    cluster
}

fn play_any_event(cluster: &mut Cluster, rng: &mut Rng) {
    let chooser = &mut Seeded(rng.u64(..));
    let nodes = cluster.node_ids().filter(|_| rng.u8(..4) == 0).collect_vec();
    let id = one(rng, &cluster.workload_ids().collect_vec());
    match rng.u8(..9) {
        0 | 1 => events::fail(cluster, &nodes, chooser),
        2 => events::recover(cluster, &nodes, chooser),
        3 => drop(events::drain(cluster, &nodes, chooser)),
        4 => events::undrain(cluster, &nodes, chooser),
        5 => events::scale(cluster, id, rng.u32(..16), chooser),
        6 => drop(events::rollout(cluster, id, chooser)),
        7 => {
            events::apply(cluster, &objects(&(workload(rng, id.index()) + &node(rng, 20))), chooser)
        }
        _ => {
            let pod = cluster.pods_of(id).next();
            pod.into_iter()
                .for_each(|pod| events::delete(cluster, &cluster.pod_name(pod), chooser));
        }
    }
}

/// The tables, and what the indexes say of them.
fn portrait(cluster: &Cluster) -> Vec<String> {
    let pods = cluster.pod_ids().map(|id| {
        let (pod, name) = (cluster.pod(id), cluster.pod_name(id));
        let pdbs = cluster.pdbs_of(pod.class).into_iter().map(|id| cluster.pdb_status(id));
        format!("{name} {:?} {:?} {} {:?}", pod.place, pod.member, pod.started, pdbs.collect_vec())
    });
    let nodes = cluster.node_ids().map(|id| cluster.node(id));
    let nodes = nodes.map(|node| format!("{:?} {:?} {:?}", node.conditions, node.usage, node.pods));
    let workloads = cluster.workload_ids().map(|id| {
        let sizes = cluster.workload(id).revisions().map(|it| (it.number, it.size)).collect_vec();
        let best =
            scored_one_by_one(&CycleState::new(cluster, PodInfo::new(cluster.current_class(id))));
        let progress = cluster.workload(id).progress;
        format!(
            "{:?} {} {sizes:?} {best:?} {progress:?}",
            cluster.headcount(id),
            controllers::desired(cluster, id)
        )
    });
    let pending = format!("{:?}", cluster.pending_pods().collect_vec());
    pods.chain(nodes).chain(workloads).chain([pending]).collect()
}

fn scored_one_by_one(cycle_state: &CycleState) -> Vec<NodeId> {
    let fitting = cycle_state.cluster.node_ids().filter(|&node| cycle_state.filter(node).is_ok());
    let fitting = fitting.map(Sample::alone).collect_vec();
    cycle_state.score(&fitting).best().map(|at| fitting[at].node).collect()
}

#[test]
fn a_rollback_restores_the_state_and_its_future() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut cluster = settled(rng);
        play_any_event(&mut cluster, rng);
        let mut untouched = cluster.clone();
        let checkpoint = cluster.checkpoint();
        for _ in 0..2 {
            (0..3).for_each(|_| play_any_event(&mut cluster, rng));
            cluster.rollback(&checkpoint);
            assert_eq!(portrait(&cluster), portrait(&untouched), "seed {seed}");
        }
        for twin in [&mut cluster, &mut untouched] {
            let rng = &mut rng.clone();
            (0..3).for_each(|_| play_any_event(twin, rng));
        }
        assert_eq!(portrait(&cluster), portrait(&untouched), "seed {seed}");
    }
}

#[test]
fn the_shortlist_finds_the_nodes_that_scoring_all_of_them_finds() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut cluster = settled(rng);
        for _ in 0..8 {
            play_any_event(&mut cluster, rng);
            let mut cache = cluster.resource_scores.clone();
            for id in cluster.workload_ids() {
                let cycle_state =
                    CycleState::new(&cluster, PodInfo::new(cluster.current_class(id)));
                let best = cycle_state.best_nodes(&mut cache).into_iter().sorted().collect_vec();
                assert_eq!(best, scored_one_by_one(&cycle_state), "seed {seed}");
                for spread in &cycle_state.class.hard_spread {
                    let counts = |node| cycle_state.is_eligible(spread, node);
                    let samples = cycle_state.survey().into_iter().filter(|it| counts(it.node));
                    let eligible = cluster.node_ids().filter(|&node| counts(node)).count();
                    assert_eq!(
                        samples.map(|it| it.stands_for).sum::<usize>(),
                        eligible,
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
