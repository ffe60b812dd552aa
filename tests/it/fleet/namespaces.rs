//! ResourcePlacements, and the namespaces that they need.

use super::*;

const CODE: &str = "namespace-not-on-cluster";

fn collecting(name: &str, succeeded: &str, namespaces: &str) -> String {
    let condition = format!("{{type: NamespaceCollectionSucceeded, status: '{succeeded}'}}");
    healthy(name, &format!("conditions: [{condition}], namespaces: {{{namespaces}}}"))
}

#[test]
fn the_offered_placement_fixes_the_finding() {
    let many: String = (0..120).map(|n| collecting(&format!("'{n}'"), "True", "")).collect();
    for policy in
        [String::new(), pick(2, ""), "placementType: PickFixed, clusterNames: ['7']".into()]
    {
        let taken_name = placement("shop-namespace", &pick(0, ""));
        let fleet = settings(&policy) + &many + &taken_name;
        let found = lint(&fleet);
        assert_eq!(found.codes(), [CODE]);
        let fix = found.json()["findings"][0]["fix"]["text"].as_str().unwrap().to_owned();
        assert_eq!(lint(&format!("{fleet}---\n{fix}")).codes(), [""; 0], "{policy}");
    }
}

#[test]
fn a_shortfall_with_two_causes_is_two_findings() {
    let mut codes = lint(&(collecting("a", "True", "") + &settings(&pick(2, "")))).codes();
    codes.sort();
    assert_eq!(codes, [CODE, "placement-unsatisfied"]);
}

#[test]
fn an_incomplete_list_stops_the_scheduler_but_proves_nothing_for_pick_fixed() {
    let capped = collecting("a", "False", "other: ''");
    assert_eq!(lint(&(settings(&pick(1, "")) + &capped)).codes(), [CODE]);
    assert!(
        lint(&(settings("placementType: PickFixed, clusterNames: [a]") + &capped))
            .codes()
            .is_empty()
    );
}

#[test]
fn a_namespace_selected_by_label_is_brought_if_its_labels_are_known() {
    let selector =
        "{group: '', version: v1, kind: Namespace, labelSelector: {matchLabels: {team: red}}}";
    let fleet = collecting("a", "True", "")
        + &settings("")
        + &placement_object(
            "ClusterResourcePlacement",
            "red",
            &format!("spec: {{resourceSelectors: [{selector}]}}"),
        );
    let severity = |team: &str| {
        let namespace = object("v1", "Namespace", &format!("shop, labels: {{team: {team}}}"), "");
        lint(&(namespace + &fleet)).json()["findings"][0]["severity"].clone()
    };
    assert_eq!(severity("red"), Value::Null);
    assert_eq!(severity("blue"), "error");
    assert_eq!(lint(&fleet).json()["findings"][0]["severity"], "warning");
}

#[test]
fn a_deleted_placement_takes_away_only_the_namespaces_that_it_made() {
    let fleet = collecting("made", "True", "shop: shop-work")
        + &collecting("own", "True", "shop: ''")
        + &placement("carrier", "")
        + &settings(&pick(0, ""));
    let run = simulate(&fleet, "", &["delete carrier", "scale settings 2"]);
    assert_eq!(ends_on(&run, "settings"), "own");
}
