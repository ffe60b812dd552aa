//! A Canary in the simulator.

use super::*;

const RELEASE: &str = "rollout canary/release";

fn web(own: &str, fields: &str) -> String {
    deployment("web", own, fields) + &canary("web", "")
}

/// The primary's pods, on the first three nodes.
fn primary_pods() -> String {
    let labels = "app: web-primary, pod-template-hash: a1";
    (1..=3).map(|n| member("web-primary-a1", n, labels, n, &apart("web-primary"))).collect()
}

#[test]
fn settling_hands_the_pods_to_a_primary() {
    let ran = simulate(&(nodes(3) + &web("replicas: 3", &apart("web"))), &[]);
    assert_eq!([counts(&ran, "web"), counts(&ran, "web-primary")], [[0, 0, 0], [3, 3, 0]]);
    assert!(ran.notes().contains("Every analysis is assumed to pass"), "{ran:?}");
}

#[test]
fn a_release_needs_the_hosts_that_its_selector_implies() {
    let shared = |own: &str| {
        let labels = "metadata: {labels: {app: web, team: shop}}";
        web(own, &apart("web").replace("app: web", "team: shop"))
            .replace("metadata: {labels: {app: web}}", labels)
    };
    let gives_way = "replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 1}}";
    let cases = [
        (web("replicas: 3", &apart("web")), 4),
        (web(gives_way, &apart("web")), 3),
        (shared("replicas: 3"), 7),
        (shared(gives_way), 6),
        (shared("replicas: 3").replace("name: web}, }", "name: web}, skipAnalysis: true}"), 6),
    ];
    for (input, hosts) in cases {
        let on_hosts = |count| outcome(&simulate(&(nodes(count) + &input), &[RELEASE]));
        assert_eq!([on_hosts(hosts - 1), on_hosts(hosts)], ["stuck", "done"], "{input}");
    }
}

#[test]
fn a_stuck_promotion_keeps_the_canary_and_goes_on_once_there_is_room() {
    let input = nodes(4) + &web("replicas: 3", &apart("web"));
    let stuck = simulate(&input, &["drain n4", RELEASE]);
    assert_eq!([counts(&stuck, "web"), counts(&stuck, "web-primary")], [[3, 3, 0], [3, 3, 1]]);
    assert!(last_step(&stuck).to_string().contains("is Promoting"), "{stuck:?}");
    let freed = simulate(&input, &["drain n4", RELEASE, "undrain n4"]);
    assert_eq!([counts(&freed, "web"), counts(&freed, "web-primary")], [[0, 0, 0], [3, 3, 0]]);
}

#[test]
fn either_workload_stands_for_the_release() {
    let input = nodes(3) + &web("replicas: 3", &apart("web"));
    let step = |event| last_step(&simulate(&input, &[event]))["actions"].clone();
    assert_eq!(step("rollout web"), step(RELEASE));
    assert_eq!(step("rollout web-primary"), step(RELEASE));
}

#[test]
fn a_new_template_reaches_the_primary_only_through_a_release() {
    let input = nodes(3) + &web("replicas: 2", "");
    let bad = simulate(&input, &[&deployment("web", "replicas: 2", NOWHERE)]);
    assert_eq!(outcome(&bad), "stuck");
    assert_eq!([counts(&bad, "web"), counts(&bad, "web-primary")], [[2, 0, 2], [2, 2, 0]]);
    let good = simulate(&input, &[&changed(&deployment("web", "replicas: 5", ""))]);
    assert_eq!(outcome(&good), "done");
    assert_eq!([counts(&good, "web"), counts(&good, "web-primary")], [[0, 0, 0], [5, 5, 0]]);
}

#[test]
fn a_threshold_lets_a_release_pass_with_pods_missing() {
    let thresholds = "analysis: {canaryReadyThreshold: 75, primaryReadyThreshold: 75}";
    let own = "replicas: 4, strategy: {type: Recreate}";
    let input = |fields| nodes(3) + &deployment("web", own, &apart("web")) + &canary("web", fields);
    assert_eq!(outcome(&simulate(&input(""), &[RELEASE])), "stuck");
    assert_eq!(outcome(&simulate(&input(thresholds), &[RELEASE])), "done");
}

#[test]
fn a_dump_is_not_counted_twice() {
    let target = deployment("web, uid: u", "replicas: 0", &apart("web")) + &canary("web", "");
    let primary = deployment("web-primary, uid: u", "replicas: 3", &apart("web-primary"));
    for manifests in [target + &primary, web("replicas: 3", &apart("web"))] {
        let ran = simulate(&(nodes(3) + &manifests + &primary_pods()), &[]);
        assert_eq!([counts(&ran, "web"), counts(&ran, "web-primary")], [[0, 0, 0], [3, 3, 0]]);
        assert_eq!(last_step(&ran)["actions"], serde_json::json!([]), "{manifests}");
    }
}

#[test]
fn a_manifest_that_differs_from_the_dump_is_released() {
    let live = deployment("web, uid: u", "replicas: 0", &apart("web"))
        + &deployment("web-primary, uid: u", "replicas: 3", &apart("web-primary"));
    let proposed = changed(&web("replicas: 3", &apart("web")));
    for dump in [live + &primary_pods(), primary_pods()] {
        let ran = simulate(&(nodes(3) + &dump + &proposed), &[]);
        assert_eq!(outcome(&ran), "stuck");
        assert_eq!([counts(&ran, "web"), counts(&ran, "web-primary")], [[3, 3, 0], [3, 3, 1]]);
    }
}

#[test]
fn an_autoscaler_is_copied_for_the_primary() {
    let reference = "autoscalerRef: {name: web, primaryScalerReplicas: {minReplicas: 4}}";
    let input =
        nodes(3) + &deployment("web", "", "") + &autoscaler("web", 2) + &canary("web", reference);
    assert_eq!(counts(&simulate(&input, &[RELEASE]), "web-primary"), [4, 4, 0]);
    let woken = simulate(&input, &[&deployment("web", "", NOWHERE)]);
    assert_eq!(counts(&woken, "web"), [2, 0, 2]);
}

#[test]
fn a_daemon_set_is_released_too() {
    let input = nodes(3)
        + &workload("DaemonSet", "web", "", "1", "")
        + &canary("web", "").replace("Deployment", "DaemonSet");
    let ran = simulate(&input, &[RELEASE]);
    assert_eq!(outcome(&ran), "done");
    assert_eq!([counts(&ran, "web"), counts(&ran, "web-primary")], [[0, 0, 0], [3, 3, 0]]);
    let crowded = simulate(&input.replace("cpu: 1}", "cpu: 3}"), &[]);
    assert_eq!([counts(&crowded, "web"), counts(&crowded, "web-primary")], [[3, 3, 0], [3, 0, 3]]);
}

#[test]
fn the_flag_names_the_selector_labels() {
    let input = nodes(3) + &web("replicas: 2", "").replace("app: web", "service: web");
    let without = simulate(&input, &[]);
    assert_eq!(counts(&without, "web"), [2, 2, 0]);
    assert!(without.stdout.contains("never initialises"), "{without:?}");
    assert_eq!(simulate(&input, &[RELEASE]).status, 2);
    let with = on(&input, "simulate --flagger-selector-labels service");
    assert_eq!(counts(&with, "web-primary"), [2, 2, 0]);
}

#[test]
fn the_primary_lives_as_long_as_its_canary() {
    let input = nodes(3) + &deployment("web", "replicas: 2", "");
    let adopted = [&canary("web", "")[..], "delete deploy/web-primary", "delete canary/release"];
    assert_eq!(counts(&simulate(&input, &adopted[..1]), "web-primary"), [2, 2, 0]);
    assert_eq!(counts(&simulate(&input, &adopted[..2]), "web-primary"), [2, 2, 0]);
    assert_eq!(simulate(&input, &adopted).json()["units"], serde_json::json!({}));
}
