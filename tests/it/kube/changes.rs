//! `apply`, `delete`, and scaling in mid-rollout. Without an autoscaler, the counts are the real controllers'.

use super::*;

#[test]
fn scaling_in_mid_rollout_is_shared_among_the_revisions() {
    // Running and pending: when stuck, then with 5 more replicas, 2 fewer, three times as many, and 1.
    let recorded = [
        (10, "3", "2", [[8, 5], [11, 7], [6, 5], [18, 15], [0, 1]]),
        (10, "25%", "25%", [[8, 5], [12, 7], [6, 4], [23, 15], [1, 1]]),
        (4, "1", "0", [[4, 1], [8, 2], [2, 1], [9, 4], [1, 1]]),
        (7, "50%", "1", [[6, 5], [10, 8], [4, 4], [16, 16], [0, 1]]),
        (6, "0", "2", [[4, 2], [7, 4], [2, 2], [9, 9], [0, 1]]),
        (5, "100%", "40%", [[3, 5], [6, 10], [2, 3], [9, 15], [1, 1]]),
    ];
    for (first, surge, unavailable, expected) in recorded {
        let pace = format!("{{maxSurge: {surge}, maxUnavailable: {unavailable}}}");
        let own = format!("replicas: {first}, strategy: {{rollingUpdate: {pace}}}");
        let mut events = vec![deployment("web", &own, NOWHERE)];
        events.extend([first + 5, first - 2, first * 3, 1].map(|to| format!("scale web {to}")));
        let events: Vec<&str> = events.iter().map(String::as_str).collect();
        for (last, expected) in expected.iter().enumerate() {
            let ran = simulate(&(nodes(3) + &deployment("web", &own, "")), &events[..=last]);
            assert_eq!(counts(&ran, "web")[1..], *expected, "{own}: {}", events[last]);
        }
    }
}

#[test]
fn each_strategy_stops_at_its_own_point_and_only_some_roll_back() {
    let recorded = [
        ("Deployment", "replicas: 3, strategy: {type: Recreate}", [0, 3], [3, 0]),
        ("DaemonSet", "", [2, 1], [3, 0]),
        ("StatefulSet", "replicas: 3", [2, 1], [2, 1]),
        ("StatefulSet", "replicas: 3, podManagementPolicy: Parallel", [2, 1], [3, 0]),
        (
            "StatefulSet",
            "replicas: 4, updateStrategy: {rollingUpdate: {partition: 2}}",
            [3, 1],
            [3, 1],
        ),
        ("StatefulSet", "replicas: 2, updateStrategy: {type: OnDelete}", [2, 0], [2, 0]),
    ];
    for (kind, own, broken, rolled_back) in recorded {
        let [good, bad] = ["100m", "9"].map(|cpu| workload(kind, "app", own, cpu, ""));
        let after = |events: &[&str]| counts(&simulate(&(nodes(3) + &good), events), "app");
        assert_eq!(after(&[&bad])[1..], broken, "{kind} {own}");
        assert_eq!(after(&[&bad, &good])[1..], rolled_back, "{kind} {own}");
    }
}

#[test]
fn a_paused_deployment_scales_its_old_revision_until_it_is_resumed() {
    let input = nodes(3) + &deployment("web", "replicas: 2", "");
    let paused = deployment("web", "replicas: 2, paused: true", NOWHERE);
    assert_eq!(counts(&simulate(&input, &[&paused, "scale web 4"]), "web"), [4, 4, 0]);
    let resumed =
        simulate(&input, &[&paused, "scale web 4", &deployment("web", "replicas: 4", NOWHERE)]);
    assert_eq!(counts(&resumed, "web"), [4, 3, 2]);
    assert_eq!(last_step(&resumed)["outcome"], "stuck");
}

#[test]
fn a_new_node_frees_a_stuck_rollout_and_a_deleted_one_takes_its_pods() {
    let web = deployment("web", "replicas: 3", &required("podAntiAffinity", "web"));
    let input = nodes(3) + &web + &workload("DaemonSet", "logs", "", "10m", "");
    let freed = simulate(&input, &["rollout web", &nodes(4)]);
    assert_eq!((counts(&freed, "web"), counts(&freed, "logs")), ([3, 3, 0], [4, 4, 0]));
    let shrunk = simulate(&input, &["delete node/n2"]);
    assert_eq!((counts(&shrunk, "web"), counts(&shrunk, "logs")), ([3, 2, 1], [2, 2, 0]));
}

#[test]
fn a_changed_selector_is_refused_and_the_rest_of_the_file_applied() {
    let renamed = deployment("web", "replicas: 5", "").replace("app: web", "app: www");
    let change = renamed + &deployment("new", "replicas: 2", "");
    let ran = simulate(&(nodes(1) + &deployment("web", "", "")), &[&change]);
    assert_eq!(last_step(&ran)["outcome"], "refused");
    assert_eq!((counts(&ran, "web"), counts(&ran, "new")), ([1, 1, 0], [2, 2, 0]));
}

#[test]
fn a_namespace_goes_with_all_in_it_unless_it_is_built_in() {
    let input = nodes(1) + &deployment("web", "", "") + &deployment("api, namespace: shop", "", "");
    let ran = simulate(&input, &["delete ns/shop", "delete ns/default"]);
    assert_eq!(last_step(&ran)["outcome"], "refused");
    assert_eq!(
        Vec::from_iter(ran.json()["units"].as_object().unwrap().keys()),
        ["pod/default/web-1"]
    );
}

#[test]
fn a_workload_that_is_deleted_and_applied_again_starts_afresh() {
    let web = deployment("web", "", "");
    let ran = simulate(&(nodes(1) + &web), &["scale web 3", "delete web", &web]);
    assert_eq!(
        Vec::from_iter(ran.json()["units"].as_object().unwrap().keys()),
        ["pod/default/web-1"]
    );
}

#[test]
fn deleting_a_budget_unblocks_the_next_drain() {
    let spec = "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}";
    let input = nodes(1)
        + &deployment("web", "", "")
        + &object("policy/v1", "PodDisruptionBudget", "web", spec);
    let steps =
        simulate(&input, &["drain n1", "delete pdb/web", "drain n1"]).json()["steps"].clone();
    assert_eq!([&steps[1]["outcome"], &steps[3]["outcome"]], ["blocked", "done"]);
}

#[test]
fn an_autoscaler_brings_the_replicas_into_its_range() {
    let (open, fixed) = (deployment("web", "", ""), deployment("web", "replicas: 2", ""));
    let scaler = autoscaler("web", 3);
    let wanted =
        |input: &str, events: &[&str]| counts(&simulate(&(nodes(1) + input), events), "web")[0];
    assert_eq!(wanted(&format!("{open}{scaler}"), &[]), 3);
    assert_eq!(wanted(&open, &[&scaler]), 3);
    assert_eq!(wanted(&format!("{open}{scaler}"), &["scale web 5", &open]), 5);
    assert_eq!(wanted(&format!("{fixed}{scaler}"), &[]), 3);
    assert_eq!(wanted(&format!("{fixed}{scaler}"), &["scale web 1"]), 3);
    assert_eq!(wanted(&format!("{fixed}{scaler}"), &["scale web 0"]), 0);
}

#[test]
fn what_a_later_event_frees_does_not_fail_the_run() {
    let budget = "spec: {maxUnavailable: 0, selector: {matchLabels: {app: web}}}";
    let input = nodes(3)
        + &deployment("web", "replicas: 3", &required("podAntiAffinity", "web"))
        + &object("policy/v1", "PodDisruptionBudget", "web", budget);
    for (events, status) in [
        ("'drain n1'", 1),
        ("'drain n1' --event 'undrain n2'", 1),
        ("'drain n1' --event 'undrain n1'", 0),
        ("'rollout web' --event 'undrain n2'", 1),
        ("'rollout web' --event 'scale web 2'", 0),
        ("'rollout web' --event 'delete deploy/web'", 0),
    ] {
        assert_eq!(on(&input, &format!("simulate --event {events}")).status, status, "{events}");
    }
}
