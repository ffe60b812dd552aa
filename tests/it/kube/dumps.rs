//! The pods of a dump belong to their workloads, whichever owners it leaves out.

use super::*;

const OWNER: &str = "ownerReferences: [{controller: true, kind:";

fn replica_set(hash: &str, revision: u32, replicas: u32, fields: &str) -> String {
    let annotations = format!("annotations: {{deployment.kubernetes.io/revision: '{revision}'}}");
    let metadata = format!("web-{hash}, uid: x, {annotations}, {OWNER} Deployment, name: web}}]");
    workload("ReplicaSet", &metadata, &format!("replicas: {replicas}"), "10m", fields)
        .replace(&format!("app: web-{hash}"), &format!("app: web, pod-template-hash: {hash}"))
}

fn web_pod(hash: &str, number: u32, fields: &str) -> String {
    let labels = format!("labels: {{app: web, pod-template-hash: {hash}}}");
    let owner = format!("{OWNER} ReplicaSet, name: web-{hash}}}]");
    let pod = pod(&format!("web-{hash}-{number}, uid: x, {labels}, {owner}"), "10m", fields);
    let started =
        if fields.contains("nodeName") { "startTime: '2026-01-01T00:00:00Z'" } else { "" };
    format!("{pod}status: {{{started}}}\n")
}

/// Two old pods run under a Deployment whose template has `fields`: with ReplicaSets, and without.
fn dumps(own: &str, fields: &str) -> [String; 2] {
    let pods = web_pod("old", 1, "nodeName: n1") + &web_pod("old", 2, "nodeName: n2");
    let bare =
        nodes(2) + &deployment("web, uid: x", &format!("replicas: 2, {own}"), fields) + &pods;
    [bare.clone() + &replica_set("old", 1, 2, ""), bare]
}

#[test]
fn running_pods_are_not_counted_twice() {
    for dump in dumps("", "") {
        let ran = simulate(&dump, &[]);
        assert_eq!(counts(&ran, "web"), [2, 2, 0]);
        assert_eq!(last_step(&ran)["actions"], serde_json::json!([]));
        assert_eq!(counts(&simulate(&dump, &["fail n1", "scale web 3"]), "web"), [3, 3, 0]);
    }
}

#[test]
fn a_rollout_under_way_goes_on_from_where_it_is() {
    let [whole, bare] = dumps("", NOWHERE).map(|dump| dump + &web_pod("new", 1, NOWHERE));
    for dump in [whole + &replica_set("new", 2, 1, NOWHERE), bare] {
        let ran = simulate(&dump, &[]);
        assert_eq!(
            (counts(&ran, "web"), &last_step(&ran)["outcome"]),
            ([2, 2, 1], &"stuck".into())
        );
        assert_eq!(counts(&simulate(&dump, &[&deployment("web", "", "")]), "web"), [2, 2, 0]);
    }
}

#[test]
fn a_paused_deployment_has_not_started_on_its_template() {
    for dump in dumps("paused: true", NOWHERE) {
        assert_eq!(counts(&simulate(&dump, &["scale web 4"]), "web"), [4, 4, 0]);
    }
}

#[test]
fn deleting_the_old_replica_set_ends_its_revision() {
    let [dump, _] = dumps("", NOWHERE);
    let dump = dump + &web_pod("new", 1, NOWHERE) + &replica_set("new", 2, 1, NOWHERE);
    assert_eq!(counts(&simulate(&dump, &["delete rs/web-old"]), "web"), [2, 0, 2]);
}

#[test]
fn a_manifest_is_the_proposed_change_in_either_order() {
    let [dump, _] = dumps("", "");
    let (same, broken) = (deployment("web", "", ""), deployment("web", "", NOWHERE));
    assert_eq!(
        last_step(&simulate(&(same.clone() + &dump), &[]))["actions"],
        serde_json::json!([])
    );
    for input in [format!("{dump}{broken}"), format!("{broken}{dump}")] {
        assert_eq!(counts(&simulate(&input, &[]), "web"), [2, 2, 1]);
    }
    assert_eq!(
        counts(&simulate(&format!("{dump}{same}{}", autoscaler("web", 4)), &[]), "web"),
        [4, 4, 0]
    );
    let renamed = simulate(&(dump + &same.replace("app: web", "app: www")), &[]);
    assert!(renamed.notes().contains("simulated anyway: deployment/default/web"));
}

#[test]
fn a_node_that_is_down_in_the_dump_has_failed() {
    let key = "key: node.kubernetes.io/unreachable";
    let taints =
        format!("spec: {{taints: [{{{key}, effect: NoExecute}}, {{{key}, effect: NoSchedule}}]}}");
    let dump = nodes(1)
        + &object("v1", "Node", "down", &taints)
        + &workload("StatefulSet", "db", "", "1", "")
        + &pod("db-0, labels: {app: db}", "1", "nodeName: down");
    let ran = simulate(&dump, &[]);
    assert_eq!(ran.json()["nodes"]["down"]["status"], "failed");
    assert_eq!(ran.json()["units"]["pod/default/db-0"]["node"], "n1");
    assert!(ran.notes().contains("assumed to be removed"));
}

#[test]
fn pods_without_their_owners_are_still_replaced() {
    let ran = simulate(&(nodes(2) + &web_pod("old", 1, "nodeName: n1")), &["fail n1"]);
    assert_eq!(counts(&ran, "web-old"), [1, 1, 0]);
    assert!(ran.notes().contains("only the pods of these controllers"));
}
