//! An Argo Rollout in the simulator.

use super::*;

const UPDATE: &str = "rollout ro/web";
const AVOID: &str = "antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}";

fn borrowing(scale_down: &str) -> String {
    let spec = format!(
        "spec: {{replicas: 3, workloadRef: {{kind: Deployment, name: old, scaleDown: {scale_down}}}, strategy: {{canary: {{maxUnavailable: 1}}}}}}"
    );
    object("argoproj.io/v1alpha1", "Rollout", "web", &spec)
}

#[test]
fn each_strategy_needs_its_own_number_of_hosts() {
    let routed = "trafficRouting: {}, steps: [{setWeight: 25}, {pause: {}}, {setWeight: 50}]";
    let cases = [
        ("canary: {}".to_owned(), 4),
        ("canary: {maxUnavailable: 0}".to_owned(), 5),
        ("canary: {steps: [{setWeight: 25}, {setWeight: 50}]}".to_owned(), 4),
        // One pod of five is nearer to 20% than one of four.
        ("canary: {steps: [{setWeight: 20}]}".to_owned(), 5),
        ("canary: {maxSurge: 0, steps: [{setWeight: 20}]}".to_owned(), 4),
        (format!("canary: {{{routed}}}"), 8),
        (format!("canary: {{{routed}, dynamicStableScale: true}}"), 6),
        ("blueGreen: {previewReplicaCount: 1}".to_owned(), 8),
    ];
    for (strategy, hosts) in cases {
        let after =
            |count| simulate(&(nodes(count) + &rollout(4, &strategy, &apart("web"))), &[UPDATE]);
        assert_eq!(outcome(&after(hosts - 1)), "stuck", "{strategy}");
        assert_eq!(
            (&outcome(&after(hosts))[..], counts(&after(hosts), "web")),
            ("done", [4, 4, 0]),
            "{strategy}"
        );
    }
}

#[test]
fn a_bad_revision_stops_at_the_first_step_and_can_be_taken_back() {
    let cases = [
        ("canary: {steps: [{setWeight: 20}]}", [10, 8, 2]),
        ("canary: {}", [10, 8, 5]),
        ("canary: {trafficRouting: {}, steps: [{setCanaryScale: {replicas: 3}}]}", [10, 10, 3]),
        (
            "canary: {trafficRouting: {}, minPodsPerReplicaSet: 4, steps: [{setWeight: 5}]}",
            [10, 10, 4],
        ),
        ("blueGreen: {previewReplicaCount: 2}", [10, 10, 2]),
    ];
    for (strategy, stuck) in cases {
        let [good, bad] = ["", NOWHERE].map(|fields| rollout(10, strategy, fields));
        let after = |events: &[&str]| {
            let ran = simulate(&(nodes(3) + &good), events);
            (outcome(&ran), counts(&ran, "web"))
        };
        assert_eq!(after(&[&bad]), ("stuck".into(), stuck), "{strategy}");
        assert_eq!(after(&[&bad, &good]), ("done".into(), [10, 10, 0]), "{strategy}");
        assert_eq!(after(&[&bad, &changed(&good)]), ("done".into(), [10, 10, 0]), "{strategy}");
    }
}

#[test]
fn the_strategy_keeps_new_pods_off_the_nodes_of_the_stable_ones() {
    let input = |avoid: &str| nodes(3) + &rollout(3, &format!("blueGreen: {{{avoid}}}"), "");
    assert_eq!(outcome(&simulate(&input(AVOID), &[UPDATE])), "stuck");
    let moved = simulate(&input(AVOID), &["drain n3", "undrain n3", UPDATE]).json();
    let units = moved["units"].as_object().unwrap();
    assert_eq!(units.values().map(|unit| &unit["node"]).collect::<Vec<_>>(), ["n3"; 3]);
    let preferred = "antiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: {weight: 1}}";
    assert_eq!(outcome(&simulate(&input(preferred), &[UPDATE])), "done");
}

#[test]
fn a_lender_is_scaled_down_as_the_rollout_says() {
    let after = |hosts, mode| {
        let input =
            nodes(hosts) + &deployment("old", "replicas: 3", &apart("old")) + &borrowing(mode);
        let ran = simulate(&input, &[]);
        [counts(&ran, "old")[1], counts(&ran, "web")[1]]
    };
    assert_eq!(after(6, "never"), [3, 3]);
    assert_eq!(after(6, "onsuccess"), [0, 3]);
    assert_eq!(after(4, "onsuccess"), [3, 1]);
    assert_eq!(after(4, "progressively"), [0, 3]);
}

#[test]
fn a_borrowed_template_brings_its_changes() {
    let input = nodes(3) + &deployment("old", "replicas: 0", "") + &borrowing("never");
    let ran = simulate(&input, &[&deployment("old", "replicas: 0", NOWHERE)]);
    assert_eq!((&outcome(&ran)[..], counts(&ran, "web")), ("stuck", [3, 2, 2]));
    let restarted = last_step(&simulate(&input, &["rollout old"]));
    assert_eq!(restarted["actions"], last_step(&simulate(&input, &[UPDATE]))["actions"]);
    let alone = simulate(&(nodes(3) + &borrowing("never")), &[]);
    assert!(alone.json()["unchecked"][0]["id"] == "rollout/default/web", "{alone:?}");
}

#[test]
fn a_dump_is_not_counted_twice_and_a_manifest_updates_it() {
    let manifest = rollout(2, "blueGreen: {}", &apart("web"));
    let live = manifest.replace("name: web", "name: web, uid: u")
        + "status: {stableRS: a1, currentPodHash: a1}\n";
    let labels = "app: web, rollouts-pod-template-hash: a1";
    let owned = "web-a1, uid: u, ownerReferences: [{kind: Rollout, name: web, controller: true}]";
    let set = workload("ReplicaSet", owned, "replicas: 2", "10m", &apart("web"))
        .replace("Labels: {app: web-a1}", &format!("Labels: {{{labels}}}"))
        .replace("labels: {app: web-a1}", &format!("labels: {{{labels}}}"));
    let pods: String = (1..=2).map(|n| member("web-a1", n, labels, n, &apart("web"))).collect();
    for dump in [live.clone() + &set + &pods, live + &pods, pods.clone()] {
        let same = simulate(&(nodes(3) + &dump + &manifest), &[]);
        assert_eq!(same.json()["workloads"].as_object().unwrap().len(), 1, "{dump}");
        assert_eq!(last_step(&same)["actions"], serde_json::json!([]), "{dump}");
        let next = simulate(&(nodes(3) + &dump + &changed(&manifest)), &[]);
        assert_eq!((&outcome(&next)[..], counts(&next, "web")), ("stuck", [2, 3, 1]), "{dump}");
    }
}

#[test]
fn a_rollout_is_scaled_and_mended_like_any_workload() {
    let input = nodes(3) + &rollout(3, "canary: {steps: [{setWeight: 50}]}", "");
    assert_eq!(counts(&simulate(&input, &["scale web 7", "fail n1"]), "web"), [7, 7, 0]);
    assert_eq!(counts(&simulate(&input, &["scale web 1", UPDATE]), "web"), [1, 1, 0]);
    assert_eq!(
        counts(&simulate(&input, &["scale web 0", UPDATE, "scale web 2"]), "web"),
        [2, 2, 0]
    );
    let paused = input.replace("replicas: 3", "replicas: 3, paused: true");
    assert_eq!(outcome(&simulate(&paused, &[UPDATE])), "refused");
}
