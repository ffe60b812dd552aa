//! Node pools for the random clusters.

use serde_json::json;

use super::{RandomCluster, object};
use crate::kube::model::ZONE;

impl RandomCluster {
    /// Adds autoscaled pools, and often takes a workload past what the listed nodes can hold.
    pub fn with_pools(mut self) -> Self {
        let zones = self.pick([json!(["z0"]), json!(["z0", "z1"]), json!(["z1", "z2"])]);
        let mut pools = Vec::new();
        if self.one_in(3) {
            let rule = json!({"key": ZONE, "operator": "In", "values": zones});
            let limits = self.pick([json!({"nodes": 2}), json!({"cpu": 3}), json!({})]);
            let spec = json!({"limits": limits, "template": {"spec": {"requirements": [rule]}}});
            self.objects.push(object("karpenter.sh/v1", "NodePool", "open", spec));
        } else {
            let (count, cpu) = (self.pick([0, 0, 1]), self.pick([2, 4]));
            let max = count + self.rng.u32(..3);
            pools.push(json!({"name": "new", "count": count, "max": max, "zones": zones, "size": {"cpu": cpu}}));
        }
        if self.one_in(2) {
            let listed = self.nodes.iter().filter(|(_, zone)| zone == "z0").count();
            let max = listed + self.rng.usize(..2);
            pools.push(json!({"name": "old", "select": {ZONE: "z0"}, "max": max}));
        }
        if self.one_in(2) {
            let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "w0"}}});
            let is_first = |it: &&mut serde_json::Value| {
                it["kind"] == "Deployment" && it["metadata"]["name"] == "w0"
            };
            if let Some(workload) = self.objects.iter_mut().find(is_first) {
                workload["spec"]["template"]["spec"]["affinity"] =
                    json!({"podAntiAffinity": {super::REQUIRED: [term]}});
            }
        }
        self.objects
            .push(json!({"apiVersion": "ha-rules/v1", "kind": "NodePools", "pools": pools}));
        self
    }
}
