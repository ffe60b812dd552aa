//! A fail-closed webhook in the simulator.

use super::*;

/// `gate` and `web`, which are both on n1 and may only go back there.
fn cluster(hook: &str) -> String {
    let on_n1 = "nodeSelector: {kubernetes.io/hostname: n1}";
    nodes(2) + &deployment("gate", "", on_n1) + &deployment("web", "", on_n1) + hook
}

fn running(input: &str, events: &[&str]) -> [u64; 2] {
    let ran = simulate(input, events);
    ["gate", "web"].map(|name| counts(&ran, name)[1])
}

#[test]
fn guarded_pods_are_absent_until_a_backend_is_back() {
    let input = cluster(&webhook("gate", "pods", &only("web")));
    let down = simulate(&input, &["fail n1"]);
    assert_eq!([counts(&down, "gate"), counts(&down, "web")], [[1, 0, 1], [1, 0, 0]]);
    assert!(last_step(&down).to_string().contains("fails closed and has no backend"), "{down:?}");
    assert_eq!(running(&input, &["fail n1", "recover n1"]), [1, 1]);
}

#[test]
fn a_webhook_that_guards_its_own_pods_is_installed_but_never_comes_back() {
    let input = cluster(&webhook("gate", "pods", ""));
    assert_eq!(running(&input, &[]), [1, 1]);
    assert_eq!(running(&input, &["rollout gate", "scale web 2"]), [1, 2]);
    assert_eq!(running(&input, &["fail n1", "recover n1"]), [0, 0]);
    assert_eq!(
        running(&input, &["fail n1", "recover n1", "delete validatingwebhookconfiguration/gate"]),
        [1, 1]
    );
}

#[test]
fn an_applied_webhook_is_installed_before_it_bites() {
    let install =
        deployment("gate", "strategy: {type: Recreate}", "") + &webhook("gate", "pods", "");
    let input = nodes(2) + &deployment("web", "", "");
    assert_eq!(running(&input, &[&install]), [1, 1]);
    assert_eq!(outcome(&simulate(&input, &[&install, "rollout gate"])), "stuck");
    assert_eq!(
        outcome(&simulate(&input, &[&install, "scale gate 0", &pod("p", "1", "")])),
        "refused"
    );
}

#[test]
fn what_is_open_or_unknown_refuses_nothing() {
    let by_label = "namespaceSelector: {matchLabels: {checked: always}}";
    let cases = [
        (webhook("gate", "pods", "failurePolicy: Ignore"), ""),
        (webhook("gate", "secrets", ""), ""),
        (webhook("elsewhere", "pods", ""), "assumed to always answer"),
        (webhook("gate", "pods", by_label), "assumed to be admitted"),
        (
            webhook("gate", "pods", "matchConditions: [{name: c, expression: x}]"),
            "assumed to be admitted",
        ),
    ];
    for (hook, note) in cases {
        let ran = simulate(&cluster(&hook), &["fail n1", "recover n1"]);
        assert_eq!(ran.status, 0, "{hook}");
        assert!(ran.notes().contains(note), "{ran:?}");
    }
    let labelled = object("v1", "Namespace", "default, labels: {checked: always}", "");
    assert_eq!(
        running(
            &cluster(&(webhook("gate", "pods", by_label) + &labelled)),
            &["fail n1", "recover n1"]
        ),
        [0, 0]
    );
}

#[test]
fn a_configuration_that_outlives_its_backends_refuses_for_good() {
    let input = cluster(&webhook("gate", "pods", &only("web")));
    for event in ["delete deploy/gate", "delete svc/gate"] {
        assert_eq!(counts(&simulate(&input, &[event, "scale web 3"]), "web"), [3, 1, 0], "{event}");
    }
}

#[test]
fn a_webhook_on_evictions_blocks_a_drain() {
    let input = cluster(&webhook("gate", "pods/eviction", ""));
    assert_eq!(outcome(&simulate(&input, &["drain n1"])), "done");
    let blocked = simulate(&input, &["scale gate 0", "drain n1"]);
    assert_eq!(outcome(&blocked), "blocked");
    assert!(last_step(&blocked).to_string().contains("cannot be evicted: webhook"), "{blocked:?}");
}

#[test]
fn a_webhook_on_bindings_leaves_pods_pending_and_its_own_replacement_too() {
    let input = cluster(&webhook("gate", "pods/binding", ""));
    let stuck = simulate(&input, &["fail n1", "recover n1"]);
    assert_eq!([counts(&stuck, "gate"), counts(&stuck, "web")], [[1, 0, 1]; 2]);
    assert!(stuck.json()["units"].to_string().contains("fails closed"), "{stuck:?}");
    let freed = ["fail n1", "recover n1", "delete validatingwebhookconfiguration/gate"];
    assert_eq!(running(&input, &freed), [1, 1]);
    // A Binding has no labels, so an objectSelector cannot pick its pod.
    let by_label = cluster(&webhook("gate", "pods/binding", &only("gate")));
    assert_eq!(running(&by_label, &["fail n1", "recover n1"]), [1, 1]);
}

#[test]
fn pending_pods_are_bound_once_a_backend_is_back() {
    let scope = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}";
    let input = nodes(2)
        + &deployment("web, namespace: shop", "", "")
        + &deployment("gate", "", "")
        + &webhook("gate", "pods/binding", scope);
    let pending = |events: &[&str]| {
        simulate(&input, events).json()["workloads"]["deployment/shop/web"]["pending"].clone()
    };
    assert_eq!(pending(&["scale deploy/gate 0", "scale web 2"]), 1);
    assert_eq!(pending(&["scale deploy/gate 0", "scale web 2", "scale deploy/gate 1"]), 0);
}
