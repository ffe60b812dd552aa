//! The rollout limits of a placement.

use super::*;

fn rings() -> String {
    let ring = |name, ring| format!("{name}, labels: {{ring: {ring}}}");
    clusters(&[&ring("a", "old"), &ring("b", "old"), &ring("c", "new"), &ring("d", "new")])
}

fn on_ring(ring: &str, number: u32, limits: &str) -> String {
    let affinity = requiring(&format!("{{labelSelector: {{matchLabels: {{ring: {ring}}}}}}}"));
    placement("web", &pick(number, &affinity))
        + &format!("  strategy: {{rollingUpdate: {{{limits}}}}}\n")
}

fn moving(limits: &str, before: &[&str]) -> Value {
    let events = [before, &["apply change.yaml"]].concat();
    simulate(&(rings() + &on_ring("old", 2, limits)), &on_ring("new", 2, limits), &events)
}

#[test]
fn a_move_needs_either_limit_and_percentages_round_up() {
    let stuck = moving("maxUnavailable: 0, maxSurge: 0%", &[]);
    assert_eq!(outcomes(&stuck), ["stuck"]);
    let reason = stuck["placements"]["clusterresourceplacement/web"]["reason"].as_str().unwrap();
    assert!(reason.ends_with("still on a and b, and not yet on c and d"), "{reason}");
    for limits in ["maxUnavailable: 0, maxSurge: 1%", "maxUnavailable: 1%, maxSurge: 0", ""] {
        assert_eq!(outcomes(&moving(limits, &[])), ["done"], "{limits}");
    }
}

#[test]
fn wider_limits_free_a_stuck_rollout() {
    let frozen = "maxUnavailable: 0, maxSurge: 0";
    let files = Scratch::new(&[
        ("fleet.yaml", &(rings() + &on_ring("old", 2, frozen))),
        ("move.yaml", &on_ring("new", 2, frozen)),
        ("free.yaml", &on_ring("new", 2, "")),
    ]);
    let ran = files.json("simulate fleet.yaml --event 'apply move.yaml' --event 'apply free.yaml'");
    assert_eq!((outcomes(&ran.json()), ran.status), (vec!["stuck", "done"], 0));
}

#[test]
fn a_binding_on_a_failed_cluster_is_never_deleted_and_uses_up_the_surge() {
    assert_eq!(outcomes(&moving("maxSurge: 0", &["fail a"])), ["done", "stuck"]);
    assert_eq!(outcomes(&moving("maxSurge: 1", &["fail a"])), ["done", "done"]);
}

#[test]
fn old_clusters_stay_while_the_new_policy_finds_too_few() {
    let fleet = rings() + &on_ring("old", 2, "");
    let run = simulate(&fleet, &on_ring("none", 2, ""), &["apply change.yaml"]);
    assert_eq!(outcomes(&run), ["stuck"]);
}

#[test]
fn both_limits_at_zero_are_a_deadlock_and_one_is_a_note() {
    assert_eq!(
        lint(&on_ring("old", 2, "maxUnavailable: 0, maxSurge: 0")).codes(),
        ["rollout-deadlock"]
    );
    let surging = lint(&on_ring("old", 2, "maxUnavailable: 0"));
    assert!(surging.codes().is_empty() && surging.notes().contains("never reaches"), "{surging:?}");
}

#[test]
fn an_abandoned_namespace_stays() {
    let east = healthy("east", &format!("{COLLECTS}, namespaces: {{}}"));
    let ends = |policy: &str| {
        let web = placement("web", "")
            + &format!("  strategy: {{deleteStrategy: {{propagationPolicy: {policy}}}}}\n");
        let run = simulate(&(web + &east), &settings(""), &["delete web", "apply change.yaml"]);
        ends_on(&run, "settings")
    };
    assert_eq!([ends("Abandon"), ends("Delete")], ["east", ""]);
}
