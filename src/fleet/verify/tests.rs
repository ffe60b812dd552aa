use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::finding::Notes;
use crate::fleet::PLATFORM;
use crate::platform::Options;
use crate::sim::{Event, NodeSelection, Outcome, PlacementState, Seeded};
use crate::verify::tests::{Subject, ZONE, assert_varied, question, read, seeds};
use crate::verify::{Question, Verdict};

fn placement(rng: &mut Rng, number: usize, clusters: &[(String, String)]) -> Value {
    let count = rng.usize(1..=4);
    let policy = match rng.u8(..4) {
        0 => json!({"placementType": "PickAll"}),
        1 => {
            let names = rng.choose_multiple(clusters.iter().map(|(name, _)| name), count);
            json!({"placementType": "PickFixed", "clusterNames": names})
        }
        2 => json!({"placementType": "PickN", "numberOfClusters": count}),
        _ => json!({
            "placementType": "PickN",
            "numberOfClusters": count,
            "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": ZONE}],
        }),
    };
    let selector = json!({"group": "", "version": "v1", "kind": "Namespace", "name": "app"});
    json!({
        "apiVersion": "placement.kubernetes-fleet.io/v1beta1",
        "kind": "ClusterResourcePlacement",
        "metadata": {"name": format!("p{number}")},
        "spec": {"resourceSelectors": [selector], "policy": policy},
    })
}

fn object(kind: &str, metadata: Value, spec: Value) -> Value {
    json!({"apiVersion": "placement.kubernetes-fleet.io/v1beta1", "kind": kind, "metadata": metadata, "spec": spec})
}

/// What bears only on drains: budgets, a toleration of every taint, and a ResourcePlacement.
fn add_obstacles(rng: &mut Rng, placements: &mut Vec<Value>) {
    for at in 0..placements.len() {
        let (name, policy) =
            (placements[at]["metadata"].clone(), &mut placements[at]["spec"]["policy"]);
        if policy["placementType"] == "PickFixed" && rng.bool() {
            *policy = json!({});
        } else if policy["placementType"] != "PickFixed" && rng.u8(..8) == 0 {
            policy["tolerations"] = json!([{"operator": "Exists"}]);
        }
        let limit = if rng.bool() { "minAvailable" } else { "maxUnavailable" };
        let budget =
            object("ClusterResourcePlacementDisruptionBudget", name, json!({limit: rng.u8(..3)}));
        placements.extend((rng.u8(..4) == 0).then_some(budget));
    }
    let selector = json!({"group": "", "version": "v1", "kind": "ConfigMap", "name": "a"});
    let spec = json!({"resourceSelectors": [selector], "policy": {"placementType": "PickN", "numberOfClusters": 2}});
    let settings = object("ResourcePlacement", json!({"name": "a", "namespace": "app"}), spec);
    placements.extend((rng.u8(..4) == 0).then_some(settings));
}

/// The clusters with their zones, and the input.
fn fleet(rng: &mut Rng, has_obstacles: bool) -> (Vec<(String, String)>, String) {
    let count = rng.usize(3..6);
    let zones = (0..count).map(|at| if at < 2 { at } else { rng.usize(..3) }).enumerate();
    let clusters = zones.map(|(at, zone)| (format!("c{at}"), format!("z{zone}"))).collect_vec();
    let members = clusters.iter().map(|(name, zone)| {
        json!({
            "apiVersion": "cluster.kubernetes-fleet.io/v1beta1",
            "kind": "MemberCluster",
            "metadata": {"name": name, "labels": {ZONE: zone}},
        })
    });
    let mut placements = (0..rng.usize(2..5)).map(|at| placement(rng, at, &clusters)).collect_vec();
    if has_obstacles {
        add_obstacles(rng, &mut placements);
    }
    let input = members.chain(placements).map(|object| format!("---\n{object}\n")).join("");
    (clusters, input)
}

#[test]
fn the_verdict_on_failures_is_that_of_brute_force() {
    let verdicts = seeds(150).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let (clusters, input) = fleet(rng, false);
        let subject = Subject {
            platform: &read(&PLATFORM, &[("hub.yaml", input.clone())], &Options::default()),
            question: &Question { drains: false, ..question(rng, true) },
            nodes: &clusters,
            has_drains: false,
            rollouts: &[],
            input: &input,
        };
        subject.check(usize::MAX)
    });
    assert_varied(&verdicts.collect_vec());
}

/// A drain fails if it is blocked, or evicts a placement from its only cluster and no other takes it.
#[test]
fn the_verdict_on_drains_is_that_of_simulating_each() {
    let verdicts = seeds(300).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let (clusters, input) = fleet(rng, true);
        let (platform, sources) =
            read(&PLATFORM, &[("hub.yaml", input.clone())], &Options::default());
        let goes_wrong = |name: &String| {
            let mut hub = platform.simulation(&mut Notes::default()).unwrap().unwrap();
            hub.settle(&mut Seeded(0));
            let before = hub.snapshot();
            let drain = Event::Drain(NodeSelection::Named(vec![name.clone()]));
            let outcome = hub.apply(&drain, &mut Seeded(0)).unwrap().outcome;
            let is_empty = |it: &PlacementState| it.clusters.is_empty();
            !before.is_all_placed()
                || outcome != Outcome::Done
                || hub.snapshot().placements.iter().any(is_empty)
        };
        let truth = if clusters.iter().any(|(name, _)| goes_wrong(name)) {
            Verdict::Fails
        } else {
            Verdict::Holds
        };
        let question = Question { failures: 0, domain: None, drains: true, ..question(rng, true) };
        let result = platform.verify(&sources, &question, &|_| (), &mut Notes::default());
        assert_eq!(result.ok().flatten().unwrap().verdict(), truth, "{input}");
        Some(truth)
    });
    assert_varied(&verdicts.collect_vec());
}
