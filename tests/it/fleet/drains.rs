//! Drains, evictions and disruption budgets.

use super::*;

fn fleet(policy: &str, more: &str) -> String {
    clusters(&["a", "b", "c"]) + &placement("web", policy) + more
}

fn eviction(cluster: &str, status: &str) -> String {
    let spec = format!("spec: {{placementName: web, clusterName: {cluster}}}\n{status}");
    placement_object("ClusterResourcePlacementEviction", "out", &spec)
}

#[test]
fn a_drain_moves_a_placement_and_keeps_it_off_until_the_undrain() {
    let run = simulate(&fleet(&pick(2, ""), ""), "", &["drain c"]);
    assert_eq!((outcomes(&run), &*ends_on(&run, "web")), (vec!["done"], "a b"));
    assert_eq!(ends_on(&simulate(&fleet("", ""), "", &["drain c"]), "web"), "a b");
    assert_eq!(ends_on(&simulate(&fleet("", ""), "", &["drain c", "undrain c"]), "web"), "a b c");
}

#[test]
fn lint_reports_exactly_the_budgets_that_block_a_drain() {
    let cases = [
        ("minAvailable: 2", true),
        ("minAvailable: 51%", true),
        ("minAvailable: 50%", false),
        ("maxUnavailable: 0", true),
        ("maxUnavailable: 1%", false),
        ("", true),
    ];
    for (limit, blocks) in cases {
        let input = fleet(&pick(2, ""), &disruption_budget("web", limit));
        assert_eq!(outcomes(&simulate(&input, "", &["drain c"])) == ["blocked"], blocks, "{limit}");
        assert_eq!(lint(&input).codes() == ["drain-blocked"], blocks, "{limit}");
    }
}

#[test]
fn a_budget_counts_what_earlier_drains_took() {
    let input = fleet("", &disruption_budget("web", "minAvailable: 2"));
    assert_eq!(outcomes(&simulate(&input, "", &["drain a", "drain b"])), ["done", "blocked"]);
    let events = ["drain a", "delete clusterresourceplacementdisruptionbudget/web", "drain b"];
    assert_eq!(outcomes(&simulate(&input, "", &events)), ["done"; 3]);
}

#[test]
fn what_cannot_be_evicted_or_comes_back_blocks_a_drain() {
    let fixed = "placementType: PickFixed, clusterNames: [a, b]";
    let alone = clusters(&["a", "b"]) + &settings("");
    for input in [fleet(fixed, ""), fleet("tolerations: [{operator: Exists}]", ""), alone] {
        assert_eq!(outcomes(&simulate(&input, "", &["drain a"])), ["blocked"], "{input}");
    }
    // It goes with its namespace.
    assert_eq!(outcomes(&simulate(&fleet("", &settings("")), "", &["drain a"])), ["done"]);
}

#[test]
fn an_eviction_runs_once_and_within_the_budget() {
    let apply = |input: &str, change: &str| simulate(input, change, &["apply change.yaml"]);
    let taint = cluster("c", "spec: {taints: [{key: old, effect: NoSchedule}]}");
    let web = fleet(&pick(2, ""), "");
    assert_eq!(ends_on(&apply(&web, &(eviction("c", "") + &taint)), "web"), "a b");
    let over = eviction("c", r#"status: {conditions: [{type: Executed, status: "True"}]}"#);
    assert_eq!(ends_on(&apply(&web, &(over + &taint)), "web"), "b c");
    let guarded = web + &disruption_budget("web", "minAvailable: 2");
    assert_eq!(outcomes(&apply(&guarded, &eviction("c", ""))), ["blocked"]);
    let fixed = fleet("placementType: PickFixed, clusterNames: [c]", "");
    assert_eq!(outcomes(&apply(&fixed, &eviction("c", ""))), ["refused"]);
}

fn verify(input: &str, flags: &str) -> Value {
    Scratch::new(&[("fleet.yaml", input)]).json(&format!("verify fleet.yaml {flags}")).json()
}

#[test]
fn verify_finds_the_drain_that_a_budget_blocks_or_that_leaves_nothing() {
    let guarded = |limit| fleet(&pick(2, ""), &disruption_budget("web", limit));
    assert_eq!(verify(&guarded("minAvailable: 1"), "--drains")["verdict"], "holds");
    let blocked = verify(&guarded("minAvailable: 2"), "--drains");
    assert_eq!(blocked["counterexamples"][0]["events"][0], "drain b");
    assert_eq!(verify(&(cluster("a", "") + &placement("web", "")), "--drains")["verdict"], "fails");
}

#[test]
fn verify_tries_the_clusters_of_a_placement_first() {
    let many: String = (100..600).map(|n| cluster(&format!("m{n}"), "")).collect();
    let answer = verify(&(many + &placement("web", &pick(3, ""))), "--failures 3 --budget 100000");
    assert_eq!(answer["counterexamples"][0]["events"][0], "fail m597,m598,m599");
}
