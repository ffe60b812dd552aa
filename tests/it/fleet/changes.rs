//! What moves and what stays.

use super::*;

const APPLY: &str = "apply change.yaml";

fn held_on(names: &[&str]) -> String {
    let entries: Vec<_> = names.iter().map(|name| format!("{{clusterName: {name}}}")).collect();
    format!("status: {{placementStatuses: [{}]}}\n", entries.join(", "))
}

fn binding(cluster: &str, state: &str, affinity: i32) -> String {
    let metadata = format!("web-{cluster}, labels: {{kubernetes-fleet.io/parent-CRP: web}}");
    let decision = format!("{{clusterScore: {{affinityScore: {affinity}, priorityScore: 0}}}}");
    let spec =
        format!("spec: {{targetCluster: {cluster}, state: {state}, clusterDecision: {decision}}}");
    placement_object("ClusterResourceBinding", &metadata, &spec)
}

#[test]
fn scaling_down_drops_what_is_not_rolled_out_and_then_the_lowest_recorded_score() {
    let fleet = clusters(&["a", "b", "c", "d"])
        + &placement("web", &pick(3, ""))
        + &held_on(&["a", "b", "c", "d"])
        + &binding("a", "Bound", 20)
        + &binding("b", "Bound", 10)
        + &binding("c", "Scheduled", 99)
        + &binding("d", "Unscheduled", 99);
    for (event, expected) in
        [("scale web 3", "a b c"), ("scale web 2", "a b"), ("scale web 1", "a")]
    {
        assert_eq!(ends_on(&simulate(&fleet, "", &[event]), "web"), expected);
    }
}

#[test]
fn a_new_policy_picks_afresh_and_old_clusters_win_only_ties() {
    let fleet = clusters(&["a", "b", "c, labels: {fast: x}", "d"])
        + &placement("web", &pick(2, ""))
        + &held_on(&["a", "b"]);
    let fast = preferring("{weight: 1, preference: {labelSelector: {matchLabels: {fast: x}}}}");
    let after =
        |policy: &str| ends_on(&simulate(&fleet, &placement("web", policy), &[APPLY]), "web");
    assert_eq!(after(&pick(3, "")), "a b d");
    assert_eq!(after(&pick(2, &fast)), "b c");
    assert_eq!(after(&pick(2, "topologySpreadConstraints: [{topologyKey: none}]")), "b d");
}

#[test]
fn the_hub_refuses_a_new_type_and_the_loss_of_a_toleration() {
    let gpu = "tolerations: [{key: gpu, operator: Exists}]";
    let fleet = clusters(&["a", "b"]) + &placement("web", &pick(1, gpu));
    for policy in [gpu.to_owned(), pick(2, ""), pick(2, &format!("{gpu}, clusterNames: [a]"))] {
        let run = simulate(&fleet, &placement("web", &policy), &[APPLY]);
        assert_eq!(run["steps"][1]["outcome"], "refused", "{policy}");
        assert_eq!(ends_on(&run, "web"), "b");
    }
}

#[test]
fn a_manifest_is_a_change_to_the_placement_of_a_dump() {
    let dump =
        clusters(&["a", "b", "c"]) + &placement("web, uid: x", &pick(1, "")) + &held_on(&["a"]);
    let grown = placement("web", &pick(2, "")) + &dump;
    assert_eq!(ends_on(&simulate(&grown, "", &[]), "web"), "a c");
    assert!(lint(&grown).codes().is_empty());
    assert_eq!(lint(&(dump + &placement("web", ""))).codes(), ["placement-unsatisfied"]);
}

#[test]
fn a_failed_cluster_is_not_picked_until_it_recovers_even_if_its_manifest_is_applied() {
    let fleet = clusters(&["a", "b"]) + &placement("web", &pick(1, ""));
    let relabelled = cluster("a, labels: {env: prod}", "");
    let events = ["fail a", "scale web 2", APPLY, "recover a"];
    assert_eq!(ends_on(&simulate(&fleet, &relabelled, &events[..3]), "web"), "b");
    assert_eq!(ends_on(&simulate(&fleet, &relabelled, &events), "web"), "a b");
}

#[test]
fn a_held_cluster_stays_when_tainted_and_goes_when_it_leaves() {
    let fleet = clusters(&["a", "b"]) + &placement("web", &pick(1, ""));
    let tainted = cluster("b", "spec: {taints: [{key: old, effect: NoSchedule}]}");
    let leaving = cluster("b, deletionTimestamp: '2020-01-01T00:00:00Z'", "");
    assert_eq!(ends_on(&simulate(&fleet, &tainted, &[APPLY]), "web"), "b");
    assert_eq!(ends_on(&simulate(&fleet, &leaving, &[APPLY]), "web"), "a");
}
