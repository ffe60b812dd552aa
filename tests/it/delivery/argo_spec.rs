//! The fields of a Rollout beyond its weights, and the specs that Argo rejects.

use super::*;

const UPDATE: &str = "rollout ro/web";
const ROLES: &str =
    "stableMetadata: {labels: {role: stable}}, canaryMetadata: {labels: {role: canary}}";

fn avoiding(labels: &str) -> String {
    apart("web").replace("app: web", labels)
}

fn update_on(hosts: usize, input: &str) -> String {
    outcome(&simulate(&(nodes(hosts) + input), &[UPDATE]))
}

#[test]
fn pods_have_the_labels_of_their_role_and_change_them_when_promoted() {
    let pdb = object(
        "policy/v1",
        "PodDisruptionBudget",
        "web",
        "spec: {minAvailable: 2, selector: {matchLabels: {role: stable}}}",
    );
    let input = nodes(3) + &rollout(2, &format!("canary: {{{ROLES}}}"), "") + &pdb;
    assert_eq!(outcome(&simulate(&input, &["drain n1,n2,n3"])), "blocked");
    assert_eq!(outcome(&simulate(&input, &[UPDATE, "drain n1,n2,n3"])), "blocked");
    // Canary pods avoid stable ones, and may share a node with one another.
    let routed = rollout(
        2,
        &format!("canary: {{trafficRouting: {{}}, {ROLES}}}"),
        &avoiding("role: stable"),
    );
    assert_eq!([update_on(2, &routed), update_on(3, &routed)], ["stuck", "done"]);
}

#[test]
fn an_experiment_needs_nodes_for_its_pods_and_gives_them_back() {
    let templates = "[{name: a, specRef: stable}, {name: b, specRef: canary, replicas: 2}]";
    let strategy = format!(
        "canary: {{maxSurge: 0, maxUnavailable: 1, steps: [{{experiment: {{templates: {templates}}}}}]}}"
    );
    let web = rollout(2, &strategy, &apart("web"));
    let stuck = simulate(&(nodes(4) + &web), &[UPDATE]);
    assert_eq!(outcome(&stuck), "stuck");
    assert!(last_step(&stuck)["details"].to_string().contains("experiment"), "{stuck:?}");
    let done = simulate(&(nodes(5) + &web), &[UPDATE, UPDATE]);
    assert_eq!((&*outcome(&done), counts(&done, "web")), ("done", [2, 2, 0]));
    assert_eq!(findings(&(nodes(4) + &web), "rollout-deadlock").len(), 1);
}

#[test]
fn a_threshold_lets_a_step_end_with_some_of_its_pods() {
    let web = |threshold: &str| {
        let strategy =
            format!("canary: {{trafficRouting: {{}}, replicaProgressThreshold: {{{threshold}}}}}");
        rollout(4, &strategy, &apart("web"))
    };
    for threshold in ["type: Percent, value: 50", "type: Pods, value: 2"] {
        assert_eq!(
            [update_on(5, &web(threshold)), update_on(6, &web(threshold))],
            ["stuck", "done"]
        );
    }
    assert_eq!(update_on(9, &web("type: Pods, value: 5")), "stuck");
}

#[test]
fn scale_down_acts_only_on_the_first_revision() {
    let spec = "spec: {replicas: 2, workloadRef: {kind: Deployment, name: old, scaleDown: onsuccess}, strategy: {canary: {}}}";
    let old = deployment("old", "replicas: 2", "");
    let input = nodes(2) + &old + &object("argoproj.io/v1alpha1", "Rollout", "web", spec);
    assert_eq!(counts(&simulate(&input, &[&old]), "old"), [0, 0, 0]);
    let later = simulate(&input, &[UPDATE, &old]);
    assert_eq!(counts(&later, "old"), [2, 2, 0]);
    let live = "web, uid: u, annotations: {rollout.argoproj.io/revision: '2'}";
    let dump = simulate(&input.replace("{name: web}", &format!("{{name: {live}}}")), &[]);
    assert_eq!(counts(&dump, "old"), [2, 2, 0]);
    assert!(dump.notes().contains("only on a Rollout's first revision"), "{dump:?}");
    let scaled = on(&(input + &autoscaler("old", 2)), "lint");
    assert!(scaled.notes().contains("does not scale the Rollout"), "{scaled:?}");
}

#[test]
fn each_spec_that_argo_rejects_is_an_error_and_makes_no_pod() {
    let cases = [
        ("", "needs the strategy"),
        ("canary: {}, blueGreen: {}", "both"),
        ("canary: {dynamicStableScale: true}", "needs `trafficRouting`"),
        ("canary: {steps: [{setCanaryScale: {replicas: 1}}]}", "needs `trafficRouting`"),
        ("canary: {antiAffinity: {}}", "exactly one"),
        ("canary: {steps: [{setWeight: 5, pause: {}}]}", "only have one"),
        ("canary: {steps: [{pause: null}]}", "`pause: {}`"),
        ("canary: {trafficRouting: {nginx: {}}}", "`stableService`"),
        ("canary: {trafficRouting: {maxTrafficWeight: 1000}}", "NGINX"),
        ("canary: {steps: [{setHeaderRoute: {name: a}}]}", "one of: istio"),
        ("blueGreen: {previewService: web}", "must differ"),
    ];
    for (strategy, reason) in cases {
        let input = nodes(2) + &rollout(2, strategy, "");
        let ran = simulate(&input, &[]);
        assert_eq!(counts(&ran, "web"), [2, 0, 0], "{strategy}");
        assert_eq!(on(&input, "lint").codes(), ["pod-refused"], "{strategy}");
        assert!(ran.json()["workloads"].to_string().contains(reason), "{strategy}: {ran:?}");
    }
}

#[test]
fn a_field_that_is_not_modelled_keeps_verify_from_holding() {
    for strategy in ["canary: {surgeBudget: 2}", "canary: {steps: [{plugin: {name: p}}]}"] {
        let input = nodes(4) + &rollout(2, strategy, "") + &deployment("other", "", "");
        assert_eq!(on(&input, "verify").json()["verdict"], "unknown", "{strategy}");
    }
}
