//! Filters, spread and ranking.

use super::*;

#[test]
fn the_name_that_sorts_last_bytewise_wins_a_tie() {
    assert_eq!(picked(&clusters(&["m-10", "m-2", "m-9"]), &pick(2, "")), "m-2 m-9");
}

#[test]
fn five_minutes_count_back_from_the_newest_heartbeat() {
    let agent = |name, heartbeat, healthy, since| {
        let status = format!(
            "status: {{agentStatus: [{{type: MemberAgent, lastReceivedHeartbeat: '2020-01-01T{heartbeat}',
              conditions: [{{type: Joined, status: 'True'}},
              {{type: Healthy, status: '{healthy}', lastTransitionTime: '2020-01-01T{since}'}}]}}]}}"
        );
        cluster(name, &status)
    };
    let fleet = [
        agent("newest", "14:00:00+02:00", "True", "08:00:00Z"),
        agent("quiet", "11:55:00Z", "True", "08:00:00Z"),
        agent("silent", "11:54:59Z", "True", "08:00:00Z"),
        agent("ailing", "12:00:00Z", "False", "11:55:00Z"),
        agent("sick", "12:00:00Z", "Unknown", "11:54:59Z"),
        cluster("unjoined", "status: {conditions: [{type: Joined, status: 'True'}]}"),
        cluster("leaving, deletionTimestamp: '2020-01-01T11:00:00Z'", ""),
    ];
    assert_eq!(picked(&fleet.concat(), ""), "ailing newest quiet");
}

#[test]
fn properties_compare_as_quantities_and_an_absent_one_fails_every_operator() {
    let memory = |name, amount| {
        healthy(name, &format!("resourceUsage: {{available: {{memory: {amount}}}}}"))
    };
    let fleet = memory("less", "1G") + &memory("same", "1024Mi") + &healthy("none", "");
    for (operator, expected) in [("Eq", "same"), ("Ne", "less"), ("Le", "less same"), ("Gt", "")] {
        let name = "resources.kubernetes-fleet.io/available-memory";
        let rule = format!("{{name: {name}, operator: {operator}, values: [1Gi]}}");
        let policy = requiring(&format!("{{propertySelector: {{matchExpressions: [{rule}]}}}}"));
        assert_eq!(picked(&fleet, &policy), expected, "{operator}");
    }
}

#[test]
fn a_value_that_is_no_quantity_fails_the_cycle_only_if_it_is_read() {
    let fleet = healthy("good, labels: {env: prod}", "properties: {size: {value: '3'}}")
        + &healthy("odd", "properties: {size: {value: large}}");
    let size = "propertySelector: {matchExpressions: [{name: size, operator: Gt, values: ['1']}]}";
    let prod = "labelSelector: {matchLabels: {env: prod}}";
    assert_eq!(picked(&fleet, &requiring(&format!("{{{size}}}"))), "");
    assert_eq!(picked(&fleet, &requiring(&format!("{{{prod}, {size}}}"))), "good");
    let sorter = "propertySorter: {name: size, sortOrder: Descending}";
    let sorted = preferring(&format!("{{weight: 1, preference: {{{prod}, {sorter}}}}}"));
    assert_eq!(picked(&fleet, &pick(1, &sorted)), "");
}

#[test]
fn a_sorter_spans_filtered_clusters_and_rounds_half_away_from_zero() {
    let sized = |name, size| healthy(name, &format!("properties: {{size: {{value: '{size}'}}}}"));
    let sorter = "{weight: -5, preference: {propertySorter: {name: size, sortOrder: Descending}}}";
    let fleet = sized("a", 0)
        + &sized("b", 5)
        + &sized("gone, deletionTimestamp: '2020-01-01T00:00:00Z'", 10)
        + &placement("web", &pick(1, &preferring(sorter)));
    let why = Scratch::new(&[("fleet.yaml", fleet)]).json("why web fleet.yaml").json();
    assert_eq!(why["nodes"]["b"]["scores"]["ClusterAffinity"], -3);
    assert_eq!(why["best"], serde_json::json!(["a"]));
}

#[test]
fn spread_outranks_affinity_and_favours_a_cluster_without_the_label() {
    let fleet = clusters(&[
        "bare",
        "eu, labels: {region: eu}",
        "us-1, labels: {region: us}",
        "us-2, labels: {region: us}",
    ]);
    let us = preferring("{weight: 100, preference: {labelSelector: {matchLabels: {region: us}}}}");
    let policy = format!("{us}, topologySpreadConstraints: [{{topologyKey: region, maxSkew: 5}}]");
    assert_eq!(picked(&fleet, &pick(1, &policy)), "bare");
    assert_eq!(picked(&fleet, &pick(3, &policy)), "bare eu us-2");
}

#[test]
fn pick_fixed_runs_no_filter_but_eligibility() {
    let fleet = cluster("tainted", "spec: {taints: [{key: gpu, effect: NoSchedule}]}")
        + &cluster("unjoined", "status: {}");
    assert_eq!(
        picked(&fleet, "placementType: PickFixed, clusterNames: [tainted, unjoined]"),
        "tainted"
    );
    assert_eq!(picked(&fleet, ""), "");
}

#[test]
fn a_hand_written_cluster_has_the_label_that_the_hub_gives_it() {
    let policy =
        requiring("{labelSelector: {matchLabels: {kubernetes-fleet.io/member-name: west}}}");
    assert_eq!(picked(&clusters(&["east", "west"]), &policy), "west");
}

#[test]
fn a_shortfall_that_rests_on_properties_which_the_input_lacks_is_no_error() {
    let rule = r#"{name: kubernetes-fleet.io/node-count, operator: Ge, values: ["3"]}"#;
    let term = format!("{{propertySelector: {{matchExpressions: [{rule}]}}}}");
    let web = placement("web", &pick(1, &requiring(&term)));
    let unknown = lint(&(cluster("east", "") + &web));
    assert_eq!(unknown.json()["findings"][0]["severity"], "warning");
    assert!(unknown.notes().contains("assumed to have none"));
    assert_eq!(lint(&(healthy("east", "") + &web)).json()["findings"][0]["severity"], "error");
}
