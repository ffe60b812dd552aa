//! Policies that the hub refuses, values of the wrong type, and limits.

use super::*;

fn property_rules(rules: &[(&str, &str, &str)]) -> String {
    let rule = |(name, operator, values): &(&str, &str, &str)| {
        format!("{{name: {name}, operator: {operator}, values: [{values}]}}")
    };
    let rules = rules.iter().map(rule).collect::<Vec<_>>().join(", ");
    requiring(&format!("{{propertySelector: {{matchExpressions: [{rules}]}}}}"))
}

#[test]
fn what_the_hub_refuses_is_one_finding_on_the_policy_even_without_clusters() {
    let spread = |fields| pick(1, &format!("topologySpreadConstraints: [{{{fields}}}]"));
    let refused = [
        ("placementType: PickSome, numberOfClusters: 1".to_owned(), "cannot be `PickSome`"),
        ("placementType: PickN".into(), "needs `numberOfClusters`"),
        ("placementType: PickN, numberOfClusters: -1".into(), "must not be negative"),
        (pick(1, "clusterNames: [a]"), "PickN policy cannot have `clusterNames`"),
        ("placementType: PickFixed, tolerations: []".into(), "cannot have `tolerations`"),
        ("placementType: PickFixed, clusterNames: [a, a]".into(), "named twice"),
        ("placementType: PickFixed, clusterNames: [East]".into(), "cannot be a cluster's name"),
        (preferring("{weight: 1, preference: {}}"), "PickAll policy cannot have `preferred"),
        (pick(1, &preferring("{weight: 101, preference: {}}")), "`weight` cannot be 101"),
        (
            pick(1, &preferring("{weight: 1, preference: {propertySelector: {}}}")),
            "a preferred term",
        ),
        (requiring("{propertySorter: {name: a, sortOrder: Ascending}}"), "a required term"),
        (requiring(&["{}"; 11].join(", ")), "has 11 entries, and may have 10"),
        (
            requiring("{labelSelector: {matchExpressions: [{key: a, operator: In}]}}"),
            "needs `values`",
        ),
        (requiring("{labelSelector: {matchLabels: {env: 'a b'}}}"), "not a valid value"),
        (spread("topologyKey: a, maxSkew: 0"), "`maxSkew` cannot be 0"),
        (spread("maxSkew: 1"), "lacks `topologyKey`"),
        ("tolerations: [{key: a, operator: Exists, value: b}]".into(), "takes no `value`"),
        ("tolerations: [{key: a, effect: NoExecute}]".into(), "cannot be `NoExecute`"),
        (property_rules(&[("a", "In", "'1'")]), "cannot be `In`"),
        (property_rules(&[("a", "Gt", "'1', '2'")]), "exactly one value"),
        (property_rules(&[("a", "Gt", "lots")]), "not a quantity"),
        (property_rules(&[("a b", "Gt", "'1'")]), "cannot be a property's name"),
        (property_rules(&[("resources.kubernetes-fleet.io/free-cpu", "Gt", "'1'")]), "no resource"),
        (property_rules(&[("a", "Gt", "'2'"), ("a", "Le", "'2'")]), "no value meets both"),
        (property_rules(&[("a", "Eq", "'1'"), ("a", "Ne", "1000m")]), "no value meets both"),
    ];
    for (policy, cause) in refused {
        let ran = lint(&placement("web", &policy));
        assert_eq!(ran.codes(), ["placement-unsatisfied"], "{policy}");
        let finding = &ran.json()["findings"][0];
        assert!(finding["message"].as_str().unwrap().contains(cause), "{finding}");
        assert_eq!(finding["locations"][0]["line"], 7, "{policy}");
    }
}

#[test]
fn a_sound_placement_without_clusters_gets_only_a_note() {
    let range = property_rules(&[("a", "Ge", "'2'"), ("a", "Le", "'2'"), ("b", "Lt", "'1'")]);
    let ran = lint(&placement("web", &pick(3, &range)));
    assert!(ran.codes().is_empty());
    assert!(ran.notes().contains("no MemberCluster"));
}

#[test]
fn a_value_of_the_wrong_type_is_an_error_with_its_line() {
    let wrong = [
        (placement("web", "placementType: PickN, numberOfClusters: two"), "7", "a whole number"),
        (placement("web", "placementType: PickFixed, clusterNames: east"), "7", "a list"),
        (placement("web", &requiring("{labelSelector: {matchLabels: {gpu: true}}}")), "7", "text"),
        (placement("web", &property_rules(&[("a", "Gt", "1")])), "7", "text"),
        (
            cluster(
                "a",
                "status: {agentStatus: [{type: MemberAgent, lastReceivedHeartbeat: noon}]}",
            ),
            "5",
            "a time",
        ),
    ];
    for (text, line, expected) in wrong {
        let ran = Scratch::new(&[("fleet.yaml", text)]).run("lint fleet.yaml");
        assert_eq!(ran.status, 2);
        assert!(ran.stderr.contains(&format!("fleet.yaml:{line}:")), "{}", ran.stderr);
        assert!(ran.stderr.contains(&format!("must be {expected}")), "{}", ran.stderr);
    }
}

#[test]
fn too_many_pairs_of_placement_and_cluster_are_refused() {
    let many_clusters: String = (0..5_001).map(|n| cluster(&format!("c{n}"), "")).collect();
    let placements: String = (0..2_000).map(|n| placement(&format!("p{n}"), "")).collect();
    let ran = Scratch::new(&[("fleet.yaml", many_clusters + &placements)]).run("lint fleet.yaml");
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("placements times member clusters"), "{}", ran.stderr);
}
