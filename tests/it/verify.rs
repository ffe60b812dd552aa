//! `verify` as users run it: refusals, replays, large clusters and threads.

use serde_json::Value;

use crate::run::{Ran, Scratch, command, entries, finish, repository, run};
use crate::stories;

const WEB: &str = "verify fixtures/verify-zone-outage/app.yaml";

fn verdict(arguments: &str) -> (i32, String) {
    let ran = run(repository(), &format!("{arguments} --format json"));
    (ran.status, ran.json()["verdict"].as_str().unwrap().to_owned())
}

#[test]
fn a_question_that_does_not_fit_is_refused() {
    for (flags, cause) in [
        ("--nodes 3 --failures 0", "--failures 0 asks about no failure"),
        ("--nodes 3 --failures 4", "has only 3 nodes"),
        ("--nodes 3 --domain rack", "has the label `rack`"),
        ("--nodes 6 --zones 2 --domain topology.kubernetes.io/zone --failures 3", "only 2 values"),
        ("", "the input has no nodes"),
    ] {
        let ran = run(repository(), &format!("{WEB} {flags}"));
        assert_eq!(ran.status, 2, "{flags}");
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn counting_covers_more_scenarios_than_could_be_listed() {
    let ran = run(repository(), &format!("{WEB} --nodes 600 --zones 3 --failures 5 --format json"));
    assert_eq!(ran.json()["verdict"], "holds");
    assert!(ran.json()["scenarios"].as_u64().unwrap() > 600_000_000_000);
}

#[test]
fn from_100_nodes_up_no_proof_leans_on_scores() {
    // Only the default spreading, which is a score, keeps the two workers off one node.
    let uptime =
        "verify fixtures/verify-bad-luck/app.yaml --failures 1 --require uptime --budget 2000000";
    assert_eq!(verdict(&format!("{uptime} --nodes 99")), (0, "holds".to_owned()));
    assert_eq!(verdict(&format!("{uptime} --nodes 100")), (3, "unknown".to_owned()));
    assert_eq!(verdict(&format!("{uptime} --nodes 100 --ties seeded")), (0, "holds".to_owned()));
}

/// The words of a `verify` command that name its input.
fn input_of(command: &str) -> String {
    let mut groups = command.trim_start_matches("ha-rules verify ").split(" --");
    let paths = groups.next().unwrap().to_owned();
    let flags = groups.filter(|flag| flag.starts_with("node") || flag.starts_with("zones"));
    flags.fold(paths, |words, flag| format!("{words} --{flag}"))
}

fn shows_loss(replay: &Ran, id: &str) -> bool {
    let end = replay.json();
    let (workload, step) =
        (&end["workloads"][id], end["steps"].as_array().unwrap().last().unwrap());
    let is_down = |cluster: &Value| end["nodes"][cluster.as_str().unwrap()]["status"] == "failed";
    let clusters = end["placements"][id]["clusters"].as_array();
    workload["running"].as_u64() < workload["desired"].as_u64()
        || end["units"][id]["state"].as_str().is_some_and(|state| state != "started")
        || clusters.is_some_and(|clusters| clusters.iter().all(is_down))
        || step["outcome"] != "done"
        // Without quorum, what ran is not recovered, and the state says no more of it.
        || replay.status == 1 && step["details"].to_string().contains("quorum")
}

#[test]
fn every_counterexample_of_the_fixtures_replays_and_threads_change_no_byte() {
    let (scratch, mut replayed) = (Scratch::new::<&str>(&[]), 0);
    for story in entries(&repository().join("fixtures")).iter().filter(|it| it.is_dir()) {
        let commands = stories::commands(story).into_iter();
        for line in commands.filter(|it| it.contains(" verify ") && !it.contains("--format")) {
            let [alone, together] = ["1", "2"].map(|threads| {
                let mut command = command(story, &format!("{line} --format json"));
                command.env("RAYON_NUM_THREADS", threads);
                finish(command, b"")
            });
            assert_eq!(alone, together, "{line}");
            let examples = alone.json()["counterexamples"].as_array().unwrap().clone();
            for example in examples.iter().filter(|_| !line.contains("uptime")) {
                scratch.write("lost.json", example.to_string());
                let scenario = scratch.path().join("lost.json");
                let (input, scenario) = (input_of(&line), scenario.display());
                let replay =
                    run(story, &format!("simulate {input} --scenario {scenario} --format json"));
                assert!(!replay.notes().contains("met no such tie"), "{line}");
                for id in example["lost"].as_array().unwrap() {
                    assert!(shows_loss(&replay, id.as_str().unwrap()), "{line}: {example}");
                }
                replayed += 1;
            }
        }
    }
    assert!(replayed > 15);
}

/// Two replicas that must be on different nodes.
fn pair(strategy: &str) -> Scratch {
    Scratch::new(&[(
        "app.yaml",
        format!(
            "apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: 2
  strategy: {strategy}
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers: [{{name: web, image: web}}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: web}}}}}}
"
        ),
    )])
}

/// The events and the first grade of the first counterexample.
fn first_loss(scratch: &Scratch, flags: &str) -> Option<(Value, Value)> {
    let document = scratch.run(&format!("verify app.yaml {flags} --format json")).json();
    let example = document["counterexamples"].get(0)?;
    Some((example["events"].clone(), example["losses"][0]["impact"].clone()))
}

#[test]
fn each_requirement_judges_by_its_own_grade() {
    let scratch = pair("{type: Recreate}");
    let grade = |flags| first_loss(&scratch, flags).map(|(_, grade)| grade);
    assert_eq!(grade("--nodes 2 --failures 1").unwrap(), "degraded");
    assert_eq!(grade("--nodes 2 --failures 1 --require available"), None);
    assert_eq!(grade("--nodes 2 --failures 2 --require available").unwrap(), "down");
    assert_eq!(grade("--nodes 2 --rollouts"), None);
    assert_eq!(grade("--nodes 2 --rollouts --require uptime").unwrap(), "interrupted");
    assert_eq!(grade("--nodes 2 --drains --require uptime"), None);
    assert!(!scratch.run("verify app.yaml --nodes 2 --failures 1").stdout.contains("lost"));
}

#[test]
fn scenarios_start_after_the_events() {
    let scratch = pair("{}");
    assert_eq!(first_loss(&scratch, "--nodes 3 --failures 1"), None);
    let (events, _) = first_loss(&scratch, "--nodes 3 --failures 1 --event 'fail node1'").unwrap();
    assert_eq!(events, serde_json::json!(["fail node1", "fail node2"]));
    let mistyped = scratch.run("verify app.yaml --nodes 3 --event 'drain nod1'");
    assert_eq!(mistyped.status, 2);
    assert!(mistyped.stderr.contains("there is no node `nod1`"), "{}", mistyped.stderr);
}

#[test]
fn only_all_ties_are_called_a_proof() {
    let scratch = pair("{}");
    let text = |ties| scratch.run(&format!("verify app.yaml --nodes 3 --ties {ties}")).stdout;
    assert!(text("all").contains("Proved (by the rules alone"));
    for (ties, limit) in [("seeded", "only one way"), ("sampled --samples 4", "only 5 ways")] {
        let text = text(ties);
        assert!(!text.to_lowercase().contains("prove") && !text.contains("proof"), "{text}");
        assert!(text.lines().last().unwrap().contains(limit), "{text}");
    }
}
