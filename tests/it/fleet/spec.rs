//! The rest of a placement's spec: what the hub refuses, and what is not checked.

use super::*;

const NAMESPACE: &str = r#"{group: "", version: v1, kind: Namespace, name: shop"#;
const DEPLOYMENT: &str = "{group: apps, version: v1, kind: Deployment, name: cart}";

fn web(more: &str) -> String {
    placement("web", "") + &format!("  {more}\n")
}

fn selecting(kind: &str, selectors: &str) -> String {
    placement_object(kind, "web", &format!("spec: {{resourceSelectors: [{selectors}]}}"))
}

#[test]
fn each_spec_that_the_hub_refuses_is_one_error() {
    let cluster_scoped = |selectors: &str| selecting("ClusterResourcePlacement", selectors);
    let inside = format!("{NAMESPACE}, selectionScope: NamespaceWithResourceSelectors}}");
    let cases = [
        (cluster_scoped(DEPLOYMENT), "which is namespaced"),
        (cluster_scoped(""), "selects no resources"),
        (cluster_scoped(&format!("{inside}, {NAMESPACE}}}")), "one Namespace, by name"),
        (selecting("ResourcePlacement", &format!("{NAMESPACE}}}")), "which is cluster-scoped"),
        (web("strategy: {type: External, rollingUpdate: {}}"), "cannot have `rollingUpdate`"),
        (web("strategy: {rollingUpdate: {maxSurge: 101%}}"), "`maxSurge` cannot"),
        (web("strategy: {applyStrategy: {serverSideApplyConfig: {}}}"), "ServerSideApply"),
        (web("strategy: {reportBackStrategy: {type: Mirror}}"), "`destination`"),
        (web("revisionHistoryLimit: 0"), "out of range"),
        (web("") + &disruption_budget("web", "maxUnavailable: 1"), "PickAll"),
        (web("") + &disruption_budget("web", "minAvailable: 10%"), "a percentage"),
        (disruption_budget("web", "minAvailable: 1, maxUnavailable: 1"), "both"),
    ];
    for (input, reason) in cases {
        let ran = lint(&input);
        assert_eq!(ran.codes(), ["placement-unsatisfied"], "{input}");
        assert!(ran.json()["findings"][0]["message"].as_str().unwrap().contains(reason), "{ran:?}");
    }
    assert!(lint(&cluster_scoped(&format!("{inside}, {DEPLOYMENT}"))).codes().is_empty());
}

#[test]
fn the_hub_refuses_to_lose_a_policy_or_an_external_strategy() {
    let bare = selecting("ClusterResourcePlacement", &format!("{NAMESPACE}}}"));
    for (before, after) in [(web(""), bare.clone()), (web("strategy: {type: External}"), web(""))] {
        let run = simulate(&(cluster("a", "") + &before), &after, &["apply change.yaml"]);
        assert_eq!(outcomes(&run), ["refused"], "{before}");
    }
    // The hub itself added this policy.
    let dump = placement("web, uid: u", "placementType: PickAll");
    assert!(lint(&(dump + &bare)).codes().is_empty());
}

#[test]
fn what_is_not_modelled_is_unchecked() {
    let deletes = "spec: {policy: {overrideRules: [{overrideType: Delete}]}}";
    let inputs = [
        web("strategy: {type: External}"),
        web("strategy: {applyStrategy: {type: ReportDiff}}"),
        placement("web, uid: u", "failover: true"),
        web("") + &placement_object("ClusterResourceOverride", "less", deletes),
        web("") + &object("placement.kubefleet.dev/v1alpha1", "PlacementPolicy", "next", ""),
    ];
    for input in inputs {
        let ran = lint(&(cluster("a", "") + &input));
        assert_eq!(ran.json()["unchecked"].as_array().unwrap().len(), 1, "{input}");
        assert!(ran.codes().is_empty(), "{ran:?}");
    }
}

#[test]
fn the_v1_api_hides_namespaces_and_proves_nothing() {
    let input = healthy("east", COLLECTS) + &settings(&pick(1, ""));
    assert_eq!(lint(&input).codes(), ["namespace-not-on-cluster"]);
    let hidden = lint(&input.replace("/v1beta1", "/v1"));
    assert!(hidden.codes().is_empty() && hidden.notes().contains("`v1` API"), "{hidden:?}");
}

#[test]
fn a_pick_all_without_a_cluster_names_the_near_label() {
    let wants = requiring("{labelSelector: {matchLabels: {env: Prod}}}");
    let ran = lint(&(cluster("a, labels: {env: prod}", "") + &placement("web", &wants)));
    assert_eq!(ran.codes(), ["placement-selects-nothing"]);
    assert_eq!(ran.json()["findings"][0]["help"], "did you mean `env: prod`?");
}
