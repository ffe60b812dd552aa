//! Laws of the column `host`, on seeded random clusters.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{deployment, guest, list, node, proxmox, static_pod};
use crate::run::Scratch;

const SEEDS: u64 = 8;
/// Enough for each aimed way of breaking ties, so that the budget favours no column.
const IMPACT: &str = "impact . --samples 9";

fn workloads(rng: &mut Rng, nodes: usize) -> Vec<Value> {
    let workload = |nth: usize| {
        let name = format!("app{nth}");
        let mut workload = deployment(&name, rng.usize(1..=3));
        let apart = json!([{
            "topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": name}},
        }]);
        let spec = &mut workload["spec"]["template"]["spec"];
        match rng.u8(..3) {
            0 => {
                spec["nodeSelector"] =
                    json!({"kubernetes.io/hostname": format!("n{}", rng.usize(1..=nodes))})
            }
            1 => {
                spec["affinity"] = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}})
            }
            _ => {}
        }
        if rng.bool() {
            workload["metadata"]["annotations"] = json!({"ha-rules/needs": "majority"});
        }
        workload
    };
    (0..3).map(workload).collect()
}

/// `place` gives the number of a Node's host, of four, and whether its guest is under HA.
fn cluster(rng: &mut Rng, place: impl Fn(&mut Rng, usize) -> (usize, bool)) -> Scratch {
    let (mut guests, mut objects) = (Vec::new(), workloads(rng, 4));
    let etcd_members = [0, 1, 3][rng.usize(..3)];
    for nth in 1..=4 {
        let (name, (host, is_under_ha)) = (format!("n{nth}"), place(rng, nth));
        guests.push(guest(200 + nth, &name, &format!("pve{host}"), is_under_ha));
        objects.push(node(&name, "a"));
        objects.extend((nth <= etcd_members).then(|| static_pod("etcd", &name)));
    }
    let scratch = proxmox(4, &guests);
    scratch.write("kube.json", list(&objects));
    scratch
}

fn rows(impact: &Value) -> impl Iterator<Item = (&String, &Value)> {
    impact["impact"].as_object().unwrap().iter().filter(|(_, row)| row.get("host").is_some())
}

#[test]
fn with_one_guest_a_host_and_no_ha_a_host_is_graded_as_a_node() {
    for seed in 0..SEEDS {
        let impact = cluster(&mut Rng::with_seed(seed), |_, nth| (nth, false)).json(IMPACT).json();
        assert!(rows(&impact).count() >= 3);
        for (id, row) in rows(&impact) {
            assert_eq!(row["host"], row["node"], "{id} with seed {seed}");
        }
    }
}

/// The grade that the actions and the end state of `simulate` show.
fn replayed(run: &Value, id: &str, members: &Value) -> &'static str {
    let (wanted, needed) =
        (members["wanted"].as_u64().unwrap(), members["needed"].as_u64().unwrap());
    let is_own = |pod: &str| match id.strip_prefix("deployment/") {
        Some(name) => pod.starts_with(&format!("pod/{name}-")),
        None => pod.starts_with("pod/kube-system/etcd-"),
    };
    let units = run["units"].as_object().unwrap().iter();
    let end = units.filter(|(pod, unit)| is_own(pod) && unit["state"] == "running").count() as u64;
    let actions = run["steps"][1]["actions"].as_array().into_iter().flatten();
    let stopped = actions.filter(|it| is_own(it["id"].as_str().unwrap()) && it["from"].is_string());
    match members["before"].as_u64().unwrap() - stopped.count() as u64 {
        _ if end < needed => "down",
        fewest if fewest < needed => "interrupted",
        _ if end < wanted => "degraded",
        _ => "ok",
    }
}

#[test]
fn every_host_example_replays_to_its_grade() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..SEEDS {
        let scratch = cluster(&mut Rng::with_seed(seed), |rng, _| (rng.usize(1..=3), rng.bool()));
        let impact = scratch.json(IMPACT).json();
        for (id, row) in rows(&impact).filter(|(_, row)| row["host"] != "ok") {
            let example = &impact["examples"][id]["host"];
            scratch.write("example.json", example.to_string());
            let run = scratch.json("simulate pve kube.json --scenario example.json").json();
            let grade = replayed(&run, id, &example["members"]);
            assert_eq!(row["host"], grade, "{id} with seed {seed}");
            seen.insert(grade);
        }
    }
    assert_eq!(Vec::from_iter(seen), ["degraded", "down", "interrupted"]);
}

#[test]
fn verify_fails_on_a_host_wherever_impact_finds_a_service_down() {
    for seed in 0..SEEDS {
        let scratch = cluster(&mut Rng::with_seed(seed), |rng, _| (rng.usize(1..=3), rng.bool()));
        let impact = scratch.json(IMPACT).json();
        let verify =
            scratch.json("verify . --failures 1 --require available --budget 300000").json();
        let examples = verify["counterexamples"].as_array().unwrap();
        for (id, _) in rows(&impact).filter(|(_, row)| row["host"] == "down") {
            let events = &impact["examples"][id]["host"]["events"];
            assert!(examples.iter().any(|it| it["events"] == *events), "{id} with seed {seed}");
        }
    }
}
