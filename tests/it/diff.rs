//! `ha-rules diff`

mod git;

use serde_json::Value;

use crate::run::{Ran, Scratch, command, entries, finish, repository};
use crate::samples::{DEADLOCKED, FIXED, lonely_rule, unspread};

const NO_CHANGE: [&str; 0] = [];

/// Its `replicas` is on line 6.
fn web(replicas: u32) -> String {
    FIXED
        .replace("api", "web")
        .replace("webVersion", "apiVersion")
        .replace("replicas: 3", &format!("replicas: {replicas}"))
}

fn diff(before: &str, after: &str, flags: &str) -> Ran {
    Scratch::new(&[("a/app.yaml", before), ("b/app.yaml", after)])
        .json(&format!("diff a b {flags}"))
}

/// Each as `ID WHEN BEFORE>AFTER FILE:LINE`.
fn moved(ran: &Ran, list: &str) -> Vec<String> {
    let describe = |it: &Value| {
        let place = &it["change"]["location"];
        let grades = format!("{} {} {}>{}", it["id"], it["when"], it["before"], it["after"]);
        format!("{grades} {}:{}", place["file"], place["line"]).replace('"', "")
    };
    ran.json()[list].as_array().unwrap().iter().map(describe).collect()
}

fn is_empty(ran: &Ran) -> bool {
    let json = ran.json();
    let lists = ["findings", "fixed", "worse", "better"];
    ran.status == 0 && lists.iter().all(|list| json[list].as_array().is_some_and(Vec::is_empty))
}

#[test]
fn the_one_line_among_several_that_moves_a_grade_is_named() {
    let after = web(1).replace("web:1", "web:2") + &unspread("name: other").replace("web", "other");
    let ran = diff(&web(2), &after, "--nodes 3");
    assert_eq!(ran.status, 1);
    let node = "deployment/default/web node ok>interrupted b/app.yaml:6";
    assert!(moved(&ran, "worse").iter().any(|it| it == node), "{ran:?}");
    let back = diff(&after, &web(2), "--nodes 3");
    assert_eq!((back.status, moved(&back, "worse")), (0, vec![]));
    assert_eq!(
        moved(&back, "better")[0],
        "deployment/default/web node interrupted>ok b/app.yaml:6"
    );
}

#[test]
fn each_example_replays_on_the_new_side() {
    let story = repository().join("fixtures/review");
    let flags = "--nodes 3 --node-size cpu=4,memory=8Gi --format json";
    let json = crate::run::run(&story, &format!("diff before after {flags}")).json();
    let down = json["worse"].as_array().unwrap().iter().find(|it| it["after"] == "down").unwrap();
    let scratch = Scratch::new(&[("scenario.json", down["example"].to_string())]);
    let ran = scratch
        .run(&format!("simulate {}/after --scenario scenario.json {flags}", story.display()));
    assert_eq!(ran.json()["workloads"][down["id"].as_str().unwrap()]["running"], 0, "{ran:?}");
}

#[test]
fn only_new_errors_fail_and_old_findings_are_not_shown() {
    let with_warning = format!("{DEADLOCKED}{}", unspread("name: web"));
    let ran = diff(DEADLOCKED, &with_warning, "--nodes 3");
    assert_eq!((ran.status, ran.codes()), (0, vec!["replicas-not-spread".to_owned()]));
    assert_eq!(diff(DEADLOCKED, &with_warning, "--nodes 3 --deny warnings").status, 1);
    let fixed = diff(&with_warning, DEADLOCKED, "--nodes 3").json();
    assert_eq!(fixed["fixed"][0]["code"], "replicas-not-spread");
    assert_eq!(diff(FIXED, DEADLOCKED, "--nodes 3").codes(), ["rollout-deadlock"]);
}

#[test]
fn an_error_that_is_fixed_in_part_is_not_new() {
    let rule = |name| format!("node-affinity: pin-{name}\n\tnodes n1\n\tresources vm:101\n\n");
    let (three, two) = (rule("a") + &rule("b") + &rule("c"), rule("a") + &rule("b"));
    let scratch = Scratch::new(&[("three.cfg", three), ("two.cfg", two)]);
    assert_eq!(scratch.json("diff three.cfg two.cfg").codes(), NO_CHANGE);
    assert_eq!(scratch.json("diff two.cfg three.cfg").codes(), ["multiple-node-rules"]);
}

#[test]
fn proxmox_and_kubefleet_grades_move_with_their_lines() {
    let rules = |rest| {
        format!("{}node-affinity: pin\n\tresources vm:7\n\tnodes n1\n{rest}", lonely_rule("old"))
    };
    let status = r#"{"master_node":"n1","node_status":{"n1":"online","n2":"online","n3":"online"},
        "service_status":{"vm:7":{"node":"n1","state":"started"}}}"#;
    let scratch = Scratch::new(&[
        ("a/rules.cfg", rules("")),
        ("b/rules.cfg", rules("\tstrict 1\n").replace("negative\n", "negative\n\tcomment new\n")),
        ("manager_status", status.to_owned()),
    ]);
    let ran = scratch.json("diff a b --cluster manager_status");
    assert_eq!(moved(&ran, "worse")[0], "vm:7 node interrupted>down b/rules.cfg:9", "{ran:?}");

    let hub = include_str!("../../fixtures/verify-fleet-region/hub.yaml");
    let ran = diff(hub, &hub.replace("Clusters: 2", "Clusters: 1"), "");
    let worse = moved(&ran, "worse");
    assert!(
        worse[0].starts_with("clusterresourceplacement/shop node")
            && worse[0].ends_with(">down b/app.yaml:28"),
        "{worse:?}"
    );
}

#[test]
fn a_service_that_is_no_longer_checked_is_worse_and_a_removed_one_is_not() {
    let other = unspread("name: other");
    let before = format!("{}{other}", web(2));
    let gated =
        before.replacen("      containers:", "      schedulerName: own\n      containers:", 1);
    let template = web(2).replace("replicas: 2", "replicas: {{ count }}\n  {{ more }}");
    let scratch = Scratch::new(&[
        ("a/all.yaml", &before),
        ("b/other.yaml", &other),
        ("b/web.yaml", &template),
    ]);
    for flags in ["--nodes 3", ""] {
        for ran in [diff(&before, &gated, flags), scratch.json(&format!("diff a b {flags}"))] {
            let unchecked = "deployment/default/web null checked>unchecked null:null".to_owned();
            assert_eq!((ran.status, moved(&ran, "worse")), (1, vec![unchecked]), "{ran:?}");
        }
        assert_eq!(diff(&before, &other, flags).status, 0);
    }
    assert_eq!(scratch.run("diff a b --nodes 3 --allow unchecked").status, 0);
}

#[test]
fn only_changed_environments_are_judged_and_a_renamed_one_is_the_same() {
    let (two, other) = (web(2), web(2).replace("web:1", "web:2"));
    let scratch = Scratch::new(&[
        ("a/dev/app.yaml", &two),
        ("a/qa/app.yaml", &other),
        ("a/prod/app.yaml", &web(3)),
        ("b/dev/app.yaml", &web(1)),
        ("b/test/app.yaml", &other),
        ("b/prod/web.yaml", &web(3)),
    ]);
    let json = scratch.json("diff a b --nodes 4").json();
    assert_eq!(json["unchanged_environments"], serde_json::json!(["b/prod", "b/test"]));
    assert_eq!(json["worse"][0]["environments"], serde_json::json!(["b/dev"]));
    assert_eq!(
        (&json["findings"], &json["checked"]["workloads"]),
        (&serde_json::json!([]), &1.into())
    );
    assert!(is_empty(&scratch.json("diff a b --nodes 4 --env b/prod")));
}

#[test]
fn a_renamed_file_is_a_change_if_another_definition_then_counts() {
    let (one, two) = (web(1), web(2));
    let scratch = Scratch::new(&[
        ("a/1.yaml", &one),
        ("a/2.yaml", &two),
        ("b/3.yaml", &one),
        ("b/2.yaml", &two),
    ]);
    assert_eq!(scratch.run("diff a b --nodes 3").status, 1);
}

/// The second copy has its files and documents in reverse order. A ConfigMap that only it has
/// keeps the sides from being equal, so both are judged.
#[test]
fn no_fixture_differs_from_itself_in_any_order() {
    let mut compared = 0;
    for story in entries(&repository().join("fixtures")).iter().filter(|it| it.is_dir()) {
        let ran = crate::run::run(story, "diff . . --no-config --format json");
        assert!(
            is_empty(&ran) || crate::run::run(story, "lint . --no-config").status == 2,
            "{ran:?}"
        );
        for file in entries(story).iter().filter(|it| it.extension().is_some_and(|it| it == "yaml"))
        {
            let text = std::fs::read_to_string(file).unwrap();
            let scratch = Scratch::new(&[("a/all.yaml", &text)]);
            for (at, document) in text.rsplit("\n---\n").enumerate() {
                scratch.write(&format!("b/{at:03}.yaml"), format!("# moved\n{document}\n"));
            }
            scratch.write("b/new.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}");
            let ran = scratch.json("diff a b --nodes 3 --budget 5000");
            assert!(
                is_empty(&ran) || ran.json()["compared"] == false || ran.status == 2,
                "{}: {ran:?}",
                file.display()
            );
            compared += usize::from(ran.json()["compared"] == true);
        }
    }
    assert!(compared > 50, "{compared}");
}

/// To rename a workload gives it other ties. In clusters this full, that moves the others' pods.
#[test]
fn chance_is_no_change() {
    let workload = |name: &str, (replicas, cpu): (u32, u32)| {
        let sized = format!("image: web, resources: {{requests: {{cpu: {cpu}m}}}}");
        let text = unspread("name: web").replace("image: web", &sized).replace("web", name);
        text.replace("replicas: 2", &format!("replicas: {replicas}"))
    };
    let mut set_aside = 0;
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut size = || (rng.u32(1..=3), rng.choice([500, 1000, 1500]).unwrap());
        let (first, others) =
            (size(), ["a", "b", "c", "d"].map(|it| workload(it, size())).concat());
        let (before, after) = (workload("old", first) + &others, others + &workload("new", first));
        let ran = diff(&before, &after, "--nodes 3 --zones 2 --node-size cpu=4,memory=8Gi");
        let changes = [moved(&ran, "worse"), moved(&ran, "better")].concat();
        assert!(
            changes.iter().all(|it| it.starts_with("deployment/default/new")),
            "{seed}: {changes:?}"
        );
        set_aside += usize::from(ran.notes().contains("ties"));
    }
    assert!(set_aside > 0);
}

#[test]
fn a_base_that_does_not_parse_is_named_and_the_new_side_is_linted() {
    let broken = format!("{FIXED}  - [");
    let ran = diff(&broken, DEADLOCKED, "--nodes 4");
    assert_eq!((ran.status, &ran.json()["compared"]), (0, &false.into()));
    assert!(
        ran.unchecked()[0].starts_with("a/app.yaml:") && ran.notes().contains("could not be read")
    );
    let ran = diff(&broken, DEADLOCKED, "--nodes 3");
    assert!(ran.status == 1 && ran.codes().contains(&"rollout-deadlock".to_owned()), "{ran:?}");
    assert_eq!(diff(FIXED, &broken, "--nodes 3").status, 2);
}

#[test]
fn sides_that_cannot_be_compared_are_refused() {
    let scratch = Scratch::new(&[("a.yaml", FIXED), ("empty.yaml", "")]);
    for (arguments, cause) in [
        ("a.yaml", "but got 1 path"),
        ("a.yaml a.yaml a.yaml", "--cluster"),
        ("none a.yaml", "cannot read none"),
        ("a.yaml none", "cannot read none"),
        ("a.yaml empty.yaml", "nothing in empty.yaml was recognised"),
        ("- -", "only one of the two sides"),
        ("a.yaml a.yaml --cluster -", "cannot be read under both sides"),
        ("empty.yaml a.yaml --nodes 3 --domain rack", "values of `rack`"),
        ("a.yaml a.yaml --env prod", "no environment `prod`"),
    ] {
        let ran = scratch.run(&format!("diff {arguments}"));
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{arguments}: {ran:?}");
    }
    let piped = finish(
        command(scratch.path(), "diff a.yaml - --nodes 3 --format json"),
        DEADLOCKED.as_bytes(),
    );
    assert_eq!(piped.codes(), ["rollout-deadlock"]);
}

#[test]
fn no_format_shows_a_changed_value_that_is_not_used() {
    let with = |replicas, secret: &str| {
        let env = format!("image: {secret}\n          env: [{{name: A, value: {secret}}}]");
        let data = format!(
            "---\n{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, data: {{memory: {secret}}}}}"
        );
        web(replicas).replace("image: example.org/web:1", &env) + &data
    };
    let pdb = "\n---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, \
               spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}";
    // Neither the replicas nor the budget blocks a drain alone, so every difference is listed.
    let scratch =
        Scratch::new(&[("a.yaml", with(3, "hunter1")), ("b.yaml", with(2, "hunter2") + pdb)]);
    for format in ["text", "json", "markdown", "github", "gitlab"] {
        let ran = scratch.run(&format!("diff a.yaml b.yaml --nodes 4 --full --format {format}"));
        assert!(ran.status == 1 && !ran.stdout.contains("hunter"), "{ran:?}");
        assert!(
            format != "text" || ran.stdout.contains("`data.memory` of secret/s is changed"),
            "{ran:?}"
        );
    }
}

/// So small a budget leaves one way of breaking ties, and the next puts the pod on another node.
#[test]
fn a_loss_that_moves_with_the_ties_is_no_chance() {
    let scaler = |least: u32| {
        format!(
            "{}---\n{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: web}},
             spec: {{minReplicas: {least}, maxReplicas: {least},
             scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}}}}}",
            web(3).replace("  replicas: 3\n", "")
        )
    };
    for (before, after) in [(web(3), web(1)), (scaler(3), scaler(1))] {
        for seed in 0..3 {
            let ran = diff(&before, &after, &format!("--nodes 30 --budget 1 --seed {seed}"));
            let is_lost = |it: &String| it.contains("web node ok>interrupted");
            assert!(ran.status == 1 && moved(&ran, "worse").iter().any(is_lost), "{ran:?}");
        }
    }
}
