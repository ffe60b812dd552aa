//! `rollout-deadlock` and the fit checks, on Canaries and Rollouts.

use fastrand::Rng;

use super::*;

const CODE: &str = "rollout-deadlock";

fn flagger(own: &str, fields: &str) -> String {
    let labels = "metadata: {labels: {app: web, team: shop}}";
    deployment("web", own, fields).replace("metadata: {labels: {app: web}}", labels)
        + &canary("web", "")
}

fn by_team() -> String {
    apart("shop").replace("app:", "team:")
}

#[test]
fn the_finding_gives_the_arithmetic_and_a_fix_that_mends() {
    let avoid = "blueGreen: {antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}";
    let cases = [
        (
            3,
            flagger("replicas: 3", &apart("web")),
            "error",
            "1 new primary pod beside 3 old ones and 3 canary pods, and none fits",
            "maxUnavailable: 1",
        ),
        (
            5,
            flagger("replicas: 3", &by_team()),
            "error",
            "3 new primary pods beside 3 canary pods, and only 2 fit",
            "matchLabelKeys: [app]",
        ),
        (
            4,
            rollout(3, "blueGreen: {}", &apart("web")),
            "error",
            "3 new pods beside 3 old ones, and only 1 fits",
            "matchLabelKeys: [rollouts-",
        ),
        (
            3,
            rollout(3, "canary: {}", &apart("web")),
            "error",
            "1 new pod beside 3 old ones, and none fits",
            "maxUnavailable: 1",
        ),
        (
            4,
            rollout(4, "canary: {steps: [{setWeight: 20}]}", &apart("web")),
            "error",
            "1 new pod beside 4 old ones",
            "maxSurge: 0",
        ),
        (
            3,
            rollout(3, avoid, ""),
            "warning",
            "3 new pods beside 3 old ones, and none fits",
            "weight: 100",
        ),
        (
            4,
            rollout(2, "blueGreen: {}", &apart("web"))
                + &autoscaler("web", 2).replace("Deployment", "Rollout").replace('9', "3"),
            "warning",
            "3 new pods",
            "matchLabelKeys",
        ),
    ];
    for (hosts, manifests, severity, arithmetic, fix) in cases {
        let input = nodes(hosts) + &manifests;
        let found = findings(&input, CODE);
        let [one] = &found[..] else { panic!("{manifests}{found:?}") };
        let has = |text: &Value, part| text.as_str().is_some_and(|text| text.contains(part));
        assert!(
            one["severity"] == severity
                && has(&one["message"], arithmetic)
                && has(&one["fix"]["text"], fix),
            "{one:#}"
        );
        fixes_mend(&input);
    }
}

#[test]
fn what_cannot_be_placed_is_told_once_and_not_as_a_deadlock() {
    let cases = [
        (flagger("replicas: 4", &apart("web")), "too-few-nodes"),
        (flagger("", NOWHERE), "unschedulable"),
        (rollout(4, "blueGreen: {}", &apart("web")), "too-few-nodes"),
        (rollout(1, "canary: {}", NOWHERE), "unschedulable"),
    ];
    for (manifests, code) in cases {
        assert_eq!(on(&(nodes(3) + &manifests), "lint").codes(), [code], "{manifests}");
    }
}

#[test]
fn lint_and_simulate_agree_on_generated_releases() {
    let mut stuck = 0;
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let (replicas, spare) = (rng.u32(1..5), rng.usize(0..5));
        let pace = format!("maxSurge: {}, maxUnavailable: {}", rng.u8(1..3), rng.u8(0..2));
        let steps = format!("steps: [{{setWeight: {}}}]", rng.u8(1..100));
        let own = format!("replicas: {replicas}, strategy: {{rollingUpdate: {{{pace}}}}}");
        let argo = |strategy: String| rollout(replicas, &strategy, &apart("web"));
        let manifests = match rng.u8(..5) {
            0 => flagger(&own, &apart("web")),
            1 => flagger(&own, &by_team()),
            2 => argo(format!("canary: {{{pace}, {steps}}}")),
            3 => argo(format!(
                "canary: {{trafficRouting: {{}}, dynamicStableScale: {}, {steps}}}",
                rng.bool()
            )),
            _ => argo("blueGreen: {}".to_owned()),
        };
        let input = nodes(replicas as usize + spare) + &manifests;
        let is_stuck = outcome(&simulate(&input, &["rollout web"])) == "stuck";
        let errors = on(&input, "lint").json()["findings"].as_array().unwrap().clone();
        let errors: Vec<_> =
            errors.iter().filter(|it| it["severity"] == "error").map(|it| &it["code"]).collect();
        assert_eq!(errors, [CODE][..usize::from(is_stuck)], "{input}");
        stuck += usize::from(is_stuck);
    }
    assert!((10..30).contains(&stuck), "{stuck}");
}
