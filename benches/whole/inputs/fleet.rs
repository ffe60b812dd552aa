//! A KubeFleet hub.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Input;
use super::kube::write_documents;

const NODE_COUNT: &str = "kubernetes-fleet.io/node-count";

pub fn hub(clusters: usize, placements: usize) -> Input {
    Input::file(format!("fleet-{clusters}-{placements}.yaml"), move |out, rng| {
        write_documents(out, (0..clusters).map(|index| cluster(index, rng)))?;
        write_documents(out, (0..placements).map(|index| placement(index, rng)))
    })
}

fn cluster(index: usize, rng: &mut Rng) -> Value {
    let condition = |name| json!({"type": name, "status": "True"});
    json!({
        "apiVersion": "cluster.kubernetes-fleet.io/v1",
        "kind": "MemberCluster",
        "metadata": {
            "name": format!("member-{index}"),
            "labels": {"region": format!("r{}", index % 10), "tier": format!("t{}", rng.u8(..4))},
        },
        "status": {
            "agentStatus": [
                {"type": "MemberAgent", "conditions": [condition("Joined"), condition("Healthy")]},
            ],
            "properties": {NODE_COUNT: {"value": rng.u8(3..200).to_string()}},
        },
    })
}

/// One in ten takes a whole tier; the others pick up to 20, sorted by size or spread by region.
fn placement(index: usize, rng: &mut Rng) -> Value {
    let tier = json!({"labelSelector": {"matchLabels": {"tier": format!("t{}", rng.u8(..4))}}});
    let mut policy = json!({"affinity": {"clusterAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {"clusterSelectorTerms": [tier]},
    }}});
    if !index.is_multiple_of(10) {
        policy["placementType"] = json!("PickN");
        policy["numberOfClusters"] = json!(rng.u8(1..=20));
        let sorter = json!({"propertySorter": {"name": NODE_COUNT, "sortOrder": "Descending"}});
        policy["affinity"]["clusterAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] =
            json!([{"weight": 50, "preference": sorter}]);
        if rng.bool() {
            policy["topologySpreadConstraints"] = json!([{"topologyKey": "region", "maxSkew": 1}]);
        }
    }
    let name = format!("app-{index}");
    let selector = json!({"group": "", "version": "v1", "kind": "Namespace", "name": name});
    json!({
        "apiVersion": "placement.kubernetes-fleet.io/v1",
        "kind": "ClusterResourcePlacement",
        "metadata": {"name": name},
        "spec": {"resourceSelectors": [selector], "policy": policy},
    })
}
