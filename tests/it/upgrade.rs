//! Upgrades of Kubernetes nodes, simulated and verified.

use serde_json::{Value, json};

use crate::run::Scratch;
use crate::size::{node, web};

const PDB: &str = "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web},
                   spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}\n";

/// Three nodes, and no room on them for another pod.
fn full_cluster() -> Scratch {
    Scratch::new(&[(
        "in.yaml",
        ["b", "a", "c"].map(|it| node(it, "")).concat() + &web(6, 2, "") + PDB,
    )])
}

fn node_names(run: &Value) -> Vec<&str> {
    let mut names: Vec<_> = run["nodes"].as_object().unwrap().keys().map(String::as_str).collect();
    names.sort_unstable();
    names
}

#[test]
fn it_stops_at_the_first_blocked_drain_by_name() {
    let ran = full_cluster().json("simulate in.yaml --event 'upgrade all'");
    let step = &ran.json()["steps"][1];
    assert_eq!((ran.status, &step["outcome"]), (1, &json!("blocked")));
    assert!(
        step["details"].to_string().contains("The upgrade stops at a, and does not reach b and c.")
    );
}

#[test]
fn a_surge_replaces_each_node_by_its_copy() {
    for surge in [1, 2, 4_000_000_000_u32] {
        let ran =
            full_cluster().json(&format!("simulate in.yaml --event 'upgrade all surge {surge}'"));
        assert_eq!((ran.status, node_names(&ran.json())), (0, vec!["a-new", "b-new", "c-new"]));
    }
    let twice = full_cluster()
        .json("simulate in.yaml --event 'upgrade a surge 1' --event 'upgrade a-new,b surge 1'");
    assert_eq!(node_names(&twice.json()), ["a-new-new", "b-new", "c"]);
}

#[test]
fn verify_names_the_smallest_surge_and_its_counterexample_replays() {
    let scratch = full_cluster();
    let answer = scratch.json("verify in.yaml --upgrade").json();
    let upgrade = &answer["claims"][0]["upgrade"];
    assert_eq!(
        upgrade["timeline"],
        json!([{"nodes": ["a"], "impact": {"deployment/default/web": "blocked"}}])
    );
    assert_eq!(upgrade["smallest_surge"], json!({"surge": 1, "verdict": "holds"}));
    scratch.write("scenario.json", answer["counterexamples"][0].to_string());
    assert_eq!(scratch.run("simulate in.yaml --scenario scenario.json").status, 1);
    assert_eq!(scratch.run("verify in.yaml --upgrade --surge 1").status, 0);
    assert_eq!(scratch.run("verify in.yaml --surge 1").status, 2);
}

#[test]
fn a_service_is_graded_while_its_node_is_out() {
    let pinned = web(1, 1, "nodeSelector: {kubernetes.io/hostname: b},");
    let scratch = Scratch::new(&[("in.yaml", node("a", "") + &node("b", "") + &pinned)]);
    let example = &scratch.json("verify in.yaml --upgrade").json()["counterexamples"][0];
    assert_eq!(
        (&example["events"], &example["losses"][0]["impact"]),
        (&json!(["upgrade b"]), &json!("down"))
    );
    let ran = scratch.run("simulate in.yaml --event 'upgrade all'");
    assert!(ran.status == 0 && ran.stdout.contains("Down for as long as a node is out"), "{ran:?}");
}

#[test]
fn counting_covers_more_orders_than_could_be_tried() {
    let scratch = Scratch::new(&[("in.yaml", web(30, 1, "") + PDB)]);
    for surge in [0, 3] {
        let command = format!(
            "verify in.yaml --nodes 40 --zones 3 --node-size cpu=4 --upgrade --surge {surge}"
        );
        assert_eq!(scratch.json(&command).json()["verdict"], "holds");
    }
}
