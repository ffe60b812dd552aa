//! `impact`: grades, what it leaves out, and that `simulate` replays each example.

use serde_json::{Value, json};

use crate::run::{Scratch, repository, run};

fn deployment(name: &str, replicas: u32, pod: &str) -> String {
    format!(
        "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec:\n  \
         replicas: {replicas}\n  selector: {{matchLabels: {{app: {name}}}}}\n  template:\n    \
         metadata: {{labels: {{app: {name}}}}}\n    spec: {{containers: [{{name: c, image: c}}], {pod}}}\n"
    )
}

fn pinned(name: &str, node: &str) -> String {
    deployment(name, 1, &format!("nodeSelector: {{kubernetes.io/hostname: {node}}}"))
}

fn fixture(arguments: &str) -> Value {
    run(&repository().join("fixtures"), &format!("impact {arguments} --format json")).json()
}

#[test]
fn simulate_replays_every_example_on_every_platform() {
    let (scratch, mut replayed) = (Scratch::new::<&str>(&[]), 0);
    let scenario = scratch.path().join("scenario.json");
    for input in ["shop", "verify-bad-luck --nodes 3", "pve-patch-day/pve", "verify-fleet-region"] {
        let document = fixture(input);
        for (id, cells) in document["impact"].as_object().unwrap() {
            for (column, grade) in cells.as_object().unwrap().iter().filter(|it| it.1 != "ok") {
                let example = &document["examples"][id][column];
                scratch.write("scenario.json", example.to_string());
                let path = shlex::try_quote(scenario.to_str().unwrap()).unwrap();
                let command = format!("simulate {input} --scenario {path} --format json");
                let end = run(&repository().join("fixtures"), &command).json();
                let outcome = &end["steps"].as_array().unwrap().last().unwrap()["outcome"];
                let running = match (&end["workloads"][id], &end["units"][id]) {
                    (Value::Null, Value::Null) => {
                        let clusters = end["placements"][id]["clusters"].as_array().unwrap().iter();
                        let is_up =
                            |it: &&Value| end["nodes"][it.as_str().unwrap()]["status"] == "up";
                        json!(clusters.filter(is_up).count())
                    }
                    (Value::Null, guest) => json!(u8::from(guest["state"] != "error")),
                    (workload, _) => workload["running"].clone(),
                };
                if grade == "blocked" {
                    assert!(outcome == "blocked" || outcome == "stuck", "{id} {column}");
                } else {
                    assert_eq!(running, example["members"]["end"], "{id} {column}");
                }
                replayed += 1;
            }
        }
    }
    assert!(replayed > 15, "{replayed}");
}

#[test]
fn a_failing_cell_has_its_cause_its_line_and_a_fix() {
    let example = &fixture("shop")["examples"]["deployment/shop/checkout"]["drain"];
    assert_eq!(example["loss"]["cause"], "poddisruptionbudget/shop/checkout allows no eviction");
    assert_eq!(example["loss"]["locations"][0]["label"], "minAvailable: 2");
    assert_eq!(example["fixes"][0]["impact"], "ok");
}

#[test]
fn what_never_runs_is_down_in_every_column() {
    let scratch = Scratch::new(&[("app.yaml", pinned("lost", "node9"))]);
    let ran = scratch.json("impact . --nodes 4 --zones 2");
    let down = json!({"node": "down", "zone": "down", "drain": "down", "rollout": "down"});
    assert_eq!((ran.status, &ran.json()["impact"]["deployment/default/lost"]), (1, &down));
    assert!(scratch.run("impact . --nodes 2").stdout.contains("is down before anything fails"));
}

#[test]
fn a_pod_of_no_controller_is_listed_apart_and_fails_nothing() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: debug}\n\
               spec: {nodeName: node2, containers: [{name: c, image: c}]}\n";
    let ran = Scratch::new(&[("pod.yaml", pod)]).json("impact . --nodes 2");
    let apart = json!([{"id": "pod/default/debug", "node": "node2"}]);
    assert_eq!((ran.status, &ran.json()["grids"][0]["unmanaged"]), (0, &apart));
    assert_eq!(ran.json()["impact"], json!({}));
}

#[test]
fn an_ignored_service_fails_nothing_and_is_counted() {
    let scratch = Scratch::new(&[("app.yaml", pinned("db", "node1") + &deployment("web", 2, ""))]);
    assert_eq!(scratch.run("impact . --nodes 3").status, 1);
    scratch.write(".ha-rules.yaml", "ignore: [{subject: deployment/default/db, reason: known}]\n");
    let ran = scratch.run("impact . --nodes 3");
    assert!(ran.status == 0 && ran.stdout.ends_with("1 ok, 1 ignored\n"), "{ran:?}");
}

#[test]
fn what_is_not_checked_gets_no_grade_and_can_be_denied() {
    let text = deployment("web", 2, "") + &deployment("batch", 1, "schedulerName: volcano");
    let scratch = Scratch::new(&[("app.yaml", text)]);
    let ran = scratch.json("impact . --nodes 3");
    assert_eq!((ran.status, ran.unchecked()), (0, vec!["deployment/default/batch".to_owned()]));
    assert_eq!(ran.json()["impact"]["deployment/default/batch"], Value::Null);
    assert_eq!(scratch.run("impact . --nodes 3 --deny unchecked").status, 1);
}

#[test]
fn environments_are_graded_alone_and_the_document_has_the_worst() {
    let (dev, prod) = (pinned("web", "node1"), deployment("web", 2, ""));
    let ran =
        Scratch::new(&[("dev/app.yaml", dev), ("prod/app.yaml", prod)]).json("impact . --nodes 3");
    let (document, id) = (ran.json(), "deployment/default/web");
    let grades = [&document, &document["grids"][0], &document["grids"][1]];
    assert_eq!(grades.map(|it| &it["impact"][id]["node"]), ["down", "down", "ok"]);
    assert_eq!(document["examples"][id]["node"]["environments"], json!(["dev"]));
}

#[test]
fn a_guest_whose_place_is_only_assumed_is_unknown() {
    let rules = "resource-affinity: apart\n\tresources vm:1,vm:2,vm:3\n\taffinity negative\n"
        .replace("vm:", "vm:10");
    let ran = Scratch::new(&[("rules.cfg", rules)]).json("impact . --nodes 3");
    let document = ran.json();
    let grade = &document["impact"]["vm:101"]["node"];
    assert!(grade == "down" || grade == "unknown" && !ran.unchecked().is_empty(), "{document}");
}

#[test]
fn the_guests_of_a_failed_node_add_to_the_memory_of_the_survivors() {
    let document = fixture("pve-patch-day/pve");
    let rows = document["grids"][0]["memory"].as_array().unwrap();
    let used = |row: &Value| -> u64 {
        row["nodes"].as_object().unwrap().values().map(|it| it["used"].as_u64().unwrap()).sum()
    };
    assert_eq!(
        (rows.len(), &rows[0]["failed"], &rows[1]["failed"]),
        (6, &Value::Null, &json!("pve1"))
    );
    assert_eq!((&rows[1]["nodes"]["pve1"], used(&rows[1])), (&Value::Null, used(&rows[0])));
}

#[test]
fn a_question_that_cannot_be_answered_exits_2() {
    let node = "apiVersion: v1\nkind: Node\nmetadata: {name: n1}\n".to_owned();
    let scratch = Scratch::new(&[("app.yaml", deployment("web", 2, "")), ("node.yaml", node)]);
    for (arguments, message) in [
        ("node.yaml", "there is nothing to grade"),
        ("app.yaml", "--nodes"),
        ("app.yaml --nodes 3 --domain rack", "fewer than two values of `rack`"),
    ] {
        let ran = scratch.run(&format!("impact {arguments}"));
        assert!(ran.status == 2 && ran.stderr.contains(message), "{ran:?}");
    }
}
