//! `canary-affinity-not-rewritten`.

use super::*;

const CODE: &str = "canary-affinity-not-rewritten";

/// A Canary on `main`, whose pods have the labels `app: APP`, `name: main` and `team: shop`.
fn target(app: &str, fields: &str) -> String {
    let labels = format!("labels: {{app: {app}, name: main, team: shop}}");
    let manifest =
        deployment("main", "replicas: 2", fields).replacen("app: main", &format!("app: {app}"), 1);
    manifest.replacen("labels: {app: main}", &labels, 1) + &canary("main", "")
}

#[test]
fn each_kind_of_rule_that_misses_the_primary_is_found_and_mended() {
    let term = "topologyKey: zone, labelSelector: {matchLabels: {app: web, team: shop}}";
    let cases = [
        (target("web", &apart("web")), "avoid the canary's pods but not its own"),
        (
            target(
                "web",
                &format!(
                    "affinity: {{podAntiAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 5, podAffinityTerm: {{{term}}}}}]}}}}"
                ),
            ),
            "avoid the canary's pods but not its own",
        ),
        (
            target(
                "web",
                &format!(
                    "{}, topologySpreadConstraints: [{{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, {term}}}]",
                    apart("web")
                ),
            ),
            "avoid the canary's pods but not its own",
        ),
        (target("main", &required("podAffinity", "main")), "seek out the canary's pods"),
        (target("main", &apart("main").replace("app:", "name:")), "match no pod in its primary"),
    ];
    for (input, message) in cases {
        let found = findings(&input, CODE);
        assert!(
            matches!(&found[..], [one] if one["message"].as_str().unwrap().contains(message) && one["fix"].is_object()),
            "{input}{found:?}"
        );
        fixes_mend(&input);
    }
}

#[test]
fn rules_that_hold_for_the_primary_are_left_alone() {
    let both = apart("web").replace(
        "matchLabels: {app: web}",
        "matchExpressions: [{key: app, operator: In, values: [web, web-primary]}]",
    );
    let sound = [
        target("main", &apart("main")),
        target("web", &apart("shop").replace("app:", "team:")),
        target("web", &apart("database")),
        target("web", &both),
        target("web", ""),
    ];
    for input in sound {
        assert_eq!(findings(&input, CODE), [] as [Value; 0], "{input}");
    }
}

#[test]
fn the_offered_fix_spreads_each_side_by_itself() {
    let own = "labelSelector: {}, matchLabelKeys: [app]";
    let rule = apart("web").replace("labelSelector: {matchLabels: {app: web}}", own);
    let ran =
        simulate(&(nodes(3) + &target("web", &rule)), &["rollout main", "scale main-primary 4"]);
    assert_eq!(ran.json()["steps"][1]["outcome"], "done");
    assert_eq!(counts(&ran, "main-primary"), [4, 3, 1]);
}

#[test]
fn a_target_that_waits_for_its_primary_is_not_judged_for_failover() {
    let target = deployment("web", "replicas: 3", &apart("web")).replace("name: web", "name: main");
    let input = nodes(3) + &target + &canary("main", "");
    assert_eq!(findings(&input, "rollout-deadlock").len(), 1);
    assert!(findings(&input, "no-failover").is_empty());
}
