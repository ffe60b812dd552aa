//! Clusters whose zones a failure can just about fill, where the proof must bound who comes to one.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Dice, covered, lost, world};
use crate::kube::model::{HOSTNAME, ZONE};
use crate::kube::state::Scheduling;
use crate::kube::testing::{PREFERRED, REQUIRED, file, object};
use crate::verify::tests::{question, seeds};
use crate::verify::{Question, Require, World};

fn pod_spec(rng: &mut Rng, own: usize) -> Value {
    let requests = json!({"cpu": rng.u8(1..=2), "memory": format!("{}Gi", rng.u8(..=2))});
    let mut spec = json!({"containers": [{"image": "i", "resources": {"requests": requests}}]});
    let app = if rng.u8(..5) == 0 { rng.usize(..=own) } else { own };
    let selector = json!({"matchLabels": {"app": format!("w{app}")}});
    let term = |key| json!({"topologyKey": key, "labelSelector": selector});
    let weighted =
        json!([{"weight": 50, "podAffinityTerm": term(rng.choice([HOSTNAME, ZONE]).unwrap())}]);
    match if own == 0 { 0 } else { rng.u8(..12) } {
        rule @ 0..4 => {
            let mut spread = term(ZONE);
            spread["maxSkew"] = json!(rng.choice([1, 1, 1, 2]));
            spread["nodeTaintsPolicy"] = json!(rng.choice(["Honor", "Ignore"]));
            spread["whenUnsatisfiable"] =
                json!(if rule < 3 { "DoNotSchedule" } else { "ScheduleAnyway" });
            spec["topologySpreadConstraints"] = json!([spread]);
        }
        4 | 5 => spec["affinity"]["podAntiAffinity"][REQUIRED] = json!([term(HOSTNAME)]),
        6 => spec["affinity"]["podAntiAffinity"][PREFERRED] = weighted,
        7 => spec["affinity"]["podAffinity"][PREFERRED] = weighted,
        8 => {
            let zone = json!({"key": ZONE, "operator": "In", "values": ["z1"]});
            spec["affinity"]["nodeAffinity"][PREFERRED] =
                json!([{"weight": 1, "preference": {"matchExpressions": [zone]}}]);
        }
        _ => {}
    }
    spec
}

/// A dump has its pods dealt out over all nodes but the last, and little capacity left on those.
fn cluster(rng: &mut Rng, is_dump: bool) -> String {
    let zones = rng.usize(2..=3);
    let (busy, mut objects) = (2 * zones, Vec::new());
    let (mut used, mut dealt) = (vec![0; busy + 1], 0);
    for at in 0..if is_dump { rng.usize(6..=10) } else { rng.usize(2..=4) } {
        let (name, pod, replicas) = (format!("w{at}"), pod_spec(rng, at), rng.usize(1..=4));
        let labels = json!({"app": name});
        let runs = is_dump && rng.u8(..16) > 0;
        for nth in 0..replicas {
            let node = dealt % busy;
            used[node] += pod["containers"][0]["resources"]["requests"]["cpu"].as_u64().unwrap();
            dealt += 1;
            let mut running = object("v1", "Pod", &format!("{name}-{nth}"), pod.clone());
            running["spec"]["nodeName"] = json!(format!("n{node}"));
            running["metadata"]["labels"] = labels.clone();
            running["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "controller": true}]);
            objects.extend(runs.then_some(running));
        }
        let template = json!({"metadata": {"labels": labels}, "spec": pod});
        let spec = json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
        objects.push(object("apps/v1", "Deployment", &name, spec));
    }
    // With it, a drain waits for each pod to be replaced.
    let pdb = json!({"selector": {}, "maxUnavailable": 1});
    objects.push(object("policy/v1", "PodDisruptionBudget", "all", pdb));
    let total: u64 = used.iter().sum();
    for (at, used) in used.into_iter().enumerate() {
        let cpu = match (is_dump, at == busy) {
            (true, false) => used + rng.u64(2..=5),
            (true, true) => rng.u64(4..=30),
            (false, _) => rng.u64(total / 2..=total).max(2),
        };
        let name = format!("n{at}");
        let mut node = object("v1", "Node", &name, json!({}));
        node["metadata"]["labels"] = json!({HOSTNAME: name, ZONE: format!("z{}", at % zones)});
        node["status"] =
            json!({"allocatable": {"cpu": cpu, "memory": format!("{}Gi", 2 * cpu), "pods": 110}});
        if at == busy && rng.u8(..8) == 0 {
            node["spec"]["taints"] = json!([{"key": "spare", "effect": "PreferNoSchedule"}]);
        }
        objects.push(node);
    }
    file(&objects)
}

/// Plays the scenarios with many ties, and gives the number that only scores prove.
fn check(seed: u64, is_dump: bool) -> usize {
    let mut rng = Rng::with_seed(seed);
    let text = cluster(&mut rng, is_dump);
    let question =
        Question { rollouts: !is_dump, require: Require::Recovery, ..question(&mut rng, false) };
    let scored = world(&text);
    let mut unscored = scored.clone();
    unscored.cluster.scheduler_mode.scheduling = Scheduling::AnyFit;
    let always = covered(&unscored, &question);
    let mut by_scores = covered(&scored, &question);
    by_scores.retain(|scenario| !always.contains(scenario));
    for (given, scenarios) in [(&unscored, &always), (&scored, &by_scores)] {
        for run in (0..18).filter(|_| !scenarios.is_empty()) {
            let dice = &mut Dice { rng: rng.fork(), bias: [0.0, 0.8, 1.0][run % 3], last: run / 3 };
            let mut settled = given.clone();
            settled.settle(dice);
            for scenario in scenarios {
                let lost = lost(&mut settled, scenario, &question, dice);
                assert!(lost.is_empty(), "seed {seed}: {scenario:?} loses {lost:?}\n{text}");
            }
        }
    }
    by_scores.len()
}

#[test]
fn pods_that_rules_keep_from_a_zone_do_not_fill_it() {
    let by_scores: usize = seeds(40).map(|seed| check(seed, false)).sum();
    assert_eq!(by_scores, 0, "scores say nothing of pods that may be anywhere");
}

#[test]
fn pods_that_scores_draw_from_a_zone_do_not_fill_it() {
    let by_scores: usize = seeds(60).map(|seed| check(seed, true)).sum();
    println!("{by_scores} scenarios were proved by scores");
    assert!(by_scores > 0);
}
