//! Holds `rollout-deadlock` and the `stuck` of `simulate` together.

use fastrand::Rng;

use super::*;
use crate::kube::last_step;
use crate::run::{entries, repository, run};
use crate::stories::commands;

/// Each deadlock of a plain workload: its name, the replicas that it names, and whether it is an error.
fn deadlocks(ran: &Ran) -> Vec<(String, Option<u32>, bool)> {
    let of = |finding: &Value| {
        let message = finding["message"].as_str().unwrap();
        let replicas = message
            .split_once("roll out at ")
            .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        (
            finding["subjects"][0].as_str().unwrap().to_owned(),
            replicas,
            finding["severity"] == "error",
        )
    };
    findings(ran).iter().filter(|finding| finding["code"] == "rollout-deadlock").map(of).collect()
}

fn events(id: &str, replicas: Option<u32>) -> String {
    let scale = replicas.map(|replicas| format!("--event 'scale {id} {replicas}'"));
    format!("{} --event 'rollout {id}'", scale.unwrap_or_default())
}

#[test]
fn every_deadlock_of_a_story_is_stuck() {
    let mut checked = 0;
    for story in entries(&repository().join("fixtures")).iter().filter(|path| path.is_dir()) {
        let lints = commands(story)
            .into_iter()
            .filter(|line| line.starts_with("ha-rules lint") && !line.contains("--format"));
        for lint in lints {
            for (id, replicas, _) in deadlocks(&run(story, &format!("{lint} --format json"))) {
                let command = format!(
                    "{} {} --format json",
                    lint.replacen("lint", "simulate", 1),
                    events(&id, replicas)
                );
                assert_eq!(last_step(&run(story, &command))["outcome"], "stuck", "{command}");
                checked += 1;
            }
        }
    }
    assert!(checked >= 4);
}

fn random_workload(rng: &mut Rng, name: &str, names: &[&str]) -> String {
    let (other, key) = (rng.choice(names).unwrap(), [HOST, HOST, ZONE][rng.usize(..3)]);
    let fields = match rng.usize(..7) {
        0..3 => apart(name).replace(HOST, key),
        3 => spread(name, key, "matchLabelKeys: [none]"),
        4 => apart(other),
        _ => String::new(),
    };
    let pace = rng
        .choice([
            "",
            "",
            "maxUnavailable: 0",
            "maxUnavailable: 1",
            "maxSurge: 2, maxUnavailable: 40%",
        ])
        .unwrap();
    let (kind, own) = match rng.usize(..8) {
        0 => ("StatefulSet", format!("replicas: {}", rng.u32(1..4))),
        1 => (
            "DaemonSet",
            "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}".to_owned(),
        ),
        _ => (
            "Deployment",
            format!("replicas: {}, strategy: {{rollingUpdate: {{{pace}}}}}", rng.u32(1..5)),
        ),
    };
    let text =
        workload(kind, name, &own, rng.choice(["100m", "100m", "1", "2100m"]).unwrap(), &fields);
    if rng.usize(..8) == 0 { with_host_port(text) } else { text }
}

#[test]
fn lint_and_simulate_agree_on_generated_clusters() {
    let cases = std::env::var("CASES").map_or(60, |cases| cases.parse().unwrap());
    let (mut stuck, mut done) = (0, 0);
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let (names, zones) = (&["a", "b", "c"][..rng.usize(1..=3)], rng.usize(2..=3));
        let cluster = (0..rng.usize(2..=4))
            .map(|at| node(&format!("n{at}"), &format!("{ZONE}: z{}", at % zones), ""));
        let input = cluster.collect::<String>()
            + &names.iter().map(|name| random_workload(rng, name, names)).collect::<String>();
        let ran = on(&input, "lint");
        let (found, settles) = (deadlocks(&ran), on(&input, "simulate").status == 0);
        let misfit = ["too-few-nodes", "unsatisfiable", "unschedulable"].map(String::from);
        assert!(!settles || !ran.codes().iter().any(|code| misfit.contains(code)), "{input}");
        for name in names {
            let deadlock = found.iter().find(|(id, ..)| id.ends_with(&format!("/{name}")));
            let play =
                |seed: u64| on(&input, &format!("simulate {} --seed {seed}", events(name, None)));
            if deadlock.is_some() || settles {
                let is_stuck = last_step(&play(0))["outcome"] == "stuck";
                assert_eq!(deadlock.is_some(), is_stuck, "{name} of {input}");
                (stuck, done) = (stuck + u64::from(is_stuck), done + u64::from(!is_stuck));
            }
            // An error does not depend on how ties fall.
            if deadlock.is_some_and(|&(.., is_error)| is_error) {
                assert_eq!(play(seed + 1).status, 1, "{name} of {input}");
            }
        }
        if !found.is_empty() {
            lint(
                &input,
                "--allow replicas-not-spread --allow no-failover --allow rollout-skews-spread",
            );
        }
    }
    assert!(stuck > cases / 10 && done > cases / 10, "{stuck} stuck, {done} done");
}
