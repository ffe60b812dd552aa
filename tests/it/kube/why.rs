//! Whether a placement exists for a pod that no node takes.

use super::*;

fn summary(input: &str, id: &str) -> String {
    let ran = Scratch::new(&[("in.yaml", input)]).run(&format!("why {id} in.yaml"));
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn near(name: &str, partner: &str) -> String {
    deployment(name, "", &required("podAffinity", partner))
}

#[test]
fn a_missed_placement_is_told_from_none() {
    let running = nodes(2) + &pod("a", "2", "nodeName: n1") + &pod("b", "2", "nodeName: n2");
    let says = |more: &str| summary(&(running.clone() + more), "big");
    assert!(says(&pod("big", "3", "")).contains("the scheduler missed it"));
    assert!(says(&pod("big", "5", "")).contains("no node could take it, even if nothing else ran"));
    let full = says(&(pod("c", "2", "nodeName: n1") + &pod("big", "3", "")));
    assert!(full.contains("No placement exists") && full.contains("a lack of cpu"), "{full}");
}

#[test]
fn a_partner_that_has_yet_to_start_is_not_missing() {
    let cache = nodes(2) + &deployment("cache", "", "");
    assert!(summary(&(cache.clone() + &near("web", "cache")), "web").contains("all its pods run"));
    let lone = pod("web", "1", &required("podAffinity", "cache"));
    assert!(summary(&(cache + &lone), "web").contains("A placement exists: once the other pods"));
    assert!(summary(&(nodes(2) + &lone), "web").contains("are not in the input"));
}

#[test]
fn two_that_wait_for_each_other_have_a_placement_that_is_never_found() {
    let said = summary(&(nodes(2) + &near("web", "cache") + &near("cache", "web")), "web");
    assert!(said.contains("the scheduler missed it"), "{said}");
}

#[test]
fn a_daemon_set_is_not_in_its_own_way() {
    let owner = "logs-x, labels: {app: logs}, ownerReferences: [{controller: true, kind: DaemonSet, name: logs}]";
    let input =
        nodes(1) + &workload("DaemonSet", "logs", "", "3", "") + &pod(owner, "3", "nodeName: n1");
    assert_eq!(on(&input, "why ds/logs").json()["best"], serde_json::json!(["n1"]));
}

#[test]
fn a_stateful_set_is_judged_with_the_volume_of_its_next_pod() {
    let terms = "[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n2]}]}]";
    let reach = format!("spec: {{nodeAffinity: {{required: {{nodeSelectorTerms: {terms}}}}}}}");
    let input = nodes(2)
        + &workload(
            "StatefulSet",
            "db",
            "volumeClaimTemplates: [{metadata: {name: data}}]",
            "1",
            "",
        )
        + &object("v1", "PersistentVolumeClaim", "data-db-0", "spec: {volumeName: disk}")
        + &object("v1", "PersistentVolume", "disk", &reach);
    assert_eq!(on(&input, "why db").json()["best"], serde_json::json!(["n2"]));
}

#[test]
fn the_score_table_fits_100_columns_with_long_node_names() {
    let names = (1..=7).map(|n| format!("ip-10-120-33-10{n}.eu-central-1.compute.internal"));
    let names: Vec<_> = names.collect();
    let status = "status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}";
    let nodes: String = names.iter().map(|name| object("v1", "Node", name, status)).collect();
    let scratch = Scratch::new(&[("in.yaml", nodes + &deployment("web", "", ""))]);
    for (flag, shown) in [("", 5), ("--full", 7)] {
        let output = scratch.run(&format!("why web in.yaml {flag}")).stdout;
        let scores = &output[output.find("SCORE").unwrap()..];
        assert!(scores.lines().all(|line| line.chars().count() <= 100), "{output}");
        assert_eq!(names.iter().filter(|name| scores.contains(*name)).count(), shown, "{output}");
    }
}
