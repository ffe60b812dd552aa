use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::fleet::PLATFORM;
use crate::platform::Options;
use crate::verify::tests::{Subject, ZONE, assert_varied, question, read, seeds};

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

#[test]
fn the_verdict_is_that_of_brute_force() {
    let verdicts = seeds(150).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let zone = |at: usize| if at < 2 { at } else { rng.usize(..3) };
        let zones = (0..3 + seed as usize % 3).map(zone).enumerate();
        let clusters = zones.map(|(at, zone)| (format!("c{at}"), format!("z{zone}"))).collect_vec();
        let members = clusters.iter().map(|(name, zone)| {
            json!({
                "apiVersion": "cluster.kubernetes-fleet.io/v1beta1",
                "kind": "MemberCluster",
                "metadata": {"name": name, "labels": {ZONE: zone}},
            })
        });
        let placements = (0..rng.usize(1..4)).map(|number| placement(rng, number, &clusters));
        let input = members.chain(placements).map(|object| format!("---\n{object}\n")).join("");
        let subject = Subject {
            platform: &read(&PLATFORM, &[("hub.yaml", input.clone())], &Options::default()),
            question: &question(rng, true),
            nodes: &clusters,
            has_drains: false,
            rollouts: &[],
            input: &input,
        };
        subject.check(usize::MAX)
    });
    assert_varied(&verdicts.collect_vec());
}
