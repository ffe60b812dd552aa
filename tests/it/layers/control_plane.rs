//! The static etcd and API server pods of a dump.

use serde_json::json;

use super::{finding, grade, list, node, running, static_pod};
use crate::run::Scratch;

/// The control plane's nodes `c1`... in these zones, and `web` on `w1` in zone a and `w2` in zone b.
fn cluster(zones: &[&str], api_servers: usize) -> Scratch {
    let mut objects = vec![node("w1", "a"), node("w2", "b")];
    for (at, zone) in zones.iter().enumerate() {
        let name = format!("c{}", at + 1);
        objects.extend([node(&name, zone), static_pod("etcd", &name)]);
        objects.extend((at < api_servers).then(|| static_pod("kube-apiserver", &name)));
    }
    objects.extend(running("web", &["w1", "w2"]));
    Scratch::new(&[("dump.json", list(&objects))])
}

#[test]
fn it_needs_a_majority_of_etcd_and_one_api_server() {
    let impact = cluster(&["a", "a", "b"], 3).json("impact .");
    let grades = ["node", "zone", "drain"].map(|column| grade(&impact, "control-plane", column));
    assert_eq!(grades, ["degraded", "down", "ok"]);
    assert_eq!(grade(&impact, "deployment/default/web", "zone"), "degraded");
    assert_eq!(impact.json()["grids"][0]["unmanaged"], json!([]));
    assert_eq!(
        grade(&cluster(&["a", "b", "c"], 1).json("impact ."), "control-plane", "node"),
        "down"
    );
}

#[test]
fn no_pod_is_replaced_until_it_is_back() {
    let cluster = cluster(&["a", "a", "b"], 3);
    let down = cluster.json("simulate . --event 'fail c1,c2,w1' --event 'drain w2'");
    assert_eq!(down.json()["workloads"]["deployment/default/web"]["running"], 1);
    assert_eq!((down.status, &down.json()["steps"][2]["outcome"]), (1, &json!("refused")));
    let back = cluster.json("simulate . --event 'fail c1,c2,w1' --event 'recover c1'");
    assert_eq!(back.json()["workloads"]["deployment/default/web"]["running"], 2);
    assert_eq!(
        (back.status, &back.json()["units"]["pod/kube-system/etcd-c1"]["node"]),
        (0, &json!("c1"))
    );
}

#[test]
fn verify_minds_only_its_need() {
    let cluster = cluster(&["a", "b", "c"], 3);
    for require in ["recovery", "available", "uptime"] {
        let verify =
            |failures| cluster.json(&format!("verify . --failures {failures} --require {require}"));
        assert_eq!(verify(1).json()["verdict"], "holds", "{require}");
        let examples = verify(2).json()["counterexamples"].as_array().unwrap().clone();
        let lost = examples.iter().filter(|it| it["lost"] == json!(["control-plane"]));
        assert_eq!(lost.count(), 3, "{require}");
    }
}

#[test]
fn ignoring_it_does_not_let_the_proof_replace_pods_without_it() {
    let mut objects = vec![node("c1", "a"), node("w1", "a"), static_pod("etcd", "c1")];
    objects.extend(running("web", &["c1"]));
    let config = "ignore: [{subject: control-plane, reason: a lab}]".to_owned();
    let scratch = Scratch::new(&[("dump.json", list(&objects)), (".ha-rules.yaml", config)]);
    let verify = scratch.json("verify . --failures 1").json();
    assert_eq!(verify["counterexamples"][0]["lost"], json!(["deployment/default/web"]));
}

#[test]
fn lint_warns_of_a_majority_in_one_zone() {
    let lint = cluster(&["a", "a", "b"], 3).json("lint .");
    assert_eq!(finding(&lint, "quorum-at-risk")["subjects"], json!(["control-plane"]));
    let spread = cluster(&["a", "b", "c"], 3).json("lint .");
    assert!(!spread.codes().contains(&"quorum-at-risk".to_owned()));
}
