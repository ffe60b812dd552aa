//! The smallest cluster for each way in which a verdict can be a false `holds`.

use serde_json::{Value, json};

use crate::finding::Notes;
use crate::kube::PLATFORM;
use crate::kube::model::{HOSTNAME, ZONE};
use crate::kube::testing::{PREFERRED, REQUIRED, file, object};
use crate::platform::Options;
use crate::verify::tests::read;
use crate::verify::{Question, Require, ScenarioKind};

/// Without `cpu`, it has no limits.
fn node(name: &str, cpu: Option<u8>) -> Value {
    let mut node = object("v1", "Node", name, json!({}));
    node["metadata"]["labels"] = json!({HOSTNAME: name, ZONE: "z"});
    if let Some(cpu) = cpu {
        node["status"] = json!({"allocatable": {"cpu": cpu, "memory": "16Gi", "pods": 110}});
    }
    node
}

fn pod_spec(cpu: u8, mut rest: Value) -> Value {
    rest["containers"] =
        json!([{"name": "c", "image": "i", "resources": {"requests": {"cpu": cpu}}}]);
    rest
}

fn workload(kind: &str, name: &str, replicas: u8, pod: Value) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    object("apps/v1", kind, name, spec)
}

/// A pod of the StatefulSet, as a dump shows it.
fn running(set: &Value, ordinal: u8, node: &str) -> Value {
    let (name, template) = (set["metadata"]["name"].as_str().unwrap(), &set["spec"]["template"]);
    let mut pod = object("v1", "Pod", &format!("{name}-{ordinal}"), template["spec"].clone());
    pod["metadata"]["labels"] = template["metadata"]["labels"].clone();
    pod["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "controller": true}]);
    pod["spec"]["nodeName"] = json!(node);
    pod
}

fn on(node: &str) -> Value {
    json!({"nodeSelector": {HOSTNAME: node}})
}

fn preferring(node: &str) -> Value {
    let rule = json!({"key": HOSTNAME, "operator": "In", "values": [node]});
    json!({"affinity": {"nodeAffinity": {PREFERRED: [{"weight": 100, "preference": {"matchExpressions": [rule]}}]}}})
}

fn with_priority(mut pod: Value, policy: &str) -> Value {
    (pod["priority"], pod["preemptionPolicy"]) = (json!(10), json!(policy));
    pod
}

/// What breaks the requirement in scenarios of this kind.
fn lost(kind: ScenarioKind, objects: &[Value]) -> Vec<String> {
    let question = Question { require: Require::Recovery, samples: 0, ..Question::default() };
    let (platform, sources) =
        read(&PLATFORM, &[("cluster.yaml", file(objects))], &Options::default());
    let result = platform.verify(&sources, &question, &|_| (), &mut Notes::default());
    let examples =
        result.unwrap().unwrap().counterexamples.into_iter().filter(|it| it.kind == kind);
    examples.flat_map(|it| it.losses).map(|loss| loss.id).collect()
}

#[test]
fn a_daemon_set_may_preempt_a_pod_that_has_nowhere_to_go() {
    let mut agent = workload(
        "DaemonSet",
        "agent",
        0,
        pod_spec(2, with_priority(json!({}), "PreemptLowerPriority")),
    );
    agent["spec"].as_object_mut().unwrap().remove("replicas");
    let db = workload("StatefulSet", "db", 1, pod_spec(3, json!({})));
    let objects = [
        node("a", Some(4)),
        node("b", Some(4)),
        agent,
        running(&db, 0, "a"),
        running(&db, 1, "b"),
        db,
    ];
    assert_eq!(lost(ScenarioKind::Settling, &objects), ["statefulset/default/db"]);
}

#[test]
fn a_stale_nomination_holds_capacity_that_another_pod_needs() {
    let mut tainted = node("a", Some(4));
    tainted["spec"]["taints"] = json!([{"key": "t", "effect": "NoSchedule"}]);
    let old = workload("StatefulSet", "old", 1, pod_spec(1, on("a")));
    let urgent = |node| pod_spec(2, with_priority(on(node), "PreemptLowerPriority"));
    let (mut api, mut report) =
        (object("v1", "Pod", "api", urgent("a")), object("v1", "Pod", "report", urgent("b")));
    api["spec"]["tolerations"] = json!([{"key": "t", "operator": "Exists"}]);
    report["status"]["nominatedNodeName"] = json!("a");
    let objects = [tainted, node("b", Some(4)), running(&old, 0, "a"), old, api, report];
    assert_eq!(lost(ScenarioKind::Settling, &objects), ["statefulset/default/old"]);
}

#[test]
fn a_node_without_limits_does_not_round_other_pods_away() {
    let unlimited = ["x", "y", "z"].map(|name| {
        let mut node = node(name, None);
        node["spec"]["taints"] = json!([{"key": "t", "effect": "NoSchedule"}]);
        node
    });
    let (mut large, mut db) = (node("a", Some(1)), pod_spec(1, json!({})));
    let mut small = node("b", Some(1));
    for node in [&mut large, &mut small] {
        node["status"]["allocatable"]["cpu"] = json!("1500m");
    }
    large["status"]["allocatable"]["memory"] = json!("128Gi");
    db["containers"][0]["resources"]["requests"]["memory"] = json!("64Gi");
    let cache = workload("Deployment", "cache", 1, pod_spec(1, preferring("a")));
    let rest = [large, small, workload("Deployment", "db", 1, db), cache];
    assert_eq!(
        lost(ScenarioKind::Settling, &[&unlimited[..], &rest].concat()),
        ["deployment/default/db"]
    );
}

#[test]
fn a_pod_of_low_priority_may_be_bound_before_one_of_high_priority_exists() {
    let api = workload("Deployment", "api", 1, pod_spec(3, with_priority(on("a"), "Never")));
    let batch = workload("Deployment", "batch", 1, pod_spec(3, preferring("a")));
    let objects = [node("a", Some(4)), node("b", Some(4)), api, batch];
    assert_eq!(lost(ScenarioKind::Settling, &objects), ["deployment/default/api"]);
}

#[test]
fn a_pod_that_waited_for_its_partner_may_go_before_the_rest_of_a_round() {
    let mut api = with_priority(preferring("a"), "PreemptLowerPriority");
    api["affinity"]["podAffinity"][REQUIRED] =
        json!([{"topologyKey": ZONE, "labelSelector": {"matchLabels": {"app": "cache"}}}]);
    let pod = |name, spec| {
        let mut pod = object("v1", "Pod", name, spec);
        pod["metadata"]["labels"] = json!({"app": name});
        pod
    };
    let pods = [
        pod("cache", pod_spec(0, json!({}))),
        pod("api", pod_spec(3, api)),
        pod("batch", pod_spec(3, on("a"))),
    ];
    let objects = [&[node("a", Some(4)), node("b", Some(4))], &pods[..]].concat();
    assert_eq!(lost(ScenarioKind::Settling, &objects), ["pod/default/batch"]);
}

#[test]
fn the_next_pod_of_a_stateful_set_may_go_before_the_first_of_another_workload() {
    let db = workload("StatefulSet", "db", 2, pod_spec(1, json!({})));
    let web = workload("Deployment", "web", 1, pod_spec(4, json!({})));
    let objects = [node("a", Some(4)), node("b", Some(4)), db, web];
    assert_eq!(lost(ScenarioKind::Settling, &objects), ["deployment/default/web"]);
}

#[test]
fn a_rollout_is_judged_on_the_workload_that_it_preempts() {
    let db = workload("StatefulSet", "db", 1, pod_spec(2, on("b")));
    let api = workload(
        "Deployment",
        "api",
        1,
        pod_spec(3, with_priority(json!({}), "PreemptLowerPriority")),
    );
    let mut tainted = node("b", Some(4));
    tainted["spec"]["taints"] = json!([{"key": "t", "effect": "PreferNoSchedule"}]);
    let objects = [node("a", Some(4)), tainted, running(&db, 0, "b"), db, api];
    assert_eq!(lost(ScenarioKind::Rollout, &objects), ["statefulset/default/db"]);
}

#[test]
fn a_new_pod_of_a_rollout_is_judged_by_the_labels_that_it_is_scheduled_with() {
    let term = json!({"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"role": "new"}}});
    let apart = json!({"affinity": {"podAntiAffinity": {REQUIRED: [term]}}});
    let mut web = workload("Rollout", "web", 2, pod_spec(0, apart));
    web["apiVersion"] = json!("argoproj.io/v1alpha1");
    web["spec"]["template"]["metadata"]["labels"]["role"] = json!("new");
    web["spec"]["strategy"]["blueGreen"] =
        json!({"activeService": "s", "activeMetadata": {"labels": {"role": "stable"}}});
    let objects = [node("a", None), web];
    assert_eq!(lost(ScenarioKind::Rollout, &objects), ["rollout/default/web"]);
}
